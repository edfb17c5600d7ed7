/* A zone for each function of code that was built with -finstrument-functions. */
#ifndef CAPTURE_FUNCTIONS_H
#define CAPTURE_FUNCTIONS_H

#include "capture/platform/unwind.h"

/* Deeper calls get no zones. */
enum { MOST_CALLS = 4096 };

/* What a thread knows of the functions that it is in. Zero is empty. */
struct call_stack {
    uint32_t call_count, zone_count;
    struct call {
        /* Its frame, which it shares with what was inlined into it. */
        uintptr_t frame, return_address;
        uintptr_t hook_address; /* to where the hook returned */
        const void *function;
        struct function_site *site;
        bool has_zone;
    } calls[MOST_CALLS];
    /* Those of the open zones that are functions'. One may outlast its call. */
    struct call_zone {
        uint32_t depth; /* among all open zones */
        struct call *call;
    } zones[MOST_CALLS];
};

struct function_hook {
    const void *function;
    struct place place; /* of the hook itself */
};

/* Each takes a function_hook, and may be called from a signal handler. */
void functions_enter(const void *hook);
void functions_leave(const void *hook);

#endif

/* What the client keeps for each thread, from its first event to its exit, and likewise for each
 * fiber. */
#ifndef CAPTURE_THREAD_H
#define CAPTURE_THREAD_H

#include "capture/functions.h"
#include "capture/sites.h"
#include "capture/stacks.h"

/* When prof_thread_.open is full, its outer half moves to `spilled`. */
enum { SPILL_BITS = 32, MOST_TAGS = 256 };

struct thread {
    struct session *session;
    struct thread *next_orphan;
    uint32_t gate;
    bool has_switched; /* it has entered or left a fiber in this recording */
    /* While a dropped zone is open, its depth + 1: what it holds is dropped too. */
    uint64_t lost_depth;
    uint64_t spill_count;
    struct producer producer;
    struct prof_thread_ parked;                    /* while it runs a fiber */
    uint32_t spilled[MAX_ZONE_DEPTH / SPILL_BITS]; /* deeper begins are never recorded */

    uint32_t tag_depth, sent_tag;
    uint32_t tags[MOST_TAGS]; /* sites; a deeper one is ignored */
    struct site_cache sites;
    struct stack_cache stacks;
    struct call_stack calls;
};

/* The calling thread, or the fiber that it runs, attached to the recording; NULL while dormant or
 * hidden. */
struct thread *thread_current(void);

/* While hidden, a thread records nothing. Returns whether it was. */
bool thread_hide(bool hidden);
bool thread_is_hidden(void);

/* Call it before a recording starts, under the session's lock. */
void thread_prepare(void);

void thread_set_name(struct span name);

/* For fibers.c. A fiber has a ring of its own, which it takes along from thread to thread. */
struct fiber {
    struct thread *state;    /* NULL until it first runs in a recording */
    struct prof_thread_ hot; /* while it doesn't run */
};

/* Both need the calling thread to be attached. The first is false if there is no memory. */
bool thread_enter_fiber(struct fiber *fiber, struct span name);
void thread_leave_fiber(void);

/* The fiber that the calling thread runs, or NULL. */
struct fiber *thread_fiber(void);

/* Lets go of the state of one that doesn't run. */
void thread_retire_fiber(struct fiber *fiber);

#endif

/* Takes a thread's call stack, and sends it only if its ring hasn't just had the same one. */
#ifndef CAPTURE_STACKS_H
#define CAPTURE_STACKS_H

#include "capture/functions.h"
#include "capture/producer.h"

/* Zero is empty. */
struct stack_cache {
    uintptr_t frames[MOST_FRAMES]; /* here, because a fiber's stack may have no room for them */
    uint64_t sent[STACK_NUMBERS];  /* hashes */
    struct call_stack calls;
};

/* Returns the bits for a record's header; 0 if there was no room. The stack begins at `caller`. */
uint64_t stack_send(struct stack_cache *cache, struct producer *producer, const void *caller,
                    enum priority priority);

/* Sees to it that the log's latest module at an address is the one that is there now. Its code must
 * be running, and the thread must not be hidden. */
void stack_log_module(uintptr_t address);

#endif

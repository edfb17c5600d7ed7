/* Takes a thread's call stack, and sends it only if its ring hasn't just had the same one. */
#ifndef CAPTURE_STACKS_H
#define CAPTURE_STACKS_H

#include "capture/producer.h"

/* Zero is empty. */
struct stack_cache {
    struct sent_stack {
        uint64_t hash;
        uint32_t unloads; /* 0 if all its code stays loaded; else how many were unloaded, + 1 */
    } sent[STACK_NUMBERS];
};

/* Returns the bits for a record's header; 0 if there was no room. The stack begins at `caller`. */
uint64_t stack_send(struct stack_cache *cache, struct producer *producer, const void *caller,
                    enum priority priority);

/* Brings the log's modules up to date. The thread must not be hidden. */
void stack_log_modules(void);

#endif

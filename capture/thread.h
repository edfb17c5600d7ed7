/* What the client keeps for each thread, from its first event to its exit. */
#ifndef CAPTURE_THREAD_H
#define CAPTURE_THREAD_H

#include "capture/producer.h"

/* When prof_thread_.open is full, its outer half moves to `spilled`. */
enum { SPILL_BITS = 32 };

struct thread {
    struct session *session;
    uint32_t gate;
    uint64_t
        lost_depth; /* while a dropped zone is open, its depth + 1: what it holds is dropped too */
    uint64_t spill_count;
    struct producer producer;
    uint32_t spilled[MAX_ZONE_DEPTH / SPILL_BITS]; /* deeper begins are never recorded */
};

/* The calling thread, attached to the recording; NULL while dormant or hidden. */
struct thread *thread_current(void);

/* While hidden, a thread records nothing. Returns whether it was. */
bool thread_hide(bool hidden);
bool thread_is_hidden(void);

void thread_set_name(struct span name);

#endif

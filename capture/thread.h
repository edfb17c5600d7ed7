/* What the client keeps for each thread, from its first event to its exit. */
#ifndef CAPTURE_THREAD_H
#define CAPTURE_THREAD_H

#include "capture/producer.h"

/* When prof_thread_.open is full, its outer half moves to `spilled`. */
enum { SPILL_BITS = 32 };

struct thread {
    struct session *session;
    struct thread *next_orphan;
    uint32_t gate;
    /* While a dropped zone is open, its depth + 1: what it holds is dropped too. */
    uint64_t lost_depth;
    uint64_t spill_count;
    struct producer producer;
    uint32_t spilled[MAX_ZONE_DEPTH / SPILL_BITS]; /* deeper begins are never recorded */
};

/* The calling thread, attached to the recording; NULL while dormant or hidden. */
struct thread *thread_current(void);

/* While hidden, a thread records nothing. Returns whether it was. */
bool thread_hide(bool hidden);
bool thread_is_hidden(void);

/* Call it before a recording starts, under the session's lock. */
void thread_prepare(void);

void thread_set_name(struct span name);

#endif

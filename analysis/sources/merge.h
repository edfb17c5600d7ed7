/* One stream's events from all threads, in order of time. On a tie a thread's own order holds,
 * and between threads a free or a release comes first, and a task or a flow goes from start to end.
 * It keeps one chunk for each thread that is under way. */
#ifndef ANALYSIS_SOURCES_MERGE_H
#define ANALYSIS_SOURCES_MERGE_H

#include "analysis/sources/events.h"

/* Zero is a closed one. */
struct merge {
    unsigned stream;
    struct buffer entries; /* const struct chunk_entry *, by track and then as in the file */
    struct buffer heap;    /* struct lane, the earliest first */
    struct events *spare;
    bool has_current;
};

bool merge_open(struct merge *merge, const struct capture *capture, unsigned stream);

/* Sets the next event: a chunk, valid until the next call, and a row of it. At the end the chunk is
 * NULL. False after setting worker->error. */
bool merge_next(struct merge *merge, struct worker *worker, const struct events **events,
                size_t *row);

void merge_close(struct merge *merge);

#endif

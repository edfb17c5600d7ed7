/* Samples and context switches from the kernel, by perf_event_open(2).
 *
 * The events are opened on the recorder itself, disabled. The program inherits them, its exec
 * enables its copies, and all that it starts inherits those. */
#ifndef CAPTURE_RECORDER_PERF_EVENTS_H
#define CAPTURE_RECORDER_PERF_EVENTS_H

#include "capture/recorder/observations.h"
#include "format/error.h"

struct perf_events {
    struct buffer cpus; /* as perf_events.c has them */
    size_t buffer_bytes, stack_bytes;
    int64_t period_ns;
    bool has_kernel, was_throttled;
    struct buffer record; /* one that wraps around its buffer's end */
};

/* With a period of 0 there are no samples. On failure the error says why, and what to do. */
bool perf_events_open(struct perf_events *events, int64_t period_ns, bool has_switches,
                      struct error *error);

/* Empties the kernel's buffers. */
void perf_events_read(struct perf_events *events, struct observations *queue);

/* How long the buffers can be left alone. */
int64_t perf_events_pause_ns(const struct perf_events *events);

/* Stops the events, and reads for the last time. */
void perf_events_stop(struct perf_events *events, struct observations *queue);

void perf_events_close(struct perf_events *events);

#endif

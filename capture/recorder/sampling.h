/* `--sample` and `--switches`, as the recorder uses them. The functions are in the order of use.
 *
 * A row is stamped with the zone that was open at its time. So each pass fixes a horizon, takes
 * what was observed until then, drains a thread's ring up to each of its rows, and lets the drainer
 * go no further. No margin is needed: a thread can publish nothing while the kernel or the tracer
 * is still taking its sample. */
#ifndef CAPTURE_RECORDER_SAMPLING_H
#define CAPTURE_RECORDER_SAMPLING_H

#include "capture/recorder/launch.h"
#include "capture/recorder/recorder.h"
#include "capture/writer/drainer.h"

struct sampling;

/* NULL when out of memory. */
struct sampling *sampling_open(const struct record_request *request);

/* As launch_program. It warns of whatever the system refuses. */
int sampling_launch(struct sampling *sampling, const struct launch *launch, pid_t *child);

/* If not, the program runs unobserved, and only sampling_free may follow. */
bool sampling_is_possible(const struct sampling *sampling);

void sampling_start(struct sampling *sampling, struct drainer *drainer);

/* In the place of drainer_add. The mapping is added when the observations reach its first use, and
 * so to the right one of the programs that the process has run. */
void sampling_add_client(struct sampling *sampling, const struct mapping *mapping, int32_t pid);

void sampling_advance(struct sampling *sampling, int64_t horizon_ns);

/* The longest that the next advance may wait. */
int64_t sampling_pause_ns(const struct sampling *sampling);

/* Call it after each SIGCHLD. True, with the status, once the program has ended. */
bool sampling_reap(struct sampling *sampling, int *status);

/* Writes the rest, and warns of what is missing. Returns how many processes still run. */
size_t sampling_stop(struct sampling *sampling);

/* Only after the drainer is closed. Takes NULL. */
void sampling_free(struct sampling *sampling);

#endif

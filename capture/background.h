/* The thread that drains a process's rings into a file when there is no recorder. */
#ifndef CAPTURE_BACKGROUND_H
#define CAPTURE_BACKGROUND_H

#include "capture/platform/file.h"
#include "capture/writer/drainer.h"

#include <pthread.h>

struct background {
    struct capture_file file; /* opened by the caller */
    const struct mapping *mapping;
    struct drainer drainer;
    struct drainer_origin origin;
    _Atomic uint32_t asked, answered; /* counts of requests; `answered` is all ones at the end */
    _Atomic bool must_close;
};

/* Returns 0 or an errno. */
int background_start(struct background *background, const struct mapping *mapping,
                     const uint8_t run_id[16]);

/* Returns once all that was published is written, and with `close`, the capture is complete and
 * the thread is ending; or after `patience_ns`, unless that is 0. Safe in a signal handler. */
void background_flush(struct background *background, bool close, int64_t patience_ns);

#endif

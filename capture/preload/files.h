/* Times and records operations on files, each under its file's name. Nothing here changes errno,
 * and nothing is held between a begin and its end, so the call in between may never return. */
#ifndef CAPTURE_PRELOAD_FILES_H
#define CAPTURE_PRELOAD_FILES_H

#include "capture/preload/hooks.h"

#include <sys/stat.h>

struct operation {
    int64_t begun; /* in ticks; 0 if it is not to be recorded */
    const void *caller;
    int descriptor;
    struct stat file;
};

/* For a read, a write or a sync. `result` is the call's, with errno as it left it. */
void files_begin(struct operation *operation, int descriptor, const void *caller);
void files_end(const struct operation *operation, enum io_kind kind, int64_t result);

/* `path`, from the descriptor `folder`, names a file that could not be opened. */
void files_begin_open(struct operation *operation, const void *caller);
void files_end_open(struct operation *operation, int folder, const char *path, int descriptor);

/* Calls `close_file`, which closes that descriptor, and returns its result. */
int files_close(int descriptor, int (*close_file)(void *), void *argument, const void *caller);

#endif

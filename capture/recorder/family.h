/* The program's processes and threads, as observations tell of them. It writes their definitions,
 * samples and switches, and shares the definitions with their clients. */
#ifndef CAPTURE_RECORDER_FAMILY_H
#define CAPTURE_RECORDER_FAMILY_H

#include "capture/recorder/unwinder.h"
#include "capture/writer/source.h"

struct family {
    struct drainer *drainer;
    struct writer *writer;
    struct written_clock clock;
    struct unwinder unwinder;
    struct map by_pid;                /* the latest process of each */
    struct buffer processes, threads; /* pointers, as family.c has them: all that there ever were */
    struct buffer living;             /* of those threads */
    int32_t awaited_exec;             /* the program's pid, until its first exec */
    unsigned lost_stream;
    uint64_t sample_count, lost_count;
};

/* Defines the program's own process, which so is the capture's first. */
void family_open(struct family *family, struct drainer *drainer, int32_t pid, char *const *command,
                 unsigned lost_stream);

/* They must come in order of time, and no ring may have been drained past that time. */
void family_take(struct family *family, const struct observation *seen);

/* The process that now has that pid, or last had it; NULL if none was seen. */
struct known_process *family_process(const struct family *family, int32_t pid);

/* Looks again at what code the living processes have, since news of it may have been lost. */
void family_review_code(const struct family *family, struct observations *queue);

/* Writes the rows so far. */
void family_flush(struct family *family);

/* Writes all that is left. Returns how many processes still run. */
size_t family_finish(struct family *family);

/* Only after the drainer is closed. */
void family_free(struct family *family);

#endif

/* The ELF files that sampled processes have mapped, each read once. */
#ifndef CAPTURE_RECORDER_BINARIES_H
#define CAPTURE_RECORDER_BINARIES_H

#include "capture/recorder/frame_rules.h"
#include "capture/recorder/observations.h"
#include "format/map.h"

enum { MOST_BUILD_ID_BYTES = 64 };

struct binary {
    char *path;
    char build_id[2 * MOST_BUILD_ID_BYTES + 1];
    struct buffer segments;    /* Elf64_Phdr: those of code */
    struct frame_rules *rules; /* may be NULL */
    uint32_t module;           /* the capture's id, or 0 until a stack is in it */
};

/* Zero is empty. */
struct binaries {
    struct map by_identity;
};

/* The file behind a process's code. NULL for code that has none, and when out of memory. */
struct binary *binaries_find(struct binaries *binaries, int32_t pid, const char *path,
                             const struct code_range *range);

/* How far the range's addresses lie above those in the file. */
uint64_t binary_bias(const struct binary *binary, const struct code_range *range);

void binaries_free(struct binaries *binaries);

#endif

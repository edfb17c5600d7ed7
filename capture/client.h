/* All that the public functions ask of the client. It goes through a table, so that every copy of
 * the library in a process can use the first one's. Its layout is part of CLIENT_ABI, but for the
 * first field, which never moves. */
#ifndef CAPTURE_CLIENT_H
#define CAPTURE_CLIENT_H

#include "capture/mapping.h"
#include "format/track.h"

/* A NULL site is the anonymous one. */
struct client {
    uint32_t abi;
    const uint32_t *(*gate)(void);

    int (*start)(const char *path);
    void (*stop)(void);
    void (*flush)(void);
    /* Starts recording if the environment asks for it, and returns whether it is recording. */
    bool (*wake)(void);

    uint32_t (*define)(struct log_entry entry, const char *const strings[], size_t count);
    void (*name_thread)(struct span name);

    void (*begin)(struct prof_site_ *site, struct span name);
    void (*next)(struct prof_site_ *site, struct span name);
    void (*end)(void);
    void (*text)(struct span text);
    void (*value)(int64_t value);
    void (*memory)(struct prof_site_ *site, enum record_kind kind, uint64_t address, uint64_t size);
    void (*event)(struct prof_site_ *site, unsigned stream, const struct event_value *values);

    void (*gpu_calibrate)(uint32_t queue, uint64_t ticks, int64_t monotonic_ns);
    prof_gpu_range (*gpu_submit)(uint32_t queue, struct span name, unsigned kind, uint64_t parent);
    void (*gpu_resolve)(prof_gpu_range range, uint64_t start, uint64_t finish);
};

extern const struct client own_client __attribute__((visibility("hidden")));

#endif

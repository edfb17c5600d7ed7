/* What perf events or the tracer saw of the program, waiting to be taken in order of time. */
#ifndef CAPTURE_RECORDER_OBSERVATIONS_H
#define CAPTURE_RECORDER_OBSERVATIONS_H

#include "capture/recorder/registers.h"
#include "format/buffer.h"

enum observation_kind {
    OBSERVED_START,
    OBSERVED_EXEC, /* the bytes are the new name */
    OBSERVED_NAME, /* likewise */
    OBSERVED_EXIT,
    OBSERVED_CODE,   /* the bytes are a path, or whatever else the system calls the memory */
    OBSERVED_SAMPLE, /* the bytes are the registers and then the stack, or none */
    OBSERVED_SWITCH_OUT,
    OBSERVED_SWITCH_IN,
    OBSERVED_LOSS,
};

/* Memory that holds machine code. */
struct code_range {
    uint64_t start, end, offset, inode;
};

struct observation {
    enum observation_kind kind;
    int32_t pid, tid;
    int64_t monotonic_ns;
    union {
        struct {
            int32_t pid, tid;
        } parent;
        struct code_range code;
        struct {
            int64_t weight_ns;
            bool is_in_kernel;
        } sample;
        struct {
            uint32_t cpu;
            bool is_preempted;
        } out;
        struct {
            uint64_t count;
            int64_t since_ns;
        } loss;
    };
    uint64_t number;
    size_t size;
    char *bytes; /* a NUL follows them */
};

/* Zero is empty. */
struct observations {
    struct buffer list; /* struct observation */
    size_t taken;
    uint64_t added;
    bool is_sorted, failed;
};

/* Copies it, with two pieces of bytes joined. Running out of memory shows in `failed`. */
void observations_add(struct observations *queue, struct observation observation, struct span first,
                      struct span second);

static inline void observations_add_plain(struct observations *queue,
                                          struct observation observation) {
    observations_add(queue, observation, span_of(""), span_of(""));
}

/* Adds the code that a thread has now, unless that still has the hash `known`. Returns its hash. */
uint64_t observations_add_code(struct observations *queue, int32_t pid, int32_t tid,
                               uint64_t known);

/* Takes the earliest, if it is no later than that. The caller frees its bytes. */
bool observations_take(struct observations *queue, int64_t monotonic_ns, struct observation *out);

void observations_free(struct observations *queue);

#endif

/* A source whose rows come of following streams through time, on one thread. A table gives the
 * passes to make, and keeps what is under way in registries, so memory follows that. */
#ifndef ANALYSIS_SOURCES_REPLAY_H
#define ANALYSIS_SOURCES_REPLAY_H

#include "analysis/sources/merge.h"

struct event {
    int64_t cells[RAW_FIELDS];
    size_t process;
    const struct events *chunk;
    size_t row;
};

/* The start of a table's own state, which is zero at first. */
struct replay {
    const struct replay_plan *plan;
    struct capture *capture;
    struct worker *worker;
    size_t pass;
    struct merge merge;
    struct intervals gaps; /* of the pass's stream */
    int64_t *batch;
    size_t count;
};

/* The functions return false after setting worker->error. */
struct replay_pass {
    unsigned stream; /* 0 after the last pass */
    bool (*take)(struct replay *replay, const struct event *event);
    bool (*finish)(struct replay *replay); /* optional */
};

struct replay_plan {
    size_t state_size, width;
    void (*release)(struct replay *replay);
    struct replay_pass passes[4];
};

struct layout;
void layout_replay(struct layout *layout, const struct replay_plan *plan);

/* Adds a row of the plan's width. */
bool replay_put(struct replay *replay, const int64_t *cells);

static inline bool replay_no_memory(const struct replay *replay) {
    return FAIL_MEMORY(&replay->worker->error);
}

/* Whether events of the process may be missing between two moments. */
static inline bool replay_has_gap(const struct replay *replay, size_t process, int64_t first_ns,
                                  int64_t last_ns) {
    return intervals_touch(&replay->gaps, process, first_ns, last_ns);
}

static inline int64_t event_number(const struct event *event, unsigned field) {
    return event->chunk->numbers[field][event->row];
}

static inline struct span event_text(const struct event *event, unsigned field) {
    return event->chunk->texts[field][event->row];
}

static inline int64_t event_string(struct replay *replay, const struct event *event,
                                   unsigned field) {
    return cache_string(&replay->worker->cache, event_text(event, field));
}

#endif

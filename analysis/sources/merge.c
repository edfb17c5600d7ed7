/* A heap with a lane for each track. A lane between chunks waits at its next chunk's first time. */
#include "analysis/sources/merge.h"

#include "format/memory.h"

enum rank { RANK_TO_LOAD, RANK_RELEASE, RANK_OTHER, RANK_STEP, RANK_RESUME, RANK_END };

struct lane {
    int64_t time;
    enum rank rank;
    size_t entry, end; /* in merge->entries */
    struct events *events;
    size_t row;
};

static bool is_before(const struct lane *a, const struct lane *b) {
    if (a->time != b->time) return a->time < b->time;
    return a->rank != b->rank ? a->rank < b->rank : a->entry < b->entry;
}

static void sift_down(struct merge *merge, size_t at) {
    struct lane *lanes = BUFFER_ITEMS(&merge->heap, struct lane);
    size_t count = BUFFER_COUNT(&merge->heap, struct lane);
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && is_before(&lanes[child + 1], &lanes[child]);
        if (!is_before(&lanes[child], &lanes[at])) break;
        struct lane moved = lanes[at];
        lanes[at] = lanes[child];
        lanes[child] = moved;
    }
}

static const struct chunk_entry *entry_at(const struct merge *merge, size_t index) {
    return BUFFER_ITEMS(&merge->entries, const struct chunk_entry *)[index];
}

static int by_track(const void *a, const void *b) {
    const struct chunk_entry *left = *(const struct chunk_entry *const *)a;
    const struct chunk_entry *right = *(const struct chunk_entry *const *)b;
    if (left->track != right->track) return left->track < right->track ? -1 : 1;
    return left < right ? -1 : 1;
}

bool merge_open(struct merge *merge, const struct capture *capture, unsigned stream) {
    merge->stream = stream;
    if (!buffer_append(&merge->entries, capture->chunks[stream].bytes,
                       capture->chunks[stream].size))
        return false;
    buffer_sort(&merge->entries, sizeof(struct chunk_entry *), by_track);
    for (size_t first = 0, end, count = chunk_count(capture, stream); first < count; first = end) {
        for (end = first;
             end < count && entry_at(merge, end)->track == entry_at(merge, first)->track;)
            end++;
        struct lane lane = {.time = entry_at(merge, first)->first_ns, .entry = first, .end = end};
        if (!buffer_append(&merge->heap, &lane, sizeof lane)) return false;
    }
    for (size_t at = BUFFER_COUNT(&merge->heap, struct lane) / 2; at--;) sift_down(merge, at);
    return true;
}

static void free_events(struct events *events) {
    if (events) events_free(events);
    memory_free(events);
}

static enum rank rank_of(unsigned stream, const struct events *events, size_t row) {
    const int64_t *kinds = events->numbers[EVENT_FIELDS];
    switch (stream) {
    case STREAM_MEMORY: return kinds[row] == MEMORY_FREE ? RANK_RELEASE : RANK_OTHER;
    case STREAM_LOCKS: return kinds[row] == LOCK_RELEASED ? RANK_RELEASE : RANK_OTHER;
    case STREAM_FLOWS:
        return kinds[row] == FLOW_START  ? RANK_OTHER
               : kinds[row] == FLOW_STEP ? RANK_STEP
                                         : RANK_END;
    case STREAM_TASKS:
        return kinds[row] == TASK_START    ? RANK_OTHER
               : kinds[row] == TASK_END    ? RANK_END
               : kinds[row] == TASK_RESUME ? RANK_RESUME
                                           : RANK_STEP;
    default: return RANK_OTHER;
    }
}

/* Puts the first lane where it belongs, now that it has moved to `row`. */
static void settle(struct merge *merge, struct lane *lane) {
    const struct events *events = lane->events;
    if (lane->row < events->count) {
        lane->time = events->times[lane->row];
        lane->rank = rank_of(merge->stream, events, lane->row);
    } else {
        free_events(merge->spare);
        merge->spare = lane->events;
        lane->events = NULL;
        lane->rank = RANK_TO_LOAD;
        if (++lane->entry < lane->end) {
            lane->time = entry_at(merge, lane->entry)->first_ns;
        } else {
            *lane = *BUFFER_LAST(&merge->heap, struct lane);
            merge->heap.size -= sizeof *lane;
        }
    }
    sift_down(merge, 0);
}

bool merge_next(struct merge *merge, struct worker *worker, const struct events **events,
                size_t *row) {
    struct lane *lane = BUFFER_ITEMS(&merge->heap, struct lane);
    if (merge->has_current) {
        lane->row++;
        settle(merge, lane);
    }
    merge->has_current = false;
    while (merge->heap.size && !lane->events) {
        lane->events = merge->spare ? merge->spare : memory_zeroed(1, sizeof *lane->events);
        merge->spare = NULL;
        lane->row = 0;
        if (!lane->events) return FAIL_MEMORY(&worker->error);
        if (!events_load(lane->events, worker, entry_at(merge, lane->entry),
                         worker->run->needed[RAW_ZONE_PATH]))
            return false;
        settle(merge, lane);
    }
    merge->has_current = merge->heap.size;
    *events = merge->has_current ? lane->events : NULL;
    *row = merge->has_current ? lane->row : 0;
    return true;
}

void merge_close(struct merge *merge) {
    BUFFER_EACH(&merge->heap, struct lane, lane) free_events(lane->events);
    free_events(merge->spare);
    buffer_free(&merge->entries);
    buffer_free(&merge->heap);
}

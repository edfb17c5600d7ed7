/* One pass through time, which keeps each counter's latest value. A row comes out when it ends. */
#include "analysis/sources/counters.h"

#include "analysis/sources/columns.h"
#include "analysis/sources/merge.h"
#include "format/memory.h"

enum { MORSEL_EVENTS = 32768 };
enum { VALUE_NAME = RAW_FIELDS, VALUE_NUMBER, VALUE_UNIT, VALUE_FINISH, VALUE_WIDTH };

struct held {
    int64_t cells[VALUE_FINISH];
};

struct follower {
    struct merge merge;
    struct buffer latest; /* struct held */
    struct map places;    /* from a process and a name to its place in `latest` + 1 */
    size_t count;
    int64_t batch[VALUE_WIDTH][BATCH_ROWS + 8];
};

static bool flush(struct follower *follower, struct worker *worker) {
    size_t count = follower->count;
    follower->count = 0;
    for (size_t column = 0; column < VALUE_WIDTH; column++)
        worker->raw[column] = follower->batch[column];
    return !count || worker_emit(worker, count);
}

static bool put_row(struct follower *follower, struct worker *worker, const struct held *value,
                    int64_t finish) {
    for (size_t column = 0; column < VALUE_FINISH; column++)
        follower->batch[column][follower->count] = value->cells[column];
    follower->batch[VALUE_FINISH][follower->count] = finish;
    return ++follower->count < BATCH_ROWS || flush(follower, worker);
}

static bool take_value(struct follower *follower, struct worker *worker,
                       const struct events *events, size_t row) {
    struct listed_zone zone = BUFFER_ITEMS(&events->listed, struct listed_zone)[events->zones[row]];
    struct span unit = events->texts[COUNTER_UNIT][row];
    int64_t name = cache_string(&worker->cache, events->texts[COUNTER_NAME][row]);
    struct held value = {{events->track, events->sites[row], events->times[row], zone.name, zone.id,
                          zone.path, name, events->numbers[COUNTER_VALUE][row],
                          unit.length ? cache_string(&worker->cache, unit) : NIL}};
    uint64_t key =
        (uint64_t)process_of(worker->run->source->capture, events->track) << 32 | (uint64_t)name;
    size_t place = map_get(&follower->places, key);
    if (!place)
        return (buffer_append(&follower->latest, &value, sizeof value) &&
                map_put(&follower->places, key, BUFFER_COUNT(&follower->latest, struct held))) ||
               FAIL_MEMORY(&worker->error);
    struct held *latest = BUFFER_ITEMS(&follower->latest, struct held) + place - 1;
    bool done = put_row(follower, worker, latest, events->times[row]);
    *latest = value;
    return done;
}

static bool produce_counters(struct worker *worker, size_t morsel) {
    struct follower *follower = worker->run->state;
    bool is_last = morsel + 1 == worker->run->morsel_count;
    for (size_t taken = 0; is_last || taken < MORSEL_EVENTS; taken++) {
        const struct events *events;
        size_t row;
        if (!merge_next(&follower->merge, worker, &events, &row)) return false;
        if (!events) break;
        if (!take_value(follower, worker, events, row)) return false;
    }
    BUFFER_EACH(&follower->latest, struct held, value) {
        if (is_last && !put_row(follower, worker, value, worker->run->source->capture->end_ns))
            return false;
    }
    return flush(follower, worker);
}

static bool open_counters(struct run *run, struct error *error) {
    const struct capture *capture = run->source->capture;
    struct follower *follower = run->state = memory_zeroed(1, sizeof *follower);
    if (!follower || !merge_open(&follower->merge, capture, STREAM_COUNTERS))
        return FAIL_MEMORY(error);
    size_t event_count = 0;
    for (size_t i = 0; i < chunk_count(capture, STREAM_COUNTERS); i++)
        event_count += min_size(chunk_at(capture, STREAM_COUNTERS, i)->rows, MAX_CHUNK_VALUES);
    run->morsel_count = event_count / MORSEL_EVENTS + 1;
    run->is_serial = true;
    return true;
}

static void close_counters(struct run *run) {
    struct follower *follower = run->state;
    if (!follower) return;
    merge_close(&follower->merge);
    buffer_free(&follower->latest);
    map_free(&follower->places);
    memory_free(follower);
}

void lay_counters(struct layout *layout) {
    static const struct source_class class = {
        .open = open_counters, .produce = produce_counters, .close = close_counters};
    layout_stream(layout, &class, STREAM_COUNTERS, VALUE_WIDTH);
    add(layout, "name", VALUE_NAME, TYPE_STRING, NULL);
    add(layout, "value", VALUE_NUMBER, TYPE_FLOAT, UNIT_NUMBER);
    const struct expr *start = add_start(layout);
    add_integer(layout, "finish", VALUE_FINISH, UNIT_MOMENT);
    add(layout, "unit", VALUE_UNIT, TYPE_STRING, NULL);
    add_context(layout, start);
    add_location(layout);
}

/* Pairs events by process and key, in one pass through time. A row comes out when it finishes. */
#include "analysis/sources/lifetimes.h"

#include "analysis/sources/merge.h"
#include "format/memory.h"

enum { MORSEL_EVENTS = 32768 };

/* The columns that are known at the start. In a vacant one, RAW_TRACK is NIL and LIFE_KEY links
 * to the next vacant one. */
struct alive {
    int64_t cells[LIFE_FINISH];
};

struct ending {
    int64_t finish, duration, open, track, zone, fault;
};

struct pairer {
    const struct capture *capture;
    struct merge merge;
    struct intervals gaps;
    struct buffer alive;   /* struct alive */
    size_t first_vacant;   /* + 1 */
    struct buffer indexes; /* struct map, by process: from a key to its place in `alive` + 1 */
    size_t count;
    int64_t batch[LIFE_WIDTH][BATCH_ROWS + 8];
};

static bool flush(struct pairer *pairer, struct worker *worker) {
    size_t count = pairer->count;
    pairer->count = 0;
    for (size_t column = 0; column < LIFE_WIDTH; column++)
        worker->raw[column] = pairer->batch[column];
    return !count || worker_emit(worker, count);
}

static bool put_row(struct pairer *pairer, struct worker *worker, const struct alive *alive,
                    struct ending ending) {
    const int64_t rest[] = {ending.finish, ending.duration, ending.open,
                            ending.track,  ending.zone,     ending.fault};
    for (size_t column = 0; column < LIFE_FINISH; column++)
        pairer->batch[column][pairer->count] = alive->cells[column];
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        pairer->batch[LIFE_FINISH + i][pairer->count] = rest[i];
    return ++pairer->count < BATCH_ROWS || flush(pairer, worker);
}

static struct alive *alive_at(const struct pairer *pairer, size_t place) {
    return BUFFER_ITEMS(&pairer->alive, struct alive) + place - 1;
}

static bool start_life(struct pairer *pairer, struct map *index, const struct alive *alive) {
    size_t place = pairer->first_vacant;
    if (place) {
        pairer->first_vacant = (size_t)alive_at(pairer, place)->cells[LIFE_KEY];
    } else {
        if (!BUFFER_PUSH(&pairer->alive, struct alive)) return false;
        place = BUFFER_COUNT(&pairer->alive, struct alive);
    }
    *alive_at(pairer, place) = *alive;
    return map_put(index, (uint64_t)alive->cells[LIFE_KEY], place);
}

static bool end_life(struct pairer *pairer, struct worker *worker, size_t place,
                     struct ending ending) {
    struct alive *alive = alive_at(pairer, place);
    bool done = put_row(pairer, worker, alive, ending);
    alive->cells[RAW_TRACK] = NIL;
    alive->cells[LIFE_KEY] = (int64_t)pairer->first_vacant;
    pairer->first_vacant = place;
    return done;
}

enum { STARTS = 1, FINISHES = 2 };

/* Fills in an event's own cells. Returns whether it starts a life, finishes one, or both. */
static unsigned read_event(struct worker *worker, unsigned stream, const struct events *events,
                           size_t row, int64_t *cells) {
    struct dictionary_cache *cache = &worker->cache;
    int64_t kind = events->numbers[EVENT_FIELDS][row];
    if (stream == STREAM_COUNTERS) {
        cells[LIFE_KEY] = cache_string(cache, events->texts[COUNTER_NAME][row]);
        cells[LIFE_AMOUNT] = events->numbers[COUNTER_VALUE][row];
        if (worker->run->needed[LIFE_UNIT] && events->texts[COUNTER_UNIT][row].length)
            cells[LIFE_UNIT] = cache_string(cache, events->texts[COUNTER_UNIT][row]);
        return STARTS | FINISHES;
    }
    cells[LIFE_KEY] = events->numbers[MEMORY_ADDRESS][row];
    cells[LIFE_AMOUNT] = events->numbers[MEMORY_SIZE][row];
    return kind == MEMORY_ALLOC ? STARTS : kind == MEMORY_FREE ? FINISHES : 0;
}

static bool take_event(struct pairer *pairer, struct worker *worker, const struct events *events,
                       size_t row) {
    unsigned stream = pairer->merge.stream;
    int64_t now = events->times[row];
    struct listed_zone zone = BUFFER_ITEMS(&events->listed, struct listed_zone)[events->zones[row]];
    struct alive event = {
        {events->track, events->sites[row], now, zone.name, zone.id, zone.path, NIL, NIL, NIL}};
    unsigned effect = read_event(worker, stream, events, row, event.cells);
    if (!effect) return true;
    size_t process = process_of(pairer->capture, events->track);
    struct map *index = BUFFER_ITEMS(&pairer->indexes, struct map) + process;
    size_t place = map_take(index, (uint64_t)event.cells[LIFE_KEY]);

    struct ending ending = {now, NIL, false, NIL, NIL, FAULT_NONE};
    if (place) {
        int64_t start = alive_at(pairer, place)->cells[RAW_START];
        if (effect & FINISHES)
            ending = (struct ending){
                now, wrapping_subtract(now, start), false, events->track, zone.name, FAULT_NONE};
        else if (!intervals_touch(&pairer->gaps, process, start, now))
            ending.fault = FAULT_DOUBLE_ALLOC;
        if (!end_life(pairer, worker, place, ending)) return false;
    } else if (effect == FINISHES && stream == STREAM_MEMORY &&
               !started_late(pairer->capture, process) &&
               !intervals_touch(&pairer->gaps, process, INT64_MIN, now)) {
        ending.fault = FAULT_UNKNOWN_FREE;
        return put_row(pairer, worker, &event, ending);
    }
    return !(effect & STARTS) || start_life(pairer, index, &event) || FAIL_MEMORY(&worker->error);
}

/* A block whose free may have been lost is no leak: whether it is open is unknown. */
static bool put_survivors(struct pairer *pairer, struct worker *worker) {
    BUFFER_EACH(&pairer->alive, struct alive, alive) {
        if (alive->cells[RAW_TRACK] == NIL) continue;
        size_t process = process_of(pairer->capture, alive->cells[RAW_TRACK]);
        bool is_unknown =
            intervals_touch(&pairer->gaps, process, alive->cells[RAW_START], INT64_MAX);
        /* A cut doubts only what came after its end, so until then the block was alive. */
        bool may_have_ended = intervals_touch(&pairer->gaps, process, alive->cells[RAW_START],
                                              pairer->capture->end_ns - 1);
        struct ending ending = {may_have_ended ? NIL : pairer->capture->end_ns,
                                NIL,
                                is_unknown ? NIL : true,
                                NIL,
                                NIL,
                                FAULT_NONE};
        if (!put_row(pairer, worker, alive, ending)) return false;
    }
    return true;
}

static bool produce_lifetimes(struct worker *worker, size_t morsel) {
    struct pairer *pairer = worker->run->state;
    bool is_last = morsel + 1 == worker->run->morsel_count;
    for (size_t taken = 0; is_last || taken < MORSEL_EVENTS; taken++) {
        const struct events *events;
        size_t row;
        if (!merge_next(&pairer->merge, worker, &events, &row)) return false;
        if (!events) break;
        if (!take_event(pairer, worker, events, row)) return false;
    }
    return (!is_last || put_survivors(pairer, worker)) && flush(pairer, worker);
}

static bool open_lifetimes(struct run *run, struct error *error) {
    struct capture *capture = run->source->capture;
    unsigned stream = *(const unsigned *)run->source->detail;
    struct pairer *pairer = run->state = memory_zeroed(1, sizeof *pairer);
    if (!pairer || !merge_open(&pairer->merge, capture, stream) ||
        !buffer_cover(&pairer->indexes, (capture->processes.rows + 1) * sizeof(struct map), 0))
        return FAIL_MEMORY(error);
    pairer->capture = capture;
    size_t event_count = 0;
    for (size_t i = 0; i < chunk_count(capture, stream); i++)
        event_count += min_size(chunk_at(capture, stream, i)->rows, MAX_CHUNK_VALUES);
    run->morsel_count = event_count / MORSEL_EVENTS + 1;
    run->is_serial = true;
    return stream != STREAM_MEMORY || events_find_gaps(capture, stream, &pairer->gaps, error);
}

static void close_lifetimes(struct run *run) {
    struct pairer *pairer = run->state;
    if (!pairer) return;
    merge_close(&pairer->merge);
    intervals_free(&pairer->gaps);
    BUFFER_EACH(&pairer->indexes, struct map, index) map_free(index);
    buffer_free(&pairer->indexes);
    buffer_free(&pairer->alive);
    memory_free(pairer);
}

const struct source_class lifetimes_class = {
    .open = open_lifetimes, .produce = produce_lifetimes, .close = close_lifetimes};

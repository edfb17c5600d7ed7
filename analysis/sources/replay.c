/* Feeds each pass its events, and hands on the rows in batches. */
#include "analysis/sources/replay.h"

#include "analysis/sources/layout.h"
#include "format/memory.h"

enum { MORSEL_EVENTS = 32768, COLUMN_WORDS = BATCH_ROWS + 8 };

static bool flush(struct replay *replay) {
    size_t count = replay->count;
    replay->count = 0;
    for (size_t column = 0; column < replay->plan->width; column++)
        replay->worker->raw[column] = replay->batch + column * COLUMN_WORDS;
    return !count || worker_emit(replay->worker, count);
}

bool replay_put(struct replay *replay, const int64_t *cells) {
    for (size_t column = 0; column < replay->plan->width; column++)
        replay->batch[column * COLUMN_WORDS + replay->count] = cells[column];
    return ++replay->count < BATCH_ROWS || flush(replay);
}

static bool open_pass(struct replay *replay, struct error *error) {
    unsigned stream = replay->plan->passes[replay->pass].stream;
    merge_close(&replay->merge);
    intervals_free(&replay->gaps);
    replay->merge = (struct merge){0};
    replay->gaps = (struct intervals){0};
    return !stream ||
           ((merge_open(&replay->merge, replay->capture, stream) || FAIL_MEMORY(error)) &&
            events_find_gaps(replay->capture, stream, &replay->gaps, error));
}

static bool take_next(struct replay *replay, const struct replay_pass *pass) {
    const struct events *chunk;
    size_t row;
    if (!merge_next(&replay->merge, replay->worker, &chunk, &row)) return false;
    if (!chunk) {
        if (pass->finish && !pass->finish(replay)) return false;
        replay->pass++;
        return open_pass(replay, &replay->worker->error);
    }
    struct listed_zone zone = BUFFER_ITEMS(&chunk->listed, struct listed_zone)[chunk->zones[row]];
    struct event event = {
        {chunk->track, chunk->sites[row], chunk->times[row], zone.name, zone.id, zone.path},
        process_of(replay->capture, chunk->track),
        chunk,
        row};
    return pass->take(replay, &event);
}

static bool produce_replay(struct worker *worker, size_t morsel) {
    struct replay *replay = worker->run->state;
    bool is_last = morsel + 1 == worker->run->morsel_count;
    replay->worker = worker;
    for (size_t taken = 0; is_last || taken < MORSEL_EVENTS; taken++) {
        const struct replay_pass *pass = &replay->plan->passes[replay->pass];
        if (!pass->stream) break;
        if (!take_next(replay, pass)) return false;
    }
    return flush(replay);
}

static bool open_replay(struct run *run, struct error *error) {
    const struct replay_plan *plan = run->source->detail;
    struct replay *replay = run->state = memory_zeroed(1, plan->state_size);
    if (!replay) return FAIL_MEMORY(error);
    replay->plan = plan;
    replay->capture = run->source->capture;
    replay->batch = memory_zeroed(plan->width * COLUMN_WORDS, sizeof *replay->batch);
    if (!replay->batch) return FAIL_MEMORY(error);
    size_t event_count = 0;
    for (const struct replay_pass *pass = plan->passes; pass->stream; pass++)
        for (size_t i = 0; i < chunk_count(replay->capture, pass->stream); i++)
            event_count +=
                min_size(chunk_at(replay->capture, pass->stream, i)->rows, MAX_CHUNK_VALUES);
    run->morsel_count = event_count / MORSEL_EVENTS + 1;
    run->is_serial = true;
    return open_pass(replay, error);
}

static void close_replay(struct run *run) {
    struct replay *replay = run->state;
    if (!replay) return;
    replay->plan->release(replay);
    merge_close(&replay->merge);
    intervals_free(&replay->gaps);
    memory_free(replay->batch);
    memory_free(replay);
}

void layout_replay(struct layout *layout, const struct replay_plan *plan) {
    static const struct source_class class = {
        .open = open_replay, .produce = produce_replay, .close = close_replay};
    layout->failed |= !table_set_source(layout->table, &class, plan->width, plan, sizeof *plan,
                                        layout->builder.error);
}

/* The turns of fibers: each lasts from an enter to its thread's next enter or leave. */
#include "analysis/sources/registry.h"
#include "analysis/sources/tasks.h"

struct turn {
    bool is_alive;
    int64_t cells[WORK_WIDTH];
};

struct scheduler {
    struct replay replay;
    struct registry turns; /* by the host's track */
    struct intervals pauses;
};

/* Turns are on the channel of tasks, and the times when that was off are noted for tasks alone. */
static bool has_gap(struct replay *replay, const struct turn *turn, int64_t now) {
    size_t process = process_of(replay->capture, turn->cells[RAW_TRACK]);
    return replay_has_gap(replay, process, turn->cells[RAW_START], now) ||
           intervals_touch(&((struct scheduler *)replay)->pauses, process, turn->cells[RAW_START],
                           now);
}

static bool take_switch(struct replay *replay, const struct event *event) {
    struct scheduler *scheduler = (struct scheduler *)replay;
    if (!scheduler->turns.items.size &&
        !events_find_gaps(replay->capture, STREAM_TASKS, &scheduler->pauses,
                          &replay->worker->error))
        return false;
    int64_t host = event->cells[RAW_TRACK];
    struct turn *turn = registry_find(&scheduler->turns, 0, host);
    if (!turn && !(turn = registry_add(&scheduler->turns, 0, host, sizeof *turn)))
        return replay_no_memory(replay);
    if (turn->is_alive) {
        if (!has_gap(replay, turn, event->cells[RAW_START])) work_end(turn->cells, event);
        if (!replay_put(replay, turn->cells)) return false;
    }
    turn->is_alive = event_number(event, FIBER_KIND) == FIBER_ENTER;
    work_begin(turn->cells, WORK_WIDTH, event);
    turn->cells[WORK_NAME] = event_string(replay, event, FIBER_NAME);
    return true;
}

/* A turn is over when its thread is. */
static bool put_last_turns(struct replay *replay) {
    BUFFER_EACH(&((struct scheduler *)replay)->turns.items, struct turn, turn) {
        if (!turn->is_alive) continue;
        int64_t *cells = turn->cells;
        int64_t finish = max_int(capture_track(replay->capture, cells[RAW_TRACK], TRACKS_FINISH),
                                 cells[RAW_START]);
        if (!has_gap(replay, turn, finish)) {
            cells[WORK_FINISH] = finish;
            cells[WORK_OPEN] = finish >= replay->capture->end_ns;
            if (!cells[WORK_OPEN])
                cells[WORK_DURATION] = wrapping_subtract(finish, cells[RAW_START]);
        }
        if (!replay_put(replay, cells)) return false;
    }
    return true;
}

static void release_scheduler(struct replay *replay) {
    registry_free(&((struct scheduler *)replay)->turns);
    intervals_free(&((struct scheduler *)replay)->pauses);
}

void lay_fibers(struct layout *layout) {
    static const struct replay_plan plan = {sizeof(struct scheduler),
                                            WORK_WIDTH,
                                            release_scheduler,
                                            {{STREAM_FIBERS, take_switch, put_last_turns}}};
    layout_replay(layout, &plan);
    add(layout, "name", WORK_NAME, TYPE_STRING, NULL);
    const struct expr *start = add_start(layout);
    add_integer(layout, "duration", WORK_DURATION, UNIT_DURATION);
    add_integer(layout, "finish", WORK_FINISH, UNIT_MOMENT);
    add(layout, "open", WORK_OPEN, TYPE_BOOLEAN, NULL);
    add_context(layout, start);
}

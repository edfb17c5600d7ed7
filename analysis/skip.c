/* Reads a run's filters for what they say about times and threads, so that chunks which can hold no
 * wanted row are never loaded. The filters still apply to the rows of those that are. */
#include "analysis/run.h"

#include "analysis/sources/frames.h"
#include "analysis/verbs/during.h"

static const struct step *step_at(const struct run *run, size_t step) {
    return BUFFER_ITEMS(&run->steps, struct step) + step;
}

static bool is_among(const struct expr *expr, uint64_t columns) {
    return expr->operation == &column_operation && expr->word < 64 && columns >> expr->word & 1;
}

static void narrow(struct run *run, int64_t earliest_ns, int64_t latest_ns) {
    run->earliest_ns = max_int(run->earliest_ns, earliest_ns);
    run->latest_ns = min_int(run->latest_ns, latest_ns);
}

static void narrow_to_frames(struct run *run, const struct store *frames, int64_t low,
                             int64_t high) {
    int64_t earliest_ns = INT64_MAX, latest_ns = INT64_MIN;
    for (size_t row = 0; row < frames->rows; row++) {
        int64_t number = store_column(frames, FRAMES_NUMBER)[row];
        if (number < low || number > high) continue;
        earliest_ns = min_int(earliest_ns, store_column(frames, FRAMES_START)[row]);
        latest_ns = max_int(latest_ns, store_column(frames, FRAMES_FINISH)[row]);
    }
    narrow(run, earliest_ns, latest_ns);
}

static void read_time_filter(struct run *run, const struct step *filter) {
    const struct expr *expr = filter->expr;
    uint64_t times = run->source->class->time_columns;
    if (expr->operation == &during_operation && is_among(expr->arguments[0], times))
        run->periods = during_periods(filter->prepared);
    if (expr->operation != &compare_operation || !expr_is_constant(expr->arguments[1]) ||
        expr->arguments[0]->type != TYPE_INTEGER)
        return;
    const struct expr *subject = expr->arguments[0];
    int64_t low = expr->word & COMPARE_LESS ? INT64_MIN : expr->arguments[1]->word;
    int64_t high = expr->word & COMPARE_GREATER ? INT64_MAX : expr->arguments[1]->word;
    if (is_among(subject, times))
        narrow(run, low, high);
    else if (subject->operation == &frame_operation && is_among(subject->arguments[0], times))
        narrow_to_frames(run, step_at(run, filter->arguments[0])->prepared, low, high);
}

/* Finds the tracks that pass a filter which reads no other column. */
static bool read_track_filter(struct run *run, size_t filter, struct error *error) {
    size_t count = run->source->capture->tracks.rows;
    struct worker *worker = run_worker(run, 0);
    if (!run->wanted_tracks && (run->wanted_tracks = arena_take(&run->arena, count)))
        memset(run->wanted_tracks, true, count);
    if (!worker || !run->wanted_tracks) return FAIL_MEMORY(error);
    int64_t tracks[BATCH_ROWS];
    for (size_t first = 0; first < count; first += BATCH_ROWS) {
        size_t batch = min_size(count - first, BATCH_ROWS);
        for (size_t i = 0; i < batch; i++) tracks[i] = (int64_t)(first + i);
        size_t column = (size_t)__builtin_ctzll(run->source->class->track_column);
        worker->raw[column] = tracks;
        const int64_t *passes = worker_evaluate(worker, filter, batch);
        for (size_t i = 0; passes && i < batch; i++)
            run->wanted_tracks[first + i] &= passes[i] == 1;
        worker->raw[column] = NULL;
        if (!passes) return FAIL(error, "%s", worker->error.message);
    }
    return true;
}

bool run_plan_skipping(struct run *run, struct error *error) {
    const struct source_class *class = run->source->class;
    run->earliest_ns = INT64_MIN;
    run->latest_ns = INT64_MAX;
    if (!class->track_column) return true;

    size_t step_count = BUFFER_COUNT(&run->steps, struct step);
    bool *reads_more = arena_take(&run->arena, step_count);
    if (!reads_more) return FAIL_MEMORY(error);
    for (size_t index = 0; index < step_count; index++) {
        const struct step *step = step_at(run, index);
        reads_more[index] =
            step->expr->operation->calls_back || (step->expr->operation == &column_operation &&
                                                  !is_among(step->expr, class->track_column));
        for (size_t i = 0; i < step->expr->argument_count; i++)
            reads_more[index] |= reads_more[step->arguments[i]];
    }
    for (size_t i = 0; i < run->table->filter_count; i++) {
        size_t filter = run->filter_steps[i];
        read_time_filter(run, step_at(run, filter));
        if (!reads_more[filter] && !read_track_filter(run, filter, error)) return false;
    }
    return true;
}

bool run_wants(const struct run *run, uint32_t track, int64_t first_ns, int64_t last_ns) {
    if (run->wanted_tracks && track < run->source->capture->tracks.rows &&
        !run->wanted_tracks[track])
        return false;
    return last_ns >= run->earliest_ns && first_ns <= run->latest_ns &&
           (!run->periods || intervals_touch(run->periods, 0, first_ns, last_ns));
}

/* peak: the largest sum of values alive at once. It keeps a row for each start and finish, and
 * sweeps through them in time. */
#include "analysis/order.h"
#include "analysis/verbs/aggregate.h"
#include "analysis/verbs/exact_sum.h"

/* At one moment: what ends goes first, then what lives for no time, then what starts. */
enum change { CHANGE_FINISH, CHANGE_INSTANT, CHANGE_START, CHANGE_KINDS };
enum { ROW_TIME, ROW_GROUP_AND_CHANGE, ROW_VALUE, ROW_WIDTH };

static bool add_change(struct store *rows, int64_t time, int64_t group, enum change change,
                       int64_t value) {
    return (rows->columns || store_open(rows, ROW_WIDTH)) &&
           store_append_row(rows, (int64_t[]){time, group * CHANGE_KINDS + change, value});
}

static bool peak_update(const struct aggregate *aggregate, struct accumulator *accumulator,
                        const struct aggregate_batch *batch) {
    (void)aggregate;
    struct store *rows = &accumulator->rows;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t value = batch->arguments[0][i], start = batch->arguments[1][i],
                finish = batch->arguments[2][i];
        if (value == NIL || start == NIL || finish < start) continue;
        if (!add_change(rows, start, batch->groups[i],
                        finish > start ? CHANGE_START : CHANGE_INSTANT, value) ||
            (finish > start && !add_change(rows, finish, batch->groups[i], CHANGE_FINISH, value)))
            return false;
    }
    return true;
}

static bool peak_merge(const struct aggregate *aggregate, struct accumulator *into,
                       struct accumulator *from, const uint32_t *groups, size_t from_count,
                       size_t into_count) {
    (void)aggregate, (void)from_count, (void)into_count;
    for (size_t row = 0; row < from->rows.rows; row++) {
        int64_t *both = store_column(&from->rows, ROW_GROUP_AND_CHANGE) + row;
        *both = (int64_t)groups[*both / CHANGE_KINDS] * CHANGE_KINDS + *both % CHANGE_KINDS;
    }
    if (into->rows.columns)
        return !from->rows.rows || store_append_store(&into->rows, &from->rows, from->rows.rows);
    into->rows = from->rows;
    from->rows = (struct store){0};
    return true;
}

struct level {
    int128 integer;
    struct exact_sum real;
};

static void change_level(struct level *level, int64_t value, int sign, enum type type) {
    if (type == TYPE_FLOAT)
        exact_sum_add(&level->real, sign * bits_float(value));
    else
        level->integer += sign * (int128)value;
}

static void note_level(const struct level *level, enum type type, int64_t *peak) {
    int64_t word = type == TYPE_FLOAT           ? float_value((double)exact_sum_total(&level->real))
                   : level->integer > INT64_MAX ? INT64_MAX
                   : level->integer < -INT64_MAX ? -INT64_MAX
                                                 : (int64_t)level->integer;
    if (order_key(word, type) > order_key(*peak, type)) *peak = word;
}

static bool peak_finish(const struct aggregate *aggregate, struct accumulator *accumulator,
                        struct aggregate_outcome *outcome) {
    static const struct order_by order[] = {{ROW_TIME, TYPE_INTEGER, false},
                                            {ROW_GROUP_AND_CHANGE, TYPE_INTEGER, false}};
    struct store *rows = &accumulator->rows;
    for (size_t i = 0; i < outcome->group_count; i++) outcome->values[i] = NIL;
    if (!rows->rows) return true;
    struct level *levels =
        buffer_cover(&accumulator->states, outcome->group_count * sizeof *levels, 0);
    if (!levels || !order_store(rows, order, COUNT_OF(order), SIZE_MAX))
        return FAIL_MEMORY(outcome->error);
    const int64_t *times = store_column(rows, ROW_TIME),
                  *both = store_column(rows, ROW_GROUP_AND_CHANGE);
    for (size_t row = 0; row < rows->rows; row++) {
        int64_t group = both[row] / CHANGE_KINDS, value = store_column(rows, ROW_VALUE)[row];
        enum change change = both[row] % CHANGE_KINDS;
        change_level(&levels[group], value, change == CHANGE_FINISH ? -1 : 1, aggregate->type);
        /* Values may be negative, so a level counts only once all of its moment's changes are in.
         */
        bool is_settled = row + 1 == rows->rows || times[row + 1] != times[row] ||
                          both[row + 1] / CHANGE_KINDS != group;
        if (change == CHANGE_INSTANT || is_settled)
            note_level(&levels[group], aggregate->type, &outcome->values[group]);
        if (change == CHANGE_INSTANT) change_level(&levels[group], value, -1, aggregate->type);
    }
    return true;
}

const struct aggregate_class peak_class = {0, peak_update, peak_merge, peak_finish};

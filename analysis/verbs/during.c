/* during and cover: rows against the union of another table's time ranges. */
#include "analysis/verbs/during.h"

#include "analysis/stream.h"
#include "analysis/verbs/pairing.h"
#include "analysis/verbs/verbs.h"
#include "format/memory.h"

/* The other table, and what to read of it: the keys, then the start and the finish. */
struct other {
    const struct table *table;
    size_t key_count;
    const struct expr *outputs[MAX_KEY_COLUMNS + 2];
};

struct unions {
    struct keys keys;
    struct intervals intervals;
};

static void release_unions(void *prepared) {
    struct unions *unions = prepared;
    keys_free(&unions->keys);
    intervals_free(&unions->intervals);
    memory_free(unions);
}

static bool add_ranges(struct unions *unions, const struct store *piece, struct store *ranges) {
    uint32_t *groups = keys_add_store(&unions->keys, piece);
    bool done = groups != NULL;
    for (size_t row = 0; done && row < piece->rows; row++)
        done = store_append_row(ranges,
                                (int64_t[]){groups[row], store_column(piece, piece->width - 2)[row],
                                            store_column(piece, piece->width - 1)[row]});
    memory_free(groups);
    return done;
}

static bool prepare_unions(const struct expr *expr, void **prepared, struct error *error) {
    const struct other *other = expr->detail;
    struct unions *unions = *prepared = memory_zeroed(1, sizeof *unions);
    struct store ranges = {0};
    struct stream stream = {0};
    bool done = ((unions && keys_open(&unions->keys, other->key_count) &&
                  store_open(&ranges, INTERVAL_WIDTH)) ||
                 FAIL_MEMORY(error)) &&
                stream_open(&stream, other->table, other->outputs, other->key_count + 2, error);
    const struct store *piece;
    while (done && (done = stream_next(&stream, &piece, error)) && piece)
        done = add_ranges(unions, piece, &ranges) || FAIL_MEMORY(error);
    stream_close(&stream);
    done = done && (intervals_build(&unions->intervals, &ranges) || FAIL_MEMORY(error));
    store_free(&ranges);
    return done;
}

static bool during_kernel(const struct call *call) {
    const struct unions *unions = call->prepared;
    const int64_t *moments = call->arguments[0];
    uint32_t groups[BATCH_ROWS];
    pairing_find(&unions->keys, call->arguments + 1, call->count, groups);
    for (size_t i = 0; i < call->count; i++)
        call->out[i] = intervals_touch(&unions->intervals, groups[i], moments[i], moments[i]);
    return true;
}

const struct operation during_operation = {
    .kernel = during_kernel, .prepare = prepare_unions, .release = release_unions};

static bool cover_kernel(const struct call *call) {
    const struct unions *unions = call->prepared;
    const int64_t *starts = call->arguments[0], *finishes = call->arguments[1];
    uint32_t groups[BATCH_ROWS];
    pairing_find(&unions->keys, call->arguments + 2, call->count, groups);
    for (size_t i = 0; i < call->count; i++)
        call->out[i] = starts[i] == NIL || finishes[i] == NIL
                           ? NIL
                           : intervals_cover(&unions->intervals, groups[i], starts[i], finishes[i]);
    return true;
}

const struct intervals *during_periods(const void *prepared) {
    const struct unions *unions = prepared;
    return unions->keys.tuples.width ? NULL : &unions->intervals;
}

/* An expression over `times`, and then the keys, which has the other table's unions prepared. */
static struct expr *against(struct table *table, struct table *other_table, struct span keys,
                            const char *verb, const struct operation *operation, enum type type,
                            const struct expr *const *times, size_t time_count,
                            struct error *error) {
    struct builder builder = table_builder(table, error);
    struct pairing pairing;
    if (!table_use(table, other_table, error) ||
        !pairing_parse(&builder, keys, table, other_table, &pairing))
        return NULL;
    struct other other = {other_table, pairing.count, {0}};
    const struct expr *arguments[MAX_KEY_COLUMNS + 2];
    memcpy(arguments, times, time_count * sizeof(struct expr *));
    for (size_t i = 0; i < pairing.count; i++) {
        arguments[time_count + i] = pairing.left[i];
        other.outputs[i] = pairing.right[i];
    }
    const struct expr **range = other.outputs + pairing.count;
    if (!(range[0] = table_column(other_table, "start", TYPE_INTEGER, verb, error)) ||
        !(range[1] = table_column(other_table, "finish", TYPE_INTEGER, verb, error))) {
        error_format(error, "in the other table: %s", error->message);
        return NULL;
    }
    struct expr *expr = expr_new(&builder, operation, type, arguments, time_count + pairing.count);
    if (expr && !(expr->detail = arena_copy(&table->arena, &other, sizeof other))) {
        error_format(error, "out of memory");
        return NULL;
    }
    return expr;
}

struct table *verb_during(struct table *input, struct table *other, struct span keys,
                          struct error *error) {
    const struct expr *start = table_column(input, "start", TYPE_INTEGER, "during", error);
    struct table *table = start ? table_derive(input, error) : NULL;
    if (!table) return NULL;
    const struct expr *test =
        against(table, other, keys, "during", &during_operation, TYPE_BOOLEAN, &start, 1, error);
    return table_finish(table, table_add_filter(table, test, error));
}

struct table *verb_cover(struct table *input, struct table *other, struct span keys,
                         struct error *error) {
    static const struct operation cover = {
        .kernel = cover_kernel, .prepare = prepare_unions, .release = release_unions};
    const struct expr *range[2];
    if (!(range[0] = table_column(input, "start", TYPE_INTEGER, "cover", error)) ||
        !(range[1] = table_column(input, "finish", TYPE_INTEGER, "cover", error)))
        return NULL;
    struct table *table = table_derive(input, error);
    if (!table) return NULL;
    struct expr *covered =
        against(table, other, keys, "cover", &cover, TYPE_INTEGER, range, 2, error);
    if (covered) covered->unit = UNIT_DURATION;
    return table_finish(table, table_put_column(table, "covered", covered, error));
}

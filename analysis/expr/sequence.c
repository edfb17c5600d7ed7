/* lag and cumsum, which remember earlier rows: for the whole table, or for each value of some keys.
 * A query that has one takes its morsels in order. */
#include "analysis/expr/kernel.h"
#include "analysis/keys.h"
#include "format/memory.h"

enum { LONGEST_LAG = 10000 };

struct history {
    struct keys *keys;
    struct buffer words; /* int64_t: for each key, a count of its rows and then what it remembers */
};

static void release_history(struct buffer *state) {
    BUFFER_EACH(state, struct history, history) {
        if (history->keys) keys_free(history->keys);
        memory_free(history->keys);
        buffer_free(&history->words);
    }
}

/* Numbers the batch's keys, and returns the words, `width` for each; NULL when out of memory. */
static int64_t *recall(const struct call *call, size_t width, uint32_t *numbers) {
    struct history *history = buffer_cover(call->state, sizeof *history, 0);
    if (!history) return NULL;
    if (!history->keys && !((history->keys = memory_zeroed(1, sizeof *history->keys)) &&
                            keys_open(history->keys, call->expr->argument_count - 1)))
        return NULL;
    if (!keys_add(history->keys, call->arguments + 1, call->count, numbers)) return NULL;
    return buffer_cover(&history->words, history->keys->tuples.rows * width * sizeof(int64_t), 0);
}

static bool lag_kernel(const struct call *call) {
    int64_t by = call->expr->word;
    uint32_t numbers[BATCH_ROWS];
    int64_t *words = recall(call, (size_t)by + 1, numbers);
    if (!words) return FAIL_MEMORY(call->error);
    for (size_t i = 0; i < call->count; i++) {
        int64_t *seen = words + numbers[i] * (by + 1), *oldest = seen + 1 + *seen % by;
        call->out[i] = (*seen)++ < by ? NIL : *oldest;
        *oldest = call->arguments[0][i];
    }
    return true;
}

static bool cumsum_kernel(const struct call *call) {
    uint32_t numbers[BATCH_ROWS];
    int64_t *sums = recall(call, 1, numbers);
    if (!sums) return FAIL_MEMORY(call->error);
    for (size_t i = 0; i < call->count; i++) {
        int64_t word = call->arguments[0][i], *sum = &sums[numbers[i]];
        if (word != NIL && *sum != NIL && call->expr->type == TYPE_FLOAT)
            *sum = float_value(bits_float(*sum) + bits_float(word));
        else if (word != NIL && *sum != NIL && __builtin_add_overflow(*sum, word, sum))
            return FAIL(call->error, "a cumsum is beyond 64 bits: sum floats, as in cumsum(x / 1)");
        call->out[i] = *sum;
    }
    return true;
}

const struct expr *expr_sequence(struct builder *builder, bool is_lag,
                                 const struct expr *const *arguments, size_t count) {
    static const struct operation lag = {.kernel = lag_kernel, .release_state = release_history};
    static const struct operation cumsum = {.kernel = cumsum_kernel,
                                            .release_state = release_history};
    const struct expr *value = arguments[0], *used[MAX_ARGUMENTS];
    bool has_distance = is_lag && count > 1 && expr_is_constant(arguments[1]);
    int64_t by = has_distance ? arguments[1]->word : 1;
    if (has_distance && (arguments[1]->type != TYPE_INTEGER || by < 1 || by > LONGEST_LAG))
        return REFUSE(builder, "lag looks back from 1 to %d rows", LONGEST_LAG);
    if (!is_lag && (value->type == TYPE_STRING || value->type == TYPE_PATH))
        return REFUSE(builder, "cumsum needs numbers, not a %s", type_name(value->type));
    size_t used_count = 0;
    for (size_t i = 0; i < count; i++)
        if (i != 1 || !has_distance) used[used_count++] = expr_pinned(builder, arguments[i]);
    struct expr *expr = expr_new(builder, is_lag ? &lag : &cumsum,
                                 is_lag || value->type == TYPE_FLOAT ? value->type : TYPE_INTEGER,
                                 used, used_count);
    if (!expr) return NULL;
    expr->word = by;
    expr->unit = value->unit;
    expr->is_sequential = true;
    return expr;
}

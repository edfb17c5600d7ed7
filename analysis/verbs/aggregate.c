/* Checks calls of aggregates, and picks the class for each. */
#include "analysis/verbs/aggregate.h"

#include "format/memory.h"

enum { COUNT, SUM, MIN, MAX, MEAN, STDDEV, MEDIAN, QUANTILE, DISTINCT, PEAK };
static const char *const names[] = {"count",  "sum",    "min",      "max",      "mean",
                                    "stddev", "median", "quantile", "distinct", "peak"};

const char *aggregate_name(size_t index) {
    return index < COUNT_OF(names) ? names[index] : NULL;
}

static bool take_fraction(struct aggregate *aggregate, const struct expr *expr,
                          struct error *error) {
    bool is_known = expr_is_constant(expr) && is_number(expr->type) && expr->word != NIL;
    aggregate->fraction = expr->type == TYPE_FLOAT ? bits_float(expr->word) : (double)expr->word;
    return (is_known && aggregate->fraction >= 0 && aggregate->fraction <= 1) ||
           FAIL(error, "a quantile is a constant from 0 to 1, as in quantile(duration, 0.95)");
}

/* What never ended is still alive at the capture's last moment, which is its `finish`. */
static bool outlive_capture(struct scope *scope, const struct expr **finish) {
    struct builder *builder = &scope->builder;
    struct error absent;
    const struct column *open =
        column_find(scope->columns, scope->column_count, span_of("open"), &absent);
    if (!open || open->expr->type != TYPE_BOOLEAN) return true;
    const struct expr *never =
        expr_constant(builder, (struct value){TYPE_INTEGER, NULL, INT64_MAX});
    const struct expr *is_open = expr_coalesce(
        builder, open->expr, expr_constant(builder, (struct value){TYPE_BOOLEAN, NULL, false}));
    return (*finish = expr_ifelse(builder, is_open, never, *finish)) != NULL;
}

static bool take_lifetime(struct aggregate *aggregate, struct scope *scope) {
    static const char *const ends[] = {"start", "finish"};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const struct column *column = column_find(scope->columns, scope->column_count,
                                                  span_of(ends[i]), scope->builder.error);
        if (!column || (column->expr->type != TYPE_INTEGER && column->expr->type != TYPE_NIL))
            return FAIL(scope->builder.error,
                        "peak needs the integer columns 'start' and 'finish'");
        aggregate->arguments[aggregate->argument_count++] = column->expr;
    }
    return outlive_capture(scope, &aggregate->arguments[aggregate->argument_count - 1]);
}

bool aggregate_make(struct aggregate *aggregate, struct scope *scope, struct span name,
                    const struct expr *const *arguments, size_t count) {
    struct builder *builder = &scope->builder;
    size_t which = 0;
    while (which < PEAK && !span_is(name, names[which])) which++;
    *aggregate = (struct aggregate){.class = &count_class, .type = TYPE_INTEGER, .fraction = 0.5};
    if (which == COUNT && !count) return true;
    if (count != 1U + (which == QUANTILE))
        return FAIL(builder->error, "%s takes %s", names[which],
                    which == QUANTILE ? "a value and a fraction, as in quantile(duration, 0.95)"
                                      : "one argument");
    const struct expr *value = arguments[0];
    bool is_float = value->type == TYPE_FLOAT;
    bool takes_text = which == COUNT || which == DISTINCT || which == MIN || which == MAX;
    if (!takes_text && (value->type == TYPE_STRING || value->type == TYPE_PATH))
        return FAIL(builder->error, "%s needs numbers, not a %s", names[which],
                    type_name(value->type));
    if (which != COUNT && !(value = expr_pinned(builder, value))) return false;
    aggregate->arguments[aggregate->argument_count++] = value;
    const char *amount = unit_is(value->unit, UNIT_ID) ? NULL : value->unit;

    switch (which) {
    case COUNT: return true;
    case DISTINCT: aggregate->class = &distinct_class; return true;
    case SUM:
    case PEAK:
        aggregate->class = which == PEAK ? &peak_class
                           : is_float    ? &float_sum_class
                                         : &integer_sum_class;
        aggregate->type = is_float ? TYPE_FLOAT : TYPE_INTEGER;
        aggregate->unit = amount;
        return which == SUM || take_lifetime(aggregate, scope);
    case MEAN:
    case STDDEV:
        aggregate->class = which == STDDEV ? &stddev_class
                           : is_float      ? &float_mean_class
                                           : &integer_mean_class;
        aggregate->type = TYPE_FLOAT;
        aggregate->unit = which == STDDEV && unit_is(amount, UNIT_MOMENT) ? UNIT_DURATION : amount;
        return true;
    default:
        aggregate->class = which == MIN ? &min_class : which == MAX ? &max_class : &quantile_class;
        aggregate->type = value->type;
        aggregate->unit = value->unit;
        return which != QUANTILE || take_fraction(aggregate, arguments[1], builder->error);
    }
}

void accumulator_free(struct accumulator *accumulator) {
    buffer_free(&accumulator->states);
    buffer_free(&accumulator->counts);
    store_free(&accumulator->rows);
    if (accumulator->pairs) keys_free(accumulator->pairs);
    memory_free(accumulator->pairs);
    *accumulator = (struct accumulator){0};
}

/* Columns and filters that the engine's caller works out, on its own thread. */
#include "analysis/verbs/verbs.h"

static bool callback_kernel(const struct call *call) {
    const struct callback *callback = call->expr->detail;
    return callback->apply(callback, call);
}

struct table *verb_callback(struct table *input, const char *column, enum type type,
                            const char *unit, const struct callback *callback,
                            struct error *error) {
    static const struct operation operation = {.kernel = callback_kernel, .calls_back = true};
    struct table *table = table_derive(input, error);
    if (!table) {
        callback->release(callback);
        return NULL;
    }
    table->callback = *callback;
    struct builder builder = table_builder(table, error);
    const struct expr *columns[MAX_COLUMNS];
    for (size_t i = 0; i < input->column_count; i++) columns[i] = input->columns[i].expr;
    struct expr *expr =
        expr_new(&builder, &operation, column ? type : TYPE_BOOLEAN, columns, input->column_count);
    if (expr) {
        expr->detail = &table->callback;
        expr->unit = unit;
    }
    return table_finish(table, column ? table_put_column(table, column, expr, error)
                                      : table_add_filter(table, expr, error));
}

/* The verbs that choose columns, and tables of data. */
#include "analysis/run.h"
#include "analysis/verbs/verbs.h"

static struct table *project(struct table *input, struct span text, bool keeps_others,
                             struct parameters *parameters, struct error *error) {
    struct table *table = table_derive(input, error);
    if (!table) return NULL;
    struct scope scope = table_scope(table, input, parameters, error);
    scope.allows_sequences = input->is_ordered;
    struct buffer items = {0};
    bool is_sequential = false;
    bool made = parse_list(&scope, text, LIST_OF_COLUMNS, &items) &&
                parameters_are_used(parameters, error) &&
                (items.size || FAIL(error, "no column is given"));
    BUFFER_EACH(&items, struct column, item) {
        is_sequential |= item->expr->is_sequential;
        if (keeps_others) made = made && table_put_column(table, item->name, item->expr, error);
    }
    made = made && (keeps_others || table_set_columns(table, BUFFER_ITEMS(&items, struct column),
                                                      BUFFER_COUNT(&items, struct column), error));
    buffer_free(&items);
    if (!made || !is_sequential) return table_finish(table, made);
    struct table *behind_barrier = verb_concat(&table, 1, error);
    table_release(table);
    return behind_barrier;
}

struct table *verb_with(struct table *input, struct span columns, struct parameters *parameters,
                        struct error *error) {
    return project(input, columns, true, parameters, error);
}

struct table *verb_select(struct table *input, struct span columns, struct parameters *parameters,
                          struct error *error) {
    return project(input, columns, false, parameters, error);
}

struct table *verb_names_from(struct table *input, struct table *other, struct error *error) {
    const struct expr *name = table_column(input, "name", TYPE_STRING, "totals", error);
    const struct expr *path = name ? table_path_column(other, "totals", error) : NULL;
    struct table *table = path ? table_derive(input, error) : NULL;
    if (!table) return NULL;
    struct builder builder = table_builder(table, error);
    struct expr *copy = expr_with_unit(&builder, name, NULL);
    if (copy) expr_copy_naming(copy, path);
    return table_finish(table, table_use(table, other, error) &&
                                   table_put_column(table, "name", copy, error));
}

static bool open_data(struct run *run, struct error *error) {
    (void)error;
    stored_open(run, *(const struct store *const *)run->source->detail);
    return true;
}

struct table *table_of_data(struct store *rows, const struct data_column *columns,
                            struct error *error) {
    static const struct source_class class = STORED_CLASS(open_data);
    struct table *table = table_new(NULL, error);
    if (!table) return NULL;
    table->is_ordered = true;
    table->rows = *rows;
    *rows = (struct store){0};
    const struct store *data = &table->rows;
    struct builder builder = table_builder(table, error);
    bool made = table_set_source(table, &class, data->width, &data, sizeof(struct store *), error);
    for (size_t i = 0; made && i < data->width; i++) {
        struct expr *expr = expr_column(&builder, i, columns[i].type, columns[i].unit);
        if (expr) expr->is_loose = data->columns[i].is_loose;
        made = table_put_column(table, columns[i].name, expr, error);
    }
    return table_finish(table, made);
}

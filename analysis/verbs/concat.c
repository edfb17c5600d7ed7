/* concat: one table's morsels, and then the next's. Over a single table it is a barrier, behind
 * which later filters can't change the rows that lag and cumsum see. */
#include "analysis/run.h"
#include "analysis/verbs/verbs.h"

struct part {
    const struct table *table;
    const struct expr **exprs; /* by the source's column */
};

struct concatenation {
    const struct part *parts;
    size_t count;
};

struct opened {
    struct run *run;
    size_t first_morsel;
};

static bool pass_on(void *context, struct worker *inner, const int64_t *const *columns,
                    size_t count) {
    struct worker *worker = context;
    const struct run *run = worker->run;
    for (size_t column = 0; column < run->source->width; column++)
        if (run->needed[column]) worker->raw[column] = *columns++;
    return worker_emit(worker, count) || FAIL(&inner->error, "%s", worker->error.message);
}

static bool produce_parts(struct worker *worker, size_t morsel) {
    const struct opened *opened = worker->run->state;
    /* A worker's morsels only rise, so it can free what it had for each part that it leaves. */
    size_t *part = worker->local;
    for (; morsel - opened[*part].first_morsel >= opened[*part].run->morsel_count; ++*part) {
        worker_free(opened[*part].run->workers[worker->index]);
        opened[*part].run->workers[worker->index] = NULL;
    }
    return run_morsel(opened[*part].run, worker->index, morsel - opened[*part].first_morsel,
                      pass_on, worker, &worker->error);
}

static bool open_parts(struct run *run, struct error *error) {
    const struct concatenation *all = run->source->detail;
    struct opened *opened = run->state = arena_take(&run->arena, all->count * sizeof *opened);
    const struct expr **outputs =
        arena_take(&run->arena, run->source->width * sizeof(struct expr *));
    if (!opened || !outputs) return FAIL_MEMORY(error);
    for (size_t part = 0; part < all->count; part++) {
        size_t count = 0;
        for (size_t column = 0; column < run->source->width; column++)
            if (run->needed[column]) outputs[count++] = all->parts[part].exprs[column];
        opened[part] = (struct opened){run_open(all->parts[part].table, outputs, count, error),
                                       run->morsel_count};
        if (!opened[part].run) return false;
        run->morsel_count += opened[part].run->morsel_count;
        run->is_serial |= opened[part].run->is_serial;
    }
    return true;
}

static void close_parts(struct run *run) {
    const struct concatenation *all = run->source->detail;
    for (size_t part = 0; run->state && part < all->count; part++)
        run_close(((struct opened *)run->state)[part].run);
}

/* The names are those of all the parts' captures, if each part's column holds the same kind. */
static bool gather_names(struct builder *builder, const struct part *parts, size_t count,
                         size_t column, struct expr *result) {
    struct buffer captures = {0};
    bool is_mixed = false;
    for (size_t part = 0; part < count; part++) {
        const struct expr *expr = parts[part].exprs[column];
        if (expr->is_all_nil) continue;
        is_mixed |= !expr->naming || (result->naming && expr->naming != result->naming);
        result->naming = is_mixed ? NAMES_NOTHING : expr->naming;
        buffer_append(&captures, expr->captures, expr->capture_count * sizeof(struct capture *));
    }
    result->captures =
        captures.failed ? NULL : arena_copy(builder->arena, captures.bytes, captures.size);
    result->capture_count = BUFFER_COUNT(&captures, struct capture *);
    buffer_free(&captures);
    return result->captures || FAIL_MEMORY(builder->error);
}

/* Gives each part an expression of one type for the column, nil where it has none. */
static const struct expr *unite(struct builder *builder, const struct part *parts, size_t count,
                                size_t column, const char *name) {
    struct expr *result = expr_column(builder, column, TYPE_NIL, NULL);
    if (result) result->is_all_nil = true;
    for (size_t part = 0; result && part < count; part++) {
        const struct expr *expr = parts[part].exprs[column] =
            table_find_column(parts[part].table, name);
        if (!expr || expr->type == TYPE_NIL) continue;
        if (result->type != TYPE_NIL && result->type != expr->type &&
            !(is_number(result->type) && is_number(expr->type))) {
            error_format(builder->error, "the column '%s' is %s in one table and %s in another",
                         name, type_name(result->type), type_name(expr->type));
            return NULL;
        }
        if (result->type != TYPE_FLOAT) result->type = expr->type;
        if (!result->unit) result->unit = expr->unit;
        result->is_loose |= expr->is_loose;
        result->is_all_nil &= expr->is_all_nil;
    }
    for (size_t part = 0; result && part < count; part++) {
        const struct expr **expr = &parts[part].exprs[column];
        if (!*expr) *expr = expr_constant(builder, (struct value){result->type, NULL, NIL});
        if (result->type == TYPE_FLOAT) *expr = expr_to_float(builder, *expr);
        if (!*expr) return NULL;
    }
    return result && gather_names(builder, parts, count, column, result) ? result : NULL;
}

/* Every name of any table, in the order in which they first come. */
static bool list_names(struct table *const *tables, size_t count, struct buffer *columns) {
    for (size_t part = 0; part < count; part++)
        for (size_t i = 0;
             i < tables[part]->column_count && BUFFER_COUNT(columns, struct column) <= MAX_COLUMNS;
             i++) {
            bool is_new = true;
            BUFFER_EACH(columns, struct column, known)
            is_new &= strcmp(known->name, tables[part]->columns[i].name) != 0;
            if (is_new) buffer_append(columns, &tables[part]->columns[i], sizeof(struct column));
        }
    return !columns->failed;
}

struct table *verb_concat(struct table *const *tables, size_t count, struct error *error) {
    static const struct source_class class = {.open = open_parts,
                                              .produce = produce_parts,
                                              .local_size = sizeof(size_t),
                                              .close = close_parts};
    struct table *table = table_derive(tables[0], error);
    if (!table) return NULL;
    struct builder builder = table_builder(table, error);
    struct buffer columns = {0};
    struct part *parts = arena_take(&table->arena, count * sizeof *parts);
    bool made = (parts && list_names(tables, count, &columns)) || FAIL_MEMORY(error);
    size_t width = BUFFER_COUNT(&columns, struct column);
    for (size_t part = 0; made && part < count; part++) {
        parts[part] =
            (struct part){tables[part], arena_take(&table->arena, width * sizeof(struct expr *))};
        made = (parts[part].exprs || FAIL_MEMORY(error)) && table_use(table, tables[part], error);
        if (tables[part]->capture == table->capture) continue;
        capture_release(table->capture);
        table->capture = NULL;
    }
    for (size_t column = 0; made && column < width; column++) {
        struct column *result = BUFFER_ITEMS(&columns, struct column) + column;
        made = (result->expr = unite(&builder, parts, count, column, result->name)) != NULL;
    }
    made = made &&
           table_set_source(table, &class, width, &(struct concatenation){parts, count},
                            sizeof(struct concatenation), error) &&
           table_set_columns(table, BUFFER_ITEMS(&columns, struct column), width, error);
    table->is_ordered &= count == 1;
    buffer_free(&columns);
    return table_finish(table, made);
}

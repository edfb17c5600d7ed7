/* Makes the nodes of expressions. */
#include "analysis/expr/expr.h"

const struct operation constant_operation = {0}, column_operation = {0};

struct expr *expr_new(struct builder *builder, const struct operation *operation, enum type type,
                      const struct expr *const *arguments, size_t count) {
    unsigned depth = 0;
    for (size_t i = 0; i < count; i++) {
        if (!arguments[i]) return NULL;
        if (arguments[i]->depth > depth) depth = arguments[i]->depth;
    }
    if (depth == MAX_EXPR_DEPTH) {
        error_format(builder->error, "the expression is more than %d levels deep", MAX_EXPR_DEPTH);
        return NULL;
    }
    struct expr *expr = arena_take(builder->arena, sizeof *expr + count * sizeof(struct expr *));
    if (!expr) {
        error_format(builder->error, "out of memory");
        return NULL;
    }
    expr->operation = operation;
    expr->type = type;
    expr->depth = depth + 1;
    expr->argument_count = count;
    for (size_t i = 0; i < count; i++) {
        expr->arguments[i] = arguments[i];
        expr->is_sequential |= arguments[i]->is_sequential;
    }
    return expr;
}

static struct expr *leaf(struct builder *builder, const struct operation *operation,
                         struct value value) {
    struct expr *expr = expr_new(builder, operation, value.type, NULL, 0);
    if (!expr) return NULL;
    expr->unit = value.unit;
    expr->word = value.word;
    return expr;
}

struct expr *expr_constant(struct builder *builder, struct value value) {
    struct expr *expr = leaf(builder, &constant_operation, value);
    if (expr) expr->is_all_nil = value.word == NIL;
    return expr;
}

struct expr *expr_column(struct builder *builder, size_t position, enum type type,
                         const char *unit) {
    return leaf(builder, &column_operation, (struct value){type, unit, (int64_t)position});
}

void expr_copy_naming(struct expr *expr, const struct expr *like) {
    expr->naming = like->naming;
    expr->captures = like->captures;
    expr->capture_count = like->capture_count;
}

struct expr *expr_column_like(struct builder *builder, size_t position, const struct expr *like) {
    struct expr *expr = like ? expr_column(builder, position, like->type, like->unit) : NULL;
    if (!expr) return NULL;
    expr->is_loose = like->is_loose;
    expr->is_all_nil = like->is_all_nil;
    expr_copy_naming(expr, like);
    return expr;
}

static bool copy_kernel(const struct call *call) {
    memcpy(call->out, call->arguments[0], call->count * sizeof *call->out);
    return true;
}

struct expr *expr_with_unit(struct builder *builder, const struct expr *expr, const char *unit) {
    static const struct operation copy = {.kernel = copy_kernel};
    struct expr *result = expr ? expr_new(builder, &copy, expr->type, &expr, 1) : NULL;
    if (result) result->unit = unit;
    return result;
}

/* Parses expressions in Lua's syntax, checking names and types as it goes. */
#ifndef ANALYSIS_EXPR_PARSER_H
#define ANALYSIS_EXPR_PARSER_H

#include "analysis/expr/expr.h"

struct column {
    const char *name;
    const struct expr *expr;
    bool descending; /* of a sort key */
};

/* The values of the `?`s. The texts of one verb use them up in turn. */
struct parameters {
    const struct value *values;
    size_t count, used;
};

struct scope {
    struct builder builder;
    const struct column *columns;
    size_t column_count;
    struct parameters *parameters;
    bool allows_sequences; /* lag and cumsum */

    /* Set where aggregates are allowed. Their arguments see `columns`; outside them only the
     * list's earlier items are known. It returns what stands for the aggregate's result. */
    const struct expr *(*aggregate)(struct scope *scope, struct span name,
                                    const struct expr *const *arguments, size_t count);
    void *context;
};

enum list_kind {
    LIST_OF_COLUMNS, /* name = expression, or an expression, which then gets a name */
    LIST_OF_ORDERS,  /* an expression, after a minus for descending */
};

const struct expr *parse_expression(struct scope *scope, struct span text);

/* Appends a struct column for each item. An item can use the names of earlier ones. */
bool parse_list(struct scope *scope, struct span text, enum list_kind kind, struct buffer *items);

/* Fails unless every parameter was used. */
bool parameters_are_used(const struct parameters *parameters, struct error *error);

/* The last column of that name; NULL, with an error that suggests one, if there is none. */
const struct column *column_find(const struct column *columns, size_t count, struct span name,
                                 struct error *error);

#endif

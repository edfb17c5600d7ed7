/* Precedence climbing, with Lua's precedences. */
#include "analysis/expr/parser.h"

#include "analysis/expr/kernel.h"
#include "analysis/expr/lexer.h"
#include "analysis/suggest.h"
#include "analysis/verbs/aggregate.h"

#include <stdio.h>

enum { UNARY_PRECEDENCE = 12 };

static const struct binary {
    const char *symbol;
    int left, right; /* how tightly it binds on each side */
} binaries[] = {
    {"or", 1, 1},   {"and", 2, 2}, {"<", 3, 3},   {">", 3, 3},   {"<=", 3, 3},  {">=", 3, 3},
    {"~=", 3, 3},   {"==", 3, 3},  {"|", 4, 4},   {"~", 5, 5},   {"&", 6, 6},   {"<<", 7, 7},
    {">>", 7, 7},   {"..", 9, 8},  {"+", 10, 10}, {"-", 10, 10}, {"*", 11, 11}, {"/", 11, 11},
    {"//", 11, 11}, {"%", 11, 11}, {"^", 14, 13},
};

struct parser {
    struct scope *scope;
    struct builder *builder;
    struct span text;
    struct token token;
    const char *previous_end;
    const char *blame; /* where the first failure was */
    const struct buffer *earlier;
    bool is_in_aggregate;
    unsigned depth;
};

static const struct expr *blame(struct parser *parser, const char *at, const struct expr *result) {
    if (!result && !parser->blame) parser->blame = at;
    return result;
}

static bool advance(struct parser *parser) {
    parser->previous_end = parser->token.end;
    if (lex(parser->token.end, parser->text.bytes + parser->text.length, &parser->token,
            parser->builder->error))
        return true;
    blame(parser, parser->token.start, NULL);
    return false;
}

static bool is_at(const struct parser *parser, const char *symbol) {
    return parser->token.kind == TOKEN_SYMBOL && span_is(parser->token.text, symbol);
}

static const struct expr *unexpected(struct parser *parser, const char *wanted) {
    struct token token = parser->token;
    if (token.kind == TOKEN_END)
        error_format(parser->builder->error, "it ends where %s should be", wanted);
    else
        error_format(parser->builder->error, "'%.*s' stands where %s should be%s",
                     SPAN_ARGS(token.text), wanted, is_at(parser, "=") ? "; '==' compares" : "");
    return blame(parser, token.start, NULL);
}

static bool expect(struct parser *parser, const char *symbol) {
    char quoted[8];
    snprintf(quoted, sizeof quoted, "'%s'", symbol);
    return is_at(parser, symbol) ? advance(parser) : unexpected(parser, quoted) != NULL;
}

static const struct column *search(const struct column *columns, size_t count, struct span name,
                                   struct suggestion *suggestion) {
    for (size_t i = count; i--;)
        if (span_is(name, columns[i].name)) return &columns[i];
    for (size_t i = 0; suggestion && i < count; i++)
        suggest_consider(suggestion, span_of(columns[i].name));
    return NULL;
}

const struct column *column_find(const struct column *columns, size_t count, struct span name,
                                 struct error *error) {
    struct suggestion suggestion = {.typed = name};
    const struct column *found = search(columns, count, name, &suggestion);
    if (found) return found;
    char known[400] = "";
    for (size_t i = 0, length = 0; i < count && length < sizeof known; i++)
        length += (size_t)snprintf(known + length, sizeof known - length, "%s%s",
                                   i ? ", " : "; the table has ", columns[i].name);
    error_format(error, "no column is named '%.*s'%s", SPAN_ARGS(name),
                 suggestion.best.length ? suggest_phrase(&suggestion) : known);
    return NULL;
}

static const struct expr *resolve(struct parser *parser, struct span name) {
    const struct scope *scope = parser->scope;
    bool is_outer = scope->aggregate && !parser->is_in_aggregate;
    const struct column *found = NULL;
    if (parser->earlier && !parser->is_in_aggregate)
        found = search(BUFFER_ITEMS(parser->earlier, struct column),
                       BUFFER_COUNT(parser->earlier, struct column), name, NULL);
    if (found) return found->expr;
    found = column_find(scope->columns, scope->column_count, name, parser->builder->error);
    if (found && is_outer)
        return REFUSE(parser->builder,
                      "'%s' has a value in each row: put it in an aggregate, such as max(%s)",
                      found->name, found->name);
    return found ? found->expr : NULL;
}

static const struct expr *parse_binary(struct parser *parser, int least_precedence);

static bool is_function(struct parser *parser, struct span name) {
    struct suggestion suggestion = {.typed = name};
    const char *known;
    for (size_t i = 0; (known = expr_function_name(i)); i++) {
        if (span_is(name, known)) return true;
        suggest_consider(&suggestion, span_of(known));
    }
    for (size_t i = 0; (known = aggregate_name(i)); i++)
        suggest_consider(&suggestion, span_of(known));
    if (span_is(name, "avg") || span_is(name, "average")) suggestion.best = span_of("mean");
    if (span_is(name, "percentile")) suggestion.best = span_of("quantile");
    return FAIL(parser->builder->error, "no function is named '%.*s'%s", SPAN_ARGS(name),
                suggest_phrase(&suggestion));
}

static bool is_aggregate(struct span name) {
    for (size_t i = 0; aggregate_name(i); i++)
        if (span_is(name, aggregate_name(i))) return true;
    return false;
}

static const struct expr *parse_call(struct parser *parser, struct span name) {
    bool aggregates = is_aggregate(name);
    if (aggregates && parser->is_in_aggregate)
        return REFUSE(parser->builder, "an aggregate can't be inside another");
    if (aggregates && !parser->scope->aggregate)
        return REFUSE(parser->builder, "%.*s is an aggregate, for group, per_frame or value%s",
                      SPAN_ARGS(name),
                      span_is(name, "min") || span_is(name, "max")
                          ? "; least and greatest compare within a row"
                          : "");
    if (!parser->scope->allows_sequences && (span_is(name, "lag") || span_is(name, "cumsum")))
        return REFUSE(
            parser->builder,
            "%.*s makes a column of a sorted table, as in :sort(\"start\"):with(\"x = %.*s(duration)\")",
            SPAN_ARGS(name), SPAN_ARGS(name));
    if ((!aggregates && !is_function(parser, name)) || !advance(parser)) return NULL;

    const struct expr *arguments[MAX_ARGUMENTS];
    size_t count = 0;
    parser->is_in_aggregate |= aggregates;
    while (!is_at(parser, ")")) {
        if (count == MAX_ARGUMENTS) return REFUSE(parser->builder, "too many arguments");
        if (count && !is_at(parser, ",")) return unexpected(parser, "',' or ')'");
        if ((count && !advance(parser)) || !(arguments[count++] = parse_binary(parser, 0)))
            return NULL;
    }
    if (aggregates) parser->is_in_aggregate = false;
    if (!advance(parser)) return NULL;
    return aggregates ? parser->scope->aggregate(parser->scope, name, arguments, count)
                      : expr_call(parser->builder, name, arguments, count);
}

static const struct expr *parse_parameter(struct parser *parser) {
    struct parameters *parameters = parser->scope->parameters;
    if (!parameters || parameters->used == parameters->count)
        return REFUSE(parser->builder, "there is no value for this '?'");
    return expr_constant(parser->builder, parameters->values[parameters->used++]);
}

static const struct expr *parse_primary(struct parser *parser) {
    struct token token = parser->token;
    bool is_parameter = is_at(parser, "?"), is_group = is_at(parser, "(");
    if (token.kind != TOKEN_NAME && token.kind != TOKEN_VALUE && !is_parameter && !is_group)
        return unexpected(parser, "a value");
    if (!advance(parser)) return NULL;
    if (is_parameter) return parse_parameter(parser);
    if (token.kind == TOKEN_VALUE) return expr_constant(parser->builder, token.value);
    if (!is_group)
        return is_at(parser, "(") ? parse_call(parser, token.text) : resolve(parser, token.text);
    const struct expr *inner = parse_binary(parser, 0);
    return inner && expect(parser, ")") ? inner : NULL;
}

static const struct expr *parse_unary(struct parser *parser) {
    static const char *const unaries[] = {"not", "-", "#", "~"};
    const char *start = parser->token.start;
    for (size_t i = 0; i < COUNT_OF(unaries); i++) {
        if (!is_at(parser, unaries[i])) continue;
        const struct expr *operand =
            advance(parser) ? parse_binary(parser, UNARY_PRECEDENCE) : NULL;
        return blame(parser, start, expr_unary(parser->builder, unaries[i], operand));
    }
    const struct expr *expr = parse_primary(parser);
    while (expr && is_at(parser, "[")) {
        const struct expr *index = advance(parser) ? parse_binary(parser, 0) : NULL;
        expr = index && expect(parser, "]") ? expr_index(parser->builder, expr, index) : NULL;
    }
    return blame(parser, start, expr);
}

static const struct expr *parse_binary(struct parser *parser, int least_precedence) {
    if (parser->depth == MAX_EXPR_DEPTH / 2)
        return REFUSE(parser->builder, "it nests more than %d levels deep", MAX_EXPR_DEPTH / 2);
    parser->depth++;
    const struct expr *left = parse_unary(parser);
    for (size_t i = 0; left && i < COUNT_OF(binaries);) {
        const struct binary *binary = &binaries[i++];
        if (binary->left <= least_precedence || !is_at(parser, binary->symbol)) continue;
        const char *at = parser->token.start;
        const struct expr *right = advance(parser) ? parse_binary(parser, binary->right) : NULL;
        left = blame(parser, at, expr_binary(parser->builder, binary->symbol, left, right));
        i = 0;
    }
    parser->depth--;
    return left;
}

static bool start(struct parser *parser, struct scope *scope, struct span text) {
    *parser = (struct parser){
        .scope = scope, .builder = &scope->builder, .text = text, .token.end = text.bytes};
    return advance(parser);
}

/* Adds the line of the text in which the failure is, and a mark under the place. */
static void explain(const struct parser *parser) {
    enum { CONTEXT = 60 };
    const char *text = parser->text.bytes, *text_end = text + parser->text.length;
    const char *at = parser->blame ? parser->blame : parser->token.start;
    if (!at) return;
    const char *first = at, *last = at;
    int column = 0;
    while (first > text && first[-1] != '\n' && (column < CONTEXT || (*first & 0xc0) == 0x80))
        column += (*--first & 0xc0) != 0x80;
    while (last < text_end && *last != '\n' && (last - at < CONTEXT || (*last & 0xc0) == 0x80))
        last++;
    error_format(parser->builder->error, "%s\n    %.*s\n    %*s^", parser->builder->error->message,
                 (int)(last - first), first, column, "");
}

const struct expr *parse_expression(struct scope *scope, struct span text) {
    struct parser parser;
    const struct expr *expr = start(&parser, scope, text) ? parse_binary(&parser, 0) : NULL;
    if (expr && parser.token.kind != TOKEN_END) expr = unexpected(&parser, "an operator");
    if (!expr) explain(&parser);
    return expr;
}

/* The words and numbers of an item, joined: count for count(), sum_self for sum(self). */
static const char *name_from(const char *at, const char *end) {
    char name[256] = "";
    size_t length = 0;
    struct token token = {.end = at};
    struct error unused;
    while (lex(token.end, end, &token, &unused) && token.kind != TOKEN_END && length < sizeof name)
        if (token.kind == TOKEN_NAME || (token.kind == TOKEN_VALUE && is_number(token.value.type)))
            length += (size_t)snprintf(name + length, sizeof name - length, "%s%.*s",
                                       length ? "_" : "", SPAN_ARGS(token.text));
    return string_constant(span_of(length ? name : "value"));
}

static bool is_at_item_end(const struct parser *parser) {
    return parser->token.kind == TOKEN_END || is_at(parser, ",");
}

static bool parse_item(struct parser *parser, enum list_kind kind, struct column *item) {
    struct parser at_start = *parser;
    struct parameters *parameters = parser->scope->parameters;
    size_t used = parameters ? parameters->used : 0;
    struct span name = {0};
    if (kind == LIST_OF_ORDERS && is_at(parser, "-")) {
        if (!advance(parser) || !(item->expr = parse_binary(parser, UNARY_PRECEDENCE)))
            return false;
        item->descending = is_at_item_end(parser);
    } else if (kind == LIST_OF_COLUMNS && parser->token.kind == TOKEN_NAME) {
        if (!advance(parser)) return false;
        if (is_at(parser, "=")) name = at_start.token.text;
        if (name.bytes && !advance(parser)) return false;
    }
    if (!item->descending && !name.bytes) {
        *parser = at_start;
        if (parameters) parameters->used = used;
    }
    if (!item->descending && !(item->expr = parse_binary(parser, 0))) return false;
    if (!is_at_item_end(parser)) return unexpected(parser, "an operator or ','") != NULL;
    item->name =
        name.bytes ? string_constant(name) : name_from(at_start.token.start, parser->previous_end);
    return item->name || FAIL_MEMORY(parser->builder->error);
}

bool parse_list(struct scope *scope, struct span text, enum list_kind kind, struct buffer *items) {
    struct parser parser;
    bool parsed = start(&parser, scope, text);
    parser.earlier = kind == LIST_OF_COLUMNS ? items : NULL;
    while (parsed && parser.token.kind != TOKEN_END) {
        struct column item = {0};
        parsed = parse_item(&parser, kind, &item) &&
                 (buffer_append(items, &item, sizeof item) || FAIL_MEMORY(scope->builder.error)) &&
                 (parser.token.kind == TOKEN_END || advance(&parser));
    }
    if (!parsed) explain(&parser);
    return parsed;
}

bool parameters_are_used(const struct parameters *parameters, struct error *error) {
    return !parameters || parameters->used == parameters->count ||
           FAIL(error, "%zu value%s given for %zu '?'", parameters->count,
                parameters->count == 1 ? " was" : "s were", parameters->used);
}

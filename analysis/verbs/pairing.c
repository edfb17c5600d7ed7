/* Parses and matches the keys between two tables. */
#include "analysis/verbs/pairing.h"

#include "analysis/expr/lexer.h"

static bool add_pair(struct builder *builder, const struct column *left, const struct column *right,
                     struct pairing *pairing) {
    if (pairing->count == MAX_KEY_COLUMNS)
        return FAIL(builder->error, "there can be at most %d keys", MAX_KEY_COLUMNS);
    const struct expr *ours = expr_pinned(builder, left->expr),
                      *theirs = expr_pinned(builder, right->expr);
    if (!expr_unify(builder, &ours, &theirs))
        return ours && theirs &&
               FAIL(builder->error,
                    "the keys differ in type: '%s' is %s, and the other table's '%s' is %s",
                    left->name, type_name(ours->type), right->name, type_name(theirs->type));
    pairing->left_names[pairing->count] = left->name;
    pairing->right_names[pairing->count] = right->name;
    pairing->left[pairing->count] = ours;
    pairing->right[pairing->count++] = theirs;
    return true;
}

static bool is_symbol(const struct token *token, const char *symbol) {
    return token->kind == TOKEN_SYMBOL && span_is(token->text, symbol);
}

static bool refuse_keys(struct span text, struct error *error) {
    return FAIL(error, "keys are columns, as in \"thread\" or \"number = frame\", not '%.*s'",
                SPAN_ARGS(text));
}

bool pairing_parse(struct builder *builder, struct span text, const struct table *left,
                   const struct table *right, struct pairing *pairing) {
    struct error *error = builder->error;
    const char *end = text.bytes + text.length;
    struct token token = {.end = text.bytes};
    pairing->count = 0;
    do {
        if (!lex(token.end, end, &token, error)) return false;
        if (token.kind != TOKEN_NAME) break;
        struct token ours = token, theirs = token;
        if (!lex(token.end, end, &token, error)) return false;
        if ((is_symbol(&token, "=") || is_symbol(&token, "==")) &&
            !(lex(token.end, end, &theirs, error) && lex(theirs.end, end, &token, error)))
            return false;
        if (theirs.kind != TOKEN_NAME) return refuse_keys(text, error);
        const struct column *first =
            column_find(left->columns, left->column_count, ours.text, error);
        if (!first) return false;
        const struct column *second =
            column_find(right->columns, right->column_count, theirs.text, error);
        if (!second) return FAIL(error, "in the other table, %s", error->message);
        if (!add_pair(builder, first, second, pairing)) return false;
    } while (is_symbol(&token, ","));
    return token.kind == TOKEN_END || refuse_keys(text, error);
}

void pairing_find(const struct keys *keys, const int64_t *const *columns, size_t count,
                  uint32_t *numbers) {
    keys_find(keys, columns, count, numbers);
    for (size_t column = 0; column < keys->tuples.width; column++)
        for (size_t i = 0; i < count; i++)
            if (columns[column][i] == NIL) numbers[i] = NO_KEY;
}

/* Splits an expression's text into Lua's tokens, plus `?` and numbers with units. */
#ifndef ANALYSIS_EXPR_LEXER_H
#define ANALYSIS_EXPR_LEXER_H

#include "analysis/value.h"
#include "format/error.h"

enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_VALUE, TOKEN_SYMBOL };

struct token {
    enum token_kind kind;
    struct span
        text; /* `and`, `or` and `not` are symbols; a name in backquotes comes without them */
    struct value value; /* numbers, strings, nil, true and false */
    const char *start, *end;
};

/* Reads the first token from `at` on. On failure token->start is where the trouble is. */
bool lex(const char *at, const char *end, struct token *token, struct error *error);

/* A whole text such as "16.7ms", "-2 s", "4MiB" or "12". */
bool parse_quantity(struct span text, struct value *value, struct error *error);

#endif

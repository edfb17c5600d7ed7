/* Functions of strings and paths. With constant further arguments, each is worked out once for each
 * distinct string or path. */
#ifndef ANALYSIS_EXPR_TEXT_H
#define ANALYSIS_EXPR_TEXT_H

#include "analysis/expr/expr.h"

/* Lua's patterns, which the engine gets from whoever embeds it. */
struct pattern_matcher {
    void *(*open)(void); /* one for each thread; NULL when out of memory */
    /* Sets `found` to the first capture, or the match, valid until the next call; its bytes to
     * NULL if there is none. False if the pattern is wrong. */
    bool (*find)(void *matcher, struct span text, struct span pattern, struct span *found,
                 struct error *error);
    void (*close)(void *matcher);
};
extern const struct pattern_matcher *pattern_matcher;

struct text_function {
    const char *name;
    enum type parameters[3]; /* TYPE_NIL past the last */
    enum type result;
    /* None of `words` is NIL. */
    bool (*apply)(const struct call *call, const int64_t *words, int64_t *result);
};

extern const struct text_function text_functions[];
extern const size_t text_function_count;

const struct expr *expr_text_function(struct builder *builder, const struct text_function *function,
                                      const struct expr *const *arguments, size_t count);

#endif

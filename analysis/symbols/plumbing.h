/* Tells the program's own code from what it only calls to allocate, lock or record. */
#ifndef ANALYSIS_SYMBOLS_PLUMBING_H
#define ANALYSIS_SYMBOLS_PLUMBING_H

#include "analysis/symbols/resolver.h"

/* A stack is placed by its innermost frame of the highest of these. */
enum standing {
    STANDING_PLUMBING,
    STANDING_OTHER, /* an installed library's, or without a line */
    STANDING_OWN
};

enum standing standing_of(const char *module_path, struct symbol symbol);

/* Whether it is one of the functions that the macros of proflua.h leave in their callers. */
bool is_macro_helper(const char *name);

#endif

/* Writes a capture again with names for its places in machine code. */
#ifndef ANALYSIS_REWRITE_SYMBOLIZE_H
#define ANALYSIS_REWRITE_SYMBOLIZE_H

#include "analysis/capture.h"
#include "analysis/symbols/resolver.h"
#include "format/writer.h"

/* Counts of a module's places, as they are with the new names. */
struct module_outcome {
    int64_t module;
    enum module_state state;
    size_t places, named, with_lines, changed;
};

/* Zero is empty. */
struct symbolizer {
    struct capture *capture; /* opened as stored; its reference is the symbolizer's */
    struct rows symbols;     /* all that the new capture has */
    struct buffer outcomes;  /* struct module_outcome */
};

/* Looks every place up, also in `folders`, which end with NULL. What is found takes the place of
 * what was stored, unless it says less. */
bool symbolizer_resolve(struct symbolizer *symbolizer, const char *const *folders,
                        struct error *error);

bool symbolizer_write(struct symbolizer *symbolizer, struct sink sink, struct error *error);

void symbolizer_free(struct symbolizer *symbolizer);

#endif

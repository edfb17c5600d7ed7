/* Shorthand for giving a table of a capture its columns. After a failure the calls do nothing, so
 * it is checked once at the end. */
#ifndef ANALYSIS_SOURCES_LAYOUT_H
#define ANALYSIS_SOURCES_LAYOUT_H

#include "analysis/table.h"

struct layout {
    struct table *table;
    struct capture *capture;
    struct builder builder;
    struct column columns[64];
    size_t count;
    bool failed;
};

/* The source: chunks of a stream, or one of the capture's stores, with its row numbers as one more
 * column. */
typedef const struct store *store_getter(struct capture *capture, struct error *error);
void layout_stream(struct layout *layout, const struct source_class *class, unsigned stream,
                   size_t width);
void layout_store(struct layout *layout, store_getter *get, size_t width);

const struct expr *layout_add(struct layout *layout, const char *name, const struct expr *expr);
void layout_filter(struct layout *layout, const struct expr *column, unsigned comparisons,
                   int64_t word);

/* A column of the source. */
struct expr *layout_raw(struct layout *layout, size_t column, enum type type, const char *unit);

/* A column of one of the capture's stores, at the row that `id` gives. The store must be filled by
 * the time the source is open. */
struct expr *layout_lookup(struct layout *layout, const struct store *store, size_t column,
                           const struct expr *id, enum type type, const char *unit);

/* One of `count` words, by a number from 0. */
const struct expr *layout_label(struct layout *layout, const struct expr *number,
                                const char *const *labels, size_t count);

/* Marks an expression as holding the capture's names of some kind. */
const struct expr *layout_names(struct layout *layout, struct expr *expr, enum naming naming);

#endif

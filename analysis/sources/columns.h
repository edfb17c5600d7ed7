/* The columns that many tables share, for the files that lay tables out. */
#ifndef ANALYSIS_SOURCES_COLUMNS_H
#define ANALYSIS_SOURCES_COLUMNS_H

#include "analysis/sources/events.h"
#include "analysis/sources/frames.h"
#include "analysis/sources/layout.h"

static inline const struct expr *add(struct layout *layout, const char *name, size_t column,
                                     enum type type, const char *unit) {
    return layout_add(layout, name, layout_raw(layout, column, type, unit));
}

static inline const struct expr *add_integer(struct layout *layout, const char *name, size_t column,
                                             const char *unit) {
    return add(layout, name, column, TYPE_INTEGER, unit);
}

static inline void add_names(struct layout *layout, const char *name, size_t column, enum type type,
                             enum naming naming) {
    layout_add(layout, name, layout_names(layout, layout_raw(layout, column, type, NULL), naming));
}

static inline void add_text(struct layout *layout, const char *name, size_t column) {
    struct expr *text = layout_raw(layout, column, TYPE_STRING, NULL);
    if (text) text->is_loose = true;
    layout_add(layout, name, text);
}

static inline void add_nil(struct layout *layout, const char *name, enum type type) {
    layout_add(layout, name, expr_constant(&layout->builder, (struct value){type, NULL, NIL}));
}

static inline const struct expr *number_in(struct layout *layout, size_t column) {
    return layout_raw(layout, column, TYPE_INTEGER, UNIT_ID);
}

static inline struct expr *of_track(struct layout *layout, size_t column, const struct expr *track,
                                    enum type type) {
    return layout_lookup(layout, &layout->capture->tracks, column, track, type,
                         type == TYPE_INTEGER ? UNIT_ID : NULL);
}

static inline struct expr *of_site(struct layout *layout, size_t column, enum type type) {
    return layout_lookup(layout, &layout->capture->sites, column, number_in(layout, RAW_SITE), type,
                         type == TYPE_INTEGER ? UNIT_ID : NULL);
}

static inline const struct expr *thread_name(struct layout *layout, const struct expr *track) {
    return layout_names(layout, of_track(layout, TRACKS_NAME, track, TYPE_STRING), NAMES_THREADS);
}

static inline void add_thread(struct layout *layout, size_t column) {
    const struct expr *track = number_in(layout, column);
    layout_add(layout, "thread", thread_name(layout, track));
    layout_add(layout, "thread_id", of_track(layout, TRACKS_THREAD, track, TYPE_INTEGER));
    layout_add(layout, "pid", of_track(layout, TRACKS_PID, track, TYPE_INTEGER));
}

static inline void add_frame(struct layout *layout, const char *name, const struct expr *moment) {
    layout_add(layout, name, expr_frame(&layout->builder, layout->capture, moment));
}

static inline void add_location(struct layout *layout) {
    layout_add(layout, "file", of_site(layout, SITES_FILE, TYPE_STRING));
    layout_add(layout, "line", of_site(layout, SITES_LINE, TYPE_INTEGER));
    layout_add(layout, "func", of_site(layout, SITES_FUNC, TYPE_STRING));
}

/* What everything but a zone has that happened on a thread. */
static inline void add_context(struct layout *layout, const struct expr *moment) {
    add_names(layout, "zone", RAW_ZONE, TYPE_STRING, NAMES_ZONES);
    add_frame(layout, "frame", moment);
    add_thread(layout, RAW_TRACK);
    add_integer(layout, "zone_id", RAW_ZONE_ID, UNIT_ID);
    add_names(layout, "zone_path", RAW_ZONE_PATH, TYPE_PATH, NAMES_ZONES);
}

static inline const struct expr *add_start(struct layout *layout) {
    return add_integer(layout, "start", RAW_START, UNIT_MOMENT);
}

static inline const struct expr *minus(struct layout *layout, const struct expr *a,
                                       const struct expr *b) {
    return expr_binary(&layout->builder, "-", a, b);
}

static inline void use_events(struct layout *layout, unsigned stream) {
    layout_stream(layout, &events_class, stream, raw_field((unsigned)schemas[stream].field_count));
}

/* `column` of the source holds a stack's id, and `part` is one of STACKS_. */
static inline struct expr *of_stack(struct layout *layout, size_t column, size_t part,
                                    enum type type) {
    return layout_lookup(layout, &layout->capture->stacks, part, number_in(layout, column), type,
                         type == TYPE_INTEGER ? UNIT_ID : NULL);
}

static inline void add_stack(struct layout *layout, const char *name, size_t column) {
    layout_add(
        layout, name,
        layout_names(layout, of_stack(layout, column, STACKS_PATH, TYPE_PATH), NAMES_FUNCTIONS));
}

/* Where the macro stands; for an event without one, where its stack leaves the program's code. */
static inline void add_location_or_stack(struct layout *layout, size_t column) {
    struct builder *builder = &layout->builder;
    layout_add(layout, "file",
               expr_coalesce(builder, of_site(layout, SITES_FILE, TYPE_STRING),
                             of_stack(layout, column, STACKS_FILE, TYPE_STRING)));
    layout_add(layout, "line",
               expr_coalesce(builder, of_site(layout, SITES_LINE, TYPE_INTEGER),
                             of_stack(layout, column, STACKS_LINE, TYPE_INTEGER)));
    layout_add(layout, "func",
               expr_coalesce(builder, of_site(layout, SITES_FUNC, TYPE_STRING),
                             of_stack(layout, column, STACKS_FUNC, TYPE_STRING)));
}

/* A number for which 0 stands for none. */
static inline const struct expr *nonzero(struct layout *layout, size_t column, const char *unit) {
    struct builder *builder = &layout->builder;
    const struct expr *number = layout_raw(layout, column, TYPE_INTEGER, unit);
    const struct expr *zero = expr_constant(builder, (struct value){TYPE_INTEGER, NULL, 0});
    return expr_ifelse(builder, expr_compare(builder, COMPARE_EQUAL, number, zero),
                       expr_constant(builder, (struct value){TYPE_NIL, NULL, NIL}), number);
}

/* A field that is 0 or 1. */
static inline void add_flag(struct layout *layout, const char *name, size_t column) {
    const struct expr *zero =
        expr_constant(&layout->builder, (struct value){TYPE_INTEGER, NULL, 0});
    layout_add(layout, name,
               expr_compare(&layout->builder, COMPARE_LESS | COMPARE_GREATER,
                            number_in(layout, column), zero));
}

#endif

/* The columns of `allocs`. */
#include "analysis/sources/allocs.h"

#include "analysis/sources/columns.h"

static const struct expr *nil_if(struct layout *layout, const struct expr *condition,
                                 const struct expr *value) {
    const struct expr *nil = expr_constant(&layout->builder, (struct value){TYPE_NIL, NULL, NIL});
    return expr_ifelse(&layout->builder, condition, nil, value);
}

/* The name of the site in a column, or nil if that is empty. */
static void add_site_name(struct layout *layout, const char *name, size_t column) {
    struct builder *builder = &layout->builder;
    const struct expr *text = layout_lookup(layout, &layout->capture->sites, SITES_NAME,
                                            number_in(layout, column), TYPE_STRING, NULL);
    const struct expr *empty = expr_constant(builder, (struct value){TYPE_STRING, NULL, 0});
    layout_add(layout, name,
               nil_if(layout, expr_compare(builder, COMPARE_EQUAL, text, empty), text));
}

void lay_allocs(struct layout *layout) {
    struct builder *builder = &layout->builder;
    layout_stream(layout, &allocs_class, STREAM_MEMORY, BLOCK_WIDTH);
    layout_filter(layout, number_in(layout, BLOCK_FAULT), COMPARE_LESS, BLOCK_UNKNOWN_FREE);
    const struct expr *finish = layout_raw(layout, BLOCK_FINISH, TYPE_INTEGER, UNIT_MOMENT),
                      *free_track = number_in(layout, BLOCK_FREE_TRACK);
    const struct expr *freed_at =
        nil_if(layout,
               expr_compare(builder, COMPARE_EQUAL, free_track,
                            expr_constant(builder, (struct value){TYPE_NIL, NULL, NIL})),
               finish);
    add_integer(layout, "address", BLOCK_ADDRESS, UNIT_ADDRESS);
    add_integer(layout, "size", BLOCK_SIZE, UNIT_BYTES);
    const struct expr *start = add_start(layout);
    layout_add(layout, "duration", minus(layout, freed_at, start));
    add(layout, "open", BLOCK_OPEN, TYPE_BOOLEAN, NULL);
    add_site_name(layout, "pool", RAW_SITE);
    add_site_name(layout, "type", BLOCK_TYPE);
    add_site_name(layout, "tag", BLOCK_TAG);
    add_context(layout, start);
    layout_add(layout, "finish", finish);
    add_names(layout, "free_zone", BLOCK_FREE_ZONE, TYPE_STRING, NAMES_ZONES);
    layout_add(layout, "free_thread", thread_name(layout, free_track));
    add_frame(layout, "free_frame", freed_at);
    add_location_or_stack(layout, BLOCK_STACK);
    /* The verbs over paths pass over a column that is known to be nil, and go by the zones. */
    if (allocs_have_stacks(layout->capture))
        add_stack(layout, "stack", BLOCK_STACK);
    else
        add_nil(layout, "stack", TYPE_PATH);
    add_integer(layout, "storage", BLOCK_STORAGE, UNIT_BYTES);
    add_integer(layout, "previous", BLOCK_PREVIOUS, UNIT_BYTES);
    add_integer(layout, "in_use", BLOCK_IN_USE, UNIT_BYTES);
}

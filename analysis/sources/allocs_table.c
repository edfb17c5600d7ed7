/* The columns of `allocs`. */
#include "analysis/sources/allocs.h"

#include "analysis/sources/columns.h"
#include "analysis/sources/lifetimes.h"

void lay_allocs(struct layout *layout) {
    layout_stream(layout, &lifetimes_class, STREAM_MEMORY, LIFE_WIDTH);
    layout_filter(layout, number_in(layout, LIFE_FAULT), COMPARE_LESS, FAULT_UNKNOWN_FREE);
    add_integer(layout, "address", LIFE_KEY, UNIT_ADDRESS);
    add_integer(layout, "size", LIFE_AMOUNT, UNIT_BYTES);
    const struct expr *start = add_start(layout);
    const struct expr *duration = add_integer(layout, "duration", LIFE_DURATION, UNIT_DURATION);
    add(layout, "open", LIFE_OPEN, TYPE_BOOLEAN, NULL);
    add_context(layout, start);
    add_integer(layout, "finish", LIFE_FINISH, UNIT_MOMENT);
    add_names(layout, "free_zone", LIFE_END_ZONE, TYPE_STRING, NAMES_ZONES);
    layout_add(layout, "free_thread", thread_name(layout, number_in(layout, LIFE_END_TRACK)));
    add_frame(layout, "free_frame", expr_binary(&layout->builder, "+", start, duration));
    add_location(layout);
    add_nil(layout, "pool", TYPE_STRING);
    add_nil(layout, "type", TYPE_STRING);
    add_nil(layout, "tag", TYPE_STRING);
    add_nil(layout, "stack", TYPE_PATH);
}

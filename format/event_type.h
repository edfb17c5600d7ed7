/* An event type that a program declares: a stamped stream whose own columns are its fields. */
#ifndef FORMAT_EVENT_TYPE_H
#define FORMAT_EVENT_TYPE_H

#include "format/schema.h"

/* In a file their streams have ids from the first on, and names with the prefix. */
enum { FIRST_EVENT_TYPE = 256, MOST_EVENT_TYPES = 4096 };
#define EVENT_TYPE_PREFIX "events."

/* The unit of an integer that is true or false. */
#define EVENT_UNIT_BOOLEAN "bool"

/* A name's room is for its longest, and then what makes it differ from others. */
enum { MOST_EVENT_FIELDS = 16, LONGEST_EVENT_NAME = 63, EVENT_NAME_ROOM = 96 };

/* It points into itself, so it is copied only by event_type_copy. */
struct event_type {
    unsigned stream; /* its id in the file */
    struct schema schema;
    struct field fields[EVENT_FIELDS + MOST_EVENT_FIELDS];
    char name[EVENT_NAME_ROOM];
    struct {
        char name[EVENT_NAME_ROOM], unit[LONGEST_EVENT_NAME + 1];
    } texts[MOST_EVENT_FIELDS];
    char repair[256]; /* the first thing that was wrong with its declaration, or empty */
};

/* Whatever they are given, these make a type that can be written and queried, and note in `repair`
 * what they had to change. A field that has no room is left out, and the result is then false. */
void event_type_open(struct event_type *type, struct span name);
bool event_type_add(struct event_type *type, struct span name, enum field_type kind,
                    struct span unit);

/* `fields` is as prof_event_type takes them: "size: int bytes, who: string". */
void event_type_parse(struct event_type *type, struct span name, struct span fields);

/* On the heap, for memory_free; NULL when out of memory. */
struct event_type *event_type_copy(const struct event_type *type);

bool event_type_has_same_fields(const struct event_type *a, const struct event_type *b);

static inline size_t event_type_field_count(const struct event_type *type) {
    return type->schema.field_count - EVENT_FIELDS;
}

#endif

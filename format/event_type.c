/* Reads the declarations of event types, and repairs their names. */
#include "format/event_type.h"

#include "format/container.h"
#include "format/memory.h"

#include <stdio.h>

#define REPAIR(type, ...)                                                                          \
    (*(type)->repair ? (void)0 : (void)snprintf((type)->repair, sizeof(type)->repair, __VA_ARGS__))

/* Besides the stream's shared columns: those of every type's table, and words of expressions. */
static const char *const reserved[] = {
    "start", "frame", "thread", "thread_id", "pid",   "zone_id", "zone_path",
    "file",  "line",  "func",   "channel",   "stack", "capture", "capture_number",
    "and",   "or",    "not",    "nil",       "true",  "false"};

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_word_part(char character) {
    return is_digit(character) || character == '_' ||
           ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
}

/* Makes a name that Lua and expressions can spell. Returns its length. */
static size_t make_word(char out[EVENT_NAME_ROOM], struct span name) {
    size_t length = 0;
    if (!name.length || is_digit(*name.bytes)) out[length++] = '_';
    for (size_t i = 0; i < name.length && length < LONGEST_EVENT_NAME; i++)
        out[length++] = (char)(is_word_part(name.bytes[i]) ? name.bytes[i] : '_');
    out[length] = '\0';
    return length;
}

static bool is_reserved(const char *name) {
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (!strcmp(name, reserved[i])) return true;
    for (size_t i = 0; i < EVENT_FIELDS; i++)
        if (!strcmp(name, schemas[STREAM_EVENTS].fields[i].name)) return true;
    return false;
}

static bool has_field(const struct event_type *type, const char *name) {
    for (size_t i = 0; i < event_type_field_count(type); i++)
        if (!strcmp(name, type->texts[i].name)) return true;
    return false;
}

static void point_inwards(struct event_type *type) {
    type->schema.name = type->name;
    type->schema.fields = type->fields;
    for (size_t i = 0; i < MOST_EVENT_FIELDS; i++) {
        type->fields[EVENT_FIELDS + i].name = type->texts[i].name;
        type->fields[EVENT_FIELDS + i].unit = type->texts[i].unit;
    }
}

void event_type_open(struct event_type *type, struct span name) {
    *type = (struct event_type){.schema = schemas[STREAM_EVENTS]};
    memcpy(type->fields, type->schema.fields, EVENT_FIELDS * sizeof *type->fields);
    point_inwards(type);
    make_word(type->name, name);
    if (!span_is(name, type->name))
        REPAIR(type,
               "it goes by that name, since a name is a word of up to %d letters, digits and _",
               LONGEST_EVENT_NAME);
}

bool event_type_add(struct event_type *type, struct span name, enum field_type kind,
                    struct span unit) {
    size_t place = event_type_field_count(type);
    if (place == MOST_EVENT_FIELDS) {
        REPAIR(type, "only its first %d fields are recorded: split it in two", MOST_EVENT_FIELDS);
        return false;
    }
    char *word = type->texts[place].name;
    size_t length = make_word(word, name);
    const char *fault = !span_is(name, word)    ? "is no word of up to 63 letters, digits and _"
                        : is_reserved(word)     ? "has a name that proflua uses itself"
                        : has_field(type, word) ? "is there twice"
                                                : NULL;
    while (is_reserved(word) || has_field(type, word)) word[length++] = '_';
    if (fault) REPAIR(type, "the field '%.*s' %s, so it is '%s'", SPAN_ARGS(name), fault, word);
    if (kind != FIELD_TEXT)
        snprintf(type->texts[place].unit, sizeof type->texts[place].unit, "%.*s", SPAN_ARGS(unit));
    struct field *field = &type->fields[type->schema.field_count++];
    field->type = (uint8_t)kind;
    field->transform = kind == FIELD_INTEGER ? COLUMN_ZIGZAG : 0;
    return true;
}

static struct span trimmed(struct span text) {
    while (text.length && (uint8_t)*text.bytes <= ' ')
        text = (struct span){text.bytes + 1, text.length - 1};
    while (text.length && (uint8_t)text.bytes[text.length - 1] <= ' ') text.length--;
    return text;
}

/* Takes what comes before a separator off the front. */
static struct span take_until(struct span *rest, char separator) {
    const char *end = memchr(rest->bytes, separator, rest->length);
    struct span item = {rest->bytes, end ? (size_t)(end - rest->bytes) : rest->length};
    size_t taken = item.length + (end != NULL);
    *rest = trimmed((struct span){rest->bytes + taken, rest->length - taken});
    return trimmed(item);
}

void event_type_parse(struct event_type *type, struct span name, struct span fields) {
    event_type_open(type, name);
    /* The macros use a form feed, so that a comma in a unit can't put values out of step. */
    char separator = memchr(fields.bytes, '\f', fields.length) ? '\f' : ',';
    for (fields = trimmed(fields); fields.length;) {
        struct span rest = take_until(&fields, separator);
        struct span field = take_until(&rest, ':'), kind = take_until(&rest, ' ');
        bool is_float = span_is(kind, "float"), is_text = span_is(kind, "string");
        if (span_is(kind, "bool"))
            rest = span_of(EVENT_UNIT_BOOLEAN);
        else if (!is_float && !is_text && !span_is(kind, "int"))
            REPAIR(type,
                   "the field '%.*s' is taken for an int: write NAME: int, float, bool or string",
                   SPAN_ARGS(field));
        event_type_add(type, field,
                       is_float  ? FIELD_FLOAT
                       : is_text ? FIELD_TEXT
                                 : FIELD_INTEGER,
                       rest);
    }
}

struct event_type *event_type_copy(const struct event_type *type) {
    struct event_type *copy = memory_zeroed(1, sizeof *copy);
    if (!copy) return NULL;
    *copy = *type;
    point_inwards(copy);
    return copy;
}

bool event_type_has_same_fields(const struct event_type *a, const struct event_type *b) {
    if (a->schema.field_count != b->schema.field_count) return false;
    for (size_t i = EVENT_FIELDS; i < a->schema.field_count; i++)
        if (a->fields[i].type != b->fields[i].type ||
            strcmp(a->fields[i].name, b->fields[i].name) != 0 ||
            strcmp(a->fields[i].unit, b->fields[i].unit) != 0)
            return false;
    return true;
}

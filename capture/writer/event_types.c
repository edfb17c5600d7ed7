/* Only the writer sees the declarations of all units and processes, so it is the one to warn. */
#include "capture/writer/event_types.h"

#include "capture/platform/process.h"

static size_t count_of(const struct source *source) {
    return BUFFER_COUNT(&source->event_types, const struct event_type *);
}

static bool has_refused_one(const struct source *source) {
    BUFFER_EACH(&source->event_types, const struct event_type *, type) {
        if (!*type) return true;
    }
    return false;
}

void source_add_event_type(struct source *source, struct span name, struct span fields) {
    struct event_type wanted;
    event_type_parse(&wanted, name, fields);
    bool is_new;
    const struct event_type *type = writer_define_event_type(source->writer, &wanted, &is_new);
    if (is_new && strcmp(type->name, wanted.name) != 0)
        platform_warn("the event type '%s' is declared again with other fields, and that one is "
                      "recorded as '%s': give each its own name",
                      wanted.name, type->name);
    if (is_new && *wanted.repair)
        platform_warn("the event type '%s': %s", type->name, wanted.repair);
    if (!type && !source->writer->failure && !has_refused_one(source))
        platform_warn("a capture has room for %d event types: '%s' and later ones are left out",
                      MOST_EVENT_TYPES, wanted.name);
    if (!buffer_append(&source->event_types, &type, sizeof(const struct event_type *)))
        writer_no_memory(source->writer);
}

const struct event_type *source_event_type(struct source *source, uint64_t id) {
    if (id > count_of(source)) source_read_log(source);
    return id && id <= count_of(source)
               ? BUFFER_ITEMS(&source->event_types, const struct event_type *)[id - 1]
               : NULL;
}

/* The public functions for users' own event types. */
#include "capture/api/api.h"
#include "capture/include/proflua/events.h"

/* All that recording an event needs to know of its type, in the word that a program keeps. */
enum { ID_BITS = 21 };
union handle {
    uint64_t word;
    struct {
        uint64_t type : ID_BITS, site : ID_BITS;       /* a macro has a site of its own */
        uint64_t count : 5, texts : MOST_EVENT_FIELDS; /* a bit for each field that is text */
    };
};
_Static_assert(MOST_SITES < 1 << ID_BITS && sizeof(union handle) == sizeof(uint64_t),
               "a handle has room for any id");

static union handle declare(const char *name, const char *fields) {
    union handle handle = {0};
    const struct client *client = any_client();
    const char *strings[] = {name, fields};
    if (client)
        handle.type = client->define((struct log_entry){.kind = LOG_EVENT_TYPE}, strings, 2);
    if (!handle.type) return handle;
    struct event_type type;
    event_type_parse(&type, text_of(name), text_of(fields));
    handle.count = event_type_field_count(&type);
    for (size_t i = 0; i < handle.count; i++)
        if (type.fields[EVENT_FIELDS + i].type == FIELD_TEXT) handle.texts |= 1u << i;
    return handle;
}

static void record(const struct client *client, struct prof_site_ *site, union handle handle,
                   const prof_field *fields, size_t given) {
    struct event_value values[MOST_EVENT_FIELDS];
    size_t count = min_size(handle.count, MOST_EVENT_FIELDS);
    for (size_t i = 0; i < count; i++)
        values[i] = i >= given ? (struct event_value){0}
                    : handle.texts >> i & 1
                        ? (struct event_value){.text = text_of(fields[i].text)}
                        : (struct event_value){.number = (uint64_t)fields[i].integer};
    if (handle.type) client->user_event(site, handle.type, values, count);
}

/* Two threads may both declare it, and either's handle will do. */
uint64_t prof_declare_abi1(struct prof_event_type_ *type) {
    uint64_t word = __atomic_load_n(&type->handle, __ATOMIC_ACQUIRE);
    if (LIKELY(word)) return word;
    word = declare(type->name, type->fields).word;
    __atomic_store_n(&type->handle, word, __ATOMIC_RELEASE);
    return word;
}

void prof_event_abi1(struct prof_site_ *site, struct prof_event_type_ *type,
                     const prof_field *values) {
    const struct client *client = active_client();
    if (client) record(client, site, (union handle){prof_declare_abi1(type)}, values, SIZE_MAX);
}

uint64_t prof_event_type(const char *name, const char *fields, const char *channel) {
    union handle handle = declare(name, fields);
    const char *strings[] = {"", "", "", channel ? channel : PROF_CHANNEL};
    if (handle.type)
        handle.site =
            any_client()->define((struct log_entry){.kind = LOG_SITE, .stream = STREAM_EVENTS},
                                 strings, COUNT_OF(strings));
    return handle.word;
}

void prof_event(uint64_t type, const prof_field *values, size_t count) {
    const struct client *client = active_client();
    union handle handle = {type};
    if (!client) return;
    struct prof_site_ site = PLAIN_SITE(PROF_CHANNEL);
    site.state = client->site_state(handle.site);
    if (prof_state_(&site) >= 0) record(client, &site, handle, values, values ? count : 0);
}

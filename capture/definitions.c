/* Appends to the definition log. */
#include "capture/definitions.h"

#include "capture/platform/pages.h"
#include "capture/platform/process.h"
#include "format/container.h"

/* It never moves, so a fork in the middle of an append leaves the child a whole log. */
static char *log_bytes;
static size_t log_size;
static uint32_t counts[LOG_QUEUE + 1];

static size_t length_of(const char *text) {
    return text ? strnlen(text, MAX_TEXT_BYTES) : 0;
}

static uint32_t append(struct log_entry entry, const char *const strings[], size_t count) {
    size_t size = sizeof entry;
    for (size_t i = 0; i < count; i++) size += length_of(strings[i]) + 1;
    entry.size = (uint32_t)((size + 7) / 8 * 8);
    if (entry.size > LOG_BYTES - log_size ||
        (entry.kind == LOG_QUEUE && counts[LOG_QUEUE] == MAX_GPU_QUEUES))
        return 0;
    char *at = memset(log_bytes + log_size, 0, entry.size);
    memcpy(at, &entry, sizeof entry);
    at += sizeof entry;
    for (size_t i = 0; i < count; i++) {
        size_t length = length_of(strings[i]);
        if (length) memcpy(at, strings[i], length);
        at += length + 1;
    }
    log_size += entry.size;
    return ++counts[entry.kind];
}

static bool open_log(void) {
    if (!log_bytes) log_bytes = pages_private(LOG_BYTES);
    if (log_bytes && !log_size)
        append((struct log_entry){.kind = LOG_SITE}, (const char *[]){"", "", "", PROF_CHANNEL}, 4);
    return log_bytes != NULL;
}

uint32_t definitions_add(struct log_entry entry, const char *const strings[], size_t count) {
    static bool warned;
    uint32_t id = open_log() ? append(entry, strings, count) : 0;
    if (!id && !warned) platform_warn("no room for more sites or GPU queues: new ones get no name");
    warned |= !id;
    return id;
}

void definitions_publish(const struct mapping *mapping) {
    size_t published = atomic_load(&mapping->header->log_size);
    if (!open_log() || published >= log_size) return;
    memcpy(mapping->log + published, log_bytes + published, log_size - published);
    atomic_store(&mapping->header->log_size, log_size);
}

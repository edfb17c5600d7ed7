/* Reads a process's definition log, and defines each site in the capture when it is first used. */
#include "capture/writer/source.h"

/* Copies an entry and finds its strings. False if it isn't whole. */
static bool read_entry(const struct source *source, size_t offset, struct log_entry *entry,
                       struct span strings[4]) {
    size_t published = min_size(atomic_load(&source->mapping.header->log_size), LOG_BYTES);
    if (offset + sizeof *entry > published) return false;
    memcpy(entry, source->mapping.log + offset, sizeof *entry);
    if (entry->size < sizeof *entry || entry->size > published - offset) return false;
    const char *at = source->mapping.log + offset + sizeof *entry;
    size_t left = entry->size - sizeof *entry;
    for (size_t i = 0; i < 4; i++) {
        strings[i] = (struct span){at, strnlen(at, left)};
        size_t taken = min_size(strings[i].length + 1, left);
        at += taken;
        left -= taken;
    }
    return true;
}

static void read_new_entries(struct source *source) {
    struct log_entry entry;
    struct span strings[4];
    for (; read_entry(source, source->log_read, &entry, strings); source->log_read += entry.size) {
        if (entry.kind == LOG_SITE) {
            buffer_append(&source->site_entries, &(uint32_t){(uint32_t)source->log_read}, 4);
            continue;
        }
        struct queue queue = {.track = writer_define_queue(source->writer, source->process,
                                                           strings[0], strings[1], strings[2]),
                              .bits = entry.bits >= 8 && entry.bits <= 64 ? entry.bits : 64,
                              .rate = max_int(entry.rate, 1)};
        buffer_append(&source->queues, &queue, sizeof queue);
    }
    if (source->site_entries.failed || source->queues.failed) writer_no_memory(source->writer);
}

uint32_t source_site(struct source *source, uint32_t id) {
    if (id < BUFFER_COUNT(&source->sites, uint32_t) && BUFFER_ITEMS(&source->sites, uint32_t)[id])
        return BUFFER_ITEMS(&source->sites, uint32_t)[id];
    read_new_entries(source);
    /* An id that was never registered shares the anonymous site. */
    bool is_known = id && id <= BUFFER_COUNT(&source->site_entries, uint32_t);
    if (!is_known) id = ANONYMOUS_SITE;
    uint32_t *sites = buffer_cover(&source->sites, (id + 1) * sizeof *sites, 0);
    if (!sites) {
        writer_no_memory(source->writer);
        return 0;
    }
    if (sites[id]) return sites[id];

    struct log_entry entry;
    struct span strings[4];
    struct site_definition site = {0};
    if (is_known &&
        read_entry(source, BUFFER_ITEMS(&source->site_entries, uint32_t)[id - 1], &entry, strings))
        site = (struct site_definition){entry.stream, strings[0], strings[1],
                                        strings[2],   strings[3], entry.line};
    return sites[id] = writer_define_site(source->writer, &site);
}

struct queue *source_queue(struct source *source, uint32_t id) {
    if (id > BUFFER_COUNT(&source->queues, struct queue)) read_new_entries(source);
    return id && id <= BUFFER_COUNT(&source->queues, struct queue)
               ? BUFFER_ITEMS(&source->queues, struct queue) + id - 1
               : NULL;
}

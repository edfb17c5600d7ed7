/* Defines things once each, and keeps count of what is skipped. */
#include "format/foreign/importer.h"

#include "format/foreign/import.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool importer_start_clock(struct importer *importer) {
    if (importer->earliest > importer->latest) importer->earliest = importer->latest = 0;
    struct segment segment = {importer->earliest, 0, CLOCK_RATE_ONE};
    importer->clock_id = writer_new_clock(&importer->writer);
    writer_define_segment(&importer->writer, importer->clock_id, segment);
    return clock_add(&importer->clock, segment) || FAIL_MEMORY(importer->error);
}

void importer_open_track(struct importer *importer, struct track *track, uint32_t id) {
    track_open(track, &importer->writer, id, &importer->clock, importer->clock_id);
}

void importer_close_track(struct track *track) {
    track_flush(track, SIZE_MAX);
    track_free(track);
}

void importer_define_thread(struct importer *importer, struct thread_definition thread) {
    char name[32];
    snprintf(name, sizeof name, "thread %" PRId64, thread.tid);
    if (!thread.name.length) thread.name = span_of(name);
    writer_define_thread(&importer->writer, &thread);
}

uint32_t importer_site(struct importer *importer, unsigned stream, struct span name,
                       struct span file, struct span channel) {
    uint64_t key = hash_more(hash_more(stream, name), channel);
    if (file.length) key = hash_more(key, file);
    uint32_t site = (uint32_t)map_get(&importer->sites, key);
    if (site) return site;
    site = writer_define_site(
        &importer->writer, &(struct site_definition){
                               .stream = stream, .name = name, .file = file, .channel = channel});
    if (!map_put(&importer->sites, key, site)) writer_no_memory(&importer->writer);
    return site;
}

uint32_t importer_stack(struct importer *importer, uint32_t parent, struct span name,
                        struct span file) {
    uint32_t site = importer_site(importer, STREAM_STACKS, name, file, span_of(""));
    uint64_t key = (uint64_t)parent << 32 | site;
    uint32_t stack = (uint32_t)map_get(&importer->stacks, key);
    if (stack) return stack;
    stack = writer_define_stack(&importer->writer, parent, site);
    if (!map_put(&importer->stacks, key, stack)) writer_no_memory(&importer->writer);
    return stack;
}

void importer_skip(struct importer *importer, const char *what, uint64_t place) {
    BUFFER_EACH(&importer->skipped, struct skipped, skipped) {
        if (skipped->what != what) continue;
        skipped->count++;
        if (place < skipped->first) skipped->first = place;
        return;
    }
    buffer_append(&importer->skipped, &(struct skipped){what, 1, place}, sizeof(struct skipped));
}

void importer_note(struct importer *importer, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (importer->notes.size) buffer_append(&importer->notes, "\n", 1);
    buffer_append(&importer->notes, line, strlen(line));
}

void importer_note_cut(struct importer *importer, const char *note) {
    if (importer->is_cut) return;
    importer->is_cut = true;
    importer_note(importer, "%s", note);
    writer_define_number(&importer->writer, IMPORT_CUT_KEY, 1);
}

struct span take_line(struct span *text) {
    struct span line = {text->bytes, 0};
    while (line.length < text->length && line.bytes[line.length] != '\n' &&
           line.bytes[line.length] != '\r')
        line.length++;
    size_t taken = line.length;
    taken += taken < text->length && line.bytes[taken] == '\r';
    taken += taken < text->length && line.bytes[taken] == '\n';
    *text = (struct span){text->bytes + taken, text->length - taken};
    while (line.length && is_blank(line.bytes[line.length - 1])) line.length--;
    return line;
}

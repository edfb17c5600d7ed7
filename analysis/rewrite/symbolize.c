/* Every chunk's body is copied as it is, also of streams that this version does not know. Only the
 * symbols and the index are made anew, so a capture never holds two answers for one site. */
#include "analysis/rewrite/symbolize.h"

#include "analysis/dictionary.h"
#include "analysis/run.h"

enum detail { DETAIL_NONE, DETAIL_ADDRESS, DETAIL_NAME, DETAIL_LINE };

struct symbol_list {
    const struct symbol *symbols;
    size_t count;
};

static bool is_named(const char *module_path, struct symbol_list list) {
    return list.count && !is_name_of_address(module_path, string_text(list.symbols->name).bytes);
}

static enum detail detail_of(const char *module_path, struct symbol_list list) {
    if (!list.count) return DETAIL_NONE;
    if (list.symbols->file != NIL) return DETAIL_LINE;
    return is_named(module_path, list) ? DETAIL_NAME : DETAIL_ADDRESS;
}

static bool is_same(struct symbol_list a, struct symbol_list b) {
    return a.count == b.count &&
           (!a.count || !memcmp(a.symbols, b.symbols, a.count * sizeof *a.symbols));
}

static void add_rows(struct rows *rows, int64_t site, struct symbol_list list) {
    size_t id = rows_count(rows, &schemas[STREAM_SYMBOLS], LIST_ROWS);
    for (size_t i = 0; i < list.count; i++) {
        struct symbol symbol = list.symbols[i];
        ROWS_ADD(rows, LIST_ROWS, ++id, (uint64_t)site, rows_text(rows, string_text(symbol.name)),
                 symbol.file == NIL ? 0 : rows_text(rows, string_text(symbol.file)),
                 symbol.line == NIL ? 0 : (uint64_t)symbol.line);
    }
}

static void take_module(struct symbolizer *symbolizer, const struct resolver *resolver,
                        const struct module_report *report) {
    const struct capture *capture = symbolizer->capture;
    const char *path =
        string_text(store_column(&capture->modules, MODULES_PATH)[report->module]).bytes;
    struct module_outcome outcome = {report->module, report->state, .places = report->count};
    for (size_t i = report->first; i < report->first + report->count; i++) {
        struct code_place place = BUFFER_ITEMS(&resolver->places, struct code_place)[i];
        struct symbol room[MOST_INLINED];
        struct symbol_list stored = {room, capture_symbols(capture, place.site, room)},
                           best = stored;
        if (place.count) {
            struct symbol_list found = {
                BUFFER_ITEMS(&resolver->symbols, struct symbol) + place.first, place.count};
            if (detail_of(path, found) >= detail_of(path, stored)) best = found;
        }
        add_rows(&symbolizer->symbols, place.site, best);
        outcome.named += is_named(path, best);
        outcome.with_lines += detail_of(path, best) == DETAIL_LINE;
        outcome.changed += !is_same(best, stored);
    }
    buffer_append(&symbolizer->outcomes, &outcome, sizeof outcome);
}

/* Its own schemas stay, so they must describe our rows. */
static bool has_our_symbols(const struct reader *reader) {
    struct binding ours = schema_default_binding(STREAM_SYMBOLS),
                   its = reader_binding(reader, &(struct chunk_entry){.file_stream = ours.stream});
    return its.stream == ours.stream &&
           !memcmp(its.fields, ours.fields, schemas[STREAM_SYMBOLS].field_count);
}

static bool can_rewrite(struct capture *capture, struct error *error) {
    if (!capture_verify(capture, error)) return false;
    if (!strcmp(capture_state(capture), "live"))
        return FAIL(error, "%s is still being recorded: wait for its end", capture->name);
    if (capture->damage_count || !has_our_symbols(&capture->reader))
        return FAIL(error, "%s %s: first copy what can be read, with `proflua merge %s -o NEW`",
                    capture->name,
                    capture->damage_count ? "is damaged" : "numbers its streams in another way",
                    capture->name);
    return true;
}

bool symbolizer_resolve(struct symbolizer *symbolizer, const char *const *folders,
                        struct error *error) {
    struct capture *capture = symbolizer->capture;
    if (!can_rewrite(capture, error)) return false;
    struct resolver resolver = {.modules = &capture->modules, .folders = folders};
    for (int64_t site = 0; (size_t)site < capture->sites.rows; site++) {
        int64_t address = store_column(&capture->sites, SITES_ADDRESS)[site];
        struct symbol room[MOST_INLINED];
        if (address == NIL ||
            !resolver_add(&resolver, site, store_column(&capture->sites, SITES_MODULE)[site],
                          (uint64_t)address))
            add_rows(&symbolizer->symbols, site,
                     (struct symbol_list){room, capture_symbols(capture, site, room)});
    }
    bool done = resolver_run(&resolver);
    BUFFER_EACH(&resolver.reports, const struct module_report, report) {
        take_module(symbolizer, &resolver, report);
    }
    resolver_free(&resolver);
    return (done && !symbolizer->outcomes.failed) || FAIL_MEMORY(error);
}

struct output {
    struct sink sink;
    uint64_t offset, sequence;
    struct rows index;
    struct buffer chunk;
    struct column_encoder encoder;
    struct error *error;
};

static bool emit(struct output *output) {
    if (output->chunk.failed) return FAIL_MEMORY(output->error);
    if (atomic_load(&engine_interrupted)) return FAIL(output->error, ERROR_INTERRUPTED);
    int failure = output->sink.write(output->sink.context, output->chunk.bytes, output->chunk.size);
    output->offset += output->chunk.size;
    return !failure || FAIL(output->error, "can't write: %s", strerror(failure));
}

/* The chunk has room for its header, and then its body. */
static bool put_chunk(struct output *output, struct chunk_header header) {
    if (output->chunk.failed) return FAIL_MEMORY(output->error);
    memcpy(header.sync, CHUNK_SYNC, sizeof header.sync);
    header.length = (uint32_t)(output->chunk.size - sizeof header);
    header.sequence = output->sequence++;
    header.body_checksum = hash_bytes(output->chunk.bytes + sizeof header, header.length);
    header.checksum = chunk_header_checksum(&header);
    memcpy(output->chunk.bytes, &header, sizeof header);
    if (header.kind != CHUNK_INDEX && header.kind != CHUNK_END)
        ROWS_ADD(&output->index, LIST_ROWS, output->offset, header.kind, header.flags,
                 header.stream, header.length, header.rows, header.track, header.clock,
                 (uint64_t)header.first_ns, (uint64_t)header.last_ns);
    return emit(output);
}

static bool put_rows(struct output *output, uint16_t stream, const struct rows *rows) {
    const struct schema *schema = &schemas[stream];
    bool done = !rows->lists[LIST_ROWS].failed || FAIL_MEMORY(output->error);
    for (size_t first = 0, total = rows_count(rows, schema, LIST_ROWS); done && first < total;
         first += CHUNK_ROWS) {
        struct chunk_header header = {.kind = schema->chunk_kind,
                                      .stream = stream,
                                      .rows = (uint32_t)min_size(total - first, CHUNK_ROWS)};
        buffer_scratch(&output->chunk, sizeof header);
        output->chunk.failed |=
            !rows_encode(rows, schema, first, header.rows, &output->encoder, &output->chunk);
        done = put_chunk(output, header);
    }
    return done;
}

static bool load(struct output *output, const struct capture *capture, uint64_t offset,
                 size_t size) {
    void *bytes = buffer_scratch(&output->chunk, size);
    if (!bytes) return FAIL_MEMORY(output->error);
    return reader_read(&capture->reader, offset, bytes, size) ||
           FAIL(output->error, "%s: byte %llu can't be read: the file shrank or the disk failed",
                capture->name, (unsigned long long)offset);
}

static bool copy_chunks(struct output *output, const struct capture *capture) {
    BUFFER_EACH(&capture->reader.chunks, const struct chunk_entry, entry) {
        struct chunk_header header;
        if (entry->kind == CHUNK_INDEX || entry->kind == CHUNK_END ||
            reader_binding(&capture->reader, entry).stream == STREAM_SYMBOLS)
            continue;
        if (!load(output, capture, entry->offset, sizeof header + entry->length)) return false;
        memcpy(&header, output->chunk.bytes, sizeof header);
        /* A new checksum would hide damage in a chunk that nothing has read. */
        if (header.body_checksum != hash_bytes(output->chunk.bytes + sizeof header, entry->length))
            return FAIL(output->error, "%s: the chunk at byte %llu fails its checksum",
                        capture->name, (unsigned long long)entry->offset);
        if (!put_chunk(output, header)) return false;
    }
    return true;
}

static bool put_ending(struct output *output, int64_t end_ns) {
    uint64_t index_offset = output->offset;
    if (!put_rows(output, STREAM_INDEX, &output->index)) return false;
    buffer_scratch(&output->chunk, sizeof(struct chunk_header));
    buffer_append(&output->chunk, &index_offset, sizeof index_offset);
    return put_chunk(output, (struct chunk_header){.kind = CHUNK_END, .last_ns = end_ns});
}

/* A capture that was cut gets no end, and so still says that it was. */
bool symbolizer_write(struct symbolizer *symbolizer, struct sink sink, struct error *error) {
    const struct capture *capture = symbolizer->capture;
    const struct reader *reader = &capture->reader;
    struct output output = {.sink = sink, .error = error};
    bool done = load(&output, capture, 0, min_size(reader->header.size, reader->size)) &&
                emit(&output) && copy_chunks(&output, capture) &&
                put_rows(&output, STREAM_SYMBOLS, &symbolizer->symbols) &&
                (!reader->ended || put_ending(&output, reader->end_ns));
    rows_free(&output.index);
    buffer_free(&output.chunk);
    column_encoder_free(&output.encoder);
    return done;
}

void symbolizer_free(struct symbolizer *symbolizer) {
    capture_release(symbolizer->capture);
    rows_free(&symbolizer->symbols);
    buffer_free(&symbolizer->outcomes);
    *symbolizer = (struct symbolizer){0};
}

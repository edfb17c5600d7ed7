/* Loads chunks and hands out their columns. */
#include "format/chunk.h"

#include "format/event_type.h"

static bool find_columns(struct chunk *chunk, const struct binding *binding) {
    bool counted[MAX_LISTS] = {[LIST_ROWS] = true};
    for (struct span rest = chunk->body; rest.length;) {
        struct column_header header;
        if (rest.length < sizeof header) return chunk_reject(chunk, "a column's header is cut");
        memcpy(&header, rest.bytes, sizeof header);
        size_t size = sizeof header + header.stored_size;
        if (size > rest.length) return chunk_reject(chunk, "a column runs past the chunk's end");
        if (header.column < sizeof binding->fields && binding->fields[header.column] >= 0) {
            size_t column = (size_t)binding->fields[header.column];
            const struct field *field = &chunk->schema->fields[column];
            if (header.count > MAX_CHUNK_VALUES ||
                (counted[field->list] && header.count != chunk->counts[field->list]))
                return chunk_reject(chunk, "its columns differ in length");
            counted[field->list] = true;
            chunk->counts[field->list] = header.count;
            chunk->columns[column].header = header;
            chunk->columns[column].stored = rest.bytes + sizeof header;
        }
        rest = (struct span){rest.bytes + size, rest.length - size};
    }
    return true;
}

static bool matches(const struct chunk_header *header, const struct chunk_entry *entry) {
    return header->kind == entry->kind && header->stream == entry->file_stream &&
           header->length == entry->length && header->rows == entry->rows &&
           header->track == entry->track && header->clock == entry->clock &&
           header->first_ns == entry->first_ns && header->last_ns == entry->last_ns;
}

bool chunk_load(struct chunk *chunk, const struct reader *reader, const struct chunk_entry *entry) {
    chunk->problem = NULL;
    chunk->schema = NULL;
    memset(chunk->counts, 0, sizeof chunk->counts);
    for (size_t column = 0; column < MAX_FIELDS; column++) {
        chunk->columns[column].stored = NULL;
        chunk->columns[column].decoded = false;
    }

    struct chunk_header header;
    size_t size = sizeof header + entry->length;
    char *bytes = buffer_scratch(&chunk->bytes, size);
    if (!bytes) return chunk_no_memory(chunk);
    if (!reader_read(reader, entry->offset, bytes, size))
        return chunk_reject(chunk, "the chunk can't be read: the file shrank or the disk failed");
    memcpy(&header, bytes, sizeof header);
    chunk->body = (struct span){bytes + sizeof header, entry->length};
    if (!chunk_header_is_valid(&header))
        return chunk_reject(chunk, "a chunk's header fails its checksum");
    if (!matches(&header, entry))
        return chunk_reject(chunk, "the chunk is not the one that was here when the file opened");
    if (header.body_checksum != hash_bytes(chunk->body.bytes, chunk->body.length))
        return chunk_reject(chunk, "a chunk's body fails its checksum");

    struct binding binding = reader_binding(reader, entry);
    if (!binding.stream || schemas[binding.stream].chunk_kind != header.kind) return true;
    if (header.rows > MAX_CHUNK_VALUES) return chunk_reject(chunk, "it claims too many rows");
    chunk->schema = binding.type ? &binding.type->schema : &schemas[binding.stream];
    chunk->counts[LIST_ROWS] = header.rows;
    return find_columns(chunk, &binding);
}

bool chunk_cursor(struct chunk *chunk, unsigned column, struct column_cursor *cursor) {
    if (!chunk->schema) return chunk_reject(chunk, "it is not of the stream that it should be");
    const struct field *field = &chunk->schema->fields[column];
    struct chunk_column *found = &chunk->columns[column];
    bool is_text = field->type == FIELD_TEXT;
    struct column_header absent = {.encoding = is_text ? ENCODING_TEXT : ENCODING_PLANES,
                                   .count = (uint32_t)chunk->counts[field->list]};
    const char *problem = found->stored
                              ? column_open(cursor, &found->header, found->stored, &found->raw)
                              : column_open(cursor, &absent, "", &found->raw);
    if (found->raw.failed) return chunk_no_memory(chunk);
    if (!problem && (cursor->header.encoding == ENCODING_TEXT) != is_text)
        problem = "a column's encoding does not fit its type";
    return !problem || chunk_reject(chunk, problem);
}

static void *decode(struct chunk *chunk, unsigned column, bool is_text) {
    struct chunk_column *found = &chunk->columns[column];
    if (found->decoded) return found->values.bytes;
    struct column_cursor cursor;
    if (!chunk_cursor(chunk, column, &cursor)) return NULL;
    size_t count = cursor.header.count;
    void *values =
        buffer_scratch(&found->values, count * (is_text ? sizeof(struct span) : sizeof(int64_t)));
    if (!values) {
        chunk_no_memory(chunk);
        return NULL;
    }
    if (is_text)
        column_read_text(&cursor, values, count);
    else
        column_read_numbers(&cursor, values, count);
    found->decoded = !cursor.overrun || chunk_reject(chunk, CHUNK_OVERRUN);
    return found->decoded ? values : NULL;
}

int64_t *chunk_numbers(struct chunk *chunk, unsigned column) {
    return decode(chunk, column, false);
}

const struct span *chunk_text(struct chunk *chunk, unsigned column) {
    return decode(chunk, column, true);
}

void chunk_free(struct chunk *chunk) {
    buffer_free(&chunk->bytes);
    for (size_t column = 0; column < MAX_FIELDS; column++) {
        buffer_free(&chunk->columns[column].raw);
        buffer_free(&chunk->columns[column].values);
    }
}

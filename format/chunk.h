/* One chunk in memory: checked against its checksums, with each column decoded when asked for.
 * Zero is an empty one. It keeps its memory from one chunk to the next. */
#ifndef FORMAT_CHUNK_H
#define FORMAT_CHUNK_H

#include "format/column.h"
#include "format/reader.h"

struct chunk {
    /* Why the last call failed. Unless memory ran out, the chunk is damaged. */
    const char *problem;
    bool out_of_memory;

    const struct schema *schema; /* NULL for a stream that we don't know */
    size_t counts[MAX_LISTS];
    struct span body;
    struct buffer bytes;
    struct chunk_column {
        struct column_header header;
        const char *stored; /* NULL if the file lacks it */
        bool decoded;
        struct buffer raw, values;
    } columns[MAX_FIELDS];
};

/* Reads the chunk, checks it and finds its columns. */
bool chunk_load(struct chunk *chunk, const struct reader *reader, const struct chunk_entry *entry);

/* A whole column, by its position in our schema, valid until the next load; NULL on failure.
 * It has counts[list] values. One that the file lacks is zeros, or empty text. */
int64_t *chunk_numbers(struct chunk *chunk, unsigned column);
const struct span *chunk_text(struct chunk *chunk, unsigned column);

/* A column to read in pieces. Check cursor->overrun afterwards. */
bool chunk_cursor(struct chunk *chunk, unsigned column, struct column_cursor *cursor);

/* Records why the chunk is of no use. */
static inline bool chunk_reject(struct chunk *chunk, const char *problem) {
    chunk->problem = problem;
    return false;
}

static inline bool chunk_no_memory(struct chunk *chunk) {
    chunk->out_of_memory = true;
    return chunk_reject(chunk, "out of memory");
}

#define CHUNK_OVERRUN "a column has fewer values than it claims"

void chunk_free(struct chunk *chunk);

#endif

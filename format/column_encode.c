/* Chooses an encoding for a column and writes it.
 *
 * Time deltas and site ids take few distinct values, so a byte code for each frequent one both
 * compresses better than byte planes or varints and decodes without a branch that mispredicts. */
#include "format/column.h"

#include <lz4.h>

enum { NO_CODE = 255, CANDIDATE_BITS = 11, LEAST_WORTH_CODES = 256, LEAST_WORTH_LZ4 = 32 };

static unsigned width_of(uint64_t any_bits) {
    return any_bits ? (unsigned)(71 - __builtin_clzll(any_bits)) / 8 : 0;
}

static void split_planes(uint8_t *restrict out, const uint64_t *restrict values, size_t count,
                         unsigned width) {
    for (unsigned plane = 0; plane < width; plane++, out += count)
        for (size_t i = 0; i < count; i++) out[i] = (uint8_t)(values[i] >> 8 * plane);
}

static ALWAYS_INLINE uint64_t folded(uint64_t value, unsigned transform) {
    return transform & COLUMN_ZIGZAG ? value << 1 ^ (0 - (value >> 63)) : value;
}

static ALWAYS_INLINE uint64_t transform_as(uint64_t *restrict out, const uint64_t *restrict cells,
                                           size_t count, size_t stride, unsigned transform) {
    uint64_t any_bits = 0;
    out[0] = 0; /* a delta from the base */
    for (size_t i = transform & COLUMN_DELTA ? 1 : 0; i < count; i++) {
        uint64_t value =
            cells[i * stride] - (transform & COLUMN_DELTA ? cells[(i - 1) * stride] : 0);
        any_bits |= out[i] = folded(value, transform);
    }
    return any_bits;
}

static ALWAYS_INLINE uint64_t transform_tiles_as(uint64_t *restrict out, struct column_cells cells,
                                                 unsigned transform) {
    uint64_t any_bits = 0, previous = *cells.first;
    for (size_t done = 0; done < cells.count; done += TILE_ROWS, out += TILE_ROWS) {
        const uint64_t *restrict tile = cells.first + done * cells.stride;
        size_t count = min_size(cells.count - done, TILE_ROWS);
        any_bits |= count == TILE_ROWS ? transform_as(out, tile, TILE_ROWS, 1, transform)
                                       : transform_as(out, tile, count, 1, transform);
        if (!(transform & COLUMN_DELTA)) continue;
        any_bits |= *out = folded(*tile - previous, transform);
        previous = tile[count - 1];
    }
    return any_bits;
}

static uint64_t transform_tiles(uint64_t *out, struct column_cells cells, unsigned transform) {
    switch (transform) {
    case 0: return transform_tiles_as(out, cells, 0);
    case COLUMN_DELTA: return transform_tiles_as(out, cells, COLUMN_DELTA);
    case COLUMN_ZIGZAG: return transform_tiles_as(out, cells, COLUMN_ZIGZAG);
    default: return transform_tiles_as(out, cells, COLUMN_DELTA | COLUMN_ZIGZAG);
    }
}

static uint64_t cell_at(struct column_cells cells, size_t row) {
    return cells.first[cells.is_tiled ? tiled_place(row, cells.stride) : row * cells.stride];
}

/* Writes the values to store, and returns all their bits together. A zone chunk's two columns get
 * loops of their own, which vectorise. */
static uint64_t transform_cells(uint64_t *out, struct column_cells cells, unsigned transform) {
    if (cells.is_tiled) return transform_tiles(out, cells, transform);
    if (cells.stride == 2 && !transform) return transform_as(out, cells.first, cells.count, 2, 0);
    if (cells.stride == 2 && transform == COLUMN_DELTA)
        return transform_as(out, cells.first, cells.count, 2, COLUMN_DELTA);
    return transform_as(out, cells.first, cells.count, cells.stride, transform);
}

/* Writes a code for each value, and leaves the table and the values without a code in `wide`.
 * A value gets a code when it is seen for the second time, while codes last.
 * Returns how many words `wide` holds, or 0 when too many values went without. */
static size_t assign_codes(uint8_t *restrict codes, uint64_t *restrict wide,
                           const uint64_t *restrict values, size_t count) {
    uint64_t seen[1 << CANDIDATE_BITS] = {0};
    uint8_t code_of[1 << CANDIDATE_BITS];
    memset(code_of, NO_CODE, sizeof code_of);
    memset(wide, 0, NO_CODE * sizeof *wide);
    size_t used = 0, wide_count = NO_CODE;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t value = values[i];
        size_t slot = value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CANDIDATE_BITS);
        uint8_t code = code_of[slot];
        if (UNLIKELY(seen[slot] != value || code == NO_CODE)) {
            if (seen[slot] == value && used < NO_CODE) {
                code = code_of[slot] = (uint8_t)used;
                wide[used++] = value;
            } else {
                if (code == NO_CODE) seen[slot] = value;
                if (wide_count - NO_CODE >= count / 4) return 0;
                code = NO_CODE;
                wide[wide_count++] = value;
            }
        }
        codes[i] = code;
    }
    return wide_count;
}

/* Appends the header and encoder->raw, compressed if that gains anything. */
static bool store(struct column_encoder *encoder, struct buffer *out, struct column_header header) {
    size_t size = encoder->raw.size;
    void *state = buffer_scratch(&encoder->lz4_state, (size_t)LZ4_sizeofState());
    char *place = size <= MAX_CHUNK_BYTES ? buffer_extend(out, sizeof header + size) : NULL;
    if (!state || !place) return false;
    int packed = size < LEAST_WORTH_LZ4
                     ? 0
                     : LZ4_compress_fast_extState(state, encoder->raw.bytes, place + sizeof header,
                                                  (int)size, (int)size - 1, 1);
    header.raw_size = header.stored_size = (uint32_t)size;
    if (packed > 0) {
        header.flags |= COLUMN_LZ4;
        header.stored_size = (uint32_t)packed;
        out->size -= size - (size_t)packed;
    } else {
        memcpy(place + sizeof header, encoder->raw.bytes, size);
    }
    memcpy(place, &header, sizeof header);
    return true;
}

bool column_encode_numbers(struct column_encoder *encoder, struct buffer *out, unsigned column,
                           unsigned transform, struct column_cells cells) {
    size_t count = cells.count, most_wide = NO_CODE + count / 4;
    uint64_t *values = buffer_scratch(&encoder->values, count * sizeof *values);
    uint64_t *wide = buffer_scratch(&encoder->wide, most_wide * sizeof *wide);
    if (!values || !wide) return false;
    unsigned width = width_of(transform_cells(values, cells, transform));
    uint8_t *raw = buffer_scratch(&encoder->raw, (count + most_wide) * width);
    if (!raw) return false;

    size_t wide_count =
        width > 1 && count >= LEAST_WORTH_CODES ? assign_codes(raw, wide, values, count) : 0;
    if (wide_count) {
        split_planes(raw + count, wide, wide_count, width);
        encoder->raw.size = count + wide_count * width;
    } else {
        split_planes(raw, values, count, width);
        encoder->raw.size = count * width;
    }
    return store(encoder, out,
                 (struct column_header){.column = (uint8_t)column,
                                        .encoding = wide_count ? ENCODING_CODES : ENCODING_PLANES,
                                        .flags = (uint8_t)transform,
                                        .width = (uint8_t)width,
                                        .count = (uint32_t)count,
                                        .base = transform & COLUMN_DELTA ? cells.first[0] : 0});
}

bool column_encode_text(struct column_encoder *encoder, struct buffer *out, unsigned column,
                        struct column_cells cells) {
    uint64_t *lengths = buffer_scratch(&encoder->values, cells.count * sizeof *lengths);
    if (!lengths) return false;
    uint64_t any_bits = 0, total = 0;
    for (size_t i = 0; i < cells.count; i++) {
        lengths[i] = (uint32_t)cell_at(cells, i);
        any_bits |= lengths[i];
        total += lengths[i];
    }
    unsigned width = width_of(any_bits);
    uint8_t *raw = buffer_scratch(&encoder->raw, cells.count * width + total);
    if (!raw) return false;
    split_planes(raw, lengths, cells.count, width);
    raw += cells.count * width;
    for (size_t i = 0; i < cells.count; raw += lengths[i++])
        if (lengths[i]) memcpy(raw, cells.text + (cell_at(cells, i) >> 32), lengths[i]);
    return store(encoder, out,
                 (struct column_header){.column = (uint8_t)column,
                                        .encoding = ENCODING_TEXT,
                                        .width = (uint8_t)width,
                                        .count = (uint32_t)cells.count});
}

void column_encoder_free(struct column_encoder *encoder) {
    buffer_free(&encoder->values);
    buffer_free(&encoder->wide);
    buffer_free(&encoder->raw);
    buffer_free(&encoder->lz4_state);
}

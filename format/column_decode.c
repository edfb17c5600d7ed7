/* Reads encoded columns, trusting none of their sizes. */
#include "format/column.h"

#include <lz4.h>

enum { NO_CODE = 255, BEST_LZ4_RATIO = 256 };

static uint64_t join_planes(const uint8_t *planes, size_t count, unsigned width, size_t index) {
    uint64_t value = 0;
    for (unsigned plane = 0; plane < width; plane++)
        value |= (uint64_t)planes[plane * count + index] << 8 * plane;
    return value;
}

static uint64_t unzigzag(uint64_t value) {
    return value >> 1 ^ (0 - (value & 1));
}

static uint64_t wide_value(const struct column_cursor *cursor, size_t index) {
    const struct column_header *header = &cursor->header;
    uint64_t value =
        join_planes(cursor->raw + header->count, cursor->wide_count, header->width, index);
    return header->flags & COLUMN_ZIGZAG ? unzigzag(value) : value;
}

static const char *check_sizes(const struct column_header *header) {
    size_t planes = (size_t)header->count * header->width;
    if (header->flags & ~(COLUMN_LZ4 | COLUMN_DELTA | COLUMN_ZIGZAG) || !header->encoding ||
        header->encoding > ENCODING_TEXT)
        return "a column has an encoding that this version does not know";
    bool fits =
        header->width <= 8 && header->count <= MAX_CHUNK_VALUES &&
        header->raw_size <= MAX_CHUNK_BYTES &&
        (header->flags & COLUMN_LZ4 ? header->raw_size / BEST_LZ4_RATIO <= header->stored_size
                                    : header->raw_size == header->stored_size);
    if (header->encoding == ENCODING_PLANES) fits &= header->raw_size == planes;
    if (header->encoding == ENCODING_TEXT) fits &= header->raw_size >= planes;
    if (header->encoding == ENCODING_CODES)
        fits &= header->width && header->raw_size >= header->count + NO_CODE * header->width;
    return fits ? NULL : "a column's sizes don't agree";
}

const char *column_open(struct column_cursor *cursor, const struct column_header *header,
                        const char *stored, struct buffer *raw) {
    const char *problem = check_sizes(header);
    if (problem) return problem;
    if (header->flags & COLUMN_LZ4) {
        char *bytes = buffer_scratch(raw, header->raw_size);
        if (!bytes) return "out of memory";
        int size = (int)header->raw_size;
        if (LZ4_decompress_safe(stored, bytes, (int)header->stored_size, size) != size)
            return "a column does not decompress";
        stored = bytes;
    }
    memset(cursor, 0, offsetof(struct column_cursor, table));
    cursor->header = *header;
    cursor->raw = (const uint8_t *)stored;
    cursor->previous = header->base;
    cursor->text_done = (size_t)header->count * header->width;
    if (header->encoding == ENCODING_CODES) {
        cursor->wide_count = (header->raw_size - header->count) / header->width;
        cursor->wide_done = NO_CODE;
        for (size_t code = 0; code < NO_CODE; code++)
            cursor->table[code] = wide_value(cursor, code);
    }
    return NULL;
}

bool column_convert(struct column_cursor *cursor, const struct clock *clock, int64_t last_ns) {
    int64_t first = (int64_t)cursor->header.base;
    struct clock_window window = clock_window_at(clock, first);
    const struct segment *segment = &window.segment;
    int64_t first_ns = segment_ns(segment, first);
    if ((cursor->header.flags & (COLUMN_DELTA | COLUMN_ZIGZAG)) != COLUMN_DELTA ||
        segment->rate <= 0 || (uint64_t)wrapping_subtract(last_ns, first_ns) >= UINT32_MAX ||
        (window.last != INT64_MAX && segment_ns(segment, window.last) <= last_ns))
        return false;
    cursor->rate = (uint64_t)segment->rate;
    cursor->origin_ns = (uint64_t)first_ns;
    cursor->previous =
        (uint32_t)((uint64_t)wrapping_subtract(first, segment->ticks) * cursor->rate);
    for (size_t code = 0; cursor->wide_count && code < NO_CODE; code++)
        cursor->table[code] *= cursor->rate;
    return true;
}

static uint64_t next_uncoded(struct column_cursor *cursor) {
    cursor->overrun |= cursor->wide_done == cursor->wide_count;
    uint64_t value = cursor->overrun ? 0 : wide_value(cursor, cursor->wide_done++);
    return cursor->rate ? value * cursor->rate : value;
}

enum reading { READ_VALUES, READ_SUMS, READ_TIMES };

static ALWAYS_INLINE void read_codes(struct column_cursor *cursor, uint64_t *restrict out,
                                     size_t count, enum reading reading) {
    const uint8_t *codes = cursor->raw + cursor->done;
    uint64_t sum = cursor->previous, origin_ns = cursor->origin_ns;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        uint64_t value =
            LIKELY(codes[i] != NO_CODE) ? cursor->table[codes[i]] : next_uncoded(cursor);
        sum += value;
        out[i] = reading == READ_VALUES ? value
                 : reading == READ_SUMS ? sum
                                        : origin_ns + (sum >> CLOCK_RATE_BITS);
    }
    cursor->previous = sum;
}

static void read_planes(struct column_cursor *cursor, uint64_t *restrict out, size_t count) {
    const struct column_header *header = &cursor->header;
    const uint8_t *restrict plane = cursor->raw + cursor->done;
    if (!header->width) memset(out, 0, count * sizeof *out);
    for (size_t i = 0; header->width && i < count; i++) out[i] = plane[i];
    for (unsigned shift = 8; shift < 8U * header->width; shift += 8) {
        plane += header->count;
        uint8_t any_bits = 0; /* high planes are mostly zero, and this test is far cheaper */
        for (size_t i = 0; i < count; i++) any_bits |= plane[i];
        for (size_t i = 0; any_bits && i < count; i++) out[i] |= (uint64_t)plane[i] << shift;
    }
    if (header->flags & COLUMN_ZIGZAG)
        for (size_t i = 0; i < count; i++) out[i] = unzigzag(out[i]);
    uint64_t sum = cursor->previous, rate = cursor->rate, origin_ns = cursor->origin_ns;
    if (rate)
        for (size_t i = 0; i < count; i++)
            out[i] = origin_ns + ((sum += out[i] * rate) >> CLOCK_RATE_BITS);
    else if (header->flags & COLUMN_DELTA)
        for (size_t i = 0; i < count; i++) out[i] = sum += out[i];
    cursor->previous = sum;
}

void column_read_numbers(struct column_cursor *cursor, int64_t *out, size_t count) {
    if (cursor->header.encoding != ENCODING_CODES)
        read_planes(cursor, (uint64_t *)out, count);
    else if (cursor->rate)
        read_codes(cursor, (uint64_t *)out, count, READ_TIMES);
    else if (cursor->header.flags & COLUMN_DELTA)
        read_codes(cursor, (uint64_t *)out, count, READ_SUMS);
    else
        read_codes(cursor, (uint64_t *)out, count, READ_VALUES);
    cursor->done += count;
}

void column_read_text(struct column_cursor *cursor, struct span *out, size_t count) {
    const struct column_header *header = &cursor->header;
    for (size_t i = 0; i < count; i++) {
        uint64_t length = join_planes(cursor->raw, header->count, header->width, cursor->done++);
        if (length > header->raw_size - cursor->text_done) {
            cursor->overrun = true;
            length = 0;
        }
        out[i] = (struct span){(const char *)cursor->raw + cursor->text_done, length};
        cursor->text_done += length;
    }
}

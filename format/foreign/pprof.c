/* A protocol buffer's repeated fields may come in any order, so each entry goes out as it is made.
 * Every function has one location, with the same id. */
#include "format/foreign/pprof.h"

#include "format/memory.h"

#include <errno.h>
#include <zlib.h>

/* Field numbers, from profile.proto. */
// clang-format off
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION };
enum { VALUE_TYPE_TYPE = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING };
enum { MAPPING_ID = 1, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME };
// clang-format on

enum { WIRE_VARINT = 0, WIRE_BYTES = 2, ONLY_MAPPING = 1, BLOCK_BYTES = 65536 };

struct pprof {
    struct sink sink;
    int failure;
    z_stream zlib;
    uint64_t string_count, function_count;
    struct buffer profile, entry, part; /* three levels of messages, each to go in the one before */
};

static void put_varint(struct buffer *out, uint64_t value) {
    uint8_t bytes[10];
    size_t count = 0;
    for (; value > 0x7f; value >>= 7) bytes[count++] = (uint8_t)(value | 0x80);
    bytes[count++] = (uint8_t)value;
    buffer_append(out, bytes, count);
}

static void put_number(struct buffer *out, unsigned field, uint64_t value) {
    put_varint(out, field << 3 | WIRE_VARINT);
    put_varint(out, value);
}

static void put_bytes(struct buffer *out, unsigned field, struct span bytes) {
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, bytes.length);
    buffer_append(out, bytes.bytes, bytes.length);
}

/* Moves a finished message into the one around it. */
static void nest(struct buffer *out, unsigned field, struct buffer *message) {
    put_bytes(out, field, buffer_span(message));
    message->size = 0;
}

static void compress_waiting(struct pprof *pprof, int flush) {
    if (!pprof->failure && (pprof->profile.failed || pprof->entry.failed || pprof->part.failed))
        pprof->failure = ENOMEM;
    pprof->zlib.next_in = (Bytef *)pprof->profile.bytes;
    pprof->zlib.avail_in = (uInt)pprof->profile.size;
    for (bool is_full = true; is_full && !pprof->failure;) {
        Bytef block[BLOCK_BYTES];
        pprof->zlib.next_out = block;
        pprof->zlib.avail_out = sizeof block;
        deflate(&pprof->zlib, flush);
        is_full = !pprof->zlib.avail_out;
        pprof->failure =
            pprof->sink.write(pprof->sink.context, block, sizeof block - pprof->zlib.avail_out);
        pprof->zlib.next_out = NULL;
    }
    pprof->profile.size = 0;
}

static void end_entry(struct pprof *pprof, unsigned field) {
    nest(&pprof->profile, field, &pprof->entry);
    if (pprof->profile.size >= BLOCK_BYTES) compress_waiting(pprof, Z_NO_FLUSH);
}

struct pprof *pprof_open(struct sink sink) {
    enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
    struct pprof *pprof = memory_zeroed(1, sizeof *pprof);
    if (!pprof || deflateInit2(&pprof->zlib, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
                               MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
        memory_free(pprof);
        return NULL;
    }
    pprof->sink = sink;
    pprof_string(pprof, span_of(""));
    /* This keeps pprof from looking for a program to take the names from. */
    put_number(&pprof->entry, MAPPING_ID, ONLY_MAPPING);
    put_number(&pprof->entry, MAPPING_HAS_FUNCTIONS, true);
    end_entry(pprof, PROFILE_MAPPING);
    return pprof;
}

uint64_t pprof_string(struct pprof *pprof, struct span text) {
    buffer_append(&pprof->entry, text.bytes, text.length);
    end_entry(pprof, PROFILE_STRING);
    return pprof->string_count++;
}

/* With no system name, pprof shows a name as it is, and doesn't strip what is in brackets. */
uint64_t pprof_function(struct pprof *pprof, uint64_t name) {
    uint64_t id = ++pprof->function_count;
    put_number(&pprof->entry, FUNCTION_ID, id);
    put_number(&pprof->entry, FUNCTION_NAME, name);
    end_entry(pprof, PROFILE_FUNCTION);
    put_number(&pprof->entry, LOCATION_ID, id);
    put_number(&pprof->entry, LOCATION_MAPPING, ONLY_MAPPING);
    put_number(&pprof->part, LINE_FUNCTION, id);
    nest(&pprof->entry, LOCATION_LINE, &pprof->part);
    end_entry(pprof, PROFILE_LOCATION);
    return id;
}

void pprof_value_type(struct pprof *pprof, struct span type, struct span unit) {
    uint64_t type_string = pprof_string(pprof, type), unit_string = pprof_string(pprof, unit);
    put_number(&pprof->entry, VALUE_TYPE_TYPE, type_string);
    put_number(&pprof->entry, VALUE_TYPE_UNIT, unit_string);
    end_entry(pprof, PROFILE_SAMPLE_TYPE);
}

void pprof_sample(struct pprof *pprof, const struct pprof_sample *sample) {
    for (size_t i = 0; i < sample->function_count; i++)
        put_varint(&pprof->part, sample->functions[i]);
    nest(&pprof->entry, SAMPLE_LOCATIONS, &pprof->part);
    for (size_t i = 0; i < sample->value_count; i++)
        put_varint(&pprof->part, (uint64_t)sample->values[i]);
    nest(&pprof->entry, SAMPLE_VALUES, &pprof->part);
    if (sample->label) {
        put_number(&pprof->part, LABEL_KEY, sample->label_key);
        put_number(&pprof->part, LABEL_STRING, sample->label);
        nest(&pprof->entry, SAMPLE_LABEL, &pprof->part);
    }
    end_entry(pprof, PROFILE_SAMPLE);
}

int pprof_close(struct pprof *pprof, int64_t start_ns, int64_t duration_ns) {
    put_number(&pprof->profile, PROFILE_TIME, (uint64_t)start_ns);
    put_number(&pprof->profile, PROFILE_DURATION, (uint64_t)duration_ns);
    compress_waiting(pprof, Z_FINISH);
    int failure = pprof->failure;
    deflateEnd(&pprof->zlib);
    buffer_free(&pprof->profile);
    buffer_free(&pprof->entry);
    buffer_free(&pprof->part);
    memory_free(pprof);
    return failure;
}

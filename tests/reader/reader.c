/* A reader written from docs/format.md alone, to show that the document is enough. It shares no
 * code with proflua. Each line that it prints is a Lua call, named for its stream, with a row.
 * It reads complete and cut files, and gives up on damaged ones. */
#include <inttypes.h>
#include <lz4.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { SCHEMA = 1, DEFINITIONS, DATA, INDEX, END };
enum { INTEGER = 1, FLOAT, TEXT, TICKS };
enum { PLANES = 1, CODES, TEXTS };
enum { LZ4 = 1, DELTA = 2, ZIGZAG = 4 };
enum { MAX_STREAMS = 512, MAX_COLUMNS = 32, MAX_IDS = 4096, MAX_DEPTH = 4096 };

struct text {
    const uint8_t *bytes;
    size_t length;
};

struct column {
    struct text name;
    int type, list;
    size_t count; /* this and the rest describe the chunk in hand */
    uint64_t *numbers;
    struct text *texts;
};

struct stream {
    struct text name;
    int column_count;
    struct column columns[MAX_COLUMNS];
};

struct chunk {
    int kind, flags, stream;
    uint32_t length, rows, track, clock;
    int64_t first, last;
    const uint8_t *body;
};

struct zone {
    int64_t site, start, ordinal, children;
};

static struct stream streams[MAX_STREAMS];
static struct text site_names[MAX_IDS], track_names[MAX_IDS];
static const uint8_t *last_zone_body[MAX_IDS];
static struct segment {
    int64_t clock, ticks, ns;
    uint64_t rate;
} segments[MAX_IDS];
static size_t segment_count, encodings_seen[TEXTS + 1];
static int64_t capture_end;

static _Noreturn void give_up(const char *what) {
    fprintf(stderr, "reader: expected %s\n", what);
    exit(2);
}

static void need(int condition, const char *what) {
    if (!condition) give_up(what);
}

/* Memory lasts until the program ends, on a chain that shows a leak checker as much. */
static void *take(size_t size) {
    static void **chain;
    void **block = calloc(1, sizeof *block + size);
    need(block != NULL, "enough memory");
    *block = chain;
    chain = block;
    return block + 1;
}

static uint64_t little(const uint8_t *bytes, int size) {
    uint64_t value = 0;
    while (size--) value = value << 8 | bytes[size];
    return value;
}

static int is(struct text text, const char *word) {
    return text.length == strlen(word) && memcmp(text.bytes, word, text.length) == 0;
}

static size_t small(int64_t id) {
    need(id >= 0 && id < MAX_IDS, "a small id");
    return (size_t)id;
}

/* Schemas and columns */

static struct text read_name(const uint8_t **at) {
    const struct text name = {*at + 1, **at};
    *at += 1 + name.length;
    return name;
}

static void read_schema(const struct chunk *chunk) {
    for (const uint8_t *at = chunk->body; at < chunk->body + chunk->length;) {
        need(little(at, 2) < MAX_STREAMS, "a small stream id");
        struct stream *stream = &streams[little(at, 2)];
        at += 2;
        stream->name = read_name(&at);
        stream->column_count = *at++;
        need(stream->column_count <= MAX_COLUMNS, "few columns");
        for (int i = 0; i < stream->column_count; i++) {
            stream->columns[i].name = read_name(&at);
            stream->columns[i].type = *at++;
            stream->columns[i].list = *at++;
            read_name(&at); /* the unit */
        }
    }
}

static uint64_t from_planes(const uint8_t *planes, int width, size_t count, size_t index) {
    uint64_t number = 0;
    for (int p = 0; p < width; p++) number |= (uint64_t)planes[p * count + index] << 8 * p;
    return number;
}

static void read_column(struct column *column, const uint8_t *header) {
    const int encoding = header[1], flags = header[2], width = header[3];
    const size_t count = little(header + 4, 4), raw_size = little(header + 8, 4);
    const uint8_t *raw = header + 24;
    need(encoding >= PLANES && encoding <= TEXTS, "a known encoding");
    encodings_seen[encoding]++;
    if (flags & LZ4) {
        char *plain = take(raw_size);
        const int stored_size = (int)little(header + 12, 4);
        const int size = LZ4_decompress_safe((const char *)raw, plain, stored_size, (int)raw_size);
        need(size == (int)raw_size, "an LZ4 block of the raw size");
        raw = (const uint8_t *)plain;
    }
    column->count = count;
    column->numbers = take(count * sizeof *column->numbers);
    column->texts = take(count * sizeof *column->texts);
    const uint8_t *next_text = raw + width * count;
    const size_t coded = encoding == CODES && width ? (raw_size - count) / width : 0;
    uint64_t previous = little(header + 16, 8);
    for (size_t i = 0, escape = 255; i < count; i++) {
        uint64_t x = encoding == CODES
                         ? from_planes(raw + count, width, coded, raw[i] < 255 ? raw[i] : escape++)
                         : from_planes(raw, width, count, i);
        if (encoding == TEXTS) {
            column->texts[i] = (struct text){next_text, x};
            next_text += x;
            continue;
        }
        if (flags & ZIGZAG) x = x >> 1 ^ -(x & 1);
        if (flags & DELTA) x += previous;
        column->numbers[i] = previous = x;
    }
}

static struct stream *read_columns(const struct chunk *chunk) {
    struct stream *stream = &streams[chunk->stream];
    for (int i = 0; i < stream->column_count; i++) stream->columns[i].count = 0;
    const uint8_t *end = chunk->body + chunk->length;
    for (const uint8_t *at = chunk->body; at < end; at += 24 + little(at + 12, 4))
        if (at[0] < stream->column_count) read_column(&stream->columns[at[0]], at);
    return stream;
}

static const struct column *find(const struct stream *stream, const char *name) {
    for (int i = 0; i < stream->column_count; i++)
        if (is(stream->columns[i].name, name)) return &stream->columns[i];
    static const struct column absent;
    return &absent;
}

static int64_t number(const struct stream *stream, const char *name, size_t row) {
    const struct column *column = find(stream, name);
    return row < column->count ? (int64_t)column->numbers[row] : 0;
}

static struct text text(const struct stream *stream, const char *name, size_t row) {
    const struct column *column = find(stream, name);
    return row < column->count ? column->texts[row] : (struct text){0};
}

static size_t list_length(const struct stream *stream, int list) {
    for (int i = 0; i < stream->column_count; i++)
        if (stream->columns[i].list == list && stream->columns[i].count)
            return stream->columns[i].count;
    return 0;
}

static int64_t to_ns(uint32_t clock, int64_t ticks) {
    const struct segment *chosen = NULL;
    for (const struct segment *s = segments; s < segments + segment_count; s++)
        if (s->clock == clock && (!chosen || (s->ticks <= ticks && s->ticks > chosen->ticks)))
            chosen = s;
    if (!chosen) give_up("a defined clock");
    return chosen->ns + (int64_t)(((__int128)ticks - chosen->ticks) * chosen->rate >> 32);
}

/* Printing */

static void print_text(const char *key, struct text value) {
    printf("%s=\"", key);
    for (size_t i = 0; i < value.length; i++) {
        const int byte = value.bytes[i];
        printf(byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' ? "%c" : "\\%03d", byte);
    }
    printf("\",");
}

/* In hexadecimal, which Lua wraps around to any 64-bit integer. */
static void print_number(const char *key, int64_t value) {
    printf("%s=0x%" PRIx64 ",", key, (uint64_t)value);
}

static int64_t zone_id(uint32_t track, int64_t ordinal) {
    return ((int64_t)(track - 1) << 40) + ordinal + 1;
}

static void print_stamp(const struct stream *stream, const struct chunk *chunk, size_t place) {
    print_number("zone_id", zone_id(chunk->track, number(stream, "zone_ordinal", place - 1)));
    printf("zones_inside_out={");
    for (; place; place = (size_t)number(stream, "zone_parent", place - 1)) {
        const struct text name = text(stream, "zone_name", place - 1);
        const size_t site = small(number(stream, "zone_site", place - 1));
        printf("{");
        print_text("name", name.length ? name : site_names[site]);
        printf("},");
    }
    printf("},");
}

/* Any stream but `zones`, going by its schema. */
static void print_rows(const struct stream *stream, const struct chunk *chunk) {
    for (size_t row = 0; row < chunk->rows; row++) {
        printf("_ENV[\"%.*s\"]{", (int)stream->name.length, stream->name.bytes);
        for (int i = 0; i < stream->column_count; i++) {
            const struct column *column = &stream->columns[i];
            if (column->list != 0) continue;
            char key[256];
            snprintf(key, sizeof key, "%.*s", (int)column->name.length, column->name.bytes);
            const int64_t value = number(stream, key, row);
            double real;
            memcpy(&real, &value, sizeof real);
            switch (column->type) {
            case TEXT: print_text(key, text(stream, key, row)); break;
            case FLOAT: printf("%s=%a,", key, real); break;
            case TICKS: print_number(key, to_ns(chunk->clock, value)); break;
            default: print_number(key, value);
            }
        }
        if (chunk->kind == DATA) print_text("track_name", track_names[small(chunk->track)]);
        const size_t place = (size_t)number(stream, "zone", row);
        if (place) print_stamp(stream, chunk, place);
        printf("}\n");
    }
}

/* Zones */

static void print_zone(const struct stream *stream, const struct chunk *chunk,
                       const struct zone *zone, size_t depth, int64_t finish, int is_open) {
    const struct column *noted = find(stream, "note_ordinal");
    size_t note = 0;
    while (note < list_length(stream, 2) &&
           (note < noted->count ? (int64_t)noted->numbers[note] : 0) != zone->ordinal)
        note++;
    const int64_t has = number(stream, "note_flags", note);
    printf("zones{open=%s,", is_open ? "true" : "false");
    print_number("id", zone_id(chunk->track, zone->ordinal));
    print_text("thread", track_names[small(chunk->track)]);
    print_text("name", has & 1 ? text(stream, "note_name", note) : site_names[small(zone->site)]);
    print_number("start", zone->start);
    print_number("finish", finish);
    print_number("self", finish - zone->start - zone->children);
    print_number("depth", (int64_t)depth);
    if (has & 2) print_text("text", text(stream, "note_text", note));
    if (has & 4) print_number("value", number(stream, "note_value", note));
    printf("}\n");
    need(zone->start >= chunk->first, "a chunk's range to cover its zones' starts");
}

static void print_zones(const struct stream *stream, const struct chunk *chunk) {
    static struct zone stack[MAX_DEPTH];
    size_t depth = list_length(stream, 1);
    need(depth < MAX_DEPTH, "shallow nesting");
    for (size_t i = 0; i < depth; i++)
        stack[i] = (struct zone){
            number(stream, "open_site", i), to_ns(chunk->clock, number(stream, "open_time", i)),
            number(stream, "open_ordinal", i), number(stream, "open_children", i)};
    int64_t ordinal = number(stream, "first_ordinal", 0);
    for (size_t row = 0; row < chunk->rows; row++) {
        const int64_t site = number(stream, "site", row);
        const int64_t time = to_ns(chunk->clock, number(stream, "time", row));
        need(time <= chunk->last, "a chunk's range to cover its events");
        need(site ? depth < MAX_DEPTH : depth > 0, "shallow, balanced nesting");
        if (site) {
            stack[depth++] = (struct zone){site, time, ordinal++, 0};
            continue;
        }
        depth--;
        print_zone(stream, chunk, &stack[depth], depth, time, 0);
        if (depth) stack[depth - 1].children += time - stack[depth].start;
    }
    if (chunk->body != last_zone_body[small(chunk->track)]) return;
    while (depth--) {
        print_zone(stream, chunk, &stack[depth], depth, capture_end, 1);
        if (depth) stack[depth - 1].children += capture_end - stack[depth].start;
    }
}

/* The file, in two passes: a thread's last name, and the capture's end, come after their use. */

static void learn_definitions(const struct stream *stream, size_t rows) {
    for (size_t row = 0; row < rows; row++) {
        const size_t id = small(number(stream, "id", row));
        if (is(stream->name, "sites")) site_names[id] = text(stream, "name", row);
        if (is(stream->name, "threads") || is(stream->name, "queues"))
            track_names[id] = text(stream, "name", row);
        if (is(stream->name, "clocks"))
            segments[small((int64_t)segment_count++)] =
                (struct segment){number(stream, "clock", row), number(stream, "ticks", row),
                                 number(stream, "ns", row), (uint64_t)number(stream, "rate", row)};
    }
}

static void learn(const struct chunk *chunk) {
    const struct text name = streams[chunk->stream].name;
    if (chunk->kind == SCHEMA) read_schema(chunk);
    if (chunk->kind == DEFINITIONS) learn_definitions(read_columns(chunk), chunk->rows);
    if (chunk->kind == DATA && is(name, "zones")) last_zone_body[small(chunk->track)] = chunk->body;
    if (chunk->kind == END || (chunk->kind == DATA && !is(name, "gpu_results")))
        if (chunk->last > capture_end) capture_end = chunk->last;
}

static const uint8_t *file;

static void print(const struct chunk *chunk) {
    printf("chunks{offset=%td,kind=%d,flags=%d,stream=%d,length=%" PRIu32 ",rows=%" PRIu32
           ",track=%" PRIu32 ",clock=%" PRIu32 ",first=%" PRId64 ",last=%" PRId64 "}\n",
           chunk->body - 64 - file, chunk->kind, chunk->flags, chunk->stream, chunk->length,
           chunk->rows, chunk->track, chunk->clock, chunk->first, chunk->last);
    if (chunk->kind == END) printf("ending{index=%" PRIu64 "}\n", little(chunk->body, 8));
    if (chunk->kind < DEFINITIONS || chunk->kind > INDEX) return;
    const struct stream *stream = read_columns(chunk);
    (is(stream->name, "zones") ? print_zones : print_rows)(stream, chunk);
}

static void walk(size_t size, void (*visit)(const struct chunk *)) {
    uint64_t sequence = 0;
    for (size_t at = little(file + 12, 4); at + 64 <= size;) {
        const uint8_t *header = file + at;
        need(memcmp(header, "\xc3PLC", 4) == 0, "a sync word");
        need(XXH3_64bits(header, 56) == little(header + 56, 8), "a good chunk header");
        need(little(header + 16, 8) == sequence++, "the next sequence number");
        const struct chunk chunk = {.kind = header[4],
                                    .flags = header[5],
                                    .stream = (int)little(header + 6, 2),
                                    .length = (uint32_t)little(header + 8, 4),
                                    .rows = (uint32_t)little(header + 12, 4),
                                    .track = (uint32_t)little(header + 24, 4),
                                    .clock = (uint32_t)little(header + 28, 4),
                                    .first = (int64_t)little(header + 32, 8),
                                    .last = (int64_t)little(header + 40, 8),
                                    .body = header + 64};
        at += 64 + (size_t)chunk.length;
        if (at > size) break;
        need(XXH3_64bits(chunk.body, chunk.length) == little(header + 48, 8), "a good body");
        need(chunk.stream < MAX_STREAMS, "a small stream id");
        visit(&chunk);
    }
}

int main(int count, char **words) {
    need(count == 2, "the path of a capture");
    FILE *input = fopen(words[1], "rb");
    need(input && fseek(input, 0, SEEK_END) == 0, "a file");
    const long length = ftell(input);
    need(length >= 72 && fseek(input, 0, SEEK_SET) == 0, "a header");
    const size_t size = (size_t)length;
    uint8_t *bytes = take(size);
    need(fread(bytes, 1, size, input) == size, "a readable file");
    fclose(input);
    file = bytes;
    need(memcmp(file, "\x89PROF\r\n\x1a", 8) == 0, "the magic");
    need(XXH3_64bits(file, 64) == little(file + 64, 8), "a good header");
    need(little(file + 8, 2) == 1, "major version 1");
    walk(size, learn);
    walk(size, print);
    printf("summary{duration=%" PRId64 ",planes=%zu,codes=%zu,texts=%zu}\n", capture_end,
           encodings_seen[PLANES], encodings_seen[CODES], encodings_seen[TEXTS]);
    return 0;
}

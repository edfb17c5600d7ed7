/* Scans JSON. Most of a trace is strings, so they are crossed eight bytes at a time. */
#include "format/foreign/json.h"

#include "format/foreign/numeral.h"
#include "format/utf8.h"

#define EVERY_BYTE UINT64_C(0x0101010101010101)

/* The lowest byte of the word that is `byte` gets its top bit set. */
static uint64_t bytes_equal(uint64_t word, unsigned char byte) {
    word ^= EVERY_BYTE * byte;
    return (word - EVERY_BYTE) & ~word & EVERY_BYTE << 7;
}

static ALWAYS_INLINE bool take_string(struct json *json) {
    const char *at = json->at + 1, *end = json->end;
    while (at < end) {
        if (LIKELY(end - at >= 8)) {
            uint64_t word;
            memcpy(&word, at, sizeof word);
            uint64_t found = bytes_equal(word, '"') | bytes_equal(word, '\\');
            at += found ? __builtin_ctzll(found) / 8 : 8;
            if (!found) continue;
        }
        if (LIKELY(*at == '"')) {
            json->at = at + 1;
            return true;
        }
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    }
    json->at = end;
    return json_fail(json, "a string is never closed");
}

static bool is_in_word(char letter) {
    return (unsigned char)(letter - '0') < 10 || letter == '.' || letter == '-' || letter == '+' ||
           (unsigned char)((letter | 0x20) - 'a') < 26;
}

/* Crosses the digits and points that start at `at`, as far as eight bytes can be read. */
static ALWAYS_INLINE const char *past_decimal(const char *at, const char *end) {
    for (; end - at >= 8; at += 8) {
        uint64_t word;
        memcpy(&word, at, sizeof word);
        /* From '.' to '9', without the '/' between them. */
        uint64_t low = word & EVERY_BYTE * 0x7f;
        uint64_t others =
            (word | ~(low + EVERY_BYTE * (0x80 - '.')) | (low + EVERY_BYTE * (0x7f - '9'))) &
            EVERY_BYTE << 7;
        others |= bytes_equal(word, '/');
        if (others) return at + __builtin_ctzll(others) / 8;
    }
    return at;
}

static bool take_word(struct json *json) {
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity", "-Infinity"};
    const char *start = json->at, *at = start;
    while (at < json->end && is_in_word(*at)) at++;
    struct span word = {start, (size_t)(at - start)};
    bool is_known =
        word.length && (unsigned char)(start[*start == '-' && word.length > 1] - '0') < 10;
    for (size_t i = 0; !is_known && i < COUNT_OF(words); i++) is_known = span_is(word, words[i]);
    if (is_known || at == json->end) json->at = at;
    return is_known || json_fail(json, "a value should be here");
}

static ALWAYS_INLINE bool take_key(struct json *json, bool is_first, struct span *key) {
    char next = json_peek(json);
    if (next != (is_first ? '{' : ',') && (is_first || next != '}'))
        return json_fail(json, is_first ? "an object should be here" : "',' or '}' should be here");
    json->at++;
    if (next == '}') return json_fail(json, NULL);
    next = json_peek(json);
    if (next == '}') {
        json->at++;
        return json_fail(json, NULL);
    }
    if (next != '"') return json_fail(json, "a key in double quotes should be here");
    key->bytes = json->at + 1;
    if (!take_string(json)) return false;
    key->length = (size_t)(json->at - key->bytes) - 1;
    if (json_peek(json) != ':') return json_fail(json, "':' should be here");
    json->at++;
    return true;
}

bool json_member(struct json *json, bool is_first, struct span *key) {
    return take_key(json, is_first, key);
}

bool json_item(struct json *json, bool is_first) {
    char next = json_peek(json);
    if (!is_first && next != ',' && next != ']')
        return json_fail(json, "',' or ']' should be here");
    json->at++;
    if (next != ']' && json_peek(json) != ']') return true;
    json->at += next != ']';
    return json_fail(json, NULL);
}

static bool take_container(struct json *json, char first, unsigned depth);

static ALWAYS_INLINE bool take_value(struct json *json, unsigned depth) {
    char first = json_peek(json);
    if (first == '"') return take_string(json);
    if ((unsigned char)(first - '0') < 10) {
        const char *after = past_decimal(json->at, json->end);
        if (LIKELY(after < json->end && (*after == ',' || *after == '}'))) {
            json->at = after;
            return true;
        }
    }
    /* Through a copy, which lets the caller's cursor stay in registers. */
    struct json inner = *json;
    bool is_taken =
        first == '{' || first == '[' ? take_container(&inner, first, depth) : take_word(&inner);
    json->at = inner.at;
    json->problem = inner.problem;
    json->saw_space = inner.saw_space;
    return is_taken;
}

static bool take_container(struct json *json, char first, unsigned depth) {
    if (depth == MAX_JSON_DEPTH) return json_fail(json, "values nest more than 256 deep");
    struct span key;
    for (bool is_first = true;
         first == '{' ? take_key(json, is_first, &key) : json_item(json, is_first);
         is_first = false)
        if (!take_value(json, depth + 1)) return false;
    return !json->problem;
}

bool json_value(struct json *json, struct span *raw) {
    json_peek(json);
    raw->bytes = json->at;
    bool is_taken = take_value(json, 0);
    raw->length = (size_t)(json->at - raw->bytes);
    return is_taken;
}

static ALWAYS_INLINE bool is_at_lead(const struct json *json, const struct json_lead *lead) {
    uint64_t words[2];
    if (json->end - json->at < (ptrdiff_t)sizeof words || !lead->length) return false;
    memcpy(words, json->at, sizeof words);
    return !(((words[0] & lead->mask[0]) ^ lead->text[0]) |
             ((words[1] & lead->mask[1]) ^ lead->text[1]));
}

static void learn_lead(struct json_lead *lead, struct span text, struct span key,
                       const char *const *keys) {
    *lead = (struct json_lead){.field = -1};
    for (int32_t i = 0; keys[i] && lead->field < 0; i++)
        if (key.length && *keys[i] == *key.bytes && span_is(key, keys[i])) lead->field = i;
    if (text.length > sizeof lead->text) return;
    lead->length = (uint32_t)text.length;
    memcpy(lead->text, text.bytes, text.length);
    memset(lead->mask, 0xff, text.length);
}

bool json_record(struct json *json, const char *const *keys, struct json_habits *habits,
                 struct span *values, uint32_t *spaced) {
    struct json cursor = *json;
    *spaced = 0;
    for (size_t place = 0;; place++) {
        struct json_lead *lead = &habits->leads[min_size(place, COUNT_OF(habits->leads) - 1)];
        if (LIKELY(is_at_lead(&cursor, lead))) {
            cursor.at += lead->length;
        } else {
            const char *start = cursor.at;
            struct span key;
            if (!take_key(&cursor, !place, &key)) break;
            learn_lead(lead, (struct span){start, (size_t)(cursor.at - start)}, key, keys);
        }
        json_peek(&cursor);
        const char *value = cursor.at;
        cursor.saw_space = false;
        if (!take_value(&cursor, 0)) break;
        if (lead->field < 0) continue;
        values[lead->field] = (struct span){value, (size_t)(cursor.at - value)};
        *spaced |= (uint32_t)cursor.saw_space << lead->field;
    }
    json->at = cursor.at;
    json->problem = cursor.problem;
    return !cursor.problem;
}

/* The code unit of \uXXXX at `at`, or -1. */
static int32_t read_unit(const char *at, const char *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6 && unit >= 0; i++)
        unit = hex_digit(at[i]) < 0 ? -1 : unit * 16 + hex_digit(at[i]);
    return unit;
}

/* An escape that JSON doesn't have, as in a Windows path, stays as it is written. */
static const char *unescape(const char *at, const char *end, struct buffer *out) {
    static const char letters[] = "bfnrt\"\\/", meanings[] = "\b\f\n\r\t\"\\/";
    int32_t unit = read_unit(at, end);
    if (unit >= 0) {
        int32_t low = unit >> 10 == 0xd800 >> 10 ? read_unit(at + 6, end) : -1;
        bool is_pair = low >= 0 && low >> 10 == 0xdc00 >> 10;
        utf8_append(out, (uint32_t)(is_pair ? 0x10000 + ((unit & 0x3ff) << 10) + (low & 0x3ff)
                                    : unit >> 11 == 0xd800 >> 11 ? 0xfffd
                                                                 : unit));
        return at + (is_pair ? 12 : 6);
    }
    const char *simple = at + 1 < end && at[1] ? strchr(letters, at[1]) : NULL;
    buffer_append(out, simple ? &meanings[simple - letters] : at, 1);
    return at + (simple ? 2 : 1);
}

struct span json_text(struct span raw, struct buffer *scratch) {
    if (raw.length < 2 || raw.bytes[0] != '"') return raw.bytes ? raw : span_of("");
    const char *at = raw.bytes + 1, *end = raw.bytes + raw.length - 1;
    const char *escape = memchr(at, '\\', (size_t)(end - at));
    if (!escape) return (struct span){at, (size_t)(end - at)};
    for (scratch->size = 0; escape; escape = memchr(at, '\\', (size_t)(end - at))) {
        buffer_append(scratch, at, (size_t)(escape - at));
        at = unescape(escape, end, scratch);
    }
    buffer_append(scratch, at, (size_t)(end - at));
    return buffer_span(scratch);
}

static bool key_is(struct span written, struct span key) {
    if (!memchr(written.bytes, '\\', written.length)) return span_equal(written, key);
    struct buffer scratch = {0};
    bool is_same =
        span_equal(json_text((struct span){written.bytes - 1, written.length + 2}, &scratch), key);
    buffer_free(&scratch);
    return is_same;
}

struct span json_find(struct span raw, struct span key) {
    struct span found = {0}, value, name;
    if (!raw.length) return found;
    struct json json = json_over(raw);
    int64_t place = 0;
    if (json_peek(&json) == '[' && numeral_integer(key, &place)) {
        for (int64_t i = 1; json_item(&json, i == 1) && json_value(&json, &value); i++)
            if (i == place) return value;
        return found;
    }
    for (bool is_first = true; json_member(&json, is_first, &name) && json_value(&json, &value);
         is_first = false)
        if (key_is(name, key)) found = value;
    return found;
}

void json_compact(struct span raw, struct buffer *out) {
    char *to = buffer_extend(out, raw.length);
    if (!to) return;
    for (struct json json = json_over(raw); json_peek(&json), json.at < json.end;) {
        const char *start = json.at;
        if (*start != '"') {
            *to++ = *json.at++;
            continue;
        }
        take_string(&json);
        memcpy(to, start, (size_t)(json.at - start));
        to += json.at - start;
    }
    out->size = (size_t)(to - out->bytes);
}

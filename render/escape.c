/* Escapes text for each output format. Runs of plain ASCII, the common case, are copied whole. */
#include "render/escape.h"

#include "render/unicode.h"

/* The formats in which a printable ASCII character needs a closer look. */
enum syntax { TERMINAL = 0, XML = 1, MARKDOWN = 2, JSON = 4, CSV = 8 };

static const unsigned char special_in[128] = {
    ['"'] = XML | JSON | CSV, ['\\'] = MARKDOWN | JSON, ['&'] = XML | MARKDOWN,
    ['<'] = XML | MARKDOWN,   ['>'] = XML | MARKDOWN,   ['\''] = XML,
    ['`'] = MARKDOWN,         ['*'] = MARKDOWN,         ['_'] = MARKDOWN,
    ['['] = MARKDOWN,         [']'] = MARKDOWN,         ['|'] = MARKDOWN,
    ['~'] = MARKDOWN,         ['$'] = MARKDOWN,         ['#'] = MARKDOWN,
};

static void put(FILE *out, struct label text) {
    if (text.length) fwrite_unlocked(text.bytes, 1, text.length, out);
}

static void put_shown(FILE *out, struct character character) {
    char spelling[UNICODE_SPELLING_SIZE];
    put(out, unicode_shown(character, spelling));
}

/* Copies the plain start of `rest`, then takes the character that ended it. False at the end. */
static bool next_special(FILE *out, struct label *rest, enum syntax syntax,
                         struct character *special) {
    size_t plain = 0;
    for (; plain < rest->length; plain++) {
        unsigned char byte = (unsigned char)rest->bytes[plain];
        if (byte < 0x20 || byte >= 0x7f || (special_in[byte] & syntax)) break;
    }
    put(out, (struct label){rest->bytes, plain});
    if (plain == rest->length) return false;
    rest->bytes += plain;
    rest->length -= plain;
    *special = unicode_take(rest);
    return true;
}

void escape_terminal(FILE *out, struct label text) {
    for (struct character next; next_special(out, &text, TERMINAL, &next);) put_shown(out, next);
}

static const char *entity_of(uint32_t code) {
    switch (code) {
    case '&': return "&amp;";
    case '<': return "&lt;";
    case '>': return "&gt;";
    case '"': return "&quot;";
    case '\'': return "&#39;";
    default: return NULL;
    }
}

void escape_xml(FILE *out, struct label text) {
    for (struct character next; next_special(out, &text, XML, &next);) {
        const char *entity = entity_of(next.code);
        if (entity)
            fputs_unlocked(entity, out);
        else
            put_shown(out, next);
    }
}

static bool is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static bool is_alphanumeric(char byte) {
    return is_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

void escape_markdown(FILE *out, struct label text) {
    const char *start = text.bytes;
    for (struct character next; next_special(out, &text, MARKDOWN, &next);) {
        const char *entity = entity_of(next.code), *here = next.source.bytes;
        if (entity) {
            fputs_unlocked(entity, out);
            continue;
        }
        /* An underscore within a word is not emphasis, and names are full of them. */
        bool within_word = next.code == '_' && here > start && text.length &&
                           is_alphanumeric(here[-1]) && is_alphanumeric(here[1]);
        if (next.code >= 0x20 && next.code < 0x7f && !within_word) putc_unlocked('\\', out);
        put_shown(out, next);
    }
}

static void put_json_special(FILE *out, struct character character) {
    uint32_t code = character.code;
    if (code == '"' || code == '\\' || code == UNICODE_INVALID) {
        putc_unlocked('\\', out);
        put_shown(out, character);
    } else if (unicode_is_printable(code) || code == '\n' || code == '\r' || code == '\t') {
        put_shown(out, character);
    } else if (code <= 0xffff) {
        fprintf(out, "\\u%04x", code);
    } else {
        fprintf(out, "\\u%04x\\u%04x", 0xd800 + ((code - 0x10000) >> 10), 0xdc00 + (code & 0x3ff));
    }
}

void escape_json(FILE *out, struct label text) {
    putc_unlocked('"', out);
    for (struct character next; next_special(out, &text, JSON, &next);) put_json_special(out, next);
    putc_unlocked('"', out);
}

static bool is_line_space(uint32_t code) {
    return code == '\t' || code == '\n' || code == '\r';
}

/* A sign with only digits and points after it is a number, which a spreadsheet does not run. */
static bool starts_formula(struct label text, bool is_whole_field) {
    size_t i = 0;
    while (i < text.length && (text.bytes[i] == ' ' || is_line_space((uint8_t)text.bytes[i]))) i++;
    if (i == text.length) return false;
    char first = text.bytes[i++];
    if (first != '+' && first != '-') return first == '=' || first == '@';
    while (i < text.length && (is_digit(text.bytes[i]) || text.bytes[i] == '.')) i++;
    return i < text.length || !is_whole_field;
}

/* Where the decimal mark is a comma, spreadsheets split fields at semicolons. */
static bool needs_quotes(struct label text) {
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        if (byte == ',' || byte == '"' || byte == ';' || is_line_space((uint8_t)byte)) return true;
    }
    return false;
}

static void put_csv_text(FILE *out, struct label text) {
    for (struct character next; next_special(out, &text, CSV, &next);) {
        if (next.code == '"')
            fputs_unlocked("\"\"", out);
        else if (is_line_space(next.code))
            put(out, next.source);
        else
            put_shown(out, next);
    }
}

void escape_csv(FILE *out, const struct label *texts, size_t count, const char *separator) {
    bool quoted = count == 0 || (count == 1 && texts[0].length == 0) ||
                  (count > 1 && needs_quotes(label_of(separator)));
    for (size_t i = 0; i < count && !quoted; i++) quoted = needs_quotes(texts[i]);
    if (quoted) putc_unlocked('"', out);
    if (count && starts_formula(texts[0], count == 1)) putc_unlocked('\'', out);
    for (size_t i = 0; i < count; i++) {
        if (i) put_csv_text(out, label_of(separator));
        put_csv_text(out, texts[i]);
    }
    if (quoted) putc_unlocked('"', out);
}

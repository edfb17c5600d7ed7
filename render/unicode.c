/* UTF-8 decoding, spelling of what cannot be shown, and terminal widths. */
#include "render/unicode.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

struct label label_of(const char *terminated) {
    return (struct label){terminated, strlen(terminated)};
}

/* Sets `length` only for a well-formed sequence: not overlong, cut short or a surrogate. */
static uint32_t decode_sequence(struct label text, size_t *length) {
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4) return UNICODE_INVALID;
    size_t needed = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    if (needed > text.length) return UNICODE_INVALID;
    uint32_t code = bytes[0] & (0x7fU >> needed);
    for (size_t i = 1; i < needed; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return UNICODE_INVALID;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < smallest[needed] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return UNICODE_INVALID;
    *length = needed;
    return code;
}

struct character unicode_take(struct label *rest) {
    struct character taken = {(unsigned char)rest->bytes[0], {rest->bytes, 1}};
    if (taken.code >= 0x80) taken.code = decode_sequence(*rest, &taken.source.length);
    rest->bytes += taken.source.length;
    rest->length -= taken.source.length;
    return taken;
}

bool unicode_is_printable(uint32_t code) {
    if (code < 0xa0) return code >= 0x20 && code < 0x7f;
    bool moves_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    /* Cairo gives up on the whole picture at one of these, and XML forbids two of them. */
    bool non_character = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe;
    return !moves_text && !non_character && code != UNICODE_INVALID;
}

struct label unicode_shown(struct character character, char spelling[UNICODE_SPELLING_SIZE]) {
    uint32_t code = character.code;
    if (unicode_is_printable(code)) return character.source;
    if (code == '\n') return label_of("\\n");
    if (code == '\r') return label_of("\\r");
    if (code == '\t') return label_of("\\t");
    if (code < 0x80 || code == UNICODE_INVALID)
        snprintf(spelling, UNICODE_SPELLING_SIZE, "\\x%02x", character.source.bytes[0] & 0xff);
    else
        snprintf(spelling, UNICODE_SPELLING_SIZE, code > 0xffff ? "\\U%08x" : "\\u%04x", code);
    return label_of(spelling);
}

size_t unicode_copy_shown(char *out, size_t size, struct label text) {
    size_t length = 0, ellipsis_at = 0;
    while (text.length) {
        char spelling[UNICODE_SPELLING_SIZE];
        struct label shown = unicode_shown(unicode_take(&text), spelling);
        if (length + shown.length >= size) {
            memcpy(out + ellipsis_at, UNICODE_ELLIPSIS, sizeof UNICODE_ELLIPSIS);
            return ellipsis_at + strlen(UNICODE_ELLIPSIS);
        }
        memcpy(out + length, shown.bytes, shown.length);
        length += shown.length;
        if (length + sizeof UNICODE_ELLIPSIS <= size) ellipsis_at = length;
    }
    out[length] = '\0';
    return length;
}

/* The C library has the width tables, but consults them only in a UTF-8 locale. */
static locale_t utf8_locale;

static void open_utf8_locale(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

static size_t character_width(uint32_t code) {
    if (code < 0x300) return 1;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_utf8_locale);
    /* If that locale is missing this changes nothing, and the process's own has to do. */
    locale_t previous = uselocale(utf8_locale);
    int width = wcwidth((wchar_t)code);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

size_t unicode_width(struct label text) {
    size_t width = 0;
    while (text.length) width += character_width(unicode_take(&text).code);
    return width;
}

struct label unicode_head(struct label text, size_t width) {
    struct label head = {text.bytes, 0};
    for (size_t used = 0; text.length;) {
        struct character next = unicode_take(&text);
        used += character_width(next.code);
        if (used > width) break;
        head.length += next.source.length;
    }
    return head;
}

struct label unicode_tail(struct label text, size_t width) {
    for (size_t left = unicode_width(text); text.length;) {
        struct label rest = text;
        size_t next = character_width(unicode_take(&rest).code);
        if (left <= width && next > 0) break;
        left -= next;
        text = rest;
    }
    return text;
}

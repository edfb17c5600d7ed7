/* Pieces of escapes that several parsers read. */
#ifndef FORMAT_UTF8_H
#define FORMAT_UTF8_H

#include "format/buffer.h"

/* Its value, or -1. */
static inline int hex_digit(char letter) {
    if (letter >= '0' && letter <= '9') return letter - '0';
    return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'f' ? (letter | 0x20) - 'a' + 10 : -1;
}

static inline void utf8_append(struct buffer *out, uint32_t point) {
    unsigned extra = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    char bytes[4] = {(char)(extra ? 0xff80U >> extra | point >> 6 * extra : point)};
    for (unsigned i = 1; i <= extra; i++)
        bytes[i] = (char)(0x80 | (point >> 6 * (extra - i) & 0x3f));
    buffer_append(out, bytes, extra + 1);
}

#endif

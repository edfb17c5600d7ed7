/* Reads any bytes as characters: which ones can be shown, and how wide they are in a terminal. */
#ifndef RENDER_UNICODE_H
#define RENDER_UNICODE_H

#include "render/cell.h"

#define UNICODE_ELLIPSIS "\xe2\x80\xa6"

enum {
    UNICODE_INVALID = 0x110000, /* the code of a byte that is not UTF-8 */
    UNICODE_SPELLING_SIZE = 12
};

struct character {
    uint32_t code;
    struct label source;
};

struct label label_of(const char *terminated);

/* Takes one character, or one invalid byte, off the front of `rest`, which must not be empty. */
struct character unicode_take(struct label *rest);

/* False for invalid bytes, controls, what reorders or breaks a line, and non-characters. */
bool unicode_is_printable(uint32_t code);

/* The character itself if it is printable, else an escape such as \n or \xff, held in `spelling`.
 */
struct label unicode_shown(struct character character, char spelling[UNICODE_SPELLING_SIZE]);

/* Copies the shown form of `text` to `out` and terminates it. What does not fit in `size` bytes, at
 * least 4, is cut between characters and marked with an ellipsis. Returns the length. */
size_t unicode_copy_shown(char *out, size_t size, struct label text);

/* These three take printable text. Widths are terminal columns, whatever the locale. The head and
 * the tail are the longest that fit, and never part a letter from its accents. */
size_t unicode_width(struct label text);
struct label unicode_head(struct label text, size_t width);
struct label unicode_tail(struct label text, size_t width);

#endif

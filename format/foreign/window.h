/* A text file, seen through a window that moves forward. The text is UTF-8, whatever the file was
 * saved as, and has no byte-order mark. */
#ifndef FORMAT_FOREIGN_WINDOW_H
#define FORMAT_FOREIGN_WINDOW_H

#include "format/buffer.h"
#include "format/error.h"

/* The longest line, or JSON event, that is read. */
#define MAX_WINDOW_BYTES ((size_t)64 << 20)

struct window {
    const char *name;
    int file, converted; /* `converted` is a temporary file in its place, or -1 */
    uint64_t text_start; /* past the byte-order mark */
    uint64_t offset;     /* in the file, of bytes[0] */
    struct buffer bytes;
    const char *at, *end; /* what is read and not yet taken */
    bool is_at_end;       /* the file has no more */
    bool is_cut;   /* it is known to end early, so a last line without its ending is dropped */
    uint64_t line; /* how many window_line has given */
};

bool window_open(struct window *window, int file, const char *name, struct error *error);
void window_close(struct window *window);
bool window_rewind(struct window *window, struct error *error);

/* Drops what was taken and reads more, which moves `at`. It fails at MAX_WINDOW_BYTES. */
bool window_more(struct window *window, struct error *error);

/* Takes a line, without its ending or trailing space. At the end of the file its bytes are NULL. */
bool window_line(struct window *window, struct span *line, struct error *error);

/* Sets an error that names the line and column of `at`, a place in the window. */
bool window_fail(const struct window *window, const char *at, const char *cause,
                 struct error *error);

#endif

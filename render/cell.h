/* The plain values that tables and pictures are made from. */
#ifndef RENDER_CELL_H
#define RENDER_CELL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Any bytes: not terminated, and not always UTF-8. */
struct label {
    const char *bytes;
    size_t length;
};

enum cell_kind { CELL_NIL, CELL_BOOLEAN, CELL_INTEGER, CELL_FLOAT, CELL_TEXT, CELL_LIST };

struct cell {
    enum cell_kind kind;
    /* How a number reads to people: see units.h. NULL for a plain number. */
    const char *unit;
    union {
        bool boolean;
        int64_t integer;
        double real;
        struct label text;
        struct {
            const struct label *items;
            size_t count;
        } list; /* a call path, root first */
    };
};

#endif

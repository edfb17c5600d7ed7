/* What the tests of render/ share: output caught in memory, and short ways to write cells. */
#ifndef TESTS_UNIT_RENDER_SUPPORT_H
#define TESTS_UNIT_RENDER_SUPPORT_H

#include "render/cell.h"
#include "tests/unit/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* From a literal, which may hold NUL. */
#define LABEL(literal) ((struct label){literal, sizeof(literal) - 1})

#define NIL ((struct cell){.kind = CELL_NIL})
#define TEXT(literal) ((struct cell){.kind = CELL_TEXT, .text = LABEL(literal)})
#define INTEGER(value, in) ((struct cell){.kind = CELL_INTEGER, .unit = (in), .integer = (value)})
#define REAL(value, in) ((struct cell){.kind = CELL_FLOAT, .unit = (in), .real = (value)})
#define LIST(array) ((struct cell){.kind = CELL_LIST, .list = {array, COUNT_OF(array)}})

struct output {
    FILE *file;
    char *bytes;
    size_t length;
};

static inline FILE *output_open(struct output *output) {
    output->file = open_memstream(&output->bytes, &output->length);
    ck_assert_ptr_nonnull(output->file);
    return output->file;
}

/* The caller frees `output->bytes`. */
static inline void output_close(struct output *output) {
    ck_assert_int_eq(fclose(output->file), 0);
}

static inline void output_expect(struct output *output, const char *expected) {
    output_close(output);
    ck_assert_str_eq(output->bytes, expected);
    ck_assert_uint_eq(output->length, strlen(expected));
    free(output->bytes);
}

#endif

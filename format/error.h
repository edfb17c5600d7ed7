/* A failure in words: the file, the place and the cause. */
#ifndef FORMAT_ERROR_H
#define FORMAT_ERROR_H

#include "format/base.h"

struct error {
    char message[1024];
};

void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* These are false, so that a function can end with `return FAIL(...)`. */
#define FAIL(error, ...) (error_format(error, __VA_ARGS__), false)
#define FAIL_MEMORY(error) FAIL(error, "out of memory")

#endif

/* Gets whatever the user named as a file that can be read at any offset. */
#ifndef FORMAT_INPUT_H
#define FORMAT_INPUT_H

#include "format/error.h"

/* Opens `path`, or standard input for "-". A pipe or gzipped input is first copied into a nameless
 * temporary file. Returns a descriptor, or -1. Damaged gzip data sets `is_damaged`, and gives what
 * came out until zlib noticed: the last of that may be wrong. */
int input_open(const char *path, bool *is_damaged, struct error *error);

/* A nameless file in TMPDIR, which goes when it is closed. Returns a descriptor, or -1. */
int input_temporary(struct error *error);

/* Writes all of `size` bytes. Returns 0 or an errno. */
int input_write(int file, const void *bytes, size_t size);

#endif

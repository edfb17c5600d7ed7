/* Plain numbers for programs to read: exact, quick, and the same in every locale. */
#ifndef RENDER_DECIMAL_H
#define RENDER_DECIMAL_H

#include <stddef.h>
#include <stdint.h>

enum { DECIMAL_SIZE = 32 };

/* Each terminates `out` and returns its length. Floats must be finite. */
size_t decimal_unsigned(char out[DECIMAL_SIZE], uint64_t value);
size_t decimal_integer(char out[DECIMAL_SIZE], int64_t value);

/* The fewest digits that read back as `value`, in a form that JSON accepts. */
size_t decimal_shortest(char out[DECIMAL_SIZE], double value);

/* As printf's %.*e, for up to 16 decimals. */
size_t decimal_scientific(char out[DECIMAL_SIZE], double value, int decimals);

#endif

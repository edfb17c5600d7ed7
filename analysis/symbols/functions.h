/* Where a module's functions start and end, by its symbol tables and its unwinding tables. */
#ifndef ANALYSIS_SYMBOLS_FUNCTIONS_H
#define ANALYSIS_SYMBOLS_FUNCTIONS_H

#include "analysis/symbols/binary.h"

struct function {
    uint64_t start, size;
    const char *symbol; /* NULL if it has none; it lasts as long as the binary is open */
    bool is_local, is_weak;
    int64_t name; /* 0, for the caller to remember the demangled symbol in */
};

/* Zero is empty. */
struct functions {
    struct buffer named, unnamed; /* struct function, by start */
};

/* False when out of memory. */
bool functions_read(struct functions *functions, const struct binary *binary);

/* The one that holds the address, or NULL. */
struct function *functions_find(const struct functions *functions, uint64_t address);

void functions_free(struct functions *functions);

#endif

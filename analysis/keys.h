/* Numbers the distinct tuples of some columns 0, 1, 2, ... in the order in which they are met.
 * Strings must not be loose. */
#ifndef ANALYSIS_KEYS_H
#define ANALYSIS_KEYS_H

#include "analysis/store.h"
#include "format/map.h"

#define NO_KEY UINT32_MAX
enum { MAX_KEY_COLUMNS = 32, SMALL_KEYS = 2048 };

struct keys {
    struct store tuples; /* a row for each number */
    struct map index;
    uint32_t
        small[SMALL_KEYS]; /* with one column: number + 1, for the values that names mostly have */
};

/* With no columns, every row is tuple 0, which exists from the start. */
bool keys_open(struct keys *keys, size_t width);

/* Gives each row's number, adding new tuples. False when out of memory. */
bool keys_add(struct keys *keys, const int64_t *const *columns, size_t count, uint32_t *numbers);

/* The same without adding: NO_KEY for a tuple that isn't there. Any thread may call it. */
void keys_find(const struct keys *keys, const int64_t *const *columns, size_t count,
               uint32_t *numbers);

/* Adds every row of a store whose first columns are keys. Returns the numbers, for memory_free;
 * NULL when out of memory. */
uint32_t *keys_add_store(struct keys *keys, const struct store *store);

void keys_free(struct keys *keys);

#endif

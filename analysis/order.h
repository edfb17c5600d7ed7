/* Sorting rows by columns: stable, with nil last in either direction. */
#ifndef ANALYSIS_ORDER_H
#define ANALYSIS_ORDER_H

#include "analysis/store.h"

struct order_by {
    size_t column;
    enum type type;
    bool descending;
};

/* The store's row numbers in order, for memory_free; NULL when out of memory. */
uint32_t *order_rows(const struct store *store, const struct order_by *keys, size_t key_count);

/* Sorts the store itself and keeps at most `limit` rows. False when out of memory. */
bool order_store(struct store *store, const struct order_by *keys, size_t key_count, size_t limit);

#endif

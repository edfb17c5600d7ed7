/* The keys by which rows of one table are matched with rows of another: "thread", or
 * "number = frame" with this table's column first. */
#ifndef ANALYSIS_VERBS_PAIRING_H
#define ANALYSIS_VERBS_PAIRING_H

#include "analysis/keys.h"
#include "analysis/table.h"

struct pairing {
    size_t count;
    const char *left_names[MAX_KEY_COLUMNS], *right_names[MAX_KEY_COLUMNS];
    /* Each pair has one type, and no loose strings. */
    const struct expr *left[MAX_KEY_COLUMNS], *right[MAX_KEY_COLUMNS];
};

bool pairing_parse(struct builder *builder, struct span text, const struct table *left,
                   const struct table *right, struct pairing *pairing);

/* As keys_find, but a row with a nil key matches nothing. */
void pairing_find(const struct keys *keys, const int64_t *const *columns, size_t count,
                  uint32_t *numbers);

#endif

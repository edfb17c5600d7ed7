/* Memory that is freed all at once. Zero is an empty arena. */
#ifndef ANALYSIS_ARENA_H
#define ANALYSIS_ARENA_H

#include "format/base.h"

struct arena {
    struct arena_block *block;
    size_t used, capacity;
};

/* Zeroed, and aligned for words and pointers. NULL when out of memory. */
void *arena_take(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
void arena_free(struct arena *arena);

#endif

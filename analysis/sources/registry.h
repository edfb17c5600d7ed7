/* Items of one size that come and go, found by a small group number and a key. Zero is empty.
 *
 * A new item is zero, or is what a removed one left, so the arrays that it owns are reused. Adding
 * may move every item. */
#ifndef ANALYSIS_SOURCES_REGISTRY_H
#define ANALYSIS_SOURCES_REGISTRY_H

#include "format/buffer.h"

struct registry {
    struct buffer items;   /* also the removed ones */
    struct buffer vacant;  /* size_t: offsets in `items` */
    struct buffer indexes; /* struct map, by group: from a key to an offset + 1 */
};

/* NULL if there is none. */
void *registry_find(const struct registry *registry, size_t group, int64_t key);

/* For a key that has no item. NULL when out of memory. */
void *registry_add(struct registry *registry, size_t group, int64_t key, size_t size);

void registry_remove(struct registry *registry, size_t group, int64_t key);
void registry_free(struct registry *registry);

#endif

/* The hash map, from any 64-bit word to a word that is not zero. Zero is an empty map. */
#ifndef FORMAT_MAP_H
#define FORMAT_MAP_H

#include "format/base.h"

struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries;
    size_t mask, count;
};

/* The key's value, or 0. */
static inline uint64_t map_get(const struct map *map, uint64_t key) {
    if (UNLIKELY(!map->entries)) return 0;
    for (size_t at = hash_word(key) & map->mask;; at = (at + 1) & map->mask)
        if (LIKELY(map->entries[at].key == key) || !map->entries[at].value)
            return map->entries[at].value;
}

/* For keys that are hashes of something larger: the key to try when another thing holds this one.
 */
static inline uint64_t map_next_key(uint64_t key) {
    return key + 1;
}

/* False when out of memory. */
bool map_put(struct map *map, uint64_t key, uint64_t value);

/* Removes the key and returns the value that it had, or 0. */
uint64_t map_take(struct map *map, uint64_t key);

void map_free(struct map *map);

#endif

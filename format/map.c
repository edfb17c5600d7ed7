/* Open addressing with linear probing, at most half full. A vacant entry is all zero. */
#include "format/map.h"

#include "format/memory.h"

static struct map_entry *locate(const struct map *map, uint64_t key) {
    size_t at = hash_word(key) & map->mask;
    while (map->entries[at].value && map->entries[at].key != key) at = (at + 1) & map->mask;
    return &map->entries[at];
}

static bool grow(struct map *map) {
    size_t capacity = map->entries ? (map->mask + 1) * 2 : 256;
    struct map larger = {memory_zeroed(capacity, sizeof *map->entries), capacity - 1, map->count};
    if (!larger.entries) return false;
    for (size_t at = 0; map->entries && at <= map->mask; at++)
        if (map->entries[at].value) *locate(&larger, map->entries[at].key) = map->entries[at];
    memory_free(map->entries);
    *map = larger;
    return true;
}

bool map_put(struct map *map, uint64_t key, uint64_t value) {
    if ((!map->entries || map->count * 2 >= map->mask) && !grow(map)) return false;
    struct map_entry *entry = locate(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
    return true;
}

uint64_t map_take(struct map *map, uint64_t key) {
    if (!map->entries) return 0;
    size_t hole = (size_t)(locate(map, key) - map->entries);
    uint64_t value = map->entries[hole].value;
    if (!value) return 0;
    /* Pull back each later entry that the hole would cut off from its home. */
    for (size_t at = (hole + 1) & map->mask; map->entries[at].value; at = (at + 1) & map->mask) {
        size_t from_home = (at - hash_word(map->entries[at].key)) & map->mask;
        if (from_home >= ((at - hole) & map->mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole] = (struct map_entry){0};
    map->count--;
    return value;
}

void map_free(struct map *map) {
    memory_free(map->entries);
    *map = (struct map){0};
}

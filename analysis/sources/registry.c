/* An array with a list of its vacant places, and a map for each group. */
#include "analysis/sources/registry.h"

#include "format/map.h"

void *registry_find(const struct registry *registry, size_t group, int64_t key) {
    if (group >= BUFFER_COUNT(&registry->indexes, struct map)) return NULL;
    uint64_t place = map_get(BUFFER_ITEMS(&registry->indexes, struct map) + group, (uint64_t)key);
    return place ? registry->items.bytes + place - 1 : NULL;
}

void *registry_add(struct registry *registry, size_t group, int64_t key, size_t size) {
    struct map *indexes = buffer_cover(&registry->indexes, (group + 1) * sizeof *indexes, 0);
    size_t offset = registry->items.size;
    if (registry->vacant.size) {
        offset = *BUFFER_LAST(&registry->vacant, size_t);
        registry->vacant.size -= sizeof offset;
    } else if (!buffer_cover(&registry->items, offset + size, 0)) {
        return NULL;
    }
    if (!indexes || !map_put(&indexes[group], (uint64_t)key, offset + 1)) return NULL;
    return registry->items.bytes + offset;
}

/* Without memory to note the place, it only stays unused. */
void registry_remove(struct registry *registry, size_t group, int64_t key) {
    size_t place = map_take(BUFFER_ITEMS(&registry->indexes, struct map) + group, (uint64_t)key);
    if (place) buffer_append(&registry->vacant, &(size_t){place - 1}, sizeof place);
}

void registry_free(struct registry *registry) {
    BUFFER_EACH(&registry->indexes, struct map, index) map_free(index);
    buffer_free(&registry->indexes);
    buffer_free(&registry->vacant);
    buffer_free(&registry->items);
}

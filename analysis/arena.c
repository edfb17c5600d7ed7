/* A chain of blocks, each twice the last up to a megabyte. */
#include "analysis/arena.h"

#include "format/memory.h"

struct arena_block {
    struct arena_block *previous;
    char bytes[];
};

void *arena_take(struct arena *arena, size_t size) {
    size = (size + 7) / 8 * 8;
    if (!arena->block || size > arena->capacity - arena->used) {
        size_t capacity = min_size(arena->capacity * 2 + 512, 1 << 20);
        if (capacity < size) capacity = size;
        struct arena_block *block = memory_zeroed(1, sizeof *block + capacity);
        if (!block) return NULL;
        block->previous = arena->block;
        *arena = (struct arena){block, 0, capacity};
    }
    arena->used += size;
    return arena->block->bytes + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    void *copy = arena_take(arena, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

void arena_free(struct arena *arena) {
    for (struct arena_block *block = arena->block, *previous; block; block = previous) {
        previous = block->previous;
        memory_free(block);
    }
    *arena = (struct arena){0};
}

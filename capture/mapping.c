/* Lays a mapping out, and keeps its pool of blocks. */
#include "capture/mapping.h"

/* Small buffers get small blocks, so that they still serve many threads. */
enum { SMALLEST_BLOCK = 4096, LARGEST_BLOCK = 16384, WANTED_BLOCKS = 4096 };
enum { MOST_RINGS = 65536, LARGEST_PAGE = 65536 };

static size_t page_up(size_t size) {
    return (size + LARGEST_PAGE - 1) / LARGEST_PAGE * LARGEST_PAGE;
}

struct mapping mapping_view(void *base, uint64_t buffer_bytes) {
    size_t block_bytes = SMALLEST_BLOCK;
    while (block_bytes < LARGEST_BLOCK && buffer_bytes / block_bytes >= 2 * WANTED_BLOCKS)
        block_bytes *= 2;
    struct mapping mapping = {.header = base,
                              .block_slots = slots_for(block_bytes),
                              .block_count = (uint32_t)(buffer_bytes / block_bytes)};
    /* An idle thread keeps its block. A quarter must stay in circulation, or `wait` would never
     * end. */
    mapping.ring_count = (uint32_t)min_size(mapping.block_count / 4 * 3, MOST_RINGS);

    uintptr_t at = (uintptr_t)base + page_up(sizeof *mapping.header);
    mapping.rings = (struct ring *)at;
    at += page_up(mapping.ring_count * sizeof *mapping.rings);
    mapping.next_free = (_Atomic uint32_t *)at;
    at += page_up(mapping.block_count * sizeof *mapping.next_free);
    mapping.log = (char *)at;
    at += LOG_BYTES;
    mapping.slots = (struct prof_slot_ *)at;
    mapping.size = at + page_up(mapping.block_count * block_bytes) - (uintptr_t)base;
    return mapping;
}

size_t mapping_size(uint64_t buffer_bytes) {
    return mapping_view(NULL, buffer_bytes).size;
}

/* The count in the top's upper half makes an exchange fail if the list changed and changed back. */
static uint64_t next_top(uint64_t top, uint32_t link) {
    return ((top >> 32) + 1) << 32 | link;
}

static uint32_t take_used_block(const struct mapping *mapping) {
    _Atomic uint64_t *list = &mapping->header->free_top;
    for (uint64_t top = atomic_load(list); (uint32_t)top;) {
        uint32_t block = (uint32_t)top - 1;
        uint32_t below = atomic_load_explicit(&mapping->next_free[block], memory_order_relaxed);
        if (atomic_compare_exchange_weak(list, &top, next_top(top, below))) return block;
    }
    return NO_BLOCK;
}

static uint32_t take_fresh_block(const struct mapping *mapping) {
    _Atomic uint32_t *touched = &mapping->header->blocks_touched;
    for (uint32_t block = atomic_load(touched); block < mapping->block_count;)
        if (atomic_compare_exchange_weak(touched, &block, block + 1)) return block;
    return NO_BLOCK;
}

uint32_t mapping_take_block(const struct mapping *mapping) {
    uint32_t block = take_used_block(mapping);
    if (block == NO_BLOCK) block = take_fresh_block(mapping);
    if (block != NO_BLOCK) atomic_fetch_add(&mapping->header->blocks_in_use, 1);
    return block;
}

void mapping_give_block(const struct mapping *mapping, uint32_t block) {
    _Atomic uint64_t *list = &mapping->header->free_top;
    atomic_fetch_sub(&mapping->header->blocks_in_use, 1);
    uint64_t top = atomic_load(list);
    do {
        atomic_store_explicit(&mapping->next_free[block], (uint32_t)top, memory_order_relaxed);
    } while (!atomic_compare_exchange_weak(list, &top, next_top(top, block + 1)));
}

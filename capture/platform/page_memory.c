/* format/memory.h for the client, which takes nothing from the heap that it measures.
 * Each block is a mapping of its own: the writer has few, and they are large or long-lived. */
#include "capture/platform/pages.h"
#include "format/memory.h"

enum { PREFIX = 64, PAGE = 4096 };

static size_t *size_of(void *block) {
    return (size_t *)(void *)((char *)block - PREFIX);
}

void *memory_resize(void *block, size_t size) {
    if (size > SIZE_MAX / 2) return NULL;
    size_t mapped = (size + PREFIX + PAGE - 1) / PAGE * PAGE;
    if (block && mapped <= *size_of(block)) return block;
    char *pages = pages_private(mapped);
    if (!pages) return NULL;
    char *larger = pages + PREFIX;
    *size_of(larger) = mapped;
    if (block) memcpy(larger, block, *size_of(block) - PREFIX);
    memory_free(block);
    return larger;
}

void *memory_zeroed(size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : memory_resize(NULL, total);
}

void memory_free(void *block) {
    if (block) pages_free(size_of(block), *size_of(block));
}

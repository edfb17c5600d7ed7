/* Container memory from the C heap. */
#include "format/memory.h"

#include <stdlib.h>

void *memory_resize(void *block, size_t size) {
    return realloc(block, size ? size : 1);
}

void *memory_zeroed(size_t count, size_t size) {
    return calloc(count ? count : 1, size ? size : 1);
}

void memory_free(void *block) {
    free(block);
}

/* Where containers get their memory.
 *
 * The executable links memory.c, which uses the heap. The client links page_memory.c in its
 * place, because it must take nothing from the heap that it measures. */
#ifndef FORMAT_MEMORY_H
#define FORMAT_MEMORY_H

#include <stddef.h>

/* As realloc, calloc and free. NULL means out of memory, and leaves `block` as it was. */
void *memory_resize(void *block, size_t size);
void *memory_zeroed(size_t count, size_t size);
void memory_free(void *block);

#endif

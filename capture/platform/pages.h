/* Memory straight from the system. Pages are zero, and cost nothing until they are touched. */
#ifndef CAPTURE_PLATFORM_PAGES_H
#define CAPTURE_PLATFORM_PAGES_H

#include "format/base.h"

/* NULL on failure. */
void *pages_private(size_t size);

/* Pages that a forked child does not get. With `file`, also sets a descriptor by which another
 * process can map them. NULL on failure, with errno set. */
void *pages_shared(size_t size, int *file);

/* Maps what pages_shared made in another process, if its size can't change. NULL on failure. */
void *pages_attach(int file, size_t *size);

/* Makes private pages read as zero in a forked child, however it was forked. */
void pages_wipe_on_fork(void *pages, size_t size);

/* Gives the memory behind shared pages back. They stay mapped, and read as zero. */
void pages_discard(void *pages, size_t size);

void pages_free(void *pages, size_t size);

#endif

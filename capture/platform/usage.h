/* How much memory the process has, in bytes. What is unknown is 0. */
#ifndef CAPTURE_PLATFORM_USAGE_H
#define CAPTURE_PLATFORM_USAGE_H

#include "format/base.h"

struct usage {
    uint64_t heap_used, heap_reserved, resident, mapped;
};

/* It walks the C library's lists of free blocks, so it takes longer as those grow. */
struct usage platform_usage(void);

#endif

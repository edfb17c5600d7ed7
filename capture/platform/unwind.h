/* The calling thread's stack. */
#ifndef CAPTURE_PLATFORM_UNWIND_H
#define CAPTURE_PLATFORM_UNWIND_H

#include "format/base.h"

/* Gives return addresses, the innermost first, and returns how many. The thread must be hidden. */
size_t unwind_stack(uintptr_t *frames, size_t most);

#endif

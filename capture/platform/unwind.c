/* Unwinds through the C library. */
#include "capture/platform/unwind.h"

#include <execinfo.h>

size_t unwind_stack(uintptr_t *frames, size_t most) {
    return (size_t)backtrace((void **)frames, (int)most);
}

/* Asks glibc and /proc. */
#include "capture/platform/usage.h"

#include "capture/platform/process.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

struct usage platform_usage(void) {
    struct usage usage = {0};
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
    struct mallinfo2 heap = mallinfo2();
    usage.heap_used = heap.uordblks + heap.hblkhd;
    usage.heap_reserved = heap.arena + heap.hblkhd;
#endif
    char text[128], *rest;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    if (!platform_read_file("/proc/self/statm", text, sizeof text)) return usage;
    usage.mapped = strtoull(text, &rest, 10) * page;
    usage.resident = strtoull(rest, NULL, 10) * page;
    return usage;
}

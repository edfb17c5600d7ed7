/* The program and the libraries that are loaded into the process. None of it uses the heap. */
#ifndef CAPTURE_PLATFORM_MODULES_H
#define CAPTURE_PLATFORM_MODULES_H

#include "format/base.h"

struct module {
    uintptr_t start, end, bias;
    const char *path, *build_id; /* the second in hexadecimal digits, or empty */
};

/* If any was loaded or unloaded since the last call, calls `found` for each that is new. No two
 * threads are in `found` at once. */
void modules_scan(void (*found)(const struct module *module));

/* Whether an address lies in one that was there at the start, and so stays. It needs a scan. */
bool modules_are_lasting(uintptr_t address);

/* Rises whenever one is unloaded. It takes the loader's lock. */
uint32_t modules_unloaded(void);

#endif

/* The program and the libraries that are loaded into the process. None of it uses the heap. */
#ifndef CAPTURE_PLATFORM_MODULES_H
#define CAPTURE_PLATFORM_MODULES_H

#include "format/base.h"

/* What it points to is the loader's, and holds for as long as the module stays loaded. */
struct module {
    uintptr_t start, end, bias;
    /* 0 for one that came with the program, and so stays. Else it differs from that of any other
     * module that has the same addresses at another time, if they differ in name or build id. */
    uint64_t identity;
    const char *name; /* as the loader has it: empty for the program */
    struct span build_id;
    const uint8_t *frame_index; /* .eh_frame_hdr, or NULL */
};

static inline bool module_holds(const struct module *module, uintptr_t address) {
    return address - module->start < module->end - module->start;
}

/* Finds the module of code that is running, and so can't be unloaded meanwhile. From glibc 2.35 on
 * it takes no lock, so it is safe in a signal handler and in the child of a threaded program. */
bool modules_find(uintptr_t address, struct module *module);

/* The whole path, which holds until the next call. No two threads may be in it at once. */
const char *module_path(const struct module *module);

/* The program's .eh_frame, or nothing. It is for a static one, which is linked without an index. */
struct span modules_program_frames(const struct module *program);

#endif

/* Walks the calling thread's stack, with or without frame pointers. It takes no lock, nothing from
 * the heap and about a kilobyte of stack, and keeps errno. A walk ends at code that has no unwind
 * tables, or tables that lead to memory that can't be read. */
#ifndef CAPTURE_PLATFORM_UNWIND_H
#define CAPTURE_PLATFORM_UNWIND_H

#include "format/base.h"

/* A function that is running. `pc` is where it goes on, so the byte before lies within it. */
struct place {
    uintptr_t pc, sp, fp;
};

/* The place of the function that this is inlined into. It holds until that returns. */
static ALWAYS_INLINE struct place unwind_here(void) {
    struct place place = {0, 0, 0};
#if defined(__x86_64__)
    __asm__ volatile("movq %%rbp, %2\n\tmovq %%rsp, %1\n\tleaq 0(%%rip), %0"
                     : "=r"(place.pc), "=r"(place.sp), "=r"(place.fp));
#elif defined(__aarch64__)
    __asm__ volatile("mov %2, x29\n\tmov %1, sp\n\tadr %0, . + 4"
                     : "=r"(place.pc), "=r"(place.sp), "=r"(place.fp)
                     :
                     : "x30"); /* so that the return address has been saved by now */
#endif
    return place;
}

/* Gives return addresses from `first` outwards, and returns how many: at least that one. The sum of
 * the identities of their modules tells them from the same addresses in other libraries. */
size_t unwind_stack(uintptr_t first, uintptr_t *frames, size_t most, uint64_t *identities);

enum unwind_result { UNWIND_STEPPED, UNWIND_ENDED, UNWIND_IN_HANDLER };

/* Moves to the caller, unless that is the kernel calling a signal handler. Sets `identity` to that
 * of the module that it leaves. */
enum unwind_result unwind_step(struct place *place, uint64_t *identity);

#endif

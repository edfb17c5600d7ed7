/* Takes one stack, through a static function and an inlined one. A comment marks each line that the
 * test expects. */
#include <proflua.h>

#ifndef VERSION
#define VERSION 1
#endif

static volatile int calls;

static inline __attribute__((always_inline)) void inlined(void) {
    PROF_ERROR("test", "here"); /* @inlined */
    calls++;
}

static __attribute__((noinline)) void hidden(void) {
    inlined(); /* @hidden */
    calls += VERSION;
}

__attribute__((noinline)) void exported(void) {
    hidden(); /* @exported */
    calls++;
    hidden(); /* @again */
    calls++;
}

int main(void) { /* @start */
    exported();  /* @main */
    return calls < 0;
}

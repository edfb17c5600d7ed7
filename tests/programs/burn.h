/* Uses a known amount of CPU time, however busy the machine is. */
#ifndef TESTS_PROGRAMS_BURN_H
#define TESTS_PROGRAMS_BURN_H

#include <time.h>

static inline long thread_cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

__attribute__((noinline, unused)) static void burn(long milliseconds) {
    for (long until = thread_cpu_us() + milliseconds * 1000; thread_cpu_us() < until;)
        for (int i = 0; i < 100000; i++) __asm__ volatile("");
}

#endif

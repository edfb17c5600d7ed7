/* A plug-in whose builds have their code at the same offsets, but frames of different sizes. */
#include <stdint.h>

#ifndef ROOM
#define ROOM 200
#endif
#ifndef INNER
#define INNER inner
#endif

__attribute__((noinline)) static uint64_t INNER(uint64_t (*function)(void)) {
    volatile char room[ROOM];
    room[0] = 0;
    uint64_t result = function();
    return result + (uint64_t)room[0];
}

uint64_t pass_on(uint64_t (*function)(void));

uint64_t pass_on(uint64_t (*function)(void)) {
    volatile uint64_t result = INNER(function);
    return result;
}

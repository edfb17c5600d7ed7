/* A second unit, with its own copy of the types. */
#include "types.h"

int damage;

void hit_elsewhere(void) {
    PROF_EVENT(hit, 7, 0.25, "elf", 0);
}

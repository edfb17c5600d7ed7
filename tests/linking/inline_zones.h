/* An inline function that two translation units share. */
#ifndef TESTS_LINKING_INLINE_ZONES_H
#define TESTS_LINKING_INLINE_ZONES_H

#include <proflua.h>

__attribute__((always_inline)) inline void shared_inline() {
    PROF_ZONE("first");
    PROF_ZONE("second");
    PROF_ZONE("third");
}

void other_unit();

#endif

// A zone comes before the shared header here, so the macros have counted further than in the
// other unit when they reach it.
#include <proflua.h>

static void earlier() {
    PROF_ZONE("earlier");
}

#include "inline_zones.h"

void other_unit() {
    earlier();
    shared_inline();
}

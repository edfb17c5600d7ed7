// Zones in what only C++ has.
#include "inline_zones.h"

namespace {

struct Static {
    Static() {
        PROF_ZONE("constructor");
    }
    ~Static() {
        PROF_ZONE("destructor");
    }
};

Static global;

template <typename Number> Number twice(Number number) {
    PROF_FUNCTION();
    PROF_VALUE(sizeof number);
    return number + number;
}

void thrower() {
    PROF_ZONE("thrower");
    PROF_ZONE_NAMED("unwound");
    throw 1;
}

} // namespace

int main() {
    PROF_FUNCTION();
    shared_inline();
    other_unit();
    try {
        thrower();
    } catch (int) {
        PROF_ZONE("caught");
    }
    auto lambda = [] {
        PROF_ZONE("lambda");
        return twice(0) + twice(0.0);
    };
    return static_cast<int>(lambda());
}

// Tracy's names for threads, which programs call with or without TRACY_ENABLE.
//
// SPDX-License-Identifier: MIT
#ifndef PROFLUA_TRACY_COMMON_TRACYSYSTEM_HPP
#define PROFLUA_TRACY_COMMON_TRACYSYSTEM_HPP

#include "../mapping.h"

namespace tracy {

static inline void SetThreadName(const char *name) {
    PROF_TRACY_OR_(prof_thread_name(name), (void)name);
}

static inline void SetThreadNameWithHint(const char *name, int32_t) {
    SetThreadName(name);
}

} // namespace tracy

#endif

// The variable that Tracy's zone macros declare.
//
// SPDX-License-Identifier: MIT
#ifndef PROFLUA_TRACY_CLIENT_TRACYSCOPED_HPP
#define PROFLUA_TRACY_CLIENT_TRACYSCOPED_HPP

#include "TracyProfiler.hpp"

#ifdef PROF_TRACY_IS_ON_
namespace tracy {

struct began_ {
    int value;
};

constexpr const char *either_(const char *name, const char *function) {
    return name ? name : function;
}

class ScopedZone {
  public:
    explicit ScopedZone(began_ began) : began_zone_(began.value != 0) {}

    explicit ScopedZone(const SourceLocationData *at, bool active = true)
        : ScopedZone(at, 0, active) {}
    ScopedZone(const SourceLocationData *at, int depth, bool active = true)
        : began_zone_(active && prof_tracy_begin_(prof_tracy_place_(at->line, at->file, SIZE_MAX,
                                                                    at->function, SIZE_MAX,
                                                                    at->name, SIZE_MAX, at->color),
                                                  depth)) {}

    // The name may differ on every call, so it is no part of the site.
    ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t size, uint32_t color, int depth,
               bool active = true)
        : began_zone_(active && prof_tracy_begin_(prof_tracy_place_(line, file, file_size, function,
                                                                    function_size, nullptr, 0, 0),
                                                  depth)) {
        if (name && size) Name(name, size);
        Color(color);
    }
    ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t size, uint32_t color,
               bool active = true)
        : ScopedZone(line, file, file_size, function, function_size, name, size, color, 0, active) {
    }
    ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t size, int depth, bool active = true)
        : ScopedZone(line, file, file_size, function, function_size, name, size, 0, depth, active) {
    }
    ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t size, bool active = true)
        : ScopedZone(line, file, file_size, function, function_size, name, size, 0, 0, active) {}

    ScopedZone(const ScopedZone &) = delete;
    ScopedZone &operator=(const ScopedZone &) = delete;

    __attribute__((always_inline)) ~ScopedZone() {
        if (began_zone_) PROF_END();
    }

    void Text(const char *text, size_t size) {
        if (began_zone_) prof_tracy_text_abi1(text, size);
    }
    void Name(const char *text, size_t size) {
        if (began_zone_) prof_rename(text, size);
    }
    void Color(uint32_t color) {
        if (began_zone_) prof_color(color);
    }
    void Value(uint64_t value) {
        if (began_zone_) prof_value(static_cast<int64_t>(value));
    }
    bool IsActive() const {
        return began_zone_ && prof_is_recording();
    }
    bool has_begun_() const {
        return began_zone_;
    }

  private:
    const bool began_zone_;
};

} // namespace tracy
#endif

#endif

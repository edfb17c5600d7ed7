/* The few operations that Tracy's C and C++ macros are all written in. Without TRACY_ENABLE, each
 * drops its arguments unread, since they may name what exists only with it.
 *
 * SPDX-License-Identifier: MIT */
#ifndef PROFLUA_TRACY_MAPPING_H
#define PROFLUA_TRACY_MAPPING_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifndef TracyFunction
#define TracyFunction __func__
#endif
#ifndef TracyFile
#define TracyFile __FILE__
#endif
#ifndef TracyLine
#define TracyLine __LINE__
#endif
#ifndef TRACY_CALLSTACK
#define TRACY_CALLSTACK 0
#endif
#ifndef TracyConcat
#define TracyConcat(a, b) TracyConcatIndirect(a, b)
#define TracyConcatIndirect(a, b) a##b
#endif

#if defined(TRACY_ENABLE) && !defined(PROFLUA_DISABLE)
#define PROF_TRACY_IS_ON_ 1

#include "../locks.h"
#include "support.h"

#ifdef TRACY_NO_CALLSTACK
#define PROF_TRACY_STACK_(depth) ((void)(depth), 0u)
#else
#define PROF_TRACY_STACK_(depth) ((depth) > 0 ? PROF_WITH_STACK_ : 0u)
#endif

#define PROF_TRACY_(...) __VA_ARGS__
#define PROF_TRACY_OR_(on, off) on
#define PROF_TRACY_SITE_(channel, name, color)                                                     \
    static struct prof_site_ prof_here_ = {name,                                                   \
                                           TracyFile,                                              \
                                           TracyFunction,                                          \
                                           channel,                                                \
                                           (uint32_t)TracyLine,                                    \
                                           (uint32_t)(color),                                      \
                                           &prof_unknown_abi1}
/* An expression, as Tracy's macros are. */
#define PROF_TRACY_ON_(channel, ...)                                                               \
    __extension__({                                                                                \
        PROF_TRACY_SITE_(channel, "", 0);                                                          \
        if (prof_is_wanted_(&prof_here_)) {                                                        \
            __VA_ARGS__;                                                                           \
            prof_stay_();                                                                          \
        }                                                                                          \
    })
#define PROF_TRACY_IF_(call) (PROF_FAST_(prof_gate_() == PROF_DORMANT_) ? (void)0 : (call))
/* Gives whether it began a zone. A stack taken here has no frame of these headers. */
#define PROF_TRACY_BEGIN_(name, color, depth, active, begin)                                       \
    __extension__({                                                                                \
        PROF_TRACY_SITE_(PROF_CHANNEL, name, color);                                               \
        const uint32_t prof_gate_now_ = prof_gate_();                                              \
        const int prof_began_ = !PROF_FAST_(prof_gate_now_ == PROF_DORMANT_) && (active);          \
        if (prof_began_) {                                                                         \
            begin;                                                                                 \
            if (PROF_TRACY_STACK_(depth)) prof_stack();                                            \
        }                                                                                          \
        prof_began_;                                                                               \
    })
#define PROF_TRACY_ZONE_(name, color, depth, active)                                               \
    PROF_TRACY_BEGIN_(name, color, depth, active, prof_begin_(&prof_here_))

/* A zone without a name is called after its function. */
PROF_INLINE_ struct prof_site_ *prof_tracy_place_(uint32_t line, const char *file,
                                                  size_t file_length, const char *func,
                                                  size_t func_length, const char *name,
                                                  size_t name_length, uint32_t color) {
    const int is_named = name && name_length;
    const struct prof_place_ place = {
        {is_named ? name : func, is_named ? name_length : func_length},
        {file, file_length},
        {func, func_length},
        {PROF_CHANNEL, sizeof PROF_CHANNEL - 1},
        line,
        color};
    return PROF_FAST_(prof_gate_() == PROF_DORMANT_) ? NULL : prof_place_abi1(&place);
}

PROF_INLINE_ int prof_tracy_begin_(struct prof_site_ *site, int depth) {
    const int began = site && prof_enter_(site);
    if (began && PROF_TRACY_STACK_(depth)) prof_stack();
    return began;
}

PROF_INLINE_ void prof_tracy_image_(const void *pixels, unsigned width, unsigned height,
                                    unsigned frames_ago, int is_flipped) {
    const ptrdiff_t row = (ptrdiff_t)width * 4;
    if (is_flipped && pixels && height)
        prof_image((const char *)pixels + row * (height - 1), width, height, -row, frames_ago);
    else
        prof_image(pixels, width, height, 0, frames_ago);
}

#else

#define PROF_TRACY_(...)
#define PROF_TRACY_OR_(on, off) off
#define PROF_TRACY_ON_(channel, ...) ((void)0)
#define PROF_TRACY_IF_(call) ((void)0)

#endif

#define PROF_TRACY_IMAGE_(pixels, width, height, offset, flip)                                     \
    PROF_TRACY_IF_(prof_tracy_image_(pixels, (unsigned)(width), (unsigned)(height),                \
                                     (unsigned)(offset), !!(flip)))
#define PROF_TRACY_PLOT_(name, value)                                                              \
    PROF_TRACY_ON_(PROF_CHANNEL, prof_tracy_plot_abi1(&prof_here_, name, (double)(value)))
#define PROF_TRACY_MESSAGE_(text, size, color, depth)                                              \
    PROF_TRACY_ON_(PROF_CHANNEL,                                                                   \
                   prof_message_abi1(&prof_here_, PROF_INFO | PROF_TRACY_STACK_(depth),            \
                                     (uint32_t)(color), text, (size_t)(size)))
#define PROF_TRACY_MEMORY_(kind, pointer, size)                                                    \
    PROF_TRACY_ON_("memory", prof_memory_(prof_state_(&prof_here_), &prof_here_, kind,             \
                                          (uintptr_t)(pointer), (uint64_t)(size), 0))
/* Tracy's pools are named by pointers, which need not be literals. */
#define PROF_TRACY_POOL_(kind, pointer, size, pool)                                                \
    PROF_TRACY_ON_("memory", prof_memory_abi1(&prof_here_, kind, pool, (uintptr_t)(pointer),       \
                                              (uint64_t)(size)))
#define PROF_TRACY_ALLOC_(depth) (PROF_ALLOC_ | PROF_TRACY_STACK_(depth))
/* What only an ignored argument uses still counts as used. */
#define PROF_TRACY_SKIP_(value) ((void)(0 && (value)))
#define PROF_TRACY_FREE_(depth) (PROF_TRACY_SKIP_(depth), PROF_FREE_)
#define PROF_TRACY_FIBER_(name) PROF_TRACY_IF_(prof_fiber_enter((uintptr_t)(name), name))

#endif

/* Tracy's C macros, recorded by proflua. docs/tracy.md says what each becomes.
 * Programs often write these statements without a semicolon, so each brings its own.
 *
 * SPDX-License-Identifier: MIT */
#ifndef PROFLUA_TRACY_TRACYC_H
#define PROFLUA_TRACY_TRACYC_H

#include "../mapping.h"

enum TracyPlotFormatEnum {
    TracyPlotFormatNumber,
    TracyPlotFormatMemory,
    TracyPlotFormatPercentage,
    TracyPlotFormatWatt
};

typedef struct prof_tracy_lock_ *TracyCLockCtx, *TracyCSharedLockCtx;

#ifdef PROF_TRACY_IS_ON_

typedef struct ___tracy_c_zone_context {
    uint32_t id;
    int32_t active;
} TracyCZoneCtx;

struct ___tracy_source_location_data {
    const char *name, *function, *file;
    uint32_t line, color;
};

/* The functions that programs call when they make source locations of their own. */

PROF_INLINE_ TracyCZoneCtx prof_tracy_context_(int began) {
    const TracyCZoneCtx zone = {0, began};
    return zone;
}

PROF_INLINE_ TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t location, int depth,
                                                                    int active) {
    return prof_tracy_context_(active &&
                               prof_tracy_begin_((struct prof_site_ *)(uintptr_t)location, depth));
}

PROF_INLINE_ TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t location, int active) {
    return ___tracy_emit_zone_begin_alloc_callstack(location, 0, active);
}

PROF_INLINE_ TracyCZoneCtx ___tracy_emit_zone_begin_callstack(
    const struct ___tracy_source_location_data *at, int depth, int active) {
    return prof_tracy_context_(
        active && prof_tracy_begin_(prof_tracy_place_(at->line, at->file, SIZE_MAX, at->function,
                                                      SIZE_MAX, at->name, SIZE_MAX, at->color),
                                    depth));
}

PROF_INLINE_ TracyCZoneCtx ___tracy_emit_zone_begin(const struct ___tracy_source_location_data *at,
                                                    int active) {
    return ___tracy_emit_zone_begin_callstack(at, 0, active);
}

PROF_INLINE_ void ___tracy_emit_zone_end(TracyCZoneCtx zone) {
    if (zone.active) PROF_END();
}

PROF_INLINE_ void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t size) {
    if (zone.active) prof_tracy_text_abi1(text, size);
}

PROF_INLINE_ void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t size) {
    if (zone.active) prof_rename(text, size);
}

PROF_INLINE_ void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t color) {
    if (zone.active) prof_color(color);
}

PROF_INLINE_ void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value) {
    if (zone.active) prof_value((int64_t)value);
}

/* Older releases of Tracy have no colour at the end of these two. */
#define ___tracy_alloc_srcloc(...) PROF_TRACY_UNNAMED_(__VA_ARGS__, 0, 0)
#define ___tracy_alloc_srcloc_name(...) PROF_TRACY_LOCATION_(__VA_ARGS__, 0, 0)
#define PROF_TRACY_UNNAMED_(line, file, file_size, func, func_size, color, ...)                    \
    PROF_TRACY_LOCATION_(line, file, file_size, func, func_size, NULL, 0, color, 0)
#define PROF_TRACY_LOCATION_(line, file, file_size, func, func_size, name, size, color, ...)       \
    ((uint64_t)(uintptr_t)prof_tracy_place_(line, file, file_size, func, func_size, name, size,    \
                                            color))

#define ___tracy_startup_profiler() ((void)0)
#define ___tracy_shutdown_profiler() prof_flush()
#define ___tracy_get_time() prof_monotonic_ns()

#else

typedef const void *TracyCZoneCtx;

#endif

#define TracyCZoneNCS(zone, name, color, depth, active)                                            \
    PROF_TRACY_(TracyCZoneCtx zone =                                                               \
                    prof_tracy_context_(PROF_TRACY_ZONE_(name, color, depth, active));)
#define TracyCZoneNS(zone, name, depth, active) TracyCZoneNCS(zone, name, 0, depth, active)
#define TracyCZoneCS(zone, color, depth, active)                                                   \
    TracyCZoneNCS(zone, TracyFunction, color, depth, active)
#define TracyCZoneS(zone, depth, active) TracyCZoneCS(zone, 0, depth, active)
#define TracyCZoneNC(zone, name, color, active)                                                    \
    TracyCZoneNCS(zone, name, color, TRACY_CALLSTACK, active)
#define TracyCZoneN(zone, name, active) TracyCZoneNC(zone, name, 0, active)
#define TracyCZoneC(zone, color, active) TracyCZoneNC(zone, TracyFunction, color, active)
#define TracyCZone(zone, active) TracyCZoneC(zone, 0, active)
#define TracyCZoneEnd(zone) PROF_TRACY_(___tracy_emit_zone_end(zone));
#define TracyCZoneText(zone, text, size) PROF_TRACY_IF_(___tracy_emit_zone_text(zone, text, size));
#define TracyCZoneName(zone, text, size) PROF_TRACY_IF_(___tracy_emit_zone_name(zone, text, size));
#define TracyCZoneColor(zone, color) PROF_TRACY_IF_(___tracy_emit_zone_color(zone, color));
#define TracyCZoneValue(zone, value) PROF_TRACY_IF_(___tracy_emit_zone_value(zone, value));

#define TracyCFrameMark PROF_TRACY_IF_(prof_frame());
#define TracyCFrameMarkNamed(name) PROF_TRACY_IF_(prof_frame_mark(name));
#define TracyCFrameMarkStart(name) PROF_TRACY_IF_(prof_frame_begin(name));
#define TracyCFrameMarkEnd(name) PROF_TRACY_IF_(prof_frame_end(name));
#define TracyCFrameImage(pixels, width, height, offset, flip)                                      \
    PROF_TRACY_IMAGE_(pixels, width, height, offset, flip);

#define TracyCPlot(name, value) PROF_TRACY_PLOT_(name, value);

#define TracyCMessageCS(text, size, color, depth) PROF_TRACY_MESSAGE_(text, size, color, depth);
#define TracyCMessageS(text, size, depth) TracyCMessageCS(text, size, 0, depth)
#define TracyCMessageLS(text, depth) TracyCMessageCS(text, SIZE_MAX, 0, depth)
#define TracyCMessageLCS(text, color, depth) TracyCMessageCS(text, SIZE_MAX, color, depth)
#define TracyCMessage(text, size) TracyCMessageS(text, size, TRACY_CALLSTACK)
#define TracyCMessageL(text) TracyCMessageLS(text, TRACY_CALLSTACK)
#define TracyCMessageC(text, size, color) TracyCMessageCS(text, size, color, TRACY_CALLSTACK)
#define TracyCMessageLC(text, color) TracyCMessageLCS(text, color, TRACY_CALLSTACK)
#define TracyCAppInfo(text, size) PROF_TRACY_(prof_tracy_app_info_abi1(text, (size_t)(size)));

#define TracyCAllocS(pointer, size, depth)                                                         \
    PROF_TRACY_MEMORY_(PROF_TRACY_ALLOC_(depth), pointer, size);
#define TracyCAllocNS(pointer, size, depth, pool)                                                  \
    PROF_TRACY_POOL_(PROF_TRACY_ALLOC_(depth), pointer, size, pool);
#define TracyCAlloc(pointer, size) TracyCAllocS(pointer, size, TRACY_CALLSTACK)
#define TracyCAllocN(pointer, size, pool) TracyCAllocNS(pointer, size, TRACY_CALLSTACK, pool)
#define TracyCFreeS(pointer, depth) PROF_TRACY_MEMORY_(PROF_TRACY_FREE_(depth), pointer, 0);
#define TracyCFreeNS(pointer, depth, pool)                                                         \
    PROF_TRACY_POOL_(PROF_TRACY_FREE_(depth), pointer, 0, pool);
#define TracyCFree(pointer) TracyCFreeS(pointer, TRACY_CALLSTACK)
#define TracyCFreeN(pointer, pool) TracyCFreeNS(pointer, TRACY_CALLSTACK, pool)
#define TracyCMemoryDiscardS(pool, depth)                                                          \
    PROF_TRACY_POOL_((PROF_TRACY_SKIP_(depth), PROF_DISCARD_), 0, 0, pool);
#define TracyCMemoryDiscard(pool) TracyCMemoryDiscardS(pool, 0)

/* Recording is safe at any time in a process's life, so the secure forms are the same. */
#define TracyCSecureAlloc(...) TracyCAlloc(__VA_ARGS__)
#define TracyCSecureAllocS(...) TracyCAllocS(__VA_ARGS__)
#define TracyCSecureAllocN(...) TracyCAllocN(__VA_ARGS__)
#define TracyCSecureAllocNS(...) TracyCAllocNS(__VA_ARGS__)
#define TracyCSecureFree(...) TracyCFree(__VA_ARGS__)
#define TracyCSecureFreeS(...) TracyCFreeS(__VA_ARGS__)
#define TracyCSecureFreeN(...) TracyCFreeN(__VA_ARGS__)
#define TracyCSecureFreeNS(...) TracyCFreeNS(__VA_ARGS__)
#define TracyCSecureMemoryDiscard(...) TracyCMemoryDiscard(__VA_ARGS__)
#define TracyCSecureMemoryDiscardS(...) TracyCMemoryDiscardS(__VA_ARGS__)

#define TracyCFiberEnter(name) PROF_TRACY_FIBER_(name);
#define TracyCFiberLeave PROF_TRACY_IF_(prof_fiber_leave());

#define TracyCPlotF(name, value) TracyCPlot(name, value)
#define TracyCPlotI(name, value) TracyCPlot(name, value)
#define TracyCPlotConfig(name, format, step, fill, color)                                          \
    PROF_TRACY_((PROF_TRACY_SKIP_(step), PROF_TRACY_SKIP_(fill), PROF_TRACY_SKIP_(color),          \
                 prof_tracy_plot_format_abi1(name, (int)(format))));

#define PROF_TRACY_LOCK_(lock, kind)                                                               \
    PROF_TRACY_ON_("locks", prof_tracy_lock_abi1(&prof_here_, kind, lock))
/* Its value tells the program to report the acquisition too. */
#define PROF_TRACY_WAIT_(lock, shared)                                                             \
    PROF_TRACY_(__extension__({                                                                    \
        PROF_TRACY_LOCK_(lock, PROF_WAIT_ | (shared));                                             \
        1;                                                                                         \
    }))
#define PROF_TRACY_TRIED_(lock, acquired, shared)                                                  \
    PROF_TRACY_LOCK_(lock, (acquired) ? PROF_ACQUIRED_ | (shared) : (unsigned)PROF_ABANDONED_)
#define TracyCLockAnnounce(lock) PROF_TRACY_((lock) = prof_tracy_lock_new_abi1(#lock));
#define TracyCLockTerminate(lock) PROF_TRACY_(prof_tracy_lock_free_abi1(lock));
#define TracyCLockCustomName(lock, name, size)                                                     \
    PROF_TRACY_(prof_tracy_lock_name_abi1(lock, name, size));
#define TracyCLockBeforeLock(lock) PROF_TRACY_WAIT_(lock, 0);
#define TracyCLockAfterLock(lock) PROF_TRACY_LOCK_(lock, PROF_ACQUIRED_);
#define TracyCLockAfterTryLock(lock, acquired) PROF_TRACY_TRIED_(lock, acquired, 0);
#define TracyCLockAfterUnlock(lock) PROF_TRACY_LOCK_(lock, PROF_RELEASED_);
#define TracyCLockMark(lock) PROF_TRACY_((void)(lock));

#define TracyCSharedLockAnnounce(...) TracyCLockAnnounce(__VA_ARGS__)
#define TracyCSharedLockTerminate(...) TracyCLockTerminate(__VA_ARGS__)
#define TracyCSharedLockCustomName(...) TracyCLockCustomName(__VA_ARGS__)
#define TracyCSharedLockBeforeLock(...) TracyCLockBeforeLock(__VA_ARGS__)
#define TracyCSharedLockAfterLock(...) TracyCLockAfterLock(__VA_ARGS__)
#define TracyCSharedLockAfterTryLock(...) TracyCLockAfterTryLock(__VA_ARGS__)
#define TracyCSharedLockAfterUnlock(...) TracyCLockAfterUnlock(__VA_ARGS__)
#define TracyCSharedLockMark(...) TracyCLockMark(__VA_ARGS__)
#define TracyCSharedLockBeforeSharedLock(lock) PROF_TRACY_WAIT_(lock, PROF_SHARED_);
#define TracyCSharedLockAfterSharedLock(lock) PROF_TRACY_LOCK_(lock, PROF_ACQUIRED_ | PROF_SHARED_);
#define TracyCSharedLockAfterTrySharedLock(lock, acquired)                                         \
    PROF_TRACY_TRIED_(lock, acquired, PROF_SHARED_);
#define TracyCSharedLockAfterSharedUnlock(lock) TracyCLockAfterUnlock(lock)

#define TracyCSetThreadName(name) PROF_TRACY_(prof_thread_name(name));
#define TracyCIsConnected PROF_TRACY_OR_(prof_is_recording(), 0)
#define TracyCIsStarted PROF_TRACY_OR_(1, 0)

#endif

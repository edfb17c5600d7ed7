// Tracy's C++ macros, recorded by proflua. docs/tracy.md says what each becomes.
//
// SPDX-License-Identifier: MIT
#ifndef PROFLUA_TRACY_TRACY_HPP
#define PROFLUA_TRACY_TRACY_HPP

#include "../common/TracyColor.hpp"
#include "../common/TracySystem.hpp"
#include "../mapping.h"

#ifdef PROF_TRACY_IS_ON_
#include "../client/TracyLock.hpp"
#include "../client/TracyProfiler.hpp"
#include "../client/TracyScoped.hpp"
#endif

#define ZoneNamedNCS(zone, name, color, depth, active)                                             \
    PROF_TRACY_(::tracy::ScopedZone zone(::tracy::began_{                                          \
        PROF_TRACY_ZONE_(::tracy::either_(name, TracyFunction), color, depth, active)}))
#define ZoneNamedNS(zone, name, depth, active) ZoneNamedNCS(zone, name, 0, depth, active)
#define ZoneNamedCS(zone, color, depth, active) ZoneNamedNCS(zone, nullptr, color, depth, active)
#define ZoneNamedS(zone, depth, active) ZoneNamedNCS(zone, nullptr, 0, depth, active)
#define ZoneNamedNC(zone, name, color, active)                                                     \
    ZoneNamedNCS(zone, name, color, TRACY_CALLSTACK, active)
#define ZoneNamedN(zone, name, active) ZoneNamedNC(zone, name, 0, active)
#define ZoneNamedC(zone, color, active) ZoneNamedNC(zone, nullptr, color, active)
#define ZoneNamed(zone, active) ZoneNamedNC(zone, nullptr, 0, active)

// Every site is copied when it is first reached, so only a name that varies needs more.
#define PROF_TRACY_TRANSIENT_(zone, name, color, depth, active)                                    \
    PROF_TRACY_(::tracy::ScopedZone zone(::tracy::began_{PROF_TRACY_BEGIN_(                        \
        TracyFunction, color, depth, active, prof_begin_abi1(&prof_here_, name))}))
#define ZoneTransient(zone, active) ZoneNamed(zone, active)
#define ZoneTransientS(zone, depth, active) ZoneNamedS(zone, depth, active)
#define ZoneTransientNS(zone, name, depth, active)                                                 \
    PROF_TRACY_TRANSIENT_(zone, name, 0, depth, active)
#define ZoneTransientN(zone, name, active) ZoneTransientNS(zone, name, TRACY_CALLSTACK, active)
#define ZoneTransientNC(zone, name, color, active)                                                 \
    PROF_TRACY_(ZoneTransientN(zone, name, active); ZoneColorV(zone, color))

// Programs refer to the variable by this name, and an inner one hides an outer one on purpose.
// clang-format off
#define ZoneScopedNCS(name, color, depth)                                                          \
    PROF_TRACY_(_Pragma("GCC diagnostic push")                                                     \
                _Pragma("GCC diagnostic ignored \"-Wshadow\"")                                     \
                ZoneNamedNCS(___tracy_scoped_zone, name, color, depth, true);                      \
                _Pragma("GCC diagnostic pop"))
// clang-format on
#define ZoneScopedNS(name, depth) ZoneScopedNCS(name, 0, depth)
#define ZoneScopedCS(color, depth) ZoneScopedNCS(nullptr, color, depth)
#define ZoneScopedS(depth) ZoneScopedNCS(nullptr, 0, depth)
#define ZoneScopedNC(name, color) ZoneScopedNCS(name, color, TRACY_CALLSTACK)
#define ZoneScopedN(name) ZoneScopedNC(name, 0)
#define ZoneScopedC(color) ZoneScopedNC(nullptr, color)
#define ZoneScoped ZoneScopedNC(nullptr, 0)

#define PROF_TRACY_NOTE_(zone, ...) PROF_TRACY_(((zone).has_begun_() ? __VA_ARGS__ : (void)0))
#define ZoneTextV(zone, text, size) PROF_TRACY_NOTE_(zone, (zone).Text(text, size))
#define ZoneTextVF(zone, ...) PROF_TRACY_NOTE_(zone, prof_textf(__VA_ARGS__))
#define ZoneNameV(zone, text, size) PROF_TRACY_NOTE_(zone, (zone).Name(text, size))
#define ZoneNameVF(zone, ...) PROF_TRACY_NOTE_(zone, prof_tracy_rename_abi1(__VA_ARGS__))
#define ZoneColorV(zone, color) PROF_TRACY_NOTE_(zone, (zone).Color(color))
#define ZoneValueV(zone, value) PROF_TRACY_NOTE_(zone, (zone).Value(value))
#define ZoneIsActiveV(zone) PROF_TRACY_OR_((zone).IsActive(), false)
#define ZoneText(text, size) ZoneTextV(___tracy_scoped_zone, text, size)
#define ZoneTextF(...) ZoneTextVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneName(text, size) ZoneNameV(___tracy_scoped_zone, text, size)
#define ZoneNameF(...) ZoneNameVF(___tracy_scoped_zone, __VA_ARGS__)
#define ZoneColor(color) ZoneColorV(___tracy_scoped_zone, color)
#define ZoneValue(value) ZoneValueV(___tracy_scoped_zone, value)
#define ZoneIsActive ZoneIsActiveV(___tracy_scoped_zone)

#define FrameMark PROF_TRACY_IF_(prof_frame())
#define FrameMarkNamed(name) PROF_TRACY_IF_(prof_frame_mark(name))
#define FrameMarkStart(name) PROF_TRACY_IF_(prof_frame_begin(name))
#define FrameMarkEnd(name) PROF_TRACY_IF_(prof_frame_end(name))
#define FrameImage(pixels, width, height, offset, flip)                                            \
    PROF_TRACY_IMAGE_(pixels, width, height, offset, flip)

#define TracyPlot(name, value) PROF_TRACY_PLOT_(name, value)

#define TracyMessageCS(text, size, color, depth) PROF_TRACY_MESSAGE_(text, size, color, depth)
#define TracyMessageS(text, size, depth) TracyMessageCS(text, size, 0, depth)
#define TracyMessageLS(text, depth) TracyMessageCS(text, SIZE_MAX, 0, depth)
#define TracyMessageLCS(text, color, depth) TracyMessageCS(text, SIZE_MAX, color, depth)
#define TracyMessage(text, size) TracyMessageS(text, size, TRACY_CALLSTACK)
#define TracyMessageL(text) TracyMessageLS(text, TRACY_CALLSTACK)
#define TracyMessageC(text, size, color) TracyMessageCS(text, size, color, TRACY_CALLSTACK)
#define TracyMessageLC(text, color) TracyMessageLCS(text, color, TRACY_CALLSTACK)
#define TracyAppInfo(text, size) PROF_TRACY_(prof_tracy_app_info_abi1(text, (size_t)(size)))

#define TracyAllocS(pointer, size, depth)                                                          \
    PROF_TRACY_MEMORY_(PROF_TRACY_ALLOC_(depth), pointer, size)
#define TracyAllocNS(pointer, size, depth, pool)                                                   \
    PROF_TRACY_POOL_(PROF_TRACY_ALLOC_(depth), pointer, size, pool)
#define TracyAlloc(pointer, size) TracyAllocS(pointer, size, TRACY_CALLSTACK)
#define TracyAllocN(pointer, size, pool) TracyAllocNS(pointer, size, TRACY_CALLSTACK, pool)
#define TracyFreeS(pointer, depth) PROF_TRACY_MEMORY_(PROF_TRACY_FREE_(depth), pointer, 0)
#define TracyFreeNS(pointer, depth, pool)                                                          \
    PROF_TRACY_POOL_(PROF_TRACY_FREE_(depth), pointer, 0, pool)
#define TracyFree(pointer) TracyFreeS(pointer, TRACY_CALLSTACK)
#define TracyFreeN(pointer, pool) TracyFreeNS(pointer, TRACY_CALLSTACK, pool)
#define TracyMemoryDiscardS(pool, depth)                                                           \
    PROF_TRACY_POOL_((PROF_TRACY_SKIP_(depth), PROF_DISCARD_), 0, 0, pool)
#define TracyMemoryDiscard(pool) TracyMemoryDiscardS(pool, 0)

// Recording is safe at any time in a process's life, so the secure forms are the same.
#define TracySecureAlloc(...) TracyAlloc(__VA_ARGS__)
#define TracySecureAllocS(...) TracyAllocS(__VA_ARGS__)
#define TracySecureAllocN(...) TracyAllocN(__VA_ARGS__)
#define TracySecureAllocNS(...) TracyAllocNS(__VA_ARGS__)
#define TracySecureFree(...) TracyFree(__VA_ARGS__)
#define TracySecureFreeS(...) TracyFreeS(__VA_ARGS__)
#define TracySecureFreeN(...) TracyFreeN(__VA_ARGS__)
#define TracySecureFreeNS(...) TracyFreeNS(__VA_ARGS__)
#define TracySecureMemoryDiscard(...) TracyMemoryDiscard(__VA_ARGS__)
#define TracySecureMemoryDiscardS(...) TracyMemoryDiscardS(__VA_ARGS__)

#define TracyFiberEnter(name) PROF_TRACY_FIBER_(name)
#define TracyFiberLeave PROF_TRACY_IF_(prof_fiber_leave())
#define TracyFiberEnterHint(name, group)                                                           \
    PROF_TRACY_((PROF_TRACY_SKIP_(group), TracyFiberEnter(name)))

// Releases of Tracy differ in how many arguments follow the format.
#define TracyPlotConfig(...) PROF_TRACY_(::tracy::Profiler::ConfigurePlot(__VA_ARGS__))
#define TracyLogString(severity, color, depth, ...)                                                \
    PROF_TRACY_ON_(PROF_CHANNEL, ::tracy::log_(&prof_here_, severity, color, depth, __VA_ARGS__))
#define TracySectionEnter(...) PROF_TRACY_OR_(prof_tracy_section_abi1(__VA_ARGS__), 0u)
#define TracySectionLeave(section) PROF_TRACY_(prof_tracy_section_end_abi1(section))

#define TracyLockableN(type, lock, name)                                                           \
    PROF_TRACY_OR_(::tracy::Lockable<type> lock{name}, type lock)
#define TracyLockable(type, lock) TracyLockableN(type, lock, #lock)
#define LockableBase(type) PROF_TRACY_OR_(::tracy::Lockable<type>, type)
#define TracySharedLockableN(type, lock, name)                                                     \
    PROF_TRACY_OR_(::tracy::SharedLockable<type> lock{name}, type lock)
#define TracySharedLockable(type, lock) TracySharedLockableN(type, lock, #lock)
#define SharedLockableBase(type) PROF_TRACY_OR_(::tracy::SharedLockable<type>, type)
#define LockableName(lock, name, size) PROF_TRACY_((lock).CustomName(name, size))

#define TracyIsConnected PROF_TRACY_OR_((prof_is_recording() != 0), false)
#define TracyIsStarted PROF_TRACY_OR_(true, false)
#define TracySetProgramName(name) PROF_TRACY_(prof_metadata("application", name))

// These have no counterpart.
#define LockMark(lock) ((void)(lock))
#define TracyNoop
#define TracyParameterRegister(...) PROF_TRACY_(::tracy::ignore_(__VA_ARGS__))
#define TracyParameterSetup(...) PROF_TRACY_(::tracy::ignore_(__VA_ARGS__))
#define TracySourceCallbackRegister(...) PROF_TRACY_(::tracy::ignore_(__VA_ARGS__))

#endif

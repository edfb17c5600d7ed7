/* proflua: records zones, frames, allocations, counters, messages and GPU ranges. For C and C++.
 *
 * A program records when PROFLUA_OUTPUT names a file, when `proflua record` starts it, or once it
 * calls prof_start. Otherwise each macro costs one predictable branch and does not evaluate its
 * arguments. With -DPROFLUA_DISABLE nothing is left, and no library is needed.
 *
 * Everything here may be called from any thread, but not from a signal handler. Text is copied
 * before the call returns, up to 1 MiB of it; NULL counts as empty. errno is never changed.
 *
 * SPDX-License-Identifier: MIT */
#ifndef PROFLUA_H
#define PROFLUA_H

#include <stddef.h>
#include <stdint.h>

/* The channel of this file's zones and events. Define it before including this header. */
#ifndef PROF_CHANNEL
#define PROF_CHANNEL "default"
#endif

/* Zones. Names and channels are string literals, except in PROF_BEGIN_NAMED and PROF_ZONE_NAMED. */

/* A zone from here to the end of the scope. Several may share a scope. */
#define PROF_ZONE(name) PROF_ZONE_IN(PROF_CHANNEL, name)
#define PROF_ZONE_IN(channel, name) PROF_SCOPE_("" channel, "" name)
#define PROF_ZONE_NAMED(text) PROF_NAMED_SCOPE_(text)
#define PROF_FUNCTION() PROF_SCOPE_(PROF_CHANNEL, __func__)

/* A zone that PROF_END ends, on the same thread. PROF_NEXT ends one and begins the next. */
#define PROF_BEGIN(name) PROF_BEGIN_IN(PROF_CHANNEL, name)
#define PROF_BEGIN_IN(channel, name) PROF_AT_("" channel, "" name, prof_begin_(gate_, &site_))
#define PROF_BEGIN_NAMED(text) PROF_AT_(PROF_CHANNEL, "", prof_begin_abi1(&site_, text))
#define PROF_NEXT(name) PROF_AT_(PROF_CHANNEL, "" name, prof_next_(gate_, &site_))
#define PROF_END() PROF_IF_(prof_end_(gate_))

/* For the innermost open zone. More text goes on a new line; another value replaces the last.
 * INT64_MIN reads back as no value. */
#define PROF_TEXT(text) PROF_IF_(prof_text(text))
#define PROF_VALUE(integer) PROF_IF_(prof_value((int64_t)(integer)))

/* Frames. One lies between two marks of a set, or between a begin and an end on any threads. */
#define PROF_FRAME() PROF_IF_(prof_frame())
#define PROF_FRAME_MARK(name) PROF_IF_(prof_frame_mark(name))
#define PROF_FRAME_BEGIN(name) PROF_IF_(prof_frame_begin(name))
#define PROF_FRAME_END(name) PROF_IF_(prof_frame_end(name))

/* Up to 63 bytes. It is remembered while dormant, so this one always evaluates its argument. */
#define PROF_THREAD_NAME(text) prof_thread_name(text)

/* Report a block after acquiring it and before releasing it. NULL is ignored. */
#define PROF_ALLOC(pointer, size)                                                                  \
    PROF_AT_(                                                                                      \
        PROF_CHANNEL, "",                                                                          \
        prof_memory_(gate_, &site_, PROF_RECORD_ALLOC_, (uintptr_t)(pointer), (uint64_t)(size)))
#define PROF_FREE(pointer)                                                                         \
    PROF_AT_(PROF_CHANNEL, "",                                                                     \
             prof_memory_(gate_, &site_, PROF_RECORD_FREE_, (uintptr_t)(pointer), 0))

#define PROF_COUNTER(name, number)                                                                 \
    PROF_AT_(PROF_CHANNEL, "", prof_counter_abi1(&site_, name, (double)(number)))
#define PROF_MESSAGE(channel, text) PROF_AT_("" channel, "", prof_message_abi1(&site_, text))
#define PROF_BOOKMARK(text) PROF_IF_(prof_bookmark(text))

#ifdef __cplusplus
extern "C" {
#endif

enum prof_gpu_kind {
    PROF_GPU_RANGE,
    PROF_GPU_KERNEL,
    PROF_GPU_COPY,
    PROF_GPU_MEMSET,
    PROF_GPU_ANNOTATION /* spans other work and the gaps in it, so it is not busy time */
};

/* Names a submitted range until its times are known. It owns nothing. An id of 0 is no range. */
typedef struct prof_gpu_range {
    uint64_t id;
    int64_t submitted;
} prof_gpu_range;

#ifndef PROFLUA_DISABLE
#define PROF_API_(type, name, parameters, nothing)                                                 \
    __attribute__((visibility("default"))) type name parameters;
#else
#define PROF_API_(type, name, parameters, nothing)                                                 \
    static inline type name parameters {                                                           \
        nothing;                                                                                   \
    }
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif

/* The last argument of each declaration is what the function does under PROFLUA_DISABLE. */
// clang-format off

/* Starts recording into `path` (%p is the process id), or with NULL where PROFLUA_OUTPUT says.
 * Returns 0, or an errno after one warning on standard error; EALREADY, silently, if a recording
 * is going on. Under `proflua record` it returns 0, and everything goes to the recorder's file. */
PROF_API_(int, prof_start, (const char *path), return 0)
/* Completes the capture, which exit also does. Recording may be started again. */
PROF_API_(void, prof_stop, (void), return)
/* Returns once all that was recorded is beyond the reach of _exit, exec and SIGKILL. */
PROF_API_(void, prof_flush, (void), return)
PROF_API_(int, prof_is_recording, (void), return 0)

/* The macros as functions, for other languages. They record no source location. */
PROF_API_(void, prof_begin, (const char *name), return)
PROF_API_(void, prof_begin_named, (const char *name, size_t length), return)
PROF_API_(void, prof_next, (const char *name), return)
PROF_API_(void, prof_end, (void), return)
PROF_API_(void, prof_text, (const char *text), return)
PROF_API_(void, prof_value, (int64_t value), return)
PROF_API_(void, prof_frame, (void), return)
PROF_API_(void, prof_frame_mark, (const char *name), return)
PROF_API_(void, prof_frame_begin, (const char *name), return)
PROF_API_(void, prof_frame_end, (const char *name), return)
PROF_API_(void, prof_thread_name, (const char *name), return)
PROF_API_(void, prof_alloc, (uintptr_t address, size_t size), return)
PROF_API_(void, prof_free, (uintptr_t address), return)
PROF_API_(void, prof_counter, (const char *name, double value), return)
PROF_API_(void, prof_message, (const char *channel, const char *text), return)
PROF_API_(void, prof_bookmark, (const char *name), return)

/* A faster zone for other languages, with a source location: register it once, also while
 * dormant, and begin it by its id for as long as the process lives. */
PROF_API_(uint32_t, prof_zone_site, (const char *name, const char *file, const char *func,
                                     uint32_t line, const char *channel), return 0)
PROF_API_(void, prof_begin_site, (uint32_t site), return)

/* GPU ranges, for any API. Declares a queue whose clock has `bits` valid bits (8 to 64), also
 * while dormant. Returns its id, or 0 after a warning. */
PROF_API_(uint32_t, prof_gpu_queue, (const char *api, const char *device, const char *name,
                                     double ns_per_tick, unsigned bits), return 0)
/* Says that the queue's clock read `ticks` when CLOCK_MONOTONIC read `monotonic_ns`. Repeat it
 * every second or so. Without it, the first range is taken to start when it was submitted. */
PROF_API_(void, prof_gpu_calibrate, (uint32_t queue, uint64_t ticks, int64_t monotonic_ns), return)
PROF_API_(int64_t, prof_monotonic_ns, (void), return 0)
/* Records that a range is being submitted. `parent` is the range around it, or NULL. */
PROF_API_(prof_gpu_range, prof_gpu_submit, (uint32_t queue, const char *name,
                                            enum prof_gpu_kind kind, const prof_gpu_range *parent),
          prof_gpu_range none; none.id = 0; none.submitted = 0; return none)
/* Gives a range its times: from any thread, in any order, late or never. */
PROF_API_(void, prof_gpu_resolve, (prof_gpu_range range, uint64_t start_ticks,
                                   uint64_t finish_ticks), return)
// clang-format on

/* ---- The rest is how the macros work. Names ending in _ or _abi1 are not for programs. ---- */

#define PROF_PASTE_(a, b) a##b
#define PROF_JOIN_(a, b) PROF_PASTE_(a, b)
#define PROF_UNIQUE_ PROF_JOIN_(prof_local_, __COUNTER__)

#ifdef PROFLUA_DISABLE
#pragma GCC diagnostic pop

/* Arguments stay in a branch that is never taken, so that what only they use counts as used. */
#define PROF_UNUSED_(value) (0 ? (void)(value) : (void)0)
#define PROF_SCOPE_(channel, name) ((void)0)
#define PROF_NAMED_SCOPE_(text) PROF_UNUSED_(text)
#define PROF_AT_(channel, name, call) call
#define PROF_IF_(call) PROF_UNUSED_(call)
#define prof_begin_(gate, site) ((void)0)
#define prof_next_(gate, site) ((void)0)
#define prof_end_(gate) (void)0
#define prof_begin_abi1(site, text) PROF_UNUSED_(text)
#define prof_memory_(gate, site, kind, address, size) PROF_UNUSED_((address) + (size))
#define prof_counter_abi1(site, name, number) PROF_UNUSED_(prof_counter(name, number))
#define prof_message_abi1(site, text) PROF_UNUSED_(text)
#undef PROF_THREAD_NAME
#define PROF_THREAD_NAME(text) PROF_UNUSED_(text)

#else

/* Inline code is compiled into programs, so these layouts are an ABI. Its number is part of each
 * symbol that depends on them. */
struct prof_site_ {
    const char *name, *file, *func, *channel;
    uint32_t line, id; /* the id is 0 until the site is registered */
};

/* A ring is made of these. A begin is its site's id, an end is 0, and other records have a kind
 * above the low 32 bits. */
struct prof_slot_ {
    uint64_t header;
    int64_t ticks;
};
enum { PROF_RECORD_ALLOC_ = 1, PROF_RECORD_FREE_ };

struct prof_thread_ {
    uint32_t gate;     /* what the gate must read for the rest to hold */
    uint32_t position; /* the next slot */
    uint32_t limit; /* below it there is room for two slots, and for the end of every open zone */
    uint64_t open;  /* a leading 1, then a bit for each open begin: whether it was recorded */
    struct prof_slot_ *slots;
    uint32_t *head;
};

/* The gate reads 0 until the client has looked at its environment, and again after a fork.
 * Past PROF_DORMANT_ it numbers the recordings. */
enum { PROF_DORMANT_ = 1 };

#pragma GCC visibility push(default)
extern const uint32_t *prof_gate_abi1;
extern unsigned char prof_asleep_abi1; /* if set, the gate is dormant: one load says so, not two */
extern __thread struct prof_thread_ prof_thread_abi1 __attribute__((tls_model("initial-exec")));
void prof_begin_abi1(struct prof_site_ *site, const char *name);
void prof_next_abi1(struct prof_site_ *site);
void prof_memory_abi1(struct prof_site_ *site, unsigned kind, uintptr_t address, uint64_t size);
void prof_counter_abi1(struct prof_site_ *site, const char *name, double value);
void prof_message_abi1(struct prof_site_ *site, const char *text);
#pragma GCC visibility pop

#define PROF_INLINE_ static inline __attribute__((always_inline, no_instrument_function, unused))
#define PROF_FAST_(condition) __builtin_expect(!!(condition), 1)

#define PROF_SITE_(site, channel, name)                                                            \
    static struct prof_site_ site = {name, __FILE__, __func__, channel, __LINE__, 0}
#define PROF_IF_(call)                                                                             \
    do {                                                                                           \
        const uint32_t gate_ = prof_gate_();                                                       \
        if (!PROF_FAST_(gate_ == PROF_DORMANT_)) (call);                                           \
    } while (0)
#define PROF_AT_(channel, name, call)                                                              \
    do {                                                                                           \
        PROF_SITE_(site_, channel, name);                                                          \
        const uint32_t gate_ = prof_gate_();                                                       \
        if (!PROF_FAST_(gate_ == PROF_DORMANT_)) (call);                                           \
    } while (0)
/* The site's name must not come from __COUNTER__. In a C++ inline function that name is a symbol,
 * and units that had counted differently would mix up their sites. */
#define PROF_GUARD_(channel, name, entry)                                                          \
    const int PROF_UNIQUE_ __attribute__((cleanup(prof_leave_), unused)) = __extension__({         \
        PROF_SITE_(site_, channel, name);                                                          \
        entry;                                                                                     \
    })
#define PROF_SCOPE_(channel, name) PROF_GUARD_(channel, name, prof_enter_(&site_))
#define PROF_NAMED_SCOPE_(text)                                                                    \
    PROF_GUARD_(PROF_CHANNEL, "",                                                                  \
                PROF_FAST_(prof_gate_() == PROF_DORMANT_) ? 0                                      \
                                                          : (prof_begin_abi1(&site_, text), 1))

PROF_INLINE_ uint32_t prof_gate_(void) {
    if (PROF_FAST_(__atomic_load_n(&prof_asleep_abi1, __ATOMIC_RELAXED))) return PROF_DORMANT_;
    return __atomic_load_n(__atomic_load_n(&prof_gate_abi1, __ATOMIC_RELAXED), __ATOMIC_RELAXED);
}

/* The processor's counter. Where there is none, the client keeps threads off the inline path. */
PROF_INLINE_ int64_t prof_ticks_(void) {
#if defined(__x86_64__)
    return (int64_t)__builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    int64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

/* A processor may read its counter ahead of time, as while it waits for a pointer from another
 * thread. A free would then seem to come before its allocation, so memory events fence first. */
PROF_INLINE_ void prof_fence_(void) {
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    __asm__ volatile("dsb ld\n\tisb" ::: "memory");
#endif
}

/* The writer last read the memory that lies ahead. If its core shares no cache with ours, taking a
 * line back lasts longer than the zones that fill it, so ask early. Past a block it is harmless. */
enum { PROF_AHEAD_ = 1024 };
PROF_INLINE_ void prof_prepare_(uintptr_t address) {
#if defined(__x86_64__)
    __asm__("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch((const void *)address, 1);
#endif
}

PROF_INLINE_ void prof_put_(struct prof_thread_ *thread, uint32_t at, uint64_t header,
                            int64_t ticks) {
    struct prof_slot_ *slot = thread->slots + at;
    slot->header = header;
    slot->ticks = ticks;
}

PROF_INLINE_ void prof_publish_(struct prof_thread_ *thread, uint32_t position) {
    thread->position = position;
    __atomic_store_n(thread->head, position, __ATOMIC_RELEASE);
}

PROF_INLINE_ void prof_begin_(uint32_t gate, struct prof_site_ *site) {
    struct prof_thread_ *thread = &prof_thread_abi1;
    const uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE), at = thread->position;
    if (PROF_FAST_(gate == thread->gate && at < thread->limit && id && !(thread->open >> 63))) {
        prof_prepare_((uintptr_t)(thread->slots + at) + PROF_AHEAD_);
        thread->open = thread->open * 2 + 1;
        prof_put_(thread, at, id, prof_ticks_());
        prof_publish_(thread, at + 1);
    } else {
        prof_begin_abi1(site, "");
    }
}

PROF_INLINE_ void prof_end_(uint32_t gate) {
    struct prof_thread_ *thread = &prof_thread_abi1;
    const uint64_t open = thread->open;
    if (PROF_FAST_(gate == thread->gate && open > 1 && open & 1)) {
        const uint32_t at = thread->position;
        thread->open = open / 2;
        prof_put_(thread, at, 0, prof_ticks_());
        prof_publish_(thread, at + 1);
    } else {
        prof_end();
    }
}

PROF_INLINE_ void prof_next_(uint32_t gate, struct prof_site_ *site) {
    struct prof_thread_ *thread = &prof_thread_abi1;
    const uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE), at = thread->position;
    if (PROF_FAST_(gate == thread->gate && at < thread->limit && id && thread->open > 1 &&
                   thread->open & 1)) {
        const int64_t ticks = prof_ticks_();
        prof_prepare_((uintptr_t)(thread->slots + at) + PROF_AHEAD_);
        prof_put_(thread, at, 0, ticks);
        prof_put_(thread, at + 1, id, ticks);
        prof_publish_(thread, at + 2);
    } else {
        prof_next_abi1(site);
    }
}

PROF_INLINE_ void prof_memory_(uint32_t gate, struct prof_site_ *site, unsigned kind,
                               uintptr_t address, uint64_t size) {
    struct prof_thread_ *thread = &prof_thread_abi1;
    const uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE), at = thread->position;
    if (PROF_FAST_(gate == thread->gate && at < thread->limit && id && address)) {
        prof_prepare_((uintptr_t)(thread->slots + at) + PROF_AHEAD_);
        prof_fence_();
        prof_put_(thread, at, (uint64_t)kind << 32 | id, prof_ticks_());
        prof_put_(thread, at + 1, address, (int64_t)size);
        prof_publish_(thread, at + 2);
    } else {
        prof_memory_abi1(site, kind, address, size);
    }
}

/* A scope remembers whether it began while dormant, and then needs no second look at the gate. */
PROF_INLINE_ int prof_enter_(struct prof_site_ *site) {
    const uint32_t gate = prof_gate_();
    if (PROF_FAST_(gate == PROF_DORMANT_)) return 0;
    prof_begin_(gate, site);
    return 1;
}

PROF_INLINE_ void prof_leave_(const int *entered) {
    if (*entered) PROF_END();
}

#endif

#ifdef __cplusplus
}
#endif

#endif

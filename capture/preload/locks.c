/* --locks: hooks for pthread mutexes and read-write locks.
 *
 * A lock is tried first, and one that is free is not recorded. A thread that has to wait records
 * the wait, its outcome and later the release. It also posts the lock's address, so that a holder
 * who took the lock unrecorded records its release, which names it. */
#include "capture/platform/clock.h"
#include "capture/preload/hooks.h"

#include <linux/futex.h>
#include <pthread.h>
#include <unistd.h>

static struct prof_site_ site = PLAIN_SITE("locks");

DECLARE_NEXT(pthread_mutex_lock)
DECLARE_NEXT(pthread_mutex_trylock)
DECLARE_NEXT(pthread_mutex_timedlock)
DECLARE_NEXT(pthread_mutex_clocklock)
DECLARE_NEXT(pthread_mutex_unlock)
DECLARE_NEXT(pthread_rwlock_rdlock)
DECLARE_NEXT(pthread_rwlock_tryrdlock)
DECLARE_NEXT(pthread_rwlock_timedrdlock)
DECLARE_NEXT(pthread_rwlock_clockrdlock)
DECLARE_NEXT(pthread_rwlock_wrlock)
DECLARE_NEXT(pthread_rwlock_trywrlock)
DECLARE_NEXT(pthread_rwlock_timedwrlock)
DECLARE_NEXT(pthread_rwlock_clockwrlock)
DECLARE_NEXT(pthread_rwlock_unlock)
DECLARE_NEXT(pthread_cond_clockwait)
#ifdef __x86_64__
#define CONDITION_VERSION "GLIBC_2.3.2" /* as in locks.map */
#else
#define CONDITION_VERSION NULL
#endif
DECLARE_NEXT_VERSION(pthread_cond_wait, CONDITION_VERSION)
DECLARE_NEXT_VERSION(pthread_cond_timedwait, CONDITION_VERSION)

/* A post is a lock's address above a count of its waiters, and is vacant when that is 0. */
enum { COUNT_BITS = 16, COUNT_MASK = (1 << COUNT_BITS) - 1, ROW_BITS = 9, ROW_POSTS = 4 };
static alignas(CACHE_LINE) _Atomic uint64_t posts[1 << ROW_BITS][ROW_POSTS];

static _Atomic uint64_t *row_of(const void *lock) {
    return posts[(uintptr_t)lock * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ROW_BITS)];
}

static uint64_t key_of(const void *lock) {
    return (uint64_t)(uintptr_t)lock << COUNT_BITS;
}

static inline bool has_waiters(const void *lock) {
    const _Atomic uint64_t *row = row_of(lock);
    for (size_t i = 0; i < ROW_POSTS; i++)
        if (atomic_load_explicit(&row[i], memory_order_relaxed) - key_of(lock) - 1 < COUNT_MASK)
            return true;
    return false;
}

/* NULL if its row is full of other locks, and then only its holder goes unnamed. */
static _Atomic uint64_t *post_wait(const void *lock) {
    _Atomic uint64_t *row = row_of(lock);
    for (_Atomic uint64_t *post = row; post < row + ROW_POSTS; post++) {
        uint64_t seen = *post;
        while (!(seen & COUNT_MASK) || seen - key_of(lock) < COUNT_MASK)
            if (atomic_compare_exchange_weak(post, &seen, key_of(lock) + (seen & COUNT_MASK) + 1))
                return post;
    }
    return NULL;
}

/* The locks that this thread holds, and whose acquisition it recorded. */
static PER_THREAD struct {
    size_t count;
    const void *locks[32];
} held;

static void remember_held(const void *lock) {
    /* The oldest are the likeliest to have been unlocked by another thread. */
    if (held.count == COUNT_OF(held.locks))
        memmove(held.locks, held.locks + 1, --held.count * sizeof *held.locks);
    held.locks[held.count++] = lock;
}

static inline bool forget_held(const void *lock) {
    for (size_t i = held.count; i--;) {
        if (held.locks[i] != lock) continue;
        memmove(held.locks + i, held.locks + i + 1, (--held.count - i) * sizeof *held.locks);
        return true;
    }
    return false;
}

static void forget_parent(void) {
    memset(posts, 0, sizeof posts);
    held.count = 0;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_parent);
}

static bool report(enum lock_kind kind, const void *lock, bool is_shared, const void *caller) {
    const struct client *client = hook_enter();
    if (!client) return false;
    struct origin origin = hook_origin(&site, caller);
    client->event(
        &origin, STREAM_LOCKS,
        VALUES({.number = kind}, {.number = is_shared}, {.number = (uintptr_t)lock}, {0}));
    hook_leave();
    return true;
}

struct wait {
    const void *lock;
    _Atomic uint64_t *post;
    bool is_shared, is_recorded;
};

/* The post comes first, so that no release after the wait's start is missed. */
static struct wait begin_wait(const void *lock, bool is_shared, const void *caller) {
    struct wait wait = {lock, post_wait(lock), is_shared, false};
    wait.is_recorded = report(LOCK_WAIT, lock, is_shared, caller);
    return wait;
}

static int end_wait(struct wait wait, int result) {
    if (wait.post) atomic_fetch_sub(wait.post, 1);
    if (!wait.is_recorded) return result;
    bool is_acquired = !result || result == EOWNERDEAD;
    report(is_acquired ? LOCK_ACQUIRED : LOCK_ABANDONED, wait.lock, wait.is_shared, NULL);
    if (is_acquired) remember_held(wait.lock);
    return result;
}

/* What is known of a lock before the call that may block. */
enum attempt { TAKEN, CONTENDED, NO_WAIT };

static enum attempt attempt_of(int try_result) {
    return !try_result ? TAKEN : try_result == EBUSY ? CONTENDED : NO_WAIT;
}

/* glibc's mark in a mutex's kind. Programs have the layout compiled in, so it can't change. */
enum { ROBUST_KIND = 16 };

static int field(const int *place) {
    return __atomic_load_n(place, __ATOMIC_RELAXED);
}

static inline enum attempt try_mutex(pthread_mutex_t *mutex) {
    /* A robust one is only looked at: trying one that can't be recovered leaves it locked. */
    enum attempt attempt = LIKELY(!(field(&mutex->__data.__kind) & ROBUST_KIND))
                               ? attempt_of(NEXT(pthread_mutex_trylock)(mutex))
                           : field(&mutex->__data.__lock) & FUTEX_TID_MASK ? CONTENDED
                                                                           : NO_WAIT;
    /* Its own holder gets an error, or another level of it. */
    return attempt == CONTENDED && field(&mutex->__data.__owner) == gettid() ? NO_WAIT : attempt;
}

static enum attempt try_reading(pthread_rwlock_t *lock) {
    return attempt_of(NEXT(pthread_rwlock_tryrdlock)(lock));
}

static enum attempt try_writing(pthread_rwlock_t *lock) {
    return attempt_of(NEXT(pthread_rwlock_trywrlock)(lock));
}

/* A bad deadline may be an error even if the lock is free, which trying first would hide. */
static bool is_deadline(clockid_t clock, const struct timespec *time) {
    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && time && time->tv_nsec >= 0 &&
           time->tv_nsec < SECOND;
}

#define ACQUIRE(first_try, is_shared, function, lock, ...)                                         \
    enum attempt outcome = first_try;                                                              \
    if (LIKELY(outcome == TAKEN)) return 0;                                                        \
    if (outcome == NO_WAIT) return NEXT(function)(lock, ##__VA_ARGS__);                            \
    struct wait wait = begin_wait(lock, is_shared, CALLER);                                        \
    return end_wait(wait, NEXT(function)(lock, ##__VA_ARGS__))

EXPORTED int pthread_mutex_lock(pthread_mutex_t *mutex) {
    ACQUIRE(try_mutex(mutex), false, pthread_mutex_lock, mutex);
}

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *abstime) {
    ACQUIRE(try_mutex(mutex), false, pthread_mutex_timedlock, mutex, abstime);
}

EXPORTED int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clockid,
                                     const struct timespec *abstime) {
    ACQUIRE(is_deadline(clockid, abstime) ? try_mutex(mutex) : NO_WAIT, false,
            pthread_mutex_clocklock, mutex, clockid, abstime);
}

EXPORTED int pthread_rwlock_rdlock(pthread_rwlock_t *rwlock) {
    ACQUIRE(try_reading(rwlock), true, pthread_rwlock_rdlock, rwlock);
}

EXPORTED int pthread_rwlock_timedrdlock(pthread_rwlock_t *rwlock, const struct timespec *abstime) {
    ACQUIRE(is_deadline(CLOCK_REALTIME, abstime) ? try_reading(rwlock) : NO_WAIT, true,
            pthread_rwlock_timedrdlock, rwlock, abstime);
}

EXPORTED int pthread_rwlock_clockrdlock(pthread_rwlock_t *rwlock, clockid_t clockid,
                                        const struct timespec *abstime) {
    ACQUIRE(is_deadline(clockid, abstime) ? try_reading(rwlock) : NO_WAIT, true,
            pthread_rwlock_clockrdlock, rwlock, clockid, abstime);
}

EXPORTED int pthread_rwlock_wrlock(pthread_rwlock_t *rwlock) {
    ACQUIRE(try_writing(rwlock), false, pthread_rwlock_wrlock, rwlock);
}

EXPORTED int pthread_rwlock_timedwrlock(pthread_rwlock_t *rwlock, const struct timespec *abstime) {
    ACQUIRE(is_deadline(CLOCK_REALTIME, abstime) ? try_writing(rwlock) : NO_WAIT, false,
            pthread_rwlock_timedwrlock, rwlock, abstime);
}

EXPORTED int pthread_rwlock_clockwrlock(pthread_rwlock_t *rwlock, clockid_t clockid,
                                        const struct timespec *abstime) {
    ACQUIRE(is_deadline(clockid, abstime) ? try_writing(rwlock) : NO_WAIT, false,
            pthread_rwlock_clockwrlock, rwlock, clockid, abstime);
}

static inline void release(const void *lock, bool is_shared, const void *caller) {
    if (UNLIKELY(forget_held(lock) || has_waiters(lock)))
        report(LOCK_RELEASED, lock, is_shared, caller);
}

/* A recursive one is released only by its last unlock. */
static inline void release_mutex(const pthread_mutex_t *mutex, const void *caller) {
    if (__atomic_load_n(&mutex->__data.__count, __ATOMIC_RELAXED) <= 1)
        release(mutex, false, caller);
}

EXPORTED int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    release_mutex(mutex, CALLER);
    return NEXT(pthread_mutex_unlock)(mutex);
}

EXPORTED int pthread_rwlock_unlock(pthread_rwlock_t *rwlock) {
    release(rwlock, !field(&rwlock->__data.__cur_writer), CALLER);
    return NEXT(pthread_rwlock_unlock)(rwlock);
}

/* These take the mutex again inside the C library, where that can't be told from the wait. */

EXPORTED int pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *mutex) {
    release_mutex(mutex, CALLER);
    return NEXT(pthread_cond_wait)(cond, mutex);
}

EXPORTED int pthread_cond_timedwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                    const struct timespec *abstime) {
    release_mutex(mutex, CALLER);
    return NEXT(pthread_cond_timedwait)(cond, mutex, abstime);
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *cond, pthread_mutex_t *mutex,
                                    clockid_t clock_id, const struct timespec *abstime) {
    release_mutex(mutex, CALLER);
    return NEXT(pthread_cond_clockwait)(cond, mutex, clock_id, abstime);
}

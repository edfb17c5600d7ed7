/* Records the waits for, and the holds of, pthread locks and C++ mutexes.
 *
 * Each tries the lock first, so a wait is recorded only if there was one. While dormant they cost
 * one branch, and with -DPROFLUA_DISABLE they are the plain calls.
 *
 * SPDX-License-Identifier: MIT */
#ifndef PROFLUA_LOCKS_H
#define PROFLUA_LOCKS_H

#include "../proflua.h"

#include <errno.h>
#include <pthread.h>

/* Each takes the arguments of its pthread function, evaluates them once and returns its result.
 * `name` is a string literal. */
#define PROF_MUTEX_LOCK(name, mutex)                                                               \
    PROF_TAKE_(name, 0, mutex, pthread_mutex_trylock, pthread_mutex_lock(prof_it_))
#define PROF_MUTEX_TIMEDLOCK(name, mutex, deadline)                                                \
    PROF_TAKE_BY_(name, 0, mutex, pthread_mutex_trylock, pthread_mutex_timedlock, deadline)
#define PROF_MUTEX_TRYLOCK(name, mutex) PROF_TRY_(name, 0, mutex, pthread_mutex_trylock)
#define PROF_MUTEX_UNLOCK(mutex) PROF_GIVE_(mutex, pthread_mutex_unlock)

#define PROF_RWLOCK_RDLOCK(name, lock)                                                             \
    PROF_TAKE_(name, PROF_SHARED_, lock, pthread_rwlock_tryrdlock, pthread_rwlock_rdlock(prof_it_))
#define PROF_RWLOCK_WRLOCK(name, lock)                                                             \
    PROF_TAKE_(name, 0, lock, pthread_rwlock_trywrlock, pthread_rwlock_wrlock(prof_it_))
#define PROF_RWLOCK_TIMEDRDLOCK(name, lock, deadline)                                              \
    PROF_TAKE_BY_(name, PROF_SHARED_, lock, pthread_rwlock_tryrdlock, pthread_rwlock_timedrdlock,  \
                  deadline)
#define PROF_RWLOCK_TIMEDWRLOCK(name, lock, deadline)                                              \
    PROF_TAKE_BY_(name, 0, lock, pthread_rwlock_trywrlock, pthread_rwlock_timedwrlock, deadline)
#define PROF_RWLOCK_TRYRDLOCK(name, lock)                                                          \
    PROF_TRY_(name, PROF_SHARED_, lock, pthread_rwlock_tryrdlock)
#define PROF_RWLOCK_TRYWRLOCK(name, lock) PROF_TRY_(name, 0, lock, pthread_rwlock_trywrlock)
#define PROF_RWLOCK_UNLOCK(lock) PROF_GIVE_(lock, pthread_rwlock_unlock)

/* These end one hold of the mutex, whose name they take, and begin another. */
#define PROF_COND_WAIT(name, condition, mutex)                                                     \
    PROF_SLEEP_(name, mutex, pthread_cond_wait(condition, prof_it_))
#define PROF_COND_TIMEDWAIT(name, condition, mutex, deadline)                                      \
    PROF_SLEEP_(name, mutex, pthread_cond_timedwait(condition, prof_it_, deadline))

/* ---- How they work. Names ending in _ are not for programs. ---- */

/* They are macros throughout because strict C hides half of pthread.h, which a program that uses
 * the other half should not have to ask for. */
#define PROF_TAKE_BY_(name, shared, lock, attempt, function, deadline)                             \
    __extension__({                                                                                \
        const struct timespec *const prof_deadline_ = (deadline);                                  \
        PROF_TAKE_(name, shared, lock, attempt, function(prof_it_, prof_deadline_));               \
    })

#ifdef PROFLUA_DISABLE

#define PROF_WRAP_(name, lock, plain, recorded)                                                    \
    __extension__({                                                                                \
        __typeof__(&*(lock)) const prof_it_ = (lock);                                              \
        plain;                                                                                     \
    })

#else

#define PROF_WRAP_(name, lock, plain, recorded)                                                    \
    __extension__({                                                                                \
        PROF_SITE_(prof_here_, "locks", "" name, 0);                                               \
        __typeof__(&*(lock)) const prof_it_ = (lock);                                              \
        int prof_result_;                                                                          \
        if (prof_is_wanted_(&prof_here_)) {                                                        \
            recorded;                                                                              \
        } else {                                                                                   \
            prof_result_ = plain;                                                                  \
        }                                                                                          \
        prof_result_;                                                                              \
    })

PROF_INLINE_ int prof_is_wanted_(struct prof_site_ *site) {
    return !PROF_FAST_(prof_gate_() == PROF_DORMANT_) && prof_is_on_(site);
}

#endif

#define PROF_SAY_(kind) prof_lock_abi1(&prof_here_, kind, "", (uintptr_t)prof_it_)
/* A robust mutex whose owner died is acquired too. */
#define PROF_IS_HELD_ (prof_result_ == 0 || prof_result_ == EOWNERDEAD)

#define PROF_TAKE_(name, shared, lock, attempt, call)                                              \
    PROF_WRAP_(name, lock, call, {                                                                 \
        prof_result_ = attempt(prof_it_);                                                          \
        if (prof_result_ == EBUSY) {                                                               \
            PROF_SAY_(PROF_WAIT_ | (shared));                                                      \
            prof_result_ = call;                                                                   \
            if (!PROF_IS_HELD_) PROF_SAY_(PROF_ABANDONED_);                                        \
        }                                                                                          \
        if (PROF_IS_HELD_) PROF_SAY_(PROF_ACQUIRED_ | (shared));                                   \
    })
#define PROF_TRY_(name, shared, lock, attempt)                                                     \
    PROF_WRAP_(name, lock, attempt(prof_it_), {                                                    \
        prof_result_ = attempt(prof_it_);                                                          \
        if (PROF_IS_HELD_) PROF_SAY_(PROF_ACQUIRED_ | (shared));                                   \
    })
#define PROF_GIVE_(lock, function)                                                                 \
    PROF_WRAP_("", lock, function(prof_it_), {                                                     \
        PROF_SAY_(PROF_RELEASED_);                                                                 \
        prof_result_ = function(prof_it_);                                                         \
    })
#define PROF_SLEEP_(name, mutex, call)                                                             \
    PROF_WRAP_(name, mutex, call, {                                                                \
        PROF_SAY_(PROF_RELEASED_);                                                                 \
        prof_result_ = call;                                                                       \
        if (prof_result_ != EPERM && prof_result_ != ENOTRECOVERABLE) PROF_SAY_(PROF_ACQUIRED_);   \
    })

#ifdef __cplusplus
#include "lockable.hpp"
#endif

#endif

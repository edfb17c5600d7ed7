// The C++ half of proflua/locks.h, which is the header to include.
//
// SPDX-License-Identifier: MIT
#ifndef PROFLUA_LOCKABLE_HPP
#define PROFLUA_LOCKABLE_HPP

#include "locks.h"

extern "C++" {
namespace proflua {

// The two layouts differ, so they have different names for the linker.
#ifdef PROFLUA_DISABLE
inline namespace disabled_ {

class watch_ {
  public:
    constexpr explicit watch_(const char *) noexcept {}
    void set_name(const char *) noexcept {}
    template <class Attempt, class Block> bool take_(const void *, unsigned, Attempt, Block block) {
        return block();
    }
    bool tried_(const void *, unsigned, bool is_held) noexcept {
        return is_held;
    }
    void giving_(const void *) noexcept {}
};

#else
inline namespace abi1_ {

// A guard calls lock() from the standard library, so only a stack can tell the program's line.
// Stacks are slow, and are taken just by a thread that has to wait and by the one that it waits
// for.
class watch_ {
  public:
    constexpr explicit watch_(const char *name) noexcept : name_(name), waiters_(0) {}

    void set_name(const char *name) noexcept {
        __atomic_store_n(&name_, name, __ATOMIC_RELEASE);
    }

    template <class Attempt, class Block>
    bool take_(const void *lock, unsigned shared, Attempt attempt, Block block) {
        if (!is_wanted_()) return block();
        if (!attempt()) {
            waiter_ waiter(*this, lock, shared);
            waiter.is_held = block();
            if (!waiter.is_held) return false;
        }
        say_(PROF_ACQUIRED_ | shared, lock);
        return true;
    }

    bool tried_(const void *lock, unsigned shared, bool is_held) noexcept {
        if (is_wanted_() && is_held) say_(PROF_ACQUIRED_ | shared, lock);
        return is_held;
    }

    // Before the unlock, since after it another thread may destroy the mutex.
    void giving_(const void *lock) noexcept {
        if (!is_wanted_()) return;
        const bool is_awaited = __atomic_load_n(&waiters_, __ATOMIC_RELAXED) != 0;
        say_(PROF_RELEASED_ | (is_awaited ? PROF_WITH_STACK_ : 0), lock);
    }

    __attribute__((always_inline)) static bool is_wanted_() noexcept {
        return prof_is_wanted_(shared_site_());
    }

    void say_(unsigned kind, const void *lock) const noexcept {
        prof_lock_abi1(shared_site_(), kind, __atomic_load_n(&name_, __ATOMIC_ACQUIRE),
                       reinterpret_cast<uintptr_t>(lock));
    }

  private:
    // It gives the wait up after a timeout or an exception.
    struct waiter_ {
        watch_ &watch;
        const void *lock;
        bool is_held;

        waiter_(watch_ &owner, const void *address, unsigned shared) noexcept
            : watch(owner), lock(address), is_held(false) {
            __atomic_fetch_add(&watch.waiters_, 1, __ATOMIC_RELAXED);
            watch.say_(PROF_WAIT_ | PROF_WITH_STACK_ | shared, lock);
        }
        ~waiter_() {
            __atomic_fetch_sub(&watch.waiters_, 1, __ATOMIC_RELAXED);
            if (!is_held) watch.say_(PROF_ABANDONED_, lock);
        }
    };

    // It has no file or line: this header's would only mislead. Hidden, it can't keep a plug-in
    // from being unloaded.
    __attribute__((always_inline, visibility("hidden"))) static prof_site_ *
    shared_site_() noexcept {
        static prof_site_ site = {"", "", "", "locks", 0, 0, &prof_unknown_abi1};
        return &site;
    }

    const char *name_;
    unsigned waiters_;
};

#endif

// Any mutex, with whichever of the standard members it has. The name must outlive it.
template <class Mutex> class lockable : private watch_ {
  public:
    constexpr lockable() : watch_("mutex"), mutex_() {}
    constexpr explicit lockable(const char *name) : watch_(name), mutex_() {}
    lockable(const lockable &) = delete;
    lockable &operator=(const lockable &) = delete;

    using watch_::set_name;

    // What is done with it directly is not recorded.
    Mutex &native() noexcept {
        return mutex_;
    }

    void lock() {
        exclusive_([this] { return (void)mutex_.lock(), true; });
    }
    bool try_lock() {
        return tried_(&mutex_, 0, mutex_.try_lock());
    }
    template <class Duration> bool try_lock_for(const Duration &duration) {
        return exclusive_([&] { return mutex_.try_lock_for(duration); });
    }
    template <class Time> bool try_lock_until(const Time &deadline) {
        return exclusive_([&] { return mutex_.try_lock_until(deadline); });
    }
    void unlock() {
        giving_(&mutex_);
        mutex_.unlock();
    }

    void lock_shared() {
        shared_([this] { return (void)mutex_.lock_shared(), true; });
    }
    bool try_lock_shared() {
        return tried_(&mutex_, PROF_SHARED_, mutex_.try_lock_shared());
    }
    template <class Duration> bool try_lock_shared_for(const Duration &duration) {
        return shared_([&] { return mutex_.try_lock_shared_for(duration); });
    }
    template <class Time> bool try_lock_shared_until(const Time &deadline) {
        return shared_([&] { return mutex_.try_lock_shared_until(deadline); });
    }
    void unlock_shared() {
        giving_(&mutex_);
        mutex_.unlock_shared();
    }

  private:
    // A mutex that can't be tried always counts as a wait.
    template <class Any> static auto attempt_(Any &mutex, int) -> decltype(!!mutex.try_lock()) {
        return mutex.try_lock();
    }
    template <class Any> static bool attempt_(Any &, long) {
        return false;
    }

    template <class Block> bool exclusive_(Block block) {
        return take_(
            &mutex_, 0, [this] { return attempt_(mutex_, 0); }, block);
    }
    template <class Block> bool shared_(Block block) {
        return take_(
            &mutex_, PROF_SHARED_, [this] { return mutex_.try_lock_shared(); }, block);
    }

    Mutex mutex_;
};

} // namespace disabled_ or abi1_
} // namespace proflua
}

#endif

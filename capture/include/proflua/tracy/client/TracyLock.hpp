// Tracy's wrappers for mutexes, and its contexts for locks of a program's own making.
//
// SPDX-License-Identifier: MIT
#ifndef PROFLUA_TRACY_CLIENT_TRACYLOCK_HPP
#define PROFLUA_TRACY_CLIENT_TRACYLOCK_HPP

#include "TracyProfiler.hpp"

#ifdef PROF_TRACY_IS_ON_
namespace tracy {

// A lock's description stands where a zone has its function.
inline const char *lock_name_(const SourceLocationData *at) {
    return at->name ? at->name : at->function;
}

template <class Mutex> class Lockable : public proflua::lockable<Mutex> {
  public:
    constexpr explicit Lockable(const char *name) : proflua::lockable<Mutex>(name) {}
    Lockable(const SourceLocationData *at) : proflua::lockable<Mutex>(lock_name_(at)) {}
    void CustomName(const char *name, size_t size) {
        this->set_name(prof_lasting_text_abi1(name, size));
    }
    void Mark(const SourceLocationData *) {}
};

// A class of its own, since programs overload on the two.
template <class Mutex> class SharedLockable : public Lockable<Mutex> {
  public:
    using Lockable<Mutex>::Lockable;
};

class LockableCtx {
  public:
    LockableCtx(const SourceLocationData *at) : watch(lock_name_(at)) {}
    LockableCtx(const LockableCtx &) = delete;
    LockableCtx &operator=(const LockableCtx &) = delete;

    bool BeforeLock() {
        return say(PROF_WAIT_);
    }
    void AfterLock() {
        say(PROF_ACQUIRED_);
    }
    void AfterTryLock(bool acquired) {
        say(acquired ? PROF_ACQUIRED_ : PROF_ABANDONED_);
    }
    void AfterUnlock() {
        say(PROF_RELEASED_);
    }
    void CustomName(const char *name, size_t size) {
        watch.set_name(prof_lasting_text_abi1(name, size));
    }
    void Mark(const SourceLocationData *) {}

  protected:
    bool say(unsigned kind) {
        if (proflua::watch_::is_wanted_()) watch.say_(kind, this);
        return true;
    }

  private:
    proflua::watch_ watch;
};

class SharedLockableCtx : public LockableCtx {
  public:
    using LockableCtx::LockableCtx;
    bool BeforeLockShared() {
        return say(PROF_WAIT_ | PROF_SHARED_);
    }
    void AfterLockShared() {
        say(PROF_ACQUIRED_ | PROF_SHARED_);
    }
    void AfterTryLockShared(bool acquired) {
        acquired ? AfterLockShared() : AfterTryLock(false);
    }
    void AfterUnlockShared() {
        AfterUnlock();
    }
};

} // namespace tracy
#endif

#endif

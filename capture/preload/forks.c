/* Taking a stack may call dl_iterate_phdr, whose lock glibc doesn't reset in a child. With hooks
 * that can happen on any thread at any time, so a fork and those calls give way to each other.
 * Neither waits for long, since each may hold a lock that the other needs. */
#include "capture/preload/forks.h"

#include "capture/platform/clock.h"
#include "capture/platform/process.h"
#include "capture/preload/hooks.h"

#include <link.h>
#include <pthread.h>

#define NAP_NS (50 * MICROSECOND)
enum { MOST_NAPS = 1000 };

bool proflua_hook_loader_is_stuck;

static _Atomic int32_t own_pid;
/* How many threads are in dl_iterate_phdr, and above that how many are in fork. */
static _Atomic uint32_t threads;
#define ONE_FORK (UINT32_C(1) << 16)

static PER_THREAD uint32_t depth;
static PER_THREAD bool is_forking;

/* Returns whether those bits of `threads` came to be 0. */
static bool wait_for_none(uint32_t bits) {
    int saved = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int naps = 0;
    for (; threads & bits && naps < MOST_NAPS; naps++) platform_sleep_ns(NAP_NS);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved;
    return naps < MOST_NAPS;
}

DECLARE_NEXT(dl_iterate_phdr)

EXPORTED int dl_iterate_phdr(int (*callback)(struct dl_phdr_info *, size_t, void *), void *data) {
    if (!depth++) {
        /* A thread counts itself in only while no fork is seen, so none is counted in vain. */
        uint32_t seen = threads;
        for (bool has_waited = is_forking;;) {
            if (seen >= ONE_FORK && !has_waited) {
                has_waited = !wait_for_none(~(ONE_FORK - 1));
                seen = threads;
            } else if (atomic_compare_exchange_weak(&threads, &seen, seen + 1)) {
                break;
            }
        }
    }
    int result = NEXT(dl_iterate_phdr)(callback, data);
    if (!--depth) threads--;
    return result;
}

static void before_fork(void) {
    is_forking = true;
    threads += ONE_FORK;
    if (!proflua_hook_loader_is_stuck) wait_for_none(ONE_FORK - 1);
}

static void in_parent(void) {
    is_forking = false;
    threads -= ONE_FORK;
}

static void in_child(void) {
    is_forking = false;
    threads &= ONE_FORK - 1;
    proflua_hook_loader_is_stuck = threads;
    own_pid = platform_pid();
}

bool forks_own_this_process(void) {
    int32_t pid = platform_pid(), owner = 0;
    if (!atomic_compare_exchange_strong(&own_pid, &owner, pid)) return owner == pid;
    pthread_atfork(before_fork, in_parent, in_child);
    return true;
}

__attribute__((constructor)) static void claim_process(void) {
    forks_own_this_process();
}

/* Every handler that the program installs runs inside one of ours, which it never gets to see. */
#include "capture/preload/handlers.h"

#include "capture/preload/hooks.h"

#include <setjmp.h>
#include <signal.h>

typedef void detailed_handler(int, siginfo_t *, void *);

/* A table for each kind, so that a signal that comes during a change finds one that fits. */
static _Atomic sighandler_t plain_handlers[NSIG];
static detailed_handler *_Atomic detailed_handlers[NSIG];
static PER_THREAD volatile bool is_in_handler;

bool handlers_are_running(void) {
    return is_in_handler;
}

static void run_plain(int number) {
    bool was_in_handler = is_in_handler;
    is_in_handler = true;
    plain_handlers[number](number);
    is_in_handler = was_in_handler;
}

static void run_detailed(int number, siginfo_t *details, void *context) {
    bool was_in_handler = is_in_handler;
    is_in_handler = true;
    detailed_handlers[number](number, details, context);
    is_in_handler = was_in_handler;
}

struct handlers {
    sighandler_t plain;
    detailed_handler *detailed;
};

/* Puts ours into `action`, and returns the program's as they were. */
static struct handlers wrap(int number, struct sigaction *action) {
    if (number <= 0 || number >= NSIG) return (struct handlers){0};
    struct handlers before = {plain_handlers[number], detailed_handlers[number]};
    sighandler_t given = action->sa_handler;
    if (given == SIG_DFL || given == SIG_IGN || given == SIG_ERR || given == SIG_HOLD ||
        given == run_plain || action->sa_sigaction == run_detailed)
        return before;
    if (action->sa_flags & SA_SIGINFO) {
        detailed_handlers[number] = action->sa_sigaction;
        action->sa_sigaction = run_detailed;
    } else {
        plain_handlers[number] = given;
        action->sa_handler = run_plain;
    }
    return before;
}

static void unwrap(struct sigaction *action, struct handlers before) {
    if (action->sa_handler == run_plain)
        action->sa_handler = before.plain;
    else if (action->sa_sigaction == run_detailed)
        action->sa_sigaction = before.detailed;
}

DECLARE_NEXT(sigaction)

EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact) {
    struct sigaction wrapped = act ? *act : (struct sigaction){.sa_handler = SIG_DFL};
    struct handlers before = wrap(sig, &wrapped);
    int result = NEXT(sigaction)(sig, act ? &wrapped : NULL, oact);
    if (!result && oact) unwrap(oact, before);
    return result;
}

#define HOOK_SIGNAL(name)                                                                          \
    DECLARE_NEXT(name)                                                                             \
    EXPORTED sighandler_t name(int sig, sighandler_t handler) {                                    \
        struct sigaction action = {.sa_handler = handler};                                         \
        struct handlers before = wrap(sig, &action);                                               \
        action.sa_handler = NEXT(name)(sig, action.sa_handler);                                    \
        unwrap(&action, before);                                                                   \
        return action.sa_handler;                                                                  \
    }

HOOK_SIGNAL(signal)
HOOK_SIGNAL(sysv_signal)
HOOK_SIGNAL(__sysv_signal)

void __longjmp_chk(jmp_buf env, int val) __attribute__((noreturn));

/* A jump is taken to leave the handler. */
#define HOOK_JUMP(name)                                                                            \
    DECLARE_NEXT(name)                                                                             \
    EXPORTED void name(jmp_buf env, int val) {                                                     \
        is_in_handler = false;                                                                     \
        NEXT(name)(env, val);                                                                      \
        __builtin_unreachable();                                                                   \
    }

HOOK_JUMP(longjmp)
HOOK_JUMP(_longjmp)
HOOK_JUMP(siglongjmp)
HOOK_JUMP(__longjmp_chk)

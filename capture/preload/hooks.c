/* Lets a thread's hooks into the client. */
#include "capture/preload/hooks.h"

#include "capture/platform/process.h"
#include "capture/preload/forks.h"

PER_THREAD struct hook_thread proflua_hook_thread;

bool proflua_hook_attach(void) {
    int saved = errno;
    const struct client *client = forks_own_this_process() ? any_client() : NULL;
    /* Asking the time gives the thread its ring now, and not later in a child of vfork. */
    bool is_attached = client && client->wake() && client->ticks();
    if (is_attached) {
        proflua_hook_thread.client = client;
        proflua_hook_thread.gate = prof_gate_();
    }
    errno = saved;
    return is_attached;
}

void proflua_hook_warn(const char *text) {
    platform_warn("%s: %s", program_invocation_short_name, text);
}

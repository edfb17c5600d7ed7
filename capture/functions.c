/* Each function gets a site with its address, from which a reader finds its name. */
#include "capture/functions.h"

#include "capture/events.h"
#include "capture/session.h"
#include "format/map.h"

void functions_enter(const void *function) {
    static struct map sites;
    if (!thread_current()) return;
    stack_log_module((uintptr_t)function);
    struct guard guard = session_lock();
    uint32_t id = (uint32_t)map_get(&sites, (uintptr_t)function);
    struct log_entry entry = {
        .kind = LOG_SITE, .stream = STREAM_ZONES, .start = (uintptr_t)function};
    if (!id &&
        (id = session_define_under_lock(entry, (const char *[]){"", "", "", "functions"}, 4)))
        map_put(&sites, (uintptr_t)function, id);
    session_unlock(guard);
    zones_begin(&(struct prof_site_){.state = site_state(id)}, span_of(""));
}

void functions_leave(const void *function) {
    (void)function;
    zones_end();
}

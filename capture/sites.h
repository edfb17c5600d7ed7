/* Gives sites their ids. */
#ifndef CAPTURE_SITES_H
#define CAPTURE_SITES_H

#include "capture/channels.h"
#include "capture/client.h"

/* One thread's shortcut to the sites that were made for run-time text. Zero is empty. */
struct site_cache {
    struct made_site {
        uint64_t key;
        uint32_t id;
    } made[512];
};

uint32_t site_register(struct prof_site_ *site, unsigned stream);

/* It needs an attached thread, for which the states exist. NULL is the anonymous site. */
static inline uint32_t site_id(struct prof_site_ *site, unsigned stream) {
    if (!site) return ANONYMOUS_SITE;
    uintptr_t offset =
        (uintptr_t)__atomic_load_n(&site->state, __ATOMIC_ACQUIRE) - (uintptr_t)site_states;
    return offset <= MOST_SITES * sizeof(int32_t) ? (uint32_t)(offset / sizeof(int32_t))
                                                  : site_register(site, stream);
}

static inline bool site_is_on(uint32_t id) {
    return __atomic_load_n(&site_states[id], __ATOMIC_RELAXED) != SITE_OFF;
}

uint32_t site_made_for(struct site_cache *cache, const struct origin *origin, unsigned stream);

static inline uint32_t site_of(struct site_cache *cache, const struct origin *origin,
                               unsigned stream) {
    return origin->name.length || origin->channel.length ? site_made_for(cache, origin, stream)
                                                         : site_id(origin->site, stream);
}

/* For an id that a program passed in, and which may be any number. */
const int32_t *site_state(uint32_t id);

#endif

/* Registers sites, and makes further ones for names and channels that are given at run time. */
#include "capture/sites.h"

#include "capture/session.h"
#include "format/map.h"

static uint32_t define(const struct prof_site_ *site, const char *name, const char *channel,
                       unsigned stream) {
    const char *strings[] = {name, site->file, site->func, channel};
    struct log_entry entry = {
        .kind = LOG_SITE, .stream = (uint16_t)stream, .line = site->line, .color = site->color};
    uint32_t id = session_define_under_lock(entry, strings, COUNT_OF(strings));
    return id ? id : ANONYMOUS_SITE;
}

uint32_t site_register(struct prof_site_ *site, unsigned stream) {
    struct guard guard = session_lock();
    const int32_t *state = __atomic_load_n(&site->state, __ATOMIC_RELAXED);
    /* Another thread may just have done it. */
    if ((uintptr_t)state - (uintptr_t)site_states > MOST_SITES * sizeof *state) {
        state = &site_states[define(site, site->name, site->channel, stream)];
        __atomic_store_n(&site->state, state, __ATOMIC_RELEASE);
    }
    session_unlock(guard);
    return (uint32_t)(state - site_states);
}

/* The text is a string that ends in NUL, if perhaps after its span. */
uint32_t site_made_for(struct site_cache *cache, const struct origin *origin, unsigned stream) {
    static struct map made;
    bool is_name = origin->name.length;
    struct span text = is_name ? origin->name : origin->channel;
    uint64_t key = hash_bytes(text.bytes, text.length) +
                   hash_word((uint64_t)site_id(origin->site, stream) * 2 + is_name);
    struct made_site *cached = &cache->made[key % COUNT_OF(cache->made)];
    if (cached->key == key && cached->id) return cached->id;
    struct guard guard = session_lock();
    uint32_t id = (uint32_t)map_get(&made, key);
    if (!id) {
        const struct prof_site_ *site = origin->site;
        id = define(site, is_name ? text.bytes : site->name, is_name ? site->channel : text.bytes,
                    stream);
        if (id != ANONYMOUS_SITE) map_put(&made, key, id);
    }
    session_unlock(guard);
    *cached = (struct made_site){key, id};
    return id;
}

const int32_t *site_state(uint32_t id) {
    static const int32_t off = SITE_OFF;
    const int32_t *states = session_wake() ? __atomic_load_n(&site_states, __ATOMIC_ACQUIRE) : NULL;
    return states ? &states[id && id <= MOST_SITES ? id : ANONYMOUS_SITE] : &off;
}

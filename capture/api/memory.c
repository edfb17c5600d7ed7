/* The public functions for memory. */
#include "capture/api/api.h"
#include "capture/platform/usage.h"

#include <errno.h>

_Static_assert((int)PROF_MOVING_ == MEMORY_MOVING && (int)PROF_STORAGE_ == MEMORY_STORAGE,
               "the header has the format's numbers");

static struct prof_site_ memory_site = PLAIN_SITE("memory");

static void report(struct prof_site_ *site, unsigned kind, const char *pool, uintptr_t address,
                   uint64_t size, const void *caller) {
    /* A reallocation that gave NULL must still say that it is over. */
    if (!address && (!pool || !*pool) && kind_of(kind) != MEMORY_MOVED && kind != MEMORY_DISCARD)
        return;
    struct origin origin = {site, .name = pool == site->name ? span_of("") : text_of(pool),
                            .caller = caller, .has_stack = kind & PROF_WITH_STACK_};
    CALL(active_client, memory(&origin, kind_of(kind), address, size));
}

void prof_memory_abi1(struct prof_site_ *site, unsigned kind, const char *pool, uintptr_t address,
                      uint64_t size) {
    report(site, kind, pool, address, size, CALLER);
}

void prof_alloc(uintptr_t address, size_t size) {
    report(&memory_site, MEMORY_ALLOC, NULL, address, size, CALLER);
}

void prof_free(uintptr_t address) {
    report(&memory_site, MEMORY_FREE, NULL, address, 0, CALLER);
}

void prof_alloc_in(const char *pool, uintptr_t address, size_t size) {
    report(&memory_site, MEMORY_ALLOC, pool, address, size, CALLER);
}

void prof_alloc_stack(const char *pool, uintptr_t address, size_t size) {
    report(&memory_site, MEMORY_ALLOC | PROF_WITH_STACK_, pool, address, size, CALLER);
}

void prof_free_in(const char *pool, uintptr_t address) {
    report(&memory_site, MEMORY_FREE, pool, address, 0, CALLER);
}

void prof_realloc_begin(const char *pool, uintptr_t address) {
    report(&memory_site, MEMORY_MOVING, pool, address, 0, CALLER);
}

void prof_realloc_end(const char *pool, uintptr_t address, size_t size) {
    report(&memory_site, MEMORY_MOVED, pool, address, size, CALLER);
}

void prof_discard(const char *pool) {
    report(&memory_site, MEMORY_DISCARD, pool, 0, 0, CALLER);
}

void prof_storage(const char *pool, uintptr_t address, size_t size) {
    report(&memory_site, MEMORY_STORAGE, pool, address, size, CALLER);
}

void prof_type(const char *pool, uintptr_t address, const char *name) {
    struct origin origin = {&memory_site, .name = text_of(pool)};
    if (address || origin.name.length)
        CALL(active_client, event(&origin, STREAM_MEMORY,
                                  VALUES({.number = MEMORY_TYPE}, {.number = address}, {0},
                                         {.text = text_of(name)}, {0})));
}

void prof_tag_begin(const char *name) {
    struct origin origin = {&memory_site, .name = text_of(name)};
    CALL(active_client, tag(&origin));
}

void prof_tag_end(void) {
    CALL(active_client, tag(NULL));
}

static void report_total(const char *name, uint64_t used, uint64_t reserved, bool is_off_heap) {
    CALL(active_client, event(&(struct origin){.site = &memory_site}, STREAM_HEAPS,
                              VALUES({.number = used}, {.number = reserved},
                                     {.number = is_off_heap}, {.text = text_of(name)})));
}

void prof_heap(const char *name, uint64_t used, uint64_t reserved) {
    report_total(name, used, reserved, false);
}

void prof_off_heap(const char *name, uint64_t used) {
    report_total(name, used, 0, true);
}

void prof_heap_totals(void) {
    const struct client *client = active_client();
    if (!client || !client->is_on(&memory_site, STREAM_MEMORY)) return;
    int saved = errno;
    bool was_hidden = client->hide(true);
    struct usage usage = platform_usage();
    client->hide(was_hidden);
    if (usage.heap_reserved) report_total("malloc", usage.heap_used, usage.heap_reserved, false);
    if (usage.resident) report_total("resident", usage.resident, usage.mapped, true);
    errno = saved;
}

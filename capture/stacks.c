/* Stacks are known by a hash of their return addresses, and of the libraries that those lie in. */
#include "capture/stacks.h"

#include "capture/definitions.h"
#include "capture/platform/modules.h"
#include "capture/platform/unwind.h"
#include "capture/session.h"

enum { MOST_LOGGED = 1024, MOST_ID_BYTES = 64 };

/* The modules in the log that no later one overlaps. They change under the session's lock. */
static struct logged {
    _Atomic uint64_t key; /* 0 if it is vacant */
    uintptr_t start, end;
} logged[MOST_LOGGED];
static _Atomic size_t logged_count;

static uint64_t key_of(const struct module *module) {
    return module->identity ? module->identity : ~module->start;
}

static bool is_logged(const struct module *module) {
    for (size_t i = 0, count = logged_count; i < count; i++)
        if (logged[i].key == key_of(module)) return true;
    return false;
}

static void note_logged(const struct module *module) {
    size_t count = logged_count, vacant = count;
    for (size_t i = 0; i < count; i++) {
        if (logged[i].start < module->end && module->start < logged[i].end) logged[i].key = 0;
        if (!logged[i].key) vacant = i;
    }
    if (vacant == MOST_LOGGED) vacant = key_of(module) % MOST_LOGGED;
    logged[vacant].start = module->start;
    logged[vacant].end = module->end;
    logged[vacant].key = key_of(module);
    if (vacant == count) logged_count++;
}

static void log_module(const struct module *module) {
    if (is_logged(module)) return;
    struct guard guard = session_lock();
    char digits[2 * MOST_ID_BYTES + 1] = "";
    for (size_t i = 0; i < 2 * min_size(module->build_id.length, MOST_ID_BYTES); i++)
        digits[i] =
            "0123456789abcdef"[(uint8_t)module->build_id.bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    struct log_entry entry = {
        .kind = LOG_MODULE, .start = module->start, .end = module->end, .bias = module->bias};
    if (!is_logged(module)) {
        session_define_under_lock(entry, (const char *[]){module_path(module), digits}, 2);
        note_logged(module);
    }
    session_unlock(guard);
}

void stack_log_module(uintptr_t address) {
    struct module module;
    if (modules_find(address, &module)) log_module(&module);
}

__attribute__((noinline)) static bool put_stack(struct producer *producer, uint64_t bits,
                                                const uintptr_t *frames, size_t count,
                                                enum priority priority) {
    struct module module = {0};
    for (size_t i = 0; i < count; i++)
        if (!module_holds(&module, frames[i] - 1) && modules_find(frames[i] - 1, &module))
            log_module(&module);
    if (!producer_reserve(producer, 1 + slots_for(count * sizeof *frames), priority)) return false;
    producer_put(producer, bits | record_header(RECORD_STACK, (uint32_t)count),
                 definitions_count(LOG_MODULE), frames, count * sizeof *frames);
    return true;
}

uint64_t stack_send(struct stack_cache *cache, struct producer *producer, const void *caller,
                    enum priority priority) {
    uint64_t identities;
    size_t count = unwind_stack((uintptr_t)caller, cache->frames, MOST_FRAMES, &identities);
    uint64_t hash = hash_bytes(cache->frames, count * sizeof *cache->frames) + identities;

    /* A stack may have either number of a pair, so that two that take turns are both kept. */
    uint64_t number = hash % STACK_NUMBERS;
    if (cache->sent[number] != hash &&
        (cache->sent[number ^ 1] == hash || (cache->sent[number] && !cache->sent[number ^ 1])))
        number ^= 1;
    uint64_t bits = (number + 1) << STACK_SHIFT;
    if (cache->sent[number] != hash && !put_stack(producer, bits, cache->frames, count, priority))
        return 0;
    cache->sent[number] = hash;
    return bits;
}

/* Stacks are known by a hash of their return addresses. */
#include "capture/stacks.h"

#include "capture/definitions.h"
#include "capture/platform/modules.h"
#include "capture/platform/unwind.h"
#include "capture/session.h"
#include "capture/thread.h"

#include <errno.h>

/* Room for the client's own frames, which are left out. */
enum { OWN_FRAMES = 12 };

static void log_module(const struct module *module) {
    struct log_entry entry = {
        .kind = LOG_MODULE, .start = module->start, .end = module->end, .bias = module->bias};
    session_define(entry, (const char *[]){module->path, module->build_id}, 2);
}

void stack_log_modules(void) {
    int saved = errno;
    modules_scan(log_module);
    errno = saved;
}

uint64_t stack_send(struct stack_cache *cache, struct producer *producer, const void *caller,
                    enum priority priority) {
    uintptr_t all[OWN_FRAMES + MOST_FRAMES];
    int saved = errno;
    thread_hide(true);
    size_t count = unwind_stack(all, COUNT_OF(all)), first = 0;
    thread_hide(false);
    errno = saved;
    while (first < count && all[first] != (uintptr_t)caller) first++;
    if (first == count) { /* the unwinder got nowhere */
        all[first = 0] = (uintptr_t)caller;
        count = 1;
    }
    const uintptr_t *frames = all + first;
    count = min_size(count - first, MOST_FRAMES);

    uint64_t hash = hash_bytes(frames, count * sizeof *frames), number = hash % STACK_NUMBERS;
    struct sent_stack *sent = &cache->sent[number];
    uint64_t bits = (number + 1) << STACK_SHIFT;
    if (sent->hash == hash && (!sent->unloads || sent->unloads == modules_unloaded() + 1))
        return bits;

    stack_log_modules();
    if (!producer_reserve(producer, 1 + slots_for(count * sizeof *frames), priority)) return 0;
    producer_put(producer, bits | record_header(RECORD_STACK, (uint32_t)count),
                 definitions_count(LOG_MODULE), frames, count * sizeof *frames);
    *sent = (struct sent_stack){hash, 0};
    for (size_t i = 0; i < count && !sent->unloads; i++)
        if (!modules_are_lasting(frames[i])) sent->unloads = modules_unloaded() + 1;
    return bits;
}

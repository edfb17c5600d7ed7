/* Records zones off the inline path, and keeps nesting right whatever is dropped or switched off.
 */
#include "capture/events.h"

static uint64_t depth_of(const struct thread *thread) {
    return thread->spill_count * SPILL_BITS + 63 - (unsigned)__builtin_clzll(prof_thread_abi1.open);
}

/* Makes room in `open` for one more begin. */
static void spill(struct thread *thread) {
    enum { KEPT_BITS = 63 - SPILL_BITS };
    uint64_t open = prof_thread_abi1.open, kept_mask = (UINT64_C(1) << KEPT_BITS) - 1;
    if (!(open >> 63)) return;
    uint32_t outer = (uint32_t)(open >> KEPT_BITS);
    if (thread->spill_count < COUNT_OF(thread->spilled))
        thread->spilled[thread->spill_count] = outer;
    thread->spill_count++;
    thread->producer.deep_ends += (uint32_t)__builtin_popcount(outer);
    prof_thread_abi1.open = (open & kept_mask) | (kept_mask + 1);
    prof_thread_abi1.limit = 0;
}

/* Whether any zone is open. If so, the innermost one's bit is in `open`. */
static bool has_open_zone(struct thread *thread) {
    if (prof_thread_abi1.open > 1) return true;
    if (!thread->spill_count) return false;
    thread->spill_count--;
    uint32_t outer =
        thread->spill_count < COUNT_OF(thread->spilled) ? thread->spilled[thread->spill_count] : 0;
    if (!producer_reserve_ends(&thread->producer, (uint32_t)__builtin_popcount(outer))) outer = 0;
    prof_thread_abi1.open = UINT64_C(1) << SPILL_BITS | outer;
    return true;
}

/* With `ticks`, the zone begins then; else once it has room, so that a stall isn't part of it. */
static void begin_zone(struct thread *thread, struct prof_site_ *site, struct span name,
                       const int64_t *ticks) {
    struct producer *producer = &thread->producer;
    uint32_t id = site_id(site, STREAM_ZONES);
    spill(thread);
    if (!site_is_on(id)) {
        prof_thread_abi1.open *= 2;
        return;
    }
    uint64_t depth = depth_of(thread);
    bool recorded = !thread->lost_depth && depth < MAX_ZONE_DEPTH &&
                    events_put_text(thread, name, 0, PRIORITY_ZONE) &&
                    events_reserve(thread, 1, PRIORITY_ZONE);
    prof_thread_abi1.open = prof_thread_abi1.open * 2 + recorded;
    if (recorded) {
        producer_put(producer, record_header(name.length ? RECORD_BEGIN_NAMED : RECORD_ZONE, id),
                     ticks ? *ticks : producer_ticks(producer), NULL, 0);
    } else {
        if (!thread->lost_depth) thread->lost_depth = depth + 1;
        prof_thread_abi1.losing = UINT64_MAX;
        events_guard(thread);
        events_lose(thread, STREAM_ZONES);
    }
}

static void end_zone(struct thread *thread, int64_t ticks) {
    if (!has_open_zone(thread)) {
        events_anomaly(thread, ANOMALY_STRAY_END);
        return;
    }
    if (prof_thread_abi1.open & 1) producer_put(&thread->producer, 0, ticks, NULL, 0);
    if (depth_of(thread) == thread->lost_depth) thread->lost_depth = prof_thread_abi1.losing = 0;
    prof_thread_abi1.open /= 2;
}

void zones_begin(struct prof_site_ *site, struct span name) {
    struct thread *thread = thread_current();
    if (thread) begin_zone(thread, site, name, NULL);
}

void zones_next(struct prof_site_ *site, struct span name) {
    struct thread *thread = thread_current();
    if (!thread) return;
    int64_t ticks = producer_ticks(&thread->producer);
    end_zone(thread, ticks);
    begin_zone(thread, site, name, &ticks);
}

void zones_end(void) {
    struct thread *thread = thread_current();
    if (thread) end_zone(thread, producer_ticks(&thread->producer));
}

void zones_end_all(struct thread *thread) {
    int64_t ticks = producer_ticks(&thread->producer);
    while (has_open_zone(thread)) end_zone(thread, ticks);
}

void zones_note(enum record_kind kind, struct span text, int64_t value) {
    struct thread *thread = thread_current();
    if (!thread) return;
    if (!has_open_zone(thread)) {
        events_anomaly(thread, ANOMALY_STRAY_NOTE);
        return;
    }
    if (!(prof_thread_abi1.open & 1)) return; /* it goes with its zone */
    bool is_stack = kind == RECORD_ZONE_STACK;
    uint64_t stack =
        is_stack ? events_put_stack(thread, (const void *)(intptr_t)value, PRIORITY_EVENT) : 0;
    if ((stack || !is_stack) && events_put_text(thread, text, 0, PRIORITY_EVENT) &&
        events_reserve(thread, 1, PRIORITY_EVENT))
        producer_put(&thread->producer, stack | record_header(kind, (uint32_t)text.length), value,
                     NULL, 0);
    else
        events_lose(thread, LOST_NOTES);
}

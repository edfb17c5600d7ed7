/* Records whatever the inline path doesn't, and keeps nesting right whatever is dropped. */
#include "capture/client.h"
#include "capture/session.h"
#include "capture/thread.h"

static uint32_t site_id(struct prof_site_ *site, unsigned stream) {
    if (!site) return ANONYMOUS_SITE;
    uint32_t id = __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
    return id ? id : session_register(site, stream);
}

static void lose(struct thread *thread, unsigned stream) {
    producer_lose(&thread->producer, stream);
    session_check_writer(thread->session);
}

static uint64_t depth_of(const struct thread *thread) {
    return thread->spill_count * SPILL_BITS + 63 - (unsigned)__builtin_clzll(prof_thread_abi1.open);
}

/* Making room opens the inline path. It must stay shut inside a dropped zone, and near the
 * greatest depth, which it doesn't check. */
static void guard_inline_path(const struct thread *thread) {
    if (thread->lost_depth || thread->spill_count + 2 >= COUNT_OF(thread->spilled))
        prof_thread_abi1.limit = 0;
}

static bool reserve(struct thread *thread, uint32_t slots, enum priority priority) {
    bool has_room = producer_reserve(&thread->producer, slots, priority);
    guard_inline_path(thread);
    return has_room;
}

static bool put_text(struct thread *thread, struct span text, size_t offset,
                     enum priority priority) {
    bool sent = producer_put_text(&thread->producer, text, offset, priority);
    guard_inline_path(thread);
    return sent;
}

/* Returns whether it was recorded, and then sets `ticks`. */
static bool put_event(struct thread *thread, struct prof_site_ *site, unsigned stream,
                      const struct event_value *values, int64_t *ticks) {
    const struct schema *schema = &schemas[stream];
    enum priority priority = stream == STREAM_MESSAGES ? PRIORITY_MESSAGE
                             : stream == STREAM_FRAMES ? PRIORITY_ZONE
                                                       : PRIORITY_EVENT;
    uint32_t id = site_id(site, stream);
    uint64_t words[MAX_FIELDS];
    size_t count = schema->field_count - EVENT_FIELDS, text_length = 0;
    bool fits = true;
    for (size_t i = 0; i < count && fits; i++) {
        words[i] = values[i].number;
        if (schema->fields[EVENT_FIELDS + i].type != FIELD_TEXT) continue;
        words[i] = values[i].text.length;
        fits = put_text(thread, values[i].text, text_length, priority);
        text_length += words[i];
    }
    if (!fits || !reserve(thread, 1 + slots_for(count * sizeof *words), priority)) {
        lose(thread, stream);
        return false;
    }
    *ticks = producer_ticks(&thread->producer);
    producer_put(&thread->producer, event_header(stream, id), *ticks, words, count * sizeof *words);
    return true;
}

static void record_event(struct prof_site_ *site, unsigned stream,
                         const struct event_value *values) {
    struct thread *thread = thread_current();
    int64_t ticks;
    if (thread) put_event(thread, site, stream, values, &ticks);
}

/* After a late start, a zone may have begun unseen. */
static void record_anomaly(struct thread *thread, enum anomaly_kind kind) {
    int64_t ticks;
    if (!thread->session->mapping.header->late)
        put_event(thread, NULL, STREAM_ANOMALIES, &(struct event_value){.number = kind}, &ticks);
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
    uint64_t depth = depth_of(thread);
    bool recorded = !thread->lost_depth && depth < MAX_ZONE_DEPTH &&
                    put_text(thread, name, 0, PRIORITY_ZONE) && reserve(thread, 1, PRIORITY_ZONE);
    prof_thread_abi1.open = prof_thread_abi1.open * 2 + recorded;
    if (recorded) {
        producer_put(producer, record_header(name.length ? RECORD_BEGIN_NAMED : RECORD_ZONE, id),
                     ticks ? *ticks : producer_ticks(producer), NULL, 0);
    } else {
        if (!thread->lost_depth) thread->lost_depth = depth + 1;
        guard_inline_path(thread);
        lose(thread, STREAM_ZONES);
    }
}

static void end_zone(struct thread *thread, int64_t ticks) {
    if (!has_open_zone(thread)) {
        record_anomaly(thread, ANOMALY_STRAY_END);
        return;
    }
    if (prof_thread_abi1.open & 1) producer_put(&thread->producer, 0, ticks, NULL, 0);
    if (depth_of(thread) == thread->lost_depth) thread->lost_depth = 0;
    prof_thread_abi1.open /= 2;
}

static void record_begin(struct prof_site_ *site, struct span name) {
    struct thread *thread = thread_current();
    if (thread) begin_zone(thread, site, name, NULL);
}

static void record_next(struct prof_site_ *site, struct span name) {
    struct thread *thread = thread_current();
    if (!thread) return;
    int64_t ticks = producer_ticks(&thread->producer);
    end_zone(thread, ticks);
    begin_zone(thread, site, name, &ticks);
}

static void record_end(void) {
    struct thread *thread = thread_current();
    if (thread) end_zone(thread, producer_ticks(&thread->producer));
}

static void record_note(enum record_kind kind, struct span text, int64_t value) {
    struct thread *thread = thread_current();
    if (!thread) return;
    if (!has_open_zone(thread))
        record_anomaly(thread, ANOMALY_STRAY_NOTE);
    else if (!(prof_thread_abi1.open & 1))
        return; /* it goes with its zone */
    else if (put_text(thread, text, 0, PRIORITY_EVENT) && reserve(thread, 1, PRIORITY_EVENT))
        producer_put(&thread->producer, record_header(kind, (uint32_t)text.length), value, NULL, 0);
    else
        lose(thread, LOST_NOTES);
}

static void record_text(struct span text) {
    record_note(RECORD_ZONE_TEXT, text, 0);
}

static void record_value(int64_t value) {
    record_note(RECORD_ZONE_VALUE, span_of(""), value);
}

static void record_memory(struct prof_site_ *site, enum record_kind kind, uint64_t address,
                          uint64_t size) {
    struct thread *thread = thread_current();
    if (!thread) return;
    uint32_t id = site_id(site, STREAM_MEMORY);
    uint64_t words[] = {address, size};
    prof_fence_();
    if (reserve(thread, 2, PRIORITY_EVENT))
        producer_put(&thread->producer, record_header(kind, id), producer_ticks(&thread->producer),
                     words, sizeof words);
    else
        lose(thread, STREAM_MEMORY);
}

/* A pair that is dropped is no loss: the next one does its work. */
static void record_gpu_pair(uint32_t queue, uint64_t ticks, int64_t monotonic_ns) {
    struct thread *thread = thread_current();
    uint64_t words[] = {ticks, (uint64_t)monotonic_ns};
    if (thread && reserve(thread, 2, PRIORITY_ZONE))
        producer_put(&thread->producer, record_header(RECORD_GPU_PAIR, queue), 0, words,
                     sizeof words);
}

static prof_gpu_range record_gpu_range(uint32_t queue, struct span name, unsigned kind,
                                       uint64_t parent) {
    static _Atomic uint64_t last_range;
    struct thread *thread = thread_current();
    prof_gpu_range range = {0, 0};
    if (!thread || queue > MAX_GPU_QUEUES) return range;
    uint64_t number = atomic_fetch_add_explicit(&last_range, 1, memory_order_relaxed) + 1;
    struct event_value values[] = {{.number = number}, {.number = parent >> GPU_QUEUE_BITS},
                                   {.number = queue},  {.number = kind},
                                   {.text = name},     {0}};
    if (put_event(thread, NULL, STREAM_GPU_RANGES, values, &range.submitted))
        range.id = number << GPU_QUEUE_BITS | queue;
    return range;
}

static void record_gpu_result(prof_gpu_range range, uint64_t start, uint64_t finish) {
    struct thread *thread = thread_current();
    if (!thread) return;
    uint64_t words[] = {range.id >> GPU_QUEUE_BITS, 0, start, finish};
    if (reserve(thread, 3, PRIORITY_ZONE))
        producer_put(&thread->producer, record_header(RECORD_GPU_RESULT, range.id & MAX_GPU_QUEUES),
                     range.submitted, words, sizeof words);
    else
        lose(thread, STREAM_GPU_RESULTS);
}

/* `used`, because only the note in copies.c may refer to it. */
__attribute__((used)) const struct client own_client = {
    .abi = CLIENT_ABI,
    .gate = session_gate,
    .start = session_start,
    .stop = session_stop,
    .flush = session_flush,
    .wake = session_wake,
    .define = session_define,
    .name_thread = thread_set_name,
    .begin = record_begin,
    .next = record_next,
    .end = record_end,
    .text = record_text,
    .value = record_value,
    .memory = record_memory,
    .event = record_event,
    .gpu_calibrate = record_gpu_pair,
    .gpu_submit = record_gpu_range,
    .gpu_resolve = record_gpu_result,
};

/* The public functions. Each passes its arguments to the process's one client. */
#include "capture/client.h"
#include "capture/platform/clock.h"
#include "capture/platform/copies.h"
#include "capture/platform/process.h"

#include <errno.h>

static const uint32_t unopened_gate = 0, shut_gate = PROF_DORMANT_;
const uint32_t *prof_gate_abi1 = &unopened_gate;
unsigned char prof_asleep_abi1;

static const struct client *_Atomic chosen;
static _Atomic bool is_refused;

static const struct client *choose_client(void) {
    if (atomic_load(&is_refused)) return NULL;
    int saved = errno;
    const struct client *first = copies_first();
    const uint32_t *gate = first->abi == CLIENT_ABI ? first->gate() : NULL;
    __atomic_store_n(&prof_gate_abi1, gate ? gate : &shut_gate, __ATOMIC_RELEASE);
    if (gate) {
        atomic_store(&chosen, first);
        if (first != &own_client) copies_pin(first);
    } else if (!atomic_exchange(&is_refused, true) && first->abi != CLIENT_ABI) {
        platform_warn("this process has clients of ABI %u and %u, and only the first records: "
                      "build all its parts against one version",
                      first->abi, CLIENT_ABI);
    }
    errno = saved;
    return gate ? first : NULL;
}

/* NULL if this copy can't record. */
static const struct client *any_client(void) {
    const struct client *client = atomic_load_explicit(&chosen, memory_order_acquire);
    return LIKELY(client) ? client : choose_client();
}

static const struct client *active_client(void) {
    return prof_gate_() == PROF_DORMANT_ ? NULL : any_client();
}

#define CALL(finder, call)                                                                         \
    do {                                                                                           \
        const struct client *client = finder();                                                    \
        if (client) client->call;                                                                  \
    } while (0)

/* Text up to the limit, not cut inside a UTF-8 character. */
static struct span limited(const char *text, size_t length) {
    if (!text) return span_of("");
    if (length > MAX_TEXT_BYTES) {
        length = MAX_TEXT_BYTES;
        for (int back = 0; back < 3 && (text[length] & 0xc0) == 0x80; back++) length--;
    }
    return (struct span){text, length};
}

static struct span text_of(const char *text) {
    return limited(text, text ? strlen(text) : 0);
}

#define VALUES(...) ((const struct event_value[]){__VA_ARGS__})

int prof_start(const char *path) {
    const struct client *client = any_client();
    return client ? client->start(path) : ENOTSUP;
}

void prof_stop(void) {
    CALL(active_client, stop());
}

void prof_flush(void) {
    CALL(active_client, flush());
}

int prof_is_recording(void) {
    const struct client *client = active_client();
    return client && client->wake();
}

void prof_begin_abi1(struct prof_site_ *site, const char *name) {
    CALL(active_client, begin(site, text_of(name)));
}

void prof_begin(const char *name) {
    prof_begin_abi1(NULL, name);
}

void prof_begin_named(const char *name, size_t length) {
    CALL(active_client, begin(NULL, limited(name, length)));
}

uint32_t prof_zone_site(const char *name, const char *file, const char *func, uint32_t line,
                        const char *channel) {
    const struct client *client = any_client();
    struct log_entry entry = {.kind = LOG_SITE, .stream = STREAM_ZONES, .line = line};
    const char *strings[] = {name, file, func, channel ? channel : PROF_CHANNEL};
    return client ? client->define(entry, strings, COUNT_OF(strings)) : 0;
}

void prof_begin_site(uint32_t site) {
    struct prof_site_ known = {.id = site ? site : ANONYMOUS_SITE};
    PROF_IF_(prof_begin_(gate_, &known));
}

void prof_next_abi1(struct prof_site_ *site) {
    CALL(active_client, next(site, span_of("")));
}

void prof_next(const char *name) {
    CALL(active_client, next(NULL, text_of(name)));
}

void prof_end(void) {
    CALL(active_client, end());
}

void prof_text(const char *text) {
    CALL(active_client, text(text_of(text)));
}

void prof_value(int64_t value) {
    CALL(active_client, value(value));
}

static void frame_event(enum frame_kind kind, const char *name) {
    CALL(active_client,
         event(NULL, STREAM_FRAMES, VALUES({.number = kind}, {.text = text_of(name)})));
}

void prof_frame(void) {
    frame_event(FRAME_MARK, NULL);
}

void prof_frame_mark(const char *name) {
    frame_event(FRAME_MARK, name);
}

void prof_frame_begin(const char *name) {
    frame_event(FRAME_BEGIN, name);
}

void prof_frame_end(const char *name) {
    frame_event(FRAME_END, name);
}

void prof_thread_name(const char *name) {
    CALL(any_client, name_thread(text_of(name)));
}

void prof_memory_abi1(struct prof_site_ *site, unsigned kind, uintptr_t address, uint64_t size) {
    if (address) CALL(active_client, memory(site, kind, address, size));
}

void prof_alloc(uintptr_t address, size_t size) {
    prof_memory_abi1(NULL, RECORD_ALLOC, address, size);
}

void prof_free(uintptr_t address) {
    prof_memory_abi1(NULL, RECORD_FREE, address, 0);
}

void prof_counter_abi1(struct prof_site_ *site, const char *name, double value) {
    CALL(active_client,
         event(site, STREAM_COUNTERS,
               VALUES({.number = (uint64_t)float_bits(value)}, {.text = text_of(name)})));
}

void prof_counter(const char *name, double value) {
    prof_counter_abi1(NULL, name, value);
}

static void message(struct prof_site_ *site, const char *channel, const char *text) {
    CALL(active_client, event(site, STREAM_MESSAGES,
                              VALUES({.number = SEVERITY_INFO}, {.text = text_of(channel)},
                                     {.text = text_of(text)}, {0})));
}

void prof_message_abi1(struct prof_site_ *site, const char *text) {
    message(site, NULL, text);
}

void prof_message(const char *channel, const char *text) {
    message(NULL, channel, text);
}

void prof_bookmark(const char *name) {
    CALL(active_client, event(NULL, STREAM_BOOKMARKS, VALUES({.text = text_of(name)})));
}

uint32_t prof_gpu_queue(const char *api, const char *device, const char *name, double ns_per_tick,
                        unsigned bits) {
    if (!(ns_per_tick >= 1e-6 && ns_per_tick <= 1e6) || bits < 8 || bits > 64) {
        platform_warn("GPU queue '%s' is not recorded: its clock needs 8 to 64 bits, and a tick of "
                      "1e-6 to 1e6 ns",
                      name ? name : "");
        return 0;
    }
    const struct client *client = any_client();
    struct log_entry entry = {.kind = LOG_QUEUE,
                              .bits = bits,
                              .rate = (int64_t)(ns_per_tick * 2 * CLOCK_RATE_ONE + 1) / 2};
    const char *strings[] = {api, device, name};
    return client ? client->define(entry, strings, COUNT_OF(strings)) : 0;
}

void prof_gpu_calibrate(uint32_t queue, uint64_t ticks, int64_t monotonic_ns) {
    if (queue) CALL(active_client, gpu_calibrate(queue, ticks, monotonic_ns));
}

int64_t prof_monotonic_ns(void) {
    return platform_monotonic_ns();
}

prof_gpu_range prof_gpu_submit(uint32_t queue, const char *name, enum prof_gpu_kind kind,
                               const prof_gpu_range *parent) {
    const struct client *client = queue ? active_client() : NULL;
    return client ? client->gpu_submit(queue, text_of(name), kind, parent ? parent->id : 0)
                  : (prof_gpu_range){0, 0};
}

void prof_gpu_resolve(prof_gpu_range range, uint64_t start_ticks, uint64_t finish_ticks) {
    if (range.id) CALL(active_client, gpu_resolve(range, start_ticks, finish_ticks));
}

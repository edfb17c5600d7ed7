/* The public functions for GPU ranges. */
#include "capture/api/api.h"
#include "capture/platform/process.h"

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

prof_gpu_range prof_gpu_submit(uint32_t queue, const char *name, enum prof_gpu_kind kind,
                               const prof_gpu_range *parent) {
    const struct client *client = queue ? active_client() : NULL;
    return client ? client->gpu_submit(queue, text_of(name), kind, parent ? parent->id : 0)
                  : (prof_gpu_range){0, 0};
}

void prof_gpu_resolve(prof_gpu_range range, uint64_t start_ticks, uint64_t finish_ticks) {
    if (range.id) CALL(active_client, gpu_resolve(range, start_ticks, finish_ticks));
}

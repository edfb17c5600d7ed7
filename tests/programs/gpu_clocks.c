/* Reports GPU ranges timed by clocks that it makes up. */
#include "scenarios.h"

#define MILLISECOND INT64_C(1000000)

static uint32_t open_queue(double ns_per_tick, unsigned bits) {
    return prof_gpu_queue("Vulkan", "Paper GPU", "graphics", ns_per_tick, bits);
}

static prof_gpu_range submit(uint32_t queue, const char *name) {
    return prof_gpu_submit(queue, name, PROF_GPU_RANGE, NULL);
}

static void wraps(void) {
    uint32_t queue = open_queue(1, 32);
    submit(queue, "never");
    prof_gpu_resolve(submit(queue, "wrapping"), 4294967196, 150);
    for (uint64_t i = 0; i < 70000; i++)
        prof_gpu_resolve(submit(queue, "later"), 1000 + i * 100, 1000 + i * 100 + 40);
}

/* 19.2 MHz: 12 ticks are 625 ns. */
static void fractional(void) {
    uint32_t queue = open_queue(625.0 / 12, 36);
    prof_gpu_calibrate(queue, 500, prof_monotonic_ns());
    prof_gpu_resolve(submit(queue, "short"), 500, 500 + 12);
    prof_gpu_resolve(submit(queue, "second"), 512, 512 + 19200000);
}

/* The clock claims 1 ns a tick, and runs 1% fast. Each range lasts 10 ms, one a second. */
static void drifts(void) {
    uint32_t queue = open_queue(1, 64);
    int64_t now = prof_monotonic_ns();
    for (int64_t second = 0; second <= 5; second++)
        prof_gpu_calibrate(queue, second * 1010 * MILLISECOND, now + second * 1000 * MILLISECOND);
    for (uint64_t start = 0; start < 5050 * MILLISECOND; start += 1010 * MILLISECOND)
        prof_gpu_resolve(submit(queue, "tick"), start, start + 10100000);
}

static void *resolve_backwards(void *argument) {
    const prof_gpu_range *ranges = argument;
    PROF_THREAD_NAME("collector");
    for (uint64_t i = 3; i--;) {
        prof_gpu_resolve(ranges[i], 1000 * i, 1000 * i + 10 * (i + 1));
        prof_flush();
    }
    return NULL;
}

static void late(void) {
    PROF_THREAD_NAME("renderer");
    uint32_t queue = open_queue(1, 64);
    prof_gpu_range ranges[3];
    PROF_FRAME();
    {
        PROF_ZONE("draw");
        for (int i = 0; i < 3; i++) ranges[i] = submit(queue, (char[]){(char)('a' + i), '\0'});
    }
    PROF_FRAME();
    nap_ms(120);
    pthread_join(start_thread(resolve_backwards, ranges), NULL);
    PROF_FRAME();
}

static void nested(void) {
    uint32_t queue = open_queue(2, 64);
    prof_gpu_range pass = prof_gpu_submit(queue, "pass", PROF_GPU_ANNOTATION, NULL);
    prof_gpu_range blur = prof_gpu_submit(queue, "blur", PROF_GPU_KERNEL, &pass);
    prof_gpu_range clear = prof_gpu_submit(queue, "clear", PROF_GPU_MEMSET, &blur);
    prof_gpu_range upload = prof_gpu_submit(queue, "upload", PROF_GPU_COPY, &pass);
    prof_gpu_resolve(clear, 15, 20);
    prof_gpu_resolve(blur, 10, 50);
    prof_gpu_resolve(upload, 40, 70);
    prof_gpu_resolve(pass, 0, 100);
}

/* The range starts 5 s after the calibration. Prints the least and the most latency. */
static void latency(void) {
    uint32_t queue = open_queue(1, 64);
    record_zones(1);
    int64_t calibrated = prof_monotonic_ns(), start = calibrated + 5000 * MILLISECOND;
    prof_gpu_calibrate(queue, 777, calibrated);
    prof_gpu_range range = submit(queue, "waits");
    printf("%lld %lld\n", (long long)(start - prof_monotonic_ns()),
           (long long)(start - calibrated));
    prof_gpu_resolve(range, 777 + 5000 * MILLISECOND, 777 + 5001 * MILLISECOND);
}

static void uncalibrated(void) {
    uint32_t queue = open_queue(1, 64);
    prof_gpu_resolve(submit(queue, "first"), UINT64_MAX - 99, UINT64_MAX - 49);
    prof_gpu_resolve(submit(queue, "backwards"), 900, 899);
}

static void bad_queues(void) {
    REQUIRE(!open_queue(-1, 64) && !open_queue(1, 65));
    prof_gpu_calibrate(0, 1, 1);
    prof_gpu_resolve(submit(0, "nowhere"), 1, 2);
}

MAIN(SCENARIO(wraps), SCENARIO(fractional), SCENARIO(drifts), SCENARIO(late), SCENARIO(nested),
     SCENARIO(latency), SCENARIO(uncalibrated), SCENARIO(bad_queues))

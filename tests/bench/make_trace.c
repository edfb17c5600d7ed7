/* Writes trace-event JSON as a profiler would: complete events with arguments and fractional
 * times, on several threads. Each thread writes a span when it ends and hands its buffer over in
 * bursts, so the file is not in order of time. Prints how many events and bytes it wrote.
 *
 * usage: make_trace FILE BYTES */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 8, DEEPEST = 6, NAMES = 400, TREES_IN_A_BURST = 20 };

struct trace {
    FILE *file;
    uint64_t random, events, bytes;
    uint64_t now_ns[THREADS];
};

static unsigned below(struct trace *trace, unsigned limit) {
    trace->random = trace->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(trace->random >> 33) % limit;
}

static void put_tree(struct trace *trace, unsigned thread, unsigned depth) {
    static const char *const parts[] = {"render", "physics", "network", "script", "storage"};
    static const char *const verbs[] = {"update", "flush", "decode_block", "resolve_references"};
    uint64_t *now_ns = &trace->now_ns[thread], start_ns = *now_ns += 20 + below(trace, 400);
    for (unsigned left = depth < DEEPEST ? below(trace, 4) : 0; left; left--)
        put_tree(trace, thread, depth + 1);
    *now_ns += 50 + below(trace, 20000);
    uint64_t duration_ns = *now_ns - start_ns;
    unsigned name = below(trace, 1 + below(trace, NAMES)), size = below(trace, 65536);
    trace->bytes += (uint64_t)fprintf(
        trace->file,
        ",\n{\"name\":\"%s::%s_%u\",\"cat\":\"%s\",\"ph\":\"X\",\"ts\":%" PRIu64 ".%03u,"
        "\"dur\":%" PRIu64 ".%03u,\"pid\":4120,\"tid\":%u,"
        "\"args\":{\"sequence\":%" PRIu64 ",\"bytes\":%u}}",
        parts[name % 5], verbs[name % 4], name, parts[name % 5], start_ns / 1000,
        (unsigned)(start_ns % 1000), duration_ns / 1000, (unsigned)(duration_ns % 1000),
        4120 + thread, trace->events++, size);
}

int main(int count, char **words) {
    if (count != 3) return 2;
    struct trace trace = {.file = fopen(words[1], "w")};
    if (!trace.file) {
        perror(words[1]);
        return 2;
    }
    for (unsigned thread = 0; thread < THREADS; thread++)
        trace.now_ns[thread] = UINT64_C(86400000000000);
    fputs("{\"traceEvents\":[\n{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":4120,"
          "\"args\":{\"name\":\"server\"}}",
          trace.file);
    for (uint64_t wanted = strtoull(words[2], NULL, 10); trace.bytes < wanted;) {
        unsigned thread = below(&trace, THREADS);
        for (unsigned tree = 0; tree < TREES_IN_A_BURST; tree++) put_tree(&trace, thread, 0);
    }
    fputs("\n]}\n", trace.file);
    printf("events %" PRIu64 "\nbytes %ld\n", trace.events, ftell(trace.file));
    return fclose(trace.file) != 0;
}

/* Conversion by segments, and steering a clock towards its readings. */
#include "format/clock.h"

#include <stdlib.h>

/* A smaller error is within the noise of a reading, and not worth a segment. */
#define TOLERANCE_NS 200
/* Readings closer than this say too little about the rate. */
#define SHORTEST_INTERVAL_NS MILLISECOND

/* How many segments start at or before `ticks`. */
static size_t segments_until(const struct clock *clock, int64_t ticks) {
    const struct segment *segments = BUFFER_ITEMS(&clock->segments, struct segment);
    size_t low = 0, high = BUFFER_COUNT(&clock->segments, struct segment);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (segments[middle].ticks <= ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct clock_window clock_window_at(const struct clock *clock, int64_t ticks) {
    const struct segment *segments = BUFFER_ITEMS(&clock->segments, struct segment);
    size_t until = segments_until(clock, ticks), at = until ? until - 1 : 0;
    bool is_last = at + 1 == BUFFER_COUNT(&clock->segments, struct segment);
    return (struct clock_window){segments[at], at ? segments[at].ticks : INT64_MIN,
                                 is_last ? INT64_MAX : segments[at + 1].ticks - 1};
}

int64_t clock_ns(const struct clock *clock, int64_t ticks) {
    struct clock_window window = clock_window_at(clock, ticks);
    return segment_ns(&window.segment, ticks);
}

void clock_convert(const struct clock *clock, int64_t *values, size_t count) {
    for (size_t i = 0; i < count;) {
        const struct clock_window window = clock_window_at(clock, values[i]);
        uint64_t width = (uint64_t)window.last - (uint64_t)window.first;
        for (; i < count && (uint64_t)values[i] - (uint64_t)window.first <= width; i++)
            values[i] = segment_ns(&window.segment, values[i]);
    }
}

bool clock_add(struct clock *clock, struct segment segment) {
    size_t at = segments_until(clock, segment.ticks);
    if (at && BUFFER_ITEMS(&clock->segments, struct segment)[at - 1].ticks == segment.ticks)
        return true;
    struct segment *last = BUFFER_PUSH(&clock->segments, struct segment);
    if (!last) return false;
    struct segment *place = BUFFER_ITEMS(&clock->segments, struct segment) + at;
    memmove(place + 1, place, (size_t)(last - place) * sizeof *place);
    *place = segment;
    return true;
}

int64_t clock_rate(int64_t ticks, int64_t ns) {
    int128 rate = ((int128)ns * CLOCK_RATE_ONE + ticks / 2) / ticks;
    return rate < 1 ? 1 : rate > INT64_MAX / 4 ? INT64_MAX / 4 : (int64_t)rate;
}

bool calibrator_start(struct calibrator *calibrator, struct segment first) {
    calibrator->frontier = first.ticks;
    calibrator->pair = first;
    calibrator->nominal_rate = first.rate;
    return clock_add(&calibrator->clock, first);
}

bool calibrator_steer(struct calibrator *calibrator, int64_t ticks, int64_t ns) {
    struct clock *clock = &calibrator->clock;
    int64_t interval = wrapping_subtract(ticks, calibrator->pair.ticks);
    int64_t interval_ns = wrapping_subtract(ns, calibrator->pair.ns);
    if (interval <= 0 || interval_ns < SHORTEST_INTERVAL_NS) return true;

    /* A rate far from the nominal one means that a clock paused or jumped: no guide to the future.
     */
    int64_t rate = clock_rate(interval, interval_ns), nominal = calibrator->nominal_rate;
    if (llabs(rate - nominal) > nominal / 8) rate = calibrator->pair.rate;
    struct segment reading = calibrator->pair = (struct segment){ticks, ns, rate};
    int64_t error_ns = wrapping_subtract(clock_ns(clock, ticks), ns);
    if (error_ns >= -TOLERANCE_NS && error_ns <= TOLERANCE_NS) return true;

    struct segment bend = {.ticks = wrapping_add(calibrator->frontier, 1)};
    bend.ns = clock_ns(clock, bend.ticks);
    struct segment straight = {max_int(ticks, wrapping_add(bend.ticks, interval / 2 + 1)), 0, rate};
    int64_t length = wrapping_subtract(straight.ticks, bend.ticks);
    if (length <= 0) return true;
    bend.rate =
        clock_rate(length, wrapping_subtract(segment_ns(&reading, straight.ticks), bend.ns));
    bend.rate = max_int(bend.rate, rate / 2 + 1);
    straight.ns = segment_ns(&bend, straight.ticks);
    calibrator->frontier = straight.ticks;
    return clock_add(clock, bend) && clock_add(clock, straight);
}

/* Clocks: from ticks to nanoseconds since the capture's start, by a series of straight segments. */
#ifndef FORMAT_CLOCK_H
#define FORMAT_CLOCK_H

#include "format/buffer.h"

enum { CLOCK_RATE_BITS = 32 };
#define CLOCK_RATE_ONE (INT64_C(1) << CLOCK_RATE_BITS)

struct segment {
    int64_t ticks, ns;
    int64_t rate; /* nanoseconds a tick, times CLOCK_RATE_ONE */
};

struct clock {
    struct buffer segments; /* struct segment, by rising ticks */
};

/* One segment and the ticks that it is for, both ends included. */
struct clock_window {
    struct segment segment;
    int64_t first, last;
};

static inline int64_t segment_ns(const struct segment *segment, int64_t ticks) {
    int128 scaled = (int128)wrapping_subtract(ticks, segment->ticks) * segment->rate;
    return wrapping_add(segment->ns, (int64_t)(scaled >> CLOCK_RATE_BITS));
}

/* These need a clock with at least one segment. */
struct clock_window clock_window_at(const struct clock *clock, int64_t ticks);
int64_t clock_ns(const struct clock *clock, int64_t ticks);
void clock_convert(const struct clock *clock, int64_t *values, size_t count);

/* Adds a segment in its place; a repeat changes nothing. False when out of memory. */
bool clock_add(struct clock *clock, struct segment segment);

/* Builds a clock from pairs of readings without ever revising a time that was handed out. */
struct calibrator {
    struct clock clock;
    int64_t frontier;     /* the latest tick whose time is fixed; raise it before converting */
    struct segment pair;  /* the last reading, and the best estimate of the rate */
    int64_t nominal_rate; /* what the rate should be near */
};

/* Starts from one reading and a rate. */
bool calibrator_start(struct calibrator *calibrator, struct segment first);

/* Takes a later reading. If the clock has strayed from it, adds segments past the frontier that
 * bend back towards it, so that time stays continuous and never runs backwards. */
bool calibrator_steer(struct calibrator *calibrator, int64_t ticks, int64_t ns);

/* The rate between two readings. */
int64_t clock_rate(int64_t ticks, int64_t ns);

#endif

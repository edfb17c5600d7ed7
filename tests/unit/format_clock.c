/* Clocks convert exactly, and follow made-up counters without a step, a reversal or a revision. */
#include "format/clock.h"
#include "tests/unit/suite.h"

#include <stdlib.h>

START_TEST(a_tick_takes_the_last_segment_at_or_before_it) {
    struct clock clock = {0};
    ck_assert(clock_add(&clock, (struct segment){200, 50, 2 * CLOCK_RATE_ONE}));
    ck_assert(clock_add(&clock, (struct segment){100, 0, CLOCK_RATE_ONE / 2}));
    ck_assert(clock_add(&clock, (struct segment){200, 999, 1})); /* a repeat changes nothing */
    int64_t ticks[] = {201, 100, 103, 199, 200, 99, 0, 300};
    const int64_t expected[] = {52, 0, 1, 49, 50, -1, -50, 250};
    for (size_t i = 0; i < COUNT_OF(ticks); i++)
        ck_assert_int_eq(clock_ns(&clock, ticks[i]), expected[i]);
    clock_convert(&clock, ticks, COUNT_OF(ticks));
    ck_assert(!memcmp(ticks, expected, sizeof ticks));
    buffer_free(&clock.segments);
}
END_TEST

START_TEST(a_year_of_ticks_converts_to_the_nanosecond) {
    const int64_t year_ns = 365 * 86400 * SECOND;
    const struct segment four_gigahertz = {INT64_MAX / 2, 5, clock_rate(4000, 1000)};
    ck_assert_int_eq(segment_ns(&four_gigahertz, INT64_MAX / 2 + 4 * year_ns + 7), year_ns + 6);
}
END_TEST

enum { READINGS = 600 };

/* A counter that is read every 100 ms. */
struct counter {
    double ticks_per_ns, claimed_ticks_per_ns;
    double drift;    /* the rate's relative change at each reading */
    int64_t jump_ns; /* what the reference clock gains on it, once, a third of the way in */
    int64_t noise_ns;
};

struct outcome {
    int64_t worst_late_error_ns; /* over the last third */
    size_t segment_count;
};

static void expect_joined(const struct clock *clock) {
    const struct segment *segments = BUFFER_ITEMS(&clock->segments, struct segment);
    for (size_t i = 1; i < BUFFER_COUNT(&clock->segments, struct segment); i++) {
        ck_assert_int_gt(segments[i].rate, 0);
        ck_assert_int_eq(segment_ns(&segments[i - 1], segments[i].ticks), segments[i].ns);
    }
}

static struct outcome follow(struct counter counter) {
    static int64_t ticks[READINGS], handed_out[READINGS];
    struct calibrator calibrator = {0};
    struct outcome outcome = {0};
    int64_t now = 123456789, now_ns = 0;
    const int64_t rate = (int64_t)((double)CLOCK_RATE_ONE / counter.claimed_ticks_per_ns);
    ck_assert(calibrator_start(&calibrator, (struct segment){now, 0, rate}));
    for (int64_t i = 0; i < READINGS; i++) {
        counter.ticks_per_ns *= 1 + counter.drift;
        now += (int64_t)(counter.ticks_per_ns * 1e8);
        now_ns += 100 * MILLISECOND + (i == READINGS / 3 ? counter.jump_ns : 0);
        const int64_t noise_ns = counter.noise_ns * (i * 7 % 5 - 2) / 2;
        ck_assert(calibrator_steer(&calibrator, now, now_ns + noise_ns));
        calibrator.frontier = max_int(calibrator.frontier, now);
        ticks[i] = now;
        handed_out[i] = clock_ns(&calibrator.clock, now);
        if (i) ck_assert_int_gt(handed_out[i], handed_out[i - 1]);
        if (i >= READINGS * 2 / 3)
            outcome.worst_late_error_ns =
                max_int(outcome.worst_late_error_ns, llabs(handed_out[i] - now_ns));
    }
    clock_convert(&calibrator.clock, ticks, READINGS);
    ck_assert_msg(!memcmp(ticks, handed_out, sizeof ticks), "a time was revised");
    expect_joined(&calibrator.clock);
    outcome.segment_count = BUFFER_COUNT(&calibrator.clock.segments, struct segment);
    buffer_free(&calibrator.clock.segments);
    return outcome;
}

START_TEST(a_true_counter_needs_one_segment_in_spite_of_noise) {
    const struct outcome outcome = follow((struct counter){2, 2, .noise_ns = 100});
    ck_assert_uint_eq(outcome.segment_count, 1);
    ck_assert_int_eq(outcome.worst_late_error_ns, 0);
}
END_TEST

START_TEST(a_wrong_first_rate_is_corrected_for_good) {
    const double rates[] = {0.024, 1, 3.7};
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        for (int sign = -1; sign <= 1; sign += 2) {
            const struct outcome outcome = follow((struct counter){
                .ticks_per_ns = rates[i], .claimed_ticks_per_ns = rates[i] * (1 + sign * 0.01)});
            ck_assert_int_le(outcome.worst_late_error_ns, 1000);
            ck_assert_uint_lt(outcome.segment_count, READINGS / 4);
        }
}
END_TEST

START_TEST(a_drifting_or_noisy_counter_stays_within_microseconds) {
    ck_assert_int_le(follow((struct counter){3, 3, .drift = 1e-6}).worst_late_error_ns, 1000);
    ck_assert_int_le(follow((struct counter){3, 3, .drift = -1e-6}).worst_late_error_ns, 1000);
    ck_assert_int_le(follow((struct counter){3, 3, .noise_ns = 1000}).worst_late_error_ns, 5000);
}
END_TEST

START_TEST(a_jump_either_way_is_caught_up_with) {
    const int64_t jumps_ns[] = {3600 * SECOND, 5 * MILLISECOND, -5 * MILLISECOND, -2 * SECOND};
    for (size_t i = 0; i < COUNT_OF(jumps_ns); i++)
        ck_assert_int_le(follow((struct counter){3, 3, .jump_ns = jumps_ns[i]}).worst_late_error_ns,
                         1000);
}
END_TEST

SUITE("clock", a_tick_takes_the_last_segment_at_or_before_it,
      a_year_of_ticks_converts_to_the_nanosecond,
      a_true_counter_needs_one_segment_in_spite_of_noise, a_wrong_first_rate_is_corrected_for_good,
      a_drifting_or_noisy_counter_stays_within_microseconds, a_jump_either_way_is_caught_up_with)

/* The statistics against published tables and SciPy 1.18.1, and in seeded simulations. */
#include "analysis/statistics/levels.h"
#include "analysis/statistics/shift.h"
#include "analysis/statistics/student.h"
#include "tests/unit/suite.h"

#include <math.h>

/* Two-sided points of Student's t, as every printed table has them. */
START_TEST(critical_values_match_the_table) {
    static const double table[][3] = {{0.01, 1, 63.657}, {0.01, 4, 4.604},   {0.01, 10, 3.169},
                                      {0.01, 30, 2.750}, {0.01, 120, 2.617}, {0.05, 2, 4.303},
                                      {0.05, 5, 2.571},  {0.001, 8, 5.041},  {0.5, 20, 0.687}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        ck_assert_double_eq_tol(student_critical(table[i][0], table[i][1]), table[i][2], 0.0006);
    ck_assert_double_eq_tol(student_tails(1.96, 1e5), 0.05, 0.0001);
}
END_TEST

static struct shift run_one(const double *values, size_t base, size_t head, bool is_paired) {
    struct shift shift = {.values = values, .is_candidate = true};
    ck_assert(trial_run(&(struct trial){base, head, is_paired, 0.01, NULL}, &shift, 1));
    return shift;
}

/* scipy.stats.ttest_ind(head, base, equal_var=False, trim=0.15) */
START_TEST(the_statistic_is_yuens) {
    static const double values[] = {98,  103, 97,  101, 250, 99,  104, 96,  100, 102,
                                    95,  105, 180, 99,  101, 98,  103, 100, 97,  102,
                                    110, 104, 113, 108, 107, 330, 111, 101, 109, 115,
                                    106, 112, 108, 60,  110, 117, 105, 109, 114, 107};
    struct shift shift = run_one(values, 20, 20, false);
    ck_assert_double_eq_tol(shift.shift / shift.error, 6.32749915, 1e-6);
    ck_assert_double_eq_tol(shift.degrees, 24.69982257, 1e-6);
}
END_TEST

/* scipy.stats.permutation_test with every resample, on the size of Welch's or the paired t */
START_TEST(p_is_that_of_an_exact_permutation_test) {
    static const double apart[] = {100, 112, 95, 108, 103, 99, 110, 121, 105, 118, 113, 109, 126};
    ck_assert_double_eq_tol(run_one(apart, 6, 7, false).p, 0.0122377622, 1e-9);
    static const double pairs[] = {100, 140, 90, 120, 105, 133, 98,  111,
                                   104, 139, 97, 126, 103, 141, 103, 114};
    ck_assert_double_eq_tol(run_one(pairs, 8, 8, true).p, 0.0390625000, 1e-9);
}
END_TEST

START_TEST(too_few_runs_cannot_convict) {
    ck_assert(!trial_can_convict(&(struct trial){1, 500, false, 0.01, NULL}));
    ck_assert(!trial_can_convict(&(struct trial){4, 4, false, 0.01, NULL}));
    ck_assert(trial_can_convict(&(struct trial){5, 5, false, 0.01, NULL}));
    ck_assert(!trial_can_convict(&(struct trial){7, 7, true, 0.01, NULL}));
    ck_assert(trial_can_convict(&(struct trial){8, 8, true, 0.01, NULL}));
    struct shift single = run_one((const double[]){1, 2}, 1, 1, false);
    ck_assert(isinf(single.margin) && single.p == 1 && single.shift == 1);
}
END_TEST

START_TEST(a_trial_that_is_told_to_stop_relabels_nothing) {
    const double values[] = {1, 3, 5, 7, 9, 2, 4, 6, 8, 10};
    _Atomic bool stop = false;
    struct trial trial = {5, 5, false, 0.01, &stop};
    struct shift shift = {.values = values, .is_candidate = true};
    ck_assert(trial_run(&trial, &shift, 1) && shift.p > 0.5);
    stop = true;
    ck_assert(trial_run(&trial, &shift, 1) && shift.p == 0);
}
END_TEST

static uint64_t seed;

static double uniform(void) {
    return ((double)(hash_bytes(&(uint64_t){++seed}, sizeof seed) >> 11) + 0.5) * 0x1p-53;
}

static double normal(void) {
    return sqrt(-2 * log(uniform())) * cos(2 * M_PI * uniform());
}

static double skewed(void) {
    return exp(normal());
}

/* A machine with two speeds. */
static double two_peaks(void) {
    return (uniform() < 0.5 ? 20 : 0) + normal();
}

/* One run in ten is disturbed. */
static double disturbed(void) {
    return normal() + (uniform() < 0.1 ? 50 * uniform() : 0);
}

enum { METRICS = 8, MOST_RUNS = 40 };

struct outcome {
    int alarms, caught, covered;
};

/* The first metric moves by `effect`, and the others don't. */
static struct outcome simulate(struct trial trial, double (*noise)(void), double effect,
                               int rounds) {
    struct outcome outcome = {0};
    for (int round = 0; round < rounds; round++) {
        double values[METRICS][MOST_RUNS];
        struct shift shifts[METRICS];
        for (size_t metric = 0; metric < METRICS; metric++) {
            for (size_t run = 0; run < trial.base_count + trial.head_count; run++)
                values[metric][run] = noise() + (!metric && run >= trial.base_count ? effect : 0);
            shifts[metric] = (struct shift){.values = values[metric], .is_candidate = true};
        }
        ck_assert(trial_run(&trial, shifts, METRICS));
        bool is_alarm = false;
        for (size_t metric = effect != 0; metric < METRICS; metric++)
            is_alarm |= shifts[metric].p <= trial.chance;
        outcome.alarms += is_alarm;
        outcome.caught += shifts[0].p <= trial.chance && shifts[0].shift > shifts[0].margin;
        outcome.covered += fabs(shifts[0].shift - effect) <= shifts[0].margin;
    }
    return outcome;
}

/* Of 1,000 at a rate of 1%, more than 20 have a chance of 0.15%. Uncorrected, 8 metrics give 60. */
START_TEST(false_alarms_stay_at_one_in_a_hundred_for_any_noise) {
    double (*const noises[])(void) = {normal, skewed, two_peaks, disturbed};
    for (size_t i = 0; i < COUNT_OF(noises); i++) {
        ck_assert_int_le(
            simulate((struct trial){5, 5, false, 0.01, NULL}, noises[i], 0, 1000).alarms, 20);
        ck_assert_int_le(
            simulate((struct trial){8, 8, true, 0.01, NULL}, noises[i], 0, 1000).alarms, 20);
    }
}
END_TEST

START_TEST(a_real_shift_is_caught_and_within_its_interval) {
    struct outcome few = simulate((struct trial){5, 5, false, 0.01, NULL}, normal, 6, 500);
    ck_assert_int_ge(few.caught, 475);
    ck_assert_int_ge(few.covered, 490);
    /* Untrimmed, the disturbed runs would hide a shift of this size. */
    struct outcome many = simulate((struct trial){20, 20, false, 0.01, NULL}, disturbed, 3, 20);
    ck_assert_int_ge(many.caught, 14);
    ck_assert_int_le(many.alarms, 1);
}
END_TEST

/* How many levels start in a series of noise that is raised by `step` from `from` to `to`. */
static int count_starts(size_t count, double (*noise)(void), double step, size_t from, size_t to,
                        bool *starts) {
    double values[MOST_RUNS] = {0}, estimate;
    for (size_t i = 0; i < count; i++) values[i] = noise() + (i >= from && i < to ? step : 0);
    ck_assert(levels_find(values, count, starts, &estimate));
    int found = 0;
    for (size_t i = 0; i < count; i++) found += starts[i];
    return found;
}

START_TEST(levels_are_found_where_they_change_and_rarely_elsewhere) {
    bool starts[MOST_RUNS];
    int in_short = 0, in_long = 0, at_spike = 0, exact = 0;
    for (int round = 0; round < 500; round++) {
        in_short += count_starts(8, normal, 0, 0, 0, starts) > 0;
        in_long += count_starts(40, normal, 0, 0, 0, starts) > 0;
        at_spike += count_starts(20, normal, 50, 9, 10, starts) > 0;
        exact += count_starts(30, normal, 8, 10, 20, starts) == 2 && starts[10] && starts[20];
    }
    ck_assert_int_le(in_short, 15);
    ck_assert_int_le(in_long, 5);
    ck_assert_int_le(at_spike, 10);
    ck_assert_int_ge(exact, 480);
}
END_TEST

SUITE("statistics", critical_values_match_the_table, the_statistic_is_yuens,
      p_is_that_of_an_exact_permutation_test, too_few_runs_cannot_convict,
      a_trial_that_is_told_to_stop_relabels_nothing,
      false_alarms_stay_at_one_in_a_hundred_for_any_noise,
      a_real_shift_is_caught_and_within_its_interval,
      levels_are_found_where_they_change_and_rarely_elsewhere)

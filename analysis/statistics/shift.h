/* How far each of several metrics moved between two sets of runs, and how sure that is.
 *
 * A metric's statistic is its difference of trimmed means over that difference's standard error
 * (Yuen, 1974). The runs are then relabelled in every way, or in many random ways, and the largest
 * statistic of any metric is noted each time (Westfall and Young, 1993). If the labels mean
 * nothing, the true ones rarely beat most of those, whatever the distribution and however many
 * metrics there are. Pairs are relabelled by swapping within a pair. */
#ifndef ANALYSIS_STATISTICS_SHIFT_H
#define ANALYSIS_STATISTICS_SHIFT_H

#include "format/base.h"

struct trial {
    size_t base_count, head_count; /* at least 1, and equal if paired */
    bool is_paired;
    double chance;            /* of calling any metric moved, in either direction, when none has */
    const _Atomic bool *stop; /* if given, setting it ends the work early and spoils the results */
};

struct shift {
    const double *values; /* finite: the base's, and then the head's */
    /* Whether it is tested. This must not depend on the labels. */
    bool is_candidate;

    double base, shift; /* trimmed means */
    double error, degrees;
    double margin; /* half the interval's width; infinite with one run a side */
    double p;      /* corrected for all candidates; 1 if it wasn't tested */
};

/* Whether there are enough ways to relabel for any outcome to be rarer than `chance`. */
bool trial_can_convict(const struct trial *trial);

/* Fills in the shifts. The same input gives the same result. False when out of memory. */
bool trial_run(const struct trial *trial, struct shift *shifts, size_t count);

#endif

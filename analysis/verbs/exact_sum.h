/* A sum of doubles that doesn't depend on their order, so neither on the number of threads.
 *
 * Each number is cut into pieces at fixed binary places, and pieces of one place are added as
 * integers, with no carry between places. Only the highest few places are kept: at least 64 bits
 * below the last bit of the largest number. Zero is an empty sum. */
#ifndef ANALYSIS_VERBS_EXACT_SUM_H
#define ANALYSIS_VERBS_EXACT_SUM_H

#include "format/base.h"

#ifdef __SIZEOF_FLOAT128__
typedef __float128 wide_float;
#else
typedef long double wide_float;
#endif

enum { SUM_PLACES = 5 };

struct exact_sum {
    int128 places[SUM_PLACES]; /* the highest first */
    int top;                   /* which place that is */
    bool has_infinity[2];      /* positive, negative */
};

void exact_sum_add(struct exact_sum *sum, double number);
void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *other);
wide_float exact_sum_total(const struct exact_sum *sum);

#endif

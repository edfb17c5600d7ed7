/* Divides a series into stretches that each keep one level. */
#ifndef ANALYSIS_STATISTICS_LEVELS_H
#define ANALYSIS_STATISTICS_LEVELS_H

#include "format/base.h"

/* Sets `starts[i]` where a new stretch begins, from the second on, and `*noise` to the standard
 * deviation within a stretch. One stray value is never a stretch. False when out of memory. */
bool levels_find(const double *values, size_t count, bool *starts, double *noise);

#endif

/* The test behind `during`, which skip.c also reads. Its first argument is the moment. */
#ifndef ANALYSIS_VERBS_DURING_H
#define ANALYSIS_VERBS_DURING_H

#include "analysis/expr/expr.h"
#include "analysis/intervals.h"

extern const struct operation during_operation;

/* The ranges of a prepared test, in group 0; NULL if it has keys. */
const struct intervals *during_periods(const void *prepared);

#endif

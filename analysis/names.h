/* Notices filters on names that a capture doesn't have. Such a filter matches nothing, so a typo
 * would let a check pass for ever. */
#ifndef ANALYSIS_NAMES_H
#define ANALYSIS_NAMES_H

#include "analysis/expr/expr.h"

/* Adds a WARNING_MISSING_NAME for each such name in the condition. */
bool names_check(const struct expr *condition, struct error *error);

#endif

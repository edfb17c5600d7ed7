/* Counters' values, each of which holds until the next of its name in its process. */
#ifndef ANALYSIS_SOURCES_COUNTERS_H
#define ANALYSIS_SOURCES_COUNTERS_H

#include "analysis/sources/layout.h"

void lay_counters(struct layout *layout);

#endif

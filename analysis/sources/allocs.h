/* Blocks of memory, from their allocation to their free. */
#ifndef ANALYSIS_SOURCES_ALLOCS_H
#define ANALYSIS_SOURCES_ALLOCS_H

#include "analysis/sources/layout.h"

void lay_allocs(struct layout *layout);

#endif

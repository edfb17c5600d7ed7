/* Acquisitions of locks, from the wait to the release, and who caused each wait. */
#ifndef ANALYSIS_SOURCES_LOCKS_H
#define ANALYSIS_SOURCES_LOCKS_H

#include "analysis/sources/layout.h"

void lay_locks(struct layout *layout);

#endif

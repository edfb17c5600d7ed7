/* Zones, paired from their begins and ends. */
#ifndef ANALYSIS_SOURCES_ZONES_H
#define ANALYSIS_SOURCES_ZONES_H

#include "analysis/sources/events.h"

/* The source's columns. The first three are RAW_TRACK, RAW_SITE and RAW_START. */
// clang-format off
enum { ZONES_NAME = RAW_START + 1, ZONES_FINISH, ZONES_DURATION, ZONES_INCLUSIVE, ZONES_SELF,
       ZONES_DEPTH, ZONES_PARENT, ZONES_ID, ZONES_PARENT_ID, ZONES_PATH, ZONES_TEXT, ZONES_VALUE,
       ZONES_OPEN, ZONES_ARGS, ZONES_STACK, ZONES_COLOR, ZONES_WIDTH };
// clang-format on

extern const struct source_class zones_class;

#endif

/* Rows that one event starts and a later one, on any thread, finishes: an allocation until its
 * free, and a counter's value until the next. Memory follows those that are alive. */
#ifndef ANALYSIS_SOURCES_LIFETIMES_H
#define ANALYSIS_SOURCES_LIFETIMES_H

#include "analysis/sources/events.h"

/* After the RAW_ columns. The key is an address or a name, and the amount a size or a value. */
// clang-format off
enum { LIFE_KEY = RAW_FIELDS, LIFE_AMOUNT, LIFE_UNIT, LIFE_FINISH, LIFE_DURATION, LIFE_OPEN, LIFE_END_TRACK,
       LIFE_END_ZONE, LIFE_FAULT, LIFE_WIDTH };
// clang-format on

/* An unknown free has a row too, which only the anomalies read. */
enum fault { FAULT_NONE, FAULT_DOUBLE_ALLOC, FAULT_UNKNOWN_FREE };

/* Its detail is the stream's id, as an unsigned. */
extern const struct source_class lifetimes_class;

#endif

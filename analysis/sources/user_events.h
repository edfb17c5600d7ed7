/* The tables of users' own event types. */
#ifndef ANALYSIS_SOURCES_USER_EVENTS_H
#define ANALYSIS_SOURCES_USER_EVENTS_H

#include "analysis/table.h"
#include "format/event_type.h"

/* A new table for the type of that name; NULL after setting `error`. */
struct table *user_events_table(struct capture *capture, const char *name, struct error *error);

#endif

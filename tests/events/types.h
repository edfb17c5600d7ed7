/* The types that both units declare. */
#ifndef TESTS_EVENTS_TYPES_H
#define TESTS_EVENTS_TYPES_H

#include <proflua/events.h>

extern int damage; /* no field may shadow it */

PROF_EVENT_TYPE(hit, PROF_INT(damage), PROF_FLOAT(x), PROF_STRING(who), PROF_BOOL(fatal));
PROF_EVENT_TYPE_IN("net", packet, PROF_INT_UNIT(size, "bytes"), PROF_FLOAT_UNIT(wait, "ns"),
                   PROF_INT(id), PROF_STRING(from), PROF_STRING(text));
PROF_EVENT_TYPE(tick);
PROF_EVENT_TYPE(never, PROF_INT(number));

void hit_elsewhere(void);

#endif

/* The process's own copy of the definition log. Ids are stored in the program's sites, so the log
 * outlives each recording, and a forked child starts from its parent's. Calls need the lock. */
#ifndef CAPTURE_DEFINITIONS_H
#define CAPTURE_DEFINITIONS_H

#include "capture/mapping.h"

/* Returns the new entry's id; 0, with one warning, if there is no room. */
uint32_t definitions_add(struct log_entry entry, const char *const strings[], size_t count);

/* How many of a kind there are. This one needs no lock. */
uint32_t definitions_count(enum log_kind kind);

/* Brings a mapping's log up to date. False if there is no memory for a log. */
bool definitions_publish(const struct mapping *mapping);

#endif

/* Finds fibers by the program's ids, and switches between them. */
#ifndef CAPTURE_FIBERS_H
#define CAPTURE_FIBERS_H

#include "format/base.h"

void fiber_enter(uint64_t id, struct span name);
void fiber_leave(void);
void fiber_end(uint64_t id);

#endif

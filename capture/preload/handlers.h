/* Knows when a thread is in a signal handler, which may have interrupted the client or one of its
 * inline macros, and so must not record. */
#ifndef CAPTURE_PRELOAD_HANDLERS_H
#define CAPTURE_PRELOAD_HANDLERS_H

#include <stdbool.h>

bool handlers_are_running(void);

#endif

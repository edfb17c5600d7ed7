/* Keeps the hooks safe across fork and vfork. */
#ifndef CAPTURE_PRELOAD_FORKS_H
#define CAPTURE_PRELOAD_FORKS_H

#include <stdbool.h>

/* False in a child of vfork, _Fork or clone. It may share its parent's memory, and may call only
 * what a signal handler may, so no recording must start there. */
bool forks_own_this_process(void);

#endif

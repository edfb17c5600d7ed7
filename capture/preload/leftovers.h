/* The blocks that the C and C++ libraries keep until the process ends, which are not leaks. */
#ifndef CAPTURE_PRELOAD_LEFTOVERS_H
#define CAPTURE_PRELOAD_LEFTOVERS_H

#include <stdbool.h>

/* A thread has this name while it makes the copy of its process that finds them. That tells the
 * sampler, before the copy can run, that it is none of the program's. */
#define LEFTOVERS_THREAD_NAME "[proflua copy]"

/* Calls `found` with each. Nothing is freed. It may miss some, or all. */
void leftovers_find(void (*found)(void *block));

/* For the hook of `free`: true if it must do nothing more, because the search made that call. */
bool leftovers_take(void *block);

#endif

/* Starts the program to be recorded. */
#ifndef CAPTURE_RECORDER_LAUNCH_H
#define CAPTURE_RECORDER_LAUNCH_H

#include <signal.h>
#include <sys/types.h>

struct launch {
    char *const *command, *const *environment;
    int log; /* as in a record_request */
    const sigset_t *mask;
};

/* Returns 0 or an errno. */
int launch_program(const struct launch *launch, pid_t *child);

/* The same in three steps, so that a tracer can attach before the program's first instruction.
 * The child waits until it is released. Once it has run the program or ended, launch_outcome gives
 * 0 or an errno, and closes the gate. */
int launch_held(const struct launch *launch, pid_t *child, int *gate);
void launch_release(int gate);
int launch_outcome(int gate);

#endif

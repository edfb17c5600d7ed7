/* Samples without perf events: on a timer, it stops the running threads by ptrace(2) and copies
 * their registers and stacks. Every signal, stop and exit is passed on as it came. */
#ifndef CAPTURE_RECORDER_TRACER_H
#define CAPTURE_RECORDER_TRACER_H

#include "capture/recorder/observations.h"
#include "format/map.h"

struct tracer {
    struct observations *queue;
    int64_t period_ns, next_tick_ns;
    struct map tracees; /* by tid, as tracer.c has them */
    int32_t child;
    bool has_started, has_ended, is_leaving;
    int wait_status; /* the child's, once it has ended */
    char stack[MOST_STACK_BYTES];
};

/* Attaches to a child that has yet to run its program. Returns 0 or an errno. */
int tracer_open(struct tracer *tracer, int32_t child, int64_t period_ns,
                struct observations *queue);

/* Waits until the child has run its program, or has ended. */
void tracer_await_start(struct tracer *tracer);

/* Asks the running threads to stop, if that is due. */
void tracer_tick(struct tracer *tracer);

/* Deals with the threads that have stopped or ended. Call it after each SIGCHLD. */
void tracer_serve(struct tracer *tracer);

/* Lets go of whatever still runs. */
void tracer_close(struct tracer *tracer);

#endif

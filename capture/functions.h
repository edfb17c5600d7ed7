/* A zone for each function of code that was built with -finstrument-functions. */
#ifndef CAPTURE_FUNCTIONS_H
#define CAPTURE_FUNCTIONS_H

void functions_enter(const void *function);
void functions_leave(const void *function);

#endif

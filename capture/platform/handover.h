/* How a process gives its mapping to `proflua record`: one message on a local socket.
 *
 * PROFLUA_RECORDER holds the socket's name and then a secret, since other users can see the name.
 * The process keeps no descriptor afterwards, and waits for no answer. */
#ifndef CAPTURE_PLATFORM_HANDOVER_H
#define CAPTURE_PLATFORM_HANDOVER_H

#include "capture/platform/process.h"

#define RECORDER_VARIABLE "PROFLUA_RECORDER"
enum { RECORDER_ADDRESS_SIZE = 2 * (ID_TEXT_SIZE - 1) + 1 };

/* Returns 0 or an errno. */
int handover_send(const char *address, int mapping_file, int32_t *recorder_pid);

/* Makes up an address and listens there. Returns a descriptor that never blocks, or -1. */
int handover_listen(char address[RECORDER_ADDRESS_SIZE]);

/* The next waiting connection, which never blocks either; or -1. */
int handover_accept(int listener);

enum handover_result { HANDOVER_DONE, HANDOVER_NOT_YET, HANDOVER_REFUSED };
enum handover_result handover_receive(int connection, const char *address, int *mapping_file,
                                      int32_t *pid);

#endif

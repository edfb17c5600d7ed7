/* Finds the process's one client when several copies of this library are loaded. */
#ifndef CAPTURE_PLATFORM_COPIES_H
#define CAPTURE_PLATFORM_COPIES_H

struct client;

/* The client of the first copy in load order, which every copy agrees on. */
const struct client *copies_first(void);

/* Keeps the library that holds `address` loaded until the process ends. */
void copies_pin(const void *address);

#endif

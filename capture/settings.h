/* What the environment asks of the client. A bad value gets a warning and the default. */
#ifndef CAPTURE_SETTINGS_H
#define CAPTURE_SETTINGS_H

#include "capture/mapping.h"

struct settings {
    uint64_t buffer_bytes;
    bool drops;
    enum clock_source source;
};

struct settings settings_read(void);

/* A variable's value; NULL if it is unset or empty, or if the program runs with raised privileges.
 */
const char *settings_variable(const char *name);

#endif

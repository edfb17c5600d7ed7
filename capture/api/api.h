/* What the public functions share. Each passes its arguments to the process's one client. */
#ifndef CAPTURE_API_API_H
#define CAPTURE_API_API_H

#include "capture/client.h"

/* NULL if this copy can't record. */
const struct client *any_client(void);

static inline const struct client *active_client(void) {
    return prof_gate_() == PROF_DORMANT_ ? NULL : any_client();
}

#define CALL(finder, call)                                                                         \
    do {                                                                                           \
        const struct client *client = finder();                                                    \
        if (client) client->call;                                                                  \
    } while (0)

/* Text up to the limit, not cut inside a UTF-8 character. */
struct span limited(const char *text, size_t length);

static inline struct span text_of(const char *text) {
    return limited(text, text ? strlen(text) : 0);
}

#define VALUES(...) ((const struct event_value[]){__VA_ARGS__})

/* Where the public function that uses this was called from. */
#define CALLER __builtin_return_address(0)

/* A kind or a severity, without its flags. */
static inline unsigned kind_of(unsigned flagged) {
    return flagged & (PROF_WITH_STACK_ - 1);
}

#endif

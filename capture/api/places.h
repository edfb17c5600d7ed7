/* Sites that are described at run time, kept once each for as long as the process lives. */
#ifndef CAPTURE_API_PLACES_H
#define CAPTURE_API_PLACES_H

#include "capture/api/api.h"
#include "capture/include/proflua/tracy/support.h"

struct place {
    struct prof_site_ site;
    _Atomic int plot_format; /* for a place that is just a name */
    uint64_t hash;
    struct place *next;
};

/* NULL if it is new and not to be added, or if there is no room. */
struct place *place_find(const struct prof_place_ *wanted, bool may_add);

static inline struct span sized_text(const char *text, size_t length) {
    return length == SIZE_MAX ? text_of(text) : limited(text, length);
}

#endif

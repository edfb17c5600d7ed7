/* Finds the name that a mistyped one was meant to be. */
#ifndef ANALYSIS_SUGGEST_H
#define ANALYSIS_SUGGEST_H

#include "format/base.h"

/* Set `typed`, and zero the rest. */
struct suggestion {
    struct span typed, best;
    size_t score;
    char phrase[160];
};

/* The name must last until the phrase is made. */
void suggest_consider(struct suggestion *suggestion, struct span name);

/* " (did you mean 'NAME'?)", or "" if nothing came near. */
const char *suggest_phrase(struct suggestion *suggestion);

#endif

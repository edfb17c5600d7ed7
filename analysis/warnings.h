/* What the engine found wrong but could go on from. Any thread adds; the caller of the engine
 * takes them out and shows them. */
#ifndef ANALYSIS_WARNINGS_H
#define ANALYSIS_WARNINGS_H

#include "analysis/value.h"

enum warning_kind {
    WARNING_OTHER,
    WARNING_INCOMPLETE,  /* a capture lacks events */
    WARNING_MISSING_NAME /* a filter names a zone or thread that a capture doesn't have */
};

struct warning {
    enum warning_kind kind;
    int64_t name; /* a string, for WARNING_MISSING_NAME */
    char text[768];
};

void warn(enum warning_kind kind, int64_t name, const char *format, ...) PRINTF_LIKE(3, 4);

/* Takes the oldest. False if there is none. */
bool warning_take(struct warning *warning);

#endif

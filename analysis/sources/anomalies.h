/* Mistakes in a program's instrumentation, counted by kind. */
#ifndef ANALYSIS_SOURCES_ANOMALIES_H
#define ANALYSIS_SOURCES_ANOMALIES_H

#include "analysis/capture.h"

enum { ANOMALIES_KIND, ANOMALIES_COUNT, ANOMALIES_DETAIL, ANOMALIES_WIDTH };

/* A row for each kind that occurred. NULL after setting `error`. */
const struct store *anomalies_of(struct capture *capture, struct error *error);

#endif

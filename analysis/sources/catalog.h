/* The tables of a capture. docs/tables.md describes their columns. */
#ifndef ANALYSIS_SOURCES_CATALOG_H
#define ANALYSIS_SOURCES_CATALOG_H

#include "analysis/table.h"

/* The name of each table in turn, then NULL. */
const char *catalog_name(size_t index);

/* A new table, which the caller may still change; NULL after setting `error`. */
struct table *catalog_table(struct capture *capture, const char *name, struct error *error);

#endif

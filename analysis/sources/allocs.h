/* Blocks of memory, from their allocation to their free. */
#ifndef ANALYSIS_SOURCES_ALLOCS_H
#define ANALYSIS_SOURCES_ALLOCS_H

#include "analysis/sources/events.h"
#include "analysis/sources/layout.h"

/* After the RAW_ columns. The tag and the type are sites, and 0 for none. */
// clang-format off
enum { BLOCK_ADDRESS = RAW_FIELDS, BLOCK_SIZE, BLOCK_TAG, BLOCK_STACK, BLOCK_TYPE, BLOCK_STORAGE,
       BLOCK_PREVIOUS, BLOCK_IN_USE,
       BLOCK_FINISH, BLOCK_OPEN, BLOCK_FREE_TRACK, BLOCK_FREE_ZONE, BLOCK_FAULT, BLOCK_WIDTH };
// clang-format on

/* Rows from BLOCK_UNKNOWN_FREE on are no blocks. */
enum block_fault {
    BLOCK_SOUND,
    BLOCK_ALLOCATED_TWICE,
    BLOCK_LEFT_MOVING,
    BLOCK_UNKNOWN_FREE,
    BLOCK_WITHDRAWN
};

extern const struct source_class allocs_class;

/* Whether any allocation has a call stack. It reads chunks until it finds one. */
bool allocs_have_stacks(const struct capture *capture);

void lay_allocs(struct layout *layout);

#endif

/* Source lines and inlined calls, from DWARF. */
#ifndef ANALYSIS_SYMBOLS_DEBUG_INFO_H
#define ANALYSIS_SYMBOLS_DEBUG_INFO_H

#include "analysis/symbols/functions.h"

/* Gives symbols to those of the places, which are in order of address, that it knows. The outermost
 * one's name may be nil. False when out of memory. */
bool debug_info_resolve(Dwarf *dwarf, const struct functions *functions, struct code_place *places,
                        size_t count, struct buffer *symbols);

#endif

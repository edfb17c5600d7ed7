/* From a linker's symbol to the name that stacks show. */
#ifndef ANALYSIS_SYMBOLS_DEMANGLE_H
#define ANALYSIS_SYMBOLS_DEMANGLE_H

#include "format/base.h"

/* Whether it is C++'s or Rust's. */
bool is_mangled(const char *symbol);

/* The qualified name, with template arguments but no parameters, return type, ABI tag, version or
 * mark of a compiler's copy. A string, or nil when out of memory. */
int64_t demangle(const char *symbol);

#endif

/* Stores names in a capture that is still being written. */
#ifndef ANALYSIS_SYMBOLS_RECORDING_H
#define ANALYSIS_SYMBOLS_RECORDING_H

#include "format/writer.h"

/* Defines symbols for the writer's places in machine code, as far as their modules can be used.
 * Recording began at the wall time `recorded_ns`. */
void symbols_define(struct writer *writer, int64_t recorded_ns);

#endif

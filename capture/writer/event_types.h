/* The event types that a process has declared, as the capture has them. */
#ifndef CAPTURE_WRITER_EVENT_TYPES_H
#define CAPTURE_WRITER_EVENT_TYPES_H

#include "capture/writer/source.h"

/* Takes the log's next declaration. */
void source_add_event_type(struct source *source, struct span name, struct span fields);

/* By the process's id for it. NULL if it has no place in the capture. */
const struct event_type *source_event_type(struct source *source, uint64_t id);

#endif

/* Frames. They are few, so they are worked out once and kept with the capture. */
#ifndef ANALYSIS_SOURCES_FRAMES_H
#define ANALYSIS_SOURCES_FRAMES_H

#include "analysis/table.h"

// clang-format off
enum { FRAMES_NAME, FRAMES_NUMBER, FRAMES_START, FRAMES_FINISH, FRAMES_DURATION, FRAMES_OPEN,
       FRAMES_TRACK, FRAMES_WIDTH };
// clang-format on

/* Every set's frames, and the main set's; both by start. NULL after setting `error`. */
const struct store *frames_all(struct capture *capture, struct error *error);
const struct store *frames_main(struct capture *capture, struct error *error);

/* The number of the main frame that holds a moment. What it prepares is frames_main. */
extern const struct operation frame_operation;
const struct expr *expr_frame(struct builder *builder, struct capture *capture,
                              const struct expr *moment);

#endif

/* Draws one line once a query has taken a while, and wipes it before any result is printed. */
#include "lua/progress.h"

#include "analysis/run.h"
#include "capture/platform/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WIPE_LINE "\r\033[K"
#define QUIET_NS (500 * MILLISECOND)
#define REDRAW_NS (100 * MILLISECOND)

static void show_progress(size_t done, size_t total) {
    static int64_t due_ns; /* 0 between queries */
    static bool is_shown;
    if (!total) {
        if (is_shown) fputs(WIPE_LINE, stderr);
        due_ns = 0;
        is_shown = false;
        return;
    }
    int64_t now_ns = platform_monotonic_ns();
    if (!due_ns) due_ns = now_ns + QUIET_NS;
    /* A background job must not write over the shell's line. */
    if (now_ns < due_ns || tcgetpgrp(STDERR_FILENO) != getpgrp()) return;
    fprintf(stderr, WIPE_LINE "proflua: reading, %zu%%", done * 100 / total);
    due_ns = now_ns + REDRAW_NS;
    is_shown = true;
}

void progress_install(void) {
    const char *terminal = getenv("TERM");
    if (isatty(STDERR_FILENO) && !span_is(span_of(terminal), "dumb"))
        engine_progress = show_progress;
}

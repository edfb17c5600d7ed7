/* What the importers share: the capture that is being written, its threads, and notes. */
#ifndef FORMAT_FOREIGN_IMPORTER_H
#define FORMAT_FOREIGN_IMPORTER_H

#include "format/foreign/window.h"
#include "format/map.h"
#include "format/track.h"

/* Events that were skipped for one reason. */
struct skipped {
    const char *what;
    uint64_t count, first; /* the first one's line, or place among the events */
};

struct importer {
    struct window *window;
    struct error *error;
    struct writer writer;

    /* Ticks are the file's own nanoseconds. */
    int64_t earliest, latest;
    struct clock clock;
    uint32_t clock_id;

    struct map sites, stacks; /* by a hash of their texts; by a parent and a site */
    struct buffer skipped, notes;
    bool is_cut;
};

/* Widens the capture's range of time. */
static inline void importer_see_time(struct importer *importer, int64_t ticks) {
    importer->earliest = min_int(importer->earliest, ticks);
    importer->latest = max_int(importer->latest, ticks);
}

/* Once every time was seen: makes the earliest the origin. Tracks can be opened after it. */
bool importer_start_clock(struct importer *importer);
void importer_open_track(struct importer *importer, struct track *track, uint32_t id);
void importer_close_track(struct track *track);

/* A thread with no name is named after its tid, by which its own tracer's users know it. */
void importer_define_thread(struct importer *importer, struct thread_definition thread);

/* These define a thing when it is new. Running out of memory shows in the writer. */
uint32_t importer_site(struct importer *importer, unsigned stream, struct span name,
                       struct span file, struct span channel);
uint32_t importer_stack(struct importer *importer, uint32_t parent, struct span name,
                        struct span file);

/* `what` is a constant, such as "without a time". */
void importer_skip(struct importer *importer, const char *what, uint64_t place);
void importer_note(struct importer *importer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Marks the capture as cut, unless it is already. This note must be the first. */
void importer_note_cut(struct importer *importer, const char *note);

static inline uint64_t hash_more(uint64_t hash, struct span text) {
    return hash_word(hash + 1) ^ hash_bytes(text.bytes, text.length);
}

struct foreign_format {
    const char *name;
    const char *item, *place; /* what is skipped, and how it is counted: "event" and "event" */
    /* How much the start of a file looks like this format: 0 for not at all. */
    size_t (*resemblance)(struct span start);
    bool (*import)(struct importer *importer);
};

extern const struct foreign_format trace_format, perf_format, folded_format;

/* Takes the first line off `text`, without its ending or trailing space. */
struct span take_line(struct span *text);

static inline bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

static inline struct span trimmed(struct span text) {
    for (; text.length && is_blank(text.bytes[0]); text.length--) text.bytes++;
    while (text.length && is_blank(text.bytes[text.length - 1])) text.length--;
    return text;
}

#endif

/* Folded stacks: "main;parse;read 12" a line. With two counts on every line it is a differential
 * file, whose samples are of the events "before" and "after". */
#include "format/foreign/importer.h"
#include "format/foreign/numeral.h"

#include <math.h>

static bool is_comment(struct span line) {
    return !line.length ||
           (line.bytes[0] == '#' &&
            (line.length == 1 || !memchr(line.bytes, ';', line.length) || is_blank(line.bytes[1])));
}

/* Takes a count off the end of the line, which must then still have a stack. */
static bool take_count(struct span *line, double *count) {
    size_t start = line->length;
    while (start && !is_blank(line->bytes[start - 1])) start--;
    struct span stack = trimmed((struct span){line->bytes, start});
    if (!stack.length ||
        !numeral_double((struct span){line->bytes + start, line->length - start}, count) ||
        !isfinite(*count) || *count < 0)
        return false;
    *line = stack;
    return true;
}

static size_t resemblance(struct span start) {
    size_t good = 0, bad = 0;
    double count;
    while (start.length && good + bad < 200) {
        struct span line = trimmed(take_line(&start));
        if (!is_comment(line)) ++*(take_count(&line, &count) ? &good : &bad);
    }
    return good >= bad ? good : 0;
}

static bool next_line(struct importer *importer, struct span *line) {
    do {
        if (!window_line(importer->window, line, importer->error)) return false;
        if (line->bytes) *line = trimmed(*line);
    } while (line->bytes && is_comment(*line));
    return true;
}

static bool find_differential(struct importer *importer, bool *is_differential) {
    struct span line = span_of("");
    double count;
    for (*is_differential = true; *is_differential && line.bytes;) {
        if (!next_line(importer, &line)) return false;
        if (line.bytes && take_count(&line, &count)) *is_differential = take_count(&line, &count);
    }
    return window_rewind(importer->window, importer->error);
}

/* A semicolon parts frames, except in the likes of Rust's [f32; 4]. */
static size_t frame_length(struct span stack) {
    size_t brackets = 0, length = 0;
    for (; length < stack.length; length++) {
        char letter = stack.bytes[length];
        brackets += letter == '[';
        brackets -= letter == ']' && brackets;
        if (letter == ';' &&
            !(brackets && length + 1 < stack.length && stack.bytes[length + 1] == ' '))
            break;
    }
    return length;
}

static uint32_t define_stack(struct importer *importer, struct span text) {
    uint32_t stack = 0;
    while (text.length) {
        size_t length = frame_length(text);
        if (length)
            stack = importer_stack(importer, stack, (struct span){text.bytes, length}, span_of(""));
        length += length < text.length;
        text = (struct span){text.bytes + length, text.length - length};
    }
    return stack;
}

static void add_sample(struct track *track, uint32_t stack, double weight, const char *event) {
    track_event(track, STREAM_SAMPLES, 0, 0,
                (const struct event_value[]){{.number = stack},
                                             {.number = (uint64_t)float_bits(weight)},
                                             {.number = true},
                                             {.text = span_of(event)}});
}

static bool import(struct importer *importer) {
    bool is_differential;
    if (!find_differential(importer, &is_differential) || !importer_start_clock(importer))
        return false;
    if (is_differential)
        importer_note(importer,
                      "every line has two counts, which are the events 'before' and 'after'");
    struct track track;
    importer_open_track(importer, &track, 0);
    struct span line;
    bool done;
    while ((done = next_line(importer, &line)) && line.bytes) {
        double count, before = 0;
        uint32_t stack = 0;
        if (!take_count(&line, &count) || (is_differential && !take_count(&line, &before)) ||
            !(stack = define_stack(importer, line))) {
            importer_skip(importer, "without a stack and then a count", importer->window->line);
            continue;
        }
        if (is_differential) add_sample(&track, stack, before, "before");
        add_sample(&track, stack, count, is_differential ? "after" : "");
    }
    importer_close_track(&track);
    return done;
}

const struct foreign_format folded_format = {"folded stacks", "line", "line", resemblance, import};

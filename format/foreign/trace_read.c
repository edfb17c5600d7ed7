/* Walks a trace's outer structure an event at a time: an array of events, an object that has one
 * under "traceEvents", or events one after another. The array need not be closed. */
#include "format/foreign/numeral.h"
#include "format/foreign/trace.h"

#include <inttypes.h>

#define FIELD_NAME(name) #name,
static const char *const field_names[] = {TRACE_FIELDS(FIELD_NAME) NULL};

static bool parse_event(struct json *json, struct json_habits *habits, struct trace_event *event) {
    _Static_assert(COUNT_OF(field_names) == TRACE_FIELD_COUNT + 1, "a name for each field");
    static const struct trace_event no_fields;
    *event = no_fields;
    uint32_t spaced;
    bool is_parsed = json_record(json, field_names, habits, event->fields, &spaced);
    event->has_space = spaced >> (&event->args - event->fields) & 1;
    return is_parsed;
}

struct walker {
    struct trace *trace;
    struct window *window;
    struct error *error;
    bool is_cut, has_events;
    bool is_in_object, is_in_event; /* unlike a bare array, these must be closed */
    struct json_habits habits;
};

/* Sets the next character that isn't white space, not yet taken; -1 at the end of the file. */
static bool peek(struct walker *walker, int *next) {
    struct window *window = walker->window;
    for (;;) {
        struct json json = {.at = window->at, .end = window->end};
        char letter = json_peek(&json);
        window->at = json.at;
        *next = json.at < json.end ? (unsigned char)letter : -1;
        if (json.at < json.end || window->is_at_end) return true;
        if (!window_more(window, walker->error)) return false;
    }
}

/* Takes an event, or with NULL any value, reading on until it is whole. */
static bool take(struct walker *walker, struct trace_event *event, struct span *value) {
    struct window *window = walker->window;
    for (;;) {
        struct json json = {.at = window->at, .end = window->end};
        bool is_parsed =
            event ? parse_event(&json, &walker->habits, event) : json_value(&json, value);
        if (json.at == json.end && !window->is_at_end) {
            if (!window_more(window, walker->error)) return false;
            continue;
        }
        walker->is_cut = !is_parsed && json.at == json.end;
        if (!is_parsed && !walker->is_cut)
            return window_fail(window, json.at, json.problem, walker->error);
        window->at = json.at;
        return true;
    }
}

static bool take_event(struct walker *walker) {
    struct trace_event event;
    walker->has_events = true;
    if (!take(walker, &event, NULL)) return false;
    walker->is_in_event = walker->is_cut;
    walker->trace->event_count += !walker->is_cut;
    return walker->is_cut || trace_take_event(walker->trace, &event);
}

/* From just inside the bracket to just past its end, or to the file's. */
static bool take_events(struct walker *walker) {
    struct window *window = walker->window;
    walker->has_events = true;
    for (int next; !walker->is_cut;) {
        if (!peek(walker, &next)) return false;
        if (next < 0) break;
        if (next == ']' || next == ',') window->at++;
        if (next == ']') break;
        if (next == ',') continue;
        if (next != '{')
            return window_fail(window, window->at, "an event, in braces, should be here",
                               walker->error);
        if (!take_event(walker)) return false;
    }
    return true;
}

/* Skips a value of any size, such as a table of stack frames, without holding it. */
static bool skip_value(struct walker *walker) {
    struct window *window = walker->window;
    bool is_in_string = false, is_escaped = false;
    for (size_t depth = 0;; window->at++) {
        if (window->at == window->end && !window->is_at_end && !window_more(window, walker->error))
            return false;
        if (window->at == window->end) return true;
        char letter = *window->at;
        if (is_in_string) {
            is_in_string = is_escaped || letter != '"';
            is_escaped = !is_escaped && letter == '\\';
        } else if (letter == '"') {
            is_in_string = true;
        } else if (!depth && (letter == ',' || letter == '}')) {
            return true;
        } else {
            depth += letter == '{' || letter == '[';
            depth -= depth && (letter == '}' || letter == ']');
        }
    }
}

static bool take_own_member(struct walker *walker) {
    struct span value;
    int64_t duration;
    if (!take(walker, NULL, &value)) return false;
    if (walker->is_cut || !numeral_integer(json_find(value, span_of("duration")), &duration) ||
        duration < 0 || duration > INT64_MAX / 2)
        return true;
    importer_see_time(walker->trace->importer, 0);
    importer_see_time(walker->trace->importer, duration);
    return true;
}

static bool take_member(struct walker *walker) {
    struct window *window = walker->window;
    struct span key;
    int next;
    if (!take(walker, NULL, &key)) return false;
    bool is_events = span_is(key, "\"traceEvents\""),
         is_own = span_is(key, "\"" TRACE_OWN_KEY "\"");
    if (!peek(walker, &next)) return false;
    if (next < 0) return true;
    if (next != ':') return window_fail(window, window->at, "':' should be here", walker->error);
    window->at++;
    if (!is_events) return is_own ? take_own_member(walker) : skip_value(walker);
    if (!peek(walker, &next)) return false;
    if (next != '[')
        return window_fail(window, window->at, "traceEvents should be an array", walker->error);
    window->at++;
    return take_events(walker);
}

static bool take_object(struct walker *walker) {
    struct window *window = walker->window;
    window->at++;
    walker->is_in_object = true;
    for (int next; !walker->is_cut;) {
        if (!peek(walker, &next)) return false;
        if (next < 0) break;
        if (next == '}' || next == ',') window->at++;
        walker->is_in_object = next != '}';
        if (next == '}') break;
        if (next == ',') continue;
        if (next != '"')
            return window_fail(window, window->at, "a key in double quotes should be here",
                               walker->error);
        if (!take_member(walker)) return false;
    }
    return true;
}

/* An event has a phase, which the object around events doesn't. */
static bool is_at_event(const struct window *window) {
    struct json json = {.at = window->at, .end = window->end};
    struct span key, value;
    for (bool is_first = true; json_member(&json, is_first, &key); is_first = false) {
        if (span_is(key, "ph")) return true;
        if (span_is(key, "traceEvents") || !json_value(&json, &value)) break;
    }
    return false;
}

static bool walk(struct walker *walker) {
    struct window *window = walker->window;
    bool is_loose = false;
    for (int next; !walker->is_cut;) {
        if (!peek(walker, &next)) return false;
        if (next < 0) break;
        if (next == '{' && (is_loose || is_at_event(window))) {
            is_loose = true;
            if (!take_event(walker)) return false;
        } else if (next == '{') {
            if (!take_object(walker)) return false;
        } else if (next == '[' || (next == ',' && is_loose)) {
            window->at++;
            if (next == '[' && !take_events(walker)) return false;
        } else {
            return window_fail(window, window->at, "text follows the end of the JSON",
                               walker->error);
        }
    }
    if (!walker->has_events && walker->is_in_object)
        return window_fail(window, window->end, "the JSON ends early, before any \"traceEvents\"",
                           walker->error);
    return walker->has_events ||
           FAIL(walker->error,
                "%s: this JSON has no \"traceEvents\", so it is not in the trace-event format",
                window->name);
}

static bool read_trace(struct trace *trace) {
    struct importer *importer = trace->importer;
    struct walker walker = {.trace = trace, .window = importer->window, .error = importer->error};
    if (!walk(&walker)) return false;
    if (walker.is_cut || walker.is_in_object) {
        struct error note;
        error_format(&note,
                     walker.is_in_event
                         ? "the file is cut inside event %" PRIu64 "; read those before it"
                         : "the file is cut after event %" PRIu64 "; read those up to it",
                     trace->event_count + walker.is_in_event);
        importer_note_cut(importer, note.message);
    }
    const struct skipped *skipped = BUFFER_ITEMS(&importer->skipped, struct skipped);
    return trace->strands.size || !importer->skipped.size ||
           FAIL(importer->error,
                "%s: none of its %" PRIu64
                " objects is a trace event that can be read: number %" PRIu64 " is one %s",
                importer->window->name, trace->event_count, skipped->first, skipped->what);
}

static bool import(struct importer *importer) {
    struct trace trace = {.importer = importer};
    bool done = read_trace(&trace) && trace_pair(&trace) && importer_start_clock(importer) &&
                trace_write(&trace);
    sorter_free(&trace.unpaired);
    sorter_free(&trace.items);
    struct buffer *buffers[] = {
        &trace.processes,  &trace.strands,    &trace.names,    &trace.scratch[0], &trace.scratch[1],
        &trace.scratch[2], &trace.scratch[3], &trace.gpu_work, &trace.gpu_text,   NULL};
    for (size_t i = 0; buffers[i]; i++) {
        if (buffers[i]->failed) writer_no_memory(&importer->writer);
        buffer_free(buffers[i]);
    }
    struct map *maps[] = {&trace.process_numbers, &trace.strand_numbers, &trace.ids,
                          &trace.gpu_links, NULL};
    for (size_t i = 0; maps[i]; i++) map_free(maps[i]);
    return done;
}

/* A folded stack may start with a bracket too, as in "[unknown];main 1". */
static size_t resemblance(struct span start) {
    struct json json = json_over(start);
    char first = json_peek(&json);
    if (first != '[' && first != '{') return 0;
    json.at++;
    char second = json_peek(&json);
    return !second || strchr(first == '[' ? "{[]\"," : "\"}'", second) ? SIZE_MAX : 0;
}

const struct foreign_format trace_format = {"trace-event JSON", "event", "event", resemblance,
                                            import};

/* Pairs the begins and ends of each strand, and of each async id, in order of time. */
#include "format/foreign/trace.h"

#include <inttypes.h>

struct begun {
    struct sort_key key;
    size_t offset; /* of its item in `items` */
    int64_t name_hash;
};

struct pairer {
    struct trace *trace;
    struct buffer stack; /* struct begun */
    struct buffer items, args;
    int64_t schedule_hash;
};

/* Both objects' members in one, the end's last. */
static struct span joined_args(struct pairer *pairer, struct span first, struct span second) {
    if (!first.length || !second.length) return first.length ? first : second;
    if (first.bytes[0] != '{' || second.bytes[0] != '{' || span_equal(first, second) ||
        first.length + second.length > MAX_TEXT_BYTES)
        return first;
    pairer->args.size = 0;
    buffer_append(&pairer->args, first.bytes, first.length - 1);
    buffer_append(&pairer->args, ",", 1);
    buffer_append(&pairer->args, second.bytes + 1, second.length - 1);
    return buffer_span(&pairer->args);
}

static bool add_task(struct trace *trace, uint32_t strand, int64_t ticks, uint64_t order,
                     struct item item, enum task_kind kind, struct span name, struct span args) {
    item.kind = ITEM_EVENT;
    item.stream = STREAM_TASKS;
    item.code = (uint8_t)kind;
    item.number = (int64_t)trace->last_task;
    return trace_add(trace, &trace->items, (struct sort_key){strand, 0, ticks, INT64_MAX, order},
                     item, name, args);
}

/* Ends the begin at that place in the stack: with `end`, or never. */
static bool close_begin(struct pairer *pairer, size_t place, const struct sort_key *end_key,
                        const struct item *end) {
    struct trace *trace = pairer->trace;
    struct begun *stack = BUFFER_ITEMS(&pairer->stack, struct begun), begun = stack[place];
    const struct item *begin = (const void *)(pairer->items.bytes + begun.offset);
    struct span args = joined_args(pairer, item_args(begin), end ? item_args(end) : span_of(""));
    size_t count = BUFFER_COUNT(&pairer->stack, struct begun);
    memmove(stack + place, stack + place + 1, (count - place - 1) * sizeof *stack);
    pairer->stack.size -= sizeof *stack;
    if (place + 1 == count) pairer->items.size = begun.offset;

    if (begin->kind == ITEM_TASK_BEGIN) {
        trace->last_task++;
        /* On another thread at the same moment, the end could be read before its begin. */
        uint32_t end_strand = end && end_key->first > begun.key.first ? end->depth : begin->depth;
        return add_task(trace, begin->depth, begun.key.first, begun.key.order, *begin, TASK_START,
                        item_name(begin), args) &&
               (!end || add_task(trace, end_strand, end_key->first, end_key->order, *end, TASK_END,
                                 span_of(""), span_of("")));
    }
    struct item span = *begin;
    span.number = end ? end_key->first : NEVER;
    span.depth = (uint32_t)place;
    /* Among complete events, times decide the nesting. Without any, the file's own order does. */
    if (trace_strand(trace, begun.key.group)->has_complete_spans) begun.key.second = -span.number;
    return trace_add_span(trace, begun.key, span, item_name(begin), args);
}

static bool close_all(struct pairer *pairer) {
    for (size_t count = BUFFER_COUNT(&pairer->stack, struct begun); count; count--)
        if (!close_begin(pairer, count - 1, NULL, NULL)) return false;
    pairer->items.size = 0;
    return true;
}

static bool take_end(struct pairer *pairer, const struct sort_key *key, const struct item *end) {
    enum { FURTHEST_SEARCH = 1000 };
    struct trace *trace = pairer->trace;
    const struct begun *stack = BUFFER_ITEMS(&pairer->stack, struct begun);
    size_t count = BUFFER_COUNT(&pairer->stack, struct begun);
    /* uftrace writes only the end of a pre-emption, which must not end the running function. */
    if (end->kind == ITEM_END && end->number == pairer->schedule_hash &&
        (!count || stack[count - 1].name_hash != end->number)) {
        importer_skip(trace->importer, "of the end of a linux:schedule that never began",
                      key->order);
        return true;
    }
    if (!count && end->kind == ITEM_TASK_END) {
        importer_skip(trace->importer, "of the end of an async span that never began", key->order);
        return true;
    }
    if (!count)
        return trace_add(trace, &trace->items,
                         (struct sort_key){key->group, 0, key->first, INT64_MIN, key->order},
                         (struct item){ITEM_EVENT, STREAM_ANOMALIES, ANOMALY_STRAY_END, .site = 0},
                         span_of(""), span_of(""));
    /* Async spans of one id need not nest, so the name picks one. A thread's do. */
    size_t place = count - 1;
    for (size_t back = 1;
         end->kind == ITEM_TASK_END && end->number && back <= min_size(count, FURTHEST_SEARCH);
         back++) {
        if (stack[count - back].name_hash != end->number) continue;
        place = count - back;
        break;
    }
    trace->misnamed_ends +=
        end->kind == ITEM_END && end->number && end->number != stack[place].name_hash;
    return close_begin(pairer, place, key, end);
}

static bool take_item(struct pairer *pairer, const struct sort_key *key) {
    const struct item *item = (const void *)(key + 1);
    if (pairer->stack.size && BUFFER_LAST(&pairer->stack, struct begun)->key.group != key->group &&
        !close_all(pairer))
        return false;
    if (item->kind == ITEM_END || item->kind == ITEM_TASK_END) return take_end(pairer, key, item);
    struct begun begun = {*key, pairer->items.size, item->number};
    return (buffer_append(&pairer->items, item, key->size - sizeof *key) &&
            buffer_append(&pairer->stack, &begun, sizeof begun)) ||
           FAIL_MEMORY(pairer->trace->importer->error);
}

bool trace_pair(struct trace *trace) {
    struct pairer pairer = {.trace = trace,
                            .schedule_hash = (int64_t)hash_more(0, span_of("linux:schedule"))};
    const struct sort_key *key;
    bool done;
    while ((done = sorter_next(&trace->unpaired, &key, trace->importer->error)) && key &&
           (done = take_item(&pairer, key))) {
    }
    done =
        done && close_all(&pairer) && (!pairer.args.failed || FAIL_MEMORY(trace->importer->error));
    buffer_free(&pairer.stack);
    buffer_free(&pairer.items);
    buffer_free(&pairer.args);
    sorter_free(&trace->unpaired);
    if (trace->misnamed_ends)
        importer_note(
            trace->importer,
            "%" PRIu64
            " end(s) have another name than the innermost open begin, which each ended all the same",
            trace->misnamed_ends);
    return done;
}

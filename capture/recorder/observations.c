/* The queue is filled in bursts and then emptied, so it is sorted once a burst. */
#include "capture/recorder/observations.h"

#include "capture/platform/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void observations_add(struct observations *queue, struct observation observation, struct span first,
                      struct span second) {
    observation.number = queue->added++;
    observation.size = first.length + second.length;
    if (observation.size) {
        if (!(observation.bytes = malloc(observation.size + 1))) {
            queue->failed = true;
            return;
        }
        memcpy(observation.bytes, first.bytes, first.length);
        memcpy(observation.bytes + first.length, second.bytes, second.length);
        observation.bytes[observation.size] = '\0';
    }
    queue->is_sorted = false;
    if (buffer_append(&queue->list, &observation, sizeof observation)) return;
    free(observation.bytes);
    queue->failed = true;
}

/* The lines of /proc/PID/maps that are of code, each ended by a NUL. */
static void read_code_lines(int32_t tid, struct buffer *lines) {
    char path[64], *line = NULL;
    snprintf(path, sizeof path, "/proc/%d/maps", tid);
    FILE *file = fopen(path, "re");
    if (!file) return;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        const char *rights = strchr(line, ' ');
        if (rights && strlen(rights) > 3 && rights[3] == 'x')
            buffer_append(lines, line, strlen(line) + 1);
    }
    free(line);
    fclose(file);
}

uint64_t observations_add_code(struct observations *queue, int32_t pid, int32_t tid,
                               uint64_t known) {
    struct buffer lines = {0};
    read_code_lines(tid, &lines);
    uint64_t hash = hash_bytes(buffer_span(&lines).bytes, lines.size);
    struct observation seen = {OBSERVED_CODE, pid, tid, .monotonic_ns = platform_monotonic_ns()};
    for (size_t at = 0; hash != known && at < lines.size; at += strlen(lines.bytes + at) + 1) {
        int path_at = 0;
        if (sscanf(lines.bytes + at, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n",
                   &seen.code.start, &seen.code.end, &seen.code.offset, &seen.code.inode,
                   &path_at) == 4)
            observations_add(queue, seen, span_of(lines.bytes + at + path_at), span_of(""));
    }
    buffer_free(&lines);
    return hash;
}

static int by_time(const void *first, const void *second) {
    const struct observation *a = first, *b = second;
    if (a->monotonic_ns != b->monotonic_ns) return a->monotonic_ns < b->monotonic_ns ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

bool observations_take(struct observations *queue, int64_t monotonic_ns, struct observation *out) {
    struct observation *list = BUFFER_ITEMS(&queue->list, struct observation);
    size_t left = BUFFER_COUNT(&queue->list, struct observation) - queue->taken;
    if (!left) return false;
    if (!queue->is_sorted) {
        memmove(list, list + queue->taken, left * sizeof *list);
        queue->list.size = left * sizeof *list;
        queue->taken = 0;
        buffer_sort(&queue->list, sizeof *list, by_time);
        queue->is_sorted = true;
    }
    if (list[queue->taken].monotonic_ns > monotonic_ns) return false;
    *out = list[queue->taken++];
    return true;
}

void observations_free(struct observations *queue) {
    for (struct observation seen; observations_take(queue, INT64_MAX, &seen);) free(seen.bytes);
    buffer_free(&queue->list);
}

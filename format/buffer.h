/* The growable array: bytes, or items of one type through the macros. Zero is an empty buffer. */
#ifndef FORMAT_BUFFER_H
#define FORMAT_BUFFER_H

#include "format/base.h"

struct buffer {
    char *bytes;
    size_t size, capacity;
    /* Set by the first growth that fails, so that a run of appends needs one check. */
    bool failed;
};

/* Makes room for `extra` more bytes. */
bool buffer_reserve(struct buffer *buffer, size_t extra);

/* Adds `size` bytes and returns them, not initialised; NULL when out of memory. */
static inline void *buffer_extend(struct buffer *buffer, size_t size) {
    if (UNLIKELY(buffer->capacity - buffer->size <= size) && !buffer_reserve(buffer, size))
        return NULL;
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

static inline bool buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    void *place = buffer_extend(buffer, size);
    if (place && size) memcpy(place, bytes, size);
    return place != NULL;
}

/* Empties the buffer and returns room for `size` bytes. */
static inline void *buffer_scratch(struct buffer *buffer, size_t size) {
    buffer->size = 0;
    return buffer_extend(buffer, size);
}

/* Grows to at least `size` bytes, setting new ones to `fill`. Returns the start, or NULL. */
void *buffer_cover(struct buffer *buffer, size_t size, int fill);

void buffer_free(struct buffer *buffer);

#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->bytes)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))
#define BUFFER_PUSH(buffer, type) ((type *)buffer_extend(buffer, sizeof(type)))
#define BUFFER_LAST(buffer, type) (BUFFER_ITEMS(buffer, type) + BUFFER_COUNT(buffer, type) - 1)

/* Visits each item through the pointer `item`. The buffer must not grow meanwhile. */
#define BUFFER_EACH(buffer, type, item)                                                            \
    for (__typeof__(type) *(item) = BUFFER_ITEMS(buffer, type);                                    \
         (item) && (char *)(item) < (buffer)->bytes + (buffer)->size; (item)++)

static inline struct span buffer_span(const struct buffer *buffer) {
    return (struct span){buffer->bytes ? buffer->bytes : "", buffer->size};
}

/* Orders the items with qsort. */
void buffer_sort(struct buffer *buffer, size_t item_size,
                 int (*compare)(const void *, const void *));

#endif

/* A cursor over JSON text in memory. It allocates nothing and builds no tree.
 *
 * It also takes what real producers write: NaN and Infinity, and control characters in strings. */
#ifndef FORMAT_FOREIGN_JSON_H
#define FORMAT_FOREIGN_JSON_H

#include "format/buffer.h"

enum { MAX_JSON_DEPTH = 256 };

struct json {
    const char *at, *end;
    /* After a call that returned false: what is wrong at `at`. If that is `end`, more text might
     * have mended it. NULL when a loop over members or items has simply ended. */
    const char *problem;
    bool saw_space; /* between any tokens */
};

static inline struct json json_over(struct span text) {
    return (struct json){text.bytes, text.bytes + text.length, NULL, false};
}

/* The next character that isn't white space, not yet taken; 0 at the end. */
static inline char json_peek(struct json *json) {
    for (; json->at < json->end; json->at++, json->saw_space = true)
        if (LIKELY((unsigned char)*json->at > ' ') ||
            (*json->at != ' ' && *json->at != '\n' && *json->at != '\r' && *json->at != '\t'))
            return *json->at;
    return 0;
}

static inline bool json_fail(struct json *json, const char *problem) {
    json->problem = problem;
    return false;
}

/* Takes any value, and gives its text: a string with its quotes. */
bool json_value(struct json *json, struct span *raw);

/* Moves to an object's next value and gives its key, without quotes but still escaped. With
 * `is_first`, it takes the opening brace. */
bool json_member(struct json *json, bool is_first, struct span *key);

/* Likewise for an array's next item. */
bool json_item(struct json *json, bool is_first);

/* What came before each value of the last record, such as `,"ts":`. A producer writes its records
 * alike, so two comparisons mostly stand in for reading a key and looking it up. Zero is empty. */
struct json_habits {
    struct json_lead {
        uint64_t text[2], mask[2];
        uint32_t length; /* 0 for none */
        int32_t field;   /* -1 for a key that isn't wanted */
    } leads[16];
};

/* Takes an object, and sets `values[i]` if it has the member `keys[i]`. `keys` has at most 32, and
 * then NULL. Bit i of `spaced` says whether that value has white space between its tokens. */
bool json_record(struct json *json, const char *const *keys, struct json_habits *habits,
                 struct span *values, uint32_t *spaced);

/* A value as text: a string without quotes or escapes, for which it may use `scratch`, or else the
 * value as it is written. */
struct span json_text(struct span raw, struct buffer *scratch);

/* The value of an object's member, or the `key`th item of an array, from 1; NULL bytes if none. */
struct span json_find(struct span raw, struct span key);

/* Appends a value without the white space between its tokens. */
void json_compact(struct span raw, struct buffer *out);

#endif

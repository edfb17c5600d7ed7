/* Values in the engine. Whatever its type, a value is one 64-bit word and missing is NIL, so one
 * set of kernels moves, groups and sorts them all. */
#ifndef ANALYSIS_VALUE_H
#define ANALYSIS_VALUE_H

#include "format/base.h"

enum type {
    TYPE_NIL,     /* the literal nil, which fits any other */
    TYPE_BOOLEAN, /* 0 or 1 */
    TYPE_INTEGER,
    TYPE_FLOAT,  /* a double's bits: see float_value */
    TYPE_STRING, /* see dictionary.h */
    TYPE_PATH,   /* likewise */
};

#define NIL INT64_MIN

/* Kernels work on this many rows at a time, so that their columns stay in the nearest cache. */
enum { BATCH_ROWS = 1024 };

#define UNIT_DURATION "ns"
#define UNIT_MOMENT "moment"
#define UNIT_BYTES "bytes"
#define UNIT_ADDRESS "address"
#define UNIT_ID "id"
#define UNIT_NUMBER "number" /* a float that is an integer whenever it is whole */

struct value {
    enum type type;
    const char *unit;
    int64_t word;
};

/* NIL has the bits of -0.0. So -0.0 becomes 0.0, and NaN becomes NIL. */
static inline int64_t float_value(double number) {
    return number == number ? float_bits(number + 0.0) : NIL;
}

static inline bool is_number(enum type type) {
    return type == TYPE_INTEGER || type == TYPE_FLOAT;
}

static inline bool unit_is(const char *unit, const char *other) {
    return unit == other || (unit && other && !strcmp(unit, other));
}

/* An unsigned word that orders numbers and booleans as they compare. NIL gives 0, nothing else
 * does. */
static inline uint64_t order_key(int64_t word, enum type type) {
    if (type == TYPE_FLOAT && word < 0 && word != NIL) return ~(uint64_t)word;
    return (uint64_t)word ^ (uint64_t)NIL;
}

static inline int64_t from_order_key(uint64_t key, enum type type) {
    if (type == TYPE_FLOAT && key && !(key >> 63)) return (int64_t)~key;
    return (int64_t)(key ^ (uint64_t)NIL);
}

static inline const char *type_name(enum type type) {
    static const char *const names[] = {"nil", "boolean", "integer", "float", "string", "path"};
    return names[type];
}

#endif

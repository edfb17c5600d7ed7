/* proflua: event types of your own, with named and typed fields. For C and C++.
 *
 *     PROF_EVENT_TYPE(hit, PROF_INT(damage), PROF_FLOAT(x), PROF_STRING(who));
 *     ...
 *     PROF_EVENT(hit, 10, 1.5, "orc");
 *
 * Scripts find them in the table capture.events.hit. What proflua.h says of its macros holds here.
 *
 * SPDX-License-Identifier: MIT */
#ifndef PROFLUA_EVENTS_H
#define PROFLUA_EVENTS_H

#ifndef PROFLUA_H
#include <proflua.h>
#endif

/* A name and up to 16 fields, outside any function or class. It may stand in a header. */
#define PROF_EVENT_TYPE(...) PROF_EVENT_TYPE_IN(PROF_CHANNEL, __VA_ARGS__)
#define PROF_EVENT_TYPE_IN(channel, ...)                                                           \
    PROF_DECLARE_("" channel, PROF_WALKER_(__VA_ARGS__), __VA_ARGS__, ~)

/* The fields. A unit is a string literal: "ns", "bytes", "ratio", "id" or any other word. */
#define PROF_INT(name) (int64_t, name##_value_, integer, #name ": int")
#define PROF_FLOAT(name) (double, name##_value_, real, #name ": float")
#define PROF_BOOL(name) (PROF_TRUTH_, name##_value_, integer, #name ": bool")
#define PROF_STRING(name) (const char *, name##_value_, text, #name ": string")
#define PROF_INT_UNIT(name, unit) (int64_t, name##_value_, integer, #name ": int " unit)
#define PROF_FLOAT_UNIT(name, unit) (double, name##_value_, real, #name ": float " unit)

/* A type's name, and a value for each of its fields. */
#define PROF_EVENT(...) PROF_EMIT_(__VA_ARGS__, &site_)

#ifdef __cplusplus
extern "C" {
#endif

/* One field's value. A bool is an integer. */
typedef union prof_field {
    int64_t integer;
    double real;
    const char *text;
} prof_field;

struct prof_event_type_ {
    const char *name, *fields;
    uint64_t handle; /* 0 until the client knows it */
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
// clang-format off

/* For other languages. Declare a type once, also while dormant, and use the result for as long as
 * the process lives. `fields` is like "size: int bytes, x: float, ok: bool, who: string", and
 * `channel` may be NULL. Fields past `count` are 0 or empty. */
PROF_API_(uint64_t, prof_event_type, (const char *name, const char *fields, const char *channel),
          return 0)
PROF_API_(void, prof_event, (uint64_t type, const prof_field *values, size_t count), return)

/* ---- The rest is how the macros work. ---- */

PROF_API_(uint64_t, prof_declare_abi1, (struct prof_event_type_ *type), return 0)
PROF_API_(void, prof_event_abi1, (struct prof_site_ *site, struct prof_event_type_ *type,
                                  const prof_field *values), return)
// clang-format on
#pragma GCC diagnostic pop

#ifdef __cplusplus
}
#define PROF_TRUTH_ bool
#else
#define PROF_TRUTH_ _Bool
#endif

/* Each applies `step` to that many fields, which a dummy follows. */
#define PROF_WALK_0_(step, ...)
#define PROF_WALK_1_(step, field, ...) step field PROF_WALK_0_(step, __VA_ARGS__)
#define PROF_WALK_2_(step, field, ...) step field PROF_WALK_1_(step, __VA_ARGS__)
#define PROF_WALK_3_(step, field, ...) step field PROF_WALK_2_(step, __VA_ARGS__)
#define PROF_WALK_4_(step, field, ...) step field PROF_WALK_3_(step, __VA_ARGS__)
#define PROF_WALK_5_(step, field, ...) step field PROF_WALK_4_(step, __VA_ARGS__)
#define PROF_WALK_6_(step, field, ...) step field PROF_WALK_5_(step, __VA_ARGS__)
#define PROF_WALK_7_(step, field, ...) step field PROF_WALK_6_(step, __VA_ARGS__)
#define PROF_WALK_8_(step, field, ...) step field PROF_WALK_7_(step, __VA_ARGS__)
#define PROF_WALK_9_(step, field, ...) step field PROF_WALK_8_(step, __VA_ARGS__)
#define PROF_WALK_10_(step, field, ...) step field PROF_WALK_9_(step, __VA_ARGS__)
#define PROF_WALK_11_(step, field, ...) step field PROF_WALK_10_(step, __VA_ARGS__)
#define PROF_WALK_12_(step, field, ...) step field PROF_WALK_11_(step, __VA_ARGS__)
#define PROF_WALK_13_(step, field, ...) step field PROF_WALK_12_(step, __VA_ARGS__)
#define PROF_WALK_14_(step, field, ...) step field PROF_WALK_13_(step, __VA_ARGS__)
#define PROF_WALK_15_(step, field, ...) step field PROF_WALK_14_(step, __VA_ARGS__)
#define PROF_WALK_16_(step, field, ...) step field PROF_WALK_15_(step, __VA_ARGS__)
#define PROF_WALK_X_(step, ...) PROF_EVENT_TYPE_takes_at_most_16_fields

// clang-format off
#define PROF_WALKER_(...)                                                                          \
    PROF_PICK_(__VA_ARGS__, X, X, X, X, X, X, X, X,                                                \
               16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0, ~)
#define PROF_PICK_(name, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x,   \
                   count, ...) PROF_WALK_##count##_
// clang-format on

#define PROF_PARAMETER_(type, value, member, declaration) type value,
#define PROF_MENTION_(type, value, member, declaration) (void)(value);
#define PROF_STORE_(type, value, member, declaration) (prof_next_field_++)->member = value;
#define PROF_DESCRIBE_(type, value, member, declaration) declaration "\f"

/* The function's parameters are what checks an event's values. */
#define PROF_EMITTER_(walk, name, ...)                                                             \
    static inline                                                                                  \
        __attribute__((always_inline, no_instrument_function, unused)) void prof_emit_##name##_(   \
            walk(PROF_PARAMETER_, __VA_ARGS__) struct prof_site_ *prof_where_)
#define PROF_EMIT_(name, ...) PROF_ON_(prof_channel_##name##_, "", prof_emit_##name##_(__VA_ARGS__))

#ifdef PROFLUA_DISABLE
#define PROF_DECLARE_(channel, walk, name, ...)                                                    \
    PROF_EMITTER_(walk, name, __VA_ARGS__) {                                                       \
        walk(PROF_MENTION_, __VA_ARGS__)(void) prof_where_;                                        \
    }                                                                                              \
    struct prof_event_type_
#else
/* The constructor gives the type its table even if no such event happens. */
#define PROF_DECLARE_(channel, walk, name, ...)                                                    \
    static struct prof_event_type_ prof_type_##name##_ = {                                         \
        #name, "" walk(PROF_DESCRIBE_, __VA_ARGS__), 0};                                           \
    static                                                                                         \
        __attribute__((constructor, no_instrument_function)) void prof_declare_##name##_(void) {   \
        prof_declare_abi1(&prof_type_##name##_);                                                   \
    }                                                                                              \
    PROF_EMITTER_(walk, name, __VA_ARGS__) {                                                       \
        prof_field prof_fields_[17], *prof_next_field_ = prof_fields_;                             \
        walk(PROF_STORE_, __VA_ARGS__) prof_next_field_->integer = 0;                              \
        prof_event_abi1(prof_where_, &prof_type_##name##_, prof_fields_);                          \
    }                                                                                              \
    static const char prof_channel_##name##_[] __attribute__((unused)) = channel
#endif

#endif

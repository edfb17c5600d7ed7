/* Reads decimal numbers. */
#include "format/foreign/numeral.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_DIGITS = 30, MOST_EXPONENT = 10000 };

/* The number is digits * 10^exponent. Digits past the thirtieth are dropped. */
struct decimal {
    bool is_negative;
    int128 digits;
    int exponent, count;
};

static bool is_digit(const char *at, const char *end) {
    return at < end && (unsigned char)(*at - '0') < 10;
}

static const char *take_digits(const char *at, const char *end, bool is_fraction,
                               struct decimal *decimal) {
    /* Most numbers fit the cheaper arithmetic of 64 bits. */
    if (decimal->count < 19) {
        uint64_t digits = (uint64_t)decimal->digits;
        for (; is_digit(at, end) && decimal->count < 19; at++) {
            digits = digits * 10 + (uint64_t)(*at - '0');
            decimal->count += digits != 0;
            decimal->exponent -= is_fraction && decimal->exponent > -MOST_EXPONENT;
        }
        decimal->digits = digits;
    }
    for (; is_digit(at, end); at++) {
        if (decimal->count < MOST_DIGITS) {
            decimal->digits = decimal->digits * 10 + (*at - '0');
            decimal->count++;
            decimal->exponent -= is_fraction;
        } else {
            decimal->exponent += !is_fraction && decimal->exponent < MOST_EXPONENT;
        }
    }
    return at;
}

static bool parse(struct span text, struct decimal *decimal) {
    if (!text.length) return false;
    const char *at = text.bytes, *end = at + text.length;
    *decimal = (struct decimal){.is_negative = *at == '-'};
    at += *at == '-' || *at == '+';
    if (!is_digit(at, end) && !(at < end && *at == '.' && is_digit(at + 1, end))) return false;
    at = take_digits(at, end, false, decimal);
    if (at < end && *at == '.') at = take_digits(at + 1, end, true, decimal);
    if (at == end || (*at | 0x20) != 'e') return at == end;
    int sign = ++at < end && *at == '-' ? -1 : 1, exponent = 0;
    at += at < end && (*at == '-' || *at == '+');
    if (!is_digit(at, end)) return false;
    for (; is_digit(at, end); at++)
        exponent = (int)min_int(exponent * 10 + (*at - '0'), MOST_EXPONENT);
    decimal->exponent += sign * exponent;
    return at == end;
}

/* The common case: up to 19 digits, perhaps with a point, of which none is dropped. */
static bool scale_plain(struct span text, int power, int128 *scaled) {
    static const uint32_t tens[] = {1,      10,      100,      1000,      10000,
                                    100000, 1000000, 10000000, 100000000, 1000000000};
    const char *at = text.bytes, *end = at + text.length;
    uint64_t digits = 0;
    for (; is_digit(at, end); at++) digits = digits * 10 + (uint64_t)(*at - '0');
    if (at == text.bytes) return false;
    bool has_point = at < end && *at == '.';
    for (at += has_point; is_digit(at, end); at++, power--)
        digits = digits * 10 + (uint64_t)(*at - '0');
    if (at != end || text.length - has_point > 19 || power < 0 || power >= (int)COUNT_OF(tens))
        return false;
    *scaled = (int128)digits * tens[power];
    return true;
}

bool numeral_scaled(struct span text, int power, int128 *scaled) {
    if (text.length && text.length <= 20 && scale_plain(text, power, scaled)) return true;
    struct decimal decimal;
    if (!parse(text, &decimal)) return false;
    power += decimal.exponent;
    if (decimal.count && decimal.count + power > MOST_DIGITS) return false;
    for (; power > 0 && decimal.digits; power--) decimal.digits *= 10;
    for (; power < 0 && decimal.digits; power++) decimal.digits /= 10;
    *scaled = decimal.is_negative ? -decimal.digits : decimal.digits;
    return true;
}

bool numeral_integer(struct span text, int64_t *number) {
    if (!text.length) return false;
    const char *end = text.bytes + text.length, *at = text.bytes + (*text.bytes == '-');
    if (at == end || end - at > 19) return false;
    uint64_t digits = 0;
    for (; is_digit(at, end); at++) digits = digits * 10 + (uint64_t)(*at - '0');
    if (at != end || digits > INT64_MAX) return false;
    *number = *text.bytes == '-' ? -(int64_t)digits : (int64_t)digits;
    return true;
}

bool numeral_double(struct span text, double *number) {
    struct decimal decimal;
    if (!parse(text, &decimal)) return false;
    if (!decimal.exponent) {
        *number = (double)decimal.digits;
    } else {
        /* Written without a point, it reads the same in every locale. */
        const int128 half = INT64_C(1000000000000000);
        char plain[64];
        snprintf(plain, sizeof plain, "%lld%015llde%d", (long long)(decimal.digits / half),
                 (long long)(decimal.digits % half), decimal.exponent);
        *number = strtod(plain, NULL);
    }
    if (decimal.is_negative) *number = -*number;
    return true;
}

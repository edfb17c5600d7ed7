/* Turns numbers into decimal digits, leaving only the very large and very small to printf. */
#include "render/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t put_digits(char *out, bool negative, uint64_t magnitude) {
    char digits[21];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (negative) digits[--first] = '-';
    size_t length = sizeof digits - first;
    memcpy(out, digits + first, length);
    out[length] = '\0';
    return length;
}

size_t decimal_unsigned(char out[DECIMAL_SIZE], uint64_t value) {
    return put_digits(out, false, value);
}

size_t decimal_integer(char out[DECIMAL_SIZE], int64_t value) {
    return put_digits(out, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

size_t decimal_scientific(char out[DECIMAL_SIZE], double value, int decimals) {
    char local[2 * DECIMAL_SIZE];
    snprintf(local, sizeof local, "%.*e", decimals, value);
    size_t length = 0;
    for (const char *next = local; *next; next++) {
        if (strchr("0123456789e+-", *next))
            out[length++] = *next;
        else if (length && out[length - 1] != '.') /* a locale's mark may be several bytes */
            out[length++] = '.';
    }
    out[length] = '\0';
    return length;
}

static size_t shortest_scientific(char out[DECIMAL_SIZE], double value) {
    int decimals = 0;
    for (; decimals < 16; decimals++) {
        char local[2 * DECIMAL_SIZE];
        snprintf(local, sizeof local, "%.*e", decimals, value);
        if (strtod(local, NULL) == value) break;
    }
    return decimal_scientific(out, value, decimals);
}

/* Writes the point and the digits after it, stopping as soon as they are nearer to `magnitude` than
 * to the doubles on either side. In the range that the caller allows, 128-bit fixed point holds the
 * fraction exactly, in quarters of the last bit. */
static size_t put_fraction(char *out, double magnitude) {
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(magnitude, &exponent) * 0x1p53);
    int point = 55 - exponent;
    __uint128_t one = (__uint128_t)1 << point;
    __uint128_t rest = ((__uint128_t)mantissa << 2) & (one - 1);
    /* Doubles lie twice as close below a power of two. */
    __uint128_t room_above = 2, room_below = mantissa == UINT64_C(1) << 52 ? 1 : 2;
    size_t length = 0;
    out[length++] = '.';
    for (bool done = false; !done;) {
        rest *= 10;
        room_above *= 10;
        room_below *= 10;
        int digit = (int)(rest >> point);
        rest &= one - 1;
        bool may_stop = rest < room_below, may_round_up = one - rest < room_above;
        bool nearer_above = 2 * rest > one || (2 * rest == one && digit % 2);
        if (may_round_up && (!may_stop || nearer_above)) digit++;
        out[length++] = (char)('0' + digit);
        done = may_stop || may_round_up;
    }
    out[length] = '\0';
    return length;
}

size_t decimal_shortest(char out[DECIMAL_SIZE], double value) {
    double magnitude = fabs(value);
    if (magnitude > 0x1p53 || (magnitude < 1e-6 && magnitude != 0))
        return shortest_scientific(out, value);
    uint64_t whole = (uint64_t)magnitude;
    size_t length = put_digits(out, signbit(value), whole);
    return (double)whole == magnitude ? length : length + put_fraction(out + length, magnitude);
}

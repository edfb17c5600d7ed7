/* Place p holds the bits worth 2^(32p - 1074) and the 31 above. */
#include "analysis/verbs/exact_sum.h"

#include <math.h>

enum { PLACE_BITS = 32, FRACTION_BITS = 52, INFINITE_EXPONENT = 0x7ff, LOWEST_POWER = -1074 };

static void raise_top(struct exact_sum *sum, int top) {
    int by = top - sum->top;
    if (by <= 0) return;
    for (int i = SUM_PLACES - 1; i >= 0; i--) sum->places[i] = i >= by ? sum->places[i - by] : 0;
    sum->top = top;
}

static void add_piece(struct exact_sum *sum, int place, int128 piece) {
    if (sum->top - place < SUM_PLACES) sum->places[sum->top - place] += piece;
}

void exact_sum_add(struct exact_sum *sum, double number) {
    uint64_t bits = (uint64_t)float_bits(number);
    int exponent = (int)(bits >> FRACTION_BITS & INFINITE_EXPONENT);
    if (exponent == INFINITE_EXPONENT) {
        sum->has_infinity[bits >> 63] = true;
        return;
    }
    uint64_t digits = (bits & ((UINT64_C(1) << FRACTION_BITS) - 1)) | (uint64_t)(exponent > 0)
                                                                          << FRACTION_BITS;
    int position = exponent - (exponent > 0), place = position / PLACE_BITS;
    int128 shifted = (int128)digits << position % PLACE_BITS;
    raise_top(sum, place + 2);
    for (int i = 0; i < 3; i++, shifted >>= PLACE_BITS)
        add_piece(sum, place + i, bits >> 63 ? -(shifted & UINT32_MAX) : shifted & UINT32_MAX);
}

void exact_sum_merge(struct exact_sum *sum, const struct exact_sum *other) {
    raise_top(sum, other->top);
    for (int i = 0; i < SUM_PLACES; i++) add_piece(sum, other->top - i, other->places[i]);
    for (int sign = 0; sign < 2; sign++) sum->has_infinity[sign] |= other->has_infinity[sign];
}

wide_float exact_sum_total(const struct exact_sum *sum) {
    if (sum->has_infinity[0] || sum->has_infinity[1])
        return !sum->has_infinity[1] ? INFINITY : !sum->has_infinity[0] ? -INFINITY : NAN;
    wide_float total = 0;
    for (int i = 0; i < SUM_PLACES; i++) total = total * 0x1p32 + (wide_float)sum->places[i];
    /* In two steps, since the whole power may be beyond a double. */
    int power = (sum->top - SUM_PLACES + 1) * PLACE_BITS + LOWEST_POWER;
    return total * ldexp(1, power / 2) * ldexp(1, power - power / 2);
}

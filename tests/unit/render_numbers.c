/* Numbers: with units for people, and exact for programs. */
#include "render/decimal.h"
#include "render/units.h"
#include "tests/unit/render_support.h"

#include <float.h>
#include <locale.h>
#include <math.h>

static void expect(double value, const char *unit, const char *expected) {
    char text[UNIT_TEXT_SIZE];
    size_t length = unit_format(text, value, unit);
    ck_assert_str_eq(text, expected);
    ck_assert_uint_eq(length, strlen(expected));
}

static void expect_integer(int64_t value, const char *unit, const char *expected) {
    char text[UNIT_TEXT_SIZE];
    unit_format_integer(text, value, unit);
    ck_assert_str_eq(text, expected);
}

static void expect_shortest(double value, const char *expected) {
    char text[DECIMAL_SIZE];
    decimal_shortest(text, value);
    ck_assert_str_eq(text, expected);
}

START_TEST(durations_have_three_significant_digits) {
    expect(0, "ns", "0 ns");
    expect(7, "ns", "7 ns");
    expect(7.256, "ns", "7.26 ns");
    expect(310, "ns", "310 ns");
    expect(12500, "ns", "12.5 µs");
    expect(-1240000, "ns", "-1.24 ms");
    expect(3.2e9, "ns", "3.20 s");
    expect(86400e9, "ns", "86,400 s");
    expect_integer(1234567499, "moment", "1.234567 s");
    expect_integer(-1500, "moment", "-0.000002 s");
}
END_TEST

START_TEST(rounding_carries_into_the_next_scale) {
    expect(9996, "ns", "10.0 µs");
    expect(999499, "ns", "999 µs");
    expect(999500, "ns", "1.00 ms");
    expect(1023, "bytes", "1,023 B");
    expect(1024, "bytes", "1.0 KiB");
    expect(1024 * 1024 - 1, "bytes", "1.0 MiB");
    expect(9999.6, NULL, "10,000");
}
END_TEST

START_TEST(other_units_read_naturally) {
    expect(3.1 * 1024 * 1024, "bytes", "3.1 MiB");
    expect(-512, "bytes", "-512 B");
    expect(0.123, "ratio", "12.3%");
    expect(0.0001, "ratio", "<0.1%");
    expect(-0.0001, "ratio", "0.0%");
    expect(1234567, "number", "1,234,567");
    expect(1 / 3.0, "", "0.3333");
    expect(2.5, NULL, "2.5");
    expect(1.5e-9, NULL, "1.50e-09");
    expect(1200, "samples", "1,200 samples");
    expect(NAN, "ns", "nan");
    expect(-INFINITY, "bytes", "-inf");
}
END_TEST

START_TEST(integers_keep_all_their_bits) {
    expect_integer(INT64_MIN, NULL, "-9,223,372,036,854,775,808");
    expect_integer(INT64_MAX, "id", "9223372036854775807");
    expect_integer(-4095, "address", "0xfffffffffffff001");
}
END_TEST

START_TEST(any_value_fits_in_any_unit) {
    char suffix[200] = "\x1b";
    memset(suffix + 1, 'x', sizeof suffix - 2);
    const char *units[] = {"ns", "moment", "bytes", "address", "id", "ratio", NULL, suffix};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        for (int exponent = -1074; exponent < 1024; exponent += 3) {
            char text[UNIT_TEXT_SIZE];
            size_t length = unit_format(text, -ldexp(1.9, exponent), units[i]);
            ck_assert(length < UNIT_TEXT_SIZE && length == strlen(text) && !strchr(text, '\x1b'));
        }
    }
}
END_TEST

START_TEST(floats_are_written_plainly) {
    expect_shortest(0.1, "0.1");
    expect_shortest(0.1 + 0.2, "0.30000000000000004");
    expect_shortest(-1500, "-1500");
    expect_shortest(1e100, "1e+100");
    expect_shortest(DBL_MAX, "1.7976931348623157e+308");
    expect_shortest(DBL_TRUE_MIN, "5e-324");
}
END_TEST

/* The C library is the judge: the text reads back, and one decimal fewer would not. */
static bool is_shortest(double value) {
    char text[DECIMAL_SIZE], shorter[64];
    decimal_shortest(text, value);
    if (strtod(text, NULL) != value) return false;
    const char *point = strchr(text, '.');
    if (!point || strchr(text, 'e')) return true;
    snprintf(shorter, sizeof shorter, "%.*f", (int)strlen(point) - 2, value);
    return strtod(shorter, NULL) != value;
}

START_TEST(floats_read_back_and_waste_no_digit) {
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 50000; i++) {
        int exponent = i % 90 - 30;
        double values[] = {ldexp(erand48(seed) + erand48(seed) / 1e9, exponent), i / 1000.0,
                           ldexp(1, exponent), nextafter(ldexp(1, exponent), 0)};
        for (size_t j = 0; j < COUNT_OF(values); j++)
            if (!is_shortest(values[j])) ck_abort_msg("%a", values[j]);
    }
}
END_TEST

/* Few machines have such a locale installed, so this compiles the smallest one that will load. */
static void use_decimal_comma(void) {
    char folder[] = "/tmp/proflua-locale-XXXXXX", command[512];
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(command, sizeof command,
             "cd %s && printf '%%s\\n' CHARMAP '<U002C> \\x2c' 'END CHARMAP' > map &&"
             " printf '%%s\\n' LC_NUMERIC 'decimal_point \"<U002C>\"' 'thousands_sep \"\"'"
             " 'grouping -1' 'END LC_NUMERIC' | localedef -c -f ./map ./comma > log 2>&1;"
             " test -f comma/LC_NUMERIC",
             folder);
    ck_assert_int_eq(system(command), 0);
    setenv("LOCPATH", folder, 1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "comma"));
    unsetenv("LOCPATH");
    snprintf(command, sizeof command, "rm -r %s", folder);
    ck_assert_int_eq(system(command), 0);
}

START_TEST(a_decimal_comma_locale_changes_nothing) {
    use_decimal_comma();
    char local[8];
    snprintf(local, sizeof local, "%.1f", 1.5);
    ck_assert_str_eq(local, "1,5");
    expect(1240000, "ns", "1.24 ms");
    expect(1.5e-9, NULL, "1.50e-09");
    expect_shortest(1.5, "1.5");
    expect_shortest(1.5e-30, "1.5e-30");
    setlocale(LC_NUMERIC, "C");
}
END_TEST

SUITE("render_numbers", durations_have_three_significant_digits,
      rounding_carries_into_the_next_scale, other_units_read_naturally,
      integers_keep_all_their_bits, any_value_fits_in_any_unit, floats_are_written_plainly,
      floats_read_back_and_waste_no_digit, a_decimal_comma_locale_changes_nothing)

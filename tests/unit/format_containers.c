/* The hash map and the growable array. */
#include "format/buffer.h"
#include "format/map.h"
#include "tests/unit/suite.h"

START_TEST(a_map_agrees_with_an_array_through_puts_and_takes) {
    enum { KEYS = 1024 };
    uint64_t model[KEYS] = {0}, state = 1;
    struct map map = {0};
    ck_assert(!map_get(&map, 0) && !map_take(&map, 0));
    size_t count = 0, wrong = 0;
    for (uint64_t step = 1; step <= 200000; step++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const uint64_t index = state >> 54, key = index << 54; /* includes the key 0 */
        wrong += map_get(&map, key) != model[index];
        count -= model[index] != 0;
        const bool is_put = state >> 40 & 1;
        wrong += is_put ? !map_put(&map, key, step) : map_take(&map, key) != model[index];
        model[index] = is_put ? step : 0;
        count += is_put;
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(map.count, count);
    map_free(&map);
    ck_assert_uint_eq(map_get(&map, 0), 0);
}
END_TEST

static int descending(const void *a, const void *b) {
    return *(const int *)b - *(const int *)a;
}

START_TEST(a_buffer_keeps_its_items_as_it_grows) {
    struct buffer buffer = {0};
    buffer_sort(&buffer, sizeof(int), descending);
    BUFFER_EACH(&buffer, int, item) ck_abort_msg("an empty buffer has an item");
    for (int i = 0; i < 1000; i++) ck_assert(buffer_append(&buffer, &i, sizeof i));
    buffer_sort(&buffer, sizeof(int), descending);
    int expected = 1000;
    BUFFER_EACH(&buffer, int, item) ck_assert_int_eq(*item, --expected);
    ck_assert_int_eq(expected, 0);
    buffer_free(&buffer);
}
END_TEST

START_TEST(covering_fills_only_what_is_new) {
    struct buffer buffer = {0};
    ck_assert_ptr_nonnull(buffer_cover(&buffer, 0, 'x'));
    buffer_cover(&buffer, 2, 'a');
    buffer_cover(&buffer, 1, 'b');
    buffer_cover(&buffer, 4, 'c');
    ck_assert(span_is(buffer_span(&buffer), "aacc"));
    buffer_free(&buffer);
}
END_TEST

START_TEST(a_failed_growth_is_remembered_and_loses_nothing) {
    struct buffer buffer = {0};
    ck_assert(buffer_append(&buffer, "ab", 2));
    ck_assert_ptr_null(buffer_extend(&buffer, SIZE_MAX - 1));
    ck_assert(buffer_append(&buffer, "c", 1));
    ck_assert(buffer.failed && span_is(buffer_span(&buffer), "abc"));
    buffer_free(&buffer);
}
END_TEST

SUITE("containers", a_map_agrees_with_an_array_through_puts_and_takes,
      a_buffer_keeps_its_items_as_it_grows, covering_fills_only_what_is_new,
      a_failed_growth_is_remembered_and_loses_nothing)

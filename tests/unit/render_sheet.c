/* Tables in each format, and how text fits a terminal. */
#include "render/sheet.h"
#include "tests/unit/render_support.h"

#include <math.h>

#define TEXT_COLUMN(name)                                                                          \
    { {name, sizeof(name) - 1}, false }
#define NUMBER_COLUMN(name)                                                                        \
    { {name, sizeof(name) - 1}, true }

static const struct sheet_column timings[] = {TEXT_COLUMN("name"), NUMBER_COLUMN("total"),
                                              TEXT_COLUMN("path")};
static const struct label path[] = {{"main", 4}, {"update", 6}, {"physics", 7}, {"solve", 5}};
static const struct label short_path[] = {{"a", 1}, {"b,c", 3}};

static void write_timings(struct output *output, struct sheet_style style, const struct cell *cells,
                          size_t cell_count) {
    struct sheet *sheet = sheet_open(output_open(output), &style, timings, COUNT_OF(timings));
    for (size_t i = 0; i < cell_count; i += COUNT_OF(timings))
        ck_assert(sheet_row(sheet, cells + i));
    ck_assert(sheet_close(sheet));
}

static void expect(struct sheet_style style, const struct cell *cells, size_t cell_count,
                   const char *expected) {
    struct output output;
    write_timings(&output, style, cells, cell_count);
    output_expect(&output, expected);
}

START_TEST(text_aligns_by_display_width) {
    struct cell cells[] = {TEXT("物理"),
                           INTEGER(1240000, "ns"),
                           LIST(short_path),
                           TEXT("cafe\u0301"),
                           INTEGER(310, "ns"),
                           TEXT("x  "),
                           TEXT("\x1b"),
                           NIL,
                           TEXT("")};
    expect((struct sheet_style){0}, cells, COUNT_OF(cells),
           "name    total  path\n"
           "物理  1.24 ms  a > b,c\n"
           "cafe\u0301   310 ns  x\n"
           "\\x1b        -\n");
}
END_TEST

START_TEST(the_widest_text_is_cut_and_paths_keep_their_leaf) {
    struct cell cells[] = {TEXT("abcdefghijklmnopqrstuvwxyz"), INTEGER(5, NULL), LIST(path),
                           TEXT("一二三四五六七八九十"),       INTEGER(6, NULL), NIL};
    expect((struct sheet_style){.width = 41}, cells, COUNT_OF(cells),
           "name              total  path\n"
           "abcdefghijklmno…      5  …physics > solve\n"
           "一二三四五六七…       6  -\n");
}
END_TEST

START_TEST(columns_that_do_not_fit_are_named) {
    struct cell cells[] = {TEXT("solve"), INTEGER(1234567890, NULL), LIST(path)};
    expect((struct sheet_style){.width = 30}, cells, COUNT_OF(cells),
           "name           total\n"
           "solve  1,234,567,890\n"
           "1 more column: path\n");
}
END_TEST

START_TEST(no_line_is_wider_than_the_terminal) {
    struct cell cells[] = {TEXT("abcdefghijklmnopqrstuvwxyz"), INTEGER(123456, NULL), LIST(path)};
    for (int width = 1; width < 80; width++) {
        struct output output;
        write_timings(&output, (struct sheet_style){.width = width}, cells, COUNT_OF(cells));
        output_close(&output);
        int column = 0;
        for (const char *next = output.bytes; *next; next++) {
            column = *next == '\n' ? 0 : column + ((*next & 0xc0) != 0x80);
            ck_assert_int_le(column, width);
        }
        ck_assert_ptr_null(strstr(output.bytes, " \n"));
        free(output.bytes);
    }
}
END_TEST

START_TEST(the_header_may_be_bold_or_absent) {
    struct cell cells[] = {TEXT("a"), INTEGER(1, NULL), TEXT("b")};
    expect((struct sheet_style){.color = true}, cells, COUNT_OF(cells),
           "\x1b[1mname  total  path\x1b[0m\na         1  b\n");
    expect((struct sheet_style){.headless = true}, cells, COUNT_OF(cells), "a  1  b\n");
}
END_TEST

START_TEST(long_tables_stream_and_late_rows_stay_whole) {
    struct output output;
    struct sheet *sheet =
        sheet_open(output_open(&output), &(struct sheet_style){.width = 80}, timings, 2);
    for (int i = 0; i < 3000; i++) sheet_row(sheet, (struct cell[]){TEXT("a"), INTEGER(1, NULL)});
    ck_assert_int_eq(ftell(output.file), 3001 * strlen("name  total\n"));
    sheet_row(sheet, (struct cell[]){TEXT("latecomer"), INTEGER(1234567, NULL)});
    sheet_row(sheet, (struct cell[]){TEXT("b"), INTEGER(2, NULL)});
    ck_assert(sheet_close(sheet));
    output_close(&output);
    ck_assert_str_eq(output.bytes + 3001 * strlen("name  total\n"), "latecomer  1,234,567\n"
                                                                    "b                  2\n");
    free(output.bytes);
}
END_TEST

START_TEST(programs_get_exact_names_and_plain_numbers) {
    struct cell yes = {.kind = CELL_BOOLEAN, .boolean = true};
    struct cell cells[] = {TEXT("a,\"b\"\\\n"), INTEGER(-1240000, "ns"), LIST(short_path),
                           TEXT("=x"),          REAL(NAN, NULL),         NIL,
                           TEXT("c"),           REAL(0.25, "ratio"),     yes};
    expect((struct sheet_style){.format = SHEET_CSV}, cells, COUNT_OF(cells),
           "name,total,path\n"
           "\"a,\"\"b\"\"\\\n\",-1240000,\"a > b,c\"\n"
           "'=x,,\n"
           "c,0.25,true\n");
    expect((struct sheet_style){.format = SHEET_JSON}, cells, COUNT_OF(cells),
           "[\n"
           "{\"name\":\"a,\\\"b\\\"\\\\\\n\",\"total\":-1240000,\"path\":[\"a\",\"b,c\"]},\n"
           "{\"name\":\"=x\",\"total\":null,\"path\":null},\n"
           "{\"name\":\"c\",\"total\":0.25,\"path\":true}\n"
           "]\n");
    expect((struct sheet_style){.format = SHEET_JSON_LINES}, cells + 3, 6,
           "{\"name\":\"=x\",\"total\":null,\"path\":null}\n"
           "{\"name\":\"c\",\"total\":0.25,\"path\":true}\n");
}
END_TEST

START_TEST(a_lone_nil_is_not_a_blank_csv_line) {
    struct output output;
    struct sheet *sheet =
        sheet_open(output_open(&output), &(struct sheet_style){.format = SHEET_CSV}, timings, 1);
    sheet_row(sheet, &NIL);
    sheet_close(sheet);
    output_expect(&output, "name\n\"\"\n");
}
END_TEST

START_TEST(markdown_shows_units) {
    struct cell cells[] = {TEXT("a|b"), INTEGER(2048, "bytes"), LIST(short_path)};
    expect((struct sheet_style){.format = SHEET_MARKDOWN}, cells, COUNT_OF(cells),
           "| name | total | path |\n"
           "| --- | ---: | --- |\n"
           "| a\\|b | 2.0 KiB | a > b,c |\n");
}
END_TEST

START_TEST(a_table_without_rows_is_still_a_table) {
    expect((struct sheet_style){0}, NULL, 0, "name  total  path\n(no rows)\n");
    expect((struct sheet_style){.format = SHEET_CSV}, NULL, 0, "name,total,path\n");
    expect((struct sheet_style){.format = SHEET_JSON}, NULL, 0, "[]\n");
    expect((struct sheet_style){.format = SHEET_JSON_LINES}, NULL, 0, "");
}
END_TEST

START_TEST(a_full_disk_stops_the_rows) {
    for (enum sheet_format format = SHEET_TEXT; format <= SHEET_MARKDOWN; format++) {
        FILE *full = fopen("/dev/full", "w");
        ck_assert_ptr_nonnull(full);
        struct sheet *sheet = sheet_open(full, &(struct sheet_style){.format = format}, timings, 1);
        int rows = 0;
        while (rows < 100000 && sheet_row(sheet, &TEXT("row"))) rows++;
        ck_assert_int_lt(rows, 100000);
        ck_assert(!sheet_close(sheet));
        fclose(full);
    }
}
END_TEST

SUITE("render_sheet", text_aligns_by_display_width,
      the_widest_text_is_cut_and_paths_keep_their_leaf, columns_that_do_not_fit_are_named,
      no_line_is_wider_than_the_terminal, the_header_may_be_bold_or_absent,
      long_tables_stream_and_late_rows_stay_whole, programs_get_exact_names_and_plain_numbers,
      a_lone_nil_is_not_a_blank_csv_line, markdown_shows_units,
      a_table_without_rows_is_still_a_table, a_full_disk_stops_the_rows)

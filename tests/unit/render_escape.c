/* Text from a capture stays text in every format. */
#include "render/escape.h"
#include "tests/unit/render_support.h"

#include <libxml/parser.h>

static void expect(void (*escape)(FILE *, struct label), struct label text, const char *expected) {
    struct output output;
    escape(output_open(&output), text);
    output_expect(&output, expected);
}

static void csv(FILE *out, struct label text) {
    escape_csv(out, &text, 1, "");
}

START_TEST(a_terminal_gets_no_controls) {
    expect(escape_terminal, LABEL("\x1b[2J\0\r\n\x7f"), "\\x1b[2J\\x00\\r\\n\\x7f");
    expect(escape_terminal, LABEL("\xc2\x9b"), "\\u009b");
    const char reverse_direction[] = {'\xe2', '\x80', '\xae'};
    expect(escape_terminal, (struct label){reverse_direction, 3}, "\\u202e");
    expect(escape_terminal, LABEL("é漢😀 a\\b"), "é漢😀 a\\b");
    expect(escape_terminal, (struct label){0}, "");
}
END_TEST

START_TEST(malformed_utf8_is_spelled_byte_by_byte) {
    expect(escape_terminal, LABEL("\xff"), "\\xff");
    expect(escape_terminal, LABEL("\xc0\xaf"), "\\xc0\\xaf");                   /* overlong */
    expect(escape_terminal, LABEL("\xed\xa0\x80"), "\\xed\\xa0\\x80");          /* a surrogate */
    expect(escape_terminal, LABEL("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80"); /* too large */
    expect(escape_terminal, (struct label){"漢", 2}, "\\xe6\\xbc");             /* cut short */
}
END_TEST

START_TEST(json_strings_follow_rfc_8259) {
    expect(escape_json, LABEL("a,\"b\"\\\n漢"), "\"a,\\\"b\\\"\\\\\\n漢\"");
    expect(escape_json, LABEL("\0\x1b\x7f\xc2\x85"), "\"\\u0000\\u001b\\u007f\\u0085\"");
    expect(escape_json, LABEL("\xf4\x8f\xbf\xbf"), "\"\\udbff\\udfff\"");
    expect(escape_json, LABEL("\xff"), "\"\\\\xff\"");
}
END_TEST

START_TEST(csv_fields_follow_rfc_4180) {
    expect(csv, LABEL("plain text"), "plain text");
    expect(csv, LABEL("a,\"b\"\\\r\n"), "\"a,\"\"b\"\"\\\r\n\"");
    expect(csv, LABEL(""), "\"\"");
    expect(csv, LABEL("\x1b\0\xff"), "\\x1b\\x00\\xff");
}
END_TEST

START_TEST(no_csv_field_is_a_formula) {
    expect(csv, LABEL("=1+1"), "'=1+1");
    expect(csv, LABEL("@SUM(A1)"), "'@SUM(A1)");
    expect(csv, LABEL("+A1"), "'+A1");
    expect(csv, LABEL("-2+3"), "'-2+3");
    expect(csv, LABEL("\t=1"), "\"'\t=1\"");
    expect(csv, LABEL("a;=1"), "\"a;=1\"");
    expect(csv, LABEL("-2.5"), "-2.5");
}
END_TEST

START_TEST(markdown_makes_no_markup) {
    expect(escape_markdown, LABEL("a|b*`[c](d)`\n"), "a\\|b\\*\\`\\[c\\](d)\\`\\n");
    expect(escape_markdown, LABEL("<b>&"), "&lt;b&gt;&amp;");
    expect(escape_markdown, LABEL("__init__ draw_mesh"), "\\_\\_init\\_\\_ draw_mesh");
}
END_TEST

START_TEST(any_bytes_are_well_formed_xml) {
    struct output output;
    FILE *out = output_open(&output);
    fputs("<a b='", out);
    escape_xml(out, LABEL("a<b>&\"c\"'"));
    fputs("'>", out);
    escape_xml(out, LABEL("]]>\xef\xbf\xbe\xef\xbf\xbf"));
    for (int pair = 0; pair < 0x10000; pair++) {
        char bytes[] = {(char)(pair >> 8), (char)pair, '\xbf', '\xbf'};
        escape_xml(out, (struct label){bytes, sizeof bytes});
    }
    fputs("</a>", out);
    output_close(&output);
    xmlDoc *document = xmlReadMemory(output.bytes, (int)output.length, NULL, "UTF-8", 0);
    ck_assert_ptr_nonnull(document);
    xmlChar *attribute = xmlGetProp(xmlDocGetRootElement(document), BAD_CAST "b");
    ck_assert_str_eq((char *)attribute, "a<b>&\"c\"'");
    xmlFree(attribute);
    xmlFreeDoc(document);
    free(output.bytes);
}
END_TEST

SUITE("render_escape", a_terminal_gets_no_controls, malformed_utf8_is_spelled_byte_by_byte,
      json_strings_follow_rfc_8259, csv_fields_follow_rfc_4180, no_csv_field_is_a_formula,
      markdown_makes_no_markup, any_bytes_are_well_formed_xml)

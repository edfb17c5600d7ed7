/* A recogniser for JSON's grammar. Each function takes its part off the front of `rest`. */
#include "render/strict_json.h"

#include "render/unicode.h"

#include <string.h>

enum { DEEPEST = 100 };

static bool take_one_of(struct label *rest, const char *letters) {
    if (!rest->length || !rest->bytes[0] || !strchr(letters, rest->bytes[0])) return false;
    *rest = (struct label){rest->bytes + 1, rest->length - 1};
    return true;
}

static bool take_word(struct label *rest, const char *word) {
    size_t length = strlen(word);
    if (rest->length < length || memcmp(rest->bytes, word, length) != 0) return false;
    *rest = (struct label){rest->bytes + length, rest->length - length};
    return true;
}

static bool take_digits(struct label *rest) {
    size_t count = 0;
    while (take_one_of(rest, "0123456789")) count++;
    return count > 0;
}

static bool take_number(struct label *rest) {
    take_word(rest, "-");
    if (!take_word(rest, "0") && !take_digits(rest)) return false;
    if (take_word(rest, ".") && !take_digits(rest)) return false;
    if (!take_one_of(rest, "eE")) return true;
    take_one_of(rest, "+-");
    return take_digits(rest);
}

static bool take_escape(struct label *rest) {
    if (!take_word(rest, "u")) return take_one_of(rest, "\"\\/bfnrt");
    for (int digit = 0; digit < 4; digit++)
        if (!take_one_of(rest, "0123456789abcdefABCDEF")) return false;
    return true;
}

static bool take_string(struct label *rest) {
    if (!take_word(rest, "\"")) return false;
    while (rest->length) {
        uint32_t code = unicode_take(rest).code;
        if (code == '"') return true;
        if (code < ' ' || code == UNICODE_INVALID || (code == '\\' && !take_escape(rest))) break;
    }
    return false;
}

static bool take_value(struct label *rest, int depth) {
    if (rest->length && rest->bytes[0] == '"') return take_string(rest);
    bool is_object = take_word(rest, "{");
    if (!is_object && !take_word(rest, "["))
        return take_word(rest, "true") || take_word(rest, "false") || take_word(rest, "null") ||
               take_number(rest);
    const char *closing = is_object ? "}" : "]";
    if (depth == DEEPEST) return false;
    if (take_word(rest, closing)) return true;
    do {
        if (is_object && !(take_string(rest) && take_word(rest, ":"))) return false;
        if (!take_value(rest, depth + 1)) return false;
    } while (take_word(rest, ","));
    return take_word(rest, closing);
}

bool is_strict_json_object(struct label text) {
    return text.length && text.bytes[0] == '{' && take_value(&text, 0) && !text.length;
}

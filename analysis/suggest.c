/* Edit distance that ignores case and counts a swap of neighbours as one edit. */
#include "analysis/suggest.h"

#include <stdio.h>

enum { LONGEST = 96 };

static int folded(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter + 'a' - 'A' : letter;
}

static size_t distance(struct span a, struct span b) {
    size_t rows[3][LONGEST + 1] = {{0}};
    for (size_t j = 0; j <= b.length; j++) rows[0][j] = j;
    for (size_t i = 1; i <= a.length; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b.length; j++) {
            int left = folded(a.bytes[i - 1]), right = folded(b.bytes[j - 1]);
            row[j] = min_size(above[j - 1] + (left != right), min_size(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && left == folded(b.bytes[j - 2]) && folded(a.bytes[i - 2]) == right)
                row[j] = min_size(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

void suggest_consider(struct suggestion *suggestion, struct span name) {
    struct span typed = suggestion->typed;
    if (!name.length || name.length > LONGEST || typed.length > LONGEST) return;
    size_t edits = distance(typed, name), shorter = min_size(typed.length, name.length);
    bool is_part = shorter >= 3 && !distance((struct span){typed.bytes, shorter},
                                             (struct span){name.bytes, shorter});
    if (edits > (typed.length + 1) / 3 && !is_part) return;
    if (suggestion->best.length && edits >= suggestion->score) return;
    suggestion->best = name;
    suggestion->score = edits;
}

const char *suggest_phrase(struct suggestion *suggestion) {
    if (!suggestion->best.length) return "";
    snprintf(suggestion->phrase, sizeof suggestion->phrase, " (did you mean '%.*s'?)",
             SPAN_ARGS(suggestion->best));
    return suggestion->phrase;
}

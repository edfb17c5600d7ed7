/* Keeps text from a capture text, whatever it is written into.
 *
 * Every function takes any bytes and writes valid UTF-8. A byte that is not UTF-8 is spelled out
 * as \xff, so that names which differ still look different. So are control characters (\n, \x1b,
 * \u202e), except in JSON and CSV, which are read by programs. Check ferror for failed writes.
 * The stream is not locked: one thread at a time may write to it. */
#ifndef RENDER_ESCAPE_H
#define RENDER_ESCAPE_H

#include "render/cell.h"

#include <stdio.h>

/* One line, with nothing that a terminal would obey. */
void escape_terminal(FILE *out, struct label text);

/* For XML and HTML, between tags or in an attribute with either kind of quotes. */
void escape_xml(FILE *out, struct label text);

/* Inline Markdown, safe in a table's cell. */
void escape_markdown(FILE *out, struct label text);

/* A JSON string, with its quotes. Any valid UTF-8 reads back exactly. */
void escape_json(FILE *out, struct label text);

/* One RFC 4180 field, quoted if need be, of `count` texts joined by `separator`. Printable text,
 * tabs and line breaks read back exactly, with one exception: a field that a spreadsheet would run
 * as a formula gets an apostrophe in front. Empty text is "", which tells it from no value. */
void escape_csv(FILE *out, const struct label *texts, size_t count, const char *separator);

#endif

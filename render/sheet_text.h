/* The aligned text form of a sheet. Only sheet.c uses it; each function is as its namesake there.
 */
#ifndef RENDER_SHEET_TEXT_H
#define RENDER_SHEET_TEXT_H

#include "render/sheet.h"

struct sheet_text;

struct sheet_text *sheet_text_open(FILE *out, const struct sheet_style *style,
                                   const struct sheet_column *columns, size_t count);

/* These two return false when memory ran out. Failed writes are left on the stream. */
bool sheet_text_row(struct sheet_text *table, const struct cell *cells);
bool sheet_text_close(struct sheet_text *table);

#endif

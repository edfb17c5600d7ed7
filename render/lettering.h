/* Measures and draws the text in pictures. No other file knows about fonts.
 *
 * Text is any bytes: what cannot be shown is spelled out, as in escape.h. */
#ifndef RENDER_LETTERING_H
#define RENDER_LETTERING_H

#include "render/cell.h"

#include <cairo.h>

/* For text that a browser draws. The three have the same widths. */
#define LETTERING_CSS_FAMILY "Liberation Sans,Arial,Helvetica,sans-serif"

enum { LETTERING_BODY_SIZE = 12, LETTERING_HEADING_SIZE = 17 };

enum lettering_style { LETTERING_BODY, LETTERING_HEADING };

/* Sets the font for the calls below. */
void lettering_use(cairo_t *cairo, enum lettering_style style);

double lettering_width(cairo_t *cairo, struct label text);

/* Draws in the current colour, within `room` pixels from `x`. Longer text is cut between characters
 * and ends in an ellipsis; if too little of it would be left to recognise, nothing is drawn. */
void lettering_draw(cairo_t *cairo, struct label text, double x, double baseline, double room);

#endif

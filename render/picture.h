/* The Cairo surfaces that every picture is drawn on. The same drawing gives the same bytes. */
#ifndef RENDER_PICTURE_H
#define RENDER_PICTURE_H

#include <stdint.h>
#include <stdio.h>

enum picture_format { PICTURE_SVG, PICTURE_PNG, PICTURE_PDF };

/* Cairo's limit on a side of an image. It holds for every format, so that all three agree. */
enum { PICTURE_LARGEST_SIDE = 32767 };

/* Colours are 0xRRGGBB. */
enum { PICTURE_PAPER = 0xffffff, PICTURE_INK = 0x1f2328, PICTURE_QUIET_INK = 0x656d76 };

/* Cairo's cairo_t, named so that callers of a picture need none of Cairo's headers. */
struct _cairo;

struct picture {
    enum picture_format format;
    int width, height; /* in pixels, or points in a PDF */
    /* Draws on blank paper. Failures are left on the context. */
    void (*draw)(struct _cairo *cairo, const void *subject);
    /* Optional, for SVG: writes elements that lie over Cairo's drawing, whose id is "still". */
    void (*write_layer)(FILE *out, const void *subject);
    const void *subject;
};

/* Writes the picture and flushes `out`. Returns NULL, or a static message with the cause. */
const char *picture_write(FILE *out, const struct picture *picture);

void picture_set_color(struct _cairo *cairo, uint32_t color);

#endif

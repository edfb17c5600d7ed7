/* Runs a drawing on the surface for each format, and takes out what would differ between runs. */
#include "render/picture.h"

#include <cairo-pdf.h>
#include <cairo-svg.h>
#include <cairo.h>
#include <stdlib.h>
#include <string.h>

void picture_set_color(cairo_t *cairo, uint32_t color) {
    cairo_set_source_rgb(cairo, (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                         (color & 0xff) / 255.0);
}

static cairo_status_t write_bytes(void *out, const unsigned char *bytes, unsigned length) {
    return fwrite(bytes, 1, length, out) == length ? CAIRO_STATUS_SUCCESS
                                                   : CAIRO_STATUS_WRITE_ERROR;
}

static cairo_status_t draw_on(cairo_surface_t *surface, const struct picture *picture) {
    cairo_t *cairo = cairo_create(surface);
    picture_set_color(cairo, PICTURE_PAPER);
    cairo_paint(cairo);
    picture->draw(cairo, picture->subject);
    cairo_status_t status = cairo_status(cairo);
    cairo_destroy(cairo);
    return status;
}

/* Vector surfaces write, and so fail, only now. */
static cairo_status_t finish(cairo_surface_t *surface, cairo_status_t so_far) {
    cairo_surface_finish(surface);
    cairo_status_t status = so_far ? so_far : cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return status;
}

static cairo_status_t write_png(FILE *out, const struct picture *picture) {
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, picture->width, picture->height);
    cairo_status_t status = draw_on(surface, picture);
    if (!status) status = cairo_surface_write_to_png_stream(surface, write_bytes, out);
    return finish(surface, status);
}

static cairo_status_t write_pdf(FILE *out, const struct picture *picture) {
    cairo_surface_t *surface =
        cairo_pdf_surface_create_for_stream(write_bytes, out, picture->width, picture->height);
    /* An empty date is left out; otherwise Cairo writes the present time. */
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, "");
    return finish(surface, draw_on(surface, picture));
}

/* Copies what lies within Cairo's root element, less the id that counts the process's surfaces. */
static cairo_status_t copy_svg_content(FILE *out, const char *document) {
    const char *root = strstr(document, "<svg");
    const char *start = root ? strchr(root, '>') : NULL;
    const char *end = start ? strstr(start, "</svg>") : NULL;
    if (!end) return CAIRO_STATUS_INVALID_CONTENT;
    start++;
    const char *id = strstr(start, " id=\"surface");
    const char *after_id = id ? strchr(id, '>') : NULL;
    if (after_id && after_id < end) {
        fwrite(start, 1, (size_t)(id - start), out);
        start = after_id;
    }
    fwrite(start, 1, (size_t)(end - start), out);
    return CAIRO_STATUS_SUCCESS;
}

static cairo_status_t write_svg(FILE *out, const struct picture *picture) {
    char *document = NULL;
    size_t length;
    FILE *memory = open_memstream(&document, &length);
    if (!memory) return CAIRO_STATUS_NO_MEMORY;
    cairo_surface_t *surface =
        cairo_svg_surface_create_for_stream(write_bytes, memory, picture->width, picture->height);
    cairo_status_t status = finish(surface, draw_on(surface, picture));
    if (fclose(memory) != 0 || !document || status == CAIRO_STATUS_WRITE_ERROR)
        status = CAIRO_STATUS_NO_MEMORY;
    if (!status) {
        fprintf(out,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                "<svg xmlns=\"http://www.w3.org/2000/svg\""
                " xmlns:xlink=\"http://www.w3.org/1999/xlink\""
                " width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n<g id=\"still\">",
                picture->width, picture->height, picture->width, picture->height);
        status = copy_svg_content(out, document);
    }
    free(document);
    if (status) return status;
    fputs("</g>\n", out);
    if (picture->write_layer) picture->write_layer(out, picture->subject);
    fputs("</svg>\n", out);
    return CAIRO_STATUS_SUCCESS;
}

const char *picture_write(FILE *out, const struct picture *picture) {
    if (picture->width > PICTURE_LARGEST_SIDE || picture->height > PICTURE_LARGEST_SIDE)
        return "a picture can be at most 32,767 pixels wide and high";
    cairo_status_t status = picture->format == PICTURE_SVG   ? write_svg(out, picture)
                            : picture->format == PICTURE_PNG ? write_png(out, picture)
                                                             : write_pdf(out, picture);
    if (fflush(out) != 0 || ferror(out)) return "the picture could not be written";
    return status ? cairo_status_to_string(status) : NULL;
}

/* Text through Cairo's own font calls: one font, with no shaping and no fallback to others. */
#include "render/lettering.h"

#include "render/unicode.h"

#include <string.h>

enum {
    LONGEST_TEXT = 1024,  /* in bytes: far more than a line of any usual picture holds */
    FEWEST_CHARACTERS = 2 /* before an ellipsis */
};

void lettering_use(cairo_t *cairo, enum lettering_style style) {
    bool is_heading = style == LETTERING_HEADING;
    /* Fontconfig substitutes the system's default where this family is missing. */
    cairo_select_font_face(cairo, "Liberation Sans", CAIRO_FONT_SLANT_NORMAL,
                           is_heading ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_set_font_size(cairo, is_heading ? LETTERING_HEADING_SIZE : LETTERING_BODY_SIZE);
    /* A file is seen on many screens, so it must not get the colour fringes that suit this one. */
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(cairo, options);
    cairo_font_options_destroy(options);
}

static double advance(cairo_t *cairo, const char *shown) {
    cairo_text_extents_t extents;
    cairo_text_extents(cairo, shown, &extents);
    return extents.x_advance;
}

double lettering_width(cairo_t *cairo, struct label text) {
    char shown[LONGEST_TEXT];
    unicode_copy_shown(shown, sizeof shown, text);
    return advance(cairo, shown);
}

/* Shortens `shown` in place; it has space for an ellipsis after its end. Widths simply add up,
 * since Cairo does not kern. Returns false if too little is left. */
static bool cut_to_fit(cairo_t *cairo, char *shown, double room) {
    size_t kept = 0, characters = 0;
    room -= advance(cairo, UNICODE_ELLIPSIS);
    for (struct label rest = label_of(shown); rest.length; characters++) {
        struct label next = unicode_take(&rest).source;
        room -= lettering_width(cairo, next);
        if (room < 0) break;
        kept += next.length;
    }
    memcpy(shown + kept, UNICODE_ELLIPSIS, sizeof UNICODE_ELLIPSIS);
    return characters >= FEWEST_CHARACTERS;
}

/* Only the body font is embedded: Cairo orders several by their addresses, which differ between
 * runs. In an image, outlines are placed to a fraction of a pixel and glyphs are not. */
static bool draws_outlines(cairo_t *cairo) {
    cairo_matrix_t font;
    cairo_get_font_matrix(cairo, &font);
    return font.yy != LETTERING_BODY_SIZE ||
           cairo_surface_get_type(cairo_get_target(cairo)) == CAIRO_SURFACE_TYPE_IMAGE;
}

void lettering_draw(cairo_t *cairo, struct label text, double x, double baseline, double room) {
    char shown[LONGEST_TEXT + sizeof UNICODE_ELLIPSIS];
    if (room <= 0 || !unicode_copy_shown(shown, LONGEST_TEXT, text)) return;
    if (advance(cairo, shown) > room && !cut_to_fit(cairo, shown, room)) return;
    cairo_move_to(cairo, x, baseline);
    if (draws_outlines(cairo)) {
        cairo_text_path(cairo, shown);
        cairo_fill(cairo);
    } else {
        cairo_show_text(cairo, shown);
        cairo_new_path(cairo);
    }
}

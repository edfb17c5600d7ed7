/* Draws a flame graph with Cairo. */
#include "render/flame.h"

#include "render/flame_layer.h"
#include "render/flame_legend.h"
#include "render/lettering.h"
#include "render/unicode.h"

#include <math.h>

enum {
    NARROWEST_WITH_GAP = 3,
    NARROWEST_WITH_OUTLINE = 6,
    NARROWEST_WITH_LABEL = 20,
    CORNER_RADIUS = 2,
    VALUE_GAP = 8, /* a value follows its name: at the far edge it would read as the neighbour's */
    EMPTY_PANEL_COLOR = 0xf3f4f6
};

struct area {
    double x, y, width;
};

/* Edges fall on whole pixels. That keeps them sharp, and bounds what is drawn by the picture's
 * size: of many thin boxes within a pixel, one gets it. A width of 0 means nothing to draw. */
static struct area area_of(const struct flame_scene *scene, const struct flame_box *box) {
    if (box->level >= scene->layout.rows) return (struct area){0};
    double left = round(flame_scene_pixels(scene, box->start));
    double width = round(flame_scene_pixels(scene, box->start + box->total)) - left;
    if (width >= NARROWEST_WITH_GAP) width--;
    return (struct area){FLAME_MARGIN + left, flame_scene_y(scene, box), width};
}

/* Narrow boxes, of which there are many, stay square: curves make a vector file much larger. */
static void trace_box(cairo_t *cairo, struct area area) {
    double height = FLAME_ROW_HEIGHT - 1;
    if (area.width < NARROWEST_WITH_LABEL) {
        cairo_rectangle(cairo, area.x, area.y, area.width, height);
        return;
    }
    double left = area.x + CORNER_RADIUS, right = area.x + area.width - CORNER_RADIUS;
    double top = area.y + CORNER_RADIUS, bottom = area.y + height - CORNER_RADIUS;
    cairo_new_sub_path(cairo);
    cairo_arc(cairo, right, top, CORNER_RADIUS, -M_PI_2, 0);
    cairo_arc(cairo, right, bottom, CORNER_RADIUS, 0, M_PI_2);
    cairo_arc(cairo, left, bottom, CORNER_RADIUS, M_PI_2, M_PI);
    cairo_arc(cairo, left, top, CORNER_RADIUS, M_PI, M_PI + M_PI_2);
    cairo_close_path(cairo);
}

/* One path for each colour, since a vector file repeats the whole style with every fill. */
static void draw_boxes(cairo_t *cairo, const struct flame_scene *scene) {
    for (size_t color = 0; color < scene->color_count; color++) {
        for (size_t i = 0; i < scene->layout.count; i++) {
            const struct flame_box *box = &scene->layout.boxes[i];
            struct area area = area_of(scene, box);
            if (area.width > 0 && flame_box_color(scene, box) == color) trace_box(cairo, area);
        }
        picture_set_color(cairo, scene->colors[color]);
        cairo_fill(cairo);
    }
}

/* Strokes the current path as the outline of what is new or removed. */
static void stroke_outline(cairo_t *cairo, enum flame_fate fate) {
    picture_set_color(cairo, FLAME_OUTLINE_INK);
    cairo_set_line_width(cairo, 1);
    cairo_set_dash(cairo, &(double){FLAME_DASH}, fate == FLAME_REMOVED, 0);
    cairo_stroke(cairo);
}

/* An outline lies on the outermost pixels. Thin boxes get none, as it would hide their colour. */
static void draw_outlines(cairo_t *cairo, const struct flame_scene *scene, enum flame_fate fate) {
    for (size_t i = 0; i < scene->layout.count; i++) {
        const struct flame_box *box = &scene->layout.boxes[i];
        struct area area = area_of(scene, box);
        if (area.width >= NARROWEST_WITH_OUTLINE && flame_box_fate(scene, box) == fate)
            cairo_rectangle(cairo, area.x + 0.5, area.y + 0.5, area.width - 1,
                            FLAME_ROW_HEIGHT - 2);
    }
    stroke_outline(cairo, fate);
}

static void draw_legend(cairo_t *cairo, const struct flame_scene *scene) {
    struct flame_legend_item items[FLAME_MOST_LEGEND_ITEMS];
    size_t count = flame_legend(items, scene);
    double top = scene->legend_baseline - FLAME_SWATCH_RISE;
    for (const struct flame_legend_item *item = items; item < items + count; item++) {
        struct label words = label_of(item->words);
        if (words.length) {
            double x = item->x - (item->ends_at_x ? lettering_width(cairo, words) : 0);
            picture_set_color(cairo, PICTURE_QUIET_INK);
            lettering_draw(cairo, words, x, scene->legend_baseline, scene->width - x);
        } else if (item->fate == FLAME_KEPT) {
            picture_set_color(cairo, item->color);
            cairo_rectangle(cairo, item->x, top, FLAME_SWATCH_WIDTH, FLAME_SWATCH_HEIGHT);
            cairo_fill(cairo);
        } else {
            cairo_rectangle(cairo, item->x + 0.5, top + 0.5, FLAME_SWATCH_WIDTH - 1,
                            FLAME_SWATCH_HEIGHT - 1);
            stroke_outline(cairo, item->fate);
        }
    }
}

static void draw_label(cairo_t *cairo, const struct flame_scene *scene,
                       const struct flame_box *box) {
    struct area area = area_of(scene, box);
    if (area.width < NARROWEST_WITH_LABEL) return;
    char words[UNIT_TEXT_SIZE], digits[UNIT_TEXT_SIZE];
    double x = area.x + FLAME_LABEL_INSET, baseline = area.y + FLAME_LABEL_BASELINE;
    double room = area.width - 2 * FLAME_LABEL_INSET;
    struct label name = flame_box_name(box, words);
    picture_set_color(cairo, PICTURE_INK);
    lettering_draw(cairo, name, x, baseline, room);

    struct label value = flame_box_value(scene, box, digits);
    double value_indent = lettering_width(cairo, name) + VALUE_GAP;
    if (value_indent + lettering_width(cairo, value) > room) return;
    picture_set_color(cairo, scene->value_ink);
    lettering_draw(cairo, value, x + value_indent, baseline, room);
}

static void draw_header(cairo_t *cairo, const struct flame_scene *scene) {
    double room = scene->width - 2 * FLAME_MARGIN;
    lettering_use(cairo, LETTERING_HEADING);
    picture_set_color(cairo, PICTURE_INK);
    lettering_draw(cairo, scene->title, FLAME_MARGIN, FLAME_TITLE_BASELINE, room);
    lettering_use(cairo, LETTERING_BODY);
    picture_set_color(cairo, PICTURE_QUIET_INK);
    lettering_draw(cairo, scene->subtitle, FLAME_MARGIN, FLAME_SUBTITLE_BASELINE, room);
    picture_set_color(cairo, FLAME_NOTE_INK);
    lettering_draw(cairo, label_of(scene->note), FLAME_MARGIN, FLAME_NOTE_BASELINE, room);
}

static void draw_empty_panel(cairo_t *cairo, const struct flame_scene *scene) {
    struct label words = label_of("Nothing to show: there are no rows, or every value is zero.");
    double room = scene->width - 2 * FLAME_MARGIN;
    double height = scene->height - scene->top - FLAME_MARGIN;
    picture_set_color(cairo, EMPTY_PANEL_COLOR);
    cairo_rectangle(cairo, FLAME_MARGIN, scene->top, room, height);
    cairo_fill(cairo);
    double indent = fmax(0, (room - lettering_width(cairo, words)) / 2);
    double row_top = scene->top + (height - FLAME_ROW_HEIGHT) / 2;
    picture_set_color(cairo, PICTURE_QUIET_INK);
    lettering_draw(cairo, words, FLAME_MARGIN + indent, row_top + FLAME_LABEL_BASELINE, room);
}

static void draw(cairo_t *cairo, const void *subject) {
    const struct flame_scene *scene = subject;
    draw_header(cairo, scene);
    lettering_use(cairo, LETTERING_BODY);
    if (scene->layout.count == 0) {
        draw_empty_panel(cairo, scene);
        return;
    }
    draw_boxes(cairo, scene);
    if (scene->changes.of_boxes) {
        draw_outlines(cairo, scene, FLAME_NEW);
        draw_outlines(cairo, scene, FLAME_REMOVED);
        draw_legend(cairo, scene);
    }
    for (size_t i = 0; i < scene->layout.count; i++)
        draw_label(cairo, scene, &scene->layout.boxes[i]);
}

static void write_layer(FILE *out, const void *scene) {
    flame_layer_write(out, scene);
}

const char *flame_write(FILE *out, enum picture_format format, const struct flame_node *nodes,
                        size_t count, const struct flame_options *options) {
    struct flame_scene scene;
    const char *error = flame_scene_make(&scene, nodes, count, options);
    if (error) return error;
    struct picture picture = {format, scene.width, scene.height, draw, write_layer, &scene};
    error = picture_write(out, &picture);
    flame_scene_free(&scene);
    return error;
}

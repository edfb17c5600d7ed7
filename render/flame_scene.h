/* A laid-out flame graph on its page: the pixels, colours and words that Cairo's drawing and the
 * SVG's layer must agree on. */
#ifndef RENDER_FLAME_SCENE_H
#define RENDER_FLAME_SCENE_H

#include "render/flame_layout.h"
#include "render/units.h"

enum {
    FLAME_MARGIN = 16,
    FLAME_ROW_HEIGHT = 20, /* with the pixel between rows */
    FLAME_LABEL_INSET = 4,
    FLAME_LABEL_BASELINE = 14,
    FLAME_TITLE_BASELINE = 30,
    FLAME_SUBTITLE_BASELINE = 49,
    FLAME_NOTE_BASELINE = 67,
    FLAME_NOTE_INK = 0x9a4a00,
    FLAME_VALUE_INK = 0x5c463c,
    FLAME_COLOR_COUNT = 14
};

struct flame_scene {
    struct flame_layout layout;
    struct label title, subtitle;
    const char *unit;
    char note[3 * UNIT_TEXT_SIZE]; /* says what was cut; usually empty */
    int width, height;
    int top; /* of the highest row */
};

/* Returns NULL, and then the caller frees `scene->layout.boxes`, or a static message. */
const char *flame_scene_make(struct flame_scene *scene, const struct flame_node *nodes,
                             size_t count, const struct flame_options *options);

/* The width in pixels of an amount of the graph's unit. */
double flame_scene_pixels(const struct flame_scene *scene, double amount);

/* The top of a box. Boxes too thin to see may lie above the highest row. */
int flame_scene_y(const struct flame_scene *scene, const struct flame_box *box);

extern const uint32_t flame_colors[FLAME_COLOR_COUNT];

/* An index into flame_colors, which for a node follows from its name alone. */
size_t flame_box_color(const struct flame_box *box);

/* A node's name, or words for the other kinds, which may be held in `words`. */
struct label flame_box_name(const struct flame_box *box, char words[UNIT_TEXT_SIZE]);

#endif

/* What the path tracer looks at: spheres, in a bounding volume hierarchy. */
#ifndef EXAMPLES_SCENE_H
#define EXAMPLES_SCENE_H

#include <math.h>
#include <proflua.h>
#include <stdint.h>
#include <stdlib.h>

/* Macros, so that the report names the line that asked for a block. */
#define ALLOCATE(pointer, count)                                                                   \
    do {                                                                                           \
        (pointer) = calloc(count, sizeof(__typeof__(*(pointer))));                                 \
        if (!(pointer)) abort();                                                                   \
        PROF_ALLOC(pointer, (count) * sizeof(__typeof__(*(pointer))));                             \
    } while (0)
#define RELEASE(pointer)                                                                           \
    do {                                                                                           \
        PROF_FREE(pointer);                                                                        \
        free(pointer);                                                                             \
    } while (0)

/* A point, a direction or a colour, with GCC's and Clang's arithmetic. The fourth lane is 0. */
typedef float vector __attribute__((vector_size(16)));

static inline float dot(vector a, vector b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline vector normalize(vector v) {
    return v / sqrtf(dot(v, v));
}

/* From 0 up to 1. */
static inline float random_float(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (float)(((*state ^ *state >> 29) * 0xbf58476d1ce4e5b9U) >> 40) * 0x1p-24f;
}

enum material { DIFFUSE, METAL, GLASS, MATERIAL_COUNT };

struct sphere {
    vector center, color;
    float radius;
    enum material material;
};

struct scene {
    struct sphere *spheres;
    struct node *nodes;
    int sphere_count, node_count;
};

struct scene build_scene(void);
void free_scene(struct scene *scene);

/* The nearest sphere along a ray and the distance to it, or NULL. The direction has length 1. */
const struct sphere *nearest_hit(const struct scene *scene, vector origin, vector direction,
                                 float *distance);

#endif

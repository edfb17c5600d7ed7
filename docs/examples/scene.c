/* Builds the path tracer's scene, and finds what a ray hits. */
#include "scene.h"

enum { GRID = 22, MOST_SPHERES = GRID * GRID + 4, LEAF_SIZE = 4 };

/* A leaf has `count` spheres from `first`. Otherwise `first` and the next node are its halves. */
struct node {
    vector low, high;
    int first, count;
};

static float least(float a, float b) {
    return a < b ? a : b;
}

static float most(float a, float b) {
    return a > b ? a : b;
}

static void place_spheres(struct scene *scene) {
    PROF_FUNCTION();
    ALLOCATE(scene->spheres, MOST_SPHERES);
    struct sphere *next = scene->spheres;
    *next++ = (struct sphere){{0, -500, 0}, {0.5f, 0.5f, 0.5f}, 500, DIFFUSE};
    *next++ = (struct sphere){{-2.2f, 1, 0}, {0.8f, 0.25f, 0.1f}, 1, DIFFUSE};
    *next++ = (struct sphere){{0, 1, 0}, {1, 1, 1}, 1, GLASS};
    *next++ = (struct sphere){{2.2f, 1, 0}, {0.9f, 0.75f, 0.5f}, 1, METAL};
    uint64_t random = 1;
    for (int cell = 0; cell < GRID * GRID; cell++) {
        const int column = cell % GRID - GRID / 2, row = cell / GRID - GRID + 6;
        const float x = (float)column + 0.6f * random_float(&random);
        const float z = (float)row + 0.6f * random_float(&random);
        if (fabsf(x) < 3.3f && fabsf(z) < 1.1f) continue;
        const float kind = random_float(&random), y = sqrtf(500.2f * 500.2f - x * x - z * z) - 500;
        *next = (struct sphere){{x, y, z}, {1, 1, 1}, 0.2f, GLASS};
        if (kind < 0.9f) next->material = kind < 0.7f ? DIFFUSE : METAL;
        for (int i = 0; i < 3 && next->material != GLASS; i++)
            next->color[i] = 0.05f + 0.85f * random_float(&random);
        next++;
    }
    scene->sphere_count = (int)(next - scene->spheres);
    PROF_VALUE(scene->sphere_count);
}

static int by_x(const void *a, const void *b) {
    const struct sphere *left = a, *right = b;
    return (left->center[0] > right->center[0]) - (left->center[0] < right->center[0]);
}

static int by_z(const void *a, const void *b) {
    const struct sphere *left = a, *right = b;
    return (left->center[2] > right->center[2]) - (left->center[2] < right->center[2]);
}

static void fill_node(struct scene *scene, struct node *node, int first, int count) {
    struct sphere *spheres = scene->spheres + first;
    *node = (struct node){spheres->center, spheres->center, first, count};
    for (const struct sphere *sphere = spheres; sphere < spheres + count; sphere++)
        for (int i = 0; i < 3; i++) {
            node->low[i] = least(node->low[i], sphere->center[i] - sphere->radius);
            node->high[i] = most(node->high[i], sphere->center[i] + sphere->radius);
        }
    if (count <= LEAF_SIZE) return;
    const vector size = node->high - node->low;
    qsort(spheres, (size_t)count, sizeof *spheres, size[0] > size[2] ? by_x : by_z);
    node->first = scene->node_count;
    node->count = 0;
    scene->node_count += 2;
    fill_node(scene, &scene->nodes[node->first], first, count / 2);
    fill_node(scene, &scene->nodes[node->first + 1], first + count / 2, count - count / 2);
}

/* The ground, sphere 0, stays outside: its box would swallow all the others. */
static void build_bvh(struct scene *scene) {
    PROF_FUNCTION();
    ALLOCATE(scene->nodes, MOST_SPHERES);
    scene->node_count = 1;
    fill_node(scene, scene->nodes, 1, scene->sphere_count - 1);
    PROF_VALUE(scene->node_count);
}

struct scene build_scene(void) {
    PROF_FUNCTION();
    struct scene scene = {0};
    place_spheres(&scene);
    build_bvh(&scene);
    return scene;
}

void free_scene(struct scene *scene) {
    RELEASE(scene->spheres);
    RELEASE(scene->nodes);
}

/* What follows runs millions of times, for a few nanoseconds each: too fine for zones. */

static int hits_sphere(const struct sphere *sphere, vector origin, vector direction, float *limit) {
    const vector to_center = sphere->center - origin;
    const float along = dot(to_center, direction);
    const float square =
        along * along - dot(to_center, to_center) + sphere->radius * sphere->radius;
    if (square < 0) return 0;
    const float near = along - sqrtf(square), distance = near > 0.01f ? near : 2 * along - near;
    if (distance <= 0.01f || distance >= *limit) return 0;
    *limit = distance;
    return 1;
}

static int hits_box(const struct node *node, vector origin, vector inverse, float limit) {
    const vector a = (node->low - origin) * inverse, b = (node->high - origin) * inverse;
    float enter = 0;
    for (int i = 0; i < 3; i++) {
        enter = most(enter, least(a[i], b[i]));
        limit = least(limit, most(a[i], b[i]));
    }
    return enter <= limit;
}

const struct sphere *nearest_hit(const struct scene *scene, vector origin, vector direction,
                                 float *distance) {
    *distance = INFINITY;
    const struct sphere *nearest =
        hits_sphere(scene->spheres, origin, direction, distance) ? scene->spheres : NULL;
    const vector inverse = 1 / (direction + (vector){0, 0, 0, 1});
    int stack[32] = {0};
    for (int depth = 1; depth;) {
        const struct node *node = &scene->nodes[stack[--depth]];
        if (!hits_box(node, origin, inverse, *distance)) continue;
        for (int i = node->first; i < node->first + node->count; i++)
            if (hits_sphere(&scene->spheres[i], origin, direction, distance))
                nearest = &scene->spheres[i];
        if (node->count) continue;
        stack[depth++] = node->first;
        stack[depth++] = node->first + 1;
    }
    return nearest;
}

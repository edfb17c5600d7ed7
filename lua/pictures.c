/* Turns the rows of a query into the plain structs that render/ draws. */
#include "lua/binding.h"

#include "analysis/verbs/verbs.h"
#include "render/flame.h"
#include "render/photo.h"

struct tree {
    struct buffer nodes; /* struct flame_node */
    struct buffer base;  /* double: each node's self before, for a differential graph */
    struct map children; /* from a parent + 1 and a name, to a node + 1 */
    struct buffer names; /* int64_t: one path's, leaf first */
};

static bool descend(struct tree *tree, size_t *node, int64_t name) {
    uint64_t key = (uint64_t)(*node + 1) << 32 | (uint64_t)name,
             found = map_get(&tree->children, key);
    if (!found) {
        struct flame_node child = {label_from(string_text(name)), *node, 0};
        if (!buffer_append(&tree->nodes, &child, sizeof child) ||
            !buffer_append(&tree->base, &(double){0}, sizeof(double)))
            return false;
        found = BUFFER_COUNT(&tree->nodes, struct flame_node);
        if (!map_put(&tree->children, key, found)) return false;
    }
    *node = found - 1;
    return true;
}

static bool add_path(struct tree *tree, int64_t root, int64_t path, double weight, bool is_base) {
    tree->names.size = 0;
    if (path == NIL || path == EMPTY_PATH)
        path = path_intern(EMPTY_PATH, string_intern(span_of("(no zone)")));
    for (; path > EMPTY_PATH; path = path_node(path)->parent)
        buffer_append(&tree->names, &(int64_t){path_node(path)->name}, sizeof path);
    if (root != NIL) buffer_append(&tree->names, &root, sizeof root);
    size_t node = FLAME_ROOT;
    bool done = path != NIL && !tree->names.failed;
    for (size_t i = BUFFER_COUNT(&tree->names, int64_t); done && i--;)
        done = descend(tree, &node, BUFFER_ITEMS(&tree->names, int64_t)[i]);
    if (!done || !tree->nodes.bytes || !tree->base.bytes) return done;
    if (is_base)
        BUFFER_ITEMS(&tree->base, double)[node] += weight;
    else
        BUFFER_ITEMS(&tree->nodes, struct flame_node)[node].self += weight;
    return true;
}

/* The stream's columns are a name for the root or nil, a path, a weight as a float, and whether
 * that weight is the base's. */
static bool grow_tree(struct tree *tree, struct stream *stream, struct error *error) {
    const struct store *piece;
    while (stream_next(stream, &piece, error)) {
        if (!piece) return true;
        for (size_t row = 0; row < piece->rows; row++)
            if (!add_path(tree, store_column(piece, 0)[row], store_column(piece, 1)[row],
                          bits_float(store_column(piece, 2)[row]),
                          store_column(piece, 3)[row] == 1))
                return FAIL_MEMORY(error);
    }
    return false;
}

/* Takes a table as grow_tree needs, a file, a format, a title, a subtitle, a unit, a width, and
 * whether the graph is differential. */
static int write_flame(lua_State *lua) {
    static const char *const formats[] = {"svg", "png", "pdf", NULL};
    struct table *table = check_table(lua, 1);
    FILE *out = check_file(lua, 2);
    enum picture_format format = (enum picture_format)luaL_checkoption(lua, 3, NULL, formats);
    struct flame_options options = {
        label_from(check_span(lua, 4)), label_from(check_span(lua, 5)),
        luaL_optstring(lua, 6, NULL),
        (int)max_int(min_int(luaL_optinteger(lua, 7, 0), INT32_MAX), -1), NULL};
    bool is_differential = lua_toboolean(lua, 8);
    struct stream *stream = push_stream(lua, table, "flame");
    lua_toclose(lua, -1);
    struct tree tree = {0};
    struct error error;
    bool done = grow_tree(&tree, stream, &error);
    if (is_differential) options.base = BUFFER_ITEMS(&tree.base, double);
    const char *problem =
        done ? flame_write(out, format, BUFFER_ITEMS(&tree.nodes, struct flame_node),
                           BUFFER_COUNT(&tree.nodes, struct flame_node), &options)
             : NULL;
    buffer_free(&tree.nodes);
    buffer_free(&tree.base);
    buffer_free(&tree.names);
    map_free(&tree.children);
    check(lua, problem ? FAIL(&error, "%s", problem) : done, "flame", &error);
    return 0;
}

/* The name of the column that holds a row's place in the call tree. */
static int path_column(lua_State *lua) {
    const struct table *table = check_table(lua, 1);
    struct error error;
    const struct expr *path = table_path_column(table, luaL_checkstring(lua, 2), &error);
    check(lua, path, NULL, &error);
    size_t i = 0;
    while (table->columns[i].expr != path) i++;
    lua_pushstring(lua, table->columns[i].name);
    return 1;
}

/* Takes a width, a height and RGBA bytes. */
static struct photo check_photo(lua_State *lua) {
    struct span pixels = check_span(lua, 3);
    return (struct photo){luaL_checkinteger(lua, 1), luaL_checkinteger(lua, 2),
                          (const unsigned char *)pixels.bytes, pixels.length};
}

/* Gives why an image can't be written, or nil. */
static int image_problem(lua_State *lua) {
    struct photo photo = check_photo(lua);
    lua_pushstring(lua, photo_problem(&photo));
    return 1;
}

/* Takes an image and then a file. */
static int write_image(lua_State *lua) {
    struct photo photo = check_photo(lua);
    const char *problem = photo_write_png(check_file(lua, 4), &photo);
    if (problem) fail(lua, "save_images: %s", problem);
    return 0;
}

void bind_pictures(lua_State *lua) {
    luaL_setfuncs(lua,
                  (const luaL_Reg[]){{"write_flame", write_flame},
                                     {"path_column", path_column},
                                     {"image_problem", image_problem},
                                     {"write_image", write_image},
                                     {NULL, NULL}},
                  0);
}

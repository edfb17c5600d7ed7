/* Gives each stack its path of names, and its place in the source. */
#include "analysis/capture.h"
#include "analysis/dictionary.h"

#include <inttypes.h>

static int64_t cell_of(const struct store *store, size_t column, int64_t row) {
    return (uint64_t)row < store->rows ? store_column(store, column)[row] : NIL;
}

/* An imported frame has its module's name in place of a file. */
static int64_t module_of(const struct capture *capture, int64_t site) {
    int64_t module = cell_of(&capture->sites, SITES_MODULE, site);
    return module == NIL ? cell_of(&capture->sites, SITES_FILE, site)
                         : cell_of(&capture->modules, MODULES_PATH, module);
}

static bool name_addresses(struct capture *capture) {
    for (size_t site = 0; site < capture->sites.rows; site++) {
        int64_t address = store_column(&capture->sites, SITES_ADDRESS)[site];
        int64_t *name = &store_column(&capture->sites, SITES_NAME)[site];
        if (address == NIL || *name) continue;
        int64_t module = module_of(capture, (int64_t)site);
        const char *path = module == NIL ? "" : string_text(module).bytes,
                   *last = strrchr(path, '/');
        *name = string_format("%s%s0x%" PRIx64, last ? last + 1 : path, *path ? "+" : "",
                              (uint64_t)address);
        if (*name == NIL) return false;
    }
    return true;
}

/* A parent comes before its children. */
bool capture_name_stacks(struct capture *capture) {
    if (!name_addresses(capture)) return false;
    struct store *stacks = &capture->stacks;
    for (size_t id = 0; id < stacks->rows; id++) {
        int64_t parent = store_column(stacks, STACKS_PARENT)[id],
                site = store_column(stacks, STACKS_SITE)[id];
        if (site == NIL) continue;
        int64_t above = parent ? cell_of(stacks, STACKS_PATH, parent) : EMPTY_PATH;
        if (above == NIL)
            above = path_intern(EMPTY_PATH, string_format("stack %" PRIu64, (uint64_t)parent));
        int64_t name = store_column(stacks, STACKS_NAME)[id] = capture_site_name(capture, site);
        store_column(stacks, STACKS_MODULE)[id] = module_of(capture, site);
        if ((store_column(stacks, STACKS_PATH)[id] = path_intern(above, name)) == NIL) return false;
    }
    return true;
}

/* Names the sites that are places in machine code, and gives each stack its path of names and its
 * place in the source. */
#include "analysis/capture.h"
#include "analysis/dictionary.h"
#include "analysis/symbols/plumbing.h"
#include "analysis/warnings.h"
#include "format/memory.h"

#include <inttypes.h>

bool stacks_show_lines;

/* What a site adds to every stack that it is in, worked out once. */
struct frames {
    size_t first, count; /* in the capture's frame_names; none until it is worked out */
    int64_t innermost;
    struct symbol best;
    enum standing standing;
};

static int64_t cell_of(const struct store *store, size_t column, int64_t row) {
    return (uint64_t)row < store->rows ? store_column(store, column)[row] : NIL;
}

/* An imported frame has its module's name in place of a file. */
static int64_t module_of(const struct capture *capture, int64_t site) {
    int64_t module = cell_of(&capture->sites, SITES_MODULE, site);
    return module == NIL ? cell_of(&capture->sites, SITES_FILE, site)
                         : cell_of(&capture->modules, MODULES_PATH, module);
}

static const char *module_text(const struct capture *capture, int64_t site) {
    int64_t module = module_of(capture, site);
    return module == NIL ? "" : string_text(module).bytes;
}

/* Puts a row ahead of those that its site has. */
static void link_symbol(struct capture *capture, size_t row) {
    int64_t site = store_column(&capture->symbols, SYMBOLS_SITE)[row];
    if ((uint64_t)site >= capture->sites.rows) return;
    int64_t *first = &store_column(&capture->sites, SITES_SYMBOL)[site];
    store_column(&capture->symbols, SYMBOLS_NEXT)[row] = *first;
    *first = (int64_t)row;
}

size_t capture_symbols(const struct capture *capture, int64_t site, struct symbol *symbols) {
    const struct store *rows = &capture->symbols;
    size_t count = 0;
    for (int64_t row = cell_of(&capture->sites, SITES_SYMBOL, site);
         row != NIL && count < MOST_INLINED; row = store_column(rows, SYMBOLS_NEXT)[row])
        symbols[count++] = (struct symbol){store_column(rows, SYMBOLS_NAME)[row],
                                           store_column(rows, SYMBOLS_FILE)[row],
                                           store_column(rows, SYMBOLS_LINE)[row]};
    return count;
}

static bool take_symbols(struct capture *capture, const struct resolver *resolver) {
    BUFFER_EACH(&resolver->places, const struct code_place, place) {
        for (size_t i = place->count; i--;) {
            struct symbol found = BUFFER_ITEMS(&resolver->symbols, struct symbol)[place->first + i];
            if (!store_append_row(&capture->symbols, (int64_t[]){place->site, found.name,
                                                                 found.file, found.line, NIL}))
                return false;
            link_symbol(capture, capture->symbols.rows - 1);
        }
    }
    return true;
}

/* For the sites that the capture has no names for. */
static bool look_up_symbols(struct capture *capture) {
    const struct store *sites = &capture->sites;
    struct resolver resolver = {.modules = &capture->modules};
    for (int64_t site = 0; (size_t)site < sites->rows; site++)
        if (cell_of(sites, SITES_ADDRESS, site) != NIL && !cell_of(sites, SITES_NAME, site) &&
            cell_of(sites, SITES_SYMBOL, site) == NIL)
            resolver_add(&resolver, site, cell_of(sites, SITES_MODULE, site),
                         (uint64_t)cell_of(sites, SITES_ADDRESS, site));
    bool done = resolver_run(&resolver) && take_symbols(capture, &resolver);
    BUFFER_EACH(&resolver.reports, const struct module_report, report) {
        if (report->state != MODULE_FOUND)
            warn(WARNING_OTHER, NIL, "%s: functions are shown as addresses, since %.300s %s",
                 capture->name,
                 string_text(cell_of(&capture->modules, MODULES_PATH, report->module)).bytes,
                 module_problem(report->state));
    }
    resolver_free(&resolver);
    return done;
}

/* A zone's address is the start of its function, whatever was inlined there. */
static bool name_sites(struct capture *capture) {
    struct store *sites = &capture->sites;
    for (int64_t site = 0; (size_t)site < sites->rows; site++) {
        int64_t address = cell_of(sites, SITES_ADDRESS, site),
                row = cell_of(sites, SITES_SYMBOL, site);
        int64_t *name = &store_column(sites, SITES_NAME)[site];
        if (address == NIL || *name) continue;
        *name = row == NIL ? name_of_address(module_text(capture, site), (uint64_t)address)
                           : cell_of(&capture->symbols, SYMBOLS_NAME, row);
        if (*name == NIL) return false;
        if (row == NIL || cell_of(sites, SITES_STREAM, site) == STREAM_STACKS) continue;
        store_column(sites, SITES_FUNC)[site] = *name;
        store_column(sites, SITES_FILE)[site] = cell_of(&capture->symbols, SYMBOLS_FILE, row);
        store_column(sites, SITES_LINE)[site] = cell_of(&capture->symbols, SYMBOLS_LINE, row);
    }
    return true;
}

static int64_t frame_name(struct symbol symbol) {
    if (!stacks_show_lines || symbol.file == NIL || symbol.line == NIL) return symbol.name;
    return string_format("%.700s (%s:%" PRId64 ")", string_text(symbol.name).bytes,
                         last_part(string_text(symbol.file).bytes), symbol.line);
}

static bool list_frames(struct capture *capture, int64_t site, struct frames *frames) {
    struct symbol symbols[MOST_INLINED];
    size_t count = capture_symbols(capture, site, symbols);
    if (!count) {
        int64_t line = cell_of(&capture->sites, SITES_LINE, site);
        symbols[count++] =
            (struct symbol){capture_site_name(capture, site),
                            line == NIL ? NIL : cell_of(&capture->sites, SITES_FILE, site), line};
    }
    *frames = (struct frames){.first = BUFFER_COUNT(&capture->frame_names, int64_t)};
    for (size_t i = 0; i < count; i++) {
        if (i && is_macro_helper(string_text(symbols[i].name).bytes)) break;
        int64_t name = frame_name(symbols[i]);
        if (name == NIL || !buffer_append(&capture->frame_names, &name, sizeof name)) return false;
        frames->innermost = symbols[i].name;
        frames->count++;
        enum standing standing = standing_of(module_text(capture, site), symbols[i]);
        if (standing < frames->standing) continue;
        frames->standing = standing;
        frames->best = symbols[i];
    }
    return true;
}

/* `standings` has that of each stack's place in the source. */
static bool complete_stack(struct capture *capture, size_t id, const struct frames *frames,
                           uint8_t *standings) {
    struct store *stacks = &capture->stacks;
    int64_t parent = store_column(stacks, STACKS_PARENT)[id];
    bool has_parent = parent && cell_of(stacks, STACKS_PATH, parent) != NIL;
    int64_t path = has_parent ? cell_of(stacks, STACKS_PATH, parent) : EMPTY_PATH;
    if (parent && !has_parent) {
        int64_t placeholder = string_format("stack %" PRIu64, (uint64_t)parent);
        path = placeholder == NIL ? NIL : path_intern(EMPTY_PATH, placeholder);
    }
    for (size_t i = 0; i < frames->count && path != NIL; i++)
        path = path_intern(path, BUFFER_ITEMS(&capture->frame_names, int64_t)[frames->first + i]);
    store_column(stacks, STACKS_PATH)[id] = path;
    store_column(stacks, STACKS_NAME)[id] = frames->innermost;
    store_column(stacks, STACKS_MODULE)[id] =
        module_of(capture, store_column(stacks, STACKS_SITE)[id]);

    struct symbol best = frames->best;
    standings[id] = (uint8_t)frames->standing;
    if (has_parent && standings[parent] > standings[id]) {
        standings[id] = standings[parent];
        best = (struct symbol){cell_of(stacks, STACKS_FUNC, parent),
                               cell_of(stacks, STACKS_FILE, parent),
                               cell_of(stacks, STACKS_LINE, parent)};
    }
    store_column(stacks, STACKS_FUNC)[id] = best.name;
    store_column(stacks, STACKS_FILE)[id] = best.file;
    store_column(stacks, STACKS_LINE)[id] = best.line;
    return path != NIL;
}

/* A parent comes before its children. */
static bool complete_stacks(struct capture *capture) {
    if (!capture->stacks.rows) return true;
    struct frames *by_site = memory_zeroed(capture->sites.rows + 1, sizeof *by_site);
    uint8_t *standings = memory_zeroed(capture->stacks.rows, 1);
    bool done = by_site && standings;
    for (size_t id = 0; done && id < capture->stacks.rows; id++) {
        int64_t site = store_column(&capture->stacks, STACKS_SITE)[id];
        if (site == NIL) continue;
        struct frames undefined = {0};
        struct frames *frames = (uint64_t)site < capture->sites.rows ? &by_site[site] : &undefined;
        done = (frames->count || list_frames(capture, site, frames)) &&
               complete_stack(capture, id, frames, standings);
    }
    memory_free(by_site);
    memory_free(standings);
    return done;
}

bool capture_name_stacks(struct capture *capture) {
    for (size_t row = capture->symbols.rows; row--;) link_symbol(capture, row);
    return capture->is_as_stored ||
           (look_up_symbols(capture) && name_sites(capture) && complete_stacks(capture));
}

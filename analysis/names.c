/* Looks names up among a capture's sites and threads, and only if need be among its rows. */
#include "analysis/names.h"

#include "analysis/sources/catalog.h"
#include "analysis/stream.h"
#include "analysis/suggest.h"
#include "analysis/warnings.h"

static bool has_row_named(struct capture *capture, const char *table_name, int64_t name,
                          bool *found, struct error *error) {
    struct table *table = catalog_table(capture, table_name, error);
    if (!table) return false;
    struct builder builder = table_builder(table, error);
    const struct expr *column = table_find_column(table, "name");
    const struct expr *wanted = expr_constant(&builder, (struct value){TYPE_STRING, NULL, name});
    struct store rows = {0};
    bool done =
        table_add_filter(table, expr_compare(&builder, COMPARE_EQUAL, column, wanted), error) &&
        stream_collect(table, &column, 1, 1, &rows, error);
    *found = rows.rows;
    store_free(&rows);
    table_release(table);
    return done;
}

static bool has_function(const struct capture *capture, int64_t name,
                         struct suggestion *suggestion) {
    BUFFER_EACH(&capture->frame_names, const int64_t, known) {
        if (*known == name) return true;
        suggest_consider(suggestion, string_text(*known));
    }
    return false;
}

static bool has_name(struct capture *capture, enum naming naming, int64_t name,
                     struct suggestion *suggestion, bool *found, struct error *error) {
    if (naming == NAMES_FUNCTIONS) {
        *found = has_function(capture, name, suggestion);
        return true;
    }
    bool is_zone = naming == NAMES_ZONES, is_thread = naming == NAMES_THREADS;
    bool must_scan = naming == NAMES_GPU_RANGES;
    int64_t wanted = is_thread ? STREAM_THREADS : STREAM_ZONES;
    const struct store *defined = is_thread ? &capture->tracks : &capture->sites;
    for (size_t row = 0; naming != NAMES_GPU_RANGES && row < defined->rows; row++) {
        int64_t known = store_column(defined, is_thread ? TRACKS_NAME : SITES_NAME)[row];
        int64_t stream = store_column(defined, is_thread ? TRACKS_STREAM : SITES_STREAM)[row];
        /* Zones with a name of their own have a site with none. */
        must_scan |= is_zone && !known && (stream == STREAM_ZONES || !stream);
        if (stream != wanted) continue;
        if ((*found = known == name)) return true;
        suggest_consider(suggestion, string_text(known));
    }
    return !must_scan || has_row_named(capture, is_zone ? "zones" : "gpu", name, found, error);
}

/* Over several captures, it is enough that one has it. */
static bool check_name(const struct expr *subject, int64_t name, struct error *error) {
    static const char *const nouns[] = {NULL, "zone", "thread", "GPU range", "function"};
    if (!subject->naming || name == NIL) return true;
    struct suggestion suggestion = {.typed = string_text(name)};
    bool found = false, is_one = true;
    for (size_t i = 0; i < subject->capture_count && !found; i++) {
        is_one &= subject->captures[i] == subject->captures[0];
        if (!has_name(subject->captures[i], subject->naming, name, &suggestion, &found, error))
            return false;
    }
    if (!found)
        warn(WARNING_MISSING_NAME, name, "%s has %s %s named '%.*s'%s",
             is_one ? subject->captures[0]->name : "no capture", is_one ? "no" : "a",
             nouns[subject->naming], SPAN_ARGS(suggestion.typed), suggest_phrase(&suggestion));
    return true;
}

static bool check_node(const struct expr *expr, struct map *seen, struct error *error) {
    if (map_get(seen, (uintptr_t)expr)) return true;
    if (!map_put(seen, (uintptr_t)expr, 1)) return FAIL_MEMORY(error);
    const struct expr *const *arguments = expr->arguments;
    bool is_equality =
        expr->operation == &compare_operation &&
        (expr->word == COMPARE_EQUAL || expr->word == (COMPARE_LESS | COMPARE_GREATER));
    if ((is_equality || expr->operation == &under_operation) && expr_is_constant(arguments[1]) &&
        arguments[1]->type == TYPE_STRING)
        return check_name(arguments[0], arguments[1]->word, error);
    if (is_equality && expr_is_constant(arguments[1]) && arguments[1]->type == TYPE_PATH)
        for (int64_t path = arguments[1]->word; path > EMPTY_PATH; path = path_node(path)->parent)
            if (!check_name(arguments[0], path_node(path)->name, error)) return false;
    if (expr->operation == &any_of_operation && arguments[0]->type == TYPE_STRING)
        for (int64_t i = 0; i < expr->word; i++)
            if (!check_name(arguments[0], ((const int64_t *)expr->detail)[i], error)) return false;
    for (size_t i = 0; i < expr->argument_count; i++)
        if (!check_node(arguments[i], seen, error)) return false;
    return true;
}

bool names_check(const struct expr *condition, struct error *error) {
    struct map seen = {0};
    bool done = condition && check_node(condition, &seen, error);
    map_free(&seen);
    return done;
}

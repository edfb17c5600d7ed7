/* Goes by what a capture stores alone, so that every machine decides alike. */
#include "analysis/symbols/plumbing.h"

#include "analysis/dictionary.h"

// clang-format off
static const char *const runtime_modules[] = {
    "libc.so", "libc-", "libc.musl", "ld-linux", "ld-musl", "libm.so", "libpthread", "libdl.so",
    "libstdc++", "libc++", "libgcc_s", "libstd-", "linux-vdso", "[vdso]", "libproflua",
    "libjemalloc", "libtcmalloc", "libmimalloc", "libasan", "libtsan", NULL};
static const char *const library_folders[] = {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", NULL};
static const char *const runtime_source_starts[] = {
    "/usr/include/", "/usr/lib/gcc/", "/usr/lib/llvm", "/usr/lib/clang/", "/rustc/", "/rust/deps/",
    NULL};
static const char *const runtime_source_parts[] = {
    "/include/c++/", "/lib/rustlib/", "/include/proflua/", NULL};

/* These count wherever they are defined: a program may have its own, to record from. */
static const char *const runtime_functions[] = {
    "malloc", "calloc", "realloc", "reallocarray", "free", "aligned_alloc", "posix_memalign",
    "memalign", "valloc", "strdup", "strndup", "operator new", "operator new []", "operator new[]",
    "operator delete", "operator delete []", "operator delete[]", "_start", NULL};
static const char *const runtime_function_starts[] = {
    "std::", "__gnu_cxx::", "__gthread_", "__libc_", "__rust_", "__rdl_", "__rustc::", "__wrap_",
    "pthread_", NULL};

/* A program may have namespaces of these names too, so they count only where there is no file. */
static const char *const rust_crates[] = {"core::", "alloc::", "<core::", "<alloc::", "<std::", NULL};
// clang-format on

static bool is_same(const char *text, const char *other) {
    return !strcmp(text, other);
}

static bool contains(const char *text, const char *part) {
    return strstr(text, part);
}

static bool any(bool (*matches)(const char *, const char *), const char *text,
                const char *const *list) {
    while (*list && !matches(text, *list)) list++;
    return *list;
}

static bool is_runtime_source(const char *file) {
    return is_same(last_part(file), "proflua.h") || any(starts_with, file, runtime_source_starts) ||
           any(contains, file, runtime_source_parts);
}

enum standing standing_of(const char *module_path, struct symbol symbol) {
    const char *name = string_text(symbol.name).bytes;
    if (any(starts_with, last_part(module_path), runtime_modules) ||
        any(is_same, name, runtime_functions) || any(starts_with, name, runtime_function_starts) ||
        (symbol.file == NIL ? any(starts_with, name, rust_crates)
                            : is_runtime_source(string_text(symbol.file).bytes)))
        return STANDING_PLUMBING;
    return symbol.file == NIL || any(starts_with, module_path, library_folders) ? STANDING_OTHER
                                                                                : STANDING_OWN;
}

bool is_macro_helper(const char *name) {
    return starts_with(name, "prof_") && name[strlen(name) - 1] == '_';
}

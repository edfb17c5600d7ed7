/* Without libiberty, C++ and Rust names stay mangled. */
#include "analysis/symbols/demangle.h"

#include "analysis/dictionary.h"

#include <stdlib.h>

#ifdef HAS_LIBIBERTY
#define HAVE_DECL_BASENAME 1 /* or its header declares one of its own */
#include <libiberty/demangle.h>
#endif

bool is_mangled(const char *symbol) {
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* Dots of other kinds belong to the name, as in Go and in Rust's older mangling. */
static void drop_suffixes(char *symbol) {
    static const char *const suffixes[] = {"@",           ".cold",        ".part.", ".isra.",
                                           ".constprop.", ".lto_priv.",   ".llvm.", ".__uniq.",
                                           ".localalias", ".specialized."};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *found = strstr(symbol, suffixes[i]);
        if (found && found > symbol && found[-1] != '.') *found = '\0';
    }
}

static void drop_abi_tags(char *name) {
    for (char *end; (name = strstr(name, "[abi:")) && (end = strchr(name, ']'));)
        memmove(name, end + 1, strlen(end + 1) + 1);
}

int64_t demangle(const char *symbol) {
    char *name = strdup(symbol);
    if (!name) return NIL;
    drop_suffixes(name);
#ifdef HAS_LIBIBERTY
    char *plain = is_mangled(name) ? cplus_demangle(name, DMGL_AUTO) : NULL;
    if (plain) {
        free(name);
        name = plain;
    }
#endif
    drop_abi_tags(name);
    int64_t string = string_intern(span_of(name));
    free(name);
    return string;
}

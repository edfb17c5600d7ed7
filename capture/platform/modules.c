/* Modules on ELF systems. The loader holds a lock during dl_iterate_phdr, which guards ours too. */
#include "capture/platform/modules.h"

#include "format/map.h"

#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { MOST_LASTING = 256, MOST_ID_BYTES = 64 };

static struct { uintptr_t start, end; } lasting[MOST_LASTING];
static _Atomic size_t lasting_count;

struct scan {
    void (*found)(const struct module *);
    struct map seen;
    size_t count;
};

static struct map seen_before;

static void read_build_id(const char *notes, size_t size, size_t alignment, char *digits) {
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value_at = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        at = (value_at + note->n_descsz + alignment - 1) & -alignment;
        if (at > size || note->n_type != NT_GNU_BUILD_ID || note->n_namesz != 4 ||
            memcmp(note + 1, "GNU", 4) != 0)
            continue;
        for (size_t i = 0; i < min_size(note->n_descsz, MOST_ID_BYTES); i++)
            snprintf(digits + 2 * i, 3, "%02x", (unsigned char)notes[value_at + i]);
    }
}

/* The program has no name in the list, and a library may have one that is relative. */
static const char *whole_path(const char *name) {
    static char path[2 * PATH_MAX];
    if (!*name) {
        path[max_int(readlink("/proc/self/exe", path, PATH_MAX), 0)] = '\0';
        return path;
    }
    if (*name == '/' || !strchr(name, '/') || !getcwd(path, PATH_MAX)) return name;
    snprintf(path + strlen(path), PATH_MAX, "/%s", name + (strncmp(name, "./", 2) ? 0 : 2));
    return path;
}

static int take_module(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct scan *scan = context;
    char build_id[2 * MOST_ID_BYTES + 1] = "";
    struct module module = {UINTPTR_MAX, 0, object->dlpi_addr, NULL, build_id};
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t start = module.bias + segment->p_vaddr;
        if (segment->p_type == PT_NOTE)
            read_build_id((const char *)start, segment->p_memsz, segment->p_align == 8 ? 8 : 4,
                          build_id);
        if (segment->p_type != PT_LOAD) continue;
        module.start = min_size(module.start, start);
        module.end = start + segment->p_memsz;
    }
    /* The loader lists itself among what it loaded at the start, so all before it are of those. */
    if (!lasting_count && scan->count < MOST_LASTING) {
        lasting[scan->count].start = module.start;
        lasting[scan->count++].end = module.end;
        if (!getauxval(AT_BASE) || module.bias == getauxval(AT_BASE)) lasting_count = scan->count;
    }
    const char *name = object->dlpi_name ? object->dlpi_name : "";
    uint64_t key = hash_word(hash_bytes(name, strlen(name)) + module.start) +
                   hash_bytes(build_id, strlen(build_id));
    map_put(&scan->seen, key, 1);
    if (map_get(&seen_before, key)) return 0;
    module.path = whole_path(name);
    scan->found(&module);
    return 0;
}

static int scan_if_changed(struct dl_phdr_info *first, size_t size, void *context) {
    (void)size;
    static uint64_t changes;
    struct scan *scan = context;
    if (changes == first->dlpi_adds + first->dlpi_subs + 1) return 1;
    changes = first->dlpi_adds + first->dlpi_subs + 1;
    dl_iterate_phdr(take_module, scan);
    map_free(&seen_before);
    seen_before = scan->seen;
    return 1;
}

void modules_scan(void (*found)(const struct module *module)) {
    dl_iterate_phdr(scan_if_changed, &(struct scan){.found = found});
}

bool modules_are_lasting(uintptr_t address) {
    for (size_t i = 0, count = lasting_count; i < count; i++)
        if (address >= lasting[i].start && address < lasting[i].end) return true;
    return false;
}

static int read_unloads(struct dl_phdr_info *first, size_t size, void *count) {
    (void)size;
    *(uint32_t *)count = (uint32_t)first->dlpi_subs;
    return 1;
}

uint32_t modules_unloaded(void) {
    uint32_t count = 0;
    dl_iterate_phdr(read_unloads, &count);
    return count;
}

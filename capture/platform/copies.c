/* Copies on ELF systems. Each leaves a note that leads to its client, which works where dlsym
 * doesn't: a static copy in an executable exports nothing. */
#include "capture/platform/copies.h"

#include "capture/client.h"

#include <dlfcn.h>
#include <link.h>

/* Weak, so that a fully static program links without it. */
#pragma weak dlopen

#define NOTE_NAME_TEXT "proflua"

__asm__(".pushsection .note.proflua, \"a\", %note\n"
        ".balign 4\n"
        ".long 8, 4, 1\n"
        ".asciz \"" NOTE_NAME_TEXT "\"\n"
        ".long own_client - .\n"
        ".popsection");

static const struct client *find_in_notes(const char *notes, size_t size, size_t alignment) {
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        const char *name = (const char *)(note + 1);
        size_t value_at = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        at = (value_at + note->n_descsz + alignment - 1) & -alignment;
        if (at <= size && note->n_namesz == sizeof NOTE_NAME_TEXT && note->n_descsz == 4 &&
            !memcmp(name, NOTE_NAME_TEXT, sizeof NOTE_NAME_TEXT)) {
            int32_t distance;
            memcpy(&distance, notes + value_at, sizeof distance);
            return (const struct client *)((uintptr_t)notes + value_at + (uintptr_t)distance);
        }
    }
    return NULL;
}

static int look_for_client(struct dl_phdr_info *object, size_t size, void *result) {
    (void)size;
    const struct client **found = result;
    for (size_t i = 0; i < object->dlpi_phnum && !*found; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            *found = find_in_notes((const char *)(object->dlpi_addr + segment->p_vaddr),
                                   segment->p_memsz, segment->p_align == 8 ? 8 : 4);
    }
    return *found != NULL;
}

const struct client *copies_first(void) {
    const struct client *found = NULL;
    dl_iterate_phdr(look_for_client, &found);
    return found ? found : &own_client;
}

struct search {
    uintptr_t address;
    const char *name;
};

static int look_for_address(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            search->name = object->dlpi_name;
    }
    return search->name != NULL;
}

void copies_pin(const void *address) {
    struct search search = {(uintptr_t)address, NULL};
    dl_iterate_phdr(look_for_address, &search);
    if (dlopen && search.name && *search.name)
        dlopen(search.name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* A stripped file keeps .eh_frame, which has the bounds of nearly every function. */
#include "analysis/symbols/functions.h"

#include "format/map.h"

#include <dwarf.h>

static void read_symbols(struct buffer *named, Elf *elf) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            int type = GELF_ST_TYPE(symbol.st_info);
            if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
                continue;
            struct function function = {symbol.st_value,
                                        symbol.st_size,
                                        elf_strptr(elf, header.sh_link, symbol.st_name),
                                        GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
                                        GELF_ST_BIND(symbol.st_info) == STB_WEAK,
                                        0};
            if (function.symbol && *function.symbol)
                buffer_append(named, &function, sizeof function);
        }
    }
}

/* 0 for an encoding whose size varies. */
static size_t encoded_size(uint8_t encoding, size_t pointer_size) {
    switch (encoding & 7) {
    case DW_EH_PE_absptr: return pointer_size;
    case DW_EH_PE_udata2: return 2;
    case DW_EH_PE_udata4: return 4;
    case DW_EH_PE_udata8: return 8;
    default: return 0;
    }
}

/* How the entries that share this header encode their addresses. */
static uint8_t address_encoding(const Dwarf_CIE *common, size_t pointer_size) {
    const char *letter = common->augmentation;
    if (*letter != 'z') return DW_EH_PE_absptr;
    for (size_t at = 0; *++letter && at < common->augmentation_data_size;) {
        uint8_t encoding = common->augmentation_data[at];
        if (*letter == 'R') return encoding;
        if (*letter == 'L') at++;
        if (*letter == 'P') at += 1 + encoded_size(encoding, pointer_size);
    }
    return DW_EH_PE_absptr;
}

static uint64_t read_number(const uint8_t *bytes, size_t size, bool is_signed) {
    uint64_t number = is_signed && bytes[size - 1] >= 0x80 ? UINT64_MAX : 0;
    memcpy(&number, bytes, size);
    return number;
}

static void read_unwinding(struct buffer *unnamed, Elf *elf) {
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(binary_section(elf, ".eh_frame", &header), NULL);
    const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
    if (!data || !data->d_buf || !identity || identity[EI_DATA] != ELFDATA2LSB) return;
    size_t pointer_size = identity[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    struct map encodings = {0}; /* by the header's offset, plus 1 */
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off at = 0, next; !dwarf_next_cfi(identity, data, true, at, &next, &entry);
         at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            unnamed->failed |=
                !map_put(&encodings, at, address_encoding(&entry.cie, pointer_size) + 1u);
            continue;
        }
        uint8_t encoding = (uint8_t)(map_get(&encodings, entry.fde.CIE_pointer) - 1);
        const uint8_t *bytes = entry.fde.start;
        size_t size = encoded_size(encoding, pointer_size);
        if (!size || encoding >= DW_EH_PE_textrel || (size_t)(entry.fde.end - bytes) < 2 * size)
            continue;
        struct function function = {.start = read_number(bytes, size, encoding & DW_EH_PE_signed),
                                    .size = read_number(bytes + size, size, false)};
        if (encoding & DW_EH_PE_pcrel)
            function.start += header.sh_addr + (uint64_t)(bytes - (const uint8_t *)data->d_buf);
        buffer_append(unnamed, &function, sizeof function);
    }
    map_free(&encodings);
}

/* Among aliases the one that callers write comes last: malloc after __libc_malloc, and memcmp after
 * bcmp. */
static int compare_functions(const void *first, const void *second) {
    const struct function *a = first, *b = second;
    if (a->start != b->start) return a->start < b->start ? -1 : 1;
    if (!a->size != !b->size) return a->size ? 1 : -1;
    if (!a->symbol) return 0;
    if (a->is_local != b->is_local) return a->is_local ? -1 : 1;
    size_t a_length = strspn(a->symbol, "_"), b_length = strspn(b->symbol, "_");
    if (a_length == b_length) {
        if (a->is_weak != b->is_weak) return a->is_weak ? -1 : 1;
        a_length = strcspn(a->symbol, "@");
        b_length = strcspn(b->symbol, "@");
    }
    if (a_length != b_length) return a_length > b_length ? -1 : 1;
    return strcmp(b->symbol, a->symbol);
}

bool functions_read(struct functions *functions, const struct binary *binary) {
    for (size_t i = 0; i < binary->file_count; i++)
        read_symbols(&functions->named, binary->files[i].elf);
    if (binary->code) read_unwinding(&functions->unnamed, binary->code);
    buffer_sort(&functions->named, sizeof(struct function), compare_functions);
    buffer_sort(&functions->unnamed, sizeof(struct function), compare_functions);
    return !functions->named.failed && !functions->unnamed.failed;
}

static struct function *last_starting_by(const struct buffer *list, uint64_t address) {
    struct function *all = BUFFER_ITEMS(list, struct function);
    size_t low = 0, high = BUFFER_COUNT(list, struct function);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &all[low - 1] : NULL;
}

static bool holds(const struct function *function, uint64_t address) {
    return function && (address - function->start < function->size || address == function->start);
}

struct function *functions_find(const struct functions *functions, uint64_t address) {
    struct function *named = last_starting_by(&functions->named, address);
    if (holds(named, address)) return named;
    struct function *unnamed = last_starting_by(&functions->unnamed, address);
    if (!holds(unnamed, address)) return NULL;
    /* Assembly may give a symbol no size, or put one inside another. */
    named = last_starting_by(&functions->named, unnamed->start);
    return holds(named, unnamed->start) ? named : unnamed;
}

void functions_free(struct functions *functions) {
    buffer_free(&functions->named);
    buffer_free(&functions->unnamed);
}

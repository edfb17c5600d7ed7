/* Modules and places are known by 64-bit hashes. */
#include "capture/writer/code.h"

static uint32_t remember(struct map *map, struct writer *writer, uint64_t key, uint32_t id) {
    if (!map_put(map, key, id)) writer_no_memory(writer);
    return id;
}

uint32_t code_module(struct code_index *index, struct writer *writer, struct span path,
                     struct span build_id) {
    uint64_t key = hash_word(hash_bytes(path.bytes, path.length)) +
                   hash_bytes(build_id.bytes, build_id.length);
    uint32_t id = (uint32_t)map_get(&index->modules, key);
    return id ? id
              : remember(&index->modules, writer, key,
                         writer_define_module(writer, path, build_id));
}

uint32_t code_site(struct code_index *index, struct writer *writer, uint32_t module,
                   uint64_t address) {
    uint64_t key = hash_word(module) + address;
    uint32_t id = (uint32_t)map_get(&index->sites, key);
    if (id) return id;
    struct site_definition site = {STREAM_STACKS, .module = module, .address = address};
    return remember(&index->sites, writer, key, writer_define_site(writer, &site));
}

uint32_t code_stack(struct code_index *index, struct writer *writer, uint32_t parent,
                    uint32_t site) {
    uint64_t key = (uint64_t)parent << 32 | site;
    uint32_t id = (uint32_t)map_get(&index->stacks, key);
    return id ? id
              : remember(&index->stacks, writer, key, writer_define_stack(writer, parent, site));
}

void code_index_free(struct code_index *index) {
    map_free(&index->modules);
    map_free(&index->sites);
    map_free(&index->stacks);
}

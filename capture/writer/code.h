/* Defines modules, places in machine code and stacks in a capture, each once. Zero is empty. */
#ifndef CAPTURE_WRITER_CODE_H
#define CAPTURE_WRITER_CODE_H

#include "format/map.h"
#include "format/writer.h"

struct code_index {
    struct map modules, sites, stacks;
};

/* These return the capture's ids. Running out of memory shows in writer->failure. */
uint32_t code_module(struct code_index *index, struct writer *writer, struct span path,
                     struct span build_id);

/* `address` lies within the instruction, and is as the module's file has it; with the module 0, as
 * the process had it. */
uint32_t code_site(struct code_index *index, struct writer *writer, uint32_t module,
                   uint64_t address);

/* The stack `parent`, or with 0 none, and one more frame. */
uint32_t code_stack(struct code_index *index, struct writer *writer, uint32_t parent,
                    uint32_t site);

void code_index_free(struct code_index *index);

#endif

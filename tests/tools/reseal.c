/* Copies a capture from standard input to standard output with fresh checksums and sequence
 * numbers, so that a test can edit one and have it pass for a writer's work. */
#include "format/buffer.h"
#include "format/container.h"

#include <stdio.h>

int main(void) {
    struct buffer body = {0};
    struct file_header file;
    if (fread(&file, sizeof file, 1, stdin) != 1 || file.size < sizeof file) return 1;
    file.checksum = file_header_checksum(&file);
    fwrite(&file, sizeof file, 1, stdout);
    for (size_t at = sizeof file; at < file.size; at++) putchar(getchar());

    struct chunk_header chunk;
    bool is_whole = true;
    for (uint64_t sequence = 0; fread(&chunk, sizeof chunk, 1, stdin) == 1; sequence++) {
        char *bytes = buffer_scratch(&body, chunk.length);
        is_whole = bytes && fread(bytes, 1, chunk.length, stdin) == chunk.length;
        if (!is_whole) break;
        chunk.sequence = sequence;
        chunk.body_checksum = hash_bytes(bytes, chunk.length);
        chunk.checksum = chunk_header_checksum(&chunk);
        fwrite(&chunk, sizeof chunk, 1, stdout);
        fwrite(bytes, 1, chunk.length, stdout);
    }
    buffer_free(&body);
    return is_whole ? 0 : 1;
}

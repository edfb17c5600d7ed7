/* A game whose counts never vary, for the gate. usage: spawner FRAMES */
#include <proflua.h>
#include <stdlib.h>

enum { BLOCKS = 1 };

int main(int count, char **words) {
    PROF_FRAME();
    for (long frame = count > 1 ? strtol(words[1], NULL, 10) : 0; frame > 0; frame--) {
        PROF_BEGIN("Spawn");
        for (uintptr_t block = 1; block <= BLOCKS; block++) {
            PROF_ALLOC(block, 64);
            PROF_FREE(block);
        }
        PROF_END();
        PROF_FRAME();
    }
}

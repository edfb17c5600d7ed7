/* A function whose early return gcc inlines, apart from the rest of it. */
#include <proflua.h>

#include <stdio.h>

static volatile int zero;

static void work(int level) {
    if (__builtin_expect(level < 1, 1)) return;
    for (int i = 0; i < level; i++) printf("%d %d %d %d %d\n", zero, zero, zero, zero, zero);
    prof_error("test", "here");
    work(level - 1);
    printf("%d %d %d %d %d\n", zero, zero, zero, zero, zero);
}

int main(void) {
    work(zero);
    work(zero + 1);
    work(zero + 2);
    return zero;
}

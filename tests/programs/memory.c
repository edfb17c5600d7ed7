/* Uses the macros for memory. Addresses are made up wherever the test states them. */
#include "scenarios.h"

#include <sys/wait.h>

enum { P = 0x1000, Q = 0x2000, R = 0x3000 };

static void offset_zero(void) {
    PROF_FREE(P);
    PROF_ALLOC_IN("arena", 0, 64);
    PROF_FREE_IN("arena", 0);
    PROF_FREE_IN("arena", 0);
    PROF_ALLOC_IN("arena", 0, 32);
}

static void *take_old_address(void *unused) {
    PROF_ALLOC(P, 16);
    return unused;
}

static void moves_under_another_thread(void) {
    PROF_ALLOC(P, 16);
    PROF_REALLOC_BEGIN(P);
    pthread_join(start_thread(take_old_address, NULL), NULL);
    PROF_REALLOC_END(Q, 64);
}

/* Each block has a size of its own, by which the test knows it. */
static void every_macro(void) {
    PROF_ZONE("Load");
    {
        PROF_TAG("Audio");
        PROF_ALLOC(P, 1);
        PROF_TAG_BEGIN("Music");
        PROF_ALLOC_IN("gpu", P, 2);
        PROF_TAG_END();
        PROF_ALLOC_STACK(Q, 3);
    }
    PROF_ALLOC_STACK_IN("gpu", Q, 4);
    PROF_TYPE(P, "Sound");
    PROF_STORAGE(P, 1000);
    PROF_TYPE_IN("gpu", P, "Texture");
    PROF_STORAGE_IN("gpu", P, 2000);
    PROF_REALLOC_BEGIN(P);
    PROF_REALLOC_END(R, 5);
    PROF_REALLOC_BEGIN_IN("gpu", P);
    PROF_REALLOC_END_IN("gpu", P, 6);
    PROF_REALLOC_BEGIN(R);
    PROF_REALLOC_END(NULL, 99);
    PROF_REALLOC_BEGIN_IN("gpu", NULL);
    PROF_REALLOC_END_IN("gpu", R, 7);
    PROF_FREE_IN("gpu", R);
    PROF_REALLOC_BEGIN(Q);
    PROF_REALLOC_END(NULL, 0);
    PROF_FREE(NULL);
    PROF_DISCARD("gpu");
    char name[] = "gpu";
    prof_alloc_in(name, P, 8);
    PROF_FREE_IN("gpu", P);
    PROF_HEAP("script", 300, 400);
    PROF_HEAP("script", 100, 400);
    PROF_OFF_HEAP("textures", 5000);
    PROF_HEAP_TOTALS();
}

static void dies_while_moving(void) {
    PROF_ALLOC(P, 16);
    PROF_REALLOC_BEGIN(P);
    _exit(0);
}

static void pauses(void) {
    PROF_BOOKMARK("before");
    PROF_ALLOC(P, 1);
    PROF_BOOKMARK("after");
    prof_pause();
    PROF_FREE(P);
    PROF_ALLOC(Q, 2);
    prof_resume();
    PROF_FREE(Q);
    PROF_ALLOC(R, 3);
}

static void forks(void) {
    PROF_ALLOC(P, 1);
    pid_t child = fork();
    PROF_FREE(P);
    if (!child) exit(0);
    REQUIRE(waitpid(child, NULL, 0) == child);
}

static void execs(void) {
    PROF_ALLOC(Q, 1);
    execl("/proc/self/exe", "memory", "offset_zero", NULL);
}

__attribute__((noinline)) static void load_level(uintptr_t base) {
    PROF_ZONE("Level");
    PROF_TAG("Enemies");
    for (uintptr_t i = 0; i < 10; i++) {
        PROF_ALLOC(base + i * 512, 200);
        PROF_ALLOC_STACK(base + i * 512 + 256, 100); /* the planted leak */
        PROF_TYPE(base + i * 512 + 256, "Path");
    }
    for (uintptr_t i = 0; i < 10; i++) PROF_FREE(base + i * 512);
}

static void leaks(void) {
    PROF_ALLOC(P, 8);
    PROF_BOOKMARK("level");
    load_level(0x10000);
    PROF_BOOKMARK("menu");
}

static void restarts(void) {
    PROF_ALLOC(P, 1);
    PROF_ALLOC(Q, 2);
    PROF_LOCK_ACQUIRED("held", P);
    PROF_TASK_BEGIN(1, "begun");
    prof_stop();
    PROF_FREE(P);
    PROF_LOCK_RELEASED("held", P);
    PROF_TASK_END(1);
    REQUIRE(!prof_start(NULL));
    PROF_FREE(Q);
    PROF_ALLOC(P, 3);
    prof_stop();
}

MAIN(SCENARIO(restarts), SCENARIO(offset_zero), SCENARIO(moves_under_another_thread),
     SCENARIO(every_macro), SCENARIO(dies_while_moving), SCENARIO(pauses), SCENARIO(forks),
     SCENARIO(execs), SCENARIO(leaks))

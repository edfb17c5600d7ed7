/* Uses the heap. Each block that a test looks for has a size of its own, from 70001 up. */
#include "plain.h"

#include <malloc.h>
#include <spawn.h>
#include <stdint.h>
#include <time.h>

static void *kept;
static volatile size_t too_much = SIZE_MAX / 2;

static void family(void) {
    errno = EDOM;
    void *blocks[] = {
        malloc(70001), calloc(2, 35001), realloc(NULL, 70003),    memalign(64, 70004),
        valloc(70005), pvalloc(70006),   aligned_alloc(8, 70008), reallocarray(NULL, 1, 70009),
        NULL};
    EXPECT(!posix_memalign(&blocks[8], 256, 70010) && (uintptr_t)blocks[8] % 256 == 0);
    blocks[0] = realloc(blocks[0], 70011);
    EXPECT(errno == EDOM);
    EXPECT(!malloc(too_much) && errno == ENOMEM && !calloc(too_much, 4));
    EXPECT(!realloc(blocks[1], too_much) && !reallocarray(blocks[1], too_much, 4));
    EXPECT(posix_memalign(&kept, 3, 70012) == EINVAL);
    EXPECT(!realloc(blocks[2], 0)); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    blocks[2] = NULL;
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

static void leak(void) {
    kept = malloc(70001); /* the leak */
    free(malloc(70002));
    printf("%d\n", localtime(&(time_t){0})->tm_sec); /* both keep blocks until the end */
}

static void *churn(void *stop) {
    while (!*(atomic_bool *)stop) {
        free(malloc(24));
        usleep(10);
    }
    return NULL;
}

static void spawned(void) {
    free(malloc(70003));
}

static void children(void) {
    atomic_bool stop = false;
    pthread_t thread = start(churn, &stop);
    void *inherited = malloc(70001);
    char *words[] = {"/proc/self/exe", "spawned", NULL};
    pid_t child;
    for (int i = 0; i < 10; i++) {
        if ((child = fork())) {
            reap(child);
            continue;
        }
        // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
        if (!(child = vfork())) {
            free(malloc(8));
            execv(words[0], words);
            _exit(1);
        }
        // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
        reap(child);
        free(inherited);
        free(malloc(70002));
        exit(0);
    }
    EXPECT(!posix_spawn(&child, words[0], NULL, NULL, words, environ));
    reap(child);
    free(inherited);
    stop = true;
    pthread_join(thread, NULL);
}

static pthread_key_t key;

static void *leave_block(void *unused) {
    pthread_setspecific(key, malloc(70001));
    return unused;
}

static void threads(void) {
    pthread_key_create(&key, free);
    for (int i = 0; i < 50; i++) pthread_join(start(leave_block, NULL), NULL);
}

static void *whole_life;

__attribute__((constructor)) static void before_main(void) {
    whole_life = malloc(60000);
}

__attribute__((destructor)) static void after_main(void) {
    free(whole_life);
}

int main(int count, char **words) {
    SCENARIO(family);
    SCENARIO(leak);
    SCENARIO(spawned);
    SCENARIO(children);
    SCENARIO(threads);
    return 2;
}

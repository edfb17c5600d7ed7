/* Replaces malloc with one that reports each block, as a leak checker's hook would. A sanitizer
 * has a malloc of its own, so under one the hook is left out. */
#include "scenarios.h"

#include <dlfcn.h>
#include <stdatomic.h>

static _Atomic long heap_calls;

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define IS_SANITIZED
#endif
#endif

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && !defined(IS_SANITIZED)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static void *acquired(void *block, size_t size) {
    heap_calls++;
    PROF_ALLOC(block, size);
    return block;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved
void *malloc(size_t size) {
    return acquired(__libc_malloc(size), size);
}

void *calloc(size_t count, size_t size) {
    return acquired(__libc_calloc(count, size), count * size);
}

void *realloc(void *block, size_t size) {
    PROF_FREE(block);
    return acquired(__libc_realloc(block, size), size);
}

void free(void *block) {
    PROF_FREE(block);
    __libc_free(block);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#endif

enum { THREADS = 4, ROUNDS = 5000, CHURNED_BYTES = 1234, LEAKED_BYTES = 4321 };

/* Each thread frees what another allocated, so addresses pass between them. */
static void *churn(void *unused) {
    static void *_Atomic passed;
    for (int i = 0; i < ROUNDS; i++) free(atomic_exchange(&passed, malloc(CHURNED_BYTES)));
    free(atomic_exchange(&passed, NULL));
    return unused;
}

/* Takes the capture's path. */
static void hooked(void) {
    /* With this many keys taken, the client's own makes the C library allocate for each thread. */
    pthread_key_t key;
    for (int i = 0; i < 40; i++) REQUIRE(!pthread_key_create(&key, NULL));
    if (words[0]) REQUIRE(!prof_start(words[0]));
    REQUIRE(!dlsym(RTLD_DEFAULT, "a symbol that nobody has"));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) threads[i] = start_thread(churn, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    static void *volatile leak;
    leak = malloc(LEAKED_BYTES);
    REQUIRE(leak != NULL);
}

/* The C library frees this text after the thread's last destructor. */
static void *describe_unknown_error(void *unused) {
    REQUIRE(strerror(-12345) != NULL);
    return unused;
}

static void frees_at_thread_exit(void) {
    for (int i = 0; i < 200; i++) pthread_join(start_thread(describe_unknown_error, NULL), NULL);
}

static void counts_heap_calls(void) {
    long before = heap_calls;
    char name[32];
    uint32_t queue = prof_gpu_queue("api", "device", "queue", 1, 64);
    for (int i = 0; i < 50000; i++) {
        snprintf(name, sizeof name, "name %d", i);
        PROF_ZONE("outer");
        PROF_ZONE_NAMED(name);
        PROF_TEXT(name);
        PROF_FRAME();
        PROF_COUNTER(name, i);
        PROF_MESSAGE("log", name);
        prof_gpu_resolve(prof_gpu_submit(queue, name, PROF_GPU_RANGE, NULL), i, i + 1);
    }
    prof_stop();
    printf("%ld\n", heap_calls - before);
}

MAIN(SCENARIO(hooked), SCENARIO(frees_at_thread_exit), SCENARIO(counts_heap_calls))

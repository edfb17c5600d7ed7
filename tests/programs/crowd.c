/* Many threads, and more events than the buffer holds. */
#include "scenarios.h"

#include <signal.h>
#include <stdatomic.h>

static pthread_barrier_t barrier;
static _Atomic long progress;

static void run_together(int count, void *(*body)(void *)) {
    pthread_t threads[300];
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) threads[i] = start_thread(body, NULL);
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
}

/* Signals the `proflua record` that started this process, and waits for it to stop or die. */
static void signal_recorder(int number) {
    REQUIRE(getenv("PROFLUA_RECORDER") != NULL);
    char path[64], status[256];
    snprintf(path, sizeof path, "/proc/%d/stat", getppid());
    REQUIRE(!kill(getppid(), number));
    for (FILE *file; number != SIGCONT && (file = fopen(path, "re")); nap_ms(1)) {
        status[fread(status, 1, sizeof status - 1, file)] = '\0';
        fclose(file);
        if (strstr(status, ") T ") || strstr(status, ") Z ")) break;
    }
}

/* A range has an id only if there was room for it. */
static void resume_recorder(void) {
    signal_recorder(SIGCONT);
    uint32_t queue = prof_gpu_queue("none", "none", "probe", 1, 64);
    prof_gpu_range range;
    while (!(range = prof_gpu_submit(queue, "probe", PROF_GPU_RANGE, NULL)).id) nap_ms(1);
    prof_gpu_resolve(range, 0, 0);
}

static void *finish_three(void *unused) {
    record_zones(3);
    return unused;
}

static void *block_for_ever(void *unused) {
    PROF_ZONE("blocked");
    record_zones(2);
    pthread_barrier_wait(&barrier);
    for (;;) pause();
    return unused;
}

static void stragglers(void) {
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_join(start_thread(finish_three, NULL), NULL);
    pthread_detach(start_thread(block_for_ever, NULL));
    pthread_barrier_wait(&barrier);
    record_zones(1);
}

static void *leave_open(void *unused) {
    char name[32];
    snprintf(name, sizeof name, "thread %ld", ++progress);
    PROF_THREAD_NAME(name);
    PROF_BEGIN_NAMED(name);
    pthread_barrier_wait(&barrier);
    return unused;
}

/* Takes how many threads come in turn, and how many then at once. */
static void procession(void) {
    for (int i = atoi(words[0]); i > 0; i--) run_together(1, leave_open);
    run_together(atoi(words[1]), leave_open);
}

static void *record_pairs(void *unused) {
    for (int i = 0; i < 100000; i++) {
        PROF_ZONE("outer");
        PROF_ZONE("inner");
    }
    return unused;
}

static void pairs(void) {
    run_together(4, record_pairs);
}

/* A zone's value is its depth, on the way down; a leaf follows each end, on the way up. */
static void *descend(void *unused) {
    for (int depth = 0; depth < 10000; depth++) {
        PROF_BEGIN("level");
        PROF_VALUE(depth);
    }
    for (int depth = 10000; depth--;) {
        PROF_END();
        PROF_ZONE("leaf");
        PROF_VALUE(depth);
    }
    return unused;
}

static void deep(void) {
    run_together(2, descend);
}

static void deep_unread(void) {
    signal_recorder(SIGSTOP);
    descend(NULL);
    signal_recorder(SIGCONT);
    deep();
}

static void *record_every_stream(void *unused) {
    uint32_t queue = prof_gpu_queue("api", "device", "queue", 1, 64);
    for (uintptr_t i = 1; i <= 5000; i++) {
        PROF_ZONE("work");
        PROF_MESSAGE("log", "some words");
        PROF_COUNTER("round", i);
        PROF_BOOKMARK("round");
        PROF_ALLOC((uintptr_t)queue << 32 | i, 8);
        prof_gpu_resolve(prof_gpu_submit(queue, "draw", PROF_GPU_RANGE, NULL), i, i + 1);
        progress++;
    }
    return unused;
}

static void streams_unread(void) {
    signal_recorder(SIGSTOP);
    record_every_stream(NULL);
    signal_recorder(SIGCONT);
    run_together(3, record_every_stream);
}

static void *resume_when_stuck(void *unused) {
    for (long seen = 0; !seen || seen != progress; nap_ms(100)) seen = progress;
    signal_recorder(SIGCONT);
    return unused;
}

static void stalls(void) {
    signal_recorder(SIGSTOP);
    pthread_t watcher = start_thread(resume_when_stuck, NULL);
    record_every_stream(NULL);
    pthread_join(watcher, NULL);
}

static void loses_free_and_marks(void) {
    PROF_ALLOC(0x100, 1);
    PROF_ALLOC(0x200, 2);
    for (int i = 0; i < 3; i++) PROF_FRAME();
    signal_recorder(SIGSTOP);
    record_zones(10000);
    PROF_FREE(0x100);
    PROF_FREE(0x200);
    PROF_ALLOC(0x300, 3);
    for (int i = 0; i < 5; i++) PROF_FRAME();
    resume_recorder();
    for (int i = 0; i < 4; i++) PROF_FRAME();
    PROF_FREE(0x300);
    PROF_ALLOC(0x200, 4);
    PROF_FREE(0x200);
    PROF_ALLOC(0x400, 5);
}

static void kills_recorder(void) {
    record_zones(10);
    signal_recorder(SIGKILL);
    pairs();
    printf("recording: %d\n", prof_is_recording());
}

static void *record_until_told(void *unused) {
    while (progress >= 0) {
        PROF_ZONE("outer");
        PROF_ZONE("inner");
        progress++;
    }
    return unused;
}

/* Takes the paths of captures. */
static void restarts_under_load(void) {
    pthread_t threads[] = {start_thread(record_until_told, NULL),
                           start_thread(record_until_told, NULL)};
    for (char **path = words; *path; path++) {
        REQUIRE(!prof_start(*path));
        for (long start = progress; progress < start + 1000;) nap_ms(1);
        prof_stop();
    }
    progress = INT64_MIN;
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
}

MAIN(SCENARIO(stragglers), SCENARIO(procession), SCENARIO(pairs), SCENARIO(deep),
     SCENARIO(deep_unread), SCENARIO(streams_unread), SCENARIO(stalls),
     SCENARIO(loses_free_and_marks), SCENARIO(kills_recorder), SCENARIO(restarts_under_load))

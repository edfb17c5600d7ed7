/* Locks, tasks, fibers and images. The tests find a line by the word in its comment. */
#include "scenarios.h"

#include <semaphore.h>
#include <ucontext.h>

enum { WORKERS = 3, ROUNDS = 4 };

static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER, other = PTHREAD_MUTEX_INITIALIZER;
static sem_t go, waiting, done;

#define TAKE(name, mutex, before)                                                                  \
    do {                                                                                           \
        PROF_LOCK_WAIT(name, mutex);                                                               \
        before;                                                                                    \
        pthread_mutex_lock(mutex);                                                                 \
        PROF_LOCK_ACQUIRED(name, mutex);                                                           \
    } while (0)

static void give(const char *name, pthread_mutex_t *mutex) {
    PROF_LOCK_RELEASED(name, mutex);
    pthread_mutex_unlock(mutex);
}

static void await_posts(sem_t *semaphore, int count) {
    while (count) count -= !sem_wait(semaphore);
}

static void open_semaphores(void) {
    REQUIRE(!sem_init(&go, 0, 0) && !sem_init(&waiting, 0, 0) && !sem_init(&done, 0, 0));
}

static void *pop_jobs(void *unused) {
    PROF_THREAD_NAME("worker");
    for (int round = 0; round < ROUNDS; round++) {
        await_posts(&go, 1);
        PROF_ZONE("pop");
        TAKE("queue", &queue, sem_post(&waiting)); /* victim */
        give("queue", &queue);
        sem_post(&done);
    }
    return unused;
}

/* In each round every worker waits while the main thread sleeps with the lock. */
static void convoy(void) {
    pthread_t workers[WORKERS];
    open_semaphores();
    for (int i = 0; i < WORKERS; i++) workers[i] = start_thread(pop_jobs, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        PROF_ZONE("save");
        TAKE("queue", &queue, (void)0); /* culprit */
        for (int i = 0; i < WORKERS; i++) sem_post(&go);
        await_posts(&waiting, WORKERS);
        nap_ms(50);
        give("queue", &queue);
        await_posts(&done, WORKERS);
    }
    for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], NULL);
}

static void *cross(void *is_left) {
    PROF_THREAD_NAME(is_left ? "left" : "right");
    TAKE(is_left ? "queue" : "other", is_left ? &queue : &other, (void)0);
    sem_post(&done);
    await_posts(&go, 1);
    TAKE(is_left ? "other" : "queue", is_left ? &other : &queue, sem_post(&waiting));
    return NULL;
}

static void deadlock(void) {
    open_semaphores();
    pthread_detach(start_thread(cross, &queue));
    pthread_detach(start_thread(cross, NULL));
    await_posts(&done, 2);
    sem_post(&go);
    sem_post(&go);
    await_posts(&waiting, 2);
}

static void *fetch(void *unused) {
    PROF_THREAD_NAME("network");
    PROF_ZONE("receive");
    PROF_FLOW_STEP(9);
    nap_ms(5);
    PROF_TASK_END(2);
    return unused;
}

static void *finish_loading(void *unused) {
    PROF_THREAD_NAME("loader");
    PROF_ZONE("parse");
    PROF_FLOW_END(9);
    PROF_TASK_RESUME(1);
    PROF_TASK_DATA(1, "state", "say \"done\"\n");
    PROF_TASK_END(1);
    return unused;
}

static void tasks(void) {
    PROF_TASK_BEGIN(1, "load");
    PROF_TASK_DATA(1, "url", "a.png");
    PROF_TASK_DATA(1, "state", "new");
    PROF_TASK_BEGIN(2, "fetch");
    PROF_FLOW_BEGIN(9, "request");
    PROF_TASK_AWAIT(1, 2);
    PROF_TASK_SUSPEND(1, "network");
    pthread_join(start_thread(fetch, NULL), NULL);
    pthread_join(start_thread(finish_loading, NULL), NULL);
}

enum { FIBERS = 2, LAPS = 3, TURNS = 2 * LAPS + 1, STACK_BYTES = 256 << 10 };

static struct fiber {
    ucontext_t context, *host;
    _Alignas(64) char stack[STACK_BYTES];
} fibers[FIBERS];

/* Inlined, so that a compiler could keep the address of a thread's own data across the switch. */
static inline __attribute__((always_inline)) void yield(struct fiber *fiber) {
    REQUIRE(!swapcontext(&fiber->context, fiber->host));
}

static void run_fiber(int number) {
    struct fiber *fiber = &fibers[number];
    {
        PROF_ZONE("job");
        for (int lap = 0; lap < LAPS; lap++) {
            PROF_ZONE("lap");
            yield(fiber);
            PROF_BEGIN("step");
            yield(fiber);
            PROF_END();
        }
    }
    yield(fiber);
}

/* Two threads take turns, and each turn runs every fiber. Both stay alive, so that neither gets
 * the other's thread-local storage. */
static void *host_fibers(void *is_second) {
    ucontext_t host;
    PROF_THREAD_NAME(is_second ? "second" : "first");
    for (int turn = is_second != NULL; turn < TURNS; turn += 2) {
        await_posts(is_second ? &done : &go, 1);
        PROF_ZONE("schedule");
        for (int i = 0; i < FIBERS; i++) {
            fibers[i].host = &host;
            PROF_FIBER_ENTER(&fibers[i], i ? "fiber b" : "fiber a");
            REQUIRE(!swapcontext(&host, &fibers[i].context));
            PROF_FIBER_LEAVE();
        }
        sem_post(is_second ? &go : &done);
    }
    return NULL;
}

static void make_fiber(int number) {
    ucontext_t *context = &fibers[number].context;
    REQUIRE(!getcontext(context));
    context->uc_stack = (stack_t){.ss_sp = fibers[number].stack, .ss_size = STACK_BYTES};
    makecontext(context, (void (*)(void))run_fiber, 1, number);
}

static void moving_fibers(void) {
    open_semaphores();
    for (int i = 0; i < FIBERS; i++) make_fiber(i);
    pthread_t first = start_thread(host_fibers, NULL), second = start_thread(host_fibers, fibers);
    sem_post(&go);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    for (int i = 0; i < FIBERS; i++) PROF_FIBER_END(&fibers[i]);
}

/* Byte i of a frame's picture is 7 i + its number. */
static void show(unsigned frame, unsigned frames_ago) {
    unsigned char pixels[5 * 3 * 4];
    for (unsigned i = 0; i < sizeof pixels; i++) pixels[i] = (unsigned char)(7 * i + frame);
    prof_image(pixels, 5, 3, 0, frames_ago);
}

static void images(void) {
    PROF_FRAME();
    show(1, 0);
    PROF_FRAME();
    PROF_FRAME();
    show(2, 1);
    PROF_FRAME();
    show(3, 1);
}

static void *take_over_fiber(void *unused) {
    PROF_FIBER_ENTER(1, "new");
    PROF_BEGIN("outer");
    PROF_FIBER_LEAVE();
    return unused;
}

/* The main thread leaves a fiber between two recordings, and another thread is next to enter it. */
static void fiber_across_restart(void) {
    REQUIRE(!prof_start(words[0]));
    PROF_FIBER_ENTER(1, "old");
    record_named("before");
    prof_stop();
    PROF_FIBER_LEAVE();
    REQUIRE(!prof_start(words[1]));
    pthread_join(start_thread(take_over_fiber, NULL), NULL);
    record_named("host");
    PROF_FIBER_ENTER(1, "new");
    record_named("inner");
    PROF_END();
    PROF_FIBER_LEAVE();
}

static void start_in_fiber(void) {
    PROF_FIBER_ENTER(1, "fiber");
    REQUIRE(!prof_start(words[0]));
    PROF_TAG_BEGIN("of the fiber");
    PROF_BEGIN("job");
    PROF_FIBER_LEAVE();
    PROF_BEGIN("host");
    PROF_ALLOC(&go, 1);
    PROF_FIBER_ENTER(1, "fiber");
    PROF_END();
    PROF_TAG_END();
    record_named("later");
    PROF_FIBER_LEAVE();
    PROF_FIBER_LEAVE(); /* one too many, which ends nothing */
    record_named("inner");
    PROF_END();
}

MAIN(SCENARIO(convoy), SCENARIO(deadlock), SCENARIO(tasks), SCENARIO(moving_fibers),
     SCENARIO(fiber_across_restart), SCENARIO(start_in_fiber), SCENARIO(images))

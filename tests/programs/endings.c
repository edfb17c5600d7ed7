/* Records at the edges of a process's life, and ends it in every way. */
#include "scenarios.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

static int records_at_edges;

/* This runs before the C library knows the environment. */
static void before_libc(int count, char **arguments, char **variables) {
    (void)variables;
    records_at_edges = count > 1 && !strncmp(arguments[1], "edges", 5);
    if (count > 1 && !strcmp(arguments[1], "too_early")) record_named("too early");
}

__attribute__((section(".preinit_array"), used)) static void (*early)(int, char **,
                                                                      char **) = before_libc;

__attribute__((constructor(101))) static void before_main(void) {
    if (records_at_edges) record_named("constructor");
}

__attribute__((destructor(101))) static void after_main(void) {
    if (records_at_edges) record_named("destructor");
}

static void at_exit(void) {
    record_named("atexit");
}

static pthread_key_t key;

static void at_thread_exit(void *name) {
    record_named(name);
    if (!strcmp(name, "thread exit")) pthread_setspecific(key, "thread exit again");
}

static void *short_lived(void *unused) {
    PROF_THREAD_NAME("worker");
    pthread_setspecific(key, "thread exit");
    return unused;
}

static void edges(void) {
    REQUIRE(!atexit(at_exit) && !pthread_key_create(&key, at_thread_exit));
    pthread_join(start_thread(short_lived, NULL), NULL);
}

static void *outlive(void *main_thread) {
    pthread_join(*(pthread_t *)main_thread, NULL);
    return short_lived(NULL);
}

static void edges_without_main(void) {
    static pthread_t main_thread;
    main_thread = pthread_self();
    REQUIRE(!atexit(at_exit) && !pthread_key_create(&key, at_thread_exit));
    pthread_detach(start_thread(outlive, &main_thread));
    pthread_exit(NULL);
}

static void too_early(void) {
    record_zones(1);
}

static void exit_in_zone(void) {
    PROF_ZONE("last");
    record_zones(3);
    exit(7);
}

static volatile char *forbidden_page(void) {
    return mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int recurse(volatile const char *above) {
    volatile char here[512] = {*above};
    return here[0] ? 0 : recurse(here) + here[1];
}

/* Takes a way of dying and a count of zones. */
static void die(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    record_zones(atol(words[1]));
    PROF_ZONE("last");
    if (!strcmp(words[0], "fault")) *forbidden_page() = 1;
    if (!strcmp(words[0], "overflow")) {
        setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
        exit(recurse(""));
    }
    if (!strcmp(words[0], "abort")) abort();
    if (!strcmp(words[0], "flush")) prof_flush();
    if (!strcmp(words[0], "_exit") || !strcmp(words[0], "flush")) _exit(5);
    kill(getpid(), strcmp(words[0], "kill") ? SIGTERM : SIGKILL);
    for (;;) pause();
}

static volatile sig_atomic_t requests;
static sigjmp_buf recovery;

static void count_request(int number) {
    requests += number == SIGTERM;
}

static void recover(int number) {
    siglongjmp(recovery, number);
}

/* Takes the capture's path. */
static void own_handlers(void) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = count_request}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover}, NULL);
    REQUIRE(!prof_start(words[0]));
    record_named("before");
    raise(SIGTERM);
    REQUIRE(requests == 1);
    if (!sigsetjmp(recovery, 1)) *forbidden_page() = 1;
    record_named("after");
    prof_stop();
    struct sigaction action;
    REQUIRE(!sigaction(SIGTERM, NULL, &action) && action.sa_handler == count_request);
    REQUIRE(!sigaction(SIGINT, NULL, &action) && !(action.sa_flags & SA_SIGINFO));
}

MAIN(SCENARIO(edges), SCENARIO(edges_without_main), SCENARIO(too_early), SCENARIO(exit_in_zone),
     SCENARIO(die), SCENARIO(own_handlers))

/* Built with -finstrument-functions. It runs the scenario that its first word names. */
#include "../programs/scenarios.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static void leaf(void) {
    __asm__ volatile("");
}

static int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void recursion(void) {
    REQUIRE(fibonacci((int)strtol(words[0], NULL, 10)));
}

static void descend(int depth) {
    if (depth) descend(depth - 1);
}

static void deep(void) {
    descend(5000);
    leaf();
}

static jmp_buf way_back;

static void jumper(void) {
    longjmp(way_back, 1);
}

static void middle(void) {
    PROF_ZONE("skipped");
    jumper();
}

static void jumps(void) {
    for (volatile int i = 0; i < 2; i++)
        if (!setjmp(way_back)) middle();
    leaf();
}

static void open_phase(void) {
    PROF_BEGIN("phase");
}

static void close_phase(void) {
    PROF_END();
}

static void mixed(void) {
    PROF_ZONE("scope");
    for (int i = 0; i < 2; i++) {
        open_phase();
        leaf();
        close_phase();
    }
    leaf();
}

static void starter(void) {
    REQUIRE(!prof_start(words[0]));
}

static void late(void) {
    starter();
    PROF_ZONE("scope");
    leaf();
}

static volatile sig_atomic_t handled;

static void handler(int number) {
    leaf();
    handled += number == SIGALRM;
}

static void signals(void) {
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    long rounds = 0;
    for (; handled < 200; rounds++) {
        PROF_ZONE("round");
        leaf();
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%ld\n", rounds);
}

static uint64_t called_back(void) {
    PROF_ZONE_STACK("stacked");
    return 0;
}

static void plugins(void) {
    for (char **path = words; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        uint64_t (*pass_on)(uint64_t(*)(void));
        *(void **)&pass_on = dlsym(library, "pass_on");
        pass_on(called_back);
        dlclose(library);
    }
}

MAIN(SCENARIO(recursion), SCENARIO(deep), SCENARIO(jumps), SCENARIO(mixed), SCENARIO(late),
     SCENARIO(signals), SCENARIO(plugins))

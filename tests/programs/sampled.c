/* Zones whose time on and off the CPU is known, to be recorded with samples and switches. */
#include "burn.h"
#include "scenarios.h"

#include <signal.h>

__attribute__((noinline)) static void in_first(void) {
    PROF_ZONE("first");
    burn(3);
}

__attribute__((noinline)) static void in_second(void) {
    PROF_ZONE_NAMED("second");
    burn(2);
}

static void *take_turns(void *name) {
    burn(10); /* so that it has samples before it has a ring */
    PROF_THREAD_NAME(name);
    for (int i = 0; i < 15; i++) in_first(), in_second();
    return NULL;
}

static void turns(void) {
    pthread_t thread = start_thread(take_turns, "worker");
    take_turns("boss");
    pthread_join(thread, NULL);
}

static void naps(void) {
    PROF_BEGIN("sleep");
    for (int i = 0; i < 5; i++) nap_ms(20);
    PROF_NEXT("spin");
    burn(100);
    PROF_END();
}

static void flood(void) {
    record_zones(300000);
}

static void killed(void) {
    PROF_ZONE("last");
    burn(30);
    record_zones(1000);
    raise(SIGKILL);
}

/* Runs itself again, that many times. */
static void again(void) {
    long left = strtol(words[0], NULL, 10);
    char next[24];
    snprintf(next, sizeof next, "%ld", left - 1);
    PROF_BEGIN_NAMED(words[0]);
    burn(15);
    PROF_END();
    if (left) execl(words[-2], words[-2], "again", next, NULL);
}

MAIN(SCENARIO(turns), SCENARIO(naps), SCENARIO(flood), SCENARIO(killed), SCENARIO(again))

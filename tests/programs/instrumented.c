/* Uses every macro and function of the client on one thread, rightly and wrongly. */
#include "scenarios.h"

#include <math.h>

static void macros(void) {
    PROF_THREAD_NAME("chief");
    PROF_FUNCTION();
    PROF_ZONE("shared scope");
    PROF_BEGIN("load");
    PROF_TEXT("first");
    PROF_TEXT("second");
    PROF_VALUE(1);
    PROF_VALUE(-42);
    PROF_NEXT("parse");
    PROF_ALLOC(0x1000, 24);
    PROF_ALLOC(0x2000, 8);
    PROF_ALLOC(NULL, 8);
    PROF_COUNTER("entities", 2.5);
    PROF_MESSAGE("net", "hello");
    PROF_BOOKMARK("here");
    PROF_END();
    PROF_BEGIN_NAMED("named");
    PROF_FREE(0x1000);
    PROF_FREE(NULL);
    PROF_BEGIN_IN("disk", "read");
    PROF_END();
    PROF_END();
    PROF_ZONE_IN("net", "poll");
    PROF_ZONE_NAMED("scoped name");
    printf("%d\n", __LINE__ - 2);
}

/* The same as macros(). */
static void functions(void) {
    prof_thread_name("chief");
    prof_begin("macros");
    prof_begin_named("shared scope, and more", 12);
    prof_begin("load");
    prof_text("first");
    prof_text("second");
    prof_value(1);
    prof_value(-42);
    prof_next("parse");
    prof_alloc(0x1000, 24);
    prof_alloc(0x2000, 8);
    prof_alloc(0, 8);
    prof_counter("entities", 2.5);
    prof_message("net", "hello");
    prof_bookmark("here");
    prof_end();
    prof_begin("named");
    prof_free(0x1000);
    prof_free(0);
    prof_begin_site(prof_zone_site("read", "io.py", "read", 3, "disk"));
    prof_end();
    prof_end();
    prof_begin_site(prof_zone_site("poll", "net.py", "serve", 17, "net"));
    prof_begin("scoped name");
    for (int i = 0; i < 4; i++) prof_end();
}

static void *end_audio(void *unused) {
    PROF_FRAME_END("audio");
    return unused;
}

static void frames(void) {
    record_named("before");
    for (int frame = 1; frame <= 4; frame++) {
        PROF_FRAME();
        record_zones(frame);
        if (frame % 2) PROF_FRAME_MARK("physics");
    }
    PROF_FRAME_BEGIN("audio");
    pthread_join(start_thread(end_audio, NULL), NULL);
    PROF_FRAME_BEGIN("audio");
}

static void counters(void) {
    const double values[] = {1.5, NAN, -1e300, INFINITY, -0.0, 9007199254740991.0};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) PROF_COUNTER("level", values[i]);
}

static void long_text(void) {
    enum { EURO_COUNT = 400000 };
    static char text[3 * EURO_COUNT + 1];
    static const size_t lengths[] = {1, 15, 16, 17, 1023, 1024, 1025, 100000};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        for (size_t at = 0; at < lengths[i]; at++) text[at] = (char)('0' + at % 10);
        PROF_ZONE_NAMED(text);
        PROF_TEXT(text);
        prof_message(text, text);
    }
    for (char *at = text; at < text + sizeof text - 1;) at = stpcpy(at, "\xe2\x82\xac");
    PROF_MESSAGE("cut", text);
    PROF_THREAD_NAME(text + 3);
}

static void null_text(void) {
    PROF_THREAD_NAME(NULL);
    PROF_ZONE_NAMED(NULL);
    PROF_TEXT(NULL);
    PROF_COUNTER(NULL, 1);
    prof_message(NULL, NULL);
    PROF_BOOKMARK(NULL);
}

static void many_names(void) {
    char name[32];
    for (int i = 0; i < 100000; i++) {
        snprintf(name, sizeof name, "name %d", i);
        PROF_ZONE_NAMED(name);
        PROF_VALUE(i);
        memset(name, 'x', sizeof name - 1);
    }
}

static void mistakes(void) {
    PROF_END();
    PROF_END();
    PROF_TEXT("to nobody");
    PROF_FRAME_END("never begun");
    PROF_FREE(0x999);
    PROF_ALLOC(0x100, 64);
    PROF_FREE(0x100);
    PROF_ALLOC(0x100, 32);
    record_zones(1);
}

/* Takes the paths of two captures. */
static void restart(void) {
    PROF_THREAD_NAME("chief");
    PROF_ZONE("unseen scope");
    PROF_BEGIN("unseen");
    PROF_ALLOC(0x100, 8);
    REQUIRE(!prof_start(words[0]));
    {
        PROF_ZONE("interrupted");
        record_named("first");
        prof_stop();
        REQUIRE(!prof_is_recording());
        PROF_BEGIN("between");
        REQUIRE(!prof_start(words[1]));
        record_named("second");
        PROF_TEXT("for between");
        PROF_END();
    }
    PROF_FREE(0x100);
    PROF_NEXT("third");
    record_named("inner");
    PROF_END();
}

/* Prints how long the zone took at least and at most. */
static void timed(void) {
    record_zones(1);
    int64_t before = prof_monotonic_ns();
    PROF_BEGIN("nap");
    int64_t start = prof_monotonic_ns();
    nap_ms(30);
    int64_t finish = prof_monotonic_ns();
    PROF_END();
    printf("%lld %lld\n", (long long)(finish - start), (long long)(prof_monotonic_ns() - before));
}

MAIN(SCENARIO(macros), SCENARIO(functions), SCENARIO(frames), SCENARIO(counters),
     SCENARIO(long_text), SCENARIO(null_text), SCENARIO(many_names), SCENARIO(mistakes),
     SCENARIO(restart), SCENARIO(timed))

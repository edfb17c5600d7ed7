/* Switches channels and pauses, in the middle of what is being recorded. */
#include "scenarios.h"

static void *switch_list(void *list) {
    prof_channels(list);
    return NULL;
}

/* The first word says how: by a pause, by a list, or by a list from another thread. */
static void turn(int on) {
    char *list = on ? "+default" : "-default";
    if (!strcmp(words[0], "pause"))
        (on ? prof_resume : prof_pause)();
    else if (!strcmp(words[0], "list"))
        prof_channels(list);
    else
        pthread_join(start_thread(switch_list, list), NULL);
}

static void inside(void) {
    PROF_BEGIN("outer");
    PROF_BEGIN("first");
    turn(0);
    PROF_VALUE(1);
    PROF_NEXT("unseen");
    PROF_VALUE(2);
    PROF_NEXT("unseen");
    turn(1);
    PROF_TEXT("lost");
    PROF_BEGIN("child");
    PROF_END();
    PROF_NEXT("last");
    PROF_TEXT("kept");
    turn(0);
    PROF_END();
    PROF_END();
    turn(1);
    record_named("after");
}

/* Every third level is recorded, and gets its number on the way out. */
static void deep(void) {
    for (int level = 0; level < 300; level++) {
        turn(level % 3 == 0);
        PROF_BEGIN("level");
    }
    for (int level = 300; level--;) {
        PROF_VALUE(level);
        PROF_END();
    }
}

static void lists(void) {
    if (words[0]) prof_channel_preset("mine", words[0]);
    { PROF_ZONE("plain"); }
    { PROF_ZONE_IN("net", "net"); }
    { PROF_ZONE_IN("audio", "audio"); }
}

static void arguments_while_off(void) {
    int count = 0;
    prof_pause();
    for (int i = 0; i < 2; i++) {
        PROF_COUNTER("counter", ++count);
        PROF_MESSAGEF("net", "%d", ++count);
        PROF_ALLOC(&count, ++count);
        PROF_BOOKMARKF("%d", ++count);
        PROF_ZONE_NAMED(++count ? "a" : "b");
        if (!i) count = count > 1 ? count : 0; /* a named zone's site is unknown the first time */
    }
    REQUIRE(!count);
}

static void across_a_pause(void) {
    PROF_FRAME();
    PROF_FRAME();
    prof_pause();
    PROF_FRAME();
    nap_ms(1);
    prof_resume();
    PROF_FRAME();
    PROF_FRAME();
}

static void forms(void) {
    PROF_METADATA("commit", "abc");
    PROF_ZONE_COLOR("red", 0xff0000);
    PROF_TEXTF("%d of %s", 3, "four");
    PROF_LOG(PROF_WARNING, "net", "%05.1f", 2.5);
    PROF_ERROR("net", "%600s", "long");
}

MAIN(SCENARIO(inside), SCENARIO(deep), SCENARIO(lists), SCENARIO(arguments_while_off),
     SCENARIO(across_a_pause), SCENARIO(forms))

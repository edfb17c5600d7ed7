/* Every macro, in the places where a statement may stand. It is both C and C++, and each variable
 * is used by one macro alone. It exits with the number of arguments that were evaluated. */
#define PROF_CHANNEL "engine"
#include <proflua.h>

static int evaluations;

static const char *evaluated(void) {
    evaluations++;
    return "text";
}

static void zones(int is_early, const char *name, const char *text, long value) {
    char buffer[] = "buffer";
    // clang-format off
    PROF_FUNCTION(); PROF_ZONE("one"); PROF_ZONE_IN("net", "two"); PROF_ZONE_NAMED(buffer);
    // clang-format on
    {
        PROF_ZONE("nested");
        PROF_ZONE_NAMED(evaluated());
    }
    PROF_BEGIN("a");
    if (is_early)
        PROF_END();
    else
        PROF_NEXT("b");
    PROF_BEGIN_IN("net", "c");
    PROF_BEGIN_NAMED(name);
    PROF_TEXT(text);
    PROF_TEXT(evaluated());
    PROF_VALUE(value);
    for (int open = is_early ? 2 : 3; open; open--) PROF_END();
}

static void events(const char *thread, const char *set, const void *block, unsigned size,
                   float level, const char *words, const char *place) {
    PROF_THREAD_NAME(thread);
    PROF_FRAME();
    PROF_FRAME_MARK(set);
    PROF_FRAME_BEGIN("audio");
    PROF_FRAME_END("audio");
    PROF_ALLOC(block, size);
    PROF_FREE(&evaluations);
    PROF_COUNTER(evaluated(), level);
    PROF_MESSAGE("log", words);
    PROF_BOOKMARK(place);
}

int main(void) {
    zones(0, "name", "text", 1);
    events("thread", "set", &evaluations, 4, 1, "words", "place");
    uint32_t queue = prof_gpu_queue("api", "device", "queue", 1, 64);
    prof_gpu_resolve(prof_gpu_submit(queue, "draw", PROF_GPU_RANGE, NULL), 0, 1);
    return evaluations;
}

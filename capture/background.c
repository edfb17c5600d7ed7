/* The writer thread's life. */
#include "capture/background.h"

#include "capture/platform/process.h"
#include "capture/thread.h"

#include <signal.h>
#include <stdlib.h>

#define FINISHED UINT32_MAX
#define LONELINESS_CHECK_NS (250 * MILLISECOND)

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define IS_INSTRUMENTED
#endif
#endif

/* If a program is built with ThreadSanitizer and this library is not, the sanitizer sees the
 * writer's calls to the C library, but not the atomics that order them. */
void AnnotateIgnoreReadsBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreReadsEnd(const char *file, int line) __attribute__((weak));

static void hide_from_sanitizer(bool hidden) {
#if defined(__SANITIZE_THREAD__) || defined(IS_INSTRUMENTED)
    (void)hidden;
#else
    if (AnnotateIgnoreReadsBegin && AnnotateIgnoreReadsEnd)
        (hidden ? AnnotateIgnoreReadsBegin : AnnotateIgnoreReadsEnd)(__FILE__, __LINE__);
#endif
}

static void answer(struct background *background, uint32_t count) {
    atomic_store(&background->answered, count);
    platform_wake(&background->answered);
}

static void *exit_process(void *unused) {
    (void)unused;
    exit(EXIT_SUCCESS);
}

/* A process ends with its last thread, and the writer must not keep it alive. Exit handlers may
 * record, so they run on another thread while this one drains. False if there is none to be had. */
static bool start_exit(void) {
    pthread_t thread;
    return !pthread_create(&thread, NULL, exit_process, NULL) && !pthread_detach(thread);
}

/* Returns whether it is left to this thread to end the process. */
static bool drain_until_closed(struct background *background) {
    struct drainer *drainer = &background->drainer;
    int64_t checked_ns = platform_monotonic_ns();
    for (uint32_t answered = 0; !drainer->writer.failure;) {
        uint32_t asked = atomic_load(&background->asked);
        if (atomic_load(&background->must_close)) break;
        int64_t pause_ns = drainer_pass(drainer);
        if (asked != answered) {
            drainer_flush(drainer);
            answer(background, answered = asked);
        }
        int64_t now = platform_monotonic_ns();
        if (now - checked_ns > LONELINESS_CHECK_NS) {
            checked_ns = now;
            if (platform_is_last_thread() && !start_exit()) return true;
        }
        platform_wait(&background->asked, asked, pause_ns);
    }
    return false;
}

static void *run(void *argument) {
    struct background *background = argument;
    struct drainer *drainer = &background->drainer;
    thread_hide(true);
    hide_from_sanitizer(true);
    pthread_setname_np(pthread_self(), "proflua");
    drainer_open(drainer, file_sink(&background->file), &background->origin);
    drainer_add(drainer, background->mapping, platform_pid(), false);
    bool is_alone = drain_until_closed(background);

    int failure = drainer_close(drainer), late_failure = file_close(&background->file);
    mapping_abandon(background->mapping->header, WRITER_ENDED);
    if (failure || late_failure)
        platform_warn("%s: %s: recording has stopped, and what was written until now can be read",
                      background->file.path, platform_error_text(failure ? failure : late_failure));
    hide_from_sanitizer(false);
    answer(background, FINISHED); /* from here on `background` may be unmapped */
    if (is_alone) exit(EXIT_SUCCESS);
    return NULL;
}

int background_start(struct background *background, const struct mapping *mapping,
                     const uint8_t run_id[16]) {
    background->mapping = mapping;
    background->origin = drainer_origin(run_id);
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, run, background);
    if (!failure) pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return failure;
}

void background_flush(struct background *background, bool close, int64_t patience_ns) {
    if (close) atomic_store(&background->must_close, true);
    uint32_t request = atomic_fetch_add(&background->asked, 1) + 1, answered;
    platform_wake(&background->asked);
    int64_t start_ns = platform_monotonic_ns();
    while ((answered = atomic_load(&background->answered)) < (close ? FINISHED : request) &&
           (!patience_ns || platform_monotonic_ns() - start_ns < patience_ns))
        platform_wait(&background->answered, answered, 100 * MILLISECOND);
}

/* Looks for traces that the client leaves on its host, and makes the client's life hard. */
#include "scenarios.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>

static int count_entries(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder)) count++;
    if (folder) closedir(folder);
    return count;
}

static int count_handlers(void) {
    int count = 0;
    for (int number = 1; number < SIGRTMIN; number++) {
        struct sigaction action;
        count += !sigaction(number, NULL, &action) && action.sa_handler != SIG_DFL &&
                 action.sa_handler != SIG_IGN;
    }
    return count;
}

static int evaluations;

static const char *evaluated(void) {
    evaluations++;
    return "text";
}

static void use_everything(void) {
    PROF_THREAD_NAME("polite");
    PROF_ZONE("zone");
    PROF_ZONE_NAMED(evaluated());
    PROF_TEXT(evaluated());
    PROF_VALUE(1);
    PROF_FRAME();
    PROF_ALLOC(0x100, 8);
    PROF_FREE(0x100);
    PROF_COUNTER(evaluated(), 1);
    PROF_MESSAGE("log", evaluated());
    PROF_BOOKMARK(evaluated());
}

/* With "quiet" it leaves the client alone, which shows what the process has without it. */
static void census(void) {
    if (strcmp(words[0], "quiet") != 0) {
        use_everything();
        prof_gpu_submit(prof_gpu_queue("api", "device", "queue", 1, 64), "x", PROF_GPU_RANGE, NULL);
        prof_flush();
    }
    printf("%d %d %d %d\n", count_entries("/proc/self/task") - 2, count_entries("/proc/self/fd"),
           count_handlers(), evaluations);
}

static void *keep_errno_here(void *unused) {
    errno = EDOM;
    for (int i = 0; i < 5000; i++) use_everything();
    prof_flush();
    REQUIRE(errno == EDOM);
    return unused;
}

/* Takes the capture's path. */
static void keeps_errno(void) {
    errno = EDOM;
    REQUIRE(prof_start("no such folder/run.pcap") == ENOENT);
    REQUIRE(!prof_start(words[0]));
    REQUIRE(prof_start(words[0]) == EALREADY);
    REQUIRE(!prof_gpu_queue("api", "device", "queue", 0, 64));
    REQUIRE(errno == EDOM);
    pthread_join(start_thread(keep_errno_here, NULL), NULL);
    errno = EDOM;
    prof_stop();
    REQUIRE(errno == EDOM);
}

static void busy(void) {
    record_zones(1000);
    prof_flush();
    record_zones(300000);
    puts("done");
}

/* Its own files then take the numbers that were the client's. */
static void closes_descriptors(void) {
    record_zones(10);
    prof_flush();
    for (int descriptor = 3; descriptor < 256; descriptor++) close(descriptor);
    for (int i = 0; i < 8; i++) REQUIRE(open("own.txt", O_WRONLY | O_CREAT | O_APPEND, 0600) > 0);
    record_zones(10);
    prof_flush();
    for (int descriptor = 3; descriptor < 3 + 8; descriptor++)
        REQUIRE(write(descriptor, "x", 1) == 1);
}

/* A signal that every thread of the program blocks must wait for it. */
static void awaits_signal(void) {
    record_zones(1);
    prof_flush();
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
    kill(getpid(), SIGUSR1);
    prof_flush();
    int number;
    REQUIRE(!sigwait(&only, &number));
}

MAIN(SCENARIO(census), SCENARIO(keeps_errno), SCENARIO(busy), SCENARIO(closes_descriptors),
     SCENARIO(awaits_signal))

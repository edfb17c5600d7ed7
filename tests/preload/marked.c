/* A program with a static client and marks of its own, which the hooks must get along with. */
#include "plain.h"

#include <fcntl.h>
#include <proflua.h>
#include <signal.h>
#include <sys/time.h>

static int sink;
static volatile sig_atomic_t signal_count;

static void write_in_handler(int number) {
    signal_count += write(sink, &number, 1) == 1;
}

static void storm(void) {
    sink = open("/dev/null", O_WRONLY);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = write_in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    int rounds = 0;
    for (; signal_count < 1000; rounds++) {
        PROF_ZONE("round");
        for (int i = 0; i < 100; i++) {
            PROF_ZONE("inner");
        }
        void *volatile block = malloc(70001);
        free(block);
        EXPECT(write(sink, "ab", 2) == 2);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%d\n", rounds);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *wait_marked(void *unused) {
    PROF_LOCK_WAIT("queue", &mutex);
    pthread_mutex_lock(&mutex);
    PROF_LOCK_ACQUIRED("queue", &mutex);
    PROF_LOCK_RELEASED("queue", &mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void lock(void) {
    pthread_mutex_lock(&mutex);
    PROF_LOCK_ACQUIRED("queue", &mutex);
    pthread_t thread = start(wait_marked, NULL);
    /* glibc makes it 2 before a waiter sleeps. */
    while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) != 2) usleep(1000);
    PROF_LOCK_RELEASED("queue", &mutex);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
}

int main(int count, char **words) {
    SCENARIO(storm);
    SCENARIO(lock);
    return 2;
}

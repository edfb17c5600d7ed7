/* Makes threads wait for locks, in an order that doesn't depend on timing. */
#include "plain.h"

#include <stdint.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;

/* Starts a thread, and returns once it sleeps on a word within the lock. */
static _Atomic pid_t waiter;

static pthread_t start_waiter(void *(*body)(void *), const void *lock) {
    waiter = 0;
    pthread_t thread = start(body, NULL);
    for (size_t offset = SIZE_MAX; offset >= sizeof mutex; usleep(1000)) {
        char text[64];
        snprintf(text, sizeof text, "/proc/self/task/%d/syscall", waiter);
        FILE *file = waiter ? fopen(text, "r") : NULL;
        if (!file) continue;
        const char *word = fgets(text, sizeof text, file) ? strchr(text, ' ') : NULL;
        if (word) offset = strtoul(word, NULL, 16) - (size_t)lock;
        fclose(file);
    }
    return thread;
}

static void *queue_up(void *unused) {
    waiter = gettid();
    errno = EDOM;
    pthread_mutex_lock(&mutex); /* the wait */
    pthread_mutex_unlock(&mutex);
    EXPECT(errno == EDOM);
    return unused;
}

static void convoy(void) {
    pthread_t threads[3];
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < 3; i++) threads[i] = start_waiter(queue_up, &mutex);
    usleep(200000);
    pthread_mutex_unlock(&mutex); /* the holder */
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void *read_along(void *unused) {
    waiter = gettid();
    pthread_rwlock_rdlock(&rwlock);
    pthread_rwlock_unlock(&rwlock);
    return unused;
}

static void *give_up(void *unused) {
    struct timespec past = {0};
    EXPECT(pthread_mutex_timedlock(&mutex, &past) == ETIMEDOUT);
    EXPECT(pthread_mutex_clocklock(&mutex, CLOCK_MONOTONIC, &past) == ETIMEDOUT);
    EXPECT(pthread_rwlock_timedrdlock(&rwlock, &past) == ETIMEDOUT);
    EXPECT(pthread_rwlock_clockrdlock(&rwlock, CLOCK_MONOTONIC, &past) == ETIMEDOUT);
    EXPECT(pthread_rwlock_timedwrlock(&rwlock, &past) == ETIMEDOUT);
    EXPECT(pthread_rwlock_clockwrlock(&rwlock, CLOCK_MONOTONIC, &past) == ETIMEDOUT);
    return unused;
}

static void forms(void) {
    pthread_mutex_lock(&mutex);
    pthread_rwlock_wrlock(&rwlock);
    pthread_join(start(give_up, NULL), NULL);
    pthread_t reader = start_waiter(read_along, &rwlock);
    pthread_rwlock_unlock(&rwlock);
    pthread_join(reader, NULL);
}

static void *die_holding(void *lock) {
    pthread_mutex_lock(lock);
    return NULL;
}

static void kinds(void) {
    pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP, robust,
                    recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    EXPECT(pthread_mutex_unlock(&checked) == EPERM);
    EXPECT(!pthread_mutex_lock(&checked) && pthread_mutex_lock(&checked) == EDEADLK);
    EXPECT(!pthread_mutex_lock(&recursive) && !pthread_mutex_lock(&recursive));
    EXPECT(!pthread_mutex_unlock(&recursive) && !pthread_mutex_unlock(&recursive));
    EXPECT(pthread_mutex_unlock(&recursive) == EPERM);

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_join(start(die_holding, &robust), NULL);
    EXPECT(pthread_mutex_lock(&robust) == EOWNERDEAD && !pthread_mutex_unlock(&robust));
    for (int i = 0; i < 2; i++) EXPECT(pthread_mutex_lock(&robust) == ENOTRECOVERABLE);

    struct timespec past = {0};
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    EXPECT(pthread_mutex_clocklock(&mutex, CLOCK_PROCESS_CPUTIME_ID, &past) == EINVAL);
    EXPECT(pthread_cond_timedwait(&condition, &checked, &past) == ETIMEDOUT);
}

static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static bool is_ready;

static void *announce(void *unused) {
    waiter = gettid();
    pthread_mutex_lock(&mutex);
    is_ready = true;
    pthread_mutex_unlock(&mutex);
    pthread_cond_signal(&changed);
    return unused;
}

static void condition(void) {
    pthread_mutex_lock(&mutex);
    pthread_t thread = start_waiter(announce, &mutex);
    while (!is_ready) pthread_cond_wait(&changed, &mutex); /* the condition */
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
}

int main(int count, char **words) {
    SCENARIO(convoy);
    SCENARIO(forms);
    SCENARIO(kinds);
    SCENARIO(condition);
    return 2;
}

/* The wrappers for pthread's locks. It exits with 0 if each returned what pthread does. */
#include <proflua/locks.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define EXPECT(call, result) ((call) == (result) ? (void)0 : fail(__LINE__))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, robust;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static const struct timespec past = {1, 0};
static int turn;

static void fail(int line) {
    fprintf(stderr, "wrong result at line %d\n", line);
    exit(1);
}

static void *fail_to_lock(void *unused) {
    EXPECT(PROF_MUTEX_TRYLOCK("mutex", &mutex), EBUSY);
    EXPECT(PROF_MUTEX_TIMEDLOCK("mutex", &mutex, &past), ETIMEDOUT); /* gives up */
    EXPECT(PROF_RWLOCK_TRYWRLOCK("table", &table), EBUSY);
    EXPECT(PROF_RWLOCK_TIMEDWRLOCK("table", &table, &past), ETIMEDOUT);
    EXPECT(PROF_RWLOCK_TRYRDLOCK("table", &table), 0);
    EXPECT(PROF_RWLOCK_UNLOCK(&table), 0);
    EXPECT(PROF_RWLOCK_TIMEDRDLOCK("table", &table, &past), 0);
    EXPECT(PROF_RWLOCK_UNLOCK(&table), 0);
    return unused;
}

static void *take_turn(void *unused) {
    EXPECT(PROF_MUTEX_LOCK("turns", &mutex), 0);
    turn = 1;
    pthread_cond_signal(&changed);
    EXPECT(PROF_MUTEX_UNLOCK(&mutex), 0);
    return unused;
}

static void *die_holding(void *unused) {
    pthread_mutex_lock(&robust);
    return unused;
}

static void run(void *(*body)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, body, NULL);
    pthread_join(thread, NULL);
}

int main(void) {
    pthread_mutex_t *next[] = {&mutex, NULL}, **cursor = next;
    EXPECT(PROF_MUTEX_LOCK("mutex", *cursor++), 0); /* holds */
    EXPECT(cursor - next, 1);
    EXPECT(PROF_RWLOCK_RDLOCK("table", &table), 0);
    run(fail_to_lock);
    PROF_RWLOCK_UNLOCK(&table);
    PROF_RWLOCK_WRLOCK("table", &table);
    PROF_RWLOCK_UNLOCK(&table);
    EXPECT(PROF_COND_TIMEDWAIT("mutex", &changed, &mutex, &past), ETIMEDOUT);

    pthread_t thread;
    pthread_create(&thread, NULL, take_turn, NULL);
    while (!turn) EXPECT(PROF_COND_WAIT("turns", &changed, &mutex), 0);
    EXPECT(PROF_MUTEX_UNLOCK(&mutex), 0);
    pthread_join(thread, NULL);

#ifndef WATCHED_FOR_RACES /* the sanitizer takes an owner's death for a misuse */
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &kind);
    run(die_holding);
    EXPECT(PROF_MUTEX_LOCK("robust", &robust), EOWNERDEAD);
    pthread_mutex_consistent(&robust);
    EXPECT(PROF_MUTEX_UNLOCK(&robust), 0);
#endif
    return 0;
}

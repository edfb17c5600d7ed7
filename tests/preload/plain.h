/* What the programs that are recorded by preloading share. */
#ifndef TESTS_PRELOAD_PLAIN_H
#define TESTS_PRELOAD_PLAIN_H

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static inline void expect(bool holds, const char *text, int line) {
    if (holds) return;
    fprintf(stderr, "line %d: expected %s\n", line, text);
    _exit(1);
}

static inline pthread_t start(void *(*body)(void *), void *argument) {
    pthread_t thread;
    EXPECT(!pthread_create(&thread, NULL, body, argument));
    return thread;
}

static inline void reap(pid_t child) {
    int status;
    EXPECT(waitpid(child, &status, 0) == child && !status);
}

/* In main, runs the function that the first word names. */
#define SCENARIO(name)                                                                             \
    if (count > 1 && !strcmp(words[1], #name)) return name(), 0

#endif

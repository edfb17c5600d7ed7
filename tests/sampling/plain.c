/* A program that knows nothing of proflua. It runs the scenario that its first word names. */
#include "tests/programs/burn.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

/* Keeps its frame: it is neither inlined, nor merged with its like, nor left by a jump. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FRAME(head, body)                                                                          \
    __attribute__((noinline)) head {                                                               \
        body;                                                                                      \
        __asm__ volatile("" ::"i"(__LINE__) : "memory");                                           \
    }
// NOLINTEND(bugprone-macro-parentheses)

FRAME(void heavy(void), burn(30))
FRAME(void light(void), burn(10))
FRAME(void inner(void), (heavy(), light()))
FRAME(void outer(void), for (int i = 0; i < 6; i++) inner())
FRAME(void descend(int depth), depth ? descend(depth - 1) : burn(40))
FRAME(void in_child(void), burn(40))
FRAME(void in_thread(void), burn(40))
FRAME(void on_signal(int number), burn(number ? 40 : 0))
FRAME(void signalled(void), raise(SIGUSR1))
FRAME(void allocate(void), void *volatile block = malloc(1); free(block))

/* Its size is known only at run time, so its caller is found through a saved register. */
FRAME(void wide(size_t size), char room[size | 1]; memset(room, 1, size);
      __asm__ volatile("" ::"r"(room)
                       : "memory");
      burn(40))

static void *work(void *name) {
    pthread_setname_np(pthread_self(), name);
    in_thread();
    return NULL;
}

static int family(char *program) {
    pthread_t threads[2];
    pthread_create(&threads[0], NULL, work, "left");
    pthread_create(&threads[1], NULL, work, "right");
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    if (!fork()) {
        in_child();
        execl(program, program, "deep", "3", NULL);
        _exit(1);
    }
    int status;
    return wait(&status) < 0 || status;
}

static void *replace(void *program) {
    execl(program, program, "deep", "3", NULL);
    return NULL;
}

/* A stopped child stays so until it is continued, and its parent is told of each change. */
static int stops(void) {
    pid_t child = fork();
    if (!child) {
        raise(SIGSTOP);
        _exit(7);
    }
    int status;
    if (waitpid(child, &status, WUNTRACED) < 0 || !WIFSTOPPED(status)) return 1;
    usleep(50000);
    if (waitpid(child, &status, WNOHANG)) return 2;
    kill(child, SIGCONT);
    return waitpid(child, &status, 0) < 0 || WEXITSTATUS(status) != 7 ? 3 : 0;
}

/* The kernel never restarts epoll_wait by itself, and nothing here has a handler. */
static int waits(void) {
    int poller = epoll_create1(0);
    struct epoll_event event;
    if (!fork()) _exit(usleep(20000));
    for (int i = 0; i < 100; i++) {
        if (epoll_wait(poller, &event, 1, 1)) return 1;
        burn(i % 2);
    }
    return 0;
}

FRAME(void in_kernel(void), static char zeros[1 << 20]; int file = open("/dev/zero", O_RDONLY);
      for (long until = thread_cpu_us() + 200000;
           thread_cpu_us() < until && read(file, zeros, sizeof zeros) > 0;) continue)

static void churn(void) {
    for (long until = thread_cpu_us() + 40000; thread_cpu_us() < until;)
        for (int i = 0; i < 1000; i++) allocate();
}

/* Its parent is the recorder, whose buffers so fill. */
static void overflow(void) {
    kill(getppid(), SIGSTOP);
    burn(400);
    kill(getppid(), SIGCONT);
}

int main(int count, char **words) {
    const char *name = count > 1 ? words[1] : "";
    int number = count > 2 ? (int)strtol(words[2], NULL, 10) : 0;
    pthread_t thread;
    if (!strcmp(name, "family")) return family(words[0]);
    if (!strcmp(name, "stops")) return stops();
    if (!strcmp(name, "waits")) return waits();
    if (!strcmp(name, "shares")) outer();
    if (!strcmp(name, "deep")) descend(number);
    if (!strcmp(name, "wide")) wide((size_t)number);
    if (!strcmp(name, "churn")) churn();
    if (!strcmp(name, "kernel")) in_kernel();
    if (!strcmp(name, "overflow")) overflow();
    if (!strcmp(name, "handler") && signal(SIGUSR1, on_signal) != SIG_ERR) signalled();
    if (!strcmp(name, "replace") && !pthread_create(&thread, NULL, replace, words[0])) pause();
    if (!strcmp(name, "killed")) burn(20), raise(number);
    if (!strcmp(name, "exits")) return burn(20), number;
    return 0;
}

/* Runs a command, and prints its wall time and CPU time in nanoseconds and its peak memory in
 * bytes. The CPU time includes every process that it waited for. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double to_ns(struct timeval time) {
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

int main(int count, char **words) {
    if (count < 2) return 2;
    double start = now_ns();
    pid_t child = fork();
    if (!child) {
        execvp(words[1], words + 1);
        perror(words[1]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) return 2;
    printf("wall %f\ncpu %f\nmemory %ld\n", now_ns() - start,
           to_ns(usage.ru_utime) + to_ns(usage.ru_stime), usage.ru_maxrss * 1024);
    return status != 0;
}

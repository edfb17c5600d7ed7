/* Both ways of starting find the program, and fail, alike. */
#include "capture/recorder/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int redirect(posix_spawn_file_actions_t *actions, int log) {
    int failure = posix_spawn_file_actions_adddup2(actions, log, STDOUT_FILENO);
    if (!failure) failure = posix_spawn_file_actions_adddup2(actions, log, STDERR_FILENO);
    return failure
               ? failure
               : posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
}

int launch_program(const struct launch *launch, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_t attributes;
    int failure = launch->log ? redirect(&actions, launch->log) : 0;
    if (!failure) failure = posix_spawnattr_init(&attributes);
    if (!failure) {
        posix_spawnattr_setsigmask(&attributes, launch->mask);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
        failure = posix_spawnp(child, launch->command[0], &actions, &attributes, launch->command,
                               launch->environment);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* Not execvpe, which gives a file that is no program to the shell, as posix_spawnp does not. */
static int execute(const struct launch *launch) {
    const char *name = launch->command[0], *folders = getenv("PATH");
    if (!*name || strchr(name, '/')) {
        execve(name, launch->command, launch->environment);
        return errno;
    }
    int failure = ENOENT;
    for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
        int length = (int)strcspn(folder, ":");
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%.*s%s%s", length, folder, length ? "/" : "", name) <
            PATH_MAX) {
            execve(path, launch->command, launch->environment);
            if (errno != ENOENT && errno != ENOTDIR && (failure = errno) != EACCES) return failure;
        }
        if (!*(folder += length)) return failure;
    }
}

static int become_program(const struct launch *launch) {
    if (launch->log) {
        int nothing = open("/dev/null", O_RDONLY);
        if (nothing < 0 || dup2(launch->log, STDOUT_FILENO) < 0 ||
            dup2(launch->log, STDERR_FILENO) < 0 || dup2(nothing, STDIN_FILENO) < 0)
            return errno;
        if (nothing > STDERR_FILENO) close(nothing);
    }
    sigprocmask(SIG_SETMASK, launch->mask, NULL);
    return execute(launch);
}

int launch_held(const struct launch *launch, pid_t *child, int *gate) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return errno;
    *child = fork();
    int failure = *child < 0 ? errno : 0;
    if (!*child) {
        close(ends[0]);
        char go;
        if (TEMP_FAILURE_RETRY(read(ends[1], &go, 1)) == 1) failure = become_program(launch);
        send(ends[1], &failure, sizeof failure, MSG_NOSIGNAL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    if (failure) close(ends[0]);
    *gate = ends[0];
    return failure;
}

void launch_release(int gate) {
    send(gate, "", 1, MSG_NOSIGNAL);
}

int launch_outcome(int gate) {
    int failure;
    if (TEMP_FAILURE_RETRY(read(gate, &failure, sizeof failure)) != sizeof failure) failure = 0;
    close(gate);
    return failure;
}

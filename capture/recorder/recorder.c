/* Starts the program, takes the mappings that its processes hand over, and drains them until it
 * ends. The mappings outlive their processes, so no way of dying loses a published event. */
#include "capture/recorder/recorder.h"

#include "capture/platform/file.h"
#include "capture/platform/handover.h"
#include "capture/platform/pages.h"
#include "capture/writer/drainer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

struct recorder {
    const struct record_request *request;
    struct capture_file file;
    struct drainer_origin origin;
    struct drainer drainer;
    bool is_writing;
    int listener, signals;
    char address[RECORDER_ADDRESS_SIZE];
    struct buffer connections; /* int: accepted, and their message still to come */
    pid_t child;
    struct recording *result;
};

static void adopt(struct recorder *recorder, int file, int32_t pid) {
    size_t size;
    struct mapping_header *header = pages_attach(file, &size);
    close(file);
    if (!header) return;
    uint64_t buffer_bytes = size >= sizeof *header ? header->buffer_bytes : 0;
    if (buffer_bytes < LEAST_BUFFER_BYTES || buffer_bytes > MOST_BUFFER_BYTES ||
        header->abi != CLIENT_ABI || mapping_size(buffer_bytes) != size) {
        if (size >= sizeof *header) mapping_abandon(header, WRITER_GAVE_UP);
        recorder->result->foreign_count++;
        pages_free(header, size);
        return;
    }
    if (!recorder->is_writing) {
        drainer_open(&recorder->drainer, file_sink(&recorder->file), &recorder->origin);
        recorder->drainer.awaited_pid = recorder->child;
        recorder->drainer.before_close = recorder->request->before_close;
        recorder->is_writing = true;
    }
    struct mapping mapping = mapping_view(header, buffer_bytes);
    drainer_add(&recorder->drainer, &mapping, pid, true);
}

static void take_mappings(struct recorder *recorder) {
    for (int connection; (connection = handover_accept(recorder->listener)) >= 0;) {
        if (!buffer_append(&recorder->connections, &connection, sizeof connection))
            close(connection);
        if (BUFFER_COUNT(&recorder->connections, int) >= 256) break; /* descriptors are limited */
    }
    size_t kept = 0;
    BUFFER_EACH(&recorder->connections, int, connection) {
        int file;
        int32_t pid;
        enum handover_result result = handover_receive(*connection, recorder->address, &file, &pid);
        if (result == HANDOVER_DONE) adopt(recorder, file, pid);
        if (result == HANDOVER_NOT_YET)
            BUFFER_ITEMS(&recorder->connections, int)[kept++] = *connection;
        else
            close(*connection);
    }
    recorder->connections.size = kept * sizeof(int);
}

/* The terminal signals the whole group, the program included. Anything else was meant for it. */
static void pass_signals_on(struct recorder *recorder) {
    struct signalfd_siginfo signal;
    while (read(recorder->signals, &signal, sizeof signal) == sizeof signal) {
        int number = (int)signal.ssi_signo;
        if (number == SIGCHLD || signal.ssi_pid == (uint32_t)recorder->child ||
            signal.ssi_pid == (uint32_t)getpid())
            continue;
        if (signal.ssi_code <= 0) kill(recorder->child, number);
        if (number != SIGUSR1 && number != SIGUSR2) recorder->result->interruption = number;
    }
}

static bool has_waiting_connection(const struct recorder *recorder) {
    return poll(&(struct pollfd){.fd = recorder->listener, .events = POLLIN}, 1, 0) > 0;
}

static void drain_until_exit(struct recorder *recorder) {
    int *status = &recorder->result->wait_status;
    for (bool has_ended = false; !has_ended;) {
        int64_t pause_ns = recorder->is_writing ? drainer_pass(&recorder->drainer) : SECOND / 2;
        if (recorder->connections.size) pause_ns = min_int(pause_ns, 100 * MICROSECOND);
        struct pollfd waits[] = {{.fd = recorder->listener, .events = POLLIN},
                                 {.fd = recorder->signals, .events = POLLIN}};
        ppoll(waits, COUNT_OF(waits), &(struct timespec){0, pause_ns}, NULL);
        if (waits[1].revents) {
            pass_signals_on(recorder);
            has_ended = waitpid(recorder->child, status, WNOHANG) != 0;
        }
        if (waits[0].revents || recorder->connections.size) take_mappings(recorder);
    }
    for (int round = 0; round < 64 && (!round || has_waiting_connection(recorder)); round++)
        take_mappings(recorder);
    if (recorder->is_writing)
        drainer_bury(&recorder->drainer, recorder->child,
                     WIFSIGNALED(*status) ? WTERMSIG(*status) : 0);
}

static int redirect(posix_spawn_file_actions_t *actions, int log) {
    int failure = posix_spawn_file_actions_adddup2(actions, log, STDOUT_FILENO);
    if (!failure) failure = posix_spawn_file_actions_adddup2(actions, log, STDERR_FILENO);
    return failure
               ? failure
               : posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
}

/* Ours, with the additions in place of any of the same name. NULL when out of memory. */
static char **make_environment(char *const *additions) {
    struct buffer list = {0};
    for (char *const *added = additions; *added; added++)
        buffer_append(&list, added, sizeof *added);
    for (char **own = environ; *own; own++) {
        char *const *added = additions;
        while (*added && strncmp(*added, *own, strcspn(*added, "=") + 1) != 0) added++;
        if (!*added) buffer_append(&list, own, sizeof *own);
    }
    if (buffer_append(&list, &(char *){NULL}, sizeof(char *)) && !list.failed)
        return BUFFER_ITEMS(&list, char *);
    buffer_free(&list);
    return NULL;
}

static int spawn(struct recorder *recorder, const sigset_t *mask, struct error *error) {
    char *const *command = recorder->request->command;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_t attributes;
    int failure = setenv(RECORDER_VARIABLE, recorder->address, 1) ? errno : 0;
    if (!failure && recorder->request->log) failure = redirect(&actions, recorder->request->log);
    if (!failure) failure = posix_spawnattr_init(&attributes);
    if (!failure) {
        posix_spawnattr_setsigmask(&attributes, mask);
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
        uint8_t run_id[16];
        platform_random_id(run_id);
        recorder->origin = drainer_origin(run_id);
        char **environment = make_environment(recorder->request->environment);
        failure = environment ? posix_spawnp(&recorder->child, command[0], &actions, &attributes,
                                             command, environment)
                              : ENOMEM;
        free(environment);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    unsetenv(RECORDER_VARIABLE);
    if (!failure) return 0;
    bool is_local = failure == ENOENT && !strchr(command[0], '/') && !access(command[0], X_OK);
    error_format(error, "can't run %s: %s%s%s", command[0], strerror(failure),
                 is_local ? "; for the one in this folder write ./" : "",
                 is_local ? command[0] : "");
    return failure == ENOENT ? RECORD_NOT_FOUND : RECORD_CANNOT_RUN;
}

static int finish(struct recorder *recorder, struct error *error) {
    if (!recorder->is_writing) {
        file_abandon(&recorder->file);
        return 0;
    }
    struct drainer *drainer = &recorder->drainer;
    recorder->result->process_count = drainer->process_count;
    recorder->result->left_running = drainer_living(drainer);
    int failure = drainer_close(drainer), late_failure = file_close(&recorder->file);
    recorder->result->bytes = drainer->writer.offset;
    if (!failure && !late_failure) return 0;
    error_format(error, "%s: %s: the capture holds only what was written until then",
                 recorder->file.path, strerror(failure ? failure : late_failure));
    return RECORD_FAILED;
}

int recorder_run(const struct record_request *request, struct recording *result,
                 struct error *error) {
    *result = (struct recording){0};
    const char *output = request->output;
    struct recorder recorder = {.request = request, .result = result};
    int failure = file_open(&recorder.file, output, false);
    if (failure) {
        error_format(error, "can't record to %s: %s", output,
                     failure == EBUSY ? "another process is recording to it" : strerror(failure));
        return RECORD_FAILED;
    }
    static const int taken[] = {SIGCHLD, SIGINT,  SIGTERM, SIGHUP, SIGQUIT,
                                SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ};
    sigset_t mask, previous;
    sigemptyset(&mask);
    for (size_t i = 0; i < COUNT_OF(taken); i++) sigaddset(&mask, taken[i]);
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, the program's status would be lost */
    sigprocmask(SIG_BLOCK, &mask, &previous);
    recorder.signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
    recorder.listener = handover_listen(recorder.address);

    int code = RECORD_FAILED;
    if (recorder.signals < 0 || recorder.listener < 0)
        error_format(error, "can't listen for the program's processes: %s", strerror(errno));
    else
        code = spawn(&recorder, &previous, error);
    if (!code) drain_until_exit(&recorder);

    if (recorder.listener >= 0) close(recorder.listener);
    if (recorder.signals >= 0) close(recorder.signals);
    BUFFER_EACH(&recorder.connections, int, connection) close(*connection);
    buffer_free(&recorder.connections);
    int closing_code = finish(&recorder, error);
    return code ? code : closing_code;
}

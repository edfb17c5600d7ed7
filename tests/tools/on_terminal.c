/* Runs a program on a pseudo-terminal, and plays its user from steps on standard input.
 *
 * usage: on_terminal COLUMNS PROGRAM [ARGUMENTS...]
 *
 *   send TEXT      types it; %XX is any byte
 *   expect TEXT    waits until the program writes it, after what the last step matched
 *   reading        waits until the program sleeps with the terminal in raw mode, as a line editor
 *                  does. Keys sent sooner could be echoed, and a Ctrl-C could miss its read.
 *
 * Then it waits for the program's end. It copies all that the program wrote to standard output,
 * and exits as the program did, with 128 more for a signal; or with 125 if a step was never met. */
#include "format/buffer.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30, POLL_MILLISECONDS = 2, EXIT_UNMET = 125 };

static struct buffer screen;
static size_t matched; /* how much of the screen earlier steps used */
static int terminal;
static pid_t child;
static time_t deadline;

static _Noreturn void give_up(const char *step) {
    fprintf(stderr, "on_terminal: never met: %s\n", step);
    if (child > 0 && !kill(child, SIGKILL)) waitpid(child, NULL, 0);
    exit(EXIT_UNMET);
}

/* Takes what the program writes within a moment. False once it has closed the terminal. */
static bool watch(const char *step) {
    if (time(NULL) > deadline) give_up(step);
    if (poll(&(struct pollfd){.fd = terminal, .events = POLLIN}, 1, POLL_MILLISECONDS) <= 0)
        return true;
    char bytes[4096];
    ssize_t count = read(terminal, bytes, sizeof bytes);
    if (count <= 0) return false;
    fwrite(bytes, 1, (size_t)count, stdout);
    return buffer_append(&screen, bytes, (size_t)count);
}

static struct span unescape(const char *text, char *room) {
    size_t length = 0;
    for (; *text; text++) {
        room[length++] = *text;
        if (*text != '%' || !text[1] || !text[2]) continue;
        room[length - 1] = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
        text += 2;
    }
    return (struct span){room, length};
}

static bool has_written(struct span text) {
    struct span all = buffer_span(&screen);
    const char *found = memmem(all.bytes + matched, all.length - matched, text.bytes, text.length);
    if (found) matched = (size_t)(found - all.bytes) + text.length;
    return found;
}

static bool is_reading(void) {
    struct termios modes;
    if (tcgetattr(terminal, &modes) || modes.c_lflag & ICANON) return false;
    char path[64], status[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", child);
    FILE *file = fopen(path, "r");
    if (!file) return false;
    const char *state = fgets(status, sizeof status, file) ? strrchr(status, ')') : NULL;
    fclose(file);
    return state && !strncmp(state, ") S", 3);
}

static void take_step(const char *step, char *room) {
    const char *space = strchr(step, ' ');
    struct span text = unescape(space ? space + 1 : "", room);
    if (!strncmp(step, "send ", 5)) {
        if (write(terminal, text.bytes, text.length) != (ssize_t)text.length) give_up(step);
        return;
    }
    bool is_expect = !strncmp(step, "expect ", 7);
    if (!is_expect && strcmp(step, "reading") != 0) give_up(step);
    while (!(is_expect ? has_written(text) : is_reading()))
        if (!watch(step)) give_up(step);
}

int main(int count, char **words) {
    if (count < 3) give_up("a width and a program");
    struct winsize size = {.ws_row = 50, .ws_col = (unsigned short)strtol(words[1], NULL, 10)};
    if ((child = forkpty(&terminal, NULL, NULL, &size)) < 0) give_up("a terminal");
    if (!child) {
        signal(SIGINT, SIG_DFL); /* a shell's background jobs ignore it */
        execvp(words[2], words + 2);
        _exit(127);
    }
    char step[4096], room[sizeof step];
    while (fgets(step, sizeof step, stdin)) {
        step[strcspn(step, "\n")] = '\0';
        deadline = time(NULL) + PATIENCE_SECONDS;
        take_step(step, room);
    }
    deadline = time(NULL) + PATIENCE_SECONDS;
    while (watch("the program's end")) continue;
    int status = 0;
    waitpid(child, &status, 0);
    buffer_free(&screen);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

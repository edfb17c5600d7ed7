/* Uses files in the current folder. */
#include "plain.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/uio.h>

static char bytes[100];

static void calls(void) {
    errno = EDOM;
    int file = open("a", O_RDWR | O_CREAT, 0600), ends[2];
    EXPECT(write(file, bytes, 11) == 11 && pwrite(file, bytes, 12, 11) == 12);
    EXPECT(writev(file, (struct iovec[]){{bytes, 6}, {bytes, 7}}, 2) == 13 && !fsync(file));
    int copy = dup(file);
    EXPECT(!close(file) && pread(copy, bytes, 100, 0) == 24 && !close(copy));
    EXPECT(!pipe(ends) && write(ends[1], bytes, 5) == 5 && read(ends[0], bytes, 5) == 5);
    EXPECT(errno == EDOM && open("missing", O_RDONLY) < 0 && errno == ENOENT && !unlink("a"));
    file = creat("b", 0600);
    EXPECT(read(file, bytes, 1) < 0 && errno == EBADF);
}

static void streams(void) {
    FILE *file = fopen("lines", "w");
    for (int i = 0; i < 10000; i++) fprintf(file, "%04d\n", i);
    EXPECT(freopen("lines", "r", file));
    while (getc_unlocked(file) != EOF)
        ;
    fclose(file);
    printf("left in the buffer");
}

static sigjmp_buf way_out;

static void jump_out(int number) {
    siglongjmp(way_out, number);
}

static void *read_for_ever(void *file) {
    while (read(*(int *)file, bytes, 1) == 1)
        ;
    return NULL;
}

static void interruptions(void) {
    struct sigaction action;
    EXPECT(signal(SIGUSR1, jump_out) == SIG_DFL && signal(SIGUSR1, jump_out) == jump_out);
    EXPECT(!sigaction(SIGUSR1, NULL, &action) && action.sa_handler == jump_out);
    if (!sigsetjmp(way_out, true)) raise(SIGUSR1);
    int zeros = open("/dev/zero", O_RDONLY);
    pthread_t thread = start(read_for_ever, &zeros);
    void *result;
    usleep(5000);
    EXPECT(!pthread_cancel(thread) && !pthread_join(thread, &result) && result == PTHREAD_CANCELED);
    close(creat("after", 0600));
}

int main(int count, char **words) {
    SCENARIO(calls);
    SCENARIO(streams);
    SCENARIO(interruptions);
    return 2;
}

/* The libraries can free what they keep, for memory checkers, but that pulls the ground from under
 * other threads and later exit handlers. So a copy of the process does it, and lists what it freed.
 */
#include "capture/preload/leftovers.h"

#include "format/base.h"

#include <sched.h>
#include <signal.h>
#include <stdio_ext.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

extern FILE *_IO_list_all __attribute__((weak));
void __libc_freeres(void) __attribute__((weak));
void free_cxx_pool(void) __asm__("_ZN9__gnu_cxx9__freeresEv") __attribute__((weak));

/* Another thread may have held a lock that the copy needs. */
enum { PATIENCE_SECONDS = 1 };

struct search {
    size_t count;
    void *blocks[1 << 16];
    _Alignas(16) char stack[1 << 20];
};

static struct search *search_in_copy;

bool leftovers_take(void *block) {
    struct search *search = search_in_copy;
    if (search && search->count < COUNT_OF(search->blocks)) search->blocks[search->count++] = block;
    return search;
}

static int free_in_copy(void *search) {
    prctl(PR_SET_DUMPABLE, 0);
    /* With no descriptors it can't write a stream's buffer a second time. */
    if (syscall(SYS_close_range, 0, ~0U, 0)) return 1;
    sigset_t only_alarm;
    sigemptyset(&only_alarm);
    sigaddset(&only_alarm, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only_alarm, NULL);
    alarm(PATIENCE_SECONDS);
    search_in_copy = search;
    /* The clean-up flushes, and a stream of fopencookie's would so run the program's code twice. */
    for (FILE *stream = &_IO_list_all ? _IO_list_all : NULL; stream; stream = stream->_chain)
        __fpurge(stream);
    if (free_cxx_pool) free_cxx_pool();
    if (__libc_freeres) __libc_freeres();
    return 0;
}

void leftovers_find(void (*found)(void *block)) {
    struct search *search = mmap(NULL, sizeof *search, PROT_READ | PROT_WRITE,
                                 MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (search == MAP_FAILED) return;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    char name[16] = "";
    bool is_renamed = !prctl(PR_GET_NAME, name) && !prctl(PR_SET_NAME, LEFTOVERS_THREAD_NAME);
    /* Unlike fork, this runs none of the program's handlers, and sends it no SIGCHLD. */
    pid_t copy = clone(free_in_copy, search->stack + sizeof search->stack, CLONE_UNTRACED, search);
    if (is_renamed) prctl(PR_SET_NAME, name);
    if (copy > 0) syscall(SYS_wait4, copy, NULL, __WCLONE, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    for (size_t i = 0; i < search->count; i++) found(search->blocks[i]);
    munmap(search, sizeof *search);
}

/* Compares the unwinder with the C library's backtrace(), in stacks of many shapes. The test builds
 * it in several ways, also as C++. Its arguments are two builds of plugin.c. */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif
#include "capture/platform/unwind.h"
#ifdef __cplusplus
}
#endif

#define APART __attribute__((noinline)) static
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { MOST = 64 };

static const char *shape;

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "%s: %s\n", shape, what);
    _exit(1);
}

/* Twice, so that the second walk is by remembered rules. Returns the modules' identities. */
APART uint64_t compare(void) {
    void *expected[2 * MOST];
    uintptr_t frames[MOST], first = (uintptr_t)__builtin_return_address(0);
    uint64_t identities = 0;
    size_t total = (size_t)backtrace(expected, 2 * MOST), skipped = 0;
    while (skipped < total && (uintptr_t)expected[skipped] != first) skipped++;
    for (int round = 0; round < 2; round++) {
        size_t count = unwind_stack(first, frames, MOST, &identities);
        require(count >= 2 && count == min_size(total - skipped, MOST), "another count of frames");
        for (size_t i = 0; i < count; i++) /* an interrupted instruction is given as one past */
            require(frames[i] - (uintptr_t)expected[skipped + i] <= 1, "another frame");
    }
    return identities;
}

APART void plain(void) {
    require(!compare(), "a library that came with the program is taken for a plug-in");
}

APART void with_alloca(void) {
    static volatile size_t size = 100;
    char *room = (char *)alloca(size);
    KEEP(room);
    plain();
    KEEP(room);
}

APART void aligned(void) {
    __attribute__((aligned(256))) char room[256];
    KEEP(room);
    with_alloca();
    KEEP(room);
}

APART void aligned_with_alloca(void) {
    static volatile size_t size = 100;
    __attribute__((aligned(64))) char room[64];
    char *more = (char *)alloca(size);
    KEEP(room);
    KEEP(more);
    aligned();
    KEEP(room);
}

APART void huge(void) {
    char room[300000];
    KEEP(room);
    aligned_with_alloca();
    KEEP(room);
}

APART void recurse(int depth) {
    if (depth) recurse(depth - 1);
    if (depth % 50 == 0) plain();
    KEEP(&depth);
}

static void deep(void) {
    recurse(300);
}

static int order(const void *a, const void *b) {
    plain();
    return *(const int *)a - *(const int *)b;
}

static void sorting(void) {
    int numbers[] = {5, 3, 8, 1, 9, 2, 7};
    qsort(numbers, COUNT_OF(numbers), sizeof *numbers, order);
}

static void *in_thread(void *unused) {
    for (int i = 0; i < 20; i++) sorting();
    huge();
    return unused;
}

static void threads(void) {
    pthread_t all[4];
    for (size_t i = 0; i < COUNT_OF(all); i++) pthread_create(&all[i], NULL, in_thread, NULL);
    for (size_t i = 0; i < COUNT_OF(all); i++) pthread_join(all[i], NULL);
}

static volatile sig_atomic_t handled;

static void handle(int number) {
    (void)number;
    aligned_with_alloca();
    handled = handled + 1;
}

static void handle_with(int number, int flags) {
    static struct sigaction action;
    action.sa_handler = handle;
    action.sa_flags = flags;
    sigaction(number, &action, NULL);
}

APART void leaf(void) {
    KEEP(&handled);
}

static void signals(void) {
    static char room[1 << 17];
    static stack_t stack;
    stack.ss_sp = room;
    stack.ss_size = sizeof room;
    sigaltstack(&stack, NULL);
    handle_with(SIGUSR1, 0);
    handle_with(SIGUSR2, SA_ONSTACK);
    raise(SIGUSR1);
    raise(SIGUSR2);

    /* These strike anywhere, also in a prologue. */
    struct itimerval often = {{0, 1000}, {0, 1000}}, never = {{0, 0}, {0, 0}};
    handle_with(SIGALRM, 0);
    setitimer(ITIMER_REAL, &often, NULL);
    while (handled < 30) leaf();
    setitimer(ITIMER_REAL, &never, NULL);
}

static void fiber(void) {
    static ucontext_t outer, inner;
    static char room[1 << 16];
    getcontext(&inner);
    inner.uc_stack.ss_sp = room;
    inner.uc_stack.ss_size = sizeof room;
    inner.uc_link = &outer;
    makecontext(&inner, aligned_with_alloca, 0);
    swapcontext(&outer, &inner);
}

static jmp_buf way_back;

__attribute__((noreturn)) APART void never_returns(void) {
    plain();
    longjmp(way_back, 1);
}

APART void ends_in_a_call(void) {
    never_returns();
}

static void no_return(void) {
    if (!setjmp(way_back)) ends_in_a_call();
}

#ifdef __cplusplus
struct compares_at_its_end {
    ~compares_at_its_end() {
        plain();
    }
};

static void exceptions(void) {
    try {
        compares_at_its_end local;
        throw 1;
    } catch (int) {
        plain();
    }
}
#endif

static size_t frames_found;

APART void count_frames(void) {
    uintptr_t frames[MOST];
    uint64_t identities;
    errno = EDOM;
    frames_found = unwind_stack((uintptr_t)__builtin_return_address(0), frames, MOST, &identities);
    require(errno == EDOM, "errno has changed");
}

#ifdef __x86_64__
/* Calls a function, with tables that take a wrong number for the frame pointer. */
void mislead(void (*function)(void), uintptr_t fp) __asm__("mislead");
__asm__(".pushsection .text\nmislead: .cfi_startproc\npush %rbp\nmov %rsi, %rbp\n"
        ".cfi_def_cfa %rbp, 16\ncall *%rdi\npop %rbp\nret\n.cfi_endproc\n.popsection");

static void wrong_tables(void) {
    const uintptr_t wrong[] = {0, 4097, (uintptr_t)1 << 47, UINTPTR_MAX - 31};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        mislead(count_frames, wrong[i]);
        require(frames_found == 1, "it went on");
    }
}

static void made_at_run_time(void) {
    static const unsigned char code[] = {0x50, 0xff, 0xd7, 0x58, 0xc3}; /* push, call, pop, ret */
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    if (mprotect(page, 4096, PROT_READ | PROT_EXEC)) return;
    ((void (*)(void (*)(void)))page)(count_frames);
    require(frames_found == 1, "it went on");
}
#endif

static char **plugins;

static uint64_t through_plugin(const char *path) {
#ifdef STATIC
    return (uintptr_t)path;
#else
    void *library = dlopen(path, RTLD_NOW);
    require(library, "it can't be loaded");
    uint64_t identities = ((uint64_t(*)(uint64_t(*)(void)))dlsym(library, "pass_on"))(compare);
    dlclose(library);
    return identities;
#endif
}

static void reloading(void) {
    for (int round = 0; round < 3; round++)
        require(through_plugin(plugins[0]) != through_plugin(plugins[1]), "two are taken for one");
}

#define TRY(function) (shape = #function, function())

int main(int count, char **words) {
    plugins = words + 1;
    TRY(plain);
    TRY(huge);
    TRY(deep);
    TRY(sorting);
    TRY(threads);
    TRY(signals);
    TRY(fiber);
    TRY(no_return);
    TRY(count_frames);
#ifdef __cplusplus
    TRY(exceptions);
#endif
#ifdef __x86_64__
    TRY(wrong_tables);
    TRY(made_at_run_time);
#endif
    if (count > 2) TRY(reloading);
    return 0;
}

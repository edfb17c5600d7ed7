/* Compares the unwinder with the C library's backtrace(), in stacks of many shapes. The test builds
 * it in several ways, also as C++. Its arguments are two builds of plugin.c. */
#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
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

static char fiber_stack[1 << 16];

static void run_in_fiber(void (*function)(void)) {
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack.ss_sp = fiber_stack;
    inner.uc_stack.ss_size = sizeof fiber_stack;
    inner.uc_link = &outer;
    makecontext(&inner, function, 0);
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

static void fibers(void) {
    run_in_fiber(aligned_with_alloca);
    memset(fiber_stack, 0, sizeof fiber_stack);
    run_in_fiber(count_frames);
    for (size_t i = 0; i < sizeof fiber_stack - 2048; i++)
        require(!fiber_stack[i], "it takes too much stack");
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

/* Takes a wrong number for its stack pointer, and then raises SIGILL. */
void crash_with(uintptr_t sp) __asm__("crash_with");
__asm__(".pushsection .text\ncrash_with: .cfi_startproc\nmov %rdi, %rsp\nud2\n"
        ".cfi_endproc\n.popsection");

static sigjmp_buf before_crash;

static void report_crash(int number) {
    for (int round = 0; round < 2; round++) count_frames();
    siglongjmp(before_crash, number);
}

/* The handler runs on the stack that `signals` has set aside. */
static void wrong_stack_pointer(void) {
    static struct sigaction action;
    action.sa_handler = report_crash;
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGILL, &action, NULL);
    if (!sigsetjmp(before_crash, 1)) crash_with(4096 + 64);
    require(frames_found == 3, "it didn't end where the signal struck");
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

#if defined(DLFO_STRUCT_HAS_EH_DBASE) && !defined(STATIC)
static sem_t is_holding, may_go;

static int hold(struct dl_phdr_info *object, size_t size, void *context) {
    (void)object, (void)size, (void)context;
    sem_post(&is_holding);
    sem_wait(&may_go);
    return 1;
}

static void *hold_the_loaders_lock(void *unused) {
    dl_iterate_phdr(hold, NULL);
    return unused;
}

static uint64_t count_in_child(void) {
    count_frames();
    _exit(frames_found < 5);
}

static void forking(void) {
    void *pass_on = dlsym(dlopen(plugins[0], RTLD_NOW), "pass_on");
    pthread_t holder;
    sem_init(&is_holding, 0, 0);
    sem_init(&may_go, 0, 0);
    pthread_create(&holder, NULL, hold_the_loaders_lock, NULL);
    sem_wait(&is_holding);
    int status = 1;
    if (!fork()) ((uint64_t(*)(uint64_t(*)(void)))pass_on)(count_in_child);
    wait(&status);
    sem_post(&may_go);
    pthread_join(holder, NULL);
    require(!status, "the child lost its way");
}
#else
static void forking(void) {}
#endif

#define TRY(function) (shape = #function, function())

int main(int count, char **words) {
    plugins = words + 1;
    TRY(plain);
    TRY(huge);
    TRY(deep);
    TRY(sorting);
    TRY(threads);
    TRY(signals);
    TRY(no_return);
    TRY(count_frames);
    TRY(fibers);
#ifdef __cplusplus
    TRY(exceptions);
#endif
#ifdef __x86_64__
    TRY(wrong_tables);
    TRY(wrong_stack_pointer);
    TRY(made_at_run_time);
#endif
    if (count > 2) TRY(reloading);
    if (count > 2) TRY(forking);
    return 0;
}

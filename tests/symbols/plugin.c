/* A plug-in whose inner function is called NAME. It records through its host. */
static volatile int calls;

static __attribute__((noinline)) void NAME(void (*report)(void)) {
    report();
    calls++;
}

void run(void (*report)(void)) {
    NAME(report);
    calls++;
}

/* The public functions for locks, tasks, flows and fibers. */
#include "capture/api/api.h"

_Static_assert((int)PROF_ABANDONED_ == LOCK_ABANDONED, "the header has the format's numbers");

static struct prof_site_ lock_site = PLAIN_SITE("locks"), task_site = PLAIN_SITE("tasks");

static void lock_event(struct prof_site_ *site, unsigned kind, const char *name, uintptr_t lock,
                       const void *caller) {
    struct origin origin = {site, .name = text_of(name), .caller = caller,
                            .has_stack = kind & PROF_WITH_STACK_};
    CALL(active_client,
         event(&origin, STREAM_LOCKS,
               VALUES({.number = kind_of(kind)}, {.number = (kind & PROF_SHARED_) != 0},
                      {.number = lock}, {0})));
}

void prof_lock_abi1(struct prof_site_ *site, unsigned kind, const char *name, uintptr_t lock) {
    lock_event(site, kind, name, lock, CALLER);
}

void prof_lock_wait(const char *name, uintptr_t lock, int shared) {
    lock_event(&lock_site, LOCK_WAIT | (shared ? PROF_SHARED_ : 0), name, lock, CALLER);
}

void prof_lock_acquired(const char *name, uintptr_t lock, int shared) {
    lock_event(&lock_site, LOCK_ACQUIRED | (shared ? PROF_SHARED_ : 0), name, lock, CALLER);
}

void prof_lock_released(const char *name, uintptr_t lock) {
    lock_event(&lock_site, LOCK_RELEASED, name, lock, CALLER);
}

void prof_lock_abandoned(const char *name, uintptr_t lock) {
    lock_event(&lock_site, LOCK_ABANDONED, name, lock, CALLER);
}

static void task_event(enum task_kind kind, uint64_t id, const char *name, const char *text,
                       uint64_t awaited) {
    CALL(active_client,
         event(&(struct origin){.site = &task_site}, STREAM_TASKS,
               VALUES({.number = kind}, {.number = id}, {.text = text_of(name)},
                      {.text = text_of(text)}, {.number = true}, {.number = awaited})));
}

void prof_task_begin(uint64_t id, const char *name) {
    task_event(TASK_START, id, name, NULL, 0);
}

void prof_task_suspend(uint64_t id, const char *reason) {
    task_event(TASK_SUSPEND, id, reason, NULL, 0);
}

void prof_task_resume(uint64_t id) {
    task_event(TASK_RESUME, id, NULL, NULL, 0);
}

void prof_task_data(uint64_t id, const char *key, const char *text) {
    task_event(TASK_DATA, id, key, text, 0);
}

void prof_task_await(uint64_t id, uint64_t other) {
    task_event(TASK_AWAIT, id, NULL, NULL, other);
}

void prof_task_end(uint64_t id) {
    task_event(TASK_END, id, NULL, NULL, 0);
}

static void flow_event(enum flow_kind kind, uint64_t id, const char *name) {
    CALL(active_client, event(&(struct origin){.site = &task_site}, STREAM_FLOWS,
                              VALUES({.number = kind}, {.number = id}, {.text = text_of(name)},
                                     {.number = true})));
}

void prof_flow_begin(uint64_t id, const char *name) {
    flow_event(FLOW_START, id, name);
}

void prof_flow_step(uint64_t id) {
    flow_event(FLOW_STEP, id, NULL);
}

void prof_flow_end(uint64_t id) {
    flow_event(FLOW_END, id, NULL);
}

void prof_fiber_enter(uint64_t id, const char *name) {
    CALL(active_client, fiber_enter(id, text_of(name)));
}

void prof_fiber_leave(void) {
    CALL(active_client, fiber_leave());
}

void prof_fiber_end(uint64_t id) {
    CALL(active_client, fiber_end(id));
}

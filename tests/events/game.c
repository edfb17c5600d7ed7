/* Records events of its own types. It is also C++. Its first word names what it does. */
#include "types.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

PROF_EVENT_TYPE(wide, PROF_INT(a), PROF_INT(b), PROF_INT(c), PROF_INT(d), PROF_INT(e), PROF_INT(f),
                PROF_INT(g), PROF_INT(h), PROF_INT(i), PROF_INT(j), PROF_INT(k), PROF_INT(l),
                PROF_INT_UNIT(m, "this, that"), PROF_INT(n), PROF_INT(o), PROF_STRING(p));

enum { THREADS = 3, EVENTS_A_THREAD = 70000 };

static void play(void) {
    int evaluated = 0;
    PROF_BEGIN("fight");
    PROF_EVENT(hit, 10, 1.5, "orc", 0);
    PROF_EVENT(hit, -3, -2.0, NULL, 256);
    PROF_END();
    PROF_BOOKMARK("later");
    hit_elsewhere();
    PROF_EVENT(packet, 1500, 2500.0, ++evaluated, "north", "hello");
    PROF_EVENT(tick);
    PROF_EVENT(wide, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, "last");
    printf("%d\n", evaluated);
}

static void *flood(void *unused) {
    for (int i = 1; i <= EVENTS_A_THREAD; i++) PROF_EVENT(hit, i, 0.5, i % 2 ? "odd" : "even", 0);
    return unused;
}

static void crowd(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, flood, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

/* Its text is larger than the smallest buffer. */
static void overflow(void) {
    static char text[200000];
    memset(text, 'x', sizeof text - 1);
    PROF_EVENT(hit, 1, 0, text, 0);
    PROF_EVENT(hit, 2, 0, "small", 0);
}

static void family(void) {
    hit_elsewhere();
    pid_t child = fork();
    hit_elsewhere();
    if (child > 0) waitpid(child, NULL, 0);
}

static void again(const char *path) {
    hit_elsewhere();
    prof_stop();
    prof_start(path);
    PROF_EVENT(hit, 99, 0, "second", 0);
}

/* Each pair of words is a type's name and its fields, which get the integers 1, 2 and so on. */
static void declare(char **words) {
    prof_field values[20];
    for (int i = 0; i < 20; i++) values[i].integer = i + 1;
    for (; words[0] && words[1]; words += 2)
        prof_event(prof_event_type(words[0], words[1], NULL), values, 20);
}

static void plain(void) {
    uint64_t type = prof_event_type("load", "name: string, took:float ns ,ok: bool", "assets");
    prof_field values[3];
    values[0].text = "map";
    values[1].real = 2.5;
    values[2].integer = 1;
    prof_event(type, values, 3);
    prof_event(type, values, 1);
    prof_event(type, NULL, 3);
    prof_event(0, values, 3);
}

int main(int count, char **words) {
    const char *name = count > 1 ? words[1] : "play";
    if (!strcmp(name, "play")) play();
    if (!strcmp(name, "crowd")) crowd();
    if (!strcmp(name, "overflow")) overflow();
    if (!strcmp(name, "family")) family();
    if (!strcmp(name, "again")) again(words[2]);
    if (!strcmp(name, "declare")) declare(words + 2);
    if (!strcmp(name, "plain")) plain();
    return 0;
}

/* A fixed queue, so that warning can't fail. It is emptied after every call into the engine. */
#include "analysis/warnings.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

static struct warning queue[256];
static size_t added, taken;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void warn(enum warning_kind kind, int64_t name, const char *format, ...) {
    pthread_mutex_lock(&lock);
    if (added - taken < COUNT_OF(queue)) {
        struct warning *warning = &queue[added++ % COUNT_OF(queue)];
        warning->kind = kind;
        warning->name = name;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(warning->text, sizeof warning->text, format, arguments);
        va_end(arguments);
    }
    pthread_mutex_unlock(&lock);
}

bool warning_take(struct warning *warning) {
    pthread_mutex_lock(&lock);
    bool has_one = taken < added;
    if (has_one) *warning = queue[taken++ % COUNT_OF(queue)];
    pthread_mutex_unlock(&lock);
    return has_one;
}

/* The parts of the Tracy headers that need state, or more than a public function offers. */
#include "capture/api/places.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAME_BYTES = 1024 };

/* No pointer has these top bits, so a section's id is no other task's. */
#define SECTION_IDS UINT64_C(0x7ec7000000000000)

void prof_tracy_text_abi1(const char *text, size_t length) {
    CALL(active_client, note(RECORD_ZONE_TEXT, sized_text(text, length), 0));
}

/* The C library may allocate while it formats, which is not the program's doing. */
PRINTF_LIKE(2, 0)
static bool format_name(char name[NAME_BYTES], const char *format, va_list values) {
    const struct client *client = active_client();
    if (!client || !format) return false;
    int saved = errno;
    bool was_hidden = client->hide(true);
    int length = vsnprintf(name, NAME_BYTES, format, values);
    client->hide(was_hidden);
    errno = saved;
    return length >= 0;
}

void prof_tracy_rename_abi1(const char *format, ...) {
    char name[NAME_BYTES];
    va_list values;
    va_start(values, format);
    if (format_name(name, format, values)) prof_rename(name, strlen(name));
    va_end(values);
}

uint32_t prof_tracy_section_abi1(const char *format, ...) {
    static _Atomic uint32_t last;
    char name[NAME_BYTES];
    va_list values;
    va_start(values, format);
    uint32_t section = format_name(name, format, values) ? atomic_fetch_add(&last, 1) + 1 : 0;
    va_end(values);
    if (section) prof_task_begin(SECTION_IDS | section, name);
    return section;
}

void prof_tracy_section_end_abi1(uint32_t section) {
    if (section) prof_task_end(SECTION_IDS | section);
}

static struct place *plot_named(const char *name, bool may_add) {
    return place_find(&(struct prof_place_){.name = {name, SIZE_MAX}}, may_add);
}

void prof_tracy_plot_format_abi1(const char *name, int format) {
    struct place *plot = plot_named(name, true);
    if (plot) atomic_store(&plot->plot_format, format);
}

void prof_tracy_plot_abi1(struct prof_site_ *site, const char *name, double value) {
    static const char *const units[] = {"", "bytes", "percent", "watts"};
    struct place *plot = plot_named(name, false);
    size_t format = plot ? (size_t)atomic_load(&plot->plot_format) : 0;
    prof_counter_abi1(site, name, value, units[format < COUNT_OF(units) ? format : 0]);
}

/* Tracy keeps every text, and metadata only the last of a key. */
void prof_tracy_app_info_abi1(const char *text, size_t length) {
    static _Atomic unsigned last;
    char key[32];
    snprintf(key, sizeof key, "app_info_%u", atomic_fetch_add(&last, 1) + 1);
    prof_metadata(key, prof_lasting_text_abi1(text, length));
}

/* Its address is what tells the lock from others. */
struct prof_tracy_lock_ {
    const char *_Atomic name;
};

static bool hide(bool is_hidden) {
    const struct client *client = any_client();
    return client && client->hide(is_hidden);
}

struct prof_tracy_lock_ *prof_tracy_lock_new_abi1(const char *name) {
    int saved = errno;
    bool was_hidden = hide(true);
    struct prof_tracy_lock_ *lock = malloc(sizeof *lock);
    hide(was_hidden);
    errno = saved;
    if (lock) atomic_init(&lock->name, prof_lasting_text_abi1(name, SIZE_MAX));
    return lock;
}

void prof_tracy_lock_free_abi1(struct prof_tracy_lock_ *lock) {
    bool was_hidden = hide(true);
    free(lock);
    hide(was_hidden);
}

void prof_tracy_lock_name_abi1(struct prof_tracy_lock_ *lock, const char *name, size_t length) {
    if (lock) atomic_store(&lock->name, prof_lasting_text_abi1(name, length));
}

void prof_tracy_lock_abi1(struct prof_site_ *site, unsigned kind, struct prof_tracy_lock_ *lock) {
    if (lock) prof_lock_abi1(site, kind, atomic_load(&lock->name), (uintptr_t)lock);
}

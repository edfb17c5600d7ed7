/* What the client library does for the Tracy headers. None of it is for programs.
 *
 * SPDX-License-Identifier: MIT */
#ifndef PROFLUA_TRACY_SUPPORT_H
#define PROFLUA_TRACY_SUPPORT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct prof_site_;

/* A site whose texts need not last. A length of SIZE_MAX means that the text ends at its NUL. */
struct prof_place_ {
    struct {
        const char *bytes;
        size_t length;
    } name, file, func, channel;
    uint32_t line, color;
};

struct prof_tracy_lock_;

#pragma GCC visibility push(default)

/* Gives a lasting copy, and the same one for the same contents. Never NULL. */
struct prof_site_ *prof_place_abi1(const struct prof_place_ *place);
const char *prof_lasting_text_abi1(const char *text, size_t length);

void prof_tracy_text_abi1(const char *text, size_t length);
__attribute__((format(printf, 1, 2))) void prof_tracy_rename_abi1(const char *format, ...);
void prof_tracy_plot_abi1(struct prof_site_ *site, const char *name, double value);
void prof_tracy_plot_format_abi1(const char *name, int format);
void prof_tracy_app_info_abi1(const char *text, size_t length);
__attribute__((format(printf, 1, 2))) uint32_t prof_tracy_section_abi1(const char *format, ...);
void prof_tracy_section_end_abi1(uint32_t section);

/* A lock may be NULL, as it is if there was no memory for it. */
struct prof_tracy_lock_ *prof_tracy_lock_new_abi1(const char *name);
void prof_tracy_lock_free_abi1(struct prof_tracy_lock_ *lock);
void prof_tracy_lock_name_abi1(struct prof_tracy_lock_ *lock, const char *name, size_t length);
void prof_tracy_lock_abi1(struct prof_site_ *site, unsigned kind, struct prof_tracy_lock_ *lock);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

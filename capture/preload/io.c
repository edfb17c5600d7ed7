/* --io: hooks for the calls that take or give a descriptor. */
#include "capture/preload/files.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

/* Each hook is declared here too, since the headers show the fortified forms only to their users.
 */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HOOK(type, name, parameters)                                                               \
    type name parameters;                                                                          \
    DECLARE_NEXT(name)                                                                             \
    EXPORTED type name parameters

#define OPEN(name, folder, path, arguments)                                                        \
    struct operation operation;                                                                    \
    files_begin_open(&operation, CALLER);                                                          \
    int descriptor = NEXT(name) arguments;                                                         \
    files_end_open(&operation, folder, path, descriptor);                                          \
    return descriptor

#define HOOK_OPEN(name, folder, parameters, arguments)                                             \
    HOOK(int, name, parameters) {                                                                  \
        OPEN(name, folder, path, arguments);                                                       \
    }

/* The mode is there only if the flags call for one. */
#define HOOK_OPEN_WITH_MODE(name, folder, parameters, arguments)                                   \
    HOOK(int, name, parameters) {                                                                  \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode =                                                                              \
            flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;        \
        va_end(rest);                                                                              \
        OPEN(name, folder, path, arguments);                                                       \
    }

#define HOOK_USE(type, name, kind, parameters, arguments)                                          \
    HOOK(type, name, parameters) {                                                                 \
        struct operation operation;                                                                \
        files_begin(&operation, file, CALLER);                                                     \
        type result = NEXT(name) arguments;                                                        \
        files_end(&operation, kind, result);                                                       \
        return result;                                                                             \
    }

/* A copy within the kernel is a read of one file and a write of the other. */
#define HOOK_COPY(name, parameters, arguments)                                                     \
    HOOK(ssize_t, name, parameters) {                                                              \
        struct operation reading, writing;                                                         \
        files_begin(&reading, from, CALLER);                                                       \
        files_begin(&writing, to, CALLER);                                                         \
        ssize_t result = NEXT(name) arguments;                                                     \
        files_end(&reading, IO_READ, result);                                                      \
        files_end(&writing, IO_WRITE, result);                                                     \
        return result;                                                                             \
    }

/* Those that come in two forms, the second with 64 in its name. */
#define HOOK_SIZED(bits, offset_type)                                                              \
    HOOK_OPEN_WITH_MODE(open##bits, AT_FDCWD, (const char *path, int flags, ...),                  \
                        (path, flags, mode))                                                       \
    HOOK_OPEN_WITH_MODE(openat##bits, at, (int at, const char *path, int flags, ...),              \
                        (at, path, flags, mode))                                                   \
    HOOK_OPEN(__open##bits##_2, AT_FDCWD, (const char *path, int flags), (path, flags))            \
    HOOK_OPEN(__openat##bits##_2, at, (int at, const char *path, int flags), (at, path, flags))    \
    HOOK_OPEN(creat##bits, AT_FDCWD, (const char *path, mode_t mode), (path, mode))                \
    HOOK_OPEN(mkstemp##bits, AT_FDCWD, (char *path), (path))                                       \
    HOOK_OPEN(mkstemps##bits, AT_FDCWD, (char *path, int suffix), (path, suffix))                  \
    HOOK_OPEN(mkostemp##bits, AT_FDCWD, (char *path, int flags), (path, flags))                    \
    HOOK_OPEN(mkostemps##bits, AT_FDCWD, (char *path, int suffix, int flags),                      \
              (path, suffix, flags))                                                               \
    HOOK_USE(ssize_t, pread##bits, IO_READ, (int file, void *bytes, size_t size, offset_type at),  \
             (file, bytes, size, at))                                                              \
    HOOK_USE(ssize_t, __pread##bits##_chk, IO_READ,                                                \
             (int file, void *bytes, size_t size, offset_type at, size_t room),                    \
             (file, bytes, size, at, room))                                                        \
    HOOK_USE(ssize_t, pwrite##bits, IO_WRITE,                                                      \
             (int file, const void *bytes, size_t size, offset_type at), (file, bytes, size, at))  \
    HOOK_USE(ssize_t, preadv##bits, IO_READ,                                                       \
             (int file, const struct iovec *parts, int count, offset_type at),                     \
             (file, parts, count, at))                                                             \
    HOOK_USE(ssize_t, pwritev##bits, IO_WRITE,                                                     \
             (int file, const struct iovec *parts, int count, offset_type at),                     \
             (file, parts, count, at))                                                             \
    HOOK_COPY(sendfile##bits, (int to, int from, offset_type *at, size_t size),                    \
              (to, from, at, size))

#define HOOK_FLAGGED(name, kind, offset_type)                                                      \
    HOOK_USE(ssize_t, name, kind,                                                                  \
             (int file, const struct iovec *parts, int count, offset_type at, int flags),          \
             (file, parts, count, at, flags))
// NOLINTEND(bugprone-macro-parentheses)

HOOK_SIZED(, off_t)
HOOK_SIZED(64, off64_t)
HOOK_FLAGGED(preadv2, IO_READ, off_t)
HOOK_FLAGGED(preadv64v2, IO_READ, off64_t)
HOOK_FLAGGED(pwritev2, IO_WRITE, off_t)
HOOK_FLAGGED(pwritev64v2, IO_WRITE, off64_t)
HOOK_USE(ssize_t, read, IO_READ, (int file, void *bytes, size_t size), (file, bytes, size))
HOOK_USE(ssize_t, __read_chk, IO_READ, (int file, void *bytes, size_t size, size_t room),
         (file, bytes, size, room))
HOOK_USE(ssize_t, readv, IO_READ, (int file, const struct iovec *parts, int count),
         (file, parts, count))
HOOK_USE(ssize_t, write, IO_WRITE, (int file, const void *bytes, size_t size), (file, bytes, size))
HOOK_USE(ssize_t, writev, IO_WRITE, (int file, const struct iovec *parts, int count),
         (file, parts, count))
HOOK_USE(int, fsync, IO_SYNC, (int file), (file))
HOOK_USE(int, fdatasync, IO_SYNC, (int file), (file))
HOOK_COPY(copy_file_range,
          (int from, off64_t *from_at, int to, off64_t *to_at, size_t size, unsigned flags),
          (from, from_at, to, to_at, size, flags))

DECLARE_NEXT(close)

static int close_descriptor(void *descriptor) {
    return NEXT(close)(*(int *)descriptor);
}

EXPORTED int close(int fd) {
    return files_close(fd, close_descriptor, &fd, CALLER);
}

/* Opens files, and spools pipes and gzipped input. */
#include "format/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

int input_temporary(struct error *error) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proflua-XXXXXX", folder);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        error_format(error, "%s: can't make a temporary file: %s", folder, strerror(errno));
    else
        unlink(path);
    return file;
}

int input_write(int file, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR) return errno;
        if (written > 0) done += (size_t)written;
    }
    return 0;
}

/* zlib passes input that is not gzipped through as it is. A cut gzip gives what it holds. */
static bool copy(gzFile from, int to, const char *path, struct error *error) {
    char piece[65536];
    int size;
    while ((size = gzread(from, piece, sizeof piece)) > 0) {
        int failure = input_write(to, piece, (size_t)size);
        if (failure)
            return FAIL(error, "%s: can't copy it to a temporary file: %s", path,
                        strerror(failure));
    }
    if (!size) return true;
    int code;
    gzerror(from, &code);
    return FAIL(error, "%s: byte %lld: %s", path, (long long)gzoffset(from),
                code == Z_ERRNO ? strerror(errno) : "the gzip data is damaged");
}

static int spool(int file, const char *path, struct error *error) {
    gzFile from = gzdopen(file, "rb");
    if (!from) {
        close(file);
        error_format(error, "%s: out of memory", path);
        return -1;
    }
    int to = input_temporary(error);
    if (to >= 0 && !copy(from, to, path, error)) {
        close(to);
        to = -1;
    }
    gzclose(from);
    return to;
}

int input_open(const char *path, struct error *error) {
    int file = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC)
                                      : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat status;
    if (file < 0 || fstat(file, &status) || S_ISDIR(status.st_mode)) {
        error_format(error, "%s: %s", path, strerror(file < 0 ? errno : EISDIR));
        if (file >= 0) close(file);
        return -1;
    }
    char magic[2];
    bool gzipped = pread(file, magic, 2, 0) == 2 && !memcmp(magic, "\x1f\x8b", 2);
    return S_ISREG(status.st_mode) && !gzipped ? file : spool(file, path, error);
}

/* Pages on Linux. */
#include "capture/platform/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void *map(size_t size, int flags, int file) {
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, file, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void *pages_private(size_t size) {
    return map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

static void *map_new_file(size_t size, int *file) {
    /* Growing a file past this limit would kill the program with SIGXFSZ. */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < size) {
        errno = EFBIG;
        return NULL;
    }
    *file = memfd_create("proflua", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*file < 0) return NULL;
    bool ready = !ftruncate(*file, (off_t)size) && !fcntl(*file, F_ADD_SEALS, F_SEAL_SHRINK);
    void *pages = ready ? map(size, MAP_SHARED, *file) : NULL;
    if (!pages) {
        int cause = errno;
        close(*file);
        errno = cause;
    }
    return pages;
}

void *pages_shared(size_t size, int *file) {
    void *pages = file ? map_new_file(size, file) : map(size, MAP_SHARED | MAP_ANONYMOUS, -1);
    if (pages) {
        madvise(pages, size, MADV_DONTFORK);
        madvise(pages, size, MADV_DONTDUMP);
    }
    return pages;
}

void *pages_attach(int file, size_t *size) {
    struct stat status;
    int seals = fcntl(file, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(file, &status)) return NULL;
    *size = (size_t)status.st_size;
    return map(*size, MAP_SHARED, file);
}

void pages_wipe_on_fork(void *pages, size_t size) {
    madvise(pages, size, MADV_WIPEONFORK);
}

void pages_discard(void *pages, size_t size) {
    madvise(pages, size, MADV_REMOVE);
}

void pages_free(void *pages, size_t size) {
    munmap(pages, size);
}

/* Preloaded into Ladle, it makes the local store's Nth change or call go wrong. See disk_faults.py.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct {
    atomic_int changes; /* so far */
    int nth;
    int signal;        /* to raise before that change; with 0, the disk is full from then on */
    int plain_renames; /* whether renames take no flags, as on NFS */
    atomic_int calls;  /* of any kind below a directory named "lake", so far */
    int first_broken, last_broken;
} Plan;

static Plan *plan;

__attribute__((constructor)) static void load_plan(void)
{
    const char *path = getenv("DISK_FAULTS");
    int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;

    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (plan == MAP_FAILED)
        abort();
    close(file);
}

/* Counts a change, and tells whether the disk is full. */
static bool is_full(void)
{
    int number = ++plan->changes;

    if (number == plan->nth && plan->signal)
        raise(plan->signal);
    if (plan->signal || plan->nth == 0 || number < plan->nth)
        return false;
    errno = ENOSPC;
    return true;
}

/* Counts a call on the descriptor, and tells whether it meets an I/O error. */
static bool is_broken(int descriptor)
{
    if (!plan || !plan->first_broken)
        return false;

    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) < 0 || !strstr(path, "/lake/"))
        return false;

    int number = ++plan->calls;
    if (number < plan->first_broken || number > plan->last_broken)
        return false;
    errno = EIO;
    return true;
}

int mkdirat(int directory, const char *name, mode_t mode)
{
    return is_full() || is_broken(directory) ? -1
                                             : (int)syscall(SYS_mkdirat, directory, name, mode);
}

int unlinkat(int directory, const char *name, int flags)
{
    is_full();
    return is_broken(directory) ? -1 : (int)syscall(SYS_unlinkat, directory, name, flags);
}

int renameat2(int source, const char *from, int destination, const char *to, unsigned flags)
{
    is_full();
    if (flags && plan->plain_renames) {
        errno = EINVAL;
        return -1;
    }
    return is_broken(source) ? -1
                             : (int)syscall(SYS_renameat2, source, from, destination, to, flags);
}

int openat(int directory, const char *name, int flags, ...)
{
    if ((flags & O_CREAT && is_full()) || is_broken(directory))
        return -1;
    /* The one mode that the store asks for. */
    return (int)syscall(SYS_openat, directory, name, flags, 0666);
}

int fstatat(int directory, const char *name, struct stat *status, int flags)
{
    return is_broken(directory) ? -1 : (int)syscall(SYS_newfstatat, directory, name, status, flags);
}

ssize_t pread(int descriptor, void *data, size_t size, off_t offset)
{
    return is_broken(descriptor) ? -1 : syscall(SYS_pread64, descriptor, data, size, offset);
}

ssize_t write(int descriptor, const void *data, size_t size)
{
    return is_broken(descriptor) ? -1 : syscall(SYS_write, descriptor, data, size);
}

int fsync(int descriptor)
{
    return is_broken(descriptor) ? -1 : (int)syscall(SYS_fsync, descriptor);
}

#include "clients/local/place.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

bool local_fail(const char *action, const char *path, GError **error)
{
    const char *reason = g_strerror(errno);
    LadleError code = LADLE_ERROR_FAILED;

    switch (errno) {
    case ENOENT:
    case ENOTDIR:
        code = LADLE_ERROR_NOT_FOUND;
        break;
    case EEXIST:
    case ENOTEMPTY:
    case EISDIR:
        code = LADLE_ERROR_CONFLICT;
        break;
    case ELOOP:
        reason = "it is or lies behind a symbolic link, which a store never follows; use the "
                 "real path, or configure a store there";
        G_GNUC_FALLTHROUGH;
    case EACCES:
    case EPERM:
    case EROFS:
        code = LADLE_ERROR_DENIED;
        break;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return fail(error, LADLE_ERROR_NO_SPACE,
                    "cannot %s %s: %s; free some space in the store or raise its limit", action,
                    path, reason);
    case EINVAL:
    case ENAMETOOLONG:
        code = LADLE_ERROR_INVALID;
        break;
    }
    return fail(error, code, "cannot %s %s: %s", action, *path ? path : "the store's root", reason);
}

static int open_within(int directory, const char *name, int flags)
{
    struct stat status;

    if (g_str_equal(name, "..")) {
        errno = EINVAL;
        return -1;
    }

    int opened = openat(directory, name, flags | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (opened < 0 && errno == ENOTDIR &&
        fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        errno = S_ISLNK(status.st_mode) ? ELOOP : ENOTDIR;
    return opened;
}

/* Gives `result`, keeping its errno. */
static int close_after(int descriptor, int result)
{
    int saved = errno;

    close(descriptor);
    errno = saved;
    return result;
}

/* One system call, if the kernel has it and not even the root lies behind a link. Only success and
 * ENOENT are an answer: otherwise it takes a walk, one name at a time. */
static int open_at_once(const LocalStore *store, const char *path, int flags)
{
    g_autofree char *whole = g_strconcat(store->root, "/", path, NULL);
    struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};

    errno = EINVAL;
    return flags & O_CREAT || strstr(path, "..")
               ? -1
               : (int)syscall(SYS_openat2, AT_FDCWD, whole, &how, sizeof how);
}

static int walk(const LocalStore *store, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    int directory = open(store->root, O_PATH | O_DIRECTORY | O_CLOEXEC);

    for (char **name = names; *name && directory >= 0; name++)
        directory = close_after(directory, open_within(directory, *name, O_PATH | O_DIRECTORY));
    return directory;
}

int local_open_parent(const LocalStore *store, const char *path, const char **name)
{
    g_autofree char *parent = store_parent(path);

    *name = *path ? path + strlen(parent) + (*parent != '\0') : ".";

    int directory = open_at_once(store, parent, O_PATH | O_DIRECTORY);
    return directory >= 0 || errno == ENOENT ? directory : walk(store, parent);
}

int local_open(const LocalStore *store, const char *path, int flags)
{
    const char *name;
    int opened = open_at_once(store, path, flags);

    if (opened >= 0 || errno == ENOENT)
        return opened;

    int parent = local_open_parent(store, path, &name);
    return parent < 0 ? -1 : close_after(parent, open_within(parent, name, flags));
}

static bool make_below_root(const LocalStore *store, const char *path)
{
    const char *name;
    g_autofree char *above = store_parent(path);
    int parent = local_open_parent(store, path, &name);

    if (parent < 0 && errno == ENOENT && *above && make_below_root(store, above))
        parent = local_open_parent(store, path, &name);
    if (parent < 0)
        return false;
    if (close_after(parent, mkdirat(parent, name, 0777)) == 0)
        return true;

    int existing = errno == EEXIST ? local_open(store, path, O_PATH | O_DIRECTORY) : -1;
    return existing >= 0 && close(existing) == 0;
}

bool local_make_directories(const LocalStore *store, const char *path)
{
    /* Another run may remove a parent that it finds empty. */
    for (int tries = 0; tries < 100; tries++) {
        if (make_below_root(store, path))
            return true;
        if (errno != ENOENT || g_mkdir_with_parents(store->root, 0777) != 0)
            return false;
    }
    errno = ENOENT;
    return false;
}

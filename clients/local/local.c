#include "clients/local/local.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "clients/local/place.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

static FileInfo describe(const struct stat *status)
{
    return (FileInfo){
        .is_directory = S_ISDIR(status->st_mode),
        .bytes = S_ISDIR(status->st_mode) ? 0 : status->st_size,
        .modified = status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000,
        .id = status->st_ino,
    };
}

static bool local_stat(Store *store, const char *path, FileInfo *info, GError **error)
{
    g_auto(Descriptor) descriptor = local_open((LocalStore *)store, path, O_PATH);
    struct stat status;

    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return local_fail("find", path, error);
    if (S_ISLNK(status.st_mode)) {
        errno = ELOOP;
        return local_fail("use", path, error);
    }
    *info = describe(&status);
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The names after `after`, in no order; NULL with errno set. */
static GPtrArray *read_names(int descriptor, const char *after)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    g_autoptr(DIR) directory = copy < 0 ? NULL : fdopendir(copy);

    if (!directory)
        return NULL;
    for (const struct dirent *entry; errno = 0, entry = readdir(directory);)
        if (!g_str_equal(entry->d_name, ".") && !g_str_equal(entry->d_name, "..") &&
            (!after || strcmp(entry->d_name, after) > 0))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    return errno ? NULL : g_steal_pointer(&names);
}

/* A link is listed as a file, so that reading it fails aloud rather than skipping it. */
static GPtrArray *local_list(Store *store, const char *path, const char *after, size_t limit,
                             GError **error)
{
    g_auto(Descriptor) directory = local_open((LocalStore *)store, path, O_RDONLY | O_DIRECTORY);
    g_autoptr(GPtrArray) names = directory < 0 ? NULL : read_names(directory, after);
    struct stat status;

    if (!names) {
        local_fail("list", path, error);
        return NULL;
    }
    g_ptr_array_sort(names, compare_names);

    g_autoptr(GPtrArray) list = file_list_new();
    for (guint i = 0; i < names->len && (limit == 0 || list->len < limit); i++) {
        if (fstatat(directory, names->pdata[i], &status, AT_SYMLINK_NOFOLLOW) == 0) {
            file_list_add(list, names->pdata[i], describe(&status));
        } else if (errno != ENOENT) {
            local_fail("list", path, error);
            return NULL;
        }
    }
    return g_steal_pointer(&list);
}

static bool local_make_directory(Filesystem *fs, const char *path, GError **error)
{
    if (local_make_directories((LocalStore *)fs, path))
        return true;
    if (errno == ENOTDIR)
        return fail(error, LADLE_ERROR_CONFLICT, "cannot create %s: a file is in the way", path);
    return local_fail("create", path, error);
}

static bool rename_with(Filesystem *fs, const char *from, const char *to, unsigned flags,
                        GError **error)
{
    const char *from_name, *to_name = NULL;
    g_auto(Descriptor) source = local_open_parent((LocalStore *)fs, from, &from_name);
    g_auto(Descriptor) destination =
        source < 0 ? -1 : local_open_parent((LocalStore *)fs, to, &to_name);

    if (destination >= 0 && renameat2(source, from_name, destination, to_name, flags) == 0)
        return true;
    /* NFS takes no flags. A plain rename still never replaces a directory that holds anything. */
    if (destination >= 0 && errno == EINVAL && flags == RENAME_NOREPLACE) {
        if (faccessat(destination, to_name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
            errno = EEXIST;
        else if (renameat(source, from_name, destination, to_name) == 0)
            return true;
    }
    return local_fail("move a file or directory to", to, error);
}

static bool local_rename(Filesystem *fs, const char *from, const char *to, bool overwrite,
                         GError **error)
{
    return rename_with(fs, from, to, overwrite ? 0 : RENAME_NOREPLACE, error);
}

static bool local_exchange(Filesystem *fs, const char *a, const char *b, GError **error)
{
    return rename_with(fs, a, b, RENAME_EXCHANGE, error);
}

/* Sets errno. Others may be removing the same tree. */
static bool remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0)
        return true;
    if (errno != EISDIR)
        return errno == ENOENT;
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return true;

    g_auto(Descriptor) directory =
        openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    g_autoptr(GPtrArray) names = directory < 0 ? NULL : read_names(directory, NULL);
    if (!names)
        return errno == ENOENT;
    for (guint i = 0; i < names->len; i++)
        if (!remove_tree(directory, names->pdata[i]))
            return false;
    return unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno == ENOENT;
}

static bool local_remove(Filesystem *fs, const char *path, bool recursive, GError **error)
{
    const char *name;
    g_auto(Descriptor) parent = local_open_parent((LocalStore *)fs, path, &name);

    if (parent >= 0 &&
        (recursive ? remove_tree(parent, name) : unlinkat(parent, name, AT_REMOVEDIR) == 0))
        return true;
    return errno == ENOENT || errno == ENOTDIR || local_fail("remove", path, error);
}

static bool local_touch(Filesystem *fs, const char *path, GError **error)
{
    g_auto(Descriptor) directory = local_open((LocalStore *)fs, path, O_RDONLY | O_DIRECTORY);

    return (directory >= 0 && futimens(directory, NULL) == 0) || local_fail("touch", path, error);
}

/* Sets errno. What the copy has inherited and the model lacks is removed. */
static bool copy_acl(int copy, int model, const char *name)
{
    g_autofree char *acl = g_malloc(XATTR_SIZE_MAX);
    ssize_t size = fgetxattr(model, name, acl, XATTR_SIZE_MAX);

    if (size >= 0)
        return fsetxattr(copy, name, acl, (size_t)size, 0) == 0;
    if (errno != ENODATA)
        return errno == ENOTSUP;
    return fremovexattr(copy, name) == 0 || errno == ENODATA;
}

static bool local_imitate(Filesystem *fs, const char *path, const char *model, GError **error)
{
    g_auto(Descriptor) original = local_open((LocalStore *)fs, model, O_RDONLY | O_NONBLOCK);
    struct stat wanted, found;

    if (original < 0 || fstat(original, &wanted) != 0 ||
        (S_ISDIR(wanted.st_mode) && faccessat(original, ".", W_OK | X_OK, AT_EACCESS) != 0))
        return local_fail("change", model, error);

    g_auto(Descriptor) copy = local_open((LocalStore *)fs, path, O_RDONLY);
    if (copy < 0 || fstat(copy, &found) != 0)
        return local_fail("open", path, error);
    if (S_ISDIR(wanted.st_mode) != S_ISDIR(found.st_mode))
        return fail(error, LADLE_ERROR_CONFLICT, "%s is %s directory", model,
                    S_ISDIR(wanted.st_mode) ? "a" : "not a");
    if (S_ISDIR(wanted.st_mode) && wanted.st_dev != found.st_dev)
        return fail(error, LADLE_ERROR_CONFLICT,
                    "%s is a mount point, into which nothing can be moved at once; use a "
                    "directory within it",
                    model);
    /* Only root can give a file away, but its group decides who may read it. */
    return ((fchown(copy, wanted.st_uid, wanted.st_gid) == 0 || wanted.st_gid == found.st_gid ||
             fchown(copy, (uid_t)-1, wanted.st_gid) == 0) &&
            copy_acl(copy, original, "system.posix_acl_access") &&
            (!S_ISDIR(wanted.st_mode) || copy_acl(copy, original, "system.posix_acl_default")) &&
            fchmod(copy, wanted.st_mode & (S_ISDIR(wanted.st_mode) ? ALLPERMS : ACCESSPERMS)) ==
                0) ||
           local_fail("keep the group and permissions of", model, error);
}

static void local_free(Store *store)
{
    filesystem_clear((Filesystem *)store);
    g_free(((LocalStore *)store)->root);
    g_free(store);
}

static const StoreDriver store_driver = {
    .free = local_free,
    .stat = local_stat,
    .list = local_list,
    .read = local_read,
    .read_all = local_read_all,
    FILESYSTEM_PUBLISHING,
};

static const FilesystemDriver filesystem_driver = {
    .make_directory = local_make_directory,
    .create = local_create,
    .rename = local_rename,
    .exchange = local_exchange,
    .remove = local_remove,
    .touch = local_touch,
    .imitate = local_imitate,
    .sync = local_sync,
    .concurrency = 2,
};

Store *local_store_new(const StoreSettings *settings, GError **error)
{
    g_autoptr(GUri) url = g_uri_parse(settings->url, G_URI_FLAGS_PARSE_RELAXED, NULL);
    const char *host = url ? g_uri_get_host(url) : NULL;

    if (!url || !*g_uri_get_path(url) || g_uri_get_query(url) || g_uri_get_fragment(url) ||
        (host && *host && !g_str_equal(host, "localhost")))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "write a local store's URL as file:///absolute/path or "
                         "file:relative/path, with %%3F for \"?\" and %%23 for \"#\"");

    LocalStore *store = g_new(LocalStore, 1);
    store_init(&store->fs.store, &store_driver, "local", settings);
    filesystem_init(&store->fs, &filesystem_driver);
    store->root = g_canonicalize_filename(g_uri_get_path(url), NULL);
    return &store->fs.store;
}

#include "clients/webhdfs/webhdfs.h"

#include "clients/webhdfs/rename.h"
#include "clients/webhdfs/settings.h"

static FileInfo describe(const json_t *status)
{
    return (FileInfo){
        .is_directory = g_str_equal(json_get_string(status, "type", ""), "DIRECTORY"),
        .bytes = json_get_integer(status, "length", 0),
        .modified = json_get_integer(status, "modificationTime", 0),
        .id = (uint64_t)json_get_integer(status, "fileId", 0),
    };
}

/* For a call whose reply does not matter. */
static bool perform(Filesystem *fs, Call *call, GError **error)
{
    g_autoptr(json_t) reply = webhdfs_call((Webhdfs *)fs, call, error);

    return reply != NULL;
}

static bool webhdfs_stat(Store *store, const char *path, FileInfo *info, GError **error)
{
    g_autoptr(json_t) status = webhdfs_status((Webhdfs *)store, path, NULL, error);

    *info = describe(status);
    return status != NULL;
}

/* Some of the FileStatus objects, in order. They may start before `after`. */
static json_t *list_batch(Webhdfs *hdfs, const char *path, const char *after, bool *more,
                          GError **error)
{
    Call call = {"list", "GET", "LISTSTATUS", path, .cancel = NULL};
    Call batch = {
        "list",        "GET", "LISTSTATUS_BATCH", path, {after ? "startAfter" : NULL, after},
        .cancel = NULL};
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) reply = hdfs->lacks_batches ? NULL : webhdfs_call(hdfs, &batch, &cause);
    const json_t *listing = json_object_get(reply, "DirectoryListing");
    const json_t *part = json_object_get(listing, "partialListing");

    *more = json_get_integer(listing, "remainingEntries", 0) > 0;
    if (!reply) {
        if ((cause && !error_forgive(&cause, LADLE_ERROR_INVALID, error)) ||
            !(part = reply = webhdfs_call(hdfs, &call, error)))
            return NULL;
        hdfs->lacks_batches = true;
    }

    json_t *statuses = json_object_get(json_object_get(part, "FileStatuses"), "FileStatus");
    if (!json_is_array(statuses))
        return fail_null(error, LADLE_ERROR_FAILED, "cannot list %s: the reply has no files", path);
    return json_incref(statuses);
}

/* The NameNode orders names by Java's bytes, which are signed. */
static bool comes_after(const char *name, const char *other)
{
    while (*name && *name == *other) {
        name++;
        other++;
    }
    return *name && (!*other || (int8_t)*name > (int8_t)*other);
}

static GPtrArray *webhdfs_list(Store *store, const char *path, const char *after, size_t limit,
                               GError **error)
{
    g_autoptr(GPtrArray) list = file_list_new();

    for (bool more = true; more;) {
        g_autoptr(json_t) statuses = list_batch((Webhdfs *)store, path, after, &more, error);
        guint before = list->len;
        const json_t *status;
        size_t index;

        if (!statuses)
            return NULL;
        json_array_foreach (statuses, index, status) {
            const char *name = json_get_string(status, "pathSuffix", "");

            if (!*name)
                return fail_null(error, LADLE_ERROR_NOT_FOUND, "%s is not a directory", path);
            if (after && !comes_after(name, after))
                continue;
            file_list_add(list, name, describe(status));
            if (list->len == limit)
                return g_steal_pointer(&list);
        }
        if (list->len == before)
            break;
        after = ((FileInfo *)list->pdata[list->len - 1])->name;
    }
    return g_steal_pointer(&list);
}

static bool webhdfs_make_directory(Filesystem *fs, const char *path, GError **error)
{
    Call call = {
        "create",      "PUT", "MKDIRS", path, {"permission", ((Webhdfs *)fs)->directory_permission},
        .cancel = NULL};
    g_autoptr(GError) cause = NULL;

    return perform(fs, &call, &cause) ||
           (error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error) &&
            fail(error, LADLE_ERROR_CONFLICT, "cannot create %s: a file is in the way", path));
}

static bool webhdfs_remove(Filesystem *fs, const char *path, bool recursive, GError **error)
{
    Call call = {
        "remove",      "DELETE", "DELETE", path, {"recursive", recursive ? "true" : "false"},
        .cancel = NULL};
    g_autoptr(GError) cause = NULL;

    return perform(fs, &call, &cause) || error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
}

static bool webhdfs_touch(Filesystem *fs, const char *path, GError **error)
{
    g_autofree char *now = g_strdup_printf("%" G_GINT64_FORMAT, g_get_real_time() / 1000);
    Call call = {"touch", "PUT", "SETTIMES", path, {"modificationtime", now}, .cancel = NULL};

    return perform(fs, &call, error);
}

static bool set_attribute(Filesystem *fs, const char *path, const char *op, const char *name,
                          const char *value, GError **error)
{
    Call call = {"set the permissions of", "PUT", op, path, {name, value}, .cancel = NULL};

    return perform(fs, &call, error);
}

/* Sets one field of a FileStatus, unless it has that value already. */
static bool copy_field(Filesystem *fs, const char *path, const char *op, const char *field,
                       const json_t *wanted, const json_t *found, GError **error)
{
    const char *value = json_get_string(wanted, field, "");

    return g_strcmp0(value, json_get_string(found, field, NULL)) == 0 ||
           set_attribute(fs, path, op, field, value, error);
}

static bool copy_acl(Filesystem *fs, const char *path, const char *model, GError **error)
{
    Call call = {"read the ACL of", "GET", "GETACLSTATUS", model, .cancel = NULL};
    g_autoptr(json_t) reply = webhdfs_call((Webhdfs *)fs, &call, error);
    g_autoptr(GString) entries = g_string_new(NULL);
    const json_t *entry;
    size_t index;

    json_array_foreach (json_object_get(json_object_get(reply, "AclStatus"), "entries"), index,
                        entry)
        if (json_is_string(entry))
            g_string_append_printf(entries, "%s%s", index ? "," : "", json_string_value(entry));
    return reply && (entries->len == 0 ||
                     set_attribute(fs, path, "MODIFYACLENTRIES", "aclspec", entries->str, error));
}

static bool webhdfs_imitate(Filesystem *fs, const char *path, const char *model, GError **error)
{
    Call access = {"change", "GET", "CHECKACCESS", model, {"fsaction", "rwx"}, .cancel = NULL};
    g_autoptr(json_t) wanted = webhdfs_status((Webhdfs *)fs, model, NULL, error);
    g_autoptr(json_t) found = wanted ? webhdfs_status((Webhdfs *)fs, path, NULL, error) : NULL;
    bool wants_acl = json_get_boolean(wanted, "aclBit", false);
    bool has_acl = json_get_boolean(found, "aclBit", false);
    bool is_directory = describe(wanted).is_directory;
    g_autoptr(GError) cause = NULL;

    if (!found)
        return false;
    if (is_directory != describe(found).is_directory)
        return fail(error, LADLE_ERROR_CONFLICT, "%s is %s directory", model,
                    is_directory ? "a" : "not a");
    /* An ACL's mask is the group's bits, so they come after it. Only a superuser can give a file
     * away, but its group decides who may read it. */
    return (!is_directory || perform(fs, &access, error)) &&
           copy_field(fs, path, "SETOWNER", "group", wanted, found, error) &&
           (!has_acl || set_attribute(fs, path, "REMOVEACL", NULL, NULL, error)) &&
           (!wants_acl || copy_acl(fs, path, model, error)) &&
           copy_field(fs, path, "SETPERMISSION", "permission", wanted,
                      has_acl || wants_acl ? NULL : found, error) &&
           (copy_field(fs, path, "SETOWNER", "owner", wanted, found, &cause) ||
            error_forgive(&cause, LADLE_ERROR_DENIED, error));
}

static bool webhdfs_check_writing(Filesystem *fs, const char *directory, const Cancel *cancel,
                                  GError **error)
{
    Webhdfs *hdfs = (Webhdfs *)fs;
    g_autoptr(GError) cause = NULL;

    /* The real steps have better words for a file that is in the way. */
    if (!webhdfs_try_renaming(hdfs, directory, cancel, &cause))
        return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
    if (hdfs->renames == RENAMES_EXACT)
        return true;

    g_autoptr(json_t) root = webhdfs_status(hdfs, "/", cancel, error);
    g_autofree char *inode = g_strdup_printf(WEBHDFS_INODES "%" JSON_INTEGER_FORMAT,
                                             json_get_integer(root, "fileId", 0));
    g_autoptr(json_t) again = root ? webhdfs_status(hdfs, inode, cancel, &cause) : NULL;

    return again || (root && error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error) &&
                     fail(error, LADLE_ERROR_FAILED,
                          "the store's server has neither renameoptions nor paths by inode, and so "
                          "cannot publish safely; put the NameNode itself in the store's URL"));
}

static void webhdfs_free(Store *store)
{
    Webhdfs *hdfs = (Webhdfs *)store;

    filesystem_clear(&hdfs->fs);
    webhdfs_unconfigure(hdfs);
    g_free(hdfs);
}

static const StoreDriver store_driver = {
    .free = webhdfs_free,
    .stat = webhdfs_stat,
    .list = webhdfs_list,
    .read = webhdfs_read,
    .read_all = webhdfs_read_all,
    FILESYSTEM_PUBLISHING,
};

static const FilesystemDriver filesystem_driver = {
    .make_directory = webhdfs_make_directory,
    .create = webhdfs_create,
    .rename = webhdfs_rename,
    .set_aside = webhdfs_set_aside,
    .check_writing = webhdfs_check_writing,
    .remove = webhdfs_remove,
    .touch = webhdfs_touch,
    .imitate = webhdfs_imitate,
    .removes_atomically = true,
    .concurrency = 32,
};

Store *webhdfs_store_new(const StoreSettings *settings, GError **error)
{
    Webhdfs *hdfs = g_new0(Webhdfs, 1);

    pthread_rwlock_init(&hdfs->small_uploads, NULL);
    store_init(&hdfs->fs.store, &store_driver, "webhdfs", settings);
    filesystem_init(&hdfs->fs, &filesystem_driver);
    if (webhdfs_configure(hdfs, settings, error))
        return &hdfs->fs.store;
    store_free(&hdfs->fs.store);
    return NULL;
}

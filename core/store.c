#include <libdeflate.h>

#include "core/store_driver.h"

#define MAX_NAME_BYTES 255
#define MAX_PATH_BYTES 3000

struct Upload {
    Sink sink;
    const StoreDriver *driver;
    FileWriter *writer;
    char *staged, *destination;
    int64_t bytes;
    uint32_t crc;
};

typedef struct {
    InputFile file;
    Store *store;
    const Cancel *cancel;
} StoredFile;

char *store_clean_path(const char *path, GError **error)
{
    const char *colon = strstr(path, ":/");

    if (!g_utf8_validate(path, -1, NULL))
        return fail_null(error, LADLE_ERROR_INVALID, "a path must be UTF-8 text");
    if (strlen(path) > MAX_PATH_BYTES)
        return fail_null(error, LADLE_ERROR_INVALID, "a path can be at most %d bytes long",
                         MAX_PATH_BYTES);
    /* A URL may hold a password, so it is not repeated. */
    if (colon && colon + 1 == strchr(path, '/'))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "a path cannot be a URL; give it relative to the store's root");

    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    g_autoptr(GString) plain = g_string_new(NULL);
    for (char **name = names; *name; name++) {
        if (g_str_equal(*name, ".."))
            return fail_null(error, LADLE_ERROR_INVALID,
                             "the path \"%s\" cannot hold \"..\"; give it from the store's root",
                             path);
        if (strlen(*name) > MAX_NAME_BYTES)
            return fail_null(error, LADLE_ERROR_INVALID,
                             "the path \"%s\" holds a name of more than %d bytes", path,
                             MAX_NAME_BYTES);
        if (g_str_has_prefix(*name, STORE_RESERVED_PREFIX))
            return fail_null(error, LADLE_ERROR_INVALID,
                             "the path \"%s\" holds a name that starts with \"%s\", which is "
                             "reserved for staging; choose another",
                             path, STORE_RESERVED_PREFIX);
        if (**name && !g_str_equal(*name, "."))
            g_string_append_printf(plain, "%s%s", plain->len ? "/" : "", *name);
    }
    return g_strdup(plain->str);
}

bool store_path_is_plain(const char *path)
{
    g_autofree char *plain = store_clean_path(path, NULL);

    return g_strcmp0(plain, path) == 0;
}

char *store_join(const char *directory, const char *name)
{
    return g_strconcat(directory, *directory && *name ? "/" : "", name, NULL);
}

char *store_parent(const char *path)
{
    const char *slash = strrchr(path, '/');

    return g_strndup(path, slash ? (size_t)(slash - path) : 0);
}

void store_init(Store *store, const StoreDriver *driver, const char *kind,
                const StoreSettings *settings)
{
    StoreSettings copy = {.name = g_strdup(settings->name),
                          .url = g_strdup(settings->url),
                          .user = g_strdup(settings->user),
                          .types = g_strdup(settings->types),
                          .security = security_settings_copy(&settings->security)};

    *store = (Store){driver, kind, copy, .concurrency = 1};
}

void store_free(Store *store)
{
    if (!store)
        return;

    StoreSettings settings = store->settings;
    store->driver->free(store);
    g_free(settings.name);
    g_free(settings.url);
    g_free(settings.user);
    g_free(settings.types);
    security_settings_clear(&settings.security);
}

static void file_info_free(void *info)
{
    g_free(((FileInfo *)info)->name);
    g_free(info);
}

GPtrArray *file_list_new(void)
{
    return g_ptr_array_new_with_free_func(file_info_free);
}

void file_list_add(GPtrArray *list, const char *name, FileInfo info)
{
    info.name = g_strdup(name);
    g_ptr_array_add(list, g_memdup2(&info, sizeof info));
}

bool store_ping(Store *store, GError **error)
{
    g_autoptr(GError) cause = NULL;
    FileInfo root;

    if (store_stat(store, "", &root, &cause))
        return root.is_directory ||
               fail(error, LADLE_ERROR_CONFLICT, "the store's root is a file, not a directory");
    /* The first write makes the root. */
    return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
}

bool store_stat(Store *store, const char *path, FileInfo *info, GError **error)
{
    return store->driver->stat(store, path, info, error);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(FileInfo *const *)a)->name, (*(FileInfo *const *)b)->name);
}

void file_list_sort(GPtrArray *list)
{
    g_ptr_array_sort(list, compare_names);
}

GPtrArray *store_list(Store *store, const char *path, const char *after, size_t limit,
                      GError **error)
{
    GPtrArray *list = store->driver->list(store, path, after, limit, error);

    if (list && limit == 0)
        file_list_sort(list);
    return list;
}

static Source *stored_file_open(InputFile *file, int64_t offset, int64_t length, GError **error)
{
    StoredFile *stored = (StoredFile *)file;

    return stored->store->driver->read(stored->store, file->path, offset, length, stored->cancel,
                                       error);
}

static void stored_file_free(InputFile *file)
{
    g_free((char *)file->path);
    g_free(file);
}

InputFile *store_input(Store *store, const char *path, int64_t size, const Cancel *cancel)
{
    StoredFile *stored = g_new(StoredFile, 1);

    *stored =
        (StoredFile){{g_strdup(path), size, stored_file_open, stored_file_free}, store, cancel};
    return &stored->file;
}

Source *store_open(Store *store, const char *path, const FileInfo *info, int64_t offset,
                   int64_t length, const Cancel *cancel, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Source) source = store->driver->read(store, path, offset, length, cancel, &cause);
    FileInfo now;

    if (source || error_is(cause, LADLE_ERROR_DATA)) {
        if (!store_stat(store, path, &now, error))
            return NULL;
        if (now.id != info->id || now.bytes != info->bytes)
            return fail_null(error, LADLE_ERROR_CONFLICT, "%s is being replaced; try again", path);
    }
    if (!source)
        g_propagate_error(error, g_steal_pointer(&cause));
    return g_steal_pointer(&source);
}

GString *store_read_all(Store *store, const char *path, size_t limit, GError **error)
{
    return store->driver->read_all(store, path, limit, error);
}

json_t *store_read_json(Store *store, const char *path, int64_t limit, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) text = store_read_all(store, path, (size_t)limit, &cause);

    if (!text && !error_forgive(&cause, LADLE_ERROR_TOO_LARGE, error))
        return NULL;
    if (!text)
        return fail_null(error, LADLE_ERROR_DATA,
                         "%s is not a file of at most %" G_GINT64_FORMAT " bytes", path, limit);

    g_autoptr(json_t) value = json_loadb(text->str, text->len, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(value))
        return fail_null(error, LADLE_ERROR_DATA, "%s is damaged: it is not a JSON object", path);
    return g_steal_pointer(&value);
}

bool store_recover(Store *store, const char *target, const char *dead_run, GError **error)
{
    return !*target || store->driver->recover(store, target, dead_run, error);
}

Staging *store_stage(Store *store, const char *target, const char *run_id, const Cancel *cancel,
                     GError **error)
{
    g_assert(*target);
    return store->driver->stage(store, target, run_id, cancel, error);
}

json_t *staging_describe(const Staging *staging)
{
    return json_pack("{s:s, s:s}", "target", staging->target, "attempt", staging->name);
}

bool staging_description_is_sound(const json_t *description)
{
    const char *target = json_get_string(description, "target", "");
    const char *name = json_get_string(description, "attempt", "");

    return *target && *name && store_path_is_plain(target) && store_path_is_plain(name);
}

Staging *store_attach(Store *store, const json_t *description, GError **error)
{
    if (!staging_description_is_sound(description))
        return fail_null(error, LADLE_ERROR_INVALID, "the description of a staging is damaged");
    return store->driver->attach(store, json_get_string(description, "target", NULL),
                                 json_get_string(description, "attempt", NULL));
}

void staging_free(Staging *staging)
{
    if (staging)
        staging->store->driver->unstage(staging);
}

char *staging_path(Staging *staging, const char *staged)
{
    return staging->store->driver->path(staging, staged);
}

bool staging_put(Staging *staging, const char *staged, bool overwrite, GError **error)
{
    return staging->store->driver->put(staging, staged, overwrite, error);
}

bool store_commit(Store *store, Staging *const *stagings, size_t count, ChangePlanner planner,
                  void *context, GError **error)
{
    return count == 0 || store->driver->commit(store, stagings, count, planner, context, error);
}

static bool upload_write(Sink *sink, const void *data, size_t size, GError **error)
{
    Upload *upload = (Upload *)sink;

    if (size == 0)
        return true;
    upload->bytes += (int64_t)size;
    upload->crc = libdeflate_crc32(upload->crc, data, size);
    return upload->writer->sink.write(&upload->writer->sink, data, size, error);
}

Upload *staging_upload(Staging *staging, const Cancel *cancel, GError **error)
{
    return staging_upload_to(staging, NULL, cancel, error);
}

Upload *staging_upload_to(Staging *staging, const char *destination, const Cancel *cancel,
                          GError **error)
{
    g_autofree char *name = g_uuid_string_random();
    FileWriter *writer = staging->store->driver->create(staging, name, destination, cancel, error);

    if (!writer)
        return NULL;

    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){.sink = {upload_write},
                       .driver = staging->store->driver,
                       .writer = writer,
                       .staged = g_steal_pointer(&name),
                       .destination = g_strdup(destination)};
    return upload;
}

Sink *upload_sink(Upload *upload)
{
    return &upload->sink;
}

json_t *upload_finish(Upload *upload, GError **error)
{
    if (!upload->writer->finish(upload->writer, upload->bytes, error))
        return NULL;

    bool bound = upload->driver->is_bound && upload->driver->is_bound(upload->writer);
    return json_pack("{s:s, s:s*, s:I, s:o}", "staged", upload->staged, "name",
                     bound ? upload->destination : NULL, "bytes", (json_int_t)upload->bytes,
                     "checksum", json_sprintf(STORE_CHECKSUM_FORMAT, upload->crc));
}

void upload_free(Upload *upload)
{
    if (!upload)
        return;
    upload->writer->free(upload->writer);
    g_free(upload->staged);
    g_free(upload->destination);
    g_free(upload);
}

#include "engine/dataset/files.h"

#include "engine/dataset/checked_file.h"
#include "engine/partition/path.h"
#include "formats/lob/reference.h"

#define MAX_DEPTH 32

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void add_entry(DatasetFiles *files, const char *path, int64_t bytes)
{
    if (bytes > 0)
        g_array_append_val(files->entries,
                           ((DatasetEntry){.path = g_strdup(path), .bytes = bytes}));
}

static bool refuse_directory(const char *path, GError **error)
{
    if (g_regex_match_simple("^(base|delta|delete_delta)_[0-9]+", last_name(path), 0, 0))
        return fail(
            error, LADLE_ERROR_DATA,
            "\"%s\" belongs to a Hive ACID table, whose deltas Ladle cannot apply; copy the "
            "table to an external one in Hive, and read that",
            path);
    return fail(error, LADLE_ERROR_DATA,
                "the source holds the directory \"%s\", which is not named column=value; name the "
                "directory of one table as the source",
                path);
}

static bool walk(DatasetFiles *files, Store *store, const char *directory, int depth,
                 const Cancel *cancel, GError **error)
{
    if (depth > MAX_DEPTH)
        return fail(error, LADLE_ERROR_TOO_LARGE, "\"%s\" is more than %d directories deep",
                    directory, MAX_DEPTH);

    g_autoptr(GPtrArray) listing =
        cancel_check(cancel, error) ? store_list(store, directory, NULL, 0, error) : NULL;
    for (size_t i = 0; listing && i < listing->len; i++) {
        const FileInfo *info = listing->pdata[i];
        g_autofree char *path = store_join(directory, info->name);

        if (info->is_directory && partition_is_directory(info->name)) {
            if (!walk(files, store, path, depth + 1, cancel, error))
                return false;
        } else if (!name_is_hidden(info->name)) {
            if (info->is_directory)
                return refuse_directory(path, error);
            add_entry(files, path, info->bytes);
        }
    }
    return listing;
}

/* HttpFS replaces a manifest in two renames. Between them, the files must not pass for foreign. */
static bool read_manifest(Store *store, const char *directory, Manifest **manifest, GError **error)
{
    g_autofree char *schema = store_join(directory, "_schema.avsc");
    FileInfo info;

    return manifest_read(store, directory, manifest, error) &&
           (*manifest || !store_stat(store, schema, &info, NULL) ||
            (store_recover(store, directory, NULL, error) &&
             manifest_read(store, directory, manifest, error)));
}

/* Looks in the root and, while that is a partition, in the directories above it. */
static bool find_manifest(DatasetFiles *files, Store *store, GError **error)
{
    g_autofree char *directory = g_strdup(files->root);

    while (read_manifest(store, directory, &files->manifest, error)) {
        if (files->manifest)
            files->root[strlen(directory)] = '\0';
        if (files->manifest || !partition_is_directory(last_name(directory)))
            return true;

        g_autofree char *child = directory;
        directory = store_parent(child);
    }
    return false;
}

static bool holds_rows(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", -1);

    for (char **part = parts; *part; part++)
        if (name_is_hidden(*part) && !(part[1] && partition_is_directory(*part)))
            return false;
    return true;
}

/* The manifest's files that are at or below `path`: their sizes by their paths. */
static GHashTable *listed_files(const DatasetFiles *files, const char *path)
{
    GHashTable *listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t size = strlen(path), index;
    json_t *file;

    json_array_foreach (files->manifest->files, index, file) {
        const char *name = json_get_string(file, "name", "");
        g_autofree char *full = store_join(files->root, name);

        if (json_get_integer(file, "bytes", 0) > 0 && holds_rows(name) &&
            (size == 0 || (g_str_has_prefix(full, path) && (!full[size] || full[size] == '/'))))
            g_hash_table_insert(listed, g_steal_pointer(&full), file);
    }
    return listed;
}

static bool fail_mismatch(const DatasetFiles *files, const char *path, const char *problem,
                          GError **error)
{
    return fail(error, LADLE_ERROR_DATA,
                "\"%s\" does not match its manifest: \"%s\" %s. Import it again or, to read the "
                "files as they are, delete its " MANIFEST_NAME,
                files->root, dataset_files_relative(files, path), problem);
}

static bool check_manifest(DatasetFiles *files, const char *path, bool is_directory, GError **error)
{
    g_autoptr(GHashTable) listed = listed_files(files, path);
    GHashTableIter iterator;
    void *missing;

    /* A file that somebody put beside Ladle's can be read by itself. */
    if (!is_directory && g_hash_table_size(listed) == 0) {
        g_clear_pointer(&files->manifest, manifest_free);
        return true;
    }
    for (size_t i = 0; i < files->entries->len; i++) {
        DatasetEntry *entry = &g_array_index(files->entries, DatasetEntry, i);
        const json_t *file = g_hash_table_lookup(listed, entry->path);

        if (json_get_integer(file, "bytes", 0) != entry->bytes)
            return fail_mismatch(files, entry->path, file ? "has another size" : "was added",
                                 error);
        entry->checksum = json_get_string(file, "checksum", NULL);
        g_hash_table_remove(listed, entry->path);
    }
    g_hash_table_iter_init(&iterator, listed);
    return !g_hash_table_iter_next(&iterator, &missing, NULL) ||
           fail_mismatch(files, missing, "is missing or empty", error);
}

bool dataset_files_check(const DatasetFiles *files, const DatasetEntry *entry, GError **error)
{
    uint32_t crc;

    if (!entry->checksum)
        return true;
    if (!checked_file_crc(entry->input, &crc, error))
        return fail_within(error, "cannot read %s: ", entry->path);

    g_autofree char *found = g_strdup_printf(STORE_CHECKSUM_FORMAT, crc);
    return g_str_equal(found, entry->checksum) ||
           fail_mismatch(files, entry->path, "has another checksum", error);
}

static void entry_open(const DatasetFiles *files, DatasetEntry *entry)
{
    InputFile *stored = store_input(files->store, entry->path, entry->bytes, files->cancel);

    entry->input = entry->checksum ? checked_file_new(stored) : stored;
}

static void entry_clear(void *item)
{
    DatasetEntry *entry = item;

    input_file_free(entry->input);
    g_free(entry->path);
}

static void entry_free(void *entry)
{
    entry_clear(entry);
    g_free(entry);
}

static void list_lobs(DatasetFiles *files)
{
    size_t index;
    json_t *file;

    json_array_foreach (files->manifest->files, index, file) {
        const char *name = json_get_string(file, "name", "");

        if (!g_str_has_prefix(name, LOB_DIRECTORY "/"))
            continue;

        DatasetEntry *entry = g_new0(DatasetEntry, 1);
        entry->path = store_join(files->root, name);
        entry->bytes = json_get_integer(file, "bytes", 0);
        entry->checksum = json_get_string(file, "checksum", NULL);
        entry_open(files, entry);
        g_hash_table_replace(files->lobs, entry->path, entry);
    }
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const DatasetEntry *)a)->path, ((const DatasetEntry *)b)->path);
}

bool dataset_files_find(DatasetFiles *files, Store *store, const char *path, const Cancel *cancel,
                        GError **error)
{
    FileInfo info;

    files->store = store;
    files->cancel = cancel;
    files->lobs = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    files->entries = g_array_new(FALSE, FALSE, sizeof(DatasetEntry));
    g_array_set_clear_func(files->entries, entry_clear);
    if (!store_stat(store, path, &info, error))
        return false;
    files->root = info.is_directory ? g_strdup(path) : store_parent(path);
    if (!info.is_directory)
        add_entry(files, path, info.bytes);
    if (!find_manifest(files, store, error) ||
        (info.is_directory && !walk(files, store, path, 0, cancel, error)))
        return false;
    g_array_sort(files->entries, compare_entries);
    if (files->manifest && !check_manifest(files, path, info.is_directory, error))
        return false;
    for (size_t i = 0; i < files->entries->len; i++)
        entry_open(files, &g_array_index(files->entries, DatasetEntry, i));
    if (files->manifest)
        list_lobs(files);
    return true;
}

void dataset_files_clear(DatasetFiles *files)
{
    g_clear_pointer(&files->entries, g_array_unref);
    g_clear_pointer(&files->lobs, g_hash_table_unref);
    manifest_free(files->manifest);
    g_free(files->root);
}

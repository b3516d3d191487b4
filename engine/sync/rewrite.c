/* The changed rows are new files. What is left is to take their keys out of the old ones, which
 * needs no join: each old file is filtered by itself, and only if it holds such a key. */
#include "core/crew.h"
#include "engine/import/file_set.h"
#include "engine/sync/old_rows.h"
#include "engine/sync/state.h"

/* Small files of one directory are joined once there are this many that can be. */
#define COMPACTION_FILES 8

typedef struct {
    size_t index; /* in the dataset */
    const char *name;
    int64_t bytes;
    bool changes; /* it holds a changed key, or the columns of old */
} OldFile;

/* Files of one directory whose rows go into new ones together. */
typedef struct {
    char *directory;
    GPtrArray *files; /* of OldFile */
    json_t *written;
    Lot displaced;
} Group;

typedef struct {
    Sync *sync;
    Dataset *dataset;
    const Schema *stored; /* in the old files */
    Schema *wanted;       /* the columns to write, then those of the key that are in paths */
    size_t *key;          /* in `wanted` */
    OldFile *files;
    GPtrArray *groups;
    Cancel cancel;
    GError *_Atomic error;
} Rewrite;

/* One attempt at a file or a group. */
typedef struct {
    Rewrite *rewrite;
    Batch *keys, *kept;
    GArray *flags;
    BatchWriter *writer;
    bool found;
    Lot displaced;
} Pass;

static void pass_clear(Pass *pass)
{
    batch_writer_free(pass->writer);
    batch_free(pass->keys);
    batch_free(pass->kept);
    g_array_unref(pass->flags);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pass, pass_clear)

static Pass pass_new(Rewrite *rewrite)
{
    return (Pass){rewrite, batch_new(rewrite->sync->key_schema),
                  batch_new(sync_stored(rewrite->sync)), g_array_new(FALSE, TRUE, sizeof(bool)),
                  .found = false};
}

/* Runs a job until it succeeds or may not be tried again, which ends the others too. */
static void persist(Rewrite *rewrite, bool (*job)(Rewrite *, size_t, GError **), size_t index)
{
    GError *cause = NULL, *none = NULL;

    for (size_t retries = 0; !rewrite->error && !job(rewrite, index, &cause); retries++) {
        if (import_await_retry(rewrite->sync->table->label, retries, &rewrite->cancel, &cause))
            continue;
        if (!atomic_compare_exchange_strong(&rewrite->error, &none, cause))
            g_error_free(cause);
        cancel_request(&rewrite->cancel);
    }
}

static gssize flag_changed(Pass *pass, const Batch *keys, GError **error)
{
    g_array_set_size(pass->flags, (guint)keys->rows);
    return key_set_find(pass->rewrite->sync->keys, keys, (bool *)pass->flags->data, error);
}

static bool look_for_keys(void *context, Batch *keys, bool *enough, GError **error)
{
    Pass *pass = context;
    gssize count = flag_changed(pass, keys, error);

    *enough = pass->found = count > 0;
    return count >= 0;
}

static bool probe(Rewrite *rewrite, size_t index, GError **error)
{
    Sync *sync = rewrite->sync;
    OldFile *file = &rewrite->files[index];
    const KeySpan *span = g_hash_table_lookup(sync->spans, file->name);

    file->changes = sync->drifted;
    if (file->changes || !sync->keys || (span && !span->touched))
        return true;

    g_auto(Pass) pass = pass_new(rewrite);
    bool read = old_rows_read(rewrite->dataset, index, rewrite->stored, sync->key_schema,
                              look_for_keys, &pass, error);
    file->changes = pass.found;
    return read;
}

static void probe_job(void *context, size_t index)
{
    persist(context, probe, index);
}

static bool copy_rows(void *context, Batch *batch, bool *enough, GError **error)
{
    Pass *pass = context;
    Batch view = *batch, *rows = &view;
    gssize changed = 0;

    view.schema = pass->kept->schema;
    if (pass->rewrite->sync->keys) {
        key_batch_fill(pass->keys, batch, pass->rewrite->key);
        changed = flag_changed(pass, pass->keys, error);
    }
    if (changed > 0) {
        pass->displaced.rows += changed;
        if (pass->rewrite->sync->feed->sums_keys)
            pass->displaced.key_sum += key_batch_sum(pass->keys, (bool *)pass->flags->data, true);
        batch_clear(rows = pass->kept);
        batch_append_unflagged(rows, batch, (bool *)pass->flags->data);
    }
    if (changed < 0 || (rows->rows > 0 && !pass->writer->write(pass->writer, rows, error)))
        return false;
    return pass->kept->faults->len == 0 ||
           import_fail_at_fault(&g_array_index(pass->kept->faults, Fault, 0), rows->schema,
                                "a row that was in the target", error);
}

static bool copy_group(Rewrite *rewrite, size_t index, GError **error)
{
    Sync *sync = rewrite->sync;
    Group *group = rewrite->groups->pdata[index];
    int64_t bytes = 0;
    g_auto(Pass) pass = pass_new(rewrite);
    FileSetSpec spec = {
        .publication = sync->context.publication,
        .format = sync->table->format,
        .options = &sync->table->options,
        .schema = sync_stored(sync),
        /* A file that was full must not leave a crumb each time that it is rewritten. */
        .max_file_bytes = sync_file_bytes(sync) +
                          MIN(sync_file_bytes(sync) / 4, INT64_MAX - sync_file_bytes(sync)),
        .cancel = &rewrite->cancel,
        .files = group->written,
        .bytes_written = &bytes,
    };

    json_array_clear(group->written);
    pass.writer = file_set_new(&spec, error);
    for (guint i = 0; pass.writer && i < group->files->len; i++) {
        size_t old = ((OldFile *)group->files->pdata[i])->index;

        if (!old_rows_read(rewrite->dataset, old, rewrite->stored, rewrite->wanted, copy_rows,
                           &pass, error) ||
            !dataset_check_file(rewrite->dataset, old, error))
            return false;
    }
    group->displaced = pass.displaced;
    return pass.writer && pass.writer->finish(pass.writer, error);
}

static void copy_job(void *context, size_t index)
{
    persist(context, copy_group, index);
}

static void group_free(void *item)
{
    Group *group = item;

    g_free(group->directory);
    g_ptr_array_unref(group->files);
    json_decref(group->written);
    g_free(group);
}

static Group *add_group(Rewrite *rewrite, const OldFile *file)
{
    Group *group = g_new(Group, 1);

    *group = (Group){store_parent(file->name), g_ptr_array_new(), .written = json_array()};
    g_ptr_array_add(rewrite->groups, group);
    return group;
}

static int compare_sizes(const void *a, const void *b)
{
    int64_t left = (*(OldFile *const *)a)->bytes, right = (*(OldFile *const *)b)->bytes;

    return (left > right) - (left < right);
}

static int compare_indexes(const void *a, const void *b)
{
    size_t left = (*(OldFile *const *)a)->index, right = (*(OldFile *const *)b)->index;

    return (left > right) - (left < right);
}

/* Groups the small files of one directory: those that change anyway, and the smallest, up to the
 * last that is no larger than those before it together. So a row is copied a logarithmic number of
 * times, and a logarithmic number of small files remain. */
static void group_small_files(void *directory, void *list, void *context)
{
    GPtrArray *small = list;
    Group *group = NULL;
    int64_t sum = 0;
    guint joined = 0;

    g_ptr_array_sort(small, compare_sizes);
    for (guint i = 0; i < small->len; i++) {
        int64_t bytes = ((OldFile *)small->pdata[i])->bytes;

        if (i + 1 >= COMPACTION_FILES && bytes <= sum)
            joined = i + 1;
        sum += bytes;
    }
    for (guint i = 0; i < small->len; i++) {
        OldFile *file = small->pdata[i];

        if (i < joined || file->changes) {
            group = group ?: add_group(context, file);
            g_ptr_array_add(group->files, file);
        }
    }
    if (group)
        g_ptr_array_sort(group->files, compare_indexes);
}

static void choose_groups(Rewrite *rewrite)
{
    g_autoptr(GHashTable) small =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);

    for (size_t i = 0; i < rewrite->dataset->file_count; i++) {
        OldFile *file = &rewrite->files[i];
        g_autofree char *directory = store_parent(file->name);

        if (file->bytes < sync_file_bytes(rewrite->sync) / 4) {
            if (!g_hash_table_contains(small, directory))
                g_hash_table_insert(small, g_strdup(directory), g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(small, directory), file);
        } else if (file->changes) {
            g_ptr_array_add(add_group(rewrite, file)->files, file);
        }
    }
    g_hash_table_foreach(small, group_small_files, rewrite);
}

static void hand_over(const Rewrite *rewrite, json_t *removed)
{
    g_autoptr(json_t) files = json_array();
    json_t *file;
    size_t index;

    for (guint i = 0; i < rewrite->groups->len; i++) {
        const Group *group = rewrite->groups->pdata[i];

        for (guint j = 0; j < group->files->len; j++)
            json_array_append_new(removed, json_string(((OldFile *)group->files->pdata[j])->name));
        rewrite->sync->files_rewritten += group->files->len;
        rewrite->sync->displaced.rows += group->displaced.rows;
        rewrite->sync->displaced.key_sum += group->displaced.key_sum;
        json_array_foreach (group->written, index, file) {
            json_object_set_new(file, "partition", json_string(group->directory));
            if (json_get_integer(file, "rows", 0) > 0)
                json_array_append(files, file);
        }
    }
    publication_add_files(rewrite->sync->context.publication, files);
}

static void describe(Rewrite *rewrite)
{
    const Schema *key = rewrite->sync->key_schema;

    for (size_t i = 0; i < key->count; i++) {
        gssize index = schema_find(rewrite->wanted, key->fields[i].name);

        rewrite->key[i] = index < 0 ? rewrite->wanted->count : (size_t)index;
        if (index < 0)
            schema_add_copy(rewrite->wanted, &key->fields[i]);
    }
    for (size_t i = 0; i < rewrite->dataset->file_count; i++)
        rewrite->files[i] = (OldFile){
            i, dataset_file_path(rewrite->dataset, i) + strlen(rewrite->dataset->path) + 1,
            dataset_file_bytes(rewrite->dataset, i), false};
}

bool sync_rewrite(Sync *sync, size_t threads, const Cancel *cancel, json_t *removed, GError **error)
{
    const ImportTable *table = sync->table;
    Rewrite rewrite = {.sync = sync,
                       .stored = sync->manifest ? sync->manifest->columns : sync_stored(sync),
                       .cancel = {.parent = cancel}};
    DatasetSpec spec = {.store = sync->context.store,
                        .path = table->target,
                        .format = table->format->name,
                        .text = table->options.text,
                        .destination = sync->manifest ? NULL : table->written,
                        .split_bytes = INT32_MAX,
                        .cancel = &rewrite.cancel};
    g_autoptr(Dataset) dataset = rewrite.dataset = dataset_open(&spec, error);

    if (!dataset)
        return false;

    g_autoptr(Schema) wanted = schema_copy(sync_stored(sync));
    g_autofree size_t *key = g_new(size_t, sync->key_schema->count);
    g_autofree OldFile *files = g_new(OldFile, dataset->file_count);
    g_autoptr(GPtrArray) groups = rewrite.groups = g_ptr_array_new_with_free_func(group_free);

    rewrite.wanted = wanted;
    rewrite.key = key;
    rewrite.files = files;
    describe(&rewrite);
    crew_run(&(Crew){dataset->file_count, threads, probe_job, NULL, &rewrite});
    choose_groups(&rewrite);
    crew_run(&(Crew){groups->len, threads, copy_job, NULL, &rewrite});
    if (rewrite.error) {
        g_propagate_error(error, rewrite.error);
        return false;
    }
    hand_over(&rewrite, removed);
    return true;
}

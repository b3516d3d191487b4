/* A refresh from its last range to its report. */
#include "engine/dataset/dataset.h"
#include "engine/sync/state.h"

static bool read_rest(Sync *sync, const ImportTask *model, GError **error)
{
    ImportTable *table = sync->table;
    g_autoptr(json_t) ranges = sync->feed->split_rest(sync->feed, error);
    ImportTask task = *model;
    size_t index;

    if (!ranges)
        return false;
    /* A pool serves one list of ranges. */
    ImportTable rest = *table;
    rest.ranges = ranges;
    rest.pool = import_table_new_pool(table);
    task.table = &rest;

    bool read = true;
    json_array_foreach (ranges, index, task.range) {
        g_autoptr(json_t) files = import_task_run(&task, error);
        json_t *file;
        size_t number;

        if (!(read = files))
            break;
        json_array_foreach (files, number, file) {
            g_autoptr(json_t) one = json_pack("[O]", file);
            if (json_get_integer(file, "rows", 0) > 0)
                publication_add_files(task.publication, one);
        }
    }
    partition_pool_free(rest.pool);
    return read;
}

bool sync_finish_reading(Sync *sync, const ImportTask *model, GError **error)
{
    if (sync->feed->split_rest && !read_rest(sync, model, error))
        return false;

    json_t *position = sync->feed->finish(sync->feed, sync->state_files, error);
    return position && json_object_set_new(sync->record, "position", position) == 0;
}

static bool seal_keys(Sync *sync, GError **error)
{
    size_t repeats = 0;

    if (sync->keys && !key_set_seal(sync->keys, &repeats, error))
        return false;
    if (repeats == 0)
        return true;

    g_autofree char *key = json_dumps(json_object_get(sync->record, "key"), JSON_COMPACT);
    return fail(error, LADLE_ERROR_DATA,
                "the key %s is not unique: %zu of the rows repeat another's, and merging would "
                "lose them. Name columns that are unique in \"incremental.key\", or set "
                "\"incremental.merge\" to false",
                key, repeats);
}

/* Adds the method's new files to the publication, and the names of its old ones to `removed`. */
static void exchange_state_files(Sync *sync, json_t *removed)
{
    g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) fresh = json_array();
    json_t *file;
    size_t index;

    json_array_foreach (sync->state_files, index, file) {
        if (json_object_get(file, "staged"))
            json_array_append(fresh, file);
        else
            g_hash_table_add(kept, (char *)json_get_string(file, "name", ""));
    }
    publication_add_files(sync->context.publication, fresh);
    json_array_foreach (sync->manifest ? sync->manifest->files : NULL, index, file) {
        const char *name = json_get_string(file, "name", "");

        if (g_str_has_prefix(name, SYNC_STATE_DIRECTORY "/")
                ? !g_hash_table_contains(kept, name)
                : sync->whole && sync->keeping != KEEP_CHANGES)
            json_array_append_new(removed, json_string(name));
    }
}

GError *sync_explain(const Sync *sync, GError *cause)
{
    GError *moved = NULL;

    if (!sync->context.publication || sync->merged ||
        !(error_is(cause, LADLE_ERROR_NOT_FOUND) || error_is(cause, LADLE_ERROR_DATA)) ||
        publication_check_base(sync->context.publication, &moved))
        return cause;
    g_error_free(cause);
    return moved;
}

/* A position vouches only for the files that were published with it. */
static bool check_files(const Sync *sync, const Cancel *cancel, GError **error)
{
    DatasetSpec spec = {sync->context.store, sync->table->target, .cancel = cancel};
    g_autoptr(Dataset) dataset = dataset_open(&spec, error);

    return dataset != NULL;
}

static bool check_balance(const Sync *sync, GError **error)
{
    Lot total = sync_total(sync);
    MergeBalance balance = {
        total.deletes, sync->keeping == KEEP_CURRENT, sync->manifest ? sync->manifest->rows : -1,
        total.rows - total.deletes - sync->displaced.rows, total.key_sum - sync->displaced.key_sum};

    return !sync->feed->check || sync->feed->check(sync->feed, &balance, error);
}

bool sync_merge(Sync *sync, size_t threads, const Cancel *cancel, GError **error)
{
    bool changed = sync_total(sync).rows > 0 || sync->drifted;
    bool keeps_files = sync->exists && (!sync->whole || sync->keeping == KEEP_CHANGES);

    if (!changed && keeps_files && !check_files(sync, cancel, error))
        return false;
    sync->has_news = changed || sync->whole || !sync->resumes ||
                     !json_equal(sync->record, sync_saved_record(sync));
    if (!sync->has_news)
        return true;
    if (!seal_keys(sync, error))
        return false;
    if (changed && keeps_files && !sync_rewrite(sync, threads, cancel, sync->removed, error))
        return false;
    exchange_state_files(sync, sync->removed);
    sync->merged = true;
    return check_balance(sync, error);
}

bool sync_has_news(const Sync *sync)
{
    return sync->has_news;
}

void sync_published(Sync *sync, RunTable *report)
{
    Lot total = sync_total(sync);
    g_autoptr(GError) error = NULL;
    int64_t bytes = 0;
    const json_t *file;
    size_t index;

    json_array_foreach (publication_files(sync->context.publication), index, file)
        bytes += json_get_integer(file, "bytes", 0);
    if (sync->feed->published && !sync->feed->published(sync->feed, &error))
        run_warn(sync->context.run, "%s is refreshed, but: %s", sync->table->label, error->message);
    run_table_set(report, "position", json_deep_copy(json_object_get(sync->record, "position")));
    run_table_set(report, "refresh",
                  json_pack("{s:I, s:I, s:I, s:b}", "changes", (json_int_t)total.rows, "deletes",
                            (json_int_t)total.deletes, "files_rewritten",
                            (json_int_t)sync->files_rewritten, "reloaded",
                            sync->whole || !sync->exists || sync->feed->rereads));
    /* Rows that were only copied from one file to another are no news. */
    run_table_set_counts(report, total.rows, bytes);
}

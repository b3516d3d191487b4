/* A refresh up to its ranges: its position, and its method. */
#include "core/database_changes.h"
#include "engine/import/request.h"
#include "engine/sync/request.h"
#include "engine/sync/state.h"

#define MERGED_FILE_BYTES ((int64_t)32 << 20)

bool sync_record_terms(Sync *sync, json_t *fields, GError **error)
{
    g_autoptr(json_t) terms = fields;
    const char *name;
    json_t *value;

    json_object_update(sync->record, terms);
    json_object_foreach (terms, name, value) {
        const json_t *saved = json_object_get(sync_saved_record(sync), name);

        if (sync->resumes && !json_equal(saved, value)) {
            g_autofree char *before =
                json_dumps(saved ?: json_null(), JSON_ENCODE_ANY | JSON_COMPACT);
            g_autofree char *now = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);

            return fail(error, LADLE_ERROR_CONFLICT,
                        "the position in %s no longer fits: its \"%s\" was %s, and is now %s. "
                        "Choose another directory, or " RELOAD_ADVICE,
                        sync->table->target, name, before, now);
        }
    }
    return true;
}

static bool read_position(Sync *sync, GError **error)
{
    const char *target = sync->table->target;
    Store *store = sync->context.store;
    PublishMode mode = import_request_mode(sync->table->request);
    g_autoptr(GError) cause = NULL;
    FileInfo info;

    /* To create or replace is to start afresh. */
    if (mode != MODE_APPEND)
        return true;
    if (!store_recover(store, target, NULL, error))
        return false;
    sync->exists = store_stat(store, target, &info, &cause);
    if (!sync->exists)
        return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
    if (!manifest_read(store, target, &sync->manifest, error))
        return false;
    sync->context.position = json_object_get(sync_saved_record(sync), "position");
    sync->resumes = sync->context.position;
    if (sync->resumes || json_object_get(sync->context.options, "last_value"))
        return true;

    g_autoptr(GPtrArray) entries = store_list(store, target, NULL, 1, error);
    if (!entries)
        return false;
    return entries->len == 0 ||
           fail(error, LADLE_ERROR_CONFLICT, "%s exists, and has no position to refresh from; %s%s",
                target, sync->method->needs_column ? "give \"incremental.last_value\", or " : "",
                RELOAD_ADVICE);
}

/* Before the snapshot, so that an ALTER between the two is seen twice rather than never. */
static bool record_history(Sync *sync, GError **error)
{
    const SyncContext *context = &sync->context;
    const ChangeOps *ops = context->database->driver->changes;

    return !ops || !ops->history || sync->method->sees_alter || context->selection->query ||
           json_object_set_new(sync->record, "history",
                               ops->history(context->session, context->selection, error)) == 0;
}

/* For a method that hears only of writes to the table. */
static bool check_filter(const Sync *sync, GError **error)
{
    const SyncContext *context = &sync->context;
    const ChangeOps *ops = context->database->driver->changes;

    return !sync->method->sees_deletes || sync->method->sees_alter || !context->selection->where ||
           !ops || ops->is_plain(context->session, context->selection) ||
           fail(error, LADLE_ERROR_INVALID,
                "with a subquery or the clock in \"where\", or in a view, rows come and go with no "
                "write that the method %s could see; use diff",
                sync->method->name);
}

static bool open_feed(Sync *sync, GError **error)
{
    const json_t *request = sync->table->request;
    const char *column = json_get_string(sync->context.options, "column", NULL);
    g_autofree char *folded = column ? g_utf8_casefold(column, -1) : NULL;

    return check_filter(sync, error) && read_position(sync, error) &&
           sync_record_terms(sync,
                             json_pack("{s:s, s:s?, s:O, s:b}", "method", sync->method->name,
                                       "column", folded, "source", sync->table->source,
                                       "row_security",
                                       json_get_boolean(request, "row_security", false)),
                             error) &&
           record_history(sync, error) && (sync->feed = sync->method->open(&sync->context, error));
}

static void span_free(void *span)
{
    key_range_free(((KeySpan *)span)->range);
    g_free(span);
}

Sync *sync_open(ImportTable *table, Store *store, Session *session, const Selection *selection,
                GPtrArray *selections, GError **error)
{
    const json_t *options = json_object_get(table->request, "incremental");
    Sync *sync = g_new(Sync, 1);

    *sync = (Sync){
        .origin = {.read = sync_read, .locate = origin_name_row},
        .context = {options, table, store, session->database, session, selection,
                    .cancel = session->cancel},
        .table = table,
        .method = sync_request_method(options, NULL),
        .record = json_object(),
        .spans = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, span_free),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .lots = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)json_decref, g_free),
        .state_files = json_array(),
        .removed = json_array(),
    };
    if (!open_feed(sync, error)) {
        sync_free(sync);
        return NULL;
    }
    if (sync->feed->selections)
        g_ptr_array_extend(selections, sync->feed->selections, NULL, NULL);
    return sync;
}

void sync_use_session(Sync *sync, Session *session)
{
    sync->context.session = session;
}

void sync_free(Sync *sync)
{
    if (!sync)
        return;
    if (sync->feed)
        sync->feed->free(sync->feed);
    g_hash_table_unref(sync->spans);
    manifest_free(sync->manifest);
    json_decref(sync->record);
    g_clear_pointer(&sync->key, g_array_unref);
    schema_free(sync->key_schema);
    schema_free(sync->changes);
    key_set_free(sync->keys);
    g_hash_table_unref(sync->lots);
    json_decref(sync->state_files);
    json_decref(sync->removed);
    g_free(sync);
}

void syncs_join(const GPtrArray *tables, bool dry_run)
{
    for (const SyncMethod *const *method = sync_methods; *method; method++) {
        g_autoptr(GPtrArray) feeds = g_ptr_array_new();
        bool all_opened = true;

        for (guint i = 0; i < tables->len; i++) {
            const ImportTable *table = tables->pdata[i];

            all_opened &= !table->error;
            if (table->sync && table->sync->method == *method)
                g_ptr_array_add(feeds, table->sync->feed);
        }
        if ((*method)->join && feeds->len > 0)
            (*method)->join((ChangeFeed **)feeds->pdata, feeds->len, dry_run, all_opened);
    }
}

const char *sync_capture(const Sync *sync)
{
    return sync->feed->capture;
}

Origin *sync_origin(Sync *sync)
{
    return &sync->origin;
}

int64_t sync_file_bytes(const Sync *sync)
{
    return json_get_integer(sync->table->request, "max_file_bytes", MERGED_FILE_BYTES);
}

bool sync_begin(Sync *sync, const ScanOps *scan, Snapshot *snapshot, GError **error)
{
    const GPtrArray *selections = sync->feed->selections;

    for (guint i = 0; selections && i < selections->len; i++) {
        const GError *cause = ((Selection *)selections->pdata[i])->error;

        if (cause) {
            g_propagate_error(error, g_error_copy(cause));
            return false;
        }
    }
    sync->context.scan = scan;
    sync->context.snapshot = snapshot;
    /* A connection's name, above all that of --connect, may come to stand for another database. */
    return sync_record_terms(
               sync,
               json_pack("{s:O*}", "database", json_object_get(snapshot->description, "database")),
               error) &&
           (!sync->feed->begin || sync->feed->begin(sync->feed, error));
}

static void load_spans(Sync *sync)
{
    const json_t *file;
    size_t index;

    json_array_foreach (sync->manifest->files, index, file) {
        KeySpan span = {key_range_from_json(sync->key_schema, json_object_get(file, "key_range")),
                        false};
        if (span.range)
            g_hash_table_insert(sync->spans, (char *)json_get_string(file, "name", ""),
                                g_memdup2(&span, sizeof span));
    }
}

static void record_for_elsewhere(Sync *sync)
{
    const Schema *columns = sync->table->columns;
    json_t *primary = json_array();

    for (size_t i = 0; i < columns->count; i++)
        if (columns->fields[i].key_position)
            json_array_append_new(primary, json_string(sync->table->written->fields[i].name));
    json_object_update_new(sync->record,
                           json_pack("{s:o, s:O*}", "primary_key", primary, REPLACES_ELSEWHERE,
                                     json_object_get(sync->context.options, REPLACES_ELSEWHERE)));
}

json_t *sync_split(Sync *sync, Publication *publication, Run *run, size_t count,
                   const Cancel *cancel, GError **error)
{
    sync->context.cancel = cancel;
    sync->context.publication = publication;
    sync->context.run = run;
    sync->context.rows_held =
        sync->manifest && sync->keeping == KEEP_CURRENT ? sync->manifest->rows : -1;
    if (json_is_string(json_object_get(sync->context.options, "merge")))
        record_for_elsewhere(sync);
    if (publication)
        publication_revise(publication, sync->manifest, sync->record, sync->removed);

    g_autoptr(json_t) given = sync->feed->split(sync->feed, count, error);
    if (!given)
        return NULL;
    sync->feed->rereads |= sync->context.reread;
    sync->whole = sync->feed->whole || (sync->method->sees_deletes && !sync->context.position);

    bool joins = sync->exists && !sync->whole;
    if (sync->keeping == KEEP_CURRENT && (joins || !sync->key_is_primary))
        sync->keys = key_set_new(KEY_SET_MEMORY_KEYS);
    if (sync->keys && joins && sync->manifest && !sync->drifted)
        load_spans(sync);

    json_t *ranges = json_array();
    if ((sync->keeping == KEEP_CHANGES && sync->exists && sync->whole) ||
        json_object_get(sync->context.options, REPLACES_ELSEWHERE))
        json_array_append_new(ranges, sync_own_range(true));
    json_array_extend(ranges, given);
    if (json_array_size(ranges) == 0)
        json_array_append_new(ranges, sync_own_range(false));
    return ranges;
}

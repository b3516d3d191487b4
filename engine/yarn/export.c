#include "engine/yarn/export.h"

#include "engine/export/delivery.h"
#include "engine/yarn/job.h"
#include "engine/yarn/mapper.h"
#include "engine/yarn/request.h"

#define USUAL_MAPPERS 8
/* In bytes of files. A task is one transaction, which is done again if its container dies. */
#define MIN_TASK_BYTES ((int64_t)4 << 20)
#define MAX_TASK_BYTES ((int64_t)256 << 20)
#define PARCEL_BYTES (4000 * 1000)

bool yarn_export_check(const Export *export, GError **error)
{
    return !yarn_is_wanted(export->request) || export->table ||
           fail(error, LADLE_ERROR_INVALID,
                "on YARN the table must exist, since no node could see one that is not committed; "
                "create it first, or leave \"runner\" out");
}

/* The source may be in a place where nothing can be written. */
static char *mailbox_target(const json_t *request)
{
    g_autofree char *rejects =
        store_clean_path(json_get_string(request, "rejects_dir", "_rejects"), NULL);

    return *rejects ? g_steal_pointer(&rejects) : g_strdup("_rejects");
}

/* What must be the same wherever the export is opened. */
static json_t *fingerprint(const Export *export)
{
    g_autoptr(GChecksum) files = g_checksum_new(G_CHECKSUM_SHA256);

    for (size_t i = 0; i < export->dataset->file_count; i++) {
        g_autofree char *entry =
            g_strdup_printf("%s/%" G_GINT64_FORMAT "/", dataset_file_path(export->dataset, i),
                            dataset_file_bytes(export->dataset, i));

        g_checksum_update(files, (const guchar *)entry, -1);
    }
    return json_pack("[s, o, O?]", g_checksum_get_string(files),
                     schema_to_json(export->table->columns), export->dataset->snapshot);
}

static void add_task(GArray *tasks, size_t file, size_t end, int64_t slice, int64_t slices)
{
    YarnTask task = {json_pack("{s:I, s:I, s:I, s:I}", "file", (json_int_t)file, "end",
                               (json_int_t)end, "slice", (json_int_t)slice, "slices",
                               (json_int_t)slices),
                     NULL, NULL};

    g_array_append_val(tasks, task);
}

/* A task is some small files that follow each other, or a share of the splits of a large one. */
static void plan_tasks(GArray *tasks, const Dataset *dataset, size_t mappers)
{
    int64_t wanted = CLAMP(dataset->bytes / (int64_t)mappers, MIN_TASK_BYTES, MAX_TASK_BYTES);

    for (size_t file = 0, end; file < dataset->file_count; file = end) {
        int64_t bytes = dataset_file_bytes(dataset, file);
        int64_t slices = MAX(bytes / MAX(wanted, DEFAULT_SPLIT_BYTES), 1);

        for (end = file + 1; slices == 1 && end < dataset->file_count &&
                             (bytes += dataset_file_bytes(dataset, end)) <= wanted;)
            end++;
        for (int64_t slice = 0; slice < slices; slice++)
            add_task(tasks, file, end, slice, slices);
    }
}

static void clear_task(void *item)
{
    json_decref(((YarnTask *)item)->work);
    json_decref(((YarnTask *)item)->result);
}

typedef struct {
    Cancel cancel;
    GError *error;
} Failure;

static void on_failure(void *context, size_t task, GError *cause)
{
    Failure *failure = context;

    g_propagate_error(failure->error ? NULL : &failure->error, cause);
    cancel_request(&failure->cancel);
}

json_t *yarn_export_fill(const Resources *resources, const Export *export, Run *run,
                         RunTable *progress, GError **error)
{
    LoadSpec load = {.table = export->table, .losses = export->losses};

    if (!export->ops->stage->create(export->session, &load, export->schema, run_id(run), error))
        return NULL;

    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(YarnTask));
    size_t wanted = json_get_integer(export->request, "parallelism", USUAL_MAPPERS);
    g_array_set_clear_func(tasks, clear_task);
    plan_tasks(tasks, export->dataset, wanted);
    for (guint i = 0; i < tasks->len; i++)
        g_array_index(tasks, YarnTask, i).report = progress;

    json_t *request = json_copy((json_t *)export->request);
    json_object_update_new(
        request, json_pack("{s:s, s:s}", "schema", export->schema, "table", export->name));

    g_autoptr(json_t) shared =
        json_pack("{s:o, s:o}", "request", request, "fingerprint", fingerprint(export));
    g_autofree char *target = mailbox_target(export->request);
    Failure failure = {.cancel.parent = export->cancel};
    YarnJobSpec spec = {
        .kind = export_mapper.name,
        .shared = shared,
        .tasks = (YarnTask *)tasks->data,
        .task_count = tasks->len,
        .mappers = yarn_reserve_mappers(export->session, MIN(wanted, tasks->len)),
        .settings = &resources->yarn,
        .session = export->session,
        .store = export->store,
        .mailbox_target = target,
        .run = run,
        .cancel = &failure.cancel,
        .on_failure = on_failure,
        .context = &failure,
    };
    g_autoptr(YarnJob) job = NULL;
    g_autoptr(GError) cause = NULL;

    if (!yarn_job_run(&spec, &job, &cause) || failure.error) {
        g_propagate_error(error, failure.error ?: g_steal_pointer(&cause));
        return NULL;
    }

    json_t *shares = json_array();
    for (guint i = 0; i < tasks->len; i++)
        json_array_append(shares, spec.tasks[i].result);
    return shares;
}

static bool sweep_stages(const Resources *resources, const json_t *request, const char *run_id,
                         GError **error)
{
    Database *database =
        resources_database(resources, json_get_string(request, "connection", NULL), error);
    /* Not by a slot: others may have taken them all by now. */
    Session *session =
        database ? database->driver->connect(database, json_get_string(request, "database", NULL),
                                             NULL, error)
                 : NULL;
    bool swept = session && database->driver->load->stage->sweep(session, run_id, error);

    export_disconnect(session);
    return swept;
}

void yarn_export_clean(const Resources *resources, const json_t *request, Run *run)
{
    if (!yarn_is_wanted(request))
        return;

    Store *store = resources_store(resources, json_get_string(request, "store", NULL), NULL);
    g_autofree char *target = mailbox_target(request);
    g_autoptr(GError) cause = NULL;

    /* First, since this stops the mappers, whose locks would hold up the rest. */
    if (store)
        store_recover(store, target, run_id(run), &cause);
    sweep_stages(resources, request, run_id(run), cause ? NULL : &cause);
    if (cause)
        run_warn(run, "its staging is left for the next export on YARN to remove: %s",
                 cause->message);
}

static bool add_slice(Delivery *delivery, Dataset *dataset, size_t index, const json_t *work,
                      GError **error)
{
    size_t slice = json_get_integer(work, "slice", 0), slices = json_get_integer(work, "slices", 1);
    g_autoptr(DataFile) file = dataset_open_file(dataset, index, error);

    if (!file)
        return false;
    for (size_t split = file->split_count * slice / slices;
         split < file->split_count * (slice + 1) / slices; split++)
        if (!delivery_add_split(delivery, file, split, error))
            return false;
    return slice > 0 || dataset_check_file(dataset, index, error);
}

static Export *open_export(const MapperTask *task, GError **error)
{
    g_autoptr(Export) export =
        export_open(task->resources, json_object_get(task->shared, "request"), task->cancel, error);
    g_autoptr(json_t) seen =
        export && yarn_export_check(export, error) ? fingerprint(export) : NULL;

    if (seen && !json_equal(seen, json_object_get(task->shared, "fingerprint")))
        return fail_null(error, LADLE_ERROR_CONFLICT,
                         "the files or the table's columns have changed during the export");
    return seen ? g_steal_pointer(&export) : NULL;
}

static json_t *fill_share(const MapperTask *task, const Export *export, GError **error)
{
    g_autoptr(Rejects) rejects = rejects_new(export);
    DeliverySpec spec = {export,       rejects,      task->run,
                         task->report, PARCEL_BYTES, .only_fills = true};
    Delivery *delivery = export->ops->begin(export->session, error)
                             ? delivery_open(&spec, export->session, error)
                             : NULL;
    bool added = delivery != NULL;

    for (json_int_t file = json_get_integer(task->work, "file", 0);
         added && file < json_get_integer(task->work, "end", 0); file++)
        added = add_slice(delivery, export->dataset, file, task->work, error);

    json_t *share = added ? delivery_hand_in(delivery, task->index, error) : NULL;
    delivery_close(delivery, share != NULL);
    return share;
}

static void finish(const Resources *resources, void *export)
{
    const json_t *request = ((Export *)export)->request;

    export_free(export);
    /* A command line that was killed has nobody else to clean up after it. */
    sweep_stages(resources, request, NULL, NULL);
}

static json_t *run_task(const MapperTask *task, GError **error)
{
    if (!*task->state && !(*task->state = open_export(task, error)))
        return NULL;

    json_t *share = fill_share(task, *task->state, error);
    if (!share)
        finish(task->resources, g_steal_pointer(task->state));
    return share;
}

const MapperKind export_mapper = {"export", run_task, finish};

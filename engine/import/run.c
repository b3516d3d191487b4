#include "engine/import/run.h"

#include "core/crew.h"
#include "core/threads.h"
#include "engine/hive/import.h"
#include "engine/import/request.h"
#include "engine/import/task.h"
#include "engine/sync/sync.h"
#include "engine/yarn/import.h"
#include "engine/yarn/request.h"

/* More than the cores, since a worker mostly waits for the database. */
#define MIN_WORKERS 4
#define MAX_WORKERS 8

typedef struct {
    ImportTable *table;
    Cancel cancel;
    RunTable *report;
    PublicationSpec spec;
    Publication *publication;
    json_t *hive; /* from hive_import_note */
} Part;

typedef struct {
    Part *part;
    size_t range;
    json_t *files;
} Task;

typedef struct {
    Origin *origin;
    Store *store;
    Run *run; /* NULL for a dry run */
    bool continues, on_yarn;
    YarnJob *job;
    size_t workers;
    Cancel cancel;
    Part *parts;
    size_t part_count;
    GArray *tasks;
    pthread_mutex_t mutex; /* guards `error`, and those of the tables */
    GError *error;         /* what ended the whole run */
} Import;

static void import_clear(Import *import)
{
    for (guint i = 0; i < import->tasks->len; i++)
        json_decref(g_array_index(import->tasks, Task, i).files);
    for (size_t i = 0; i < import->part_count; i++) {
        publication_free(import->parts[i].publication);
        json_decref(import->parts[i].hive);
    }
    g_array_unref(import->tasks);
    g_free(import->parts);
    g_clear_error(&import->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)

static void import_init(Import *import, Origin *origin, Store *store, const json_t *request,
                        const Cancel *cancel)
{
    *import = (Import){
        .origin = origin,
        .store = store,
        .continues = import_request_continues(request),
        .on_yarn = yarn_is_wanted(request),
        .cancel = {.parent = cancel},
        .parts = g_new0(Part, origin->tables->len),
        .part_count = origin->tables->len,
        .tasks = g_array_new(FALSE, FALSE, sizeof(Task)),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    for (size_t i = 0; i < import->part_count; i++) {
        ImportTable *table = import->parts[i].table = origin->tables->pdata[i];
        size_t workers = json_get_integer(table->request, "parallelism",
                                          CLAMP(g_get_num_processors(), MIN_WORKERS, MAX_WORKERS));

        import->parts[i].cancel.parent = &import->cancel;
        import->workers = MAX(import->workers, workers);
    }
    origin->workers = import->workers;
}

/* Takes `cause`. The mutex is held. */
static void abort_run(Import *import, GError *cause)
{
    if (import->error)
        g_error_free(cause);
    else
        import->error = cause;
    cancel_request(&import->cancel);
}

/* Takes `cause`, which is NULL if the table has its error already. */
static void fail_part(Import *import, Part *part, GError *cause)
{
    if (part->table->sync)
        cause = sync_explain(part->table->sync, cause);

    LOCK(&import->mutex);

    /* Whoever cancelled has said why. */
    if (error_is(cause, LADLE_ERROR_CANCELLED)) {
        g_error_free(cause);
        return;
    }
    if (cause)
        import_table_fail(part->table, cause);
    cancel_request(&part->cancel);
    if (!import->continues)
        abort_run(import, g_error_copy(part->table->error));
}

static void watch(void *context)
{
    Import *import = context;
    GError *cause = NULL;

    if (cancel_requested(&import->cancel) || !import->origin->watch ||
        import->origin->watch(import->origin, &cause))
        return;

    LOCK(&import->mutex);
    g_prefix_error(&cause, "cannot import: ");
    abort_run(import, cause);
}

static bool run_stage(Import *import, size_t jobs, void (*work)(void *, size_t))
{
    crew_run(&(Crew){jobs, import->workers, work, watch, import});
    return !cancel_requested(&import->cancel);
}

static bool plan_target(Import *import, Part *part, GError **error)
{
    ImportTable *table = part->table;

    if (outlet_takes_rows(table->outlet))
        return table->outlet->plan(table->outlet, table->written, !import->run, &part->cancel,
                                   error);
    if (!hive_import_prepare(import->origin->resources, import->store, table, import->run,
                             &part->cancel, error))
        return false;
    part->spec = import_table_publication(table, import->run ? run_id(import->run) : NULL,
                                          import->origin->snapshot);
    if (table->sync && !sync_prepare(table->sync, &part->spec, error))
        return false;
    if (!import->run)
        return publication_check(import->store, &part->spec, error);
    return (part->publication =
                publication_begin(import->store, &part->spec, &part->cancel, error));
}

static bool plan_table(Import *import, Part *part, GError **error)
{
    ImportTable *table = part->table;

    return import_table_plan(table, import->store, error) && plan_target(import, part, error);
}

static void plan_part(void *context, size_t index)
{
    Import *import = context;
    Part *part = &import->parts[index];
    GError *cause = NULL;

    if (!cancel_requested(&part->cancel) && !plan_table(import, part, &cause))
        fail_part(import, part, cause);
}

static void split_part(void *context, size_t index)
{
    Import *import = context;
    Part *part = &import->parts[index];
    ImportTable *table = part->table;
    GError *cause = NULL;

    if (cancel_requested(&part->cancel))
        return;

    size_t count = import_table_range_count(table, import->workers);
    table->ranges =
        table->sync
            ? sync_split(table->sync, part->publication, import->run, count, &part->cancel, &cause)
            : import->origin->split(import->origin, table, count, &part->cancel, &cause);
    if (!table->ranges)
        fail_part(import, part, cause);
}

/* All types are settled before any split, since one reading of a log serves all its tables. */
static bool plan_all(Import *import)
{
    return run_stage(import, import->part_count, plan_part) &&
           run_stage(import, import->part_count, split_part);
}

static bool some_table_has(const Import *import, const char *column)
{
    for (size_t i = 0; i < import->part_count; i++) {
        const ImportTable *table = import->parts[i].table;

        if (table->error || schema_find(table->columns, column) >= 0)
            return true;
    }
    return false;
}

/* Options that tables share may name columns that only some have, but not one that none has. */
static bool check_shared_columns(const Import *import, GError **error)
{
    for (size_t i = 0; i < import->part_count; i++) {
        const ImportTable *table = import->parts[i].table;
        const char *column;
        json_t *type;

        json_object_foreach (json_object_get(table->request, "column_types"), column, type)
            if (table->shares_options && !some_table_has(import, column))
                return fail(error, LADLE_ERROR_INVALID,
                            "column_types names the column \"%s\", which none of the tables has",
                            column);
    }
    return true;
}

static bool describe_all(Import *import)
{
    if (!import->origin->describe(import->origin, &import->error) ||
        !check_shared_columns(import, &import->error) ||
        !hive_import_check_names(import->origin->tables, &import->error))
        return false;
    for (size_t i = 0; i < import->part_count; i++)
        if (import->parts[i].table->error)
            fail_part(import, &import->parts[i], NULL);
    return !import->error;
}

/* Gives the reason why a stage did not end well. */
static bool take_error(Import *import, GError **error)
{
    if (import->error)
        g_propagate_error(error, g_steal_pointer(&import->error));
    else
        cancel_check(&import->cancel, error);
    return false;
}

json_t *import_plan(Origin *origin, Store *store, const json_t *request, const Cancel *cancel,
                    GError **error)
{
    g_auto(Import) import;

    import_init(&import, origin, store, request, cancel);
    origin->dry_run = true;
    if (!describe_all(&import) || !plan_all(&import)) {
        take_error(&import, error);
        return NULL;
    }

    json_t *tables = json_array();
    for (size_t i = 0; i < import.part_count; i++) {
        const ImportTable *table = import.parts[i].table;
        json_t *planned = import_table_to_json(table);

        if (origin->explain && !table->error)
            json_object_update_new(planned, origin->explain(origin, table));
        json_array_append_new(tables, planned);
    }
    return json_pack("{s:s, s:O?, s:I, s:o, s:O}", "store", store->settings.name, "snapshot",
                     origin->snapshot, "workers", (json_int_t)import.workers, "tables", tables,
                     "warnings", origin->warnings);
}

/* Whether a second run would add the part's rows again. */
static bool appends(const Part *part)
{
    return !part->table->sync && !part->table->outlet &&
           import_request_mode(part->table->request) == MODE_APPEND;
}

static bool announce_tables(Import *import)
{
    g_autoptr(json_t) tables = json_array();
    size_t index;
    json_t *warning;

    for (size_t i = 0; i < import->part_count; i++) {
        const ImportTable *table = import->parts[i].table;

        import->parts[i].report = run_add_table(import->run, table->name, import_table_place(table),
                                                table->estimated_rows);
        const char *capture = table->sync ? sync_capture(table->sync) : NULL;
        if (capture)
            run_table_set(import->parts[i].report, "capture", json_string(capture));
        import->parts[i].hive = hive_import_note(table);
        json_array_append_new(tables, json_pack("{s:b, s:s, s:s, s:s*, s:O*}", "appends",
                                                appends(&import->parts[i]), "name", table->name,
                                                "target", table->target, "capture", capture, "hive",
                                                import->parts[i].hive));
    }
    json_array_foreach (import->origin->warnings, index, warning)
        run_warn(import->run, "%s", json_string_value(warning));

    g_autoptr(json_t) note = json_pack("{s:O}", "tables", tables);
    return !import->error && run_record(import->run, note, &import->error);
}

static ImportTask task_of(const Import *import, Part *part, const json_t *range)
{
    Sync *sync = part->table->sync;

    return (ImportTask){sync ? sync_origin(sync) : import->origin,
                        part->table,
                        range,
                        part->publication,
                        part->report,
                        .cancel = &part->cancel};
}

static ImportTask numbered_task(const Import *import, size_t index)
{
    const Task *task = &g_array_index(import->tasks, Task, index);
    ImportTask work =
        task_of(import, task->part, json_array_get(task->part->table->ranges, task->range));

    work.part = task->range + 1;
    return work;
}

static void fail_task(void *context, size_t index, GError *cause)
{
    Import *import = context;

    fail_part(import, g_array_index(import->tasks, Task, index).part, cause);
}

static void run_tasks_on_yarn(Import *import)
{
    guint count = import->tasks->len;
    g_autofree ImportTask *tasks = g_new(ImportTask, count);
    g_autofree json_t **files = g_new(json_t *, count);
    YarnJobSpec spec = {.mappers = import->workers,
                        .store = import->store,
                        .run = import->run,
                        .cancel = &import->cancel,
                        .on_failure = fail_task,
                        .watch = watch,
                        .context = import};
    GError *cause = NULL;

    for (guint i = 0; i < count; i++)
        tasks[i] = numbered_task(import, i);
    if (!yarn_import_read(tasks, count, spec, files, &import->job, &cause)) {
        LOCK(&import->mutex);
        g_prefix_error(error_is(cause, LADLE_ERROR_CANCELLED) ? NULL : &cause, "cannot import: ");
        abort_run(import, cause);
    }
    for (guint i = 0; i < count; i++)
        g_array_index(import->tasks, Task, i).files = files[i];
}

static void run_task(void *context, size_t index)
{
    Import *import = context;
    Task *task = &g_array_index(import->tasks, Task, index);
    Part *part = task->part;
    GError *cause = NULL;

    if (cancel_requested(&part->cancel))
        return;
    run_table_advance(part->report, 0, 0);

    ImportTask work = numbered_task(import, index);
    task->files = import_task_run(&work, &cause);
    if (!task->files)
        fail_part(import, part, cause);
}

static void finish_refresh(void *context, size_t index)
{
    Import *import = context;
    Part *part = &import->parts[index];
    ImportTask model = task_of(import, part, NULL);
    GError *cause = NULL;

    if (part->table->sync && !cancel_requested(&part->cancel) &&
        !sync_finish_reading(part->table->sync, &model, &cause))
        fail_part(import, part, cause);
}

/* One table at a time, each on all workers, and with the database let go. */
static bool merge_refreshes(Import *import)
{
    for (size_t i = 0; i < import->part_count; i++) {
        Part *part = &import->parts[i];
        GError *cause = NULL;

        if (part->table->sync && !cancel_requested(&part->cancel) &&
            !sync_merge(part->table->sync, import->workers, &part->cancel, &cause))
            fail_part(import, part, cause);
    }
    return !cancel_requested(&import->cancel);
}

/* Large tables first, so that small ones fill the gaps at the end. The sort is stable. */
static int compare_tasks(const void *a, const void *b)
{
    uint64_t bytes_a = ((const Task *)a)->part->table->bytes;
    uint64_t bytes_b = ((const Task *)b)->part->table->bytes;

    return (bytes_a < bytes_b) - (bytes_a > bytes_b);
}

static bool read_all(Import *import)
{
    for (size_t i = 0; i < import->part_count; i++) {
        Task task = {.part = &import->parts[i]};

        for (; task.range < json_array_size(task.part->table->ranges); task.range++)
            g_array_append_val(import->tasks, task);
    }
    g_array_sort(import->tasks, compare_tasks);
    if (import->on_yarn && import->tasks->len > 0)
        run_tasks_on_yarn(import);
    else
        run_stage(import, import->tasks->len, run_task);
    run_stage(import, import->part_count, finish_refresh);
    /* Only a snapshot that is still protected now has been so all along. */
    watch(import);
    return !cancel_requested(&import->cancel);
}

/* A file without rows is kept only to give an empty table its schema. `tasks` are the part's. */
static void add_files(const Task *tasks, size_t count)
{
    g_autoptr(json_t) files = json_array();
    json_t *empty = NULL;
    size_t index;
    json_t *file;

    for (size_t i = 0; i < count; i++) {
        json_array_foreach (tasks[i].files, index, file) {
            if (json_get_integer(file, "rows", 1))
                json_array_append(files, file);
            else
                empty = file;
        }
    }
    if (empty && json_array_size(files) == 0 && tasks->part->spec.mode != MODE_APPEND)
        json_array_append(files, empty);
    publication_add_files(tasks->part->publication, files);
}

static bool publish(Import *import)
{
    g_autoptr(GPtrArray) publications = g_ptr_array_new();

    for (guint i = 0; i < import->tasks->len;) {
        const Task *first = &g_array_index(import->tasks, Task, i);
        size_t count = json_array_size(first->part->table->ranges);

        if (!first->part->table->error && first->part->publication &&
            (!first->part->table->sync || sync_has_news(first->part->table->sync))) {
            add_files(first, count);
            g_ptr_array_add(publications, first->part->publication);
        }
        i += count;
    }
    if (publications->len == 0 ||
        publications_commit((Publication **)publications->pdata, publications->len, &import->error))
        return true;
    for (size_t i = 0; error_is(import->error, LADLE_ERROR_FAILED) && i < import->part_count; i++)
        if (appends(&import->parts[i]))
            run_table_set(import->parts[i].report, "repeatable", json_false());
    return false;
}

static void finish_outlet(void *context, size_t index)
{
    Import *import = context;
    Part *part = &import->parts[index];
    Outlet *outlet = part->table->outlet;
    GError *cause = NULL;

    if (outlet && !part->table->error && !outlet->finish(outlet, &part->cancel, &cause))
        fail_part(import, part, cause);
}

/* On the caller's thread, since the source is no longer there to be watched. */
static bool finish_outlets(Import *import)
{
    bool any = false;

    for (size_t i = 0; i < import->part_count; i++) {
        any |= import->parts[i].table->outlet != NULL;
        finish_outlet(import, i);
    }
    return !any || !cancel_requested(&import->cancel);
}

void import_report_published(RunTable *report, const json_t *files)
{
    int64_t rows = 0;
    int64_t bytes = 0;
    size_t index;
    json_t *file;

    json_array_foreach (files, index, file) {
        rows += json_get_integer(file, "rows", 0);
        bytes += json_get_integer(file, "bytes", 0);
    }
    run_table_set_counts(report, rows, bytes);
    run_table_set(report, "files", json_deep_copy(files));
    run_table_end(report, NULL);
}

/* With on_error continue, sets the run's error from those of its tables. */
static void end_reports(Import *import, bool published)
{
    g_autoptr(GError) left_out = g_error_new(LADLE_ERROR, LADLE_ERROR_CANCELLED, "not published");
    const GError *first = NULL;
    g_autoptr(GError) unregistered = NULL;
    size_t failed = 0;

    for (size_t i = 0; i < import->part_count; i++) {
        const Part *part = &import->parts[i];

        if (published && !part->table->error) {
            hive_import_finish(import->origin->resources, import->store, part->hive,
                               part->table->target, import->run, part->report,
                               unregistered ? NULL : &unregistered);
            if (part->table->outlet)
                run_table_end(part->report, NULL);
            else
                import_report_published(part->report, publication_files(part->publication));
            if (part->table->sync)
                sync_published(part->table->sync, part->report);
            else if (appends(part))
                run_table_set(part->report, "repeatable", json_false());
            continue;
        }
        run_table_set_counts(part->report, 0, 0);
        run_table_end(part->report, part->table->error ?: left_out);
        first = first ?: part->table->error;
        failed++;
    }
    if (published && first)
        g_set_error(&import->error, first->domain, first->code,
                    "%zu of %zu tables failed, and the others were published; the first: %s",
                    failed, import->part_count, first->message);
    else if (unregistered)
        import->error = g_steal_pointer(&unregistered);
}

bool import_run(Origin *origin, Store *store, const json_t *request, Run *run, GError **error)
{
    g_auto(Import) import;

    import_init(&import, origin, store, request, run_cancel(run));
    import.run = run;
    describe_all(&import);

    bool read = announce_tables(&import) && plan_all(&import) && read_all(&import);
    if (origin->release)
        origin->release(origin);
    g_clear_pointer(&import.job, yarn_job_free);

    bool published =
        read && merge_refreshes(&import) && publish(&import) && finish_outlets(&import);
    end_reports(&import, published);
    return (published && !import.error) || take_error(&import, error);
}

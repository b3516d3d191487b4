#include "engine/import/run.h"

#include "core/crew.h"
#include "engine/hive/import.h"
#include "engine/import/request.h"
#include "engine/import/stages.h"
#include "engine/sync/sync.h"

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

static void merge_part(Import *import, Part *part, size_t threads)
{
    GError *cause = NULL;

    if (part->table->sync && !cancel_requested(&part->cancel) &&
        !sync_merge(part->table->sync, threads, &part->cancel, &cause))
        import_fail_part(import, part, cause);
}

static void merge_if_small(void *context, size_t index)
{
    Import *import = context;

    if (part_is_small(&import->parts[index]))
        merge_part(import, &import->parts[index], 1);
}

/* With the database let go: small tables side by side, and each of the others on all workers. */
static bool merge_refreshes(Import *import)
{
    crew_run(&(Crew){import->part_count, import->store_threads, merge_if_small, NULL, import});
    for (size_t i = 0; i < import->part_count; i++)
        if (!part_is_small(&import->parts[i]))
            merge_part(import, &import->parts[i], import->workers);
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
    if (empty && json_array_size(files) == 0)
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
        import_fail_part(import, part, cause);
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
    import_describe_all(&import);

    bool read = announce_tables(&import) && import_plan_all(&import) && import_read_all(&import);
    if (origin->release)
        origin->release(origin);
    g_clear_pointer(&import.job, yarn_job_free);

    bool published =
        read && merge_refreshes(&import) && publish(&import) && finish_outlets(&import);
    end_reports(&import, published);
    return (published && !import.error) || import_take_error(&import, error);
}

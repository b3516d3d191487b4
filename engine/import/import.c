/* Imports, as an Operation. */
#include "engine/hive/import.h"
#include <malloc.h>

#include "core/crew.h"
#include "engine/hbase/origin.h"
#include "engine/import/request.h"
#include "engine/import/run.h"
#include "engine/operation.h"

#define MANY_TABLES 100

static Store *store_of(const Resources *resources, const json_t *request)
{
    return resources_store(resources, json_get_string(request, "store", NULL), NULL);
}

static Origin *choose_origin(const Resources *resources, const json_t *request, bool dry,
                             const Cancel *cancel, GError **error)
{
    if (json_object_get(request, "hbase"))
        return hbase_origin_open(resources, request, dry, cancel, error);
    if (json_object_get(request, "merge_onto"))
        return merge_origin_open(resources, request, cancel, error);
    if (json_object_get(request, "source"))
        return files_origin_open(resources, request, cancel, error);
    return database_origin_open(resources, request, cancel, error);
}

static Origin *open_origin(const Resources *resources, const json_t *request, bool dry,
                           const Cancel *cancel, GError **error)
{
    Origin *origin = choose_origin(resources, request, dry, cancel, error);

    if (origin)
        origin->resources = resources;
    return origin;
}

typedef struct {
    const GPtrArray *tables;
    Store *store;
} Targets;

static bool check_target(void *context, size_t index, GError **error)
{
    const Targets *targets = context;
    const ImportTable *table = targets->tables->pdata[index];
    PublicationSpec spec = import_table_publication(table, NULL, NULL);

    return table->outlet || hive_import_may_be_unfinished(table, targets->store) ||
           publication_check(targets->store, &spec, error) ||
           fail_within(error, "cannot import %s: ", table->label);
}

static void check_targets(const Origin *origin, Store *store, GError **error)
{
    Targets targets = {origin->tables, store};

    crew_try(origin->tables->len, store->concurrency, check_target, &targets, error);
}

static bool preflight(const Resources *resources, const json_t *request, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(Origin) origin = open_origin(resources, request, true, NULL, &cause);

    if (origin && !import_request_continues(request))
        check_targets(origin, store_of(resources, request), &cause);
    /* A server that is busy or away now may be back when the run's turn comes. */
    if (!cause || error_is(cause, LADLE_ERROR_UNAVAILABLE))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static json_t *plan(const Resources *resources, const json_t *request, GError **error)
{
    Cancel never = {0};
    g_autoptr(Origin) origin = open_origin(resources, request, true, &never, error);

    return origin ? import_plan(origin, store_of(resources, request), request, &never, error)
                  : NULL;
}

static bool execute(const Resources *resources, const json_t *request, Run *run, GError **error)
{
    g_autoptr(Origin) origin = open_origin(resources, request, false, run_cancel(run), error);
    bool ran = origin && import_run(origin, store_of(resources, request), request, run, error);

    /* The next run has other threads, which would not reuse what these have freed. */
    if (origin && origin->tables->len >= MANY_TABLES) {
        g_clear_pointer(&origin, origin_free);
        malloc_trim(0);
    }
    return ran;
}

static RunTable *add_noted_table(Run *run, const json_t *table)
{
    RunTable *report = run_add_table(run, json_get_string(table, "name", ""),
                                     json_get_string(table, "target", ""), -1);

    if (json_object_get(table, "capture"))
        run_table_set(report, "capture", json_deep_copy(json_object_get(table, "capture")));
    return report;
}

/* The store does not say whether these tables were published. */
static void report_doubt(const json_t *tables, Run *run, const GError *cause)
{
    size_t index;
    json_t *table;

    json_array_foreach (tables, index, table) {
        RunTable *report = add_noted_table(run, table);

        if (json_get_boolean(table, "appends", false))
            run_table_set(report, "repeatable", json_false());
        run_table_end(report, cause);
    }
}

static Recovery recover(const Resources *resources, const json_t *request, const json_t *note,
                        Run *run, GError **error)
{
    const json_t *tables = json_object_get(note, "tables");
    g_autoptr(json_t) targets = json_array();
    size_t index;
    json_t *table;

    /* An import into HBase is finished by running it again. */
    if (!tables || json_object_get(request, "hbase"))
        return RECOVERY_UNDONE;
    json_array_foreach (tables, index, table)
        json_array_append(targets, json_object_get(table, "target"));

    Store *store = resources_store(resources, json_get_string(request, "store", NULL), error);
    g_autoptr(json_t) published =
        store ? publications_recover(store, run_id(run), targets, error) : NULL;
    if (!published) {
        report_doubt(tables, run, *error);
        return RECOVERY_FAILED;
    }
    if (json_object_size(published) == 0)
        return RECOVERY_UNDONE;

    g_autoptr(GError) unregistered = NULL;
    g_autoptr(GError) missing = g_error_new(LADLE_ERROR, LADLE_ERROR_FAILED, "not published");
    json_array_foreach (tables, index, table) {
        const char *target = json_get_string(table, "target", "");
        RunTable *report = add_noted_table(run, table);

        if (json_object_get(published, target)) {
            hive_import_finish(resources, store, json_object_get(table, "hive"), target, run,
                               report, unregistered ? NULL : &unregistered);
            import_report_published(report, json_object_get(published, target));
            run_table_set(report, "repeatable", json_false());
        } else {
            run_table_end(report, missing);
        }
    }
    if (unregistered) {
        /* The run's tables are reported, so it is not to be asked about again. */
        g_set_error_literal(error, LADLE_ERROR, LADLE_ERROR_FAILED, unregistered->message);
        return RECOVERY_FAILED;
    }
    if (json_object_size(published) == json_array_size(tables))
        return RECOVERY_DONE;
    g_set_error(error, LADLE_ERROR, LADLE_ERROR_FAILED,
                "the run was interrupted; %zu of its %zu tables were published",
                json_object_size(published), json_array_size(tables));
    return RECOVERY_FAILED;
}

const Operation import_operation = {"import", import_options, import_request_check, preflight, plan,
                                    execute,  recover};

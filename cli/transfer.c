/* import, import-all-tables and export. */
#include "cli/boundary.h"
#include "cli/codegen.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/request.h"
#include "cli/summary.h"
#include "engine/publish/manifest.h"

/* The rows in the files that an import added. */
static int64_t count_imported(Backend *backend, const json_t *request, const json_t *table,
                              GError **error)
{
    const char *target = json_get_string(table, "target", NULL);
    g_autoptr(json_t) reading = json_pack("{s:O*}", "store", json_object_get(request, "store"));
    int64_t rows = 0;
    size_t index;
    json_t *file;

    json_array_foreach (json_object_get(table, "files"), index, file) {
        const char *name = json_get_string(file, "name", "");
        g_autofree char *path = g_build_path("/", target, name, NULL);
        int64_t found =
            name_is_hidden(name) ? 0 : backend->count_rows(backend, reading, path, error);

        if (found < 0)
            return -1;
        rows += found;
    }
    return rows;
}

static bool validate_table(Backend *backend, const json_t *request, const json_t *table,
                           GError **error)
{
    const char *source = json_get_string(request, "source", NULL);
    int64_t expected = json_get_integer(table, "rows", 0);
    int64_t found = backend->arguments->command->bit == FOR_EXPORT
                        ? backend->count_rows(backend, request, source, error)
                        : count_imported(backend, request, table, error);

    if (found < 0)
        return fail_within(error, "Validation failed after the run had ended: ");
    if (found != expected)
        return fail(error, LADLE_ERROR_DATA,
                    "Validation failed after the run had ended: the files of %s hold "
                    "%" G_GINT64_FORMAT " rows, not %" G_GINT64_FORMAT,
                    json_get_string(table, "name", ""), found, expected);
    console_info("mapreduce.JobBase", "Data successfully validated");
    return true;
}

static bool finish_tables(Backend *backend, const json_t *request, const json_t *report,
                          GError **error)
{
    size_t index;
    json_t *table;

    if (backend->arguments->command->bit != FOR_EXPORT)
        codegen_after_import(backend, request, json_object_get(report, "tables"));
    json_array_foreach (json_object_get(report, "tables"), index, table) {
        if (argument(backend->arguments, "validate") &&
            !validate_table(backend, request, table, error))
            return false;
    }
    return true;
}

static bool execute(Backend *backend, const Operation *operation, json_t *request, GError **error)
{
    g_autoptr(json_t) report = NULL;
    g_autoptr(GTimer) timer = g_timer_new();
    bool succeeded = backend->execute(backend, operation, request, &report, error);

    summary_print(backend, report, g_timer_elapsed(timer, NULL));
    json_object_update(backend->arguments->report, report);
    return succeeded && finish_tables(backend, request, report, error);
}

static bool check_validate(const Arguments *arguments, const json_t *request, GError **error)
{
    static const char *const rivals[] = {"server", "incremental", "onto", "column-family"};

    for (size_t i = 0; i < G_N_ELEMENTS(rivals); i++)
        if (!arguments_exclude(arguments, "validate", rivals[i], error))
            return false;
    return !argument(arguments, "validate") || arguments->command->bit != FOR_EXPORT ||
           json_object_get(request, "source") ||
           fail(error, LADLE_ERROR_INVALID,
                "--validate counts the rows of --export-dir; leave it out");
}

static bool transfer(const Arguments *arguments, const Operation *operation, json_t *request,
                     GError **error)
{
    g_autoptr(Backend) backend = backend_open(arguments, request, error);

    if (!backend || !check_validate(arguments, request, error) ||
        !boundary_apply(backend, request, false, error))
        return false;
    /* Sqoop's one mapper never looks for the column, so a query need not select it. */
    if (argument(arguments, "query") && json_get_integer(request, "parallelism", 0) == 1)
        json_object_del(request, "split_by");
    if (argument(arguments, "print-request"))
        return print_json(request);
    if (!argument(arguments, "dry-run"))
        return execute(backend, operation, request, error);

    g_autoptr(json_t) plan = backend->plan(backend, operation, request, error);
    return print_json(plan);
}

bool command_import(const Arguments *arguments, GError **error)
{
    g_autoptr(json_t) request = request_for_import(arguments, error);
    return transfer(arguments, &import_operation, request, error);
}

bool command_merge(const Arguments *arguments, GError **error)
{
    if (!argument(arguments, "source") || !argument(arguments, "onto"))
        return fail(error, LADLE_ERROR_INVALID, "merge needs --new-data and --onto");
    return command_import(arguments, error);
}

/* As in Sqoop, --hive-overwrite here only lets the table exist. */
bool command_create_hive_table(const Arguments *arguments, GError **error)
{
    if (!argument_required(arguments, "table", error))
        return false;
    json_object_set_new(arguments->values, "hive-import", json_string(""));

    g_autoptr(json_t) request = request_for_import(arguments, error);
    if (!request)
        return false;
    request_set(request, "where", json_string("1 = 0"));
    request_set(request, "mode", json_string("append"));
    request_set(request, "hive.if_exists",
                json_string(argument(arguments, "hive-overwrite") ? "update" : "fail"));
    json_object_del(request, "incremental");
    return transfer(arguments, &import_operation, request, error);
}

bool command_export(const Arguments *arguments, GError **error)
{
    g_autoptr(json_t) request = request_for_export(arguments, error);
    return transfer(arguments, &export_operation, request, error);
}

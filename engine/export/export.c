/* The export operation: files of a store into a table. */
#include "engine/yarn/export.h"
#include "engine/export/columns.h"
#include "engine/export/request.h"
#include "engine/export/workers.h"
#include "engine/operation.h"
#include "engine/yarn/request.h"

#define IN_DOUBT                                                                                   \
    "whether rows were committed is not known, so look at the table before you export again: "

static bool fail_export(const json_t *request, GError **error)
{
    return fail_within(error,
                       "cannot export %s to %s: ", json_get_string(request, "source", "the rows"),
                       json_get_string(request, "table", ""));
}

/* [{"name","type","source_type","from"}]: what the first file gives the table. */
static json_t *plan_columns(const Export *export, GError **error)
{
    g_autoptr(json_t) columns = json_array();

    if (export->dataset->file_count == 0)
        return g_steal_pointer(&columns);

    g_autoptr(DataFile) file = dataset_open_file(export->dataset, 0, error);
    if (file && file->split_count == 0)
        return g_steal_pointer(&columns);

    g_autoptr(ColumnMatch) match = file ? column_match_new(export, file, error) : NULL;
    for (size_t i = 0; match && i < match->count; i++) {
        const Field *to = &export->table->columns->fields[match->columns[i]];
        const Field *from = &file->schema->fields[match->picks[i].index];

        json_array_append_new(columns,
                              json_pack("{s:s, s:s, s:s?, s:o}", "name", to->name, "type",
                                        type_name(to->type).text, "source_type", to->source_type,
                                        "from", json_lenient_string(from->name)));
    }
    return match ? g_steal_pointer(&columns) : NULL;
}

static bool preflight(const Resources *resources, const json_t *request, GError **error)
{
    g_autoptr(Export) export = export_open(resources, request, NULL, error);
    g_autoptr(json_t) columns = export && export->table ? plan_columns(export, error) : NULL;

    return (export && (export->table ? columns != NULL : yarn_export_check(export, error))) ||
           fail_export(request, error);
}

static json_t *describe_plan(const Export *export, GError **error)
{
    const Dataset *dataset = export->dataset;
    g_autoptr(Schema) new_columns = export->table ? NULL : export_new_columns(export, error);
    json_t *columns = export->table ? plan_columns(export, error)
                      : new_columns ? schema_to_json(new_columns)
                                    : NULL;
    if (!columns)
        return NULL;

    json_t *key = json_array();
    for (size_t i = 0; export->table && i < export->key_count; i++)
        json_array_append_new(key,
                              json_string(export->table->columns->fields[export->key[i]].name));
    return json_pack("{s:[{s:s, s:s, s:s, s:s, s:b, s:b, s:o, s:o, s:I, s:I, s:o, s:I}]}", "tables",
                     "schema", export->schema, "name", export->name, "source", dataset->path,
                     "mode", json_get_string(export->request, "mode", "insert"), "create_table",
                     !export->table, "atomic", export_is_atomic(export), "key", key, "columns",
                     columns, "files", (json_int_t)dataset->file_count, "bytes",
                     (json_int_t)dataset->bytes, "estimated_rows",
                     dataset->rows < 0 ? json_null() : json_integer(dataset->rows), "parallelism",
                     (json_int_t)export_worker_count(export));
}

static json_t *plan(const Resources *resources, const json_t *request, GError **error)
{
    g_autoptr(Export) export = export_open(resources, request, NULL, error);
    json_t *described =
        export && yarn_export_check(export, error) ? describe_plan(export, error) : NULL;

    if (!described)
        fail_export(request, error);
    return described;
}

static json_int_t count_of(const json_t *note, const char *name)
{
    return json_get_integer(json_object_get(note, "counts"), name, 0);
}

static void report_counts(Run *run, RunTable *table, const json_t *note)
{
    static const char *const names[] = {"inserted",  "updated",    "deleted",
                                        "unmatched", "superseded", "rejected"};
    const char *rejects = json_get_string(note, "rejects", NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        run_table_set(table, names[i], json_integer(count_of(note, names[i])));
    if (count_of(note, "rejected") > 0 && rejects) {
        run_table_set(table, "rejects", json_string(rejects));
        run_warn(run, "%" JSON_INTEGER_FORMAT " bad records were set aside in %s",
                 count_of(note, "rejected"), rejects);
    }
    if (count_of(note, "unmatched") > 0)
        run_warn(run,
                 "%" JSON_INTEGER_FORMAT " records matched no row; the mode upsert inserts such",
                 count_of(note, "unmatched"));
    if (count_of(note, "superseded") > 0)
        run_warn(run, "%" JSON_INTEGER_FORMAT " records gave way to a later one with the same key",
                 count_of(note, "superseded"));
}

/* Says in the report and the error what a failed export has left in the table. */
static void report_remains(RunTable *table, const json_t *note, json_t *ranges, GError **error)
{
    if (note_is_in_doubt(note) || count_of(note, "rows") > 0)
        run_table_set(table, "repeatable", json_false());
    if (ranges)
        run_table_set(table, "committed", json_incref(ranges));
    if (count_of(note, "rows") > 0)
        g_prefix_error(error, "%" JSON_INTEGER_FORMAT " rows were committed%s, and then: ",
                       count_of(note, "rows"), ranges ? " (see \"committed\" in the run)" : "");
    if (note_is_in_doubt(note))
        g_prefix_error(error, IN_DOUBT);
}

static bool load_table(Export *export, Run *run, RunTable *table, Cancel *stop, GError **error)
{
    g_autoptr(Schema) new_columns = export->table ? NULL : export_new_columns(export, error);
    g_autoptr(Ledger) ledger = ledger_new(export, run);
    const json_t *note = ledger_note(ledger);
    bool complete;

    if (!export->table && !new_columns)
        return false;
    if (export_is_atomic(export) && !json_get_boolean(export->request, "atomic", true))
        run_warn(run,
                 "\"atomic\": false is only for inserts into a table with no key to itself, so "
                 "this export is all or nothing");

    bool moved = export_move_rows(export, new_columns, ledger, run, table, stop, error);
    report_counts(run, table, note);
    if (moved)
        return true;

    g_autoptr(json_t) ranges = export_is_atomic(export)
                                   ? NULL
                                   : note_committed_ranges(note, export->dataset, &complete, NULL);
    report_remains(table, note, ranges, error);
    return false;
}

static bool fill_stage(const Resources *resources, Export *export, Run *run, RunTable *table,
                       GError **error)
{
    if (!yarn_is_wanted(export->request))
        return true;
    if (yarn_export_check(export, error) &&
        (export->shares = yarn_export_fill(resources, export, run, table, error)))
        return true;
    run_table_set_counts(table, 0, 0);
    return false;
}

static bool end_table(RunTable *table, GError *cause, GError **error)
{
    run_table_end(table, cause);
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

static bool execute(const Resources *resources, const json_t *request, Run *run, GError **error)
{
    Cancel stop = {.parent = run_cancel(run)};
    GError *cause = NULL;
    g_autoptr(Export) export = export_open(resources, request, &stop, &cause);
    RunTable *table =
        run_add_table(run, export ? export->name : json_get_string(request, "table", ""), NULL,
                      export ? export->dataset->rows : -1);

    run_table_advance(table, 0, 0);
    if (!export || !fill_stage(resources, export, run, table, &cause) ||
        !load_table(export, run, table, &stop, &cause))
        fail_export(request, &cause);

    bool may_have_stage = export && cause;
    export_free(g_steal_pointer(&export));
    if (may_have_stage)
        yarn_export_clean(resources, request, run);
    return end_table(table, cause, error);
}

static bool settle(const Resources *resources, const json_t *request, json_t *note,
                   const Cancel *cancel, GError **error)
{
    Database *database =
        resources_database(resources, json_get_string(request, "connection", NULL), error);
    g_autoptr(Session) witness =
        database
            ? session_open(database, json_get_string(request, "database", NULL), 1, cancel, error)
            : NULL;

    return witness && note_settle(note, database->driver->load, witness, error);
}

/* For an export that committed part by part. NULL if the source can no longer be read. */
static json_t *recover_ranges(const Resources *resources, const json_t *request, const json_t *note,
                              const Cancel *cancel, bool *complete)
{
    g_autoptr(Export) export = export_open(resources, request, cancel, NULL);
    json_t *ranges = export ? note_committed_ranges(note, export->dataset, complete, NULL) : NULL;

    /* The list of bad records is written last, and is lost. */
    *complete = ranges && *complete && count_of(note, "rejected") == 0;
    return ranges;
}

static Recovery recover(const Resources *resources, const json_t *request, const json_t *recorded,
                        Run *run, GError **error)
{
    g_autoptr(json_t) note = json_deep_copy(recorded);
    g_autoptr(json_t) ranges = NULL;
    GError *cause = NULL;

    yarn_export_clean(resources, request, run);
    if (!note)
        return RECOVERY_UNDONE;
    settle(resources, request, note, run_cancel(run), &cause);

    bool complete = json_get_integer(note, "next", 0) == WHOLE_SOURCE;
    if (!cause && !complete && count_of(note, "rows") == 0)
        return RECOVERY_UNDONE;
    if (!complete && count_of(note, "rows") > 0)
        ranges = recover_ranges(resources, request, note, run_cancel(run), &complete);
    if (!cause && !complete)
        g_set_error(&cause, LADLE_ERROR, LADLE_ERROR_FAILED, "Ladle stopped");

    RunTable *table = run_add_table(run, json_get_string(note, "table", ""), NULL, -1);
    run_table_advance(table, count_of(note, "rows"), 0);
    report_counts(run, table, note);
    if (cause)
        report_remains(table, note, ranges, &cause);
    return end_table(table, cause, error) ? RECOVERY_DONE : RECOVERY_FAILED;
}

const Operation export_operation = {
    .name = "export",
    .options = export_options,
    .check = export_check,
    .preflight = preflight,
    .plan = plan,
    .execute = execute,
    .recover = recover,
};

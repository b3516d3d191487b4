/* From the tables of an origin to their types, targets and ranges. */
#include "engine/hive/import.h"
#include "engine/import/run.h"
#include "engine/import/stages.h"
#include "engine/sync/sync.h"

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
        import_fail_part(import, part, cause);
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
        import_fail_part(import, part, cause);
}

/* All types are settled before any split, since one reading of a log serves all its tables. */
bool import_plan_all(Import *import)
{
    size_t threads = import->store_threads;

    /* Hive and HBase are spared so many sessions. */
    for (size_t i = 0; i < import->part_count; i++)
        if (import->parts[i].table->outlet ||
            json_object_get(import->parts[i].table->request, "hive"))
            threads = import->workers;
    return import_stage(import, import->part_count, threads, plan_part) &&
           import_stage(import, import->part_count, import->workers, split_part);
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

bool import_describe_all(Import *import)
{
    if (!import->origin->describe(import->origin, &import->error) ||
        !check_shared_columns(import, &import->error) ||
        !hive_import_check_names(import->origin->tables, &import->error))
        return false;
    for (size_t i = 0; i < import->part_count; i++)
        if (import->parts[i].table->error)
            import_fail_part(import, &import->parts[i], NULL);
    return !import->error;
}

json_t *import_plan(Origin *origin, Store *store, const json_t *request, const Cancel *cancel,
                    GError **error)
{
    g_auto(Import) import;

    import_init(&import, origin, store, request, cancel);
    origin->dry_run = true;
    if (!import_describe_all(&import) || !import_plan_all(&import)) {
        import_take_error(&import, error);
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

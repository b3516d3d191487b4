#include "engine/hive/managed.h"

#include "clients/hive/result.h"
#include "engine/hive/partitions.h"

#define DIRECTORY_PROPERTY "ladle.directory"
#define RUN_PROPERTY "ladle.run"
#define ROWS_PROPERTY "ladle.rows"
/* See take_fingerprint. Empty while a load is under way, or was cut short. */
#define FINGERPRINT_PROPERTY "ladle.fingerprint"
/* As many as an import writes. */
#define MAX_PARTITIONS "50000"

typedef struct {
    Session *session;
    const Definition *managed, *landing;
    const HiveTable *table;
    Schema *columns; /* in the managed table's order, then its partitions */
    json_t *settings;
} Load;

bool hive_has_rows(Session *session, const char *table, bool *found, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT 1 FROM %s LIMIT 1", table);
    g_autoptr(json_t) rows = hive_query(session, sql, error);

    *found = json_array_size(rows) > 0;
    return rows != NULL;
}

static bool is_ours(const Definition *managed, const HiveTable *table)
{
    return g_str_equal(hive_table_property(table, DIRECTORY_PROPERTY), managed->location);
}

#define refuse_loss(error, format, ...)                                                            \
    fail(error, LADLE_ERROR_CONFLICT, format "; set \"mode\" to replace if that is meant",         \
         __VA_ARGS__)

static int64_t rows_loaded(const HiveTable *table)
{
    return g_ascii_strtoll(hive_table_property(table, ROWS_PROPERTY), NULL, 10);
}

static bool was_loaded(const HiveTable *table, const Manifest *manifest)
{
    return g_str_equal(hive_table_property(table, RUN_PROPERTY),
                       json_get_string(manifest->json, "run_id", ""));
}

/* Sets `matches` if the table has that many rows. */
static bool check_count(Session *session, const Definition *managed, int64_t wanted, bool *matches,
                        GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT count(*) FROM %s", managed->name);
    g_autoptr(json_t) rows = hive_query(session, sql, error);

    *matches = g_ascii_strtoll(sql_cell(rows, 0, 0) ?: "-1", NULL, 10) == wanted;
    return rows != NULL;
}

static bool takes_updates(const HiveTable *table)
{
    return hive_table_has(table, "transactional") &&
           !g_str_equal(hive_table_property(table, "transactional_properties"), "insert_only");
}

/* Changes with the rows. Where they have ids, any write lowers the count or raises the newest. */
static char *take_fingerprint(Session *session, const Definition *managed, const HiveTable *table,
                              GError **error)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT count(*), %s FROM %s",
        takes_updates(table) ? "max(ROW__ID.writeid)" : "sum(hash(*))", managed->name);
    g_autoptr(json_t) rows = hive_query(session, sql, error);

    return rows ? g_strjoin("/", sql_cell(rows, 0, 0), sql_cell(rows, 0, 1), NULL) : NULL;
}

static bool check_empty(Session *session, const Definition *managed, const char *origin,
                        GError **error)
{
    bool has_rows;

    return hive_has_rows(session, managed->name, &has_rows, error) &&
           (!has_rows || refuse_loss(error,
                                     "Hive's table %s has rows that %s, and loading it would "
                                     "remove them",
                                     managed->label, origin));
}

/* A table that has never had a fingerprint has its number of rows to go by. */
static bool check_untouched(Session *session, const Definition *managed, const HiveTable *table,
                            const Manifest *manifest, bool *untouched, GError **error)
{
    const char *loaded = json_get_string(table->properties, FINGERPRINT_PROPERTY, NULL);

    *untouched = true;
    if (!loaded && was_loaded(table, manifest))
        return check_count(session, managed, rows_loaded(table), untouched, error);
    if (!loaded || !*loaded)
        return true;

    g_autofree char *found = take_fingerprint(session, managed, table, error);
    *untouched = !g_strcmp0(found, loaded);
    return found != NULL;
}

bool managed_check(Session *session, const Definition *managed, const HiveTable *table,
                   GError **error)
{
    g_autoptr(Manifest) manifest = NULL;
    bool ours = is_ours(managed, table), untouched;

    if (ours && !manifest_read(managed->store, managed->directory, &manifest, error))
        return false;
    if (!manifest) {
        g_autofree char *origin = g_strdup_printf(
            ours ? "came from %s, which has gone" : "did not come from %s", managed->directory);

        return check_empty(session, managed, origin, error);
    }
    if (!check_untouched(session, managed, table, manifest, &untouched, error))
        return false;
    return untouched || refuse_loss(error,
                                    "Hive's table %s was written to since it was loaded from %s, "
                                    "and loading it would undo that",
                                    managed->label, managed->directory);
}

bool managed_begin(Session *session, const Definition *managed, const Manifest *manifest,
                   bool replaces, GError **error)
{
    g_autoptr(HiveTable) table = NULL;

    if (!hive_table_describe(session, managed->name, &table, error))
        return false;
    if (!table || (is_ours(managed, table) && was_loaded(table, manifest)))
        return true;
    return (replaces || managed_check(session, managed, table, error)) &&
           (!*hive_table_property(table, FINGERPRINT_PROPERTY) ||
            hive_run(session, NULL, error,
                     "ALTER TABLE %s SET TBLPROPERTIES ('" FINGERPRINT_PROPERTY "'='')",
                     managed->name));
}

static char *column_list(const Load *load, const char *prefix)
{
    GString *list = g_string_new(NULL);

    sql_append_columns(list, &hive_dialect, load->columns, NULL, load->columns->count, prefix);
    return g_string_free(list, FALSE);
}

static bool insert(const Load *load, const char *verb, const char *where, GError **error)
{
    g_autoptr(GString) partitions = g_string_new(NULL);
    g_autofree char *columns = column_list(load, "");
    const Schema *keys = load->managed->partitions;

    sql_append_columns(partitions, &hive_dialect, keys, NULL, keys->count, "");
    return hive_run(load->session, load->settings, error,
                    "INSERT %s TABLE %s%s%s%s SELECT %s FROM %s%s", verb, load->managed->name,
                    keys->count ? " PARTITION (" : "", partitions->str, keys->count ? ")" : "",
                    columns, load->landing->name, where);
}

/* Overwriting leaves the partitions for which there is no row. They go first, so that one which
 * Hive spells otherwise than the manifest is filled again. */
static bool drop_vacated(const Load *load, const Manifest *manifest, GError **error)
{
    g_autoptr(json_t) present = hive_partitions_list(load->session, load->managed->name, error);
    g_autoptr(json_t) vacated = json_array();
    const char *name;
    size_t index;
    json_t *item;

    json_array_foreach (manifest->files, index, item) {
        g_autofree char *directory = store_parent(json_get_string(item, "name", ""));
        g_autofree char *key = hive_partition_key(directory);

        if (json_get_integer(item, "rows", 1) > 0)
            json_object_del(present, key);
    }
    json_object_foreach (present, name, item)
        json_array_append(vacated, item);
    return present && hive_partitions_drop(load->session, load->managed, vacated, error);
}

static bool overwrite(const Load *load, const Manifest *manifest, GError **error)
{
    return (load->managed->partitions->count == 0 || drop_vacated(load, manifest, error)) &&
           insert(load, "OVERWRITE", "", error);
}

/* Appends `format`, in which each %s is the column's name. */
static void append_term(GString *sql, const char *separator, const char *format,
                        const Field *column)
{
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) term = g_string_new(format);

    sql_append_name(name, &hive_dialect, column->name);
    g_string_replace(term, "%s", name->str, 0);
    g_string_append_printf(sql, "%s%s", sql->len ? separator : "", term->str);
}

/* A row cannot be updated into another partition, so its partition counts as part of its key. */
static bool merge(const Load *load, GError **error)
{
    g_autoptr(GString) on = g_string_new(NULL);
    g_autoptr(GString) set = g_string_new(NULL);
    g_autoptr(GString) same = g_string_new(NULL);
    g_autofree char *own = column_list(load, "t.");
    g_autofree char *new = column_list(load, "s.");
    bool comparable = true;

    for (size_t i = 0; i < load->columns->count; i++) {
        const Field *column = &load->columns->fields[i];

        if (i >= load->managed->columns->count || column->key_position) {
            append_term(on, " AND ",
                        i < load->managed->columns->count ? "t.%s = s.%s" : "t.%s <=> s.%s",
                        column);
            continue;
        }
        append_term(set, ", ", "%s = s.%s", column);
        /* To <=>, zero and minus zero are the same. */
        append_term(same, " AND ",
                    column->type.kind == TYPE_FLOAT || column->type.kind == TYPE_DOUBLE
                        ? "CAST(t.%s AS string) <=> CAST(s.%s AS string)"
                        : "t.%s <=> s.%s",
                    column);
        comparable &= !column->type.list;
    }

    g_autofree char *update =
        set->len == 0 ? g_strdup("")
                      : g_strdup_printf("\nWHEN MATCHED AND NOT (%s) THEN UPDATE SET %s",
                                        comparable ? same->str : "s.ladle_gone", set->str);
    return hive_run(load->session, load->settings, error,
                    "MERGE INTO %s AS t USING (\n"
                    "  SELECT %s, false AS ladle_gone FROM %s s UNION ALL\n"
                    "  SELECT %s, true AS ladle_gone FROM %s t LEFT JOIN (SELECT %s, 1 AS "
                    "ladle_found FROM %s s) s ON %s WHERE s.ladle_found IS NULL\n"
                    ") AS s ON %s\n"
                    "WHEN MATCHED AND s.ladle_gone THEN DELETE%s\n"
                    "WHEN NOT MATCHED AND NOT s.ladle_gone THEN INSERT VALUES (%s)",
                    load->managed->name, new, load->landing->name, own, load->managed->name, new,
                    load->landing->name, on->str, on->str, update, new);
}

static bool can_merge(const Load *load, const Manifest *manifest)
{
    bool has_key = false;

    for (size_t i = 0; i < load->managed->columns->count; i++)
        has_key |= load->columns->fields[i].key_position > 0;
    return has_key && json_object_get(manifest->json, "incremental") && takes_updates(load->table);
}

/* Gives the rows of the files that were there at the last load, and a condition for the others. */
static int64_t find_news(const Load *load, const Manifest *manifest, GString *where)
{
    g_autoptr(json_t) runs = manifest_recent_runs(manifest);
    g_autoptr(json_t) later = json_object();
    int64_t old_rows = 0;
    size_t index;
    json_t *item;

    json_array_foreach (runs, index, item) {
        if (g_strcmp0(json_string_value(item), hive_table_property(load->table, RUN_PROPERTY)) == 0)
            break;
        json_object_set(later, json_string_value(item), item);
    }
    if (index == json_array_size(runs))
        return 0;
    g_string_assign(where, " WHERE regexp_extract(INPUT__FILE__NAME, '[^/]*$', 0) IN (''");
    json_array_foreach (manifest->files, index, item) {
        g_autofree char *name = g_path_get_basename(json_get_string(item, "name", ""));

        if (json_object_get(later, json_get_string(item, "run_id", "")))
            hive_append_literal(g_string_append(where, ", "), name);
        else
            old_rows += json_get_integer(item, "rows", 0);
    }
    g_string_append_c(where, ')');
    return old_rows;
}

/* Counting first shows whether a load that was cut short has inserted the rows, and counting
 * afterwards whether anything else went wrong. Overwriting then mends it. */
static const char *load_rows(const Load *load, const Manifest *manifest, GError **error)
{
    g_autoptr(GString) where = g_string_new(NULL);
    int64_t old_rows = find_news(load, manifest, where);
    int64_t loaded = rows_loaded(load->table);
    bool only_grew = false;
    bool complete = false;

    if (old_rows > 0 && old_rows == loaded &&
        !check_count(load->session, load->managed, loaded, &only_grew, error))
        return NULL;
    if (only_grew && loaded == manifest->rows)
        return "nothing";
    if (only_grew || (where->len > 0 && can_merge(load, manifest))) {
        if (!(only_grew ? insert(load, "INTO", where->str, error) : merge(load, error)) ||
            !check_count(load->session, load->managed, manifest->rows, &complete, error))
            return NULL;
    }
    if (complete)
        return only_grew ? "insert" : "merge";
    return overwrite(load, manifest, error) ? "overwrite" : NULL;
}

static bool mark(const Load *load, const char *run, int64_t rows, const char *fingerprint,
                 GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);

    hive_append_literal(g_string_append(sql, "'" DIRECTORY_PROPERTY "'="), load->managed->location);
    hive_append_literal(g_string_append(sql, ", '" RUN_PROPERTY "'="), run);
    hive_append_literal(g_string_append(sql, ", '" FINGERPRINT_PROPERTY "'="), fingerprint);
    return hive_run(load->session, NULL, error,
                    "ALTER TABLE %s SET TBLPROPERTIES (%s, '" ROWS_PROPERTY "'='%" G_GINT64_FORMAT
                    "')",
                    load->managed->name, sql->str, rows);
}

const char *managed_load(Session *session, const Definition *managed, const Definition *landing,
                         const Manifest *manifest, GError **error)
{
    const char *run = json_get_string(manifest->json, "run_id", "");
    g_autoptr(HiveTable) table = NULL;
    g_autoptr(Schema) columns = schema_new(NULL);
    g_autoptr(json_t) settings =
        json_pack("{s:s, s:s, s:s}", "hive.exec.dynamic.partition.mode", "nonstrict",
                  "hive.exec.max.dynamic.partitions", MAX_PARTITIONS,
                  "hive.exec.max.dynamic.partitions.pernode", MAX_PARTITIONS);

    if (!hive_table_describe(session, managed->name, &table, error))
        return NULL;
    if (!table || json_array_size(table->columns) != managed->columns->count)
        return fail_null(error, LADLE_ERROR_CONFLICT, "the table %s was changed meanwhile",
                         managed->label);
    if (!hive_table_is_managed(table))
        return fail_null(error, LADLE_ERROR_CONFLICT,
                         "this Hive has made %s an external table, as it does without "
                         "transactions; leave hive.managed out",
                         managed->label);
    if (is_ours(managed, table) && was_loaded(table, manifest))
        return "nothing";
    for (size_t i = 0; i < managed->columns->count; i++) {
        gssize index = schema_require(
            managed->columns, json_get_string(json_array_get(table->columns, i), "name", ""),
            "Hive", error);

        if (index < 0)
            return NULL;
        schema_add_copy(columns, &managed->columns->fields[index]);
    }
    for (size_t i = 0; i < managed->partitions->count; i++)
        schema_add_copy(columns, &managed->partitions->fields[i]);

    Load load = {session, managed, landing, table, columns, settings};
    if (!is_ours(managed, table)) {
        json_object_del(table->properties, RUN_PROPERTY);
        if (!mark(&load, "none", 0, "", error))
            return NULL;
    }

    const char *how = load_rows(&load, manifest, error);
    g_autofree char *fingerprint = how ? take_fingerprint(session, managed, table, error) : NULL;
    return fingerprint && mark(&load, run, manifest->rows, fingerprint, error) ? how : NULL;
}

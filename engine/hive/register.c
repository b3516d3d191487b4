/* Each step looks at what Hive has and makes up the difference, so any of them may be repeated. */
#include "clients/hive/session.h"
#include "clients/hive/zone.h"
#include "engine/hive/fit.h"
#include "engine/hive/location.h"
#include "engine/hive/managed.h"
#include "engine/hive/partitions.h"
#include "engine/partition/path.h"

/* Each takes a statement of its own. Past this many, Hive estimates the rows from the sizes. */
#define MAX_COUNTED_PARTITIONS 32

typedef struct {
    Database *connection; /* NULL if there is none, and then so are the next two */
    Session *session;
    Definition *managed; /* or NULL */
    Definition *external;
} Registration;

static void registration_clear(Registration *self)
{
    session_close(self->session);
    definition_free(self->managed);
    definition_free(self->external);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Registration, registration_clear)

static bool define(Registration *self, const Resources *resources, const json_t *hive,
                   const HiveFiles *files, GError **error)
{
    return hive_connection(resources, hive, &self->connection, error) &&
           (self->external = definition_new(self->connection, hive, files, false, error)) &&
           (!json_get_boolean(hive, "managed", false) ||
            (self->managed = definition_new(self->connection, hive, files, true, error)));
}

static bool check_spark(const Registration *self, GError **error)
{
    const char *name = self->connection->settings.name;
    const Schema *columns = self->external->columns;

    if (self->managed)
        return fail(error, LADLE_ERROR_INVALID,
                    "connection %s is to Spark, which has no transactional tables; leave "
                    "hive.managed out",
                    name);
    for (size_t i = 0; g_str_equal(self->external->format, "avro") && i < columns->count; i++)
        if (columns->fields[i].type.kind == TYPE_DATE)
            return fail(error, LADLE_ERROR_INVALID,
                        "connection %s is to Spark, which moves dates before 1582 in a table of "
                        "Avro; choose another format, or make \"%s\" a string in \"column_types\"",
                        name, columns->fields[i].name);
    return hive_check_zone(self->session, columns, self->external->format, error);
}

static bool connect_to_hive(Registration *self, const Cancel *cancel, GError **error)
{
    return !self->connection ||
           ((self->session = session_open(self->connection, NULL, 1, cancel, error)) &&
            hive_ask_if_spark(self->session, &self->external->on_spark, error) &&
            (!self->external->on_spark || check_spark(self, error)));
}

static bool wants(const Definition *definition, const char *if_exists)
{
    return g_ascii_strcasecmp(json_get_string(definition->hive, "if_exists", "update"),
                              if_exists) == 0;
}

char *hive_script(const Resources *resources, const json_t *hive, const HiveFiles *files,
                  GError **error)
{
    g_auto(Registration) self = {0};

    if (!define(&self, resources, hive, files, error))
        return NULL;

    g_autofree char *create = definition_create(self.external);
    return self.external->partitions->count
               ? g_strdup_printf("%s;\nMSCK REPAIR TABLE %s;\n", create, self.external->name)
               : g_strconcat(create, ";\n", NULL);
}

static bool check_droppable(const Definition *definition, const HiveTable *table, GError **error)
{
    const char *location = hive_table_detail(table, "Location");
    bool overlaps = hive_location_below(location, definition->location) ||
                    hive_location_below(definition->location, location);

    /* The request named only the managed table. */
    if (definition->landing && !hive_table_has(table, LANDING_PROPERTY))
        return fail(error, LADLE_ERROR_CONFLICT,
                    "the landing table would be %s, but Hive has a table of that name that Ladle "
                    "did not make; rename it, or name another in hive.table",
                    definition->label);
    return !overlaps ||
           (hive_table_is_external(table) && !hive_table_has(table, "external.table.purge")) ||
           fail(error, LADLE_ERROR_CONFLICT,
                "dropping Hive's table %s would delete the files in %s; drop it first, or choose "
                "another directory",
                definition->label, location);
}

static bool check_database(Session *session, const Definition *definition, GError **error)
{
    const char *dot = strstr(definition->name, "`.`");

    return !dot || hive_run(session, NULL, error, "DESCRIBE DATABASE %.*s",
                            (int)(dot + 1 - definition->name), definition->name);
}

static bool check_table(Session *session, const Definition *definition, bool replaces,
                        GError **error)
{
    g_autoptr(HiveTable) table = NULL;

    if (!hive_table_describe(session, definition->name, &table, error))
        return false;
    if (!table)
        return check_database(session, definition, error);
    if (wants(definition, "fail"))
        return fail(error, LADLE_ERROR_CONFLICT, "Hive already has the table %s",
                    definition->label);
    if (wants(definition, "recreate"))
        return check_droppable(definition, table, error);

    g_autoptr(GPtrArray) changes = fit_table(definition, table, NULL, error);
    return changes &&
           (!definition->managed || replaces || managed_check(session, definition, table, error));
}

bool hive_check(const Resources *resources, const json_t *hive, const HiveFiles *files,
                const Cancel *cancel, GError **error)
{
    g_auto(Registration) self = {0};

    return define(&self, resources, hive, files, error) && connect_to_hive(&self, cancel, error) &&
           (!self.session ||
            ((!self.managed || check_table(self.session, self.managed, files->replaces, error)) &&
             check_table(self.session, self.external, files->replaces, error)));
}

/* Creates the table, or changes its columns. Gives the start of a report, and in `before` the table
 * as it was, or NULL. */
static json_t *shape_table(Session *session, const Definition *definition, bool may_drop,
                           HiveTable **before, GError **error)
{
    g_autoptr(json_t) added = json_array();

    if (!hive_table_describe(session, definition->name, before, error))
        return NULL;
    if (*before && may_drop && wants(definition, "recreate")) {
        if (!check_droppable(definition, *before, error) ||
            !hive_run(session, NULL, error, "DROP TABLE %s", definition->name))
            return NULL;
        g_clear_pointer(before, hive_table_free);
    }

    g_autoptr(GPtrArray) statements = *before ? fit_table(definition, *before, added, error)
                                              : g_ptr_array_new_with_free_func(g_free);
    if (!statements)
        return NULL;
    if (!*before)
        g_ptr_array_add(statements, definition_create(definition));
    for (guint i = 0; i < statements->len; i++)
        if (!hive_run(session, NULL, error, "%s", (char *)statements->pdata[i]))
            return NULL;
    return json_pack("{s:s, s:b, s:b, s:O, s:i, s:i}", "table", definition->label, "managed",
                     definition->managed, "created", !*before, "columns_added", added,
                     "partitions_added", 0, "partitions_dropped", 0);
}

bool hive_register_growth(const Resources *resources, const json_t *hive, const HiveFiles *files,
                          const json_t *added, const Cancel *cancel, GError **error)
{
    g_auto(Registration) self = {0};
    g_autoptr(HiveTable) before = NULL;

    if (!define(&self, resources, hive, files, error))
        return false;
    if (self.managed || *self.external->partition)
        return fail(error, LADLE_ERROR_INVALID,
                    "hive.managed and hive.partition are only for imports");
    if (!connect_to_hive(&self, cancel, error) || !self.session)
        return !self.connection;

    g_autoptr(json_t) report = shape_table(self.session, self.external, false, &before, error);
    return report && hive_partitions_add(self.session, self.external, added, error);
}

/* From the directory of each partition, or "", to its "rows" and whether the last run wrote there.
 */
static json_t *count_rows(const Definition *definition, const Manifest *manifest)
{
    json_t *counts = json_object();
    size_t index;
    json_t *file;

    if (!manifest->partitions)
        json_object_set_new(counts, definition->partition, json_pack("{s:b}", "touched", true));
    json_array_foreach (manifest->files, index, file) {
        g_autofree char *parent = store_parent(json_get_string(file, "name", ""));
        g_autofree char *directory = store_join(definition->partition, parent);

        if (name_is_hidden(parent) || (manifest->partitions && !*parent))
            continue;
        if (!json_object_get(counts, directory))
            json_object_set_new(counts, directory, json_object());

        json_t *count = json_object_get(counts, directory);
        json_object_set_new(
            count, "rows",
            json_integer(json_get_integer(count, "rows", 0) + json_get_integer(file, "rows", 0)));
        if (json_equal(json_object_get(file, "run_id"), json_object_get(manifest->json, "run_id")))
            json_object_set_new(count, "touched", json_true());
    }
    return counts;
}

/* Sets `gone` for a partition whose place is among our files, and is no longer there. */
static bool has_gone(Session *session, const Definition *definition, const char *name, bool *gone,
                     GError **error)
{
    g_autofree char *location =
        hive_location(session->database, definition->store, definition->directory);
    g_autoptr(HiveTable) partition =
        hive_partition_describe(session, definition->name, name, error);
    const char *below =
        partition ? hive_location_below(location, hive_table_detail(partition, "Location")) : NULL;
    g_autofree char *path = below ? store_join(definition->directory, below) : NULL;
    g_autoptr(GError) cause = NULL;
    FileInfo info;

    *gone =
        path && store_path_is_plain(path) && !store_stat(definition->store, path, &info, &cause);
    return partition && (!*gone || error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error));
}

static bool align_partitions(Session *session, const Definition *definition, const json_t *counts,
                             bool created, json_t *report, GError **error)
{
    g_autoptr(json_t) others =
        created ? json_object() : hive_partitions_list(session, definition->name, error);
    g_autoptr(json_t) missing = json_array();
    g_autoptr(json_t) vanished = json_array();
    g_autofree char *own = hive_partition_key(definition->partition);
    const char *name;
    json_t *value;

    if (!others)
        return false;
    json_object_foreach ((json_t *)counts, name, value) {
        g_autofree char *key = hive_partition_key(name);

        if (json_object_del(others, key) != 0)
            json_array_append_new(missing, json_string(name));
    }
    json_object_foreach (others, name, value) {
        bool gone = false;

        /* The key of one within hive.partition starts as that one's does, up to its parenthesis. */
        if (strncmp(name, own, strlen(own) - 1) == 0 &&
            !has_gone(session, definition, json_string_value(value), &gone, error))
            return false;
        if (gone)
            json_array_append(vanished, value);
    }
    json_object_set_new(report, "partitions_added",
                        json_integer((json_int_t)json_array_size(missing)));
    json_object_set_new(report, "partitions_dropped",
                        json_integer((json_int_t)json_array_size(vanished)));
    return hive_partitions_add(session, definition, missing, error) &&
           hive_partitions_drop(session, definition, vanished, error);
}

static bool record_counts(Session *session, const Definition *definition, const json_t *counts,
                          const HiveTable *before, GError **error)
{
    size_t touched = 0;
    const char *directory;
    json_t *count;

    json_object_foreach ((json_t *)counts, directory, count)
        touched += json_get_boolean(count, "touched", false);
    json_object_foreach (touched > MAX_COUNTED_PARTITIONS ? NULL : (json_t *)counts, directory,
                         count) {
        g_autofree char *rows =
            g_strdup_printf("%" JSON_INTEGER_FORMAT, json_get_integer(count, "rows", 0));
        g_autofree char *clause = *directory ? hive_partition_clause(directory) : g_strdup("");

        /* Hive takes no statement about the partition of NULL. */
        if (!json_get_boolean(count, "touched", false) || strstr(directory, PARTITION_NULL) ||
            (!*directory && (!before || g_str_equal(hive_table_property(before, "numRows"), rows))))
            continue;
        if (!hive_run(session, NULL, error,
                      "ALTER TABLE %s %s UPDATE STATISTICS SET ('numRows'='%s')", definition->name,
                      clause, rows))
            return false;
    }
    return true;
}

/* The metastore measures the directory of a new table that has no partitions. Asking for that takes
 * a fraction of the time of a query. */
static bool has_measured_files(Session *session, const Definition *definition,
                               const Manifest *manifest, bool *found, GError **error)
{
    g_autoptr(HiveTable) table = NULL;
    int64_t bytes = 0;
    size_t index;
    json_t *file;

    if (!hive_table_describe(session, definition->name, &table, error))
        return false;
    json_array_foreach (manifest->files, index, file)
        bytes += json_get_integer(file, "bytes", 0);
    *found = table && bytes > 0 &&
             g_ascii_strtoll(hive_table_property(table, "totalSize"), NULL, 10) == bytes;
    return true;
}

/* Hive makes a table over any location without a word, even one on the wrong file system. */
static bool check_visible(Session *session, const Definition *definition, const Manifest *manifest,
                          GError **error)
{
    bool found = false;

    if ((definition->partitions->count == 0 && !definition->on_spark &&
         !has_measured_files(session, definition, manifest, &found, error)) ||
        (!found && !hive_has_rows(session, definition->name, &found, error)))
        return false;
    return found || (hive_run(session, NULL, error, "DROP TABLE %s", definition->name) &&
                     fail(error, LADLE_ERROR_FAILED,
                          "Hive finds no rows in %s; say where it finds the store by adding "
                          ";store.%s=hdfs://NAMENODE/PATH to the URL of connection %s",
                          definition->location, definition->store->settings.name,
                          session->database->settings.name));
}

static json_t *register_external(Session *session, const Definition *definition,
                                 const Manifest *manifest, GError **error)
{
    g_autoptr(HiveTable) before = NULL;
    g_autoptr(json_t) report = shape_table(session, definition, true, &before, error);
    g_autoptr(json_t) counts = count_rows(definition, manifest);

    if (!report ||
        (definition->partitions->count &&
         !align_partitions(session, definition, counts, !before, report, error)) ||
        (!before && manifest->rows > 0 && !check_visible(session, definition, manifest, error)) ||
        (manifest->rows >= 0 && !definition->on_spark &&
         !record_counts(session, definition, counts, before, error)))
        return NULL;
    return g_steal_pointer(&report);
}

json_t *hive_register(const Resources *resources, const json_t *hive, Store *store,
                      const char *directory, const char *name, const Cancel *cancel, GError **error)
{
    g_auto(Registration) self = {0};
    g_autoptr(Manifest) manifest = NULL;
    g_autoptr(HiveTable) before = NULL;

    if (!manifest_read(store, directory, &manifest, error))
        return NULL;
    if (!manifest)
        return fail_null(error, LADLE_ERROR_CONFLICT, "%s has no manifest", directory);

    HiveFiles files = {store,
                       directory,
                       name,
                       manifest->format,
                       json_get_string(manifest->json, "types", NULL),
                       manifest->text,
                       manifest->columns,
                       manifest->partitions,
                       false};
    if (!define(&self, resources, hive, &files, error) || !connect_to_hive(&self, cancel, error))
        return NULL;
    if (!self.session)
        return json_null();
    if (self.external->partitions->count == 0)
        self.external->rows = manifest->rows;

    g_autoptr(json_t) landed = register_external(self.session, self.external, manifest, error);
    if (!landed || !self.managed)
        return g_steal_pointer(&landed);

    bool replaces = json_get_boolean(hive, HIVE_REPLACES, false);
    if (!wants(self.managed, "recreate") &&
        !managed_begin(self.session, self.managed, manifest, replaces, error))
        return NULL;

    g_autoptr(json_t) report = shape_table(self.session, self.managed, true, &before, error);
    if (!report)
        return NULL;

    const char *how = managed_load(self.session, self.managed, self.external, manifest, error);
    json_object_set_new(report, "load", json_string(how));
    return how ? g_steal_pointer(&report) : NULL;
}

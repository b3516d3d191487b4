#include "engine/hive/source.h"

#include "clients/hive/driver.h"
#include "clients/hive/zone.h"
#include "core/names.h"
#include "engine/hive/definition.h"
#include "engine/hive/location.h"
#include "engine/hive/partitions.h"
#include "engine/hive/source_query.h"
#include "engine/publish/manifest.h"
#include "formats/avro/names.h"

/* Each takes a statement. Past this many, only a directory of Ladle's own is read, if that is asked
 * for. */
#define MAX_DESCRIBED_PARTITIONS 200

const Option hive_source_options[] = {
    {"connection", OPTION_STRING, .help = "The connection to Hive (the only one)"},
    {"database", OPTION_STRING, .help = "Hive's database (the connection's)"},
    {"table", OPTION_STRING, .help = "Hive's table or view"},
    {"where", OPTION_STRING, .help = "A condition in HiveQL that rows must meet"},
    {"read", OPTION_STRING,
     .help = "Read the table's files, or ask HiveServer2 (auto: the files if that is exact)",
     .choices = (const char *const[]){"auto", "files", "query", NULL}},
    {0},
};

bool hive_source_check(const Resources *resources, json_t *request, GError **error)
{
    const json_t *hive = json_object_get(request, "hive");
    Database *database;

    for (const char *const *name = (const char *const[]){"source", "hbase", "format", "text", NULL};
         *name; name++)
        if (json_object_get(request, *name))
            return fail(error, LADLE_ERROR_INVALID,
                        "\"%s\" does not go with \"hive\", which tells of the files itself", *name);
    if (!json_object_get(hive, "table"))
        return fail(error, LADLE_ERROR_INVALID, "hive.table is missing; name the table to read");
    if (!hive_only_reads(json_get_string(hive, "where", "")))
        return fail(error, LADLE_ERROR_INVALID,
                    "hive.where must be a condition, with no variables");
    hive_choose_other_connection(resources, request);
    return hive_connection(resources, hive, &database, error) &&
           (database || fail(error, LADLE_ERROR_INVALID,
                             "no connection is to Hive; configure a hive2:// connection"));
}

/* Says why the files will not do. */
#define decline(error, ...) fail(error, LADLE_ERROR_INVALID, __VA_ARGS__)

typedef struct {
    Session *session;
    const char *name;
    const HiveTable *table;
    const char *format;
    bool insists; /* on the files */
} TableSource;

static Schema *own_columns(const TableSource *source, GError **error)
{
    g_autoptr(Schema) columns = schema_new(NULL);
    size_t index;
    json_t *column;

    json_array_foreach (source->table->columns, index, column) {
        const char *declared = json_get_string(column, "type", "");
        Type type;

        /* Hive pads and cuts what the files hold to the length of these. */
        if (!hive_type_parse(declared, &type) || strstr(declared, "char(") ||
            (type.list && g_str_equal(source->format, "text")))
            return fail_null(error, LADLE_ERROR_INVALID, "it has a column of type %s", declared);
        schema_add(columns, json_get_string(column, "name", ""), type);
    }
    return g_steal_pointer(&columns);
}

/* The files must have the table's columns, by name and in its types. Avro has no narrow integers,
 * and spells names its own way. */
static bool check_columns(const TableSource *source, const Schema *found, size_t count,
                          const Schema *declared, GError **error)
{
    bool is_avro = g_str_equal(source->format, "avro");
    g_auto(GStrv) avro_names = is_avro ? avro_field_names(found, false) : NULL;
    bool same = count == declared->count;

    for (size_t i = 0; same && i < count; i++) {
        g_autofree char *in_file =
            hive_type_name(hive_stored_type(found->fields[i].type, source->format));
        g_autofree char *in_hive =
            hive_type_name(hive_stored_type(declared->fields[i].type, source->format));

        same = names_match(is_avro ? avro_names[i] : found->fields[i].name,
                           declared->fields[i].name) &&
               g_strcmp0(in_file, in_hive) == 0;
    }
    return same || decline(error, "its files have other columns than it does");
}

static bool check_files(const TableSource *source, Dataset *dataset, const Manifest *manifest,
                        const Schema *declared, GError **error)
{
    if (manifest)
        return g_str_equal(manifest->format, source->format) &&
                       g_strcmp0(json_get_string(manifest->json, "types", NULL), "hive") == 0
                   ? check_columns(source, manifest->columns, manifest->columns->count, declared,
                                   error)
                   : decline(error, "its files were not written for it");
    for (size_t i = 0; !g_str_equal(source->format, "text") && i < dataset->file_count; i++) {
        g_autoptr(DataFile) file = dataset_open_file(dataset, i, error);

        if (!file || !check_columns(source, file->schema, file->own_columns, declared, error))
            return false;
    }
    return true;
}

static bool check_partition(const TableSource *source, const char *name, const char *directory,
                            GError **error)
{
    g_autoptr(HiveTable) partition =
        hive_partition_describe(source->session, source->name, name, error);

    if (!partition)
        return false;

    const char *below = hive_location_below(hive_table_detail(source->table, "Location"),
                                            hive_table_detail(partition, "Location"));
    g_autofree char *key = below ? hive_partition_key(below) : NULL;
    g_autofree char *own_key = hive_partition_key(name);
    g_autoptr(json_t) text = hive_table_text(partition);
    g_autoptr(json_t) table_text = hive_table_text(source->table);
    return (g_strcmp0(key, own_key) == 0 && (!directory || g_strcmp0(directory, below) == 0) &&
            g_strcmp0(hive_table_format(partition), source->format) == 0 &&
            json_equal(partition->columns, source->table->columns) &&
            (!g_str_equal(source->format, "text") || json_equal(text, table_text))) ||
           decline(error, "its partition %s has a place or a format of its own", name);
}

/* The directories that hold files must be Hive's partitions, and the other way round. */
static bool check_partitions(const TableSource *source, const Dataset *dataset, bool is_ours,
                             GError **error)
{
    bool partitioned = json_array_size(source->table->partitions) > 0;
    g_autoptr(json_t) known =
        partitioned ? hive_partitions_list(source->session, source->name, error) : json_object();
    g_autoptr(json_t) found = json_object();
    const char *key;
    json_t *name;

    for (size_t i = 0; known && i < dataset->file_count; i++) {
        g_autofree char *directory = store_parent(dataset_file_path(dataset, i) +
                                                  strlen(dataset->path) + (*dataset->path != '\0'));
        g_autofree char *own = hive_partition_key(directory);

        if (partitioned ? !json_object_get(known, own) : *directory)
            return decline(error, "%s is in none of its partitions", dataset_file_path(dataset, i));
        json_object_set_new(found, own, json_lenient_string(directory));
    }
    if (json_object_size(known) > MAX_DESCRIBED_PARTITIONS)
        return (is_ours && source->insists && json_object_size(found) == json_object_size(known)) ||
               decline(error, "it has too many partitions to look at each");
    json_object_foreach (known, key, name)
        if (!check_partition(source, json_string_value(name), json_get_string(found, key, NULL),
                             error))
            return false;
    return known != NULL;
}

static Schema *partition_columns(const TableSource *source)
{
    Schema *columns = schema_new(NULL);
    size_t index;
    json_t *column;

    json_array_foreach (source->table->partitions, index, column) {
        Type type = {.kind = TYPE_STRING};

        hive_type_parse(json_get_string(column, "type", ""), &type);
        schema_add(columns, json_get_string(column, "name", ""), type);
    }
    return columns;
}

static Dataset *open_files(const TableSource *source, const DatasetSpec *given, GError **error)
{
    const HiveTable *table = source->table;
    g_autofree char *root = hive_location(source->session->database, given->store, "");
    g_autoptr(json_t) text = hive_table_text(table);
    g_autoptr(Manifest) manifest = NULL;
    DatasetSpec spec = *given;

    spec.path = hive_location_below(root, hive_table_detail(table, "Location"));
    spec.format = source->format;
    if (hive_table_has(table, "transactional"))
        return fail_null(error, LADLE_ERROR_INVALID, "it is transactional");
    if (!source->format || json_object_get(table->properties, "storage_handler") ||
        (g_str_equal(source->format, "text") && !text))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "it is a view, or in a format that only Hive reads");
    if (!spec.path)
        return fail_null(error, LADLE_ERROR_INVALID, "its files are in %s, outside the store",
                         hive_table_detail(table, "Location"));

    g_autoptr(Schema) columns = own_columns(source, error);
    g_autoptr(Schema) partitions = partition_columns(source);
    if (!columns || !hive_check_zone(source->session, columns, source->format, error) ||
        !manifest_read(spec.store, spec.path, &manifest, error))
        return NULL;
    spec.text = g_str_equal(source->format, "text") ? text : NULL;
    spec.columns = columns;
    spec.partitions = partitions;

    g_autoptr(Dataset) dataset = dataset_open(&spec, error);
    return dataset && check_files(source, dataset, manifest, columns, error) &&
                   check_partitions(source, dataset, manifest, error)
               ? g_steal_pointer(&dataset)
               : NULL;
}

Dataset *hive_source_open(const Resources *resources, const json_t *hive, const DatasetSpec *spec,
                          GError **error)
{
    const char *read = json_get_string(hive, "read", "auto");
    const char *where = json_get_string(hive, "where", NULL);
    g_autofree char *name = hive_quote_table(json_get_string(hive, "database", NULL),
                                             json_get_string(hive, "table", ""));
    g_autoptr(Session) session = NULL;
    g_autoptr(HiveTable) table = NULL;
    g_autoptr(GError) cause = NULL;
    Database *database;

    if (!hive_connection(resources, hive, &database, error) ||
        !(session = session_open(database, NULL, 1, spec->cancel, error)))
        return NULL;
    if (where && g_str_equal(read, "files"))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "hive.where needs a query; leave hive.read out");
    if (!hive_table_describe(session, name, &table, error))
        return NULL;
    if (!table)
        return fail_null(error, LADLE_ERROR_NOT_FOUND, "Hive has no table %s", name);

    TableSource source = {session, name, table, hive_table_format(table),
                          g_str_equal(read, "files")};
    if (where || g_str_equal(read, "query"))
        return hive_query_dataset(g_steal_pointer(&session), name, g_steal_pointer(&table), where,
                                  error);

    Dataset *dataset = open_files(&source, spec, &cause);
    if (dataset)
        return dataset;
    if (g_str_equal(read, "auto") && !error_is(cause, LADLE_ERROR_UNAVAILABLE) &&
        !error_is(cause, LADLE_ERROR_CANCELLED))
        return hive_query_dataset(g_steal_pointer(&session), name, g_steal_pointer(&table), NULL,
                                  error);
    g_propagate_prefixed_error(error, g_steal_pointer(&cause),
                               "the files of %s cannot be read as they are: ", name);
    return NULL;
}

#include "engine/hbase/request.h"

#include "clients/hbase/driver.h"
#include "engine/sync/request.h"

#define POSITION_DIRECTORY "_hbase"
#define DIGEST_DIGITS 12

const Option hbase_export_options[] = {
    {"connection", OPTION_STRING, .help = "The connection to HBase's REST gateway (the only one)"},
    {"table", OPTION_STRING,
     .help = "The HBase table, or NAMESPACE:TABLE (the database table's name)"},
    {"family", OPTION_STRING, .help = "The column family"},
    {"row_key", OPTION_STRING | OPTION_LIST,
     .help = "The columns whose values, joined by _, are the row key (the primary key)"},
    {0},
};

const Option hbase_import_options[] = {
    {"create_table", OPTION_BOOLEAN, .help = "Create the table or the family if it is missing"},
    {"add_row_key", OPTION_BOOLEAN, .help = "Store the row key's columns as cells too (false)"},
    {.more = hbase_export_options},
};

static const char *option_of(const json_t *request, const char *name)
{
    return json_get_string(json_object_get(request, "hbase"), name, NULL);
}

const char *hbase_request_table(const json_t *request)
{
    const char *own = json_get_string(request, "table", NULL);
    const char *dot = own ? strrchr(own, '.') : NULL;

    return option_of(request, "table") ?: dot ? dot + 1 : own;
}

static Database *find_database(const Resources *resources, const json_t *request, GError **error)
{
    const char *name = option_of(request, "connection");
    Database *found = NULL;
    size_t count = 0;

    if (name && !resources_database(resources, name, error))
        return NULL;
    for (guint i = 0; i < resources->databases->len; i++) {
        Database *database = resources->databases->pdata[i];

        if (database->driver == &hbase_driver &&
            (!name || database == resources_database(resources, name, NULL))) {
            found = database;
            count++;
        }
    }
    return count == 1 ? found
                      : fail_null(error, LADLE_ERROR_INVALID,
                                  "\"hbase.connection\" must name a connection whose URL starts "
                                  "with hbase:// or hbases://");
}

Database *hbase_request_database(const Resources *resources, const json_t *request)
{
    return find_database(resources, request, NULL);
}

static Database *check_common(const Resources *resources, const json_t *request,
                              const char *const *foreign, GError **error)
{
    for (; *foreign; foreign++)
        if (json_object_get(request, *foreign))
            return fail_null(error, LADLE_ERROR_INVALID,
                             "\"%s\" does not go with \"hbase\"; leave it out", *foreign);
    if (!hbase_request_table(request) || !option_of(request, "family"))
        return fail_null(error, LADLE_ERROR_INVALID, "\"hbase.%s\" is missing",
                         hbase_request_table(request) ? "family" : "table");
    return hbase_check_names(hbase_request_table(request), option_of(request, "family"), error)
               ? find_database(resources, request, error)
               : NULL;
}

bool hbase_check_import(const Resources *resources, const json_t *request, GError **error)
{
    static const char *const foreign[] = {
        "tables",         "target_dir", "format", "compression", "text",
        "partition_by",   "verify",     "hive",   "runner",      "inline_lob_limit",
        "max_file_bytes", "merge_onto", NULL};

    if (!json_object_get(request, "hbase"))
        return true;

    const Database *database = check_common(resources, request, foreign, error);
    if (!database)
        return false;
    if (json_object_get(json_object_get(request, "incremental"), "merge") ||
        (json_object_get(json_object_get(request, "incremental"), "key") &&
         json_object_get(json_object_get(request, "hbase"), "row_key")))
        return fail(error, LADLE_ERROR_INVALID,
                    "HBase keeps one row per row key, so leave \"merge\" and \"key\" out of "
                    "\"incremental\"");
    return database->settings.writable ||
           fail(error, LADLE_ERROR_DENIED,
                "connection %s is not writable; set writable = true for it to import into HBase",
                database->settings.name);
}

bool hbase_check_export(const Resources *resources, const json_t *request, GError **error)
{
    static const char *const foreign[] = {"source", "format", "text", "create_table", "hive", NULL};

    return !json_object_get(request, "hbase") || check_common(resources, request, foreign, error);
}

HbaseFamily *hbase_request_open(const Resources *resources, const json_t *request,
                                const Cancel *cancel, GError **error)
{
    return hbase_family_open(hbase_request_database(resources, request),
                             hbase_request_table(request), option_of(request, "family"), cancel,
                             error);
}

GArray *hbase_request_key(const json_t *request, const Schema *columns, GError **error)
{
    const json_t *names = json_object_get(json_object_get(request, "hbase"), "row_key");
    g_autoptr(GArray) key = sync_request_key(names, columns, "hbase.row_key", error);

    if (key && key->len == 0)
        return fail_null(error, LADLE_ERROR_INVALID,
                         "there is no primary key to make row keys of; name columns that are "
                         "unique in \"hbase.row_key\"");
    return g_steal_pointer(&key);
}

/* A family has one position, so that a second source is refused rather than swept away. A flag
 * names its connection after itself, whichever cluster that is. */
char *hbase_position_directory(const json_t *request, const HbaseFamily *family)
{
    const char *connection = family->session->database->settings.name;
    g_autoptr(json_t) identity =
        json_pack("[s, s, s]",
                  g_str_has_prefix(connection, "--") ? hbase_endpoint(family->session) : connection,
                  family->table, family->name);
    g_autofree char *text = json_dumps(identity, JSON_COMPACT);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_autofree char *name =
        g_strdup_printf("%s-%.*s", strchr(family->table, ':') + 1, DIGEST_DIGITS, digest);
    g_autofree char *parent = store_clean_path(json_get_string(request, "warehouse_dir", ""), NULL);

    return g_build_path("/", parent, POSITION_DIRECTORY, name, NULL);
}

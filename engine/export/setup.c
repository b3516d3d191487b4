#include "engine/export/setup.h"

#include "engine/dataset/infer.h"
#include "engine/export/columns.h"
#include "engine/export/request.h"
#include "engine/hbase/source.h"
#include "engine/hive/source.h"
#include "engine/pump.h"

/* A table that is to be created goes where "schema", or else its name's first part, says. */
static bool name_new_table(Export *export, const char *schema, const char *name, GError **error)
{
    const char *dot = schema ? NULL : strchr(name, '.');

    export->name = g_strdup(dot ? dot + 1 : name);
    if (schema || dot)
        export->schema = dot ? g_strndup(name, (size_t)(dot - name)) : g_strdup(schema);
    else
        export->schema =
            export->session->database->driver->catalog->default_schema(export->session, error);
    return export->schema != NULL;
}

/* Sets `exists`, and the exact names. */
static bool find_table(Export *export, bool *exists, GError **error)
{
    const char *schema = json_get_string(export->request, "schema", NULL);
    const char *name = json_get_string(export->request, "table", NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) found = export->session->database->driver->catalog->find_table(
        export->session, schema, name, &cause);

    *exists = found != NULL;
    if (found) {
        export->schema = g_strdup(json_get_string(found, "schema", NULL));
        export->name = g_strdup(json_get_string(found, "name", NULL));
        return true;
    }
    if (!error_is(cause, LADLE_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    if (!json_get_boolean(export->request, "create_table", false))
        return fail(error, LADLE_ERROR_NOT_FOUND, "%s. Set create_table to make it",
                    cause->message);
    return name_new_table(export, schema, name, error);
}

/* The indexes of the columns that a field, a name or a list, names. */
static size_t *named_columns(const Export *export, const Schema *columns, const char *field,
                             size_t *count, GError **error)
{
    const json_t *names = json_object_get(export->request, field);

    *count = json_is_string(names) ? 1 : json_array_size(names);

    g_autofree size_t *indexes = g_new(size_t, *count + 1);
    g_autofree bool *seen = g_new0(bool, columns->count + 1);
    for (size_t i = 0; i < *count; i++) {
        const char *name = json_string_value(json_array_get(names, i) ?: names);
        gssize index = schema_require(columns, name, field, error);

        if (index < 0)
            return NULL;
        if (seen[index])
            return fail_null(error, LADLE_ERROR_INVALID, "\"%s\" has \"%s\" twice", field, name);
        seen[index] = true;
        indexes[i] = (size_t)index;
    }
    return g_steal_pointer(&indexes);
}

static bool needs_key(const Export *export)
{
    return export->mode == LOAD_UPDATE || export->mode == LOAD_UPSERT;
}

static bool find_key(Export *export, GError **error)
{
    const Schema *columns = export->table->columns;

    if (!needs_key(export))
        return true;
    if (json_object_get(export->request, "key"))
        return (export->key = named_columns(export, columns, "key", &export->key_count, error));

    export->key = g_new(size_t, columns->count + 1);
    for (size_t i = 0; i < columns->count; i++)
        if (columns->fields[i].key_position > 0)
            export->key[export->key_count++] = i;
    return export->key_count > 0 ||
           fail(error, LADLE_ERROR_INVALID,
                "the table has no primary key to match rows by; name the columns in \"key\"");
}

static bool describe_table(Export *export, GError **error)
{
    const json_t *allow_loss = json_object_get(export->request, "allow_loss");

    export->table = export->ops->describe(export->session, export->schema, export->name, error);
    return export->table && export->ops->check(export->table, export->mode, error) &&
           find_key(export, error) &&
           (export->losses = losses_from_option(allow_loss, export->table->columns, true, error));
}

static bool choose_destination(Export *export, GError **error)
{
    const Schema *columns = export->table->columns;
    size_t count;
    g_autofree size_t *listed = named_columns(export, columns, "columns", &count, error);

    if (count > 0)
        export->destination = schema_new(NULL);
    for (size_t i = 0; listed && i < count; i++)
        schema_add_copy(export->destination, &columns->fields[listed[i]]);
    return listed != NULL;
}

static bool open_dataset(Export *export, const Resources *resources, GError **error)
{
    const json_t *request = export->request;
    DatasetSpec spec = {
        .store = export->store,
        .path = json_get_string(request, "source", NULL),
        .format = json_get_string(request, "format", NULL),
        .text = json_object_get(request, "text"),
        .destination = export->destination
                           ?: export->table ? export->table->columns
                                            : NULL,
        .cancel = export->cancel,
    };

    if (export->table && json_object_get(request, "hbase"))
        return (export->dataset = hbase_dataset_open(resources, request, export->table->columns,
                                                     spec.destination, export->cancel, error));
    const json_t *hive = json_object_get(request, "hive");
    return (export->dataset = hive ? hive_source_open(resources, hive, &spec, error)
                                   : dataset_open(&spec, error)) &&
           (export->dataset->file_count > 0 || export_check_no_rows(export, error));
}

bool export_check_no_rows(const Export *export, GError **error)
{
    Dataset *dataset = export->dataset;

    if (export->mode != LOAD_REPLACE || dataset->rows == 0 ||
        json_object_get(export->request, "hive"))
        return true;
    for (size_t i = 0; i < dataset->file_count; i++) {
        g_autoptr(DataFile) file = dataset_open_file(dataset, i, error);

        if (!file)
            return false;
        if (file->named && file->own_columns > 0)
            return true;
    }
    return fail(error, LADLE_ERROR_DATA,
                "the source holds no rows, and no header, schema or manifest to show that it is an "
                "empty table, so replace would empty the table. If that is meant, run DELETE as "
                "a query");
}

Export *export_open(const Resources *resources, const json_t *request, const Cancel *cancel,
                    GError **error)
{
    g_autoptr(Export) export = g_new(Export, 1);
    Database *database;
    bool exists;

    *export = (Export){.request = request, .mode = export_mode(request), .cancel = cancel};
    if (!(export->store =
              resources_store(resources, json_get_string(request, "store", NULL), error)) ||
        !(database =
              resources_database(resources, json_get_string(request, "connection", NULL), error)))
        return NULL;

    export->ops = database->driver->load;
    export->session =
        session_open(database, json_get_string(request, "database", NULL), 2, cancel, error);
    if (!export->session || !find_table(export, &exists, error) ||
        (exists && (!describe_table(export, error) || !choose_destination(export, error))) ||
        !open_dataset(export, resources, error))
        return NULL;
    return g_steal_pointer(&export);
}

void export_free(Export *export)
{
    if (!export)
        return;
    session_close(export->session);
    dataset_free(export->dataset);
    schema_free(export->destination);
    load_table_free(export->table);
    json_decref(export->shares);
    g_free(export->losses);
    g_free(export->key);
    g_free(export->schema);
    g_free(export->name);
    g_free(export);
}

/* Files may hold only a part of their source's key, or repeat it, so it is kept only on demand. */
static bool set_new_key(const Export *export, Schema *columns, GError **error)
{
    size_t count;
    g_autofree size_t *key = named_columns(export, columns, "key", &count, error);

    for (size_t i = 0; i < columns->count && (count > 0 || !needs_key(export)); i++)
        columns->fields[i].key_position = 0;
    for (size_t i = 0; key && i < count; i++)
        columns->fields[key[i]].key_position = (int)i + 1;
    return key != NULL;
}

/* One name means different types in different databases: MySQL's timestamp is an instant, and its
 * text ends at 64 KiB. Only a length of text carries over. */
static void keep_portable_types(const Export *export, Schema *columns)
{
    const char *source = json_get_string(export->dataset->snapshot, "product", "postgresql");

    if (g_str_equal(source, session_product(export->session)))
        return;

    g_autoptr(GRegex) bounded = g_regex_new(
        "^(?:n?(?:var)?char2?|character(?: varying)?)\\(([1-9]\\d*)( char| byte)?\\)(?!\\[)",
        G_REGEX_CASELESS, 0, NULL);
    for (Field *field = columns->fields; field < columns->fields + columns->count; field++) {
        g_autofree char *declared = g_steal_pointer(&field->source_type);
        g_autoptr(GMatchInfo) match = NULL;

        if (declared && field->type.kind == TYPE_STRING &&
            g_regex_match(bounded, declared, 0, &match))
            field->source_type = g_match_info_expand_references(match, "varchar(\\1)", NULL);
    }
}

Schema *export_new_columns(const Export *export, GError **error)
{
    Dataset *dataset = export->dataset;
    g_autoptr(DataFile) first = NULL;

    if (!dataset->written && dataset->file_count == 0)
        return fail_null(error, LADLE_ERROR_DATA, "the source holds no file to take columns from");
    if (dataset->file_count > 0 && !(first = dataset_open_file(dataset, 0, error)))
        return NULL;

    g_autoptr(Schema) found = infer_schema(dataset, export->cancel, error);
    if (!found)
        return NULL;

    DataFile whole = {
        .path = dataset->path,
        .schema = found,
        .own_columns = found->count - (first ? first->schema->count - first->own_columns : 0),
        .format = first ? first->format : dataset->format,
        .named = !first || first->named,
        .typed = !first || first->typed,
    };
    g_autoptr(GPtrArray) names = export_column_names(export, &whole, error);
    g_autoptr(Schema) columns = schema_new(export->name);
    for (size_t i = 0; names && i < found->count; i++) {
        if (!names->pdata[i])
            continue;

        Field field = found->fields[i];
        field.name = names->pdata[i];
        schema_add_copy(columns, &field);
    }
    if (names && columns->count == 0)
        return fail_null(error, LADLE_ERROR_INVALID, "no column of the files is left to create");
    keep_portable_types(export, columns);
    return names && set_new_key(export, columns, error) ? g_steal_pointer(&columns) : NULL;
}

bool export_create_table(Export *export, const Schema *columns, GError **error)
{
    export->created = true;
    return export->ops->create_table(export->session, export->schema, export->name, columns,
                                     error) &&
           describe_table(export, error);
}

bool export_check_table(const Export *export, Session *session, GError **error)
{
    g_autoptr(LoadTable) now = export->ops->describe(session, export->schema, export->name, error);

    if (!now || !export->ops->check(now, export->mode, error))
        return false;

    g_autoptr(json_t) before = schema_to_json(export->table->columns);
    g_autoptr(json_t) after = schema_to_json(now->columns);
    return json_equal(before, after) ||
           fail(error, LADLE_ERROR_CONFLICT, "the table's columns have changed during the export");
}

Session *export_connect(const Export *export, const Cancel *cancel, GError **error)
{
    Database *database = export->session->database;

    return database->driver->connect(database, json_get_string(export->request, "database", NULL),
                                     cancel, error);
}

void export_disconnect(Session *session)
{
    if (session)
        session->database->driver->disconnect(session);
}

#include "cli/codegen.h"

#include <errno.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/request.h"
#include "core/crew.h"
#include "formats/avro/schema.h"
#include "formats/sequencefile/java_class.h"

#define READS_AT_ONCE 16

static bool write_file(const Arguments *arguments, const char *name, const char *suffix,
                       const char *text, GError **error)
{
    const char *outdir = argument(arguments, "outdir");
    g_autofree char *stem = g_strdelimit(g_strdup(name), ".", '/');
    g_autofree char *path = g_strconcat(outdir && *outdir ? outdir : ".", "/", stem, suffix, NULL);
    g_autofree char *directory = g_path_get_dirname(path);

    if (g_mkdir_with_parents(directory, 0777) != 0)
        return fail(error, LADLE_ERROR_FAILED, "cannot make the directory %s: %s", directory,
                    g_strerror(errno));
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0666, error))
        return false;
    console_info("orm.CompilationManager", "Writing %s", path);
    console_say("Wrote %s.", path);
    return true;
}

static bool write_avro_schema(const Arguments *arguments, const char *text, GError **error)
{
    g_autoptr(json_t) record = json_loads(text, 0, NULL);
    const char *name = json_get_string(record, "name", NULL);

    if (!name || strchr(name, '/'))
        return fail(error, LADLE_ERROR_DATA, "the Avro schema has no legal name");
    return write_file(arguments, name, ".avsc", text, error);
}

static bool write_java_class(const Arguments *arguments, const Schema *schema,
                             const FormatOptions *options, GError **error)
{
    g_autofree char *name = java_class_name(schema, options);
    g_autofree char *source = java_class_source(schema, options, error);

    return source && write_file(arguments, name, ".java", source, error);
}

static FormatOptions options_of(const json_t *request)
{
    return (FormatOptions){.types = json_get_string(request, "types", NULL),
                           .class_name = json_get_string(request, "class_name", NULL),
                           .package_name = json_get_string(request, "package_name", NULL)};
}

/* The columns that an import would write in a format. */
static Schema *planned_schema(Backend *backend, const json_t *request, const char *format,
                              GError **error)
{
    g_autoptr(json_t) trial = json_deep_copy(request);
    g_autofree char *unused_directory = g_uuid_string_random();

    json_object_del(trial, "text");
    request_set(trial, "format", json_string(format));
    request_set(trial, "target_dir", json_string(unused_directory));

    g_autoptr(json_t) plan = backend->plan(backend, &import_operation, trial, error);
    const json_t *table = json_array_get(json_object_get(plan, "tables"), 0);
    const char *name = json_get_string(json_object_get(table, "source"), "table", NULL);
    return plan ? schema_from_json(json_object_get(table, "columns"), name, error) : NULL;
}

bool command_codegen(const Arguments *arguments, GError **error)
{
    g_autoptr(json_t) request = request_for_import(arguments, error);
    g_autoptr(Backend) backend = backend_open(arguments, request, error);
    g_autoptr(Schema) for_avro = backend ? planned_schema(backend, request, "avro", error) : NULL;
    g_autoptr(Schema) for_java =
        for_avro ? planned_schema(backend, request, "sequencefile", error) : NULL;
    FormatOptions options = options_of(request);

    if (!for_java)
        return false;

    g_autofree char *avro_schema = avro_schema_text(for_avro, &options);
    return write_avro_schema(arguments, avro_schema, error) &&
           write_java_class(arguments, for_java, &options, error);
}

/* What an import left in a table's directory: its manifest, or its Avro schema. */
typedef struct {
    json_t *manifest;
    char *schema;
    GError *error;
} Record;

typedef struct {
    Backend *backend;
    const json_t *request, *tables;
    bool is_avro;
    Record *records;
} Harvest;

static bool fetch_record(void *context, size_t index, GError **error)
{
    const Harvest *harvest = context;
    const json_t *table = json_array_get(harvest->tables, index);
    g_autofree char *path =
        g_build_path("/", json_get_string(table, "target", ""), "_schema.avsc", NULL);
    Backend *backend = harvest->backend;
    Record *record = &harvest->records[index];

    if (harvest->is_avro)
        record->schema = backend->read_text(backend, harvest->request, path, &record->error);
    else
        record->manifest = backend_read_manifest(backend, harvest->request, table, &record->error);
    return true;
}

static bool write_class_of_import(const Arguments *arguments, const json_t *request,
                                  const json_t *manifest, GError **error)
{
    const char *name = json_get_string(manifest, "table", NULL);
    g_autoptr(Schema) schema = schema_from_json(json_object_get(manifest, "columns"), name, error);
    FormatOptions options = options_of(request);

    return schema && write_java_class(arguments, schema, &options, error);
}

void codegen_after_import(Backend *backend, const json_t *request, const json_t *tables)
{
    const char *format = json_get_string(request, "format", "");
    size_t count = json_array_size(tables);
    g_autofree Record *records = g_new0(Record, count);
    Harvest harvest = {backend, request, tables, g_str_equal(format, "avro"), records};

    if (harvest.is_avro || g_str_equal(format, "sequencefile"))
        crew_try(count, READS_AT_ONCE, fetch_record, &harvest, NULL);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *schema = records[i].schema;
        g_autoptr(json_t) manifest = records[i].manifest;
        g_autoptr(GError) error = records[i].error;

        if (schema)
            write_avro_schema(backend->arguments, schema, &error);
        if (manifest)
            write_class_of_import(backend->arguments, request, manifest, &error);
        if (error)
            console_warn("the import succeeded, but left no file in --outdir: %s", error->message);
    }
}

#include "engine/dataset/dataset.h"

#include <pthread.h>

#include "core/value_parse.h"
#include "engine/dataset/files.h"
#include "engine/dataset/reader.h"
#include "engine/dataset/rows.h"
#include "engine/partition/path.h"
#include "formats/registry.h"

#define HEAD_BYTES 4096

typedef struct {
    Dataset base;
    DatasetSpec spec;
    DatasetFiles files;
    json_t *text;
    Schema *columns, *partitions; /* the spec's */
    RowSource *source;            /* in place of files; or NULL */

    pthread_mutex_t lock; /* for the rest */
    DataFile *current;
    size_t next_file, next_split;
} OpenDataset;

static void take_manifest(OpenDataset *dataset, const Manifest *manifest)
{
    const Schema *partitions = manifest->partitions;

    dataset->text = json_deep_copy(manifest->text);
    dataset->base.written = schema_copy(manifest->columns);
    dataset->base.snapshot = json_deep_copy(json_object_get(manifest->json, "snapshot"));
    for (size_t i = 0; partitions && i < partitions->count; i++)
        if (!partition_is_derived(&partitions->fields[i]))
            schema_add_copy(dataset->base.written, &partitions->fields[i]);
    if (g_str_equal(dataset->files.root, dataset->base.path))
        dataset->base.rows = manifest->rows;
}

static void take_columns(OpenDataset *dataset, const DatasetSpec *spec)
{
    dataset->columns = schema_copy(spec->columns);
    dataset->partitions = schema_copy(spec->partitions);
    dataset->base.written = schema_copy(spec->columns);
    for (size_t i = 0; i < spec->partitions->count; i++)
        schema_add_copy(dataset->base.written, &spec->partitions->fields[i]);
}

Dataset *dataset_open(const DatasetSpec *spec, GError **error)
{
    OpenDataset *dataset = g_new(OpenDataset, 1);
    g_autoptr(Dataset) base = &dataset->base;

    *dataset = (OpenDataset){.base = {.path = store_clean_path(spec->path, error), .rows = -1},
                             .spec = *spec,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!base->path ||
        !dataset_files_find(&dataset->files, spec->store, base->path, spec->cancel, error))
        return NULL;

    const Manifest *manifest = dataset->files.manifest;
    const char *format = spec->format || !manifest ? spec->format : manifest->format;
    if (format && !(base->format = format_named(format, error)))
        return NULL;
    if (manifest)
        take_manifest(dataset, manifest);
    else if (spec->columns)
        take_columns(dataset, spec);
    if (!dataset->text)
        dataset->text = json_deep_copy(spec->text);
    else if (spec->text)
        json_object_update(dataset->text, (json_t *)spec->text);
    if (!manifest && !json_object_get(dataset->text, "time_zone"))
        json_object_set(dataset->text, "time_zone",
                        json_object_get(dataset->text, "assumed_time_zone"));

    base->file_count = dataset->files.entries->len;
    for (size_t i = 0; i < base->file_count; i++)
        base->bytes += dataset_file_bytes(base, i);
    return g_steal_pointer(&base);
}

Dataset *dataset_of_rows(RowSource *source)
{
    OpenDataset *dataset = g_new(OpenDataset, 1);

    *dataset = (OpenDataset){
        .base = {g_strdup(source->name), .file_count = 1, .rows = -1, .format = source->format},
        .files.entries = g_array_new(FALSE, FALSE, sizeof(DatasetEntry)),
        .source = source,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    g_array_append_vals(dataset->files.entries, &(DatasetEntry){.path = dataset->base.path}, 1);
    return &dataset->base;
}

void dataset_free(Dataset *base)
{
    OpenDataset *dataset = (OpenDataset *)base;

    if (!dataset)
        return;
    data_file_unref(dataset->current);
    if (dataset->source)
        dataset->source->free(dataset->source);
    dataset_files_clear(&dataset->files);
    json_decref(dataset->text);
    schema_free(dataset->columns);
    schema_free(dataset->partitions);
    schema_free(base->written);
    json_decref(base->snapshot);
    g_free(base->path);
    g_free(dataset);
}

static DatasetEntry *entry_at(const Dataset *dataset, size_t index)
{
    return &g_array_index(((const OpenDataset *)dataset)->files.entries, DatasetEntry, index);
}

const char *dataset_file_path(const Dataset *dataset, size_t index)
{
    return entry_at(dataset, index)->path;
}

int64_t dataset_file_bytes(const Dataset *dataset, size_t index)
{
    return entry_at(dataset, index)->bytes;
}

static void value_free(void *value)
{
    if (value)
        g_string_free(value, TRUE);
}

/* Gives the columns that the file's directories stand for, and adds their values as GString. */
static Schema *parse_path(const OpenDataset *dataset, const char *path, GPtrArray *values)
{
    const Schema *known =
        dataset->files.manifest ? dataset->files.manifest->partitions : dataset->partitions;
    g_auto(GStrv) parts = g_strsplit(dataset_files_relative(&dataset->files, path), "/", -1);
    Schema *columns = schema_new(NULL);

    for (char **part = parts; part[1]; part++) {
        g_autoptr(GString) value = NULL;
        g_autofree char *name = partition_parse(*part, &value);
        gssize index = known ? schema_find(known, name) : -1;

        if (index < 0)
            schema_add(columns, name, (Type){.kind = TYPE_STRING});
        else if (!partition_is_derived(&known->fields[index]))
            schema_add_copy(columns, &known->fields[index]);
        else
            continue;
        g_ptr_array_add(values, g_steal_pointer(&value));
    }
    return columns;
}

static Schema *without_columns(const Schema *schema, const Schema *left_out)
{
    Schema *rest = schema_new(schema->name);

    for (size_t i = 0; i < schema->count; i++)
        if (schema_find(left_out, schema->fields[i].name) < 0)
            schema_add_copy(rest, &schema->fields[i]);
    return rest;
}

/* Some programs write a partition's column into its files too, which then have the last word. */
static bool add_partitions(OpenFile *file, const Schema *columns, const GPtrArray *values,
                           GError **error)
{
    file->partitions =
        file->base.named ? without_columns(columns, file->base.schema) : schema_copy(columns);
    file->partition_values = batch_new(file->partitions);
    for (size_t i = 0; i < file->partitions->count; i++) {
        const Field *field = &file->partitions->fields[i];
        const GString *value = values->pdata[schema_find(columns, field->name)];
        Column *column = &file->partition_values->columns[i];

        schema_add_copy(file->base.schema, field);
        if (!value)
            column_append_null(column);
        else if (value_parse(column, (Slice){value->str, value->len}) != FIT_EXACT)
            return fail(error, LADLE_ERROR_DATA,
                        "what its path gives for the column \"%s\" is no valid %s", field->name,
                        type_name(field->type).text);
    }
    return true;
}

static const Format *detect_format(InputFile *input, GError **error)
{
    char head[HEAD_BYTES];
    size_t size = (size_t)MIN(input->size, HEAD_BYTES);

    if (!input_file_read(input, 0, head, size, error))
        return NULL;

    const Format *format = format_detect(input->path, (Slice){head, size});
    return format ? format
                  : fail_null(error, LADLE_ERROR_DATA,
                              "it is in no format that Ladle recognises; if it is, set \"format\"");
}

static void show_layout(OpenFile *file)
{
    DataFile *base = &file->base;

    base->schema = schema_copy(file->layout->schema);
    base->own_columns = base->schema->count;
    base->named = file->layout->named;
    base->typed = file->layout->typed;
    base->split_count = file->layout->split_count;
}

static bool inspect(const OpenDataset *dataset, OpenFile *file, GError **error)
{
    const DatasetSpec *spec = &dataset->spec;
    const Manifest *manifest = dataset->files.manifest;
    DataFile *base = &file->base;
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(value_free);
    g_autoptr(Schema) partitions = parse_path(dataset, base->path, values);

    file->destination = spec->destination ? without_columns(spec->destination, partitions) : NULL;
    if (manifest ? g_hash_table_size(dataset->files.lobs) > 0 : !dataset->columns)
        file->lobs = &dataset->files;
    file->options = (FormatOptions){
        .types = manifest           ? json_get_string(manifest->json, "types", NULL)
                 : dataset->columns ? "hive"
                                    : NULL,
        .text = dataset->text,
        .written = manifest ? manifest->columns : dataset->columns,
        .destination = file->destination,
    };
    base->format = dataset->base.format ? dataset->base.format : detect_format(file->input, error);
    if (!base->format)
        return false;
    file->layout =
        base->format->inspect(file->input, &file->options,
                              spec->split_bytes ? spec->split_bytes : DEFAULT_SPLIT_BYTES, error);
    if (!file->layout)
        return false;
    show_layout(file);
    return add_partitions(file, partitions, values, error);
}

DataFile *dataset_open_file(Dataset *base, size_t index, GError **error)
{
    const OpenDataset *dataset = (OpenDataset *)base;
    const char *path = dataset_file_path(base, index);
    OpenFile *file = g_new(OpenFile, 1);

    *file = (OpenFile){.base = {.path = path, .index = index}, .references = 1};
    if (dataset->source) {
        file->base.format = dataset->source->format;
        file->layout = &dataset->source->layout;
        show_layout(file);
        return &file->base;
    }
    file->input = entry_at(base, index)->input;
    if (inspect(dataset, file, error))
        return &file->base;
    g_prefix_error(error, "cannot read %s: ", path);
    data_file_unref(&file->base);
    return NULL;
}

bool dataset_next_split(Dataset *base, DataFile **file, size_t *split, GError **error)
{
    OpenDataset *dataset = (OpenDataset *)base;
    bool opened = true;

    pthread_mutex_lock(&dataset->lock);
    while (opened && (!dataset->current || dataset->next_split == dataset->current->split_count)) {
        g_clear_pointer(&dataset->current, data_file_unref);
        if (dataset->next_file == base->file_count)
            break;
        dataset->next_split = 0;
        opened = (dataset->current = dataset_open_file(base, dataset->next_file, error));
        dataset->next_file += opened;
    }
    *file = dataset->current ? data_file_ref(dataset->current) : NULL;
    *split = dataset->next_split++;
    pthread_mutex_unlock(&dataset->lock);
    return opened;
}

bool dataset_check_file(const Dataset *dataset, size_t index, GError **error)
{
    return dataset_files_check(&((const OpenDataset *)dataset)->files, entry_at(dataset, index),
                               error);
}

bool dataset_end_split(const Dataset *dataset, DataFile *file, GError **error)
{
    return ++entry_at(dataset, file->index)->ended_splits < file->split_count ||
           dataset_check_file(dataset, file->index, error);
}

DataFile *data_file_ref(DataFile *file)
{
    atomic_fetch_add(&((OpenFile *)file)->references, 1);
    return file;
}

void data_file_unref(DataFile *base)
{
    OpenFile *file = (OpenFile *)base;

    if (!file || atomic_fetch_sub(&file->references, 1) > 1)
        return;
    batch_free(file->partition_values);
    schema_free(file->partitions);
    if (file->input)
        file_layout_free(file->layout);
    schema_free(file->destination);
    schema_free(base->schema);
    g_free(file);
}

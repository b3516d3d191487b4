/* Files in a store, as the origin of an import that converts them. */
#include "core/convert.h"
#include "engine/dataset/infer.h"
#include "engine/dataset/reader.h"
#include "engine/import/origin.h"
#include "formats/text/options.h"

typedef struct {
    Origin origin;
    DatasetSpec spec;
    Dataset *dataset;
    Schema *all;          /* the columns of all the files */
    Schema *columns;      /* those that are imported, */
    size_t *chosen;       /* and where each of `all` is among them, from 1; or 0 */
    size_t *first_splits; /* of each file, counted through the dataset, and then the total */
} FilesOrigin;

/* Reads a run of splits, file after file, in the types that will be written. */
typedef struct {
    BatchReader base;
    const FilesOrigin *origin;
    size_t next_split, end_split, file_index;
    DataFile *file;
    BatchReader *reader; /* of one split */
    Batch *batch;        /* what that reads into */
    size_t *places;      /* the index here of each of its columns */
} RangeReader;

static bool merge_files(FilesOrigin *self, bool *typed, GError **error)
{
    const Dataset *dataset = self->dataset;

    self->first_splits = g_new0(size_t, dataset->file_count + 1);
    if (dataset->file_count == 0 && dataset->written)
        self->all = schema_copy(dataset->written);
    for (size_t i = 0; i < dataset->file_count; i++) {
        g_autoptr(DataFile) file = cancel_check(self->spec.cancel, error)
                                       ? dataset_open_file(self->dataset, i, error)
                                       : NULL;
        if (!file)
            return false;
        if (!self->all)
            self->all = schema_new(file->schema->name);
        g_free(dataset_merge_columns(self->all, file->schema));
        self->first_splits[i + 1] = self->first_splits[i] + file->split_count;
        *typed &= file->typed;
    }
    return (self->all && self->all->count > 0) ||
           fail(error, LADLE_ERROR_DATA, "it holds no file with columns");
}

static bool infer_types(FilesOrigin *self, GError **error)
{
    g_autoptr(Schema) inferred = infer_schema(self->dataset, self->spec.cancel, error);

    for (size_t i = 0; inferred && i < self->all->count; i++) {
        Field *field = &self->all->fields[i];
        gssize index = schema_find(inferred, field->name);

        if (index < 0)
            continue;
        field->type = inferred->fields[index].type;
        g_free(field->source_type);
        field->source_type = g_steal_pointer(&inferred->fields[index].source_type);
    }
    return inferred;
}

bool files_origin_choose(Origin *origin, const json_t *names, GError **error)
{
    FilesOrigin *self = (FilesOrigin *)origin;
    ImportTable *table = origin->tables->pdata[0];
    size_t count = names ? json_array_size(names) : self->all->count;

    schema_free(self->columns);
    g_free(self->chosen);
    table->columns = self->columns = schema_new(self->all->name);
    self->chosen = g_new0(size_t, self->all->count);
    for (size_t i = 0; i < count; i++) {
        const char *name = json_string_value(json_array_get(names, i));
        gssize index = name ? schema_require(self->all, name, "columns", error) : (gssize)i;

        if (index < 0)
            return false;
        if (self->chosen[index])
            return fail(error, LADLE_ERROR_INVALID, "columns names \"%s\" twice", name);
        self->chosen[index] = i + 1;
        schema_add_copy(self->columns, &self->all->fields[index]);
    }
    return true;
}

static bool writes_delimiters(const json_t *request)
{
    const char *format = json_get_string(request, "format", "");
    return g_ascii_strcasecmp(format, "csv") == 0 || g_ascii_strcasecmp(format, "text") == 0;
}

/* Readers suggest fields of `text`, which here may spell the files that are written. */
static void point_to_source_text(const FilesOrigin *self, char **message)
{
    const ImportTable *table = self->origin.tables->pdata[0];

    if (!*message || !writes_delimiters(table->request))
        return;

    GString *text = g_string_new(*message);
    FOR_EACH_OPTION (option, text_options) {
        g_autofree char *plain = g_strconcat(" text.", option->name, NULL);
        g_autofree char *own = g_strconcat(" source_text.", option->name, NULL);

        g_string_replace(text, plain, own, 0);
    }
    g_free(*message);
    *message = g_string_free(text, FALSE);
}

static bool describe(Origin *origin, GError **error)
{
    FilesOrigin *self = (FilesOrigin *)origin;
    ImportTable *table = origin->tables->pdata[0];
    bool wants_types = !g_str_equal(json_get_string(table->request, "types", ""), "string");
    /* A manifest has the types that were meant, where a format stores others. */
    bool typed = !self->dataset->written;
    GError *cause = NULL;

    if (merge_files(self, &typed, &cause) && (typed || !wants_types || infer_types(self, &cause)) &&
        files_origin_choose(origin, json_object_get(table->request, "columns"), &cause)) {
        table->estimated_rows = self->dataset->rows;
        table->bytes = self->dataset->bytes;
        origin->snapshot = json_incref(self->dataset->snapshot);
        return true;
    }
    point_to_source_text(self, &cause->message);
    import_table_fail(table, cause);
    return true;
}

static json_t *range_json(size_t first, size_t end)
{
    return json_pack("{s:I, s:I}", "first_split", (json_int_t)first, "end_split", (json_int_t)end);
}

static json_t *split(Origin *origin, const ImportTable *table, size_t count, const Cancel *cancel,
                     GError **error)
{
    const FilesOrigin *self = (FilesOrigin *)origin;
    const Dataset *dataset = self->dataset;
    size_t total = self->first_splits[dataset->file_count], start = 0;
    json_t *ranges = json_array();
    double bytes = 0, range_bytes = (double)dataset->bytes / (double)count;

    for (size_t file = 0; file < dataset->file_count; file++) {
        size_t first = self->first_splits[file], end = self->first_splits[file + 1];

        for (size_t at = first; at < end; at++) {
            double size = (double)dataset_file_bytes(dataset, file) / (double)(end - first);

            if (at > start &&
                bytes + size / 2 >= range_bytes * (double)(json_array_size(ranges) + 1)) {
                json_array_append_new(ranges, range_json(start, at));
                start = at;
            }
            bytes += size;
        }
    }
    json_array_append_new(ranges, range_json(start, total));
    return ranges;
}

static void close_split(RangeReader *self)
{
    g_clear_pointer(&self->batch, batch_free);
    g_clear_pointer(&self->reader, batch_reader_free);
}

static bool open_file(RangeReader *self, GError **error)
{
    const FilesOrigin *origin = self->origin;

    while (self->next_split >= origin->first_splits[self->file_index + 1])
        self->file_index++;
    if (self->file && self->file->index == self->file_index)
        return true;
    data_file_unref(self->file);
    self->file = dataset_open_file(origin->dataset, self->file_index, error);
    return self->file;
}

static bool open_split(RangeReader *self, GError **error)
{
    const FilesOrigin *origin = self->origin;

    if (!open_file(self, error))
        return false;

    const size_t *splits = origin->first_splits + self->file_index;
    const Schema *own = self->file->schema;
    g_autoptr(Schema) all = schema_copy(origin->all);
    g_autofree size_t *in_all = dataset_merge_columns(all, own);
    g_autofree ColumnPick *picks = g_new(ColumnPick, own->count + 1);
    size_t count = 0;

    if (all->count != origin->all->count || self->file->split_count != splits[1] - splits[0])
        return fail(error, LADLE_ERROR_CONFLICT, "%s changed while it was read; run this again",
                    self->file->path);
    for (size_t i = 0; i < own->count; i++) {
        gssize place = (gssize)origin->chosen[in_all[i]] - 1;

        if (place < 0)
            continue;

        Type wanted = self->base.schema->fields[place].type;
        if (!type_converts(own->fields[i].type, wanted))
            return fail(error, LADLE_ERROR_INVALID,
                        "column \"%s\" is %s in %s, which cannot become %s; choose another type in "
                        "\"column_types\", such as string",
                        own->fields[i].name, type_name(own->fields[i].type).text, self->file->path,
                        type_name(wanted).text);
        self->places[count] = (size_t)place;
        picks[count++] = (ColumnPick){i, wanted};
    }
    self->reader = data_file_read(self->file, self->next_split++ - splits[0], picks, count, error);
    self->batch = self->reader ? batch_new(self->reader->schema) : NULL;
    return self->reader;
}

static bool read_batch(BatchReader *base, Batch *batch, GError **error)
{
    RangeReader *self = (RangeReader *)base;

    while (self->reader || self->next_split < self->end_split) {
        if ((!self->reader && !open_split(self, error)) ||
            !read_some_columns(self->reader, self->batch, self->places, batch, error))
            return false;
        if (batch->rows > 0)
            break;
        close_split(self);
        if (!dataset_end_split(self->origin->dataset, self->file, error))
            return false;
    }
    for (guint i = 0; i < batch->faults->len; i++)
        point_to_source_text(self->origin, &g_array_index(batch->faults, Fault, i).fix);
    for (size_t i = 0; i < batch->schema->count; i++)
        while (batch->columns[i].count < batch->rows)
            column_append_null(&batch->columns[i]);
    return true;
}

static void reader_free(BatchReader *base)
{
    RangeReader *self = (RangeReader *)base;

    close_split(self);
    data_file_unref(self->file);
    g_free(self->places);
    g_free(self);
}

static BatchReader *read_range(Origin *origin, const ImportTable *table, const json_t *range,
                               const Cancel *cancel, GError **error)
{
    RangeReader *self = g_new(RangeReader, 1);

    *self = (RangeReader){.base = {table->written, read_batch, reader_free},
                          .origin = (FilesOrigin *)origin,
                          .next_split = (size_t)json_get_integer(range, "first_split", 0),
                          .end_split = (size_t)json_get_integer(range, "end_split", 0),
                          .places = g_new(size_t, table->written->count)};
    return &self->base;
}

static char *locate(BatchReader *reader, const Batch *batch, size_t row)
{
    return data_file_place(((RangeReader *)reader)->file, batch->positions[row]);
}

static void free_origin(Origin *origin)
{
    FilesOrigin *self = (FilesOrigin *)origin;

    dataset_free(self->dataset);
    g_ptr_array_unref(origin->tables);
    json_decref(origin->warnings);
    json_decref(origin->snapshot);
    schema_free(self->all);
    schema_free(self->columns);
    g_free(self->chosen);
    g_free(self->first_splits);
    g_free(self);
}

Dataset *files_origin_dataset(const Origin *origin)
{
    return ((const FilesOrigin *)origin)->dataset;
}

size_t files_origin_column_count(const Origin *origin)
{
    return ((const FilesOrigin *)origin)->all->count;
}

/* `text` spells the source, unless the files that are written have delimiters too. */
static json_t *table_request(const json_t *request)
{
    json_t *own = json_copy((json_t *)request), *text = json_object_get(own, "text");

    if (text && !writes_delimiters(request) && !json_object_get(own, "source_text")) {
        json_object_set(own, "source_text", text);
        json_object_del(own, "text");
    }
    return own;
}

Origin *files_origin_open(const Resources *resources, const json_t *request, const Cancel *cancel,
                          GError **error)
{
    const char *path = json_get_string(request, "source", "");
    Store *store = resources_store(
        resources,
        json_get_string(request, "source_store", json_get_string(request, "store", NULL)), error);
    ImportTable *table =
        store
            ? import_table_new(table_request(request), path, path,
                               json_pack("{s:s, s:s}", "store", store->settings.name, "path", path),
                               error)
            : NULL;

    if (!table)
        return NULL;

    FilesOrigin *self = g_new(FilesOrigin, 1);
    g_autoptr(Origin) origin = &self->origin;
    *self = (FilesOrigin){
        .origin = {.tables = g_ptr_array_new_with_free_func((GDestroyNotify)import_table_free),
                   .warnings = json_array(),
                   .describe = describe,
                   .split = split,
                   .read = read_range,
                   .locate = locate,
                   .free = free_origin},
        .spec = {.store = store,
                 .path = path,
                 .format = json_get_string(request, "source_format", NULL),
                 .text = json_object_get(table->request, "source_text"),
                 .split_bytes = DEFAULT_SPLIT_BYTES / 4,
                 .cancel = cancel},
    };
    g_ptr_array_add(origin->tables, table);
    self->dataset = dataset_open(&self->spec, error);
    return self->dataset ? g_steal_pointer(&origin) : NULL;
}

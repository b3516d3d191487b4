/* Sqoop's merge: the rows of `source`, and those of `merge_onto` whose key is not among them. */
#include "engine/import/task.h"
#include "engine/sync/key_set.h"
#include "engine/sync/old_rows.h"
#include "engine/sync/request.h"

typedef struct {
    Origin origin;
    Origin *newer, *older; /* the first has the table */
    Store *store;          /* that has them */
    json_t *older_request;
    GArray *key;
    Schema *key_schema;
    KeySet *keys; /* of the newer rows */
} MergeOrigin;

typedef struct {
    BatchReader base;
    const MergeOrigin *origin;
    BatchReader *rows;
    Batch *own, *keys; /* NULL for the newer rows, which all pass */
    bool *flags;
} MergeReader;

/* Unless the request says otherwise, the merged files are written as the older ones were. */
static bool copy_format(const MergeOrigin *self, json_t *request, GError **error)
{
    Dataset *dataset = files_origin_dataset(self->older);
    g_autoptr(Manifest) manifest = NULL;
    g_autoptr(DataFile) file = NULL;

    if (json_object_get(request, "format") || (dataset->file_count == 0 && !dataset->format))
        return true;
    if ((dataset->file_count > 0 && !(file = dataset_open_file(dataset, 0, error))) ||
        !manifest_read(self->store, dataset->path, &manifest, error))
        return false;

    const json_t *saved = manifest ? manifest->json : NULL;
    json_object_set_new(request, "format",
                        json_string((file ? file->format : dataset->format)->name));
    g_autoptr(json_t) defaults =
        json_pack("{s:O*, s:O*, s:O*}", "compression", json_object_get(saved, "compression"),
                  "types", json_object_get(saved, "types"), "text",
                  json_object_get(saved, "text") ?: json_object_get(request, "source_text"));
    json_object_update_missing(request, defaults);
    return true;
}

/* Few formats record the primary key, but the manifest does. */
static void copy_primary_key(Schema *columns, const Schema *written)
{
    for (size_t i = 0; written && i < written->count; i++)
        if (written->fields[i].key_position && schema_find(columns, written->fields[i].name) < 0)
            return;
    for (size_t i = 0; written && i < columns->count; i++) {
        gssize index = schema_find(written, columns->fields[i].name);
        columns->fields[i].key_position = index < 0 ? 0 : written->fields[index].key_position;
    }
}

static bool describe(Origin *origin, GError **error)
{
    MergeOrigin *self = (MergeOrigin *)origin;
    ImportTable *table = origin->tables->pdata[0], *older = self->older->tables->pdata[0];
    bool chosen = json_object_get(table->request, "columns");

    if (!self->newer->describe(self->newer, error) || table->error)
        return table->error;
    copy_primary_key(table->columns, files_origin_dataset(self->newer)->written);
    /* Asked for by name, the older files' columns come in the same order. */
    json_t *names = json_array();
    for (size_t i = 0; i < table->columns->count; i++)
        json_array_append_new(names, json_string(table->columns->fields[i].name));
    json_object_set_new(older->request, "columns", names);
    if (!self->older->describe(self->older, error))
        return false;
    if (older->error)
        table->error = g_error_copy(older->error);
    else if (!chosen && files_origin_column_count(self->older) != table->columns->count)
        import_table_fail(table, g_error_new(LADLE_ERROR, LADLE_ERROR_DATA,
                                             "%s has more columns; choose those to keep with "
                                             "\"columns\"",
                                             older->name));
    table->estimated_rows = older->estimated_rows;
    table->bytes += MAX(older->bytes, 0);
    return table->error || copy_format(self, table->request, error);
}

static bool gather_keys(MergeOrigin *self, const ImportTable *table, const json_t *range,
                        const Cancel *cancel, GError **error)
{
    g_autoptr(BatchReader) reader = self->newer->read(self->newer, table, range, cancel, error);
    g_autoptr(Batch) rows = reader ? batch_new(reader->schema) : NULL;
    g_autoptr(Batch) keys = batch_new(self->key_schema);

    /* Faults are left for the task that reads these rows again. */
    while (reader && reader->read(reader, rows, error)) {
        if (rows->rows == 0)
            return true;
        key_batch_fill(keys, rows, (size_t *)self->key->data);
        if (!key_set_add(self->keys, keys, 0, error))
            break;
        batch_clear(rows);
    }
    return false;
}

static json_t *split(Origin *origin, const ImportTable *table, size_t count, const Cancel *cancel,
                     GError **error)
{
    MergeOrigin *self = (MergeOrigin *)origin;
    json_t *range;
    size_t index, repeats;

    self->key = sync_request_key(json_object_get(table->request, "merge_key"), table->written,
                                 "merge_key", error);
    if (!self->key)
        return NULL;
    if (self->key->len == 0)
        return fail_null(error, LADLE_ERROR_INVALID,
                         "the files record no primary key; give \"merge_key\"");
    self->key_schema = key_schema_new(table->written, (size_t *)self->key->data, self->key->len);

    g_autoptr(json_t) newer = self->newer->split(self->newer, table, 1, cancel, error);
    if (!newer || !gather_keys(self, table, json_array_get(newer, 0), cancel, error) ||
        !key_set_seal(self->keys, &repeats, error))
        return NULL;
    if (repeats > 0)
        return fail_null(error, LADLE_ERROR_DATA,
                         "%zu of its rows repeat another's key, so none is the newest; name "
                         "columns that are unique in \"merge_key\"",
                         repeats);

    json_t *ranges = self->older->split(self->older, table, count, cancel, error);
    json_array_foreach (ranges, index, range)
        json_object_set_new(range, "older", json_true());
    json_array_extend(ranges, newer);
    return ranges;
}

static bool read_batch(BatchReader *base, Batch *batch, GError **error)
{
    MergeReader *self = (MergeReader *)base;
    Batch *own = self->own;

    if (!own)
        return self->rows->read(self->rows, batch, error);
    do {
        if (!self->rows->read(self->rows, batch, error))
            return false;
        /* A fault ends the run, and must keep its row's number. */
        if (batch->rows == 0 || batch->faults->len > 0)
            return true;
        key_batch_fill(self->keys, batch, (size_t *)self->origin->key->data);
        self->flags = g_renew(bool, self->flags, batch->rows);
        if (key_set_find(self->origin->keys, self->keys, self->flags, error) < 0)
            return false;
        batch_clear(own);
        batch_append_unflagged(own, batch, self->flags);
        for (size_t i = 0; i < batch->schema->count; i++)
            column_swap_values(&batch->columns[i], &own->columns[i]);
        memcpy(batch->positions, own->positions, own->rows * sizeof *own->positions);
        batch->rows = own->rows;
    } while (batch->rows == 0);
    return true;
}

static void free_reader(BatchReader *base)
{
    MergeReader *self = (MergeReader *)base;

    batch_free(self->own);
    batch_free(self->keys);
    batch_reader_free(self->rows);
    g_free(self->flags);
    g_free(self);
}

static BatchReader *read_range(Origin *origin, const ImportTable *table, const json_t *range,
                               const Cancel *cancel, GError **error)
{
    MergeOrigin *self = (MergeOrigin *)origin;
    bool older = json_get_boolean(range, "older", false);
    Origin *from = older ? self->older : self->newer;
    BatchReader *rows = from->read(from, table, range, cancel, error);

    if (!rows)
        return NULL;

    MergeReader *reader = g_new(MergeReader, 1);
    *reader = (MergeReader){{rows->schema, read_batch, free_reader},
                            self,
                            rows,
                            older ? batch_new(rows->schema) : NULL,
                            older ? batch_new(self->key_schema) : NULL,
                            NULL};
    return &reader->base;
}

static char *locate(BatchReader *base, const Batch *batch, size_t row)
{
    const MergeReader *self = (MergeReader *)base;

    return self->origin->newer->locate(self->rows, batch, row);
}

static void free_origin(Origin *origin)
{
    MergeOrigin *self = (MergeOrigin *)origin;

    origin_free(self->newer);
    origin_free(self->older);
    json_decref(self->older_request);
    g_clear_pointer(&self->key, g_array_unref);
    schema_free(self->key_schema);
    key_set_free(self->keys);
    g_free(self);
}

Origin *merge_origin_open(const Resources *resources, const json_t *request, const Cancel *cancel,
                          GError **error)
{
    MergeOrigin *self = g_new(MergeOrigin, 1);
    g_autoptr(Origin) origin = &self->origin;

    *self = (MergeOrigin){
        .origin = {.describe = describe,
                   .split = split,
                   .read = read_range,
                   .locate = locate,
                   .free = free_origin},
        .store = resources_store(
            resources,
            json_get_string(request, "source_store", json_get_string(request, "store", NULL)),
            NULL),
        .older_request = json_copy((json_t *)request),
        .keys = key_set_new(KEY_SET_MEMORY_KEYS),
    };
    json_object_set(self->older_request, "source", json_object_get(request, "merge_onto"));
    if (!(self->newer = files_origin_open(resources, request, cancel, error)) ||
        !(self->older = files_origin_open(resources, self->older_request, cancel, error)))
        return NULL;
    origin->tables = self->newer->tables;
    origin->warnings = self->newer->warnings;
    return g_steal_pointer(&origin);
}

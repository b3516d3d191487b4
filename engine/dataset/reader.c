#include "engine/dataset/reader.h"

#include "core/convert.h"

/* A format's reader, with the columns of the file's path among its own. */
typedef struct {
    BatchReader base;
    OpenFile *file;
    Schema *schema;
    BatchReader *own_reader;
    Batch *own;         /* what that reads into; NULL if it has all the columns */
    size_t *own_places; /* the index here of each of its columns */
    size_t *indexes;    /* in the file's schema, of each column here */
} FileReader;

bool read_some_columns(BatchReader *reader, Batch *own, const size_t *places, Batch *batch,
                       GError **error)
{
    batch_clear(own);
    if (own->row_limit < batch->row_limit)
        batch_reserve(own, batch->row_limit);
    own->row_limit = batch->row_limit;
    for (size_t i = 0; i < own->schema->count; i++)
        own->losses[i] = batch->losses[places[i]];
    if (!reader->read(reader, own, error))
        return false;
    for (size_t i = 0; i < own->faults->len; i++) {
        Fault *fault = &g_array_index(own->faults, Fault, i);

        if (fault->column >= 0)
            fault->column = (gssize)places[fault->column];
        g_array_append_vals(batch->faults, fault, 1);
        *fault = (Fault){0};
    }
    for (size_t i = 0; i < own->schema->count; i++) {
        Column *column = &batch->columns[places[i]];

        batch->losses[places[i]] = own->losses[i];
        if (type_equal(column->type, own->columns[i].type))
            column_swap_values(column, &own->columns[i]);
        else
            column_convert(column, &own->columns[i], true);
    }
    batch->rows = own->rows;
    memcpy(batch->positions, own->positions, own->rows * sizeof *own->positions);
    return true;
}

static bool read_batch(BatchReader *base, Batch *batch, GError **error)
{
    FileReader *reader = (FileReader *)base;
    const OpenFile *file = reader->file;
    size_t own_columns = file->base.own_columns;

    if (reader->own
            ? !read_some_columns(reader->own_reader, reader->own, reader->own_places, batch, error)
            : !reader->own_reader->read(reader->own_reader, batch, error))
        return fail_within(error, "cannot read %s: ", file->base.path);
    for (size_t i = 0; i < reader->schema->count; i++)
        for (size_t row = 0; reader->indexes[i] >= own_columns && row < batch->rows; row++)
            column_append_from(&batch->columns[i],
                               &file->partition_values->columns[reader->indexes[i] - own_columns],
                               0);
    return true;
}

static void reader_free(BatchReader *base)
{
    FileReader *reader = (FileReader *)base;

    batch_free(reader->own);
    batch_reader_free(reader->own_reader);
    schema_free(reader->schema);
    data_file_unref(&reader->file->base);
    g_free(reader->own_places);
    g_free(reader->indexes);
    g_free(reader);
}

BatchReader *data_file_read(DataFile *file, size_t split, const ColumnPick *picks, size_t count,
                            GError **error)
{
    count = picks ? count : file->schema->count;

    FileReader *reader = g_new(FileReader, 1);
    g_autoptr(BatchReader) base = &reader->base;
    g_autofree ColumnPick *own_picks = g_new(ColumnPick, count + 1);
    size_t own_count = 0;

    *reader = (FileReader){.file = (OpenFile *)data_file_ref(file),
                           .schema = schema_new(file->schema->name),
                           .own_places = g_new(size_t, count + 1),
                           .indexes = g_new(size_t, count + 1)};
    *base = (BatchReader){reader->schema, read_batch, reader_free};
    for (size_t i = 0; i < count; i++) {
        ColumnPick pick = picks ? picks[i] : (ColumnPick){i, file->schema->fields[i].type};

        schema_add_copy(reader->schema, &file->schema->fields[pick.index]);
        reader->indexes[i] = pick.index;
        if (pick.index < file->own_columns) {
            reader->own_places[own_count] = i;
            own_picks[own_count++] = pick;
        }
    }
    reader->own_reader =
        file->format->open_reader(reader->file->layout, split, own_picks, own_count, error);
    if (!reader->own_reader) {
        g_prefix_error(error, "cannot read %s: ", file->path);
        return NULL;
    }
    if (reader->file->lobs)
        reader->own_reader = lob_input_new(reader->own_reader, reader->file->lobs);
    for (size_t i = 0; i < own_count; i++)
        reader->schema->fields[reader->own_places[i]].type =
            reader->own_reader->schema->fields[i].type;
    if (own_count < count)
        reader->own = batch_new(reader->own_reader->schema);
    return g_steal_pointer(&base);
}

char *data_file_place(const DataFile *file, int64_t position)
{
    g_autofree char *place = file->format->locate(((const OpenFile *)file)->layout, position);
    return g_strdup_printf("%s, %s", file->path, place);
}

/* A batch of references may stand for gigabytes, so it is held back and handed on in parts. */
#include "engine/dataset/lob_input.h"

#include "core/value_parse.h"
#include "formats/lob/lob_file.h"

typedef struct {
    BatchReader reader;
    BatchReader *rows;
    const DatasetFiles *files;
    Batch *held; /* made when first needed */
    size_t next_row;
    GHashTable *listed;  /* the set of each DatasetEntry that was read */
    InputFile *unlisted; /* the last that was read of the files which no manifest lists */
} LobInput;

static bool has_reference(const Batch *batch)
{
    for (size_t i = 0; i < batch->schema->count; i++) {
        const Column *column = &batch->columns[i];

        for (size_t row = 0; can_hold_lob_reference(column->type) && row < batch->rows; row++)
            if (is_lob_reference(column_bytes(column, row)))
                return true;
    }
    return false;
}

static void hold(LobInput *input, Batch *batch)
{
    Batch *held = input->held = input->held ? input->held : batch_new(input->rows->schema);
    GArray *faults = batch->faults;

    batch_clear(held);
    batch_reserve(held, batch->row_limit);
    for (size_t i = 0; i < batch->schema->count; i++)
        column_swap_values(&batch->columns[i], &held->columns[i]);
    memcpy(held->positions, batch->positions, batch->rows * sizeof *batch->positions);
    held->rows = batch->rows;
    batch->faults = held->faults;
    held->faults = faults;
    batch->rows = input->next_row = 0;
}

static InputFile *open_file(LobInput *input, const char *path, GError **error)
{
    const DatasetFiles *files = input->files;
    DatasetEntry *entry = g_hash_table_lookup(files->lobs, path);
    FileInfo info;

    if (entry) {
        g_hash_table_add(input->listed, entry);
        return entry->input;
    }
    if (input->unlisted && g_str_equal(path, input->unlisted->path))
        return input->unlisted;
    if (!store_stat(files->store, path, &info, error))
        return NULL;
    input_file_free(input->unlisted);
    return input->unlisted = store_input(files->store, path, info.bytes, files->cancel);
}

static bool append_value(LobInput *input, Slice text, Column *column, GError **error)
{
    LobReference reference;

    lob_reference_scan(text, &reference);

    g_autofree char *relative =
        g_strdup_printf(LOB_DIRECTORY "/%.*s", (int)reference.name.size, reference.name.data);
    g_autofree char *path = store_join(input->files->root, relative);
    InputFile *file = open_file(input, path, error);
    if (!file || !lob_file_read(file, reference, column->bytes, error))
        return fail_within(error, "a row refers to a large value in %s: ", path);
    column_end_bytes(column);
    return column->type.kind == TYPE_BINARY ||
           text_is_utf8(column_bytes(column, column->count - 1)) ||
           fail(error, LADLE_ERROR_DATA, "a row refers to text in %s that is not UTF-8", path);
}

static void hand_on_faults(const LobInput *input, Batch *batch)
{
    for (guint i = 0; i < input->held->faults->len; i++) {
        Fault *fault = &g_array_index(input->held->faults, Fault, i);

        if (fault->row == input->next_row) {
            fault->row = batch->rows;
            g_array_append_vals(batch->faults, fault, 1);
            *fault = (Fault){.row = SIZE_MAX};
        }
    }
}

static bool hand_on(LobInput *input, Batch *batch, GError **error)
{
    const Batch *held = input->held;

    for (size_t bytes = 0; input->next_row < held->rows && batch_has_room(batch, bytes);) {
        size_t row = input->next_row;

        bytes = 0;
        for (size_t i = 0; i < batch->schema->count; i++) {
            const Column *from = &held->columns[i];
            Column *to = &batch->columns[i];

            if (!can_hold_lob_reference(from->type) || !is_lob_reference(column_bytes(from, row)))
                column_append_from(to, from, row);
            else if (!append_value(input, column_bytes(from, row), to, error))
                return false;
            bytes += to->bytes ? to->bytes->len : 0;
        }
        hand_on_faults(input, batch);
        batch->positions[batch->rows++] = held->positions[input->next_row++];
    }
    return true;
}

static bool check_listed(const LobInput *input, GError **error)
{
    GHashTableIter iterator;

    g_hash_table_iter_init(&iterator, input->listed);
    for (void *entry; g_hash_table_iter_next(&iterator, &entry, NULL);)
        if (!dataset_files_check(input->files, entry, error))
            return false;
    return true;
}

static bool input_read(BatchReader *base, Batch *batch, GError **error)
{
    LobInput *input = (LobInput *)base;

    if (!input->held || input->next_row == input->held->rows) {
        if (!input->rows->read(input->rows, batch, error))
            return false;
        if (batch->rows == 0)
            return check_listed(input, error);
        if (!has_reference(batch))
            return true;
        hold(input, batch);
    }
    return hand_on(input, batch, error);
}

static void input_free(BatchReader *base)
{
    LobInput *input = (LobInput *)base;

    batch_free(input->held);
    batch_reader_free(input->rows);
    input_file_free(input->unlisted);
    g_hash_table_unref(input->listed);
    g_free(input);
}

BatchReader *lob_input_new(BatchReader *rows, const DatasetFiles *files)
{
    LobInput *input = g_new(LobInput, 1);

    *input = (LobInput){.reader = {rows->schema, input_read, input_free},
                        .rows = rows,
                        .files = files,
                        .listed = g_hash_table_new(NULL, NULL)};
    return &input->reader;
}

#include "engine/hbase/writer.h"

#include "clients/hbase/scanner.h"
#include "engine/hbase/cells.h"

#define PUT_BYTES (1 << 20)
/* HBase warns of batches of more than 5,000 rows, and can be set to refuse them. */
#define PUT_ROWS 4000

typedef struct {
    BatchWriter base;
    HbaseOutlet *outlet;
    const Cancel *cancel;
    int64_t *bytes;
    Cells cells;

    GString *put; /* the rows that are not sent yet */
    size_t put_rows;
    /* From the keys of some of those: */
    GHashTable *with_nulls; /* to a flag for each column that is NULL */
    GHashTable *owners;     /* to the value, as GBytes, of each column that says whose the key is */

    Batch *keys;
    uint32_t lot;
    bool finished;
} Writer;

static GBytes *copy_bytes(ProtobufCBinaryData bytes)
{
    return g_bytes_new(bytes.data, bytes.len);
}

typedef bool (*RowVisitor)(Writer *writer, const Hbase__Row *row, const void *noted,
                           GError **error);

/* Shows `visit` each row that HBase has of those in `noted`, and counts them. */
static gssize visit_stored(Writer *writer, GHashTable *noted, RowVisitor visit, GError **error)
{
    g_autoptr(GList) keys = g_hash_table_get_keys(noted);
    g_autoptr(HbaseScanner) scanner =
        keys ? hbase_scan_keys(writer->outlet->family, keys, writer->cancel) : NULL;
    const Hbase__Row *row;
    gssize count = 0;

    for (; scanner; count++) {
        if (!hbase_scanner_next(scanner, &row, error))
            return -1;
        if (!row)
            break;

        const void *note = hbase_index_find(noted, row->key);
        if (note && !visit(writer, row, note, error))
            return -1;
    }
    return count;
}

static bool check_owner(Writer *writer, const Hbase__Row *row, const void *noted, GError **error)
{
    const GPtrArray *values = noted;

    for (size_t i = 0; i < row->n_cells; i++) {
        gssize column = hbase_outlet_column(writer->outlet, row->cells[i]);
        g_autoptr(GBytes) stored = copy_bytes(row->cells[i]->value);

        if (column >= 0 && values->pdata[column] && !g_bytes_equal(stored, values->pdata[column]))
            return fail(error, LADLE_ERROR_DATA,
                        "the row key \"%.*s\" belongs to another row, whose \"%s\" differs. Name "
                        "columns that are unique in \"hbase.row_key\"; or if that row has gone, "
                        "load the whole table once with \"mode\":\"replace\"",
                        (int)row->key.len, row->key.data,
                        writer->outlet->written->fields[column].name);
    }
    return true;
}

static bool delete_nulls(Writer *writer, const Hbase__Row *row, const void *noted, GError **error)
{
    const bool *is_null = noted;

    for (size_t i = 0; i < row->n_cells; i++) {
        gssize column = hbase_outlet_column(writer->outlet, row->cells[i]);

        if (column < 0 || !is_null[column])
            continue;
        if (!hbase_delete(writer->outlet->family, hbase_slice(row->key), row->cells[i],
                          writer->cancel, error))
            return false;
    }
    return true;
}

/* The gateway deletes one row at a time, so it is quicker to look which cells are there. */
static bool delete_stale_cells(Writer *writer, GError **error)
{
    gssize found = visit_stored(writer, writer->with_nulls, delete_nulls, error);

    return found >= 0 && (found == g_hash_table_size(writer->with_nulls) ||
                          fail(error, LADLE_ERROR_UNAVAILABLE,
                               "HBase does not show rows that were just written"));
}

static bool send_waiting(Writer *writer, GError **error)
{
    if (writer->put_rows == 0)
        return true;
    if (visit_stored(writer, writer->owners, check_owner, error) < 0 ||
        !hbase_put(writer->outlet->family, writer->put, writer->cancel, error) ||
        !delete_stale_cells(writer, error))
        return false;
    *writer->bytes += (int64_t)writer->put->len;
    writer->put->len = writer->put_rows = 0;
    g_hash_table_remove_all(writer->with_nulls);
    g_hash_table_remove_all(writer->owners);
    return true;
}

static void note_for_checks(Writer *writer, const Batch *batch, size_t row)
{
    const Cells *cells = &writer->cells;
    const HbaseOutlet *outlet = writer->outlet;
    size_t count = outlet->column_count;

    if (cells->has_null) {
        bool *is_null = g_new(bool, count);

        for (size_t i = 0; i < count; i++)
            is_null[i] = !batch->columns[i].valid[row];
        hbase_index_add(writer->with_nulls, cells->row.key, is_null);
    }
    if ((cells->blurred || outlet->names_owner) && !outlet->replaces && !outlet->reloads) {
        GPtrArray *values = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

        for (size_t i = 0; i < count; i++) {
            bool tells =
                outlet->in_key[i] ? cells->blurred : outlet->names_owner && outlet->names_owner[i];

            g_ptr_array_add(values, tells ? copy_bytes(cells->cells[i].value) : NULL);
        }
        hbase_index_add(writer->owners, cells->row.key, values);
    }
}

static bool put_row(Writer *writer, const Batch *batch, size_t row, GError **error)
{
    const Hbase__Row *cells = &writer->cells.row;

    hbase_rows_append(writer->put, cells);
    if (writer->outlet->keys) {
        column_append_bytes(writer->keys->columns, cells->key.data, cells->key.len);
        writer->keys->rows++;
    }
    if (!writer->outlet->was_empty)
        note_for_checks(writer, batch, row);
    return (++writer->put_rows < PUT_ROWS && writer->put->len < PUT_BYTES) ||
           send_waiting(writer, error);
}

static bool is_change(const Writer *writer, const Batch *batch, size_t row, const char *operation)
{
    return writer->outlet->refresh &&
           slice_equal(column_bytes(&batch->columns[writer->outlet->column_count], row),
                       slice_of(operation));
}

static bool write_row(Writer *writer, const Batch *batch, size_t row, GError **error)
{
    HbaseOutlet *outlet = writer->outlet;

    if (is_change(writer, batch, row, "truncate")) {
        outlet->reloads = true;
        return true;
    }
    if (!cells_fill(&writer->cells, batch, row))
        return true;
    if (!is_change(writer, batch, row, "delete"))
        return put_row(writer, batch, row, error);
    return hbase_delete(outlet->family, hbase_slice(writer->cells.row.key), NULL, writer->cancel,
                        error);
}

static bool write_batch(BatchWriter *base, Batch *batch, GError **error)
{
    Writer *writer = (Writer *)base;
    KeySet *keys = writer->outlet->keys;

    batch_clear(writer->keys);
    batch_reserve(writer->keys, batch->rows);
    for (size_t row = 0; row < batch->rows; row++)
        if (!write_row(writer, batch, row, error))
            return false;
    return !keys || key_set_add(keys, writer->keys, writer->lot, error);
}

static bool finish(BatchWriter *base, GError **error)
{
    Writer *writer = (Writer *)base;

    return writer->finished = send_waiting(writer, error);
}

static void writer_free(BatchWriter *base)
{
    Writer *writer = (Writer *)base;

    if (!writer->finished && writer->outlet->keys)
        key_set_withdraw(writer->outlet->keys, writer->lot);
    cells_clear(&writer->cells);
    g_string_free(writer->put, TRUE);
    g_hash_table_unref(writer->with_nulls);
    g_hash_table_unref(writer->owners);
    batch_free(writer->keys);
    g_free(writer);
}

BatchWriter *hbase_writer_new(Outlet *outlet, int64_t *bytes, const Cancel *cancel)
{
    HbaseOutlet *own = (HbaseOutlet *)outlet;
    Writer *writer = g_new(Writer, 1);

    *writer = (Writer){
        .base = {own->written, true, write_batch, finish, writer_free},
        .outlet = own,
        .cancel = cancel,
        .bytes = bytes,
        .put = g_string_new(NULL),
        .with_nulls = hbase_index_new(g_free),
        .owners = hbase_index_new((GDestroyNotify)g_ptr_array_unref),
        .keys = batch_new(own->key_schema),
        .lot = ++own->lots,
    };
    cells_init(&writer->cells, own);
    return &writer->base;
}

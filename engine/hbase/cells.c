#include "engine/hbase/cells.h"

#include "formats/text/java_text.h"

#define KEY_FIX "Name other columns in \"hbase.row_key\", or leave the row out with \"where\"."

void cells_init(Cells *cells, const HbaseOutlet *outlet)
{
    size_t count = outlet->column_count;

    *cells = (Cells){
        .row = HBASE__ROW__INIT,
        .outlet = outlet,
        .adds_key =
            json_get_boolean(json_object_get(outlet->request, "hbase"), "add_row_key", false),
        .cells = g_new(Hbase__Cell, count + 1),
        .key = g_string_new(NULL),
        .text = g_string_new(NULL),
    };
    cells->row.cells = g_new(Hbase__Cell *, count + 1);
    for (size_t i = 0; i < count; i++) {
        hbase__cell__init(&cells->cells[i]);
        cells->cells[i].column = hbase_bytes(slice_of(outlet->cell_names->pdata[i]));
    }
    hbase__cell__init(&cells->cells[count]);
    cells->cells[count].column = hbase_bytes(slice_of(outlet->mark ?: ""));
    cells->cells[count].value = hbase_bytes(slice_of(""));
}

void cells_clear(Cells *cells)
{
    g_free(cells->row.cells);
    g_free(cells->cells);
    g_string_free(cells->key, TRUE);
    g_string_free(cells->text, TRUE);
}

/* The buffer may move as it grows, so values first get only their lengths. */
static void spell_values(Cells *cells, const Batch *batch, size_t row)
{
    size_t count = cells->outlet->column_count;
    GString *text = cells->text;

    text->len = 0;
    for (size_t i = 0; i < count; i++) {
        const Column *column = &batch->columns[i];
        size_t before = text->len;

        if (column->valid[row] && column->type.kind == TYPE_BINARY)
            java_append_bytes(text, column_bytes(column, row));
        else if (column->valid[row] && column->type.kind != TYPE_STRING)
            bytes_commit(text, java_put_value(bytes_reserve(text, TEXT_PUT_BYTES), column, row));
        cells->cells[i].value.len = text->len - before;
    }

    char *next = text->str;
    for (size_t i = 0; i < count; i++) {
        ProtobufCBinaryData *value = &cells->cells[i].value;

        value->data = (uint8_t *)next;
        next += value->len;
        if (batch->columns[i].type.kind == TYPE_STRING)
            *value = hbase_bytes(column_bytes(&batch->columns[i], row));
    }
}

static bool join_key(Cells *cells, const Batch *batch, size_t row)
{
    const GArray *key = cells->outlet->key;
    const Column *column = NULL;

    cells->key->len = 0;
    cells->blurred = false;
    for (guint i = 0; i < key->len; i++) {
        size_t index = g_array_index(key, size_t, i);
        Slice part = hbase_slice(cells->cells[index].value);

        column = &batch->columns[index];
        if (!column->valid[row]) {
            column_add_fault(column, row, slice_of("NULL"), "which a row key cannot hold", KEY_FIX);
            return false;
        }
        cells->blurred |=
            cells->outlet->keys_can_blur && memchr(part.data, ROW_KEY_SEPARATOR, part.size);
        bytes_append(cells->key, &(char){ROW_KEY_SEPARATOR}, i > 0);
        bytes_append(cells->key, part.data, part.size);
    }

    Slice joined = {cells->key->str, cells->key->len};
    cells->row.key = hbase_bytes(joined);
    if (joined.size > 0 && joined.size <= HBASE_MAX_KEY_BYTES)
        return true;
    column_add_fault(column, row, joined, "but a row key has 1 to 32767 bytes", KEY_FIX);
    return false;
}

static void add_cells(Cells *cells, const Batch *batch, size_t row, bool of_key)
{
    for (size_t i = 0; i < cells->outlet->column_count; i++) {
        if (!batch->columns[i].valid[row])
            cells->has_null = true;
        else if (cells->outlet->in_key[i] == of_key)
            cells->row.cells[cells->row.n_cells++] = &cells->cells[i];
    }
}

bool cells_fill(Cells *cells, const Batch *batch, size_t row)
{
    spell_values(cells, batch, row);
    if (!join_key(cells, batch, row))
        return false;
    cells->row.n_cells = 0;
    cells->has_null = false;
    add_cells(cells, batch, row, false);
    /* HBase has no row without a cell, and a blurred key cannot be taken apart again. */
    if (cells->adds_key || cells->blurred || cells->row.n_cells == 0)
        add_cells(cells, batch, row, true);
    if (cells->outlet->mark)
        cells->row.cells[cells->row.n_cells++] = &cells->cells[cells->outlet->column_count];
    return true;
}

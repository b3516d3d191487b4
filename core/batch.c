#include "core/batch.h"

#define MAX_ROWS 2000
#define MIN_ROWS 20
/* With fewer rows, the work for each column outweighs that for its values. */
#define WIDE_ROWS 100
#define WIDE_BYTES (1024 * 1024)
#define SHOWN_VALUE_BYTES 80

static const size_t slot_sizes[] = {
    [STORAGE_INTEGER] = sizeof(int64_t), [STORAGE_FLOAT] = sizeof(float),
    [STORAGE_DOUBLE] = sizeof(double),   [STORAGE_DECIMAL] = sizeof(int128),
    [STORAGE_BYTES] = sizeof(size_t),    [STORAGE_LIST] = sizeof(size_t),
};

Storage type_storage(Type type)
{
    if (type.list)
        return STORAGE_LIST;
    switch (type.kind) {
    case TYPE_FLOAT:
        return STORAGE_FLOAT;
    case TYPE_DOUBLE:
        return STORAGE_DOUBLE;
    case TYPE_DECIMAL:
        return STORAGE_DECIMAL;
    case TYPE_STRING:
    case TYPE_BINARY:
        return STORAGE_BYTES;
    default:
        return STORAGE_INTEGER;
    }
}

void column_reserve(Column *column, size_t count)
{
    if (column->capacity - column->count >= count)
        return;
    column->capacity = MAX(column->count + count, 2 * column->capacity);
    column->valid = g_realloc(column->valid, column->capacity);
    column->integers =
        g_realloc_n(column->integers, column->capacity + 1, slot_sizes[column->storage]);
}

static void column_init(Column *column, Batch *batch, size_t index, Type type)
{
    *column = (Column){.batch = batch, .index = index, .type = type, .storage = type_storage(type)};
    column_reserve(column, batch->row_limit);
    if (column->storage == STORAGE_BYTES) {
        column->bytes = g_string_sized_new(2 * BYTES_SLACK);
        column->offsets[0] = 0;
    } else if (column->storage == STORAGE_LIST) {
        column->elements = g_new(Column, 1);
        column_init(column->elements, batch, index, type_element(type));
        column->offsets[0] = 0;
    }
}

static void column_release(Column *column)
{
    if (column->elements)
        column_release(column->elements);
    if (column->bytes)
        g_string_free(column->bytes, TRUE);
    g_free(column->elements);
    g_free(column->integers);
    g_free(column->valid);
}

Column *column_new(Batch *batch, size_t index, Type type)
{
    Column *column = g_new(Column, 1);

    column_init(column, batch, index, type);
    return column;
}

void column_free(Column *column)
{
    if (column)
        column_release(column);
    g_free(column);
}

static void column_assign(Column *column, Column values)
{
    values.batch = column->batch;
    values.index = column->index;
    *column = values;
    if (column->elements) {
        column->elements->batch = column->batch;
        column->elements->index = column->index;
    }
}

void column_swap_values(Column *a, Column *b)
{
    Column values_of_a = *a;

    column_assign(a, *b);
    column_assign(b, values_of_a);
}

void column_truncate(Column *column, size_t count)
{
    column->count = count;
    if (count == 0)
        column->has_special = false;
    if (column->bytes)
        column->bytes->len = column->offsets[count];
    if (column->elements)
        column_truncate(column->elements, column->offsets[count]);
}

void column_append_from(Column *column, const Column *from, size_t row)
{
    if (!from->valid[row]) {
        column_append_null(column);
        return;
    }
    column->has_special |= from->has_special;
    switch (column->storage) {
    case STORAGE_INTEGER:
    case STORAGE_DOUBLE:
        column_append_integer(column, from->integers[row]);
        break;
    case STORAGE_FLOAT:
        column_append_float(column, from->floats[row]);
        break;
    case STORAGE_DECIMAL:
        column_append_decimal(column, from->decimals[row]);
        break;
    case STORAGE_BYTES:
        column_append_bytes(column, column_bytes(from, row).data, column_bytes(from, row).size);
        break;
    case STORAGE_LIST:
        for (size_t i = from->offsets[row]; i < from->offsets[row + 1]; i++)
            column_append_from(column->elements, from->elements, i);
        column_end_list(column);
        break;
    }
}

static void fault_release(void *item)
{
    Fault *fault = item;

    g_free(fault->value);
    g_free(fault->reason);
    g_free(fault->fix);
}

Batch *batch_new(const Schema *schema)
{
    Batch *batch = g_new0(Batch, 1);
    size_t row_bytes = sizeof *batch->positions;

    for (size_t i = 0; i < schema->count; i++)
        row_bytes += 1 + slot_sizes[type_storage(schema->fields[i].type)];

    batch->schema = schema;
    batch->row_limit = CLAMP(BATCH_BYTES / row_bytes,
                             CLAMP(WIDE_BYTES / row_bytes, MIN_ROWS, WIDE_ROWS), MAX_ROWS);
    batch->byte_limit = MAX(BATCH_BYTES, batch->row_limit * row_bytes);
    batch->positions = g_new0(int64_t, batch->row_limit);
    batch->columns = g_new(Column, schema->count);
    batch->losses = g_new0(Loss, schema->count);
    batch->faults = g_array_new(FALSE, FALSE, sizeof(Fault));
    g_array_set_clear_func(batch->faults, fault_release);
    for (size_t i = 0; i < schema->count; i++)
        column_init(&batch->columns[i], batch, i, schema->fields[i].type);
    return batch;
}

void batch_free(Batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < batch->schema->count; i++)
        column_release(&batch->columns[i]);
    g_array_unref(batch->faults);
    g_free(batch->losses);
    g_free(batch->columns);
    g_free(batch->positions);
    g_free(batch);
}

void batch_reserve(Batch *batch, size_t rows)
{
    batch->row_limit = MAX(batch->row_limit, rows);
    batch->positions = g_renew(int64_t, batch->positions, batch->row_limit);
    for (size_t i = 0; i < batch->schema->count; i++)
        column_reserve(&batch->columns[i], batch->row_limit - batch->columns[i].count);
}

void batch_clear(Batch *batch)
{
    for (size_t i = 0; i < batch->schema->count; i++)
        column_truncate(&batch->columns[i], 0);
    g_array_set_size(batch->faults, 0);
    batch->rows = 0;
}

void batch_append_row(Batch *batch, const Batch *from, size_t row)
{
    for (size_t i = 0; i < batch->schema->count; i++)
        column_append_from(&batch->columns[i], &from->columns[i], row);
    batch->positions[batch->rows++] = from->positions[row];
}

void batch_reject_record(Batch *batch, const char *fix, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    Fault fault = {batch->rows++, -1, NULL, g_strdup_vprintf(format, arguments), g_strdup(fix)};
    va_end(arguments);

    g_array_append_val(batch->faults, fault);
    for (size_t i = 0; i < batch->schema->count; i++)
        if (batch->columns[i].count < batch->rows)
            column_append_null(&batch->columns[i]);
}

/* The start of a value, as valid UTF-8 on one line. */
static char *show_value(Slice value)
{
    g_autoptr(GString) shown = g_string_new(NULL);

    for (size_t i = 0; i < MIN(value.size, SHOWN_VALUE_BYTES); i++) {
        if (g_ascii_iscntrl(value.data[i]))
            g_string_append_printf(shown, "\\x%02x", value.data[i]);
        else
            g_string_append_c(shown, value.data[i]);
    }
    if (value.size > SHOWN_VALUE_BYTES)
        g_string_append(shown, "...");
    return g_utf8_make_valid(shown->str, (gssize)shown->len);
}

void column_add_fault(const Column *column, size_t row, Slice value, const char *reason,
                      const char *fix)
{
    Fault fault = {row, (gssize)column->index, show_value(value), g_strdup(reason), g_strdup(fix)};

    g_array_append_val(column->batch->faults, fault);
}

static void report_loss(const Column *column, bool appended, Slice value)
{
    if (column_accept_loss(column))
        return;

    const Column *whole = &column->batch->columns[column->index];
    g_autofree char *reason = g_strdup_printf("which %s cannot hold", type_name(whole->type).text);
    column_add_fault(column, whole->count - (appended && column == whole), value, reason, NULL);
}

void column_report_loss(const Column *column, Slice value)
{
    report_loss(column, false, value);
}

void column_report_last_loss(const Column *column, Slice value)
{
    report_loss(column, true, value);
}

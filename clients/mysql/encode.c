#include "clients/mysql/encode.h"

#include "clients/mysql/encode_limits.h"
#include "core/value_text.h"

/* The three numbers before a staged row, and the parentheses. */
#define ROW_BYTES (3 * TEXT_PUT_BYTES)

typedef struct {
    MyLimits limits;
    const Column *column; /* the batch's, or the amended one */
    bool plain;           /* none of its strings needs an escape */
    bool quoted;
} Slot;

typedef struct {
    RowEncoder encoder;
    bool as_lines, staged;
    int layout;
    int64_t micros_east;
    Slot *slots;
    Batch *amended;
    GByteArray *left_out; /* per row */
} Encoder;

static bool is_plain(const GString *bytes)
{
    for (const char *special = "\\\t\n'"; *special; special++)
        if (memchr(bytes->str, *special, bytes->len))
            return false;
    return true;
}

static char *put_escaped(char *out, Slice text)
{
    static const char escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\''] = '\''};

    for (size_t i = 0; i < text.size; i++) {
        char escape = escapes[(uint8_t)text.data[i]];

        if (G_UNLIKELY(escape))
            *out++ = '\\';
        *out++ = escape ?: text.data[i];
    }
    return out;
}

static inline char *put_value(const Encoder *encoder, char *out, const Slot *slot, size_t row)
{
    const Column *column = slot->column;

    switch (column->type.kind) {
    case TYPE_BINARY:
        return encoder->as_lines ? put_escaped(out, column_bytes(column, row))
                                 : text_put_hex(out, column_bytes(column, row));
    case TYPE_STRING:
        return slot->plain ? bytes_copy_padded(out, column_bytes(column, row).data,
                                               column_bytes(column, row).size)
                           : put_escaped(out, column_bytes(column, row));
    case TYPE_BOOLEAN:
        return text_put_integer(out, column->integers[row]);
    case TYPE_INT16:
        /* A single zero is the year 2000. */
        return slot->limits.type.kind == MY_YEAR && column->integers[row] == 0
                   ? stpcpy(out, "0000")
                   : text_put_integer(out, column->integers[row]);
    case TYPE_FLOAT:
        /* The server reads a double, and a second rounding could miss the float. */
        return text_put_double(out, column->floats[row]);
    case TYPE_TIMESTAMPTZ:
        return text_put_timestamp(out,
                                  column->integers[row] + (is_zero_date(column->integers[row])
                                                               ? 0
                                                               : encoder->micros_east),
                                  false);
    default:
        return text_put_value(out, column, row);
    }
}

static char *put_line(const Encoder *encoder, char *out, size_t row)
{
    for (size_t i = 0; i < encoder->encoder.schema->count; i++) {
        const Slot *slot = &encoder->slots[i];

        out =
            slot->column->valid[row] ? put_value(encoder, out, slot, row) : mempcpy(out, "\\N", 2);
        *out++ = '\t';
    }
    out[-1] = '\n';
    return out;
}

static char *put_tuple(const Encoder *encoder, char *out, size_t row)
{
    for (size_t i = 0; i < encoder->encoder.schema->count; i++) {
        const Slot *slot = &encoder->slots[i];

        if (!slot->column->valid[row])
            out = stpcpy(out, "NULL");
        else if (slot->quoted)
            out = stpcpy(put_value(encoder,
                                   stpcpy(out, slot->column->type.kind == TYPE_BINARY ? "X'" : "'"),
                                   slot, row),
                         "'");
        else
            out = put_value(encoder, out, slot, row);
        *out++ = ',';
    }
    return stpcpy(out - 1, "),");
}

static char *put_row(const Encoder *encoder, char *out, size_t row, RowOrigin origin)
{
    int64_t own[] = {encoder->layout, origin.part, origin.position};

    if (!encoder->as_lines)
        *out++ = '(';
    for (size_t i = 0; encoder->staged && i < G_N_ELEMENTS(own); i++) {
        out = text_put_integer(out, own[i]);
        *out++ = encoder->as_lines ? '\t' : ',';
    }
    return encoder->as_lines ? put_line(encoder, out, row) : put_tuple(encoder, out, row);
}

static void encode(RowEncoder *base, Batch *batch, int64_t part, Parcel *parcel)
{
    Encoder *encoder = (Encoder *)base;
    size_t room = ROW_BYTES + base->schema->count * (TEXT_PUT_BYTES + strlen("X'',"));
    guint rows = 0;

    g_byte_array_set_size(encoder->left_out, batch->rows);
    memset(encoder->left_out->data, 0, batch->rows);

    size_t string_room = 0;
    for (size_t i = 0; i < base->schema->count; i++) {
        Slot *slot = &encoder->slots[i];

        slot->column = my_limits_vet(&slot->limits, &batch->columns[i],
                                     &encoder->amended->columns[i], encoder->left_out->data);
        if (slot->column->storage == STORAGE_BYTES) {
            slot->plain = is_plain(slot->column->bytes);
            string_room += 2 * slot->column->bytes->len;
        }
    }

    parcel->layout = encoder->layout;
    g_array_set_size(parcel->rows, batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        RowOrigin origin = {part, batch->positions[row]};

        if (encoder->left_out->data[row])
            continue;
        bytes_commit(parcel->data, put_row(encoder, bytes_reserve(parcel->data, room + string_room),
                                           row, origin));
        g_array_index(parcel->rows, ParcelRow, rows++) = (ParcelRow){parcel->data->len, origin};
    }
    g_array_set_size(parcel->rows, rows);
}

static void encoder_free(RowEncoder *base)
{
    Encoder *encoder = (Encoder *)base;

    for (size_t i = 0; i < base->schema->count; i++)
        my_limits_clear(&encoder->slots[i].limits);
    g_free(encoder->slots);
    g_byte_array_unref(encoder->left_out);
    batch_free(encoder->amended);
    schema_free(base->schema);
    g_free(encoder);
}

RowEncoder *my_encoder_new(const MyExport *export, const MyLoadTable *table, const MyLayout *layout)
{
    const size_t *columns = layout->columns;
    size_t count = layout->count;
    Encoder *encoder = g_new(Encoder, 1);

    *encoder = (Encoder){
        .encoder = {schema_new(NULL), encode, encoder_free},
        .as_lines = layout->as_lines,
        .staged = layout->staged,
        .layout = layout->index,
        .micros_east = export->micros_east,
        .slots = g_new(Slot, count),
        .left_out = g_byte_array_new(),
    };
    for (size_t i = 0; i < count; i++) {
        MyLimits limits = my_limits(table, columns[i]);

        /* Where a table has a trigger, MySQL's LOAD DATA gives no warning of that. */
        limits.replaces_null |=
            !table->is_mariadb && layout->as_lines && !layout->staged &&
            table->table.columns->fields[columns[i]].not_null &&
            !my_fact_has(table->facts, columns[i], MY_COLUMN_EXTRA, "auto_increment");
        schema_add_copy(encoder->encoder.schema, &table->table.columns->fields[columns[i]]);
        encoder->slots[i] = (Slot){limits, .quoted = limits.type.kind > MY_BIT};
    }
    encoder->amended = batch_new(encoder->encoder.schema);
    return &encoder->encoder;
}

#include "clients/postgres/encode.h"

#include "clients/postgres/encode_binary.h"
#include "clients/postgres/encode_limits.h"
#include "core/scanner.h"
#include "core/value_parse.h"
#include "core/value_text.h"

typedef struct {
    RowEncoder encoder;
    bool text;
    int binary_layout, text_layout;
    /* Per field. */
    PgType *types;
    Limits *limits;
    const Column **sent; /* the batch's column, or the amended one */

    Batch *amended;  /* for columns in which a value had to change */
    Schema *natives; /* differs from the encoder's where an array comes as text */
    Batch *parsed;   /* of `natives` */
    Batch *checked;
    GByteArray *left_out; /* per row */
    GString *scratch;
} Encoder;

/* An array may come as the server's text, which alone can have several dimensions. */
static Type taken_type(Type native, Type offered)
{
    if (native.list && offered.kind == TYPE_STRING && !offered.list)
        return (Type){.kind = TYPE_STRING,
                      .dates_as_text = native.dates_as_text,
                      .instants_as_text = native.instants_as_text};
    return native;
}

PgForm pg_copy_form(const PgLoadTable *table, const size_t *columns, const Type *offered,
                    size_t count)
{
    PgForm form = PG_FORM_BINARY;

    for (size_t i = 0; i < count; i++) {
        const PgType *type = &table->types[columns[i]];
        Type taken = taken_type(table->table.columns->fields[columns[i]].type, offered[i]);

        if (type->wire == PG_WIRE_NONE)
            return PG_FORM_TEXT;
        if (type->element_oid && !taken.list)
            form = PG_FORM_EITHER;
    }
    return form;
}

/* The elements of "{{1,2},{3,4}}" or "[0:1]={1,2}" in one pair of braces; false for other text. */
static bool flatten_array(Slice text, GString *flat)
{
    Scanner scanner = scanner_trimmed(text);
    const char *equals = memchr(scanner.next, '=', scanner_left(&scanner));
    bool quoted = false;

    if (equals && scan_char(&scanner, '['))
        scanner.next = equals + 1;
    if (!scan_char(&scanner, '{'))
        return false;
    g_string_assign(flat, "{");
    for (const char *next = scanner.next; next < scanner.end; next++) {
        if (*next == '\\' && next + 1 < scanner.end)
            g_string_append_c(flat, *next++);
        else if (*next == '"')
            quoted = !quoted;
        else if (!quoted && (*next == '{' || *next == '}'))
            continue;
        g_string_append_c(flat, *next);
    }
    g_string_append_c(flat, '}');
    return true;
}

/* A list in the server's text. Few types have a delimiter other than the comma; box does. */
static void append_list_text(GString *out, const Column *column, size_t row, char delimiter)
{
    size_t start = out->len;
    bool quoted = false;

    value_append_text(out, column, row);
    for (size_t i = start; delimiter != ',' && i < out->len; i++) {
        if (out->str[i] == '\\')
            i++;
        else if (out->str[i] == '"')
            quoted = !quoted;
        else if (out->str[i] == ',' && !quoted)
            out->str[i] = delimiter;
    }
}

/* Reads the text as a list, into the field's column of `checked`. */
static Fit check_list_text(Encoder *encoder, size_t field, Slice text)
{
    Column *parsed = &encoder->parsed->columns[field];
    Column *checked = &encoder->checked->columns[field];

    column_truncate(parsed, 0);
    column_truncate(checked, 0);

    Fit fit = value_parse(parsed, text);
    if (fit == FIT_NONE)
        return fit;

    Fit limited = limits_apply(&encoder->limits[field], checked, parsed, 0);
    return MAX(fit, limited);
}

/* Appends an array that came as text: the server's or JSON's. */
static Fit amend_array_text(Encoder *encoder, Column *to, Slice text)
{
    char delimiter = encoder->types[to->index].delimiter;

    /* The server's text of boxes. Ours has commas, and so quotes each box. */
    if (delimiter != ',' && text.size > 1 && text.data[0] == '{' &&
        (text.data[1] == '(' || memchr(text.data, delimiter, text.size))) {
        column_append_bytes(to, text.data, text.size);
        return FIT_EXACT;
    }

    Fit fit = check_list_text(encoder, to->index, text);
    const Column *checked = &encoder->checked->columns[to->index];
    GString *flat = encoder->scratch;

    if (checked->count > 0) {
        append_list_text(to->bytes, checked, 0, delimiter);
        column_end_bytes(to);
    } else if (flatten_array(text, flat) &&
               check_list_text(encoder, to->index, (Slice){flat->str, flat->len}) == FIT_EXACT) {
        column_append_bytes(to, text.data, text.size);
        fit = FIT_EXACT;
    } else {
        column_append_null(to);
    }
    return fit;
}

static bool is_array_text(const Encoder *encoder, const Column *column)
{
    return encoder->natives->fields[column->index].type.list && !column->type.list;
}

/* Reads the arrays that came as text into `parsed`. False unless each is a list that fits. */
static bool parse_arrays(Encoder *encoder, const Batch *batch)
{
    for (size_t i = 0; i < batch->schema->count; i++) {
        const Column *texts = &batch->columns[i];
        Column *lists = &encoder->parsed->columns[i];

        if (!is_array_text(encoder, texts))
            continue;
        column_truncate(lists, 0);
        for (size_t row = 0; row < batch->rows; row++) {
            if (!texts->valid[row])
                column_append_null(lists);
            else if (value_parse(lists, column_bytes(texts, row)) != FIT_EXACT)
                return false;
        }
        if (!limits_hold(&encoder->limits[i], lists))
            return false;
    }
    return true;
}

/* The column to send in place of this one. */
static const Column *vet(Encoder *encoder, const Column *column)
{
    const Limits *limits = &encoder->limits[column->index];
    Column *amended = &encoder->amended->columns[column->index];
    uint8_t *left_out = encoder->left_out->data;

    if (!is_array_text(encoder, column))
        return limits_vet(limits, column, amended, left_out);
    if (!encoder->text)
        return &encoder->parsed->columns[column->index];
    column_truncate(amended, 0);
    for (size_t row = 0; row < column->count; row++) {
        if (!column->valid[row])
            column_append_null(amended);
        else if (amend_array_text(encoder, amended, column_bytes(column, row)) != FIT_EXACT)
            left_out[row] |= !limits_report(limits, column, row);
    }
    return amended;
}

static void append_escaped(GString *data, Slice text)
{
    static const char escapes[256] = {['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    char *out = bytes_reserve(data, 2 * text.size);

    for (size_t i = 0; i < text.size; i++) {
        char escape = escapes[(uint8_t)text.data[i]];

        if (G_UNLIKELY(escape))
            *out++ = '\\';
        *out++ = escape ?: text.data[i];
    }
    bytes_commit(data, out);
}

static void append_text_row(Encoder *encoder, size_t row, GString *data)
{
    size_t count = encoder->encoder.schema->count;

    for (size_t i = 0; i < count; i++) {
        const Column *column = encoder->sent[i];

        if (!column->valid[row]) {
            bytes_append(data, "\\N", 2);
        } else if (column->storage < STORAGE_BYTES) {
            bytes_commit(data, text_put_value(bytes_reserve(data, TEXT_PUT_BYTES), column, row));
        } else if (column->type.kind == TYPE_STRING && !column->type.list) {
            append_escaped(data, column_bytes(column, row));
        } else {
            encoder->scratch->len = 0;
            if (column->elements)
                append_list_text(encoder->scratch, column, row, encoder->types[i].delimiter);
            else
                value_append_text(encoder->scratch, column, row);
            append_escaped(data, (Slice){encoder->scratch->str, encoder->scratch->len});
        }
        bytes_append(data, i + 1 < count ? "\t" : "\n", 1);
    }
}

static void encode(RowEncoder *base, Batch *batch, int64_t part, Parcel *parcel)
{
    Encoder *encoder = (Encoder *)base;
    size_t count = base->schema->count;
    GString *data = parcel->data;
    size_t room = 2 * batch->rows;
    guint rows = 0;

    if (!encoder->text && encoder->text_layout >= 0)
        encoder->text = !parse_arrays(encoder, batch);
    g_byte_array_set_size(encoder->left_out, batch->rows);
    memset(encoder->left_out->data, 0, batch->rows);
    for (size_t i = 0; i < count; i++) {
        encoder->sent[i] = vet(encoder, &batch->columns[i]);
        room += pg_binary_size(encoder->sent[i]);
    }

    bytes_reserve(data, room);
    parcel->layout = encoder->text ? encoder->text_layout : encoder->binary_layout;
    g_array_set_size(parcel->rows, batch->rows);
    for (size_t row = 0; row < batch->rows; row++) {
        if (encoder->left_out->data[row])
            continue;
        if (encoder->text)
            append_text_row(encoder, row, data);
        else
            bytes_commit(data, pg_put_binary_row(data->str + data->len, encoder->sent,
                                                 encoder->types, count, row));
        g_array_index(parcel->rows, ParcelRow, rows++) =
            (ParcelRow){data->len, {part, batch->positions[row]}};
    }
    g_array_set_size(parcel->rows, rows);
}

static void encoder_free(RowEncoder *base)
{
    Encoder *encoder = (Encoder *)base;

    g_string_free(encoder->scratch, TRUE);
    g_byte_array_unref(encoder->left_out);
    batch_free(encoder->checked);
    batch_free(encoder->parsed);
    batch_free(encoder->amended);
    schema_free(encoder->natives);
    schema_free(base->schema);
    g_free(encoder->sent);
    g_free(encoder->limits);
    g_free(encoder->types);
    g_free(encoder);
}

RowEncoder *pg_encoder_new(const PgLoadTable *table, const size_t *columns, const Type *offered,
                           size_t count, int binary_layout, int text_layout)
{
    Encoder *encoder = g_new(Encoder, 1);

    *encoder = (Encoder){
        .encoder = {schema_new(NULL), encode, encoder_free},
        .text = binary_layout < 0,
        .binary_layout = binary_layout,
        .text_layout = text_layout,
        .types = g_new(PgType, count),
        .limits = g_new(Limits, count),
        .sent = g_new(const Column *, count),
        .natives = schema_new(NULL),
        .left_out = g_byte_array_new(),
        .scratch = g_string_new(NULL),
    };
    for (size_t i = 0; i < count; i++) {
        const Field *field = &table->table.columns->fields[columns[i]];

        schema_add_copy(encoder->natives, field);
        schema_add_copy(encoder->encoder.schema, field)->type = taken_type(field->type, offered[i]);
        encoder->types[i] = table->types[columns[i]];
        encoder->limits[i] = pg_limits(table, columns[i]);
    }
    encoder->amended = batch_new(encoder->encoder.schema);
    encoder->parsed = batch_new(encoder->natives);
    encoder->checked = batch_new(encoder->natives);
    return &encoder->encoder;
}

/* Most columns go from the batch straight into the text. One that needs quotes, escapes or checks
 * is first spelled out, for that batch, into fields that can be copied like plain strings. */
#include "formats/text/writer.h"

#include "core/zone.h"
#include "formats/lob/reference.h"
#include "formats/text/java_text.h"
#include "formats/text/output.h"
#include "formats/text/protect.h"

#define LARGE_BYTES (1 << 20)

typedef enum {
    PUT_INTEGER,
    PUT_DECIMAL,
    PUT_DATE,
    PUT_SCALAR,
    PUT_BYTES,
} Put;

typedef struct {
    Put put;
    const Column *values; /* the batch's column, or its fields in `spelled` */
    GString *null;
    bool always_spelled;
} Outlet;

typedef struct {
    BatchWriter writer;
    Dialect dialect;
    Protector protector;
    TextOutput output;
    GTimeZone *zone;
    GIConv trial_converter; /* tells whether the encoding has a value's characters; or NULL */
    Outlet *outlets;
    Schema *strings;
    Batch *spelled; /* of `strings` */
    GString *scratch;
} Writer;

static const Hazard lacks_character = {
    "which has a character that text.encoding lacks",
    "Leave text.encoding out to write UTF-8.",
};
static const Hazard shown_twice = {
    "which the clock of text.time_zone shows twice",
    "Set text.time_zone to UTC.",
};

static int64_t wall_clock(const Writer *writer, const Column *column, size_t row)
{
    int64_t shown;

    return !value_is_special(column, row) &&
                   zone_to_wall_clock(writer->zone, column->integers[row], &shown)
               ? shown
               : column->integers[row];
}

static char *put_scalar(const Writer *writer, char *out, const Column *column, size_t row)
{
    if (writer->dialect.rules == RULES_CSV)
        return text_put_value(out, column, row);
    return column->type.kind == TYPE_TIMESTAMPTZ
               ? java_put_timestamp(out, wall_clock(writer, column, row))
               : java_put_value(out, column, row);
}

static bool is_string(const Column *column)
{
    return column->type.kind == TYPE_STRING && !column->type.list;
}

static void append_edited_string(const Dialect *dialect, Slice value, GString *out)
{
    const char *replacement = dialect->hive_delimiters;

    bytes_append(out, "'",
                 dialect->guard_formulas && value.size > 0 && value.data[0] &&
                     strchr(FORMULA_STARTS, value.data[0]));
    for (const char *c = value.data; c < value.data + value.size; c++) {
        if (replacement && (*c == '\n' || *c == '\r' || *c == HIVE_DELIMITER))
            g_string_append(out, replacement);
        else
            g_string_append_c(out, *c);
    }
}

static void append_base64(GString *out, Slice bytes)
{
    char *end = bytes_reserve(out, (bytes.size / 3 + 2) * 4);
    int state = 0;
    int rest = 0;

    end += g_base64_encode_step((const guchar *)bytes.data, bytes.size, FALSE, end, &state, &rest);
    bytes_commit(out, end + g_base64_encode_close(FALSE, end, &state, &rest));
}

/* The value's text before it is protected, with BYTES_SLACK after it. */
static Slice value_text(Writer *writer, const Column *column, size_t row)
{
    const Dialect *dialect = &writer->dialect;
    GString *text = writer->scratch;

    if (is_string(column) && !dialect->hive_delimiters && !dialect->guard_formulas)
        return column_bytes(column, row);
    text->len = 0;
    if (is_string(column))
        append_edited_string(dialect, column_bytes(column, row), text);
    else if (column->storage == STORAGE_BYTES && !dialect->for_hive &&
             is_lob_reference(column_bytes(column, row)))
        return column_bytes(column, row);
    else if (column->storage == STORAGE_BYTES && dialect->for_hive)
        append_base64(text, column_bytes(column, row));
    else if (column->storage == STORAGE_BYTES && dialect->rules == RULES_TEXT)
        java_append_bytes(text, column_bytes(column, row));
    else if (column->storage == STORAGE_BYTES || column->storage == STORAGE_LIST)
        value_append_text(text, column, row);
    else
        bytes_commit(text, put_scalar(writer, bytes_reserve(text, TEXT_PUT_BYTES), column, row));
    bytes_reserve(text, 0);
    return (Slice){text->str, text->len};
}

static bool can_encode(Writer *writer, Slice text)
{
    if (!writer->trial_converter || padded_is_ascii(text))
        return true;

    g_autofree char *encoded = g_convert_with_iconv(text.data, (gssize)text.size,
                                                    writer->trial_converter, NULL, NULL, NULL);
    return encoded != NULL;
}

static bool shifts_zone(const Writer *writer, Type type)
{
    return writer->zone && type.kind == TYPE_TIMESTAMPTZ && !type.list;
}

static bool is_shown_twice(const Writer *writer, const Column *column, size_t row)
{
    int64_t instant;

    return shifts_zone(writer, column->type) && !value_is_special(column, row) &&
           (!zone_to_instant(writer->zone, wall_clock(writer, column, row), &instant) ||
            instant != column->integers[row]);
}

/* Makes a large text in `scratch` the next field without copying it, if it needs no protection. */
static bool adopt_scratch(Writer *writer, Slice text, Column *fields)
{
    GString *scratch = writer->scratch;

    if (text.size < LARGE_BYTES || text.data != scratch->str || writer->dialect.always_quote ||
        protector_finds_mark(&writer->protector, text))
        return false;
    g_string_prepend_len(scratch, fields->bytes->str, (gssize)fields->bytes->len);
    writer->scratch = fields->bytes;
    fields->bytes = scratch;
    column_end_bytes(fields);
    return true;
}

static void spell_column(Writer *writer, const Column *column, Slice null, Column *fields)
{
    for (size_t row = 0; row < column->count; row++) {
        if (!column->valid[row]) {
            column_append_null(fields);
            continue;
        }

        Slice text = value_text(writer, column, row);
        const Hazard *hazard = &lacks_character;
        if (can_encode(writer, text)) {
            if (adopt_scratch(writer, text, fields))
                continue;
            hazard = protect_value(&writer->protector, text, null, fields->bytes);
            column_end_bytes(fields);
        } else {
            column_append_null(fields);
        }
        /* Sqoop leaves the commas of a reference bare, and the reader knows to expect them. */
        if (hazard && writer->dialect.delimiter == ',' && is_lob_reference(text))
            hazard = NULL;
        if (is_shown_twice(writer, column, row))
            hazard = &shown_twice;
        if (hazard && !column_accept_loss(column))
            column_add_fault(column, row, text, hazard->reason, hazard->fix);
    }
    bytes_release(writer->scratch);
}

static bool strings_are_plain(const Writer *writer, const Column *column, Slice null)
{
    if (protector_finds_mark(&writer->protector, (Slice){column->bytes->str, column->bytes->len}))
        return false;
    for (size_t row = 0; row < column->count; row++)
        if (looks_like_null(&writer->dialect, column_bytes(column, row), null) &&
            column->valid[row])
            return false;
    return true;
}

static Put put_for(const Column *column)
{
    if (column->storage == STORAGE_BYTES)
        return PUT_BYTES;
    if (column->type.kind >= TYPE_INT8 && column->type.kind <= TYPE_INT64)
        return PUT_INTEGER;
    if (column->type.kind == TYPE_DECIMAL)
        return PUT_DECIMAL;
    return column->type.kind == TYPE_DATE ? PUT_DATE : PUT_SCALAR;
}

/* Points the outlet at the batch, and returns the most bytes that its fields can take. */
static size_t connect_outlet(Writer *writer, const Column *column)
{
    Outlet *outlet = &writer->outlets[column->index];
    Slice null = {outlet->null->str, outlet->null->len};

    outlet->values = column;
    if (outlet->always_spelled || (is_string(column) && !strings_are_plain(writer, column, null))) {
        Column *fields = &writer->spelled->columns[column->index];
        spell_column(writer, column, null, fields);
        outlet->values = fields;
    }
    outlet->put = put_for(outlet->values);
    return column->count * (null.size + 2) +
           (outlet->put == PUT_BYTES ? outlet->values->bytes->len : column->count * TEXT_PUT_BYTES);
}

G_ALWAYS_INLINE static inline char *put_field(const Writer *writer, char *out, const Outlet *outlet,
                                              size_t row)
{
    const Column *column = outlet->values;

    if (G_UNLIKELY(!column->valid[row]))
        return bytes_copy_padded(out, outlet->null->str, outlet->null->len);
    if (outlet->put == PUT_BYTES)
        return bytes_copy_padded(out, column_bytes(column, row).data,
                                 column_bytes(column, row).size);
    if (outlet->put == PUT_INTEGER)
        return text_put_integer(out, column->integers[row]);
    if (outlet->put == PUT_DECIMAL)
        return text_put_decimal(out, column->decimals[row], column->type.scale);
    if (outlet->put == PUT_DATE)
        return text_put_date(out, column->integers[row]);
    return put_scalar(writer, out, column, row);
}

/* Writes over the delimiter that follows the record's last field. */
static inline char *end_record(const Dialect *dialect, char *out)
{
    out[-1] = '\r';
    out += dialect->crlf;
    out[-1] = dialect->line_end;
    return out;
}

/* For a batch with large fields, which go to the sink from where they are. */
static bool write_by_field(Writer *writer, const Batch *batch, GError **error)
{
    GString *text = writer->output.text;

    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < batch->schema->count; i++) {
            const Outlet *outlet = &writer->outlets[i];
            Slice field =
                outlet->put == PUT_BYTES ? column_bytes(outlet->values, row) : slice_of("");

            if (field.size < LARGE_BYTES) {
                char *out = bytes_reserve(text, field.size + outlet->null->len + TEXT_PUT_BYTES);
                bytes_commit(text, put_field(writer, out, outlet, row));
            } else if (!text_output_write(&writer->output, field, error)) {
                return false;
            }
            bytes_append(text, &writer->dialect.delimiter, 1);
        }
        bytes_commit(text, end_record(&writer->dialect, bytes_reserve(text, 1)));
    }
    for (size_t i = 0; i < batch->schema->count; i++)
        bytes_release(writer->spelled->columns[i].bytes);
    return text_output_flush(&writer->output, error);
}

static bool writer_write(BatchWriter *base, Batch *batch, GError **error)
{
    Writer *writer = (Writer *)base;
    const Outlet *first = writer->outlets;
    const Outlet *end = first + base->schema->count;
    char delimiter = writer->dialect.delimiter;
    size_t most_bytes = 0;

    batch_clear(writer->spelled);
    for (size_t i = 0; i < base->schema->count; i++)
        most_bytes += connect_outlet(writer, &batch->columns[i]);
    if (most_bytes > 16 * LARGE_BYTES)
        return write_by_field(writer, batch, error);

    char *out = bytes_reserve(writer->output.text, most_bytes);
    for (size_t row = 0; row < batch->rows; row++) {
        for (const Outlet *outlet = first; outlet < end; outlet++) {
            out = put_field(writer, out, outlet, row);
            *out++ = delimiter;
        }
        out = end_record(&writer->dialect, out);
    }
    bytes_commit(writer->output.text, out);
    return text_output_flush(&writer->output, error);
}

static bool writer_finish(BatchWriter *base, GError **error)
{
    return text_output_finish(&((Writer *)base)->output, error);
}

static void writer_free(BatchWriter *base)
{
    Writer *writer = (Writer *)base;

    for (size_t i = 0; i < writer->strings->count; i++)
        g_string_free(writer->outlets[i].null, TRUE);
    if (writer->trial_converter)
        g_iconv_close(writer->trial_converter);
    text_output_close(&writer->output);
    g_clear_pointer(&writer->zone, g_time_zone_unref);
    batch_free(writer->spelled);
    schema_free(writer->strings);
    g_string_free(writer->scratch, TRUE);
    g_free(writer->outlets);
    g_free(writer);
}

/* Whether a number, a date or a boolean could hold a mark, or equal the null marker. */
static bool scalars_need_care(const Dialect *dialect)
{
    static const char *const words[] = {"true",      "false",    "NaN",       "Infinity",
                                        "-Infinity", "infinity", "-infinity", NULL};
    const char marks[] = {dialect->delimiter, dialect->line_end, dialect->quote, dialect->escape};
    const char *null = dialect->null_non_string.data;

    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        if (marks[i] && (g_ascii_isalnum(marks[i]) || strchr("+-.: ", marks[i])))
            return true;
    return strpbrk(null, "0123456789") || g_strv_contains(words, null);
}

static bool is_always_spelled(const Writer *writer, Type type)
{
    const Dialect *dialect = &writer->dialect;

    if (dialect->always_quote || type.list || type.kind == TYPE_BINARY)
        return true;
    if (type.kind == TYPE_STRING)
        return dialect->hive_delimiters || dialect->guard_formulas || dialect->encoding;
    return scalars_need_care(dialect) || shifts_zone(writer, type);
}

static bool write_header(Writer *writer, GError **error)
{
    const Schema *schema = writer->writer.schema;
    GString *name = writer->scratch;
    GString *out = writer->output.text;

    for (size_t i = 0; i < schema->count; i++) {
        name->len = 0;
        append_edited_string(&writer->dialect, slice_of(schema->fields[i].name), name);
        bytes_reserve(name, 0);

        const Hazard *hazard =
            protect_value(&writer->protector, (Slice){name->str, name->len}, slice_of(""), out);
        if (hazard)
            return fail(error, LADLE_ERROR_INVALID, "the header has the name \"%s\", %s. %s",
                        schema->fields[i].name, hazard->reason, hazard->fix);
        bytes_append(out, &writer->dialect.delimiter, 1);
    }
    bytes_commit(out, end_record(&writer->dialect, bytes_reserve(out, 1)));
    return true;
}

BatchWriter *delimited_writer_open(Rules rules, Sink *sink, const Schema *schema,
                                   const FormatOptions *options, GError **error)
{
    g_autoptr(GTimeZone) zone = NULL;
    Dialect dialect;

    if (!dialect_init(&dialect, rules, options, error) ||
        !zone_from_option(options->text, &zone, error))
        return NULL;
    if (schema->count == 0)
        return fail_null(error, LADLE_ERROR_INVALID, "a text file needs at least one column");

    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){
        .writer = {schema, true, writer_write, writer_finish, writer_free},
        .dialect = dialect,
        .output = text_output_open(sink, options->compression, dialect.encoding),
        .zone = rules == RULES_TEXT ? g_steal_pointer(&zone) : NULL,
        .trial_converter = dialect.encoding ? g_iconv_open(dialect.encoding, "UTF-8") : NULL,
        .outlets = g_new0(Outlet, schema->count),
        .strings = schema_new(NULL),
        .scratch = g_string_new(NULL),
    };
    writer->protector = protector_for(&writer->dialect);
    for (size_t i = 0; i < schema->count; i++) {
        Type type = schema->fields[i].type;
        Outlet *outlet = &writer->outlets[i];

        schema_add(writer->strings, schema->fields[i].name, (Type){.kind = TYPE_STRING});
        outlet->always_spelled = is_always_spelled(writer, type);
        outlet->null = g_string_new(NULL);
        protect_null(&writer->protector, dialect_null(&dialect, type), outlet->null);
    }
    writer->spelled = batch_new(writer->strings);

    g_autoptr(BatchWriter) opened = &writer->writer;
    return !dialect.header || write_header(writer, error) ? g_steal_pointer(&opened) : NULL;
}

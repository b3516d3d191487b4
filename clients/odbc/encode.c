#include "clients/odbc/encode.h"

#include "clients/relational/limits.h"
#include "clients/relational/numeral.h"
#include "core/value_text.h"

/* 0001-01-01 and 9999-12-31 */
#define FIRST_DAY INT64_C(-719162)
#define LAST_DAY INT64_C(2932896)

typedef struct {
    Limits limits;
    const OdbcColumn *column;
    const OdbcDialect *dialect;
    const Parameter *parameter;
    bool is_number;
    GIConv to_charset; /* NULL if the column holds all of Unicode */
    GString *scratch;
    const Column *sent; /* the batch's column, or the amended one */
} Lane;

typedef struct {
    RowEncoder encoder;
    int layout;
    Lane *lanes;
    Batch *amended;
    GByteArray *left_out; /* per row */
    GString *scratch;
    GIConv to_utf16;
} Encoder;

/* Whether the column keeps every digit. What is no number is left for the server to refuse. */
static bool number_fits(const OdbcColumn *column, Slice text)
{
    const char *end = text.data + text.size;
    const char *mark = text.data;
    int64_t first = -1, last = -1, point = -1, count = 0;

    for (; mark < end && g_ascii_tolower(*mark) != 'e'; mark++) {
        point = *mark == '.' ? count : point;
        if (*mark >= '1' && *mark <= '9') {
            first = first < 0 ? count : first;
            last = count;
        }
        count += g_ascii_isdigit(*mark) != 0;
    }
    if (first < 0)
        return true;

    char exponent[8] = "";
    if (mark < end)
        memcpy(exponent, mark + 1, MIN((size_t)(end - mark - 1), sizeof exponent - 1));

    bool is_integer = point < 0 && mark == end;
    int64_t whole = (point < 0 ? count : point) + g_ascii_strtoll(exponent, NULL, 10);
    int64_t digits = last - first + 1;
    if (column->rule.traits & TRAIT_CENTESIMAL)
        digits += (whole - first) & 1;
    /* Below that a number becomes 0, and SQLite keeps an integer of 64 bits as it is. */
    return (column->precision == 0 || last + 1 - whole <= column->scale) &&
           (!column->rule.digits || (whole - first > -129 && digits <= column->rule.digits) ||
            (column->rule.digits == 15 && is_integer && count - first <= 18));
}

/* Whether it is a number, and none of the labels of an ENUM or SET. */
static bool is_place(const char *declared, Slice text)
{
    if (!numeral_is_whole(text))
        return false;

    g_autofree char *label = g_strdup_printf("'%.*s'", (int)text.size, text.data);
    return !strstr(declared, label);
}

static bool convert(GIConv converter, GString *out, Slice text, size_t room)
{
    char *end = bytes_reserve(out, room);
    bool converted = g_iconv(converter, (char **)&text.data, &text.size, &end, &room) == 0;

    bytes_commit(out, end);
    return converted;
}

static bool accepts(const Limits *limits, Slice text)
{
    const Lane *lane = (const Lane *)limits;

    lane->scratch->len = 0;
    if (lane->column->rule.traits & TRAIT_FILLED)
        return text.size == (size_t)lane->column->length;
    if (lane->column->rule.traits & TRAIT_LABELS && is_place(limits->type, text))
        return false;
    if (lane->column->rule.keeps && !lane->column->rule.keeps(text))
        return false;
    if (text.size == 0)
        return !lane->dialect->empty_is_null;
    if (lane->is_number)
        return number_fits(lane->column, text);
    if (lane->column->rule.traits & TRAIT_FRACTION)
        return numeral_fraction_fits(text, lane->column->scale);
    return !lane->to_charset || convert(lane->to_charset, lane->scratch, text, 4 * text.size);
}

static Limits text_limits(const Lane *lane, Type type)
{
    const OdbcColumn *column = lane->column;
    bool tested = lane->is_number || lane->to_charset || lane->dialect->empty_is_null ||
                  column->rule.keeps ||
                  column->rule.traits & (TRAIT_FRACTION | TRAIT_LABELS | TRAIT_FILLED);

    return (Limits){
        .rule = column->length == 0                  ? LIMIT_TEXT
                : type.kind == TYPE_BINARY           ? LIMIT_BYTES
                : column->rule.traits & TRAIT_PADDED ? LIMIT_PADDED
                : lane->dialect == &odbc_sqlserver   ? LIMIT_UTF16
                                                     : LIMIT_CHARACTERS,
        .bound = column->length,
        .refuses_nul = lane->dialect->refuses_nul && type.kind == TYPE_STRING,
        .accepts = tested ? accepts : NULL,
    };
}

static Limits limits_of(const Lane *lane, Type type)
{
    const OdbcColumn *column = lane->column;
    bool any = lane->dialect->all_dates;
    int64_t day = type.kind == TYPE_DATE ? 1 : MICROS_PER_DAY;
    Limits limits = {0};

    if (type.kind >= TYPE_STRING)
        return text_limits(lane, type);
    if (type_is_temporal(type))
        limits = limits_of_time(column->scale, any ? INT64_MIN : FIRST_DAY * day,
                                any ? INT64_MAX : (LAST_DAY + 1) * day - 1);
    else if (type.kind == TYPE_DECIMAL)
        limits = (Limits){LIMIT_DIGITS, .least_digits = -powers_of_ten[type.precision],
                          .most_digits = powers_of_ten[type.precision]};
    else if (column->rule.traits & TRAIT_NO_NAN)
        limits.rule = LIMIT_FINITE;
    if (column->rule.traits & TRAIT_MINUTES)
        limits.bound = 60 * MICROS_PER_SECOND;
    limits.holds_special = any;
    return limits;
}

/* Of each hundredth of a second, SQL Server's datetime has the milliseconds 0, 3 and 7. */
static const Column *vet_ticks(const Lane *lane, const Column *given, Column *amended,
                               uint8_t *left_out)
{
    static const int excess[] = {0, 1, 2, 0, 1, 2, 3, 0, 1, 2};

    for (size_t row = amended->count; row < given->count; row++)
        column_append_from(amended, given, row);
    for (size_t row = 0; row < given->count; row++) {
        int64_t cut = 1000 * excess[floor_modulo(amended->integers[row] / 1000, 10)];

        if (cut && amended->integers[row] == given->integers[row])
            left_out[row] |= !limits_report(&lane->limits, given, row);
        amended->integers[row] -= cut;
    }
    return amended;
}

/* Where the loss is allowed, the server does the rounding. */
static void vet_scale(const Lane *lane, const Column *given, uint8_t *left_out)
{
    int scale = lane->column->scale;

    for (size_t row = 0; row < given->count; row++)
        if (lane->sent->valid[row] && (scale >= 0 || real_is_minus_zero(given, row)) &&
            !real_survives(given, row, scale, true))
            left_out[row] |= !limits_report(&lane->limits, given, row);
}

static const Column *vet_years(const Lane *lane, const Column *given, Column *amended,
                               uint8_t *left_out)
{
    for (size_t row = 0; row < given->count; row++) {
        if (given->valid[row] && given->integers[row] > 0 && given->integers[row] < 100) {
            column_append_null(amended);
            left_out[row] |= !limits_report(&lane->limits, given, row);
        } else {
            column_append_from(amended, given, row);
        }
    }
    return amended;
}

static void append_value(Encoder *encoder, const Lane *lane, size_t row, GString *data)
{
    const Column *column = lane->sent;
    SQLSMALLINT c_type = lane->parameter->c_type;
    char *out = bytes_reserve(data, TEXT_PUT_BYTES + 16);

    if (c_type == SQL_C_SBIGINT || c_type == SQL_C_DOUBLE) {
        bytes_append(data, &column->integers[row], sizeof(int64_t));
    } else if (c_type == SQL_C_FLOAT) {
        bytes_append(data, &column->floats[row], sizeof(float));
    } else if (c_type == SQL_C_WCHAR) {
        convert(encoder->to_utf16, data, column_bytes(column, row),
                2 * column_bytes(column, row).size);
    } else if (column->storage == STORAGE_BYTES) {
        bytes_append(data, column_bytes(column, row).data, column_bytes(column, row).size);
    } else if (column->type.kind == TYPE_BOOLEAN) {
        bytes_commit(data, text_put_integer(out, column->integers[row]));
    } else if (column->type.kind == TYPE_TIMESTAMPTZ && !lane->dialect->all_dates) {
        out = text_put_timestamp(out, column->integers[row], false);
        bytes_commit(data, stpcpy(out, lane->dialect->utc_suffix ?: ""));
    } else {
        bytes_commit(data, text_put_value(out, column, row));
    }
}

static void encode(RowEncoder *base, Batch *batch, int64_t part, Parcel *parcel)
{
    Encoder *encoder = (Encoder *)base;
    size_t count = base->schema->count;
    GString *data = parcel->data;
    uint8_t *left_out = g_byte_array_set_size(encoder->left_out, batch->rows)->data;

    memset(left_out, 0, batch->rows);
    for (size_t i = 0; i < count; i++) {
        Lane *lane = &encoder->lanes[i];
        Column *amended = &encoder->amended->columns[i];

        column_truncate(amended, 0);
        lane->sent = limits_vet(&lane->limits, &batch->columns[i], amended, left_out);
        if (lane->column->rule.traits & TRAIT_TICKS)
            lane->sent = vet_ticks(lane, &batch->columns[i], amended, left_out);
        if (lane->column->rule.traits & TRAIT_YEAR)
            lane->sent = vet_years(lane, &batch->columns[i], amended, left_out);
        if (lane->column->rule.traits & TRAIT_SCALED)
            vet_scale(lane, &batch->columns[i], left_out);
    }
    parcel->layout = encoder->layout;
    for (size_t row = 0; row < batch->rows; row++) {
        if (left_out[row])
            continue;
        for (const Lane *lane = encoder->lanes; lane < encoder->lanes + count; lane++) {
            size_t start = data->len;
            bool valid = lane->sent->valid[row];

            bytes_commit(data, bytes_reserve(data, 4) + 4);
            if (valid)
                append_value(encoder, lane, row, data);
            store_le32(data->str + start, valid ? (uint32_t)(data->len - start - 4) : NULL_SIZE);
        }
        g_array_append_vals(parcel->rows, &(ParcelRow){data->len, {part, batch->positions[row]}},
                            1);
    }
}

static void encoder_free(RowEncoder *base)
{
    Encoder *encoder = (Encoder *)base;

    for (size_t i = 0; i < base->schema->count; i++)
        if (encoder->lanes[i].to_charset)
            g_iconv_close(encoder->lanes[i].to_charset);
    g_iconv_close(encoder->to_utf16);
    g_string_free(encoder->scratch, TRUE);
    g_byte_array_unref(encoder->left_out);
    batch_free(encoder->amended);
    schema_free(base->schema);
    g_free(encoder->lanes);
    g_free(encoder);
}

/* Of a character set that iconv does not know, only ASCII is sure. */
static GIConv open_charset(const char *charset)
{
    GIConv converter = g_iconv_open(charset, "UTF-8");

    return converter != (GIConv)-1 ? converter : g_iconv_open("ASCII", "UTF-8");
}

RowEncoder *odbc_encoder_new(const OdbcTable *table, const size_t *columns, size_t count,
                             int layout)
{
    Encoder *encoder = g_new(Encoder, 1);

    *encoder = (Encoder){
        .encoder = {schema_new(NULL), encode, encoder_free},
        .layout = layout,
        .lanes = g_new(Lane, count + 1),
        .left_out = g_byte_array_new(),
        .scratch = g_string_new(NULL),
        .to_utf16 = g_iconv_open(UTF16, "UTF-8"),
    };
    for (size_t i = 0; i < count; i++) {
        const Field *field = &table->table.columns->fields[columns[i]];
        const OdbcColumn *column = &table->columns[columns[i]];
        Lane *lane = &encoder->lanes[i];

        schema_add_copy(encoder->encoder.schema, field);
        *lane = (Lane){
            .column = column,
            .dialect = table->dialect,
            .parameter = &table->parameters[columns[i]],
            .is_number = field->type.number_as_text,
            .to_charset = *column->charset ? open_charset(column->charset) : NULL,
            .scratch = encoder->scratch,
        };
        lane->limits = limits_of(lane, field->type);
        if (table->shapes && field->type.kind == TYPE_STRING && !lane->is_number)
            lane->limits.shape = table->shapes->pdata[columns[i]];
        lane->limits.type = field->source_type;
        lane->limits.product = table->dialect->sql.product;
    }
    encoder->amended = batch_new(encoder->encoder.schema);
    return &encoder->encoder;
}

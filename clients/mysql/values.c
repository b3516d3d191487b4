#include "clients/mysql/values.h"

#include "core/value_parse.h"
#include "core/value_text.h"

#define MICROS_PER_HOUR (3600 * MICROS_PER_SECOND)

static char *start_text(Column *column)
{
    return bytes_reserve(column->bytes, TEXT_PUT_BYTES);
}

static void end_text(Column *column, const char *end)
{
    bytes_commit(column->bytes, end);
    column_end_bytes(column);
}

void my_append_integer(Column *column, const MyType *type, int64_t value)
{
    int128 whole = type->is_unsigned ? (int128)(uint64_t)value : value;

    if (column->storage == STORAGE_INTEGER)
        column_append_integer(column, value);
    else if (column->storage == STORAGE_DECIMAL)
        column_append_decimal(column, whole);
    else if (type->native.kind == TYPE_BOOLEAN)
        end_text(column, stpcpy(start_text(column), value ? "true" : "false"));
    else
        end_text(column, text_put_decimal(start_text(column), whole, 0));
}

int64_t my_bits_of(Slice value)
{
    uint64_t bits = 0;

    for (size_t i = 0; i < value.size; i++)
        bits = bits << 8 | (uint8_t)value.data[i];
    return (int64_t)bits;
}

void my_append_float(Column *column, float value)
{
    if (column->storage == STORAGE_FLOAT)
        column_append_float(column, value);
    else
        end_text(column, text_put_float(start_text(column), value));
}

void my_append_double(Column *column, double value)
{
    if (column->storage == STORAGE_DOUBLE)
        column_append_double(column, value);
    else
        end_text(column, text_put_double(start_text(column), value));
}

static inline bool add_digits(uint64_t *number, const char *next, const char *end)
{
    bool plain = true;

    for (; next < end; next++) {
        plain &= (uint8_t)(*next - '0') < 10;
        *number = *number * 10 + (uint8_t)(*next - '0');
    }
    return plain;
}

/* The usual case: up to 18 digits, with as many after the point as the column has. */
static inline bool read_short_decimal(Slice text, Type type, int128 *value)
{
    bool negative = text.size > 0 && text.data[0] == '-';
    size_t point = text.size - type.scale - (type.scale > 0);
    bool plain = true;
    uint64_t digits = 0;

    if (text.size > 18 || point > text.size || (type.scale > 0 && text.data[point] != '.'))
        return false;
    plain &= add_digits(&digits, text.data + negative, text.data + point);
    plain &= add_digits(&digits, text.data + text.size - type.scale, text.data + text.size);
    *value = negative ? -(int128)digits : digits;
    return plain && digits < powers_of_ten[type.precision];
}

void my_append_decimal(Column *column, Slice text)
{
    int128 digits;

    if (column->storage == STORAGE_DECIMAL && read_short_decimal(text, column->type, &digits)) {
        column_append_decimal(column, digits);
        return;
    }
    /* ZEROFILL is no part of the value. */
    while (text.size > 1 && text.data[0] == '0' && text.data[1] != '.')
        text = (Slice){text.data + 1, text.size - 1};
    value_parse_or_report(column, text);
}

char *my_put_duration(char *out, int64_t micros, int scale)
{
    int64_t length = ABS(micros);
    int seconds = (int)(length % MICROS_PER_HOUR / MICROS_PER_SECOND);

    out += g_snprintf(out, TEXT_PUT_BYTES, "%s%02d:%02d:%02d.%06d", micros < 0 ? "-" : "",
                      (int)(length / MICROS_PER_HOUR), seconds / 60, seconds % 60,
                      (int)(length % MICROS_PER_SECOND));
    return out - (6 - scale) - (scale == 0);
}

void my_append_duration(Column *column, const MyType *type, int64_t micros)
{
    end_text(column, my_put_duration(start_text(column), micros, type->scale));
}

/* Needs twice TEXT_PUT_BYTES. */
static char *put_date(char *out, const MyType *type, CivilDate date, int64_t micros)
{
    out += g_snprintf(out, TEXT_PUT_BYTES, "%04d-%02d-%02d", (int)date.year, date.month, date.day);
    if (type->kind == MY_DATE)
        return out;
    out = my_put_duration(stpcpy(out, " "), micros, type->scale);
    return type->kind == MY_TIMESTAMP && date.year ? stpcpy(out, "+00") : out;
}

void my_append_date(Column *column, const MyType *type, CivilDate date, int64_t micros)
{
    bool is_zero = date.year == 0 || date.month == 0 || date.day == 0;
    char text[2 * TEXT_PUT_BYTES];
    int64_t special;

    if (G_LIKELY(column->storage == STORAGE_INTEGER && !is_zero && civil_is_valid(date))) {
        int64_t days = days_from_civil(date);

        column_append_integer(column,
                              type->kind == MY_DATE ? days : days * MICROS_PER_DAY + micros);
    } else if (is_zero && type->zero_as_null) {
        column->batch->losses[column->index].changed++;
        column_append_null(column);
    } else if (column->storage == STORAGE_BYTES) {
        column_append_bytes(column, text, (size_t)(put_date(text, type, date, micros) - text));
    } else if (zero_date_pack(date, micros, &special)) {
        column->has_special = true;
        column_append_integer(column, special);
    } else {
        column_report_loss(column,
                           (Slice){text, (size_t)(put_date(text, type, date, micros) - text)});
        column_append_null(column);
    }
}

void my_append_instant(Column *column, const MyType *type, int64_t micros)
{
    if (column->storage == STORAGE_INTEGER && micros != 0)
        column_append_integer(column, micros);
    else
        my_append_date(column, type,
                       micros ? civil_from_days(floor_divide(micros, MICROS_PER_DAY))
                              : (CivilDate){0},
                       floor_modulo(micros, MICROS_PER_DAY));
}

static void append_hex(Column *column, Slice bytes)
{
    char *out = stpcpy(bytes_reserve(column->bytes, 2 + 2 * bytes.size), "\\x");

    end_text(column, text_put_hex(out, bytes));
}

void my_append_bytes(Column *column, const MyType *type, Slice bytes)
{
    if (type->native.kind == TYPE_BINARY && column->type.kind == TYPE_STRING) {
        append_hex(column, bytes);
    } else if (type->native.kind == TYPE_BINARY || (!column->type.mark && text_is_utf8(bytes))) {
        column_append_bytes(column, bytes.data, bytes.size);
    } else {
        value_parse_or_report(column, bytes);
    }
}

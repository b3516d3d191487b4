#include "formats/columnar/append.h"

#include <inttypes.h>

#include "core/scalar_parse.h"
#include "core/value_parse.h"
#include "core/value_text.h"

static void append_lost(Column *column, const char *text)
{
    column_report_loss(column, (Slice){text, strlen(text)});
    column_append_null(column);
}

void append_integer(Column *column, int64_t value)
{
    char text[TEXT_PUT_BYTES + 1];

    if (G_LIKELY(integer_fits(value, column->type.kind))) {
        column_append_integer(column, value);
        return;
    }
    *text_put_integer(text, value) = '\0';
    append_lost(column, text);
}

void append_decimal(Column *column, int128 digits, int64_t scale)
{
    Type type = column->type;

    if (G_LIKELY(scale == type.scale && decimal_fits(digits, type.precision))) {
        column_append_decimal(column, digits);
        return;
    }
    if (!decimal_fits(digits, DECIMAL_MAX_PRECISION) || scale < INT16_MIN || scale > INT16_MAX) {
        append_lost(column, "a number of more than 38 digits");
        return;
    }

    int128 shifted = digits;
    Fit fit = decimal_shift(&shifted, type.scale - scale, type.precision);
    if (fit != FIT_EXACT) {
        char text[2 * TEXT_PUT_BYTES];
        bool is_plain = scale >= 0 && scale <= DECIMAL_MAX_PRECISION;
        char *end = text_put_decimal(text, digits, is_plain ? (int)scale : 0);

        if (!is_plain)
            end += g_snprintf(end, TEXT_PUT_BYTES, "e%" PRId64, -scale);
        column_report_loss(column, (Slice){text, (size_t)(end - text)});
    }
    if (fit == FIT_NONE)
        column_append_null(column);
    else
        column_append_decimal(column, shifted);
}

/* The usual text, with the digits past the microseconds put in. */
static Slice nanos_text(char *text, TypeKind kind, int64_t micros, int rest)
{
    int64_t fraction = rest ? floor_modulo(micros, MICROS_PER_SECOND) : 0;
    char *end = kind == TYPE_TIME
                    ? text_put_time(text, micros - fraction)
                    : text_put_timestamp(text, micros - fraction, kind == TYPE_TIMESTAMPTZ);

    if (rest) {
        char digits[sizeof ".123456789"];
        char *after_seconds = (char *)memchr(text, ':', (size_t)(end - text)) + strlen(":00:00");
        size_t size = (size_t)g_snprintf(digits, sizeof digits, ".%06d%03d", (int)fraction, rest);

        while (digits[size - 1] == '0')
            size--;
        memmove(after_seconds + size, after_seconds, (size_t)(end - after_seconds));
        memcpy(after_seconds, digits, size);
        end += size;
    }
    return (Slice){text, (size_t)(end - text)};
}

static int128 divide_down(int128 value, int64_t divisor)
{
    if (G_LIKELY(value == (int64_t)value))
        return floor_divide((int64_t)value, divisor);
    return value / divisor - (value % divisor < 0);
}

void append_nanos(Column *column, TypeKind kind, int128 nanos)
{
    int128 micros = divide_down(nanos, 1000);
    int rest = (int)(nanos - micros * 1000);
    char text[2 * TEXT_PUT_BYTES];

    if (kind == TYPE_TIME ? micros < 0 || nanos > MICROS_PER_DAY * 1000
                          : micros < ZERO_DATES_END || micros >= INT64_MAX) {
        g_strlcpy(text_put_decimal(text, nanos, 9), " seconds", TEXT_PUT_BYTES);
        append_lost(column, text);
    } else if (column->storage == STORAGE_BYTES) {
        Slice whole = nanos_text(text, kind, (int64_t)micros, rest);
        column_append_bytes(column, whole.data, whole.size);
    } else {
        if (G_UNLIKELY(rest))
            column_report_loss(column, nanos_text(text, kind, (int64_t)micros, rest));
        column->has_special |= kind == TYPE_TIME && micros == MICROS_PER_DAY;
        column_append_integer(column, (int64_t)micros);
    }
}

void append_bytes(Column *column, Slice bytes)
{
    if (column->type.kind == TYPE_BINARY)
        column_append_bytes(column, bytes.data, bytes.size);
    else
        value_parse_or_report(column, bytes);
}

void append_date(Column *column, const Clock *clock, int64_t stored)
{
    int64_t day = stored == (int32_t)stored ? clock_day(clock, stored, column) : stored;
    char text[2 * TEXT_PUT_BYTES];

    if (G_LIKELY(day == (int32_t)day)) {
        column_append_integer(column, day);
        return;
    }
    g_strlcpy(text_put_integer(text, day), " days from 1970", TEXT_PUT_BYTES);
    append_lost(column, text);
}

void append_timestamp(Column *column, TypeKind kind, const Clock *clock, int128 nanos)
{
    if (clock->zone || clock->is_hybrid) {
        int128 seconds = divide_down(nanos, NANOS_PER_SECOND);
        int64_t shift = clock_shift(clock, (int64_t)CLAMP(seconds, INT64_MIN, INT64_MAX), column);

        nanos += (int128)shift * NANOS_PER_SECOND;
    }
    append_nanos(column, kind, nanos);
}

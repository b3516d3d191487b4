#include "formats/text/java_text.h"

#include <math.h>

#include "core/float_text.h"
#include "core/value_parse.h"

static bool needs_exponent(double value)
{
    return value != 0 && (fabs(value) < 1e-3 || fabs(value) >= 1e7);
}

/* Turns 1 into 1.0, and 1e+07 into 1.0E7. */
static char *respell(char *start, char *end, bool has_exponent)
{
    long exponent = 0;

    if (has_exponent) {
        *end = '\0';
        end = strchr(start, 'e');
        exponent = strtol(end + 1, NULL, 10);
    }
    if (!memchr(start, '.', (size_t)(end - start)))
        end = mempcpy(end, ".0", 2);
    if (!has_exponent)
        return end;
    *end = 'E';
    return text_put_integer(end + 1, exponent);
}

char *java_put_float(char *out, float value)
{
    if (!isfinite(value))
        return text_put_float(out, value);
    return respell(out, float_to_text(out, value, needs_exponent(value)), needs_exponent(value));
}

char *java_put_double(char *out, double value)
{
    if (!isfinite(value))
        return text_put_double(out, value);
    return respell(out, double_to_text(out, value, needs_exponent(value)), needs_exponent(value));
}

char *java_put_timestamp(char *out, int64_t micros)
{
    char *end = text_put_timestamp(out, micros, false);

    return end[-3] == ':' ? mempcpy(end, ".0", 2) : end;
}

char *java_put_value(char *out, const Column *column, size_t row)
{
    switch (column->type.kind) {
    case TYPE_FLOAT:
        return java_put_float(out, column->floats[row]);
    case TYPE_DOUBLE:
        return java_put_double(out, column->doubles[row]);
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return java_put_timestamp(out, column->integers[row]);
    default:
        return text_put_value(out, column, row);
    }
}

void java_append_bytes(GString *out, Slice bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *next = bytes_reserve(out, 3 * bytes.size);

    for (size_t i = 0; i < bytes.size; i++) {
        *next++ = digits[(uint8_t)bytes.data[i] >> 4];
        *next++ = digits[bytes.data[i] & 15];
        *next++ = ' ';
    }
    bytes_commit(out, next - (bytes.size > 0));
}

bool java_parse_bytes(Column *column, Slice text)
{
    if (text.size % 3 != 2)
        return false;

    char *out = bytes_reserve(column->bytes, text.size / 3 + 1);
    for (size_t i = 0; i < text.size; i += 3) {
        unsigned byte = hex_pair_value(text.data + i);

        if (byte > UINT8_MAX || (i > 0 && text.data[i - 1] != ' '))
            return false;
        *out++ = (char)byte;
    }
    bytes_commit(column->bytes, out);
    column_end_bytes(column);
    return true;
}

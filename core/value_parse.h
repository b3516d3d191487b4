/* Values from text: the forms of value_text.h, ISO 8601's "T", "Z" and offsets, exponents, t/f,
 * yes/no, on/off and 1/0, and a JSON array for a list. Blanks around all but strings are ignored.
 * A timestamptz without an offset is in UTC; a timestamp with one other than zero does not fit.
 * Binary that does not start with \x is the text's own bytes. */
#pragma once

#include "core/batch.h"
#include "core/decimal.h"

/* Appends the value, with digits cut if they are too fine, unless the result is FIT_NONE. Strings
 * are checked to be UTF-8, and what their mark says. */
Fit value_parse(Column *column, Slice text);

/* As value_parse, but always appends, NULL if need be, and reports any loss. */
void value_parse_or_report(Column *column, Slice text);

Fit float_parse(Slice text, float *value);

/* NUL counts as a character. */
bool text_is_utf8(Slice text);

/* The byte that two hexadecimal digits stand for, or else more than 255. */
static inline unsigned hex_pair_value(const char *digits)
{
    extern const uint8_t hex_values_plus_one[256];

    return (hex_values_plus_one[(uint8_t)digits[0]] - 1U) << 4 |
           (hex_values_plus_one[(uint8_t)digits[1]] - 1U);
}

/* In either letter case, with or without hyphens and braces. */
bool uuid_parse(Slice text, uint8_t bytes[16]);

/* Numbers, dates and times from text, in the forms that core/value_parse.h lists. */
#pragma once

#include "core/decimal.h"
#include "core/schema.h"

/* The digits of the number at that scale. "NaN" is not a number here. */
Fit parse_decimal(Slice text, int precision, int scale, int128 *digits);

/* Any type that has STORAGE_INTEGER, special values included but for zero dates. */
Fit parse_integer_type(Slice text, TypeKind kind, int64_t *value);

/* A zero date of core/calendar.h, for a date or a timestamp. */
Fit parse_zero_date(Slice text, TypeKind kind, int64_t *value);

/* Whether a value lies in the range of boolean or of int8 to int64. */
bool integer_fits(int128 value, TypeKind kind);

/* For a timestamp that core/value_parse.h accepts. */
bool instant_has_offset(Slice instant);

/* Numbers as text, with more digits than a decimal of a batch has. */
#pragma once

#include "core/decimal.h"

/* Appends the number as DECIMAL(precision, scale) keeps it, unless the result is FIT_NONE. */
Fit numeral_append(GString *out, Slice text, int precision, int scale, bool is_unsigned);

/* Whether so many digits after the point hold the number; FIT_NONE if it is none. */
Fit numeral_fit(Slice text, int scale);

/* Likewise for the digits after the last point of any text, such as the seconds of a time. */
bool numeral_fraction_fits(Slice text, int scale);

/* Whether each number of a JSON document reads the same after it was kept as MySQL keeps it: as a
 * 64-bit integer or as a double. */
bool numerals_survive_json(Slice text);

/* Whether it is digits, perhaps with a sign, and with blanks around them. */
bool numeral_is_whole(Slice text);

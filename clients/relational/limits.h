/* Finds the values that a table's column would round, cut or refuse although its batch type holds
 * them. */
#pragma once

#include <math.h>

#include "clients/relational/pg_shape.h"
#include "core/batch.h"
#include "core/decimal.h"

typedef struct Limits Limits;
struct Limits {
    enum {
        LIMIT_NONE,
        LIMIT_TEXT,       /* a string or binary, with only the checks below */
        LIMIT_CHARACTERS, /* at most `bound` characters */
        LIMIT_PADDED,     /* the same, not counting blanks at the end */
        LIMIT_UTF16,      /* at most `bound` units of UTF-16 */
        LIMIT_BYTES,      /* at most `bound` bytes */
        LIMIT_STEPS,      /* in integer storage: a multiple of `bound`, from `least` to `most` */
        LIMIT_DIGITS,     /* a decimal from `least_digits` to `most_digits` */
        LIMIT_FINITE,     /* a float or double that is neither NaN nor infinite */
    } rule;
    int64_t bound, least, most;
    int128 least_digits, most_digits;
    bool holds_special; /* the special values of batch.h, but for those of the next */
    bool holds_zero_dates;
    bool refuses_nul; /* in a string */
    /* May be NULL. A further test of each string or binary. */
    bool (*accepts)(const Limits *limits, Slice text);
    const PgShape *shape; /* likewise; the server cuts its digits */
    const char *type;     /* as declared, for messages */
    const char *product;  /* likewise */
};

/* For times and timestamps that keep `digits` after the point, from `least` to `most`. */
Limits limits_of_time(int digits, int64_t least, int64_t most);

static inline double real_at(const Column *column, size_t row)
{
    return column->storage == STORAGE_FLOAT ? column->floats[row] : column->doubles[row];
}

static inline bool real_is_minus_zero(const Column *column, size_t row)
{
    return real_at(column, row) == 0 && signbit(real_at(column, row));
}

/* What MySQL's FLOAT(m,d) makes of a value, and whether that is the same. A negative `scale` keeps
 * every digit. */
double real_at_scale(const Column *column, size_t row, int scale);
bool real_survives(const Column *column, size_t row, int scale, bool has_one_zero);

/* Whether all values, or all elements, are within the limits. */
bool limits_hold(const Limits *limits, const Column *column);

/* Appends a value of `from`, NULL or not, with digits cut or as NULL if need be. */
Fit limits_apply(const Limits *limits, Column *to, const Column *from, size_t row);

/* For a value that is not within the limits: counts the loss and returns true, or adds a fault. */
bool limits_report(const Limits *limits, const Column *column, size_t row);

/* The column to send in place of a batch's: itself, or `amended`, which has its type. Sets
 * `left_out` for each row that got a fault. */
const Column *limits_vet(const Limits *limits, const Column *column, Column *amended,
                         uint8_t *left_out);

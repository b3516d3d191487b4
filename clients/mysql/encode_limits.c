#include "clients/mysql/encode_limits.h"

#include <math.h>

#include "clients/mysql/values.h"
#include "clients/relational/numeral.h"
#include "core/scanner.h"
#include "core/value_text.h"

/* Of the years 1 and 9999, from 1970. */
#define FIRST_DAY INT64_C(-719162)
#define LAST_DAY INT64_C(2932896)
#define MAX_TIME_SECONDS (838 * 3600 + 59 * 60 + 59)
#define FIRST_WITH_WIDE_TIMESTAMP 110500

static bool is_padded_fully(const Limits *limits, Slice bytes)
{
    return bytes.size == (size_t)limits->bound;
}

static bool has_no_byte_from(Slice text, uint8_t least)
{
    uint8_t highest = 0;

    for (size_t i = 0; i < text.size; i++)
        highest = MAX(highest, (uint8_t)text.data[i]);
    return highest < least;
}

static bool is_ascii(const Limits *limits, Slice text)
{
    return has_no_byte_from(text, 0x80);
}

static bool is_utf8mb3(const Limits *limits, Slice text)
{
    return has_no_byte_from(text, 0xf0);
}

/* The server's latin1 is Windows-1252, with five control characters in its gaps. */
static bool is_latin1(const Limits *limits, Slice text)
{
    static const char beyond[] =
        "€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ\xc2\x81\xc2\x8d\xc2\x8f\xc2\x90\xc2\x9d";

    for (const char *next = text.data; next < text.data + text.size;
         next = g_utf8_next_char(next)) {
        gunichar character = *next & 0x80 ? g_utf8_get_char(next) : 0;

        if (character && (character < 0xa0 || character > 0xff) &&
            !g_utf8_strchr(beyond, -1, character))
            return false;
    }
    return true;
}

static bool json_keeps_numbers(const Limits *limits, Slice text)
{
    return numerals_survive_json(text);
}

/* A number that is no label would be taken for the place of one. */
static bool is_no_place(const Limits *limits, Slice text)
{
    const MyLimits *own = (const MyLimits *)limits;
    bool numeric = numeral_is_whole(text);

    for (char **label = own->labels; numeric && *label; label++)
        numeric = !slice_equal(slice_of(*label), text);
    return !numeric;
}

/* The server would take 1 to 99 for years near 2000. */
static Fit amend_year(const MyLimits *limits, Column *to, const Column *from, size_t row)
{
    int64_t year = from->integers[row];

    if (year != 0 && (year < 1901 || year > 2155))
        return FIT_NONE;
    column_append_integer(to, year);
    return FIT_EXACT;
}

/* FLOAT(m,d) rounds without a word. */
static Fit amend_real(const MyLimits *limits, Column *to, const Column *from, size_t row)
{
    const MyType *type = &limits->type;
    double kept = real_at_scale(from, row, type->scale);

    if (!(fabs(kept) < (type->scale < 0 ? INFINITY : pow(10, (double)type->size - type->scale))))
        return FIT_NONE;
    column_append_from(to, from, row);
    return real_survives(from, row, type->scale, limits->has_one_zero) ? FIT_EXACT : FIT_CUT;
}

static bool needs_amending(const MyLimits *limits, const Column *column)
{
    bool found = false;

    if (limits->type.kind != MY_REAL || limits->type.scale >= 0)
        return limits->amend != NULL;
    for (size_t row = 0; limits->has_one_zero && row < column->count; row++)
        found |= real_is_minus_zero(column, row);
    return found;
}

static Fit amend_wide_decimal(const MyLimits *limits, Column *to, const Column *from, size_t row)
{
    const MyType *type = &limits->type;
    Fit fit = numeral_append(to->bytes, column_bytes(from, row), (int)type->size, type->scale,
                             type->is_unsigned);

    if (fit != FIT_NONE)
        column_end_bytes(to);
    return fit;
}

static Fit amend_duration(const MyLimits *limits, Column *to, const Column *from, size_t row)
{
    Scanner scanner = scanner_trimmed(column_bytes(from, row));
    bool negative = scan_char(&scanner, '-');
    bool cut = false;
    int64_t hours, minutes, seconds = 0, fraction = 0;

    if (!scan_digits(&scanner, 1, 3, &hours) || !scan_char(&scanner, ':') ||
        !scan_digits(&scanner, 2, 2, &minutes) ||
        (scan_char(&scanner, ':') && !scan_digits(&scanner, 2, 2, &seconds)) || minutes > 59 ||
        seconds > 59)
        return FIT_NONE;
    if (scan_char(&scanner, '.'))
        for (int place = 0; scanner.next < scanner.end && g_ascii_isdigit(*scanner.next); place++) {
            int digit = *scanner.next++ - '0';

            if (place < limits->type.scale)
                fraction += digit * (int64_t)powers_of_ten[5 - place];
            else
                cut |= digit > 0;
        }
    seconds += hours * 3600 + minutes * 60;
    if (scanner_left(&scanner) > 0 || seconds > MAX_TIME_SECONDS)
        return FIT_NONE;
    my_append_duration(to, &limits->type,
                       (seconds * MICROS_PER_SECOND + fraction) * (negative ? -1 : 1));
    return cut ? FIT_CUT : FIT_EXACT;
}

static Limits number_limits(const MyType *type)
{
    int128 most = type->kind == MY_DECIMAL ? powers_of_ten[type->native.precision] - 1
                                           : ((int128)1 << (type->size - !type->is_unsigned)) - 1;
    int128 least = type->is_unsigned ? 0 : -most - 1;

    if (type->native.kind == TYPE_DECIMAL)
        return (Limits){.rule = LIMIT_DIGITS, .least_digits = least, .most_digits = most};
    if (!type->is_unsigned && type->size != 24)
        return (Limits){0};
    return (Limits){.rule = LIMIT_STEPS, .least = (int64_t)least, .most = (int64_t)most};
}

static Limits text_limits(const MyType *type, const char *charset)
{
    bool is_utf8 = g_str_has_prefix(charset, "utf8");

    return (Limits){
        .rule = type->kind == MY_CHAR              ? LIMIT_PADDED
                : type->kind == MY_TEXT && is_utf8 ? LIMIT_BYTES
                                                   : LIMIT_CHARACTERS,
        .bound = type->size,
        .accepts = g_str_equal(charset, "latin1")                ? is_latin1
                   : g_str_equal(charset, "ascii")               ? is_ascii
                   : is_utf8 && !g_str_equal(charset, "utf8mb4") ? is_utf8mb3
                                                                 : NULL,
    };
}

static Limits limits_of_type(const MyLoadTable *table, const MyType *type, const char *charset)
{
    bool wide = table->is_mariadb && table->version >= FIRST_WITH_WIDE_TIMESTAMP;

    switch (type->kind) {
    case MY_INTEGER:
    case MY_BIT:
    case MY_DECIMAL:
        return number_limits(type);
    case MY_REAL:
        return (Limits){.rule = LIMIT_FINITE};
    case MY_DATE:
        return (Limits){.rule = LIMIT_STEPS, .least = FIRST_DAY, .most = LAST_DAY};
    case MY_DATETIME:
        return limits_of_time(type->scale, FIRST_DAY * MICROS_PER_DAY,
                              (LAST_DAY + 1) * MICROS_PER_DAY - 1);
    case MY_TIMESTAMP:
        return limits_of_time(type->scale, MICROS_PER_SECOND,
                              (INT64_C(1) << (31 + wide)) * MICROS_PER_SECOND - 1);
    case MY_CHAR:
    case MY_VARCHAR:
    case MY_TEXT:
        return text_limits(type, charset);
    case MY_ENUM:
    case MY_SET:
        return (Limits){.rule = LIMIT_TEXT, .accepts = is_no_place};
    case MY_JSON:
        return (Limits){.rule = LIMIT_TEXT,
                        .accepts = table->is_mariadb ? NULL : json_keeps_numbers};
    case MY_BINARY:
        return (Limits){.rule = LIMIT_BYTES,
                        .bound = type->size,
                        .accepts = type->is_padded ? is_padded_fully : NULL};
    default:
        return (Limits){0};
    }
}

MyLimits my_limits(const MyLoadTable *table, size_t column)
{
    const Field *field = &table->table.columns->fields[column];
    const char *charset = sql_cell(table->facts, column, MY_COLUMN_CHARSET) ?: "";
    MyType type = my_type_parse(field->source_type);
    MyLimits own = {
        limits_of_type(table, &type, charset),
        type,
        my_type_labels(field->source_type),
        .has_one_zero = table->is_mariadb,
        .replaces_null = type.kind == MY_TIMESTAMP && field->not_null,
        .amend = type.kind == MY_YEAR         ? amend_year
                 : type.kind == MY_TIME       ? amend_duration
                 : type.kind == MY_REAL       ? amend_real
                 : type.native.number_as_text ? amend_wide_decimal
                                              : NULL,
    };

    own.declared = own.limits.accepts && type.kind <= MY_TEXT
                       ? g_strdup_printf("%s in %s", field->source_type, charset)
                       : g_strdup(field->source_type);
    own.limits.type = own.declared;
    own.limits.holds_zero_dates = true;
    return own;
}

void my_limits_clear(MyLimits *limits)
{
    g_strfreev(limits->labels);
    g_free(limits->declared);
}

static void refuse_nulls(const Column *column, const Column *sent, uint8_t *left_out)
{
    for (size_t row = 0; row < column->count; row++) {
        if (sent->valid[row] || left_out[row])
            continue;
        column_add_fault(column, row, slice_of("NULL"),
                         "which a column that is NOT NULL cannot hold",
                         "Give it a value, or leave the column out.");
        left_out[row] = true;
    }
}

static const Column *amend_column(const MyLimits *limits, const Column *column, Column *amended,
                                  uint8_t *left_out)
{
    column_truncate(amended, 0);
    for (size_t row = 0; row < column->count; row++) {
        Fit fit = column->valid[row] ? limits->amend(limits, amended, column, row) : FIT_EXACT;

        if (!column->valid[row] || fit == FIT_NONE)
            column_append_null(amended);
        if (fit != FIT_EXACT)
            left_out[row] |= !limits_report(&limits->limits, column, row);
    }
    return amended;
}

const Column *my_limits_vet(const MyLimits *limits, const Column *column, Column *amended,
                            uint8_t *left_out)
{
    const Column *sent = needs_amending(limits, column)
                             ? amend_column(limits, column, amended, left_out)
                             : limits_vet(&limits->limits, column, amended, left_out);

    if (limits->replaces_null)
        refuse_nulls(column, sent, left_out);
    return sent;
}

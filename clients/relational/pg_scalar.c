#include "clients/relational/pg_scalar.h"

#include <math.h>

#include "clients/relational/numeral.h"
#include "core/scalar_parse.h"
#include "core/value_parse.h"

#define MODIFIER_HEADER 4
#define LONGEST_NAME 63

/* "char" spells a byte that is not ASCII like \377. */
static Fit byte_fit(const PgScalar *type, Slice text)
{
    bool is_octal = text.size == 4 && text.data[0] == '\\';

    for (size_t i = 1; is_octal && i < text.size; i++)
        is_octal = text.data[i] >= '0' && text.data[i] <= (i == 1 ? '3' : '7');
    return text.size <= 1 || is_octal ? FIT_EXACT : FIT_NONE;
}

static Fit name_fit(const PgScalar *type, Slice text)
{
    return text.size <= LONGEST_NAME ? FIT_EXACT : FIT_NONE;
}

static Fit varchar_fit(const PgScalar *type, Slice text)
{
    return g_utf8_strlen(text.data, (gssize)text.size) <= type->modifier - MODIFIER_HEADER
               ? FIT_EXACT
               : FIT_NONE;
}

/* The server would take -1 for 4294967295. */
static Fit oid_fit(const PgScalar *type, Slice text)
{
    return memchr(text.data, '-', text.size) ? FIT_NONE : FIT_EXACT;
}

static Fit real_fit(const PgScalar *type, Slice text)
{
    return float_parse(text, &(float){0});
}

static Fit numeric_fit(const PgScalar *type, Slice text)
{
    int scale = (((type->modifier - MODIFIER_HEADER) & 0x7ff) ^ 0x400) - 0x400;

    return scanner_is(scanner_trimmed(text), "NaN") ? FIT_EXACT : numeral_fit(text, scale);
}

/* The digits that follow the last such mark; with no data if there is none. */
static Slice digits_after(Slice text, char mark)
{
    const char *found = memrchr(text.data, mark, text.size);
    Slice digits = {found ? found + 1 : NULL, 0};

    while (found && digits.data + digits.size < text.data + text.size &&
           g_ascii_isdigit(digits.data[digits.size]))
        digits.size++;
    return digits;
}

/* Without the currency's sign, which may have a point of its own, as in "kr. 1,00". */
static Slice amount_of(Slice text)
{
    const char *start = text.data, *end = text.data + text.size;

    while (start < end && !g_ascii_isdigit(*start))
        start++;
    while (end > start && !g_ascii_isdigit(end[-1]))
        end--;
    if (start > text.data && (start[-1] == '.' || start[-1] == ',')) {
        const char *before = g_utf8_find_prev_char(text.data, start - 1);

        start -= !before || !g_unichar_isalpha(g_utf8_get_char_validated(before, start - before));
    }
    return (Slice){start, (size_t)(end - start)};
}

/* The server would round $1.239, and read $12,50 as 1250 and $0,125 as 125. */
static Fit money_fit(const PgScalar *type, Slice amount, char point, char grouping)
{
    Slice group = digits_after(amount, grouping);
    Slice fraction = digits_after(amount, point);

    while (fraction.size > 0 && fraction.data[fraction.size - 1] == '0')
        fraction.size--;
    return fraction.size <= (size_t)type->modifier &&
                   (!group.data || (group.size >= 3 && amount.data[0] > '0' &&
                                    (!fraction.data || group.data < fraction.data)))
               ? FIT_EXACT
               : FIT_NONE;
}

static Fit money_with_point_fit(const PgScalar *type, Slice text)
{
    return money_fit(type, amount_of(text), '.', ',');
}

/* Such a server would drop the point of a plain number, as one that groups thousands. */
static Fit money_with_comma_fit(const PgScalar *type, Slice text)
{
    Slice amount = amount_of(text);

    return memchr(amount.data, '.', amount.size) && !memchr(amount.data, ',', amount.size)
               ? FIT_NONE
               : money_fit(type, amount, ',', '.');
}

static int digits_of_seconds(const PgScalar *type)
{
    return MIN(type->modifier & 0xffff, 6);
}

static Fit seconds_fit(const PgScalar *type, Slice text)
{
    return numeral_fraction_fits(text, digits_of_seconds(type)) ? FIT_EXACT : FIT_CUT;
}

/* The server would drop a date. */
static Fit timetz_fit(const PgScalar *type, Slice text)
{
    Scanner scanner = scanner_trimmed(text);

    return scan_digits(&scanner, 1, 4, &(int64_t){0}) &&
                   (scan_char(&scanner, '-') || scan_char(&scanner, '/')) &&
                   memchr(scanner.next, ':', scanner_left(&scanner))
               ? FIT_NONE
               : seconds_fit(type, text);
}

/* Only ISO 8601 passes, since the server would guess at 03/04/2024, and ignore a zone. */
static Fit moment_fit(const PgScalar *type, Slice text, TypeKind kind)
{
    /* The server's last years are past ours, and have the calendar of those from 4200. */
    size_t skipped = text.size > 6 && !memcmp(text.data, "2942", 4) && text.data[6] == '-' ? 2 : 0;
    Slice moment = {text.data + skipped, text.size - skipped};
    Fit fit = parse_integer_type(moment, kind, &(int64_t){0});

    return fit == FIT_EXACT ? seconds_fit(type, text) : fit;
}

static Fit date_fit(const PgScalar *type, Slice text)
{
    return moment_fit(type, text, TYPE_DATE);
}

static Fit time_fit(const PgScalar *type, Slice text)
{
    return moment_fit(type, text, TYPE_TIME);
}

static Fit timestamp_fit(const PgScalar *type, Slice text)
{
    return moment_fit(type, text, TYPE_TIMESTAMP);
}

/* Without an offset, the server would read it in its own zone. */
static Fit timestamptz_fit(const PgScalar *type, Slice text)
{
    Scanner word = scanner_trimmed(text);

    scan_char(&word, '-');
    return instant_has_offset(text) || scanner_is(word, "infinity")
               ? moment_fit(type, text, TYPE_TIMESTAMPTZ)
               : FIT_NONE;
}

/* The units of an interval, in seconds. */
#define MINUTE 60.0
#define HOUR 3600.0
#define DAY 86400.0
#define MONTH (30 * DAY)
#define YEAR (12 * MONTH)
#define MINUTE_TO_SECOND (1 << 11 | 1 << 12)

/* The least step of "interval day to minute" and the like. */
static double interval_step(const PgScalar *type)
{
    int fields = type->modifier >> 16;

    return fields & 1 << 12   ? pow(10, -digits_of_seconds(type))
           : fields & 1 << 11 ? MINUTE
           : fields & 1 << 10 ? HOUR
           : fields & 1 << 3  ? DAY
           : fields & 1 << 1  ? MONTH
                              : YEAR;
}

/* Leaves the word. A lone M is a month in ISO 8601's date, and else a minute. */
static double unit_at(Scanner scanner, bool in_iso_date, double fallback)
{
    static const struct {
        const char *start;
        double seconds;
    } units[] = {{"millis", 1e-3}, {"mil", 1000 * YEAR}, {"mic", 1e-6},     {"ms", 1e-3},
                 {"mon", MONTH},   {"dec", 10 * YEAR},   {"c", 100 * YEAR}, {"y", YEAR},
                 {"w", 7 * DAY},   {"d", DAY},           {"h", HOUR},       {"s", 1},
                 {"u", 1e-6}};

    scan_blanks(&scanner);
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (scan_word(&scanner, units[i].start))
            return units[i].seconds;
    return !scan_word(&scanner, "m") ? fallback : in_iso_date ? MONTH : MINUTE;
}

/* Months, days and time are stored apart, so "interval day" makes nothing of 48 hours. Years become
 * whole months. */
static bool step_keeps(double step, double amount, double unit)
{
    double least_unit = step >= MONTH ? MONTH : step >= DAY ? DAY : 0;
    double count = amount * unit / (unit >= YEAR ? MAX(step, MONTH) : step);

    return amount == 0 || (unit >= least_unit && fabs(count - rint(count)) <= count * 0x1p-50);
}

/* Tests each number by itself, in all of the server's styles: "1 year 2 mons", "1-2 3 4:05:06" and
 * "P1Y2M". Refuses what the server reads by the column's fields in a COPY, and else without them:
 * "5" for "interval year", and "1:02" for "interval minute to second". */
static Fit interval_fit(const PgScalar *type, Slice text)
{
    double step = interval_step(type);
    g_autofree char *copy = g_strstrip(g_ascii_strdown(text.data, (gssize)text.size));
    const char *end = copy + strlen(copy);
    const char *iso_time = *copy == 'p' ? strchr(copy, 't') ?: end : copy;
    double following = 0; /* the unit after a colon or hyphen */
    for (char *next = copy; *(next += strcspn(next, ".0123456789"));) {
        char *start = next;
        double amount = g_ascii_strtod(start, &next);
        /* A number without a unit counts days before a time, and else seconds. */
        double bare = *next == ' ' && next[1 + strspn(next + 1, "+-0123456789")] == ':' ? DAY
                      : step > 1                                                        ? 0
                                                                                        : 1;
        double unit = following      ? (amount == floor(amount) ? following : 1)
                      : *next == ':' ? HOUR
                      : *next == '-' ? YEAR
                                     : unit_at((Scanner){next, end}, start < iso_time, bare);

        bool lacks_seconds =
            following == MINUTE && *next != ':' && !memchr(start, '.', (size_t)(next - start));

        if ((unit == 0 && amount != 0) ||
            (lacks_seconds && type->modifier >> 16 == MINUTE_TO_SECOND))
            return FIT_NONE;
        if (next == start || !step_keeps(step, amount, unit))
            return FIT_CUT;
        following = *next == ':' ? unit / 60 : *next != '-' ? 0 : unit == YEAR ? MONTH : DAY;
    }
    return FIT_EXACT;
}

#define MOMENT_FIX                                                                                 \
    "Within such a value, write dates and times as in ISO 8601, and instants with an offset."
#define INTERVAL_FIX                                                                               \
    "Give each number of an interval a unit that the column has, and write times as 00:01:02."

PgScalar pg_scalar_of(const json_t *facts)
{
    int modifier = (int)json_get_integer(facts, "modifier", -1);

    switch (json_get_integer(facts, "oid", 0)) {
    case 18:
        return (PgScalar){byte_fit, modifier, NULL};
    case 19:
        return (PgScalar){name_fit, modifier, NULL};
    case 26:
        return (PgScalar){oid_fit, modifier, NULL};
    case 700:
        return (PgScalar){real_fit, modifier, NULL};
    case 790:
        return (PgScalar){json_get_boolean(facts, "money_has_point", false) ? money_with_point_fit
                                                                            : money_with_comma_fit,
                          (int)json_get_integer(facts, "money_scale", 2), NULL};
    case 1043:
        return (PgScalar){modifier < 0 ? NULL : varchar_fit, modifier, NULL};
    case 1082:
        return (PgScalar){date_fit, modifier, MOMENT_FIX};
    case 1083:
        return (PgScalar){time_fit, modifier, MOMENT_FIX};
    case 1114:
        return (PgScalar){timestamp_fit, modifier, MOMENT_FIX};
    case 1184:
        return (PgScalar){timestamptz_fit, modifier, MOMENT_FIX};
    case 1186:
        return (PgScalar){interval_fit, modifier, INTERVAL_FIX};
    case 1266:
        return (PgScalar){timetz_fit, modifier, NULL};
    case 1700:
        return (PgScalar){modifier < 0 ? NULL : numeric_fit, modifier, NULL};
    default:
        return (PgScalar){0};
    }
}

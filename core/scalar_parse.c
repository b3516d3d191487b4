#include "core/scalar_parse.h"

#include "core/batch.h"
#include "core/calendar.h"
#include "core/scanner.h"

#define MAX_ZONE_HOURS 18

/* The digits of a number, of which the first DECIMAL_MAX_PRECISION significant ones are kept. */
typedef struct {
    int128 digits;
    int64_t shift;
    bool any, cut;
} Mantissa;

static inline void scan_mantissa_digits(Scanner *scanner, Mantissa *mantissa, bool fraction)
{
    for (; scanner->next < scanner->end && (uint8_t)(*scanner->next - '0') < 10; scanner->next++) {
        mantissa->any = true;
        if (G_LIKELY(mantissa->digits < powers_of_ten[DECIMAL_MAX_PRECISION - 1])) {
            mantissa->digits = mantissa->digits * 10 + (*scanner->next - '0');
            mantissa->shift -= fraction;
        } else {
            mantissa->cut |= *scanner->next != '0';
            mantissa->shift += !fraction;
        }
    }
}

static inline bool scan_minus(Scanner *scanner)
{
    return !scan_char(scanner, '+') && scan_char(scanner, '-');
}

Fit parse_decimal(Slice text, int precision, int scale, int128 *digits)
{
    Scanner scanner = scanner_trimmed(text);
    bool negative = scan_minus(&scanner);
    Mantissa mantissa = {.shift = scale};

    scan_mantissa_digits(&scanner, &mantissa, false);
    if (scan_char(&scanner, '.'))
        scan_mantissa_digits(&scanner, &mantissa, true);
    if (scan_char(&scanner, 'e') || scan_char(&scanner, 'E')) {
        bool negative_exponent = scan_minus(&scanner);
        int64_t exponent;
        if (!scan_digits(&scanner, 1, 9, &exponent))
            return FIT_NONE;
        mantissa.shift += negative_exponent ? -exponent : exponent;
    }
    if (!mantissa.any || scanner_left(&scanner) > 0)
        return FIT_NONE;

    Fit fit = decimal_shift(&mantissa.digits, mantissa.shift, precision);
    *digits = negative ? -mantissa.digits : mantissa.digits;
    return fit == FIT_EXACT && mantissa.cut ? FIT_CUT : fit;
}

bool integer_fits(int128 value, TypeKind kind)
{
    switch (kind) {
    case TYPE_BOOLEAN:
        return value == 0 || value == 1;
    case TYPE_INT8:
        return value == (int8_t)value;
    case TYPE_INT16:
        return value == (int16_t)value;
    case TYPE_INT32:
        return value == (int32_t)value;
    default:
        return value == (int64_t)value;
    }
}

static Fit parse_integer(Slice text, TypeKind kind, int64_t *value)
{
    Scanner plain = {text.data, text.data + text.size};
    int128 digits = 0;
    Fit fit = FIT_EXACT;

    if (scan_digits(&plain, 1, 18, value) && scanner_left(&plain) == 0)
        digits = *value;
    else
        fit = parse_decimal(text, DECIMAL_MAX_PRECISION, 0, &digits);
    *value = (int64_t)digits;
    return integer_fits(digits, kind) ? fit : FIT_NONE;
}

static Fit parse_boolean(Scanner scanner, int64_t *value)
{
    static const char *const words[] = {"false", "true", "f", "t", "0",   "1",
                                        "no",    "yes",  "n", "y", "off", "on"};

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (scanner_is(scanner, words[i])) {
            *value = (int64_t)(i % 2);
            return FIT_EXACT;
        }
    }
    return FIT_NONE;
}

/* H:MM[:SS[.fraction]], up to 24:00. */
static Fit scan_time(Scanner *scanner, int64_t *micros)
{
    int64_t hours;
    int64_t minutes;
    int64_t seconds = 0;
    int64_t fraction = 0;
    Fit fit = FIT_EXACT;

    if (!scan_digits(scanner, 1, 2, &hours) || !scan_char(scanner, ':') ||
        !scan_digits(scanner, 2, 2, &minutes))
        return FIT_NONE;
    if (scan_char(scanner, ':')) {
        if (!scan_digits(scanner, 2, 2, &seconds))
            return FIT_NONE;
        if (scan_char(scanner, '.')) {
            const char *start = scanner->next;
            if (!scan_digits(scanner, 1, 6, &fraction))
                return FIT_NONE;
            fraction *= (int64_t)powers_of_ten[6 - (scanner->next - start)];
            for (int64_t finer; scan_digits(scanner, 1, 18, &finer);)
                fit = finer ? FIT_CUT : fit;
        }
    }
    *micros = ((hours * 60 + minutes) * 60 + seconds) * MICROS_PER_SECOND + fraction;
    return minutes < 60 && seconds < 60 && *micros <= MICROS_PER_DAY ? fit : FIT_NONE;
}

/* Nothing, Z, UTC, or +HH[[:]MM[:SS]]. */
static bool scan_zone(Scanner *scanner, int64_t *seconds_east)
{
    int64_t hours;
    int64_t minutes = 0;
    int64_t seconds = 0;

    scan_blanks(scanner);
    if (scanner_left(scanner) == 0 || scan_word(scanner, "Z") || scan_word(scanner, "UTC"))
        return true;

    bool west = scan_char(scanner, '-');
    if ((!west && !scan_char(scanner, '+')) || !scan_digits(scanner, 2, 2, &hours))
        return false;
    if (scanner_left(scanner) > 0) {
        scan_char(scanner, ':');
        if (!scan_digits(scanner, 2, 2, &minutes) ||
            (scan_char(scanner, ':') && !scan_digits(scanner, 2, 2, &seconds)))
            return false;
    }
    *seconds_east = (west ? -1 : 1) * ((hours * 60 + minutes) * 60 + seconds);
    return hours <= MAX_ZONE_HOURS && minutes < 60 && seconds < 60;
}

/* Takes the era off the end of the text, and the date off its start. */
static bool scan_date(Scanner *scanner, int64_t *days)
{
    bool before_christ =
        scanner_left(scanner) > 3 && scanner_is((Scanner){scanner->end - 3, scanner->end}, " BC");
    int64_t year;
    int64_t month;
    int64_t day;

    scanner->end -= before_christ ? 3 : 0;
    if (!scan_digits(scanner, 4, 7, &year) || !scan_char(scanner, '-') ||
        !scan_digits(scanner, 1, 2, &month) || !scan_char(scanner, '-') ||
        !scan_digits(scanner, 1, 2, &day))
        return false;

    CivilDate date = {before_christ ? 1 - year : year, (int)month, (int)day};
    if (year == 0 || !civil_is_valid(date))
        return false;
    *days = days_from_civil(date);
    return true;
}

static Fit parse_instant(Scanner scanner, TypeKind kind, int64_t *value)
{
    int64_t days;
    int64_t micros = 0;
    int64_t seconds_east = 0;
    Fit fit = FIT_EXACT;
    Scanner word = scanner;

    if (!scan_date(&scanner, &days)) {
        *value = scan_minus(&word) ? INSTANT_MINUS_INFINITY : INSTANT_INFINITY;
        return scanner_is(word, "infinity") ? FIT_EXACT : FIT_NONE;
    }
    if (scan_char(&scanner, ' ') || scan_word(&scanner, "T")) {
        fit = scan_time(&scanner, &micros);
        if (fit == FIT_NONE || !scan_zone(&scanner, &seconds_east))
            return FIT_NONE;
    }
    if (scanner_left(&scanner) > 0 || (seconds_east != 0 && kind != TYPE_TIMESTAMPTZ))
        return FIT_NONE;
    if (kind == TYPE_DATE) {
        *value = days;
        if (days != (int32_t)days)
            return FIT_NONE;
        return micros ? FIT_CUT : fit;
    }

    int128 instant = (int128)days * MICROS_PER_DAY + micros - seconds_east * MICROS_PER_SECOND;
    *value = (int64_t)instant;
    return instant >= ZERO_DATES_END && instant < INSTANT_INFINITY ? fit : FIT_NONE;
}

Fit parse_zero_date(Slice text, TypeKind kind, int64_t *value)
{
    Scanner scanner = scanner_trimmed(text);
    int64_t year;
    int64_t month;
    int64_t day;
    int64_t micros = 0;

    if (!scan_digits(&scanner, 4, 4, &year) || !scan_char(&scanner, '-') ||
        !scan_digits(&scanner, 2, 2, &month) || !scan_char(&scanner, '-') ||
        !scan_digits(&scanner, 2, 2, &day) ||
        (scan_char(&scanner, ' ') && scan_time(&scanner, &micros) != FIT_EXACT) ||
        scanner_left(&scanner) > 0 || (kind == TYPE_DATE && micros > 0))
        return FIT_NONE;
    return zero_date_pack((CivilDate){year, (int)month, (int)day}, micros, value) ? FIT_EXACT
                                                                                  : FIT_NONE;
}

Fit parse_integer_type(Slice text, TypeKind kind, int64_t *value)
{
    if (kind >= TYPE_INT8 && kind <= TYPE_INT64)
        return parse_integer(text, kind, value);

    Scanner scanner = scanner_trimmed(text);
    if (kind == TYPE_BOOLEAN)
        return parse_boolean(scanner, value);
    if (kind != TYPE_TIME)
        return parse_instant(scanner, kind, value);

    Fit fit = scan_time(&scanner, value);
    return scanner_left(&scanner) == 0 ? fit : FIT_NONE;
}

bool instant_has_offset(Slice instant)
{
    const char *end = instant.data + instant.size;

    for (const char *c = memchr(instant.data, ':', instant.size); c && c < end; c++)
        if (*c == '+' || *c == '-' || g_ascii_toupper(*c) == 'Z' || g_ascii_toupper(*c) == 'U')
            return true;
    return false;
}

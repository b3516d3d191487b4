#include "clients/relational/numeral.h"

#include "core/float_text.h"
#include "core/scanner.h"
#include "core/value_text.h"

/* More than any column keeps. */
#define MAX_DIGITS 128
/* A double keeps any number of this many. */
#define SAFE_DIGITS 15

/* 0.DIGITS times ten to the `point`. The digits start and end with one that is not zero. */
typedef struct {
    bool negative;
    char digits[MAX_DIGITS];
    int64_t count; /* which may be more than are kept */
    int64_t point;
} Numeral;

static bool scan_sign(Scanner *scanner)
{
    return !scan_char(scanner, '+') && scan_char(scanner, '-');
}

static bool numeral_parse(Slice text, Numeral *number)
{
    Scanner scanner = scanner_trimmed(text);
    bool any = false, fraction = false;
    int64_t seen = 0, exponent = 0;

    *number = (Numeral){.negative = scan_sign(&scanner)};
    for (; scanner.next < scanner.end; scanner.next++) {
        char digit = *scanner.next;

        if (digit == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (!g_ascii_isdigit(digit))
            break;
        any = true;
        if (seen == 0 && digit == '0') {
            number->point -= fraction;
            continue;
        }
        if (seen < MAX_DIGITS)
            number->digits[seen] = digit;
        seen++;
        number->count = digit == '0' ? number->count : seen;
        number->point += !fraction;
    }
    if (scan_word(&scanner, "e")) {
        bool negative = scan_sign(&scanner);

        any &= scan_digits(&scanner, 1, 9, &exponent);
        number->point += negative ? -exponent : exponent;
    }
    if (number->count == 0)
        *number = (Numeral){0};
    return any && scanner_left(&scanner) == 0;
}

Fit numeral_fit(Slice text, int scale)
{
    Numeral number;

    if (!numeral_parse(text, &number))
        return FIT_NONE;
    return number.count > 0 && number.count > number.point + scale ? FIT_CUT : FIT_EXACT;
}

bool numeral_fraction_fits(Slice text, int scale)
{
    const char *point = memrchr(text.data, '.', text.size);
    const char *end = text.data + text.size;

    for (const char *digit = point ? point + 1 : end; digit < end && g_ascii_isdigit(*digit);
         digit++)
        if (*digit != '0' && digit - point > scale)
            return false;
    return true;
}

Fit numeral_append(GString *out, Slice text, int precision, int scale, bool is_unsigned)
{
    Numeral number;

    if (!numeral_parse(text, &number) || number.point > precision - scale ||
        precision > MAX_DIGITS || (number.negative && is_unsigned))
        return FIT_NONE;
    bytes_append(out, "-", number.negative);
    for (int64_t i = MIN(number.point - 1, 0); i < number.point + scale; i++) {
        bytes_append(out, ".", i == number.point);
        bytes_append(out, i >= 0 && i < number.count ? &number.digits[i] : "0", 1);
    }
    return number.count > number.point + scale ? FIT_CUT : FIT_EXACT;
}

static bool survives_json(Slice text)
{
    char buffer[TEXT_PUT_BYTES];
    Numeral given, kept;
    double value;

    if (text.size <= SAFE_DIGITS && !memchr(text.data, 'e', text.size) &&
        !memchr(text.data, 'E', text.size))
        return true;
    if (text.size < sizeof buffer) {
        *(char *)mempcpy(buffer, text.data, text.size) = '\0';
        if (g_ascii_string_to_signed(buffer, 10, G_MININT64, G_MAXINT64, NULL, NULL) ||
            g_ascii_string_to_unsigned(buffer, 10, 0, G_MAXUINT64, NULL, NULL))
            return true;
    }
    return numeral_parse(text, &given) && double_from_text(text.data, text.size, &value) &&
           numeral_parse((Slice){buffer, (size_t)(text_put_double(buffer, value) - buffer)},
                         &kept) &&
           given.point == kept.point && given.count == kept.count &&
           memcmp(given.digits, kept.digits, (size_t)kept.count) == 0;
}

bool numerals_survive_json(Slice text)
{
    const char *end = text.data + text.size;
    bool quoted = false;

    for (const char *next = text.data; next < end; next++) {
        const char *start = next;

        if (*next == '"' || *next == '\\') {
            quoted ^= *next == '"';
            next += *next == '\\';
        } else if (!quoted && (g_ascii_isdigit(*next) || *next == '-')) {
            while (next + 1 < end && strchr("0123456789.eE+-", next[1]))
                next++;
            if (!survives_json((Slice){start, (size_t)(next + 1 - start)}))
                return false;
        }
    }
    return true;
}

bool numeral_is_whole(Slice text)
{
    Scanner scanner = scanner_trimmed(text);

    if (!scan_char(&scanner, '+'))
        scan_char(&scanner, '-');
    for (const char *next = scanner.next; next < scanner.end; next++)
        if (!g_ascii_isdigit(*next))
            return false;
    return scanner_left(&scanner) > 0;
}

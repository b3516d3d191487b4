#include "formats/text/spelling.h"

#include "core/calendar.h"
#include "core/scanner.h"

/* Longer text is no number or date, and any shorter one fits a Respelled. */
#define MAX_SPELLED_BYTES 96
#define MINUS_SIGN "\u2212"

static const char *const month_names[] = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};

typedef struct {
    int64_t value;
    size_t digits; /* 0 for a month's name */
} DatePart;

Spelling spelling_from_options(const json_t *text)
{
    static const char *const orders[] = {[ORDER_DMY] = "dmy", "mdy", "ymd"};
    Spelling spelling = {
        .decimal_mark = json_get_string(text, "decimal_mark", "")[0],
        .two_digit_years_from = (int)json_get_integer(text, "two_digit_years_from", 0),
    };

    for (DateOrder order = ORDER_DMY; order <= ORDER_YMD; order++)
        if (g_ascii_strcasecmp(json_get_string(text, "date_order", ""), orders[order]) == 0)
            spelling.date_order = order;
    return spelling;
}

static void put(Respelled *out, const char *text, size_t size)
{
    memcpy(out->text + out->size, text, size);
    out->size += size;
}

static size_t copy_digits(Scanner *scanner, Respelled *out)
{
    const char *start = scanner->next;

    while (scanner_left(scanner) > 0 && g_ascii_isdigit(*scanner->next))
        scanner->next++;
    put(out, start, (size_t)(scanner->next - start));
    return (size_t)(scanner->next - start);
}

static bool scan_group_mark(Scanner *scanner, char decimal_mark)
{
    return scan_char(scanner, decimal_mark == '.' ? ',' : '.') || scan_char(scanner, ' ') ||
           scan_char(scanner, '\'') || scan_word(scanner, "\u00a0") || scan_word(scanner, "\u202f");
}

static bool scan_minus(Scanner *scanner)
{
    char first = *scanner->next;
    char last = scanner->end[-1];

    if (scanner_left(scanner) > 1 && (first == '(' ? last == ')' : last == '-')) {
        scanner->next += first == '(';
        scanner->end--;
        return true;
    }
    return !scan_char(scanner, '+') && (scan_char(scanner, '-') || scan_word(scanner, MINUS_SIGN));
}

static bool read_number(Slice text, char mark, Respelled *out)
{
    Scanner scanner = scanner_trimmed(text);

    out->size = 0;
    if (scanner_left(&scanner) == 0 || scanner_left(&scanner) > MAX_SPELLED_BYTES)
        return false;
    put(out, "-", scan_minus(&scanner));

    const char *first = scanner.next;
    size_t digits = copy_digits(&scanner, out);
    while (digits >= 1 && digits <= 3 && *first != '0' && scan_group_mark(&scanner, mark))
        if (copy_digits(&scanner, out) != 3)
            return false;
    if (scan_char(&scanner, mark)) {
        put(out, ".", 1);
        digits += copy_digits(&scanner, out);
    }
    if (scan_word(&scanner, "e")) {
        put(out, "e-", !scan_char(&scanner, '+') && scan_char(&scanner, '-') ? 2 : 1);
        if (copy_digits(&scanner, out) == 0)
            return false;
    }
    return digits > 0 && scanner_left(&scanner) == 0;
}

Respell respell_number(Slice text, const Spelling *spelling, Respelled *out)
{
    Respelled by_comma;

    if (spelling->decimal_mark)
        return read_number(text, spelling->decimal_mark, out) ? RESPELL_DONE : RESPELL_NONE;
    if (!read_number(text, '.', out))
        return read_number(text, ',', out) ? RESPELL_DONE : RESPELL_NONE;
    if (!read_number(text, ',', &by_comma) || by_comma.size == out->size)
        return RESPELL_DONE;

    bool has_point = out->size > by_comma.size;
    return has_point && !spelling->point_may_group ? RESPELL_DONE : RESPELL_NEEDS_MARK;
}

static bool scan_month_name(Scanner *scanner, DatePart *part)
{
    size_t size = 0;

    while (size < scanner_left(scanner) && g_ascii_isalpha(scanner->next[size]))
        size++;
    for (size_t i = 0; size >= 3 && i < G_N_ELEMENTS(month_names); i++) {
        if (g_ascii_strncasecmp(scanner->next, month_names[i], size) == 0) {
            scanner->next += size;
            *part = (DatePart){(int64_t)i + 1, 0};
            return true;
        }
    }
    return false;
}

/* `dotted` tells whether only points stand between the parts. */
static bool scan_date_parts(Scanner *scanner, DatePart parts[3], bool *dotted)
{
    int64_t compact;

    *dotted = true;
    if (scan_digits(scanner, 8, 8, &compact)) {
        parts[0] = (DatePart){compact / 10000, 4};
        parts[1] = (DatePart){compact / 100 % 100, 2};
        parts[2] = (DatePart){compact % 100, 2};
        return true;
    }
    for (size_t i = 0; i < 3; i++) {
        if (i > 0) {
            const char *before = scanner->next;
            bool dot = scan_char(scanner, '.');
            bool other = !dot && (scan_char(scanner, '/') || scan_char(scanner, '-'));

            *dotted &= dot;
            if (!other)
                scan_char(scanner, ',');
            scan_blanks(scanner);
            if (scanner->next == before && parts[i - 1].digits > 0 &&
                (scanner_left(scanner) == 0 || !g_ascii_isalpha(*scanner->next)))
                return false;
        }

        const char *start = scanner->next;
        if (scan_digits(scanner, 1, 4, &parts[i].value))
            parts[i].digits = (size_t)(scanner->next - start);
        else if (!scan_month_name(scanner, &parts[i]))
            return false;
    }
    return true;
}

/* The order that the parts show by themselves. */
static DateOrder evident_order(const DatePart parts[3])
{
    if (parts[0].digits == 4)
        return ORDER_YMD;
    if (parts[0].digits == 0)
        return ORDER_MDY;
    if (parts[2].digits != 4)
        return ORDER_UNKNOWN;
    if (parts[1].digits == 0 || parts[0].value > 12)
        return ORDER_DMY;
    return parts[1].value > 12 ? ORDER_MDY : ORDER_UNKNOWN;
}

static DateOrder choose_order(const DatePart parts[3], bool dotted, DateOrder given)
{
    DateOrder evident = evident_order(parts);
    bool named_month = parts[0].digits == 0 || parts[1].digits == 0;

    if (evident == ORDER_YMD || (named_month && evident))
        return evident;
    if (named_month)
        return given == ORDER_YMD ? given : ORDER_DMY;
    if (given || evident)
        return given ? given : evident;
    /* Where dates are written with points, the day comes first. */
    return dotted || (parts[2].digits == 4 && parts[0].value == parts[1].value) ? ORDER_DMY
                                                                                : ORDER_UNKNOWN;
}

/* Copies a time and what follows it, in 24 hours. */
static bool copy_time(Scanner scanner, Respelled *out)
{
    int64_t hours;

    if (!scan_digits(&scanner, 1, 2, &hours) || !scan_char(&scanner, ':'))
        return false;

    const char *minutes = scanner.next;
    while (scanner_left(&scanner) > 0 && *scanner.next && strchr("0123456789:.", *scanner.next))
        scanner.next++;

    size_t size = (size_t)(scanner.next - minutes);
    scan_blanks(&scanner);
    scan_word(&scanner, "\u202f");

    bool afternoon = scan_word(&scanner, "PM");
    if (afternoon || scan_word(&scanner, "AM")) {
        if (hours < 1 || hours > 12)
            return false;
        hours = hours % 12 + (afternoon ? 12 : 0);
    }
    put(out, (char[]){(char)('0' + hours / 10), (char)('0' + hours % 10), ':'}, 3);
    put(out, minutes, size);
    put(out, scanner.next, scanner_left(&scanner));
    return true;
}

Respell respell_time(Slice text, Respelled *out)
{
    out->size = 0;
    return text.size <= MAX_SPELLED_BYTES && copy_time(scanner_trimmed(text), out) ? RESPELL_DONE
                                                                                   : RESPELL_NONE;
}

Respell respell_date(Slice text, const Spelling *spelling, Respelled *out)
{
    Scanner scanner = scanner_trimmed(text);
    DatePart parts[3];
    bool dotted;

    if (scanner_left(&scanner) > MAX_SPELLED_BYTES || !scan_date_parts(&scanner, parts, &dotted))
        return RESPELL_NONE;

    DateOrder order = choose_order(parts, dotted, spelling->date_order);
    DatePart year = parts[order == ORDER_YMD ? 0 : 2];
    DatePart month = parts[order == ORDER_MDY ? 0 : 1];
    DatePart day = parts[order == ORDER_YMD ? 2 : order == ORDER_MDY ? 1 : 0];
    int from = spelling->two_digit_years_from;
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits == 0 ||
        day.digits > 2)
        return RESPELL_NONE;
    if (year.digits == 2)
        year.value = from + floor_modulo(year.value - from, 100);

    out->size = (size_t)g_snprintf(out->text, sizeof out->text, "%04d-%02d-%02d", (int)year.value,
                                   (int)month.value, (int)day.value);
    if (scanner_left(&scanner) > 0) {
        scan_char(&scanner, ',');
        if (!scan_char(&scanner, 'T') && !scan_char(&scanner, ' '))
            return RESPELL_NONE;
        scan_blanks(&scanner);
        put(out, " ", 1);
        if (!copy_time(scanner, out))
            return RESPELL_NONE;
    }
    if (order == ORDER_UNKNOWN)
        return RESPELL_NEEDS_ORDER;
    return year.digits == 2 && !from ? RESPELL_NEEDS_CENTURY : RESPELL_DONE;
}

bool looks_like_value(Slice text)
{
    static const Spelling any = {0};
    Respelled ignored;

    return respell_number(text, &any, &ignored) != RESPELL_NONE ||
           respell_date(text, &any, &ignored) != RESPELL_NONE;
}

bool is_usual_null(Slice text)
{
    static const char *const words[] = {"null", "\\N", "NA", "N/A", "#N/A", "None", "nil", "-"};

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (scanner_is(scanner_trimmed(text), words[i]))
            return true;
    return false;
}

void evidence_gather(Evidence *evidence, Slice text)
{
    Scanner scanner = scanner_trimmed(text);
    Respelled ignored;
    DatePart parts[3];
    bool dotted;
    bool by_point = read_number(text, '.', &ignored);
    bool by_comma = read_number(text, ',', &ignored);

    evidence->point |= by_point && !by_comma;
    evidence->comma |= by_comma && !by_point;
    if (!by_point && !by_comma && scan_date_parts(&scanner, parts, &dotted) &&
        parts[0].digits > 0 && parts[1].digits > 0 && MIN(parts[0].value, parts[1].value) <= 12 &&
        MAX(parts[0].value, parts[1].value) <= 31) {
        evidence->day_first |= evident_order(parts) == ORDER_DMY;
        evidence->month_first |= evident_order(parts) == ORDER_MDY;
    }
}

void evidence_apply(Evidence evidence, Spelling *spelling)
{
    if (!spelling->decimal_mark && evidence.point != evidence.comma)
        spelling->decimal_mark = evidence.point ? '.' : ',';
    if (!spelling->date_order && evidence.day_first != evidence.month_first)
        spelling->date_order = evidence.day_first ? ORDER_DMY : ORDER_MDY;
}

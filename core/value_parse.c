#include "core/value_parse.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <yajl/yajl_parse.h>

#include "core/float_text.h"
#include "core/scalar_parse.h"
#include "core/scanner.h"
#include "core/value_text.h"

bool text_is_utf8(Slice text)
{
    const char *end = text.data + text.size;
    const char *stop;

    /* Most text is ASCII, which GLib would go through a byte at a time. */
    while (end - text.data >= 8 && !(load_le64(text.data) & 0x8080808080808080))
        text.data += 8;
    while (text.data < end && !(*text.data & 0x80))
        text.data++;
    if (text.data == end)
        return true;
    /* GLib stops at a NUL, which is a character like any other here. */
    while (!g_utf8_validate_len(text.data, (size_t)(end - text.data), &stop)) {
        if (*stop != '\0')
            return false;
        text.data = stop + 1;
    }
    return true;
}

/* Parses the text as one JSON value. */
static bool run_yajl(Slice text, const yajl_callbacks *callbacks, void *context)
{
    yajl_handle parser = yajl_alloc(callbacks, NULL, context);
    bool parsed = yajl_parse(parser, (const uint8_t *)text.data, text.size) == yajl_status_ok &&
                  yajl_complete_parse(parser) == yajl_status_ok;

    yajl_free(parser);
    return parsed;
}

const uint8_t hex_values_plus_one[256] = {
    ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
    12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};

static bool scan_hex_byte(Scanner *scanner, uint8_t *byte)
{
    if (scanner_left(scanner) < 2 || hex_pair_value(scanner->next) > UINT8_MAX)
        return false;
    *byte = (uint8_t)hex_pair_value(scanner->next);
    scanner->next += 2;
    return true;
}

bool uuid_parse(Slice text, uint8_t bytes[16])
{
    Scanner scanner = scanner_trimmed(text);
    bool braced = scan_char(&scanner, '{');

    for (size_t i = 0; i < 16; i++) {
        if (i > 0 && i % 2 == 0)
            scan_char(&scanner, '-');
        if (!scan_hex_byte(&scanner, &bytes[i]))
            return false;
    }
    return scanner_is(scanner, braced ? "}" : "");
}

static Fit parse_string(Column *column, Slice text)
{
    uint8_t uuid[16];

    if (column->type.mark == MARK_UUID) {
        if (!uuid_parse(text, uuid))
            return FIT_NONE;
        bytes_commit(column->bytes,
                     text_put_uuid(bytes_reserve(column->bytes, TEXT_PUT_BYTES), uuid));
        column_end_bytes(column);
        return FIT_EXACT;
    }
    if (!text_is_utf8(text) || (column->type.mark == MARK_JSON && !run_yajl(text, NULL, NULL)))
        return FIT_NONE;
    column_append_bytes(column, text.data, text.size);
    return FIT_EXACT;
}

static Fit parse_binary(Column *column, Slice text)
{
    Scanner scanner = {text.data, text.data + text.size};

    if (!scan_char(&scanner, '\\') || !scan_char(&scanner, 'x')) {
        column_append_bytes(column, text.data, text.size);
        return FIT_EXACT;
    }

    char *out = bytes_reserve(column->bytes, text.size / 2);
    while (scanner_left(&scanner) > 0)
        if (!scan_hex_byte(&scanner, (uint8_t *)out++))
            return FIT_NONE;
    bytes_commit(column->bytes, out);
    column_end_bytes(column);
    return FIT_EXACT;
}

typedef struct {
    Column *elements;
    Fit fit;
    int depth;
    GString *plain; /* an element without its escapes; made when first needed */
} ListParse;

static int add_element(void *context, const char *text, size_t size)
{
    ListParse *list = context;
    Fit fit = list->depth == 1 ? value_parse(list->elements, (Slice){text, size}) : FIT_NONE;

    list->fit = MAX(list->fit, fit);
    return fit != FIT_NONE;
}

static int add_null(void *context)
{
    column_append_null(((ListParse *)context)->elements);
    return ((ListParse *)context)->depth == 1;
}

static int add_boolean(void *context, int value)
{
    return value ? add_element(context, "true", 4) : add_element(context, "false", 5);
}

static int add_string(void *context, const uint8_t *text, size_t size)
{
    return add_element(context, (const char *)text, size);
}

static int enter_array(void *context)
{
    return ++((ListParse *)context)->depth == 1;
}

static int refuse_object(void *context)
{
    return false;
}

static const bool ends_bare_element[256] = {['"'] = true, ['{'] = true, ['}'] = true, [','] = true};

static bool add_escaped_element(ListParse *list, Slice text)
{
    GString *plain = list->plain = g_string_truncate(list->plain ?: g_string_new(NULL), 0);

    for (size_t i = 0; i < text.size; i++)
        g_string_append_c(plain, text.data[i += text.data[i] == '\\']);
    return add_element(list, plain->str, plain->len);
}

/* One element of {a,"b c",d\,e,NULL}, up to the comma or the end. */
static bool scan_element(Scanner *scanner, ListParse *list)
{
    scan_blanks(scanner);

    bool quoted = scan_char(scanner, '"');
    const char *start = scanner->next, *next = start;
    const char *last_escaped = NULL;
    for (; next < scanner->end && !(quoted ? *next == '"' : ends_bare_element[(uint8_t)*next]);
         next++) {
        if (G_UNLIKELY(*next == '\\') && (last_escaped = ++next) == scanner->end)
            return false;
    }
    scanner->next = next;
    if (quoted && !scan_char(scanner, '"'))
        return false;
    scan_blanks(scanner);
    while (!quoted && next > start && next - 1 != last_escaped && g_ascii_isspace(next[-1]))
        next--;

    Slice text = {start, (size_t)(next - start)};
    if (last_escaped)
        return add_escaped_element(list, text);
    if (!quoted && text.size == 4 && (*start | 0x20) == 'n' &&
        scanner_is((Scanner){start, next}, "null"))
        return add_null(list);
    return (quoted || text.size > 0) && add_element(list, text.data, text.size);
}

static bool parse_braced_list(Scanner scanner, ListParse *list)
{
    list->depth = 1;
    scan_blanks(&scanner);
    if (scanner_is(scanner, "}"))
        return true;
    do {
        if (!scan_element(&scanner, list))
            return false;
    } while (scan_char(&scanner, ','));
    return scanner_is(scanner, "}");
}

static Fit parse_list(Column *column, Slice text)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = add_null,
        .yajl_boolean = add_boolean,
        .yajl_number = add_element,
        .yajl_string = add_string,
        .yajl_start_map = refuse_object,
        .yajl_start_array = enter_array,
    };
    Scanner scanner = scanner_trimmed(text);
    ListParse list = {column->elements, FIT_EXACT, 0, NULL};
    bool parsed = scan_char(&scanner, '{') ? parse_braced_list(scanner, &list)
                                           : run_yajl(text, &callbacks, &list);

    if (list.plain)
        g_string_free(list.plain, TRUE);
    if (!parsed) {
        column_truncate(column->elements, column->offsets[column->count]);
        return FIT_NONE;
    }
    column_end_list(column);
    return list.fit;
}

/* PostgreSQL and Java spell some floats with more digits than the fewest: 2.7779999e+09. */
static bool float_rounds_to(float value, double written)
{
    char text[FLOAT_TEXT_BYTES];

    for (int digits = FLT_DIG + 1; digits <= FLT_DECIMAL_DIG; digits++) {
        double rounded;
        int size = snprintf(text, sizeof text, "%.*e", digits - 1, value);

        if (double_from_text(text, (size_t)size, &rounded) && rounded == written)
            return true;
    }
    return false;
}

/* Whether the float is the number in the text, or at least reads as it. */
static bool float_is_faithful(float value, Scanner text)
{
    char shortest[FLOAT_TEXT_BYTES];
    double written, read_back;

    if (!isfinite(value) || (scanner_left(&text) <= FLT_DIG && isnormal(value)))
        return true;
    return double_from_text(text.next, scanner_left(&text), &written) &&
           (written == value ||
            (double_from_text(shortest, (size_t)(float_to_text(shortest, value, true) - shortest),
                              &read_back) &&
             read_back == written) ||
            float_rounds_to(value, written));
}

Fit float_parse(Slice text, float *value)
{
    Scanner scanner = scanner_trimmed(text);

    if (!float_from_text(scanner.next, scanner_left(&scanner), value))
        return FIT_NONE;
    return float_is_faithful(*value, scanner) ? FIT_EXACT : FIT_CUT;
}

static Fit parse_real(Column *column, Slice text)
{
    Scanner scanner = scanner_trimmed(text);
    float narrow = 0;
    double wide;

    if (column->storage == STORAGE_FLOAT) {
        Fit fit = float_parse(text, &narrow);

        if (fit != FIT_NONE)
            column_append_float(column, narrow);
        return fit;
    }
    if (!double_from_text(scanner.next, scanner_left(&scanner), &wide))
        return FIT_NONE;
    column_append_double(column, wide);
    return FIT_EXACT;
}

static Fit parse_into_decimal(Column *column, Slice text)
{
    int128 digits;
    Fit fit = parse_decimal(text, column->type.precision, column->type.scale, &digits);

    if (fit == FIT_NONE) {
        if (!scanner_is(scanner_trimmed(text), "NaN"))
            return FIT_NONE;
        column->has_special = true;
        digits = DECIMAL_NAN;
        fit = FIT_EXACT;
    }
    column_append_decimal(column, digits);
    return fit;
}

static Fit parse_into_integer(Column *column, Slice text)
{
    int64_t value;
    Fit fit = parse_integer_type(text, column->type.kind, &value);

    if (fit == FIT_NONE && column->type.takes_boolean)
        fit = parse_integer_type(text, TYPE_BOOLEAN, &value);
    if (fit == FIT_NONE && column->type.kind >= TYPE_DATE && column->type.kind != TYPE_TIME)
        fit = parse_zero_date(text, column->type.kind, &value);
    if (fit != FIT_NONE) {
        column_append_integer(column, value);
        column->has_special |= value_is_special(column, column->count - 1);
    }
    return fit;
}

Fit value_parse(Column *column, Slice text)
{
    switch (column->storage) {
    case STORAGE_INTEGER:
        return parse_into_integer(column, text);
    case STORAGE_DECIMAL:
        return parse_into_decimal(column, text);
    case STORAGE_BYTES:
        return column->type.kind == TYPE_STRING ? parse_string(column, text)
                                                : parse_binary(column, text);
    case STORAGE_LIST:
        return parse_list(column, text);
    default:
        return parse_real(column, text);
    }
}

void value_parse_or_report(Column *column, Slice text)
{
    Fit fit = value_parse(column, text);

    if (G_LIKELY(fit == FIT_EXACT))
        return;
    if (fit == FIT_NONE)
        column_append_null(column);
    column_report_last_loss(column, text);
}

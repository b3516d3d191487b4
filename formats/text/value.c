#include "formats/text/value.h"

#include "core/scalar_parse.h"
#include "core/scanner.h"
#include "core/value_parse.h"
#include "core/value_text.h"
#include "core/zone.h"
#include "formats/text/java_text.h"

static const struct {
    const char *reason, *fix;
} doubts[] = {
    [RESPELL_NEEDS_MARK] = {"in which the mark could start the fraction or group thousands",
                            "Set text.decimal_mark to \".\" or \",\"."},
    [RESPELL_NEEDS_ORDER] = {"in which the day or the month could come first",
                             "Set text.date_order to dmy, mdy or ymd."},
    [RESPELL_NEEDS_CENTURY] = {"whose year has no century",
                               "Set text.two_digit_years_from, for example to 1950."},
};

void text_value_refuse(Column *column, Slice text, const char *reason, const char *fix)
{
    column_add_fault(column, column->count, text, reason, fix);
    column_append_null(column);
}

static Fit parse_plain(Column *column, Slice text, const ValueStyle *style)
{
    Fit fit = value_parse(column, text);

    if (G_UNLIKELY(style->zone) && fit != FIT_NONE && column->type.kind == TYPE_TIMESTAMPTZ &&
        !column->type.list && !instant_has_offset(text) &&
        !value_is_special(column, column->count - 1)) {
        int64_t *instant = &column->integers[column->count - 1];

        if (!zone_to_instant(style->zone, *instant, instant)) {
            column_truncate(column, column->count - 1);
            return FIT_NONE;
        }
    }
    return fit;
}

static Respell respell(Type type, Slice text, const Spelling *spelling, Respelled *out)
{
    if (type_is_number(type))
        return respell_number(text, spelling, out);
    if (!type_is_temporal(type))
        return RESPELL_NONE;
    return type.kind == TYPE_TIME ? respell_time(text, out) : respell_date(text, spelling, out);
}

static const char *fix_for(Type type, Slice text, const ValueStyle *style)
{
    Spelling open = {.two_digit_years_from = style->spelling.two_digit_years_from};
    Respelled ignored;

    if (is_usual_null(text))
        return "If that stands for NULL, set text.null to it.";
    if (type_is_temporal(type) && respell_number(text, &open, &ignored) != RESPELL_NONE)
        return "A number could count from any day, in any unit; format it as a date before saving "
               "the file.";
    if ((type_is_number(type) || type.number_as_text) && style->spelling.decimal_mark &&
        respell_number(text, &style->spelling, &ignored) == RESPELL_NONE &&
        respell_number(text, &open, &ignored) != RESPELL_NONE)
        return "Its decimal mark is not that of the other numbers; correct it, or set "
               "text.decimal_mark.";
    return NULL;
}

static void report_misfit(Column *column, Slice text, const ValueStyle *style)
{
    const char *fix = fix_for(column->type, text, style);

    if (column->type.kind != TYPE_BINARY && !text_is_utf8(text)) {
        text_value_refuse(column, text, "which is not UTF-8",
                          "Set text.encoding to the file's character set, such as windows-1252.");
    } else if (!fix) {
        column_report_loss(column, text);
        column_append_null(column);
    } else if (column_accept_loss(column)) {
        column_append_null(column);
    } else {
        g_autofree char *reason = g_strdup_printf(
            "which %s cannot hold",
            column->type.number_as_text ? "a number" : type_name(column->type).text);
        text_value_refuse(column, text, reason, fix);
    }
}

static void report_fit(Column *column, Fit fit, Slice text, const ValueStyle *style)
{
    if (fit == FIT_NONE)
        report_misfit(column, text, style);
    else if (fit == FIT_CUT)
        column_report_last_loss(column, text);
}

/* Copies the text without its first currency sign, and gives that sign, which may be empty. */
static Slice take_currency_sign(Slice text, Respelled *rest)
{
    const char *end = text.data + text.size;

    if (text.size > sizeof rest->text || !text_is_utf8(text))
        return slice_of("");
    for (const char *c = text.data; c < end; c = g_utf8_next_char(c)) {
        if (g_unichar_type(g_utf8_get_char(c)) == G_UNICODE_CURRENCY_SYMBOL) {
            const char *after = g_utf8_next_char(c);

            memcpy(rest->text, text.data, (size_t)(c - text.data));
            memcpy(rest->text + (c - text.data), after, (size_t)(end - after));
            rest->size = text.size - (size_t)(after - c);
            return (Slice){c, (size_t)(after - c)};
        }
    }
    return slice_of("");
}

/* The server judges a currency sign, and what has none of our spellings, such as NaN. */
static void append_number_as_text(Column *column, Slice text, const ValueStyle *style)
{
    Respelled plain;
    Respelled amount;
    Respell result = respell_number(text, &style->spelling, &plain);
    Slice sign = result == RESPELL_NONE ? take_currency_sign(text, &amount) : slice_of("");
    Slice number = sign.size > 0 ? respelled_text(&amount) : text;

    if (sign.size > 0)
        result = respell_number(number, &style->spelling, &plain);
    if (result > RESPELL_DONE) {
        text_value_refuse(column, text, doubts[result].reason, doubts[result].fix);
    } else if (result == RESPELL_DONE) {
        bytes_append(column->bytes, sign.data, sign.size);
        column_append_bytes(column, plain.text, plain.size);
    } else if (fix_for(column->type, number, style) || value_parse(column, text) == FIT_NONE) {
        report_misfit(column, number, style);
    }
}

static bool holds_dates(Type type)
{
    if (!type.list)
        return type.dates_as_text;
    return type.kind == TYPE_DATE || type.kind == TYPE_TIMESTAMP || type.kind == TYPE_TIMESTAMPTZ;
}

/* An instant gets its offset, lest the server pick one. */
static Fit append_with_offset(GString *out, Slice piece, GTimeZone *zone)
{
    int64_t instant;
    Fit fit = instant_has_offset(piece) ? FIT_NONE
                                        : parse_integer_type(piece, TYPE_TIMESTAMPTZ, &instant);

    if (fit == FIT_NONE || instant == INSTANT_INFINITY || instant == INSTANT_MINUS_INFINITY) {
        bytes_append(out, piece.data, piece.size);
        return FIT_EXACT;
    }
    if (!zone_to_instant(zone, instant, &instant))
        return FIT_NONE;
    bytes_commit(out, text_put_timestamp(bytes_reserve(out, TEXT_PUT_BYTES), instant, true));
    return fit;
}

/* Appends a range or array with each date respelled, since the server would read it in its own
 * order, and a list in ours alone. */
static void append_dates_within(Column *column, Slice text, const ValueStyle *style)
{
    const char *end = text.data + text.size;
    bool has_instants = column->type.instants_as_text || column->type.kind == TYPE_TIMESTAMPTZ;
    g_autoptr(GString) whole = g_string_sized_new(text.size);
    Fit worst = FIT_EXACT;

    for (const char *start = text.data, *stop = start; start < end; start = stop) {
        Respelled plain;
        Fit fit = FIT_EXACT;

        while (stop < end && !strchr("[](){},\"\\", *stop))
            stop++;
        stop += stop == start;

        Slice piece = {start, (size_t)(stop - start)};
        bool is_plain = parse_integer_type(piece, TYPE_TIMESTAMPTZ, &(int64_t){0}) != FIT_NONE;
        Respell result = is_plain ? RESPELL_NONE : respell_date(piece, &style->spelling, &plain);
        if (result > RESPELL_DONE) {
            text_value_refuse(column, text, doubts[result].reason, doubts[result].fix);
            return;
        }
        piece = result == RESPELL_DONE ? respelled_text(&plain) : piece;
        if (has_instants)
            fit = append_with_offset(whole, piece, style->zone);
        else
            bytes_append(whole, piece.data, piece.size);
        if (fit == FIT_NONE) {
            text_value_refuse(column, text,
                              "in which a time is skipped by the clock of text.time_zone",
                              "Give it an offset.");
            return;
        }
        worst = MAX(worst, fit);
    }

    Fit parsed = value_parse(column, (Slice){whole->str, whole->len});
    report_fit(column, MAX(worst, parsed), text, style);
}

/* As Hive reads it: what is no base64 is its own bytes. */
static void append_base64(Column *column, Slice text)
{
    int state = 0;
    guint rest = 0;
    size_t size = 0;

    while (size < text.size &&
           (g_ascii_isalnum(text.data[size]) || text.data[size] == '+' || text.data[size] == '/'))
        size++;
    if (size % 4 == 1 ||
        (size < text.size && (text.size % 4 != 0 || text.size - size > 2 ||
                              memcmp(text.data + size, "==", text.size - size) != 0))) {
        column_append_bytes(column, text.data, text.size);
        return;
    }

    guchar *end = (guchar *)bytes_reserve(column->bytes, size + 3);
    end += g_base64_decode_step(text.data, size, end, &state, &rest);
    end += g_base64_decode_step("==", -size % 4, end, &state, &rest);
    bytes_commit(column->bytes, (char *)end);
    column_end_bytes(column);
}

void text_value_append(Column *column, Slice text, const ValueStyle *style)
{
    const Spelling *spelling = &style->spelling;
    Fit fit = FIT_NONE;
    Respelled plain;

    if (style->base64 && column->type.kind == TYPE_BINARY && !column->type.list) {
        append_base64(column, text);
        return;
    }
    if (style->java_binary && column->type.kind == TYPE_BINARY && !column->type.list &&
        java_parse_bytes(column, text))
        return;
    if (column->type.number_as_text && !style->strict) {
        append_number_as_text(column, text, style);
        return;
    }
    if (!style->strict && holds_dates(column->type) && text_is_utf8(text)) {
        append_dates_within(column, text, style);
        return;
    }

    bool point_is_plain =
        spelling->decimal_mark ? spelling->decimal_mark == '.' : !spelling->point_may_group;
    if (point_is_plain || !type_is_number(column->type) || !memchr(text.data, '.', text.size))
        fit = parse_plain(column, text, style);
    if (fit == FIT_NONE && !style->strict) {
        Respell result = respell(column->type, text, spelling, &plain);

        if (result > RESPELL_DONE) {
            text_value_refuse(column, text, doubts[result].reason, doubts[result].fix);
            return;
        }
        if (result == RESPELL_DONE)
            fit = parse_plain(column, respelled_text(&plain), style);
    }
    report_fit(column, fit, text, style);
}

#include "clients/relational/limits.h"

#include "core/value_text.h"

Limits limits_of_time(int digits, int64_t least, int64_t most)
{
    int64_t step = digits >= 0 && digits < 6 ? (int64_t)powers_of_ten[6 - digits] : 1;

    return (Limits){.rule = LIMIT_STEPS, .bound = step, .least = least, .most = most};
}

double real_at_scale(const Column *column, size_t row, int scale)
{
    double value = real_at(column, row);

    if (scale < 0)
        return value;

    double step = pow(10, scale);
    return floor(value) + rint((value - floor(value)) * step) / step;
}

static bool is_same_real(const Column *column, double a, double b)
{
    return column->storage == STORAGE_FLOAT ? (float)a == (float)b : a == b;
}

bool real_survives(const Column *column, size_t row, int scale, bool has_one_zero)
{
    double value = real_at(column, row);
    double kept = real_at_scale(column, row, scale);

    if (has_one_zero && real_is_minus_zero(column, row))
        return false;
    if (is_same_real(column, kept, value))
        return true;

    /* The server's own arithmetic may be off in the last bits, and it shows only `scale` digits. */
    g_autofree char *shown = g_strdup_printf("%.*f", scale, kept);
    return is_same_real(column, strtod(shown, NULL), value);
}

static int64_t count_characters(Slice text, bool utf16)
{
    int64_t count = 0;

    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];

        count += ((byte & 0xc0) != 0x80) + (utf16 && byte >= 0xf0);
    }
    return count;
}

static bool text_is_short(const Limits *limits, Slice text)
{
    while (limits->rule == LIMIT_PADDED && text.size > (size_t)limits->bound &&
           text.data[text.size - 1] == ' ')
        text.size--;
    return limits->rule == LIMIT_TEXT || text.size <= (size_t)limits->bound ||
           (limits->rule != LIMIT_BYTES &&
            count_characters(text, limits->rule == LIMIT_UTF16) <= limits->bound);
}

static Fit text_fit(const Limits *limits, Slice text)
{
    if (!text_is_short(limits, text) || (limits->accepts && !limits->accepts(limits, text)))
        return FIT_NONE;
    return limits->shape ? pg_shape_fit(limits->shape, text, NULL) : FIT_EXACT;
}

static bool has_refused_nul(const Limits *limits, Slice text)
{
    return limits->refuses_nul && memchr(text.data, '\0', text.size);
}

static Fit special_fit(const Limits *limits, int64_t value)
{
    return (is_zero_date(value) ? limits->holds_zero_dates : limits->holds_special) ? FIT_EXACT
                                                                                    : FIT_NONE;
}

static inline Fit integer_fit(const Limits *limits, const Column *column, size_t row)
{
    int64_t value = column->integers[row];

    if (G_UNLIKELY(column->has_special) && value_is_special(column, row))
        return special_fit(limits, value);
    if (G_UNLIKELY(value < limits->least || value > limits->most))
        return value_is_special(column, row) ? special_fit(limits, value) : FIT_NONE;
    return limits->bound <= 1 || value % limits->bound == 0 ? FIT_EXACT : FIT_CUT;
}

/* Of a value that is not NULL. */
static Fit value_fit(const Limits *limits, const Column *column, size_t row)
{
    bool fits = true;

    if (limits->rule == LIMIT_STEPS)
        return integer_fit(limits, column, row);
    if (limits->rule == LIMIT_DIGITS)
        fits = column->decimals[row] == DECIMAL_NAN
                   ? limits->holds_special
                   : column->decimals[row] >= limits->least_digits &&
                         column->decimals[row] <= limits->most_digits;
    else if (limits->rule == LIMIT_FINITE)
        fits = isfinite(real_at(column, row));
    else if (limits->rule != LIMIT_NONE)
        return has_refused_nul(limits, column_bytes(column, row))
                   ? FIT_NONE
                   : text_fit(limits, column_bytes(column, row));
    return fits ? FIT_EXACT : FIT_NONE;
}

static bool texts_hold(const Limits *limits, const Column *column)
{
    /* Nothing that is no longer than the bound can pass it. */
    size_t safe_size = limits->rule == LIMIT_TEXT ? SIZE_MAX : (size_t)limits->bound;

    if (has_refused_nul(limits, (Slice){column->bytes->str, column->bytes->len}))
        return false;
    for (size_t row = 0; row < column->count; row++) {
        Slice text = column_bytes(column, row);

        if ((text.size > safe_size || limits->accepts || limits->shape) && column->valid[row] &&
            text_fit(limits, text) != FIT_EXACT)
            return false;
    }
    return true;
}

bool limits_hold(const Limits *limits, const Column *column)
{
    if (limits->rule == LIMIT_NONE)
        return true;
    if (column->elements)
        return limits_hold(limits, column->elements);
    if (column->storage == STORAGE_BYTES)
        return texts_hold(limits, column);
    for (size_t row = 0; row < column->count; row++) {
        Fit fit = limits->rule == LIMIT_STEPS ? integer_fit(limits, column, row)
                                              : value_fit(limits, column, row);
        if (fit != FIT_EXACT && column->valid[row])
            return false;
    }
    return true;
}

Fit limits_apply(const Limits *limits, Column *to, const Column *from, size_t row)
{
    Fit fit = FIT_EXACT;

    if (from->elements && from->valid[row]) {
        for (size_t i = from->offsets[row]; i < from->offsets[row + 1]; i++) {
            Fit element = limits_apply(limits, to->elements, from->elements, i);

            fit = MAX(fit, element);
        }
        column_end_list(to);
        return fit;
    }

    fit = from->valid[row] ? value_fit(limits, from, row) : FIT_EXACT;
    if (fit == FIT_EXACT || (fit == FIT_CUT && limits->shape))
        column_append_from(to, from, row);
    else if (fit == FIT_CUT)
        column_append_integer(to, floor_divide(from->integers[row], limits->bound) * limits->bound);
    else
        column_append_null(to);
    return fit;
}

bool limits_report(const Limits *limits, const Column *column, size_t row)
{
    if (column_accept_loss(column))
        return true;

    g_autoptr(GString) text = g_string_new(NULL);
    value_append_text(text, column, row);

    Slice value = {text->str, text->len};
    g_autofree char *reason =
        has_refused_nul(limits, value)
            ? g_strdup_printf("whose NUL character %s cannot hold", limits->product)
            : g_strdup_printf("which %s cannot hold", limits->type);
    const char *fix = NULL;
    if (limits->shape && !column->elements)
        pg_shape_fit(limits->shape, value, &fix);
    column_add_fault(column, row, value, reason, fix);
    return false;
}

const Column *limits_vet(const Limits *limits, const Column *column, Column *amended,
                         uint8_t *left_out)
{
    if (limits_hold(limits, column))
        return column;
    column_truncate(amended, 0);
    for (size_t row = 0; row < column->count; row++)
        if (limits_apply(limits, amended, column, row) != FIT_EXACT)
            left_out[row] |= !limits_report(limits, column, row);
    return amended;
}

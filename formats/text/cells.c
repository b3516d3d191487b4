/* The commonest spellings of the commonest types are read here, eight digits at a time, which the
 * slack after a cell allows. All else goes to value.c. */
#include "formats/text/cells.h"

#include "core/decimal.h"
#include "core/scanner.h"
#include "formats/text/marks.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))
#define QUICK_DIGITS 16
#define ISO_DATE_BYTES 10

void cell_reader_init(CellReader *reader, const DelimitedLayout *layout, size_t index, Type type,
                      Evidence file)
{
    const Dialect *dialect = &layout->text->dialect;

    *reader = (CellReader){
        .layout = layout,
        .index = index,
        .style = {delimited_spelling(layout, index, file), layout->written,
                  dialect->rules == RULES_TEXT, layout->text->zone, dialect->for_hive},
        .null = dialect_null(dialect, type),
    };
    memcpy(reader->short_null, reader->null.data,
           MIN(reader->null.size, sizeof reader->short_null));
    reader->needs_thought[(uint8_t)reader->null.data[0]] = true;
    reader->needs_thought[(uint8_t)HIVE_NULL[0]] = true;
    reader->needs_thought['\''] |= dialect->guard_formulas;
    if (layout->doubtful_null.size > 0)
        reader->needs_thought[(uint8_t)layout->doubtful_null.data[0]] = true;
}

static bool is_null_marker(const CellReader *reader, Slice text)
{
    return slice_equal(text, reader->null) ||
           (reader->layout->hive_null && slice_equal(text, slice_of(HIVE_NULL)));
}

/* Compares a short marker in one go, which the slack after a cell allows. */
static inline bool is_bare_null(const CellReader *reader, const Cell *cell)
{
    return cell->size == reader->null.size && cell->size < sizeof reader->short_null &&
           !cell->quoted &&
           (load_le64(cell->data) & ((UINT64_C(1) << 8 * cell->size) - 1)) ==
               load_le64(reader->short_null);
}

static void append_with_thought(const CellReader *reader, Cell *cell, Column *column)
{
    const DelimitedLayout *layout = reader->layout;
    const Dialect *dialect = &layout->text->dialect;
    bool any_text_fits = column->storage == STORAGE_BYTES && column->type.mark == MARK_NONE &&
                         !column->type.number_as_text;
    bool lenient = !any_text_fits && !layout->written;
    bool may_be_null = !cell->quoted || dialect->rules == RULES_TEXT || lenient;
    bool null = may_be_null && is_null_marker(reader, cell_text(cell));

    if (cell->escaped && !null) {
        cell_unescape(cell, dialect);
        null = dialect->null_escaped && is_null_marker(reader, cell_text(cell));
    }

    Slice text = cell_text(cell);
    Scanner trimmed = scanner_trimmed(text);
    if (null ||
        (lenient && (scanner_left(&trimmed) == 0 ||
                     is_null_marker(reader, (Slice){trimmed.next, scanner_left(&trimmed)})))) {
        column_append_null(column);
    } else if (may_be_null && text.size > 0 && slice_equal(text, layout->doubtful_null)) {
        text_value_refuse(column, text, "which may be text or may stand for NULL",
                          "Set text.null to what stands for NULL in this file.");
    } else {
        if (dialect->guard_formulas && column->type.kind == TYPE_STRING && text.size > 0 &&
            text.data[0] == '\'')
            text = (Slice){text.data + 1, text.size - 1};
        text_value_append(column, text, &reader->style);
    }
}

/* For 1 to 8 digits. */
static inline bool read_eight_digits(const char *text, size_t count, uint64_t *value)
{
    uint64_t digits = (load_le64(text) ^ EACH_BYTE('0')) << (64 - 8 * count);
    bool valid = ((digits | (digits + EACH_BYTE(6))) & EACH_BYTE(0xf0)) == 0;

    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *value = (digits * 10000 + (digits >> 32)) & UINT32_MAX;
    return valid;
}

static inline bool read_digits(const char *text, size_t count, uint64_t *value)
{
    uint64_t low;

    if (G_LIKELY(count - 1 < 8))
        return read_eight_digits(text, count, value);
    if (count - 1 >= QUICK_DIGITS || !read_eight_digits(text, count - 8, value) ||
        !read_eight_digits(text + count - 8, 8, &low))
        return false;
    *value = *value * 100000000 + low;
    return true;
}

static inline bool append_integer(Column *column, const Cell *cell, uint64_t largest)
{
    bool negative = cell->data[0] == '-';
    uint64_t value;

    if (!read_digits(cell->data + negative, cell->size - negative, &value) || value > largest)
        return false;
    column_append_integer(column, negative ? -(int64_t)value : (int64_t)value);
    return true;
}

/* For a number with exactly the column's scale, which is at least 1. */
static inline bool append_decimal(Column *column, const Cell *cell, char mark)
{
    size_t scale = column->type.scale;
    bool negative = cell->data[0] == '-';
    size_t whole_digits = cell->size - negative - 1 - scale;
    const char *digits = cell->data + negative;
    uint64_t whole;
    uint64_t fraction;

    if (cell->size < scale + 2 + negative || cell->size > QUICK_DIGITS + 2 ||
        digits[whole_digits] != mark || !read_digits(digits, whole_digits, &whole) ||
        !read_digits(digits + whole_digits + 1, scale, &fraction))
        return false;

    int64_t value = (int64_t)(whole * (uint64_t)powers_of_ten[scale] + fraction);
    if (value >= powers_of_ten[column->type.precision])
        return false;
    column_append_decimal(column, negative ? -value : value);
    return true;
}

static inline bool append_date(Column *column, const Cell *cell)
{
    const char *text = cell->data;
    char packed[8];
    uint64_t digits;

    if (cell->size != ISO_DATE_BYTES || text[4] != '-' || text[7] != '-')
        return false;
    store_le64(packed, load_le32(text) | (uint64_t)load_le16(text + 5) << 32 |
                           (uint64_t)load_le16(text + 8) << 48);
    if (!read_eight_digits(packed, 8, &digits))
        return false;

    uint32_t number = (uint32_t)digits;
    CivilDate date = {number / 10000, (int)(number / 100 % 100), (int)(number % 100)};
    if (date.year == 0 || !civil_is_valid(date))
        return false;
    column_append_integer(column, days_from_civil(date));
    return true;
}

static inline bool append_ascii(Column *column, const Cell *cell)
{
    if (!padded_is_ascii(cell_text(cell)))
        return false;

    char *out = bytes_reserve(column->bytes, cell->size);
    size_t slot = column_next_slot(column);
    bytes_commit(column->bytes, bytes_copy_padded(out, cell->data, cell->size));
    column->offsets[slot + 1] = column->bytes->len;
    return true;
}

static uint64_t largest_integer(TypeKind kind)
{
    return (UINT64_C(1) << ((8 << (kind - TYPE_INT8)) - 1)) - 1;
}

/* Runs `append_quickly`, an expression about `cell`, on each cell that can only be a value. */
#define APPEND_EACH(append_quickly)                                                                \
    for (size_t row = 0; row < count; row++) {                                                     \
        Cell *cell = &cells[row * stride];                                                         \
        if (is_bare_null(reader, cell))                                                            \
            column_append_null(column);                                                            \
        else if (G_UNLIKELY(cell->size == 0 || cell->escaped ||                                    \
                            reader->needs_thought[(uint8_t)cell->data[0]] || !(append_quickly)))   \
            append_with_thought(reader, cell, column);                                             \
    }

void cell_reader_append(const CellReader *reader, Cell *cells, size_t count, size_t stride,
                        Column *column)
{
    const Spelling *spelling = &reader->style.spelling;
    Type type = column->type;
    bool plain =
        !type.list && type.mark == MARK_NONE && !type.number_as_text && !type.dates_as_text;

    if (plain && type.kind >= TYPE_INT8 && type.kind <= TYPE_INT64) {
        uint64_t largest = largest_integer(type.kind);
        APPEND_EACH(append_integer(column, cell, largest))
    } else if (plain && type.kind == TYPE_DECIMAL && type.scale > 0 &&
               (spelling->decimal_mark || !spelling->point_may_group)) {
        char mark = spelling->decimal_mark ? spelling->decimal_mark : '.';
        APPEND_EACH(append_decimal(column, cell, mark))
    } else if (plain && type.kind == TYPE_DATE) {
        APPEND_EACH(append_date(column, cell))
    } else if (plain && type.kind == TYPE_STRING) {
        APPEND_EACH(append_ascii(column, cell))
    } else {
        APPEND_EACH(false)
    }
}

/* Records are cut a few dozen at a time, and then turned into values column by column. */
#include "formats/text/reader.h"

#include "core/scanner.h"
#include "formats/lob/reference.h"
#include "formats/text/cells.h"

#define PENDING_CELLS 1024
#define MIN_PENDING_RECORDS 16
#define MAX_TRAILING_BLANKS 1024
#define DOS_END_OF_FILE "\x1a"

typedef struct {
    BatchReader reader;
    const DelimitedLayout *layout;
    Schema *schema;
    Records *records;
    CellReader *columns;
    size_t width;
    Cell *cells; /* of the pending records, `width` each */
    size_t pending, max_pending;
} Reader;

static const struct {
    const char *reason, *fix;
} defects[] = {
    [DEFECT_OPEN_QUOTE] = {"has a quote that is never closed",
                           "Close it, or set text.quote to \"\" if quotes are ordinary text."},
    [DEFECT_AFTER_QUOTE] = {"has text after a closing quote",
                            "Double the quotes inside a field, or set text.escape, "
                            "text.delimiter or text.quote."},
    [DEFECT_OPEN_ESCAPE] = {"ends in the middle of an escape", "Check text.escape."},
};

static void append_pending(Reader *reader, Batch *batch)
{
    for (size_t i = 0; reader->pending > 0 && i < reader->schema->count; i++) {
        const CellReader *column = &reader->columns[i];
        cell_reader_append(column, reader->cells + column->index, reader->pending, reader->width,
                           &batch->columns[i]);
    }
    batch->rows += reader->pending;
    reader->pending = 0;
}

static bool is_blank_line(const Record *record, const Cell *first)
{
    Scanner text = scanner_trimmed(cell_text(first));

    return record->count == 1 && !first->quoted && !record->defect &&
           (scanner_left(&text) == 0 || scanner_is(text, DOS_END_OF_FILE));
}

static bool only_blanks_follow(const Records *records)
{
    const char *next = records->next;

    if (!records->drained || records->end - next > MAX_TRAILING_BLANKS)
        return false;
    while (next < records->end && g_ascii_isspace(*next))
        next++;
    return next == records->end;
}

static bool is_skipped(const Reader *reader, const Record *record, const Cell *cells)
{
    switch (reader->layout->blanks) {
    case BLANKS_SKIP:
        return record->filled == 0 || is_blank_line(record, cells);
    case BLANKS_SKIP_LINES:
        return is_blank_line(record, cells);
    case BLANKS_DOUBTFUL:
        return record->filled == 0 && only_blanks_follow(reader->records);
    default:
        return false;
    }
}

static bool is_sound(const Reader *reader, const Record *record)
{
    const DelimitedLayout *layout = reader->layout;
    /* A delimiter may end each line, but one in a value must not pass for that. */
    bool empty_extras = record->count > reader->width && record->filled <= reader->width &&
                        layout->delimiter_ends_lines;

    return !record->defect && (record->count == reader->width || empty_extras) &&
           (record->filled > 0 || layout->blanks != BLANKS_DOUBTFUL);
}

/* Cuts a record with too many fields again, taking references to large objects as one each. */
static bool rejoin_references(const Reader *reader, const Record *record, Cell *cells)
{
    const Dialect *dialect = &reader->layout->text->dialect;
    char *next = cells->data;
    char *end = reader->records->next;
    size_t count = 0;

    if (dialect->quote || dialect->escape || dialect->delimiter != ',' ||
        record->count <= reader->width)
        return false;
    end -= end[-1] == dialect->line_end;
    end -= end[-1] == '\r' && dialect->line_end == '\n';
    for (; next <= end && count < reader->width; next += cells[count++].size + 1) {
        LobReference ignored;
        char *rest = next + lob_reference_scan((Slice){next, (size_t)(end - next)}, &ignored);
        char *comma = memchr(rest, ',', (size_t)(end - rest));

        cells[count] = (Cell){.data = next, .size = (uint32_t)((comma ? comma : end) - next)};
    }
    return count == reader->width && next > end;
}

static void reject(const Reader *reader, const Record *record, Batch *batch)
{
    const Schema *file = reader->layout->layout.schema;
    size_t count = record->count;

    batch->positions[batch->rows] = record->line;
    if (record->defect)
        batch_reject_record(batch, defects[record->defect].fix, "%s",
                            defects[record->defect].reason);
    else if (count < reader->width)
        batch_reject_record(batch, "Complete the record, or check text.delimiter.",
                            "has %zu field%s, not %zu, and ends before column \"%s\"", count,
                            count == 1 ? "" : "s", reader->width, file->fields[count].name);
    else if (count > reader->width)
        batch_reject_record(batch,
                            "If a value holds the delimiter, it needs quotes or an escape: check "
                            "text.delimiter, text.quote and text.escape.",
                            "has %zu fields, not %zu", count, reader->width);
    else
        batch_reject_record(batch, "Set text.blank_rows to skip or keep.",
                            "is blank, which in a file of one column may stand for NULL");
}

static bool reader_read(BatchReader *base, Batch *batch, GError **error)
{
    Reader *reader = (Reader *)base;
    Records *records = reader->records;
    size_t bytes = 0;

    while (batch->rows + reader->pending < batch->row_limit && bytes < batch->byte_limit) {
        Cell *cells = reader->cells + reader->pending * reader->width;
        const char *start = records->next;
        Record record;
        Cut cut = records_cut(records, cells, MAX(reader->width, 1), &record);

        if (cut == CUT_END) {
            text_file_reached_end(reader->layout->text, records);
            break;
        }
        if (cut == CUT_NEEDS_MORE) {
            append_pending(reader, batch);
            if (!text_file_refill(reader->layout->text, records, error))
                return false;
        } else if (record.filled <= 1 && is_skipped(reader, &record, cells)) {
            continue;
        } else if (G_LIKELY(is_sound(reader, &record)) ||
                   rejoin_references(reader, &record, cells)) {
            bytes += (size_t)(records->next - start);
            batch->positions[batch->rows + reader->pending] = record.line;
            if (++reader->pending == reader->max_pending)
                append_pending(reader, batch);
        } else {
            append_pending(reader, batch);
            reject(reader, &record, batch);
        }
    }
    append_pending(reader, batch);
    return true;
}

static void reader_free(BatchReader *base)
{
    Reader *reader = (Reader *)base;

    records_free(reader->records);
    schema_free(reader->schema);
    g_free(reader->columns);
    g_free(reader->cells);
    g_free(reader);
}

Schema *picked_schema(const FileLayout *layout, const ColumnPick *picks, size_t count)
{
    Schema *schema = schema_new(layout->schema->name);

    for (size_t i = 0; i < count; i++) {
        Field *field = schema_add_copy(schema, &layout->schema->fields[picks[i].index]);

        if (!layout->typed)
            field->type = picks[i].type;
    }
    return schema;
}

BatchReader *delimited_reader_open(const FileLayout *base, size_t split, const ColumnPick *picks,
                                   size_t count, GError **error)
{
    const DelimitedLayout *layout = (const DelimitedLayout *)base;
    Records *records = text_file_records(layout->text, split, error);

    if (!records)
        return NULL;

    Reader *reader = g_new(Reader, 1);
    Schema *schema = picked_schema(base, picks, count);
    size_t room = MAX(base->schema->count, 1);
    size_t max_pending = MAX(PENDING_CELLS / room + 1, MIN_PENDING_RECORDS);
    *reader = (Reader){
        .reader = {schema, reader_read, reader_free},
        .layout = layout,
        .schema = schema,
        .records = records,
        .columns = g_new(CellReader, count),
        .width = base->schema->count,
        .cells = g_new(Cell, max_pending * room),
        .max_pending = max_pending,
    };
    Evidence evidence = delimited_evidence(layout, picks, count);
    for (size_t i = 0; i < count; i++)
        cell_reader_init(&reader->columns[i], layout, picks[i].index, schema->fields[i].type,
                         evidence);
    return &reader->reader;
}

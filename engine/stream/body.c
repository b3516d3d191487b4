#include "engine/stream/body.h"

#include "core/value_text.h"
#include "engine/dataset/infer.h"
#include "formats/jsonl/format.h"
#include "formats/jsonl/reader.h"
#include "formats/text/format.h"
#include "formats/text/layout.h"
#include "formats/text/value.h"

#define BODY_NAME "the body"
#define SHOWN_EXTRA_BYTES 100
#define NO_PLACE SIZE_MAX

typedef struct {
    BatchReader base;
    const StreamShape *shape;
    int64_t now;
    InputFile *file;
    FormatOptions options;

    TextFile *text; /* of plain lines */
    Records *lines;

    FileLayout *layout; /* of the other kinds */
    BatchReader *fields;
    Batch *batch;   /* of `fields` */
    size_t *places; /* per field, its column in the rows; or NO_PLACE */
    bool gathered;  /* the field without a place is an object of all such fields */
    GString *extra;
    int64_t lines_before; /* the first record: a title and a header */
} Reader;

static InputFile *open_body(const Body *body)
{
    return input_file_from_memory(BODY_NAME, body->text.data, body->text.size);
}

json_t *body_infer_columns(const Body *body, const StreamShape *shape, GError **error)
{
    if (body->kind == INPUT_LINES)
        return json_pack("{s:s}", STREAM_LINE_COLUMN, "string");

    const Format *format = body->kind == INPUT_CSV ? &csv_format : &jsonl_format;
    FormatOptions options = {.text = shape->source_text};
    g_autoptr(InputFile) file = open_body(body);
    g_autoptr(FileLayout) layout = format->inspect(file, &options, 0, error);
    const json_t *keys = json_object_get(shape->definition, "partition_by");
    g_autoptr(Schema) schema = layout ? infer_lasting_schema(format, layout, keys, error) : NULL;
    if (!schema)
        return NULL;

    json_t *types = json_object();
    for (size_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];

        if (*field->name && !stream_column_is_reserved(field->name))
            json_object_set_new(types, field->name, json_string(type_name(field->type).text));
    }
    return types;
}

/* A column's own type would take 007 as 7, and round a long fraction. Nobody asked for that of a
 * type that was only inferred. */
static bool needs_vetting(const StreamShape *shape, Type type)
{
    return shape->inferred && (type_is_number(type) || type.kind == TYPE_BOOLEAN);
}

static void append_vetted(Column *to, const Column *from, TextHint hint)
{
    ValueStyle style = {.spelling.decimal_mark = hint == HINT_DECIMAL_COMMA ? ',' : '.'};

    for (size_t row = 0; row < from->count; row++) {
        Slice text = column_bytes(from, row);

        if (text.size == 0) {
            column_append_null(to);
        } else if (infer_allows(to->type, text, hint)) {
            text_value_append(to, text, &style);
        } else {
            column_report_loss(to, text);
            column_append_null(to);
        }
    }
}

/* The fields of a row that have no column, as a JSON object; empty if there are none. */
static Slice extra_of(Reader *reader, size_t row)
{
    const Batch *fields = reader->batch;
    GString *out = g_string_truncate(reader->extra, 0);

    for (size_t i = 0; i < fields->schema->count; i++) {
        if (reader->places[i] != NO_PLACE || !fields->columns[i].valid[row])
            continue;
        if (reader->gathered)
            return column_bytes(&fields->columns[i], row);
        bytes_append(out, out->len ? "," : "{", 1);
        text_append_json_string(out, slice_of(fields->schema->fields[i].name));
        bytes_append(out, ":", 1);
        value_append_json(out, &fields->columns[i], row, false);
    }
    bytes_append(out, "}", out->len > 0);
    return (Slice){out->str, out->len};
}

static void refuse_extra(Batch *batch, size_t row, Slice extra)
{
    g_autofree char *shown =
        g_utf8_make_valid(extra.data, (gssize)MIN(extra.size, SHOWN_EXTRA_BYTES));
    Fault fault = {row, -1, NULL, g_strdup_printf("has fields without a column: %s", shown),
                   g_strdup("Leave them out, or add them to the stream's \"columns\".")};

    g_array_append_val(batch->faults, fault);
}

static void place_extras(Reader *reader, Batch *batch)
{
    for (size_t row = 0; row < batch->rows; row++) {
        Slice extra = extra_of(reader, row);

        if (extra.size > 0 && shape_has_extra(reader->shape))
            column_append_bytes(&batch->columns[1], extra.data, extra.size);
        else if (extra.size > 0)
            refuse_extra(batch, row, extra);
        else if (shape_has_extra(reader->shape))
            column_append_null(&batch->columns[1]);
    }
}

static void move_faults(Reader *reader, Batch *batch)
{
    gsize count;
    g_autofree Fault *faults = g_array_steal(reader->batch->faults, &count);

    for (Fault *fault = faults; count > 0 && fault < faults + count; fault++) {
        if (fault->column >= 0 && reader->places[fault->column] == NO_PLACE) {
            g_autofree char *reason = fault->reason;

            fault->reason = g_strdup_printf("has \"%s\", %s", fault->value, reason);
            g_clear_pointer(&fault->value, g_free);
        }
        if (fault->column >= 0)
            fault->column = (gssize)reader->places[fault->column];
        g_array_append_val(batch->faults, *fault);
    }
}

static bool read_fields(Reader *reader, Batch *batch, GError **error)
{
    Batch *fields = reader->batch;

    batch_clear(fields);
    fields->row_limit = MIN(fields->row_limit, batch->row_limit);
    if (!reader->fields->read(reader->fields, fields, error))
        return false;
    batch->rows = fields->rows;
    for (size_t row = 0; row < fields->rows; row++)
        batch->positions[row] = reader->lines_before + fields->positions[row];
    move_faults(reader, batch);
    place_extras(reader, batch);
    for (size_t i = 0; i < fields->schema->count; i++) {
        if (reader->places[i] == NO_PLACE)
            continue;

        Column *column = &batch->columns[reader->places[i]];
        if (needs_vetting(reader->shape, column->type))
            append_vetted(column, &fields->columns[i], fields->schema->fields[i].hint);
        else
            column_swap_values(column, &fields->columns[i]);
    }
    return true;
}

static bool read_lines(Reader *reader, Batch *batch, GError **error)
{
    const StreamShape *shape = reader->shape;
    Column *column = &batch->columns[shape_first_column(shape) + shape_line_column(shape)];

    while (batch_has_room(batch, column->bytes ? column->bytes->len : 0)) {
        Cell cell;
        Record record;
        Cut cut = records_cut(reader->lines, &cell, 1, &record);

        if (cut == CUT_END)
            break;
        if (cut == CUT_RECORD) {
            text_value_append(column, cell_text(&cell), &(ValueStyle){0});
            batch->positions[batch->rows++] = record.line;
        } else if (!text_file_refill(reader->text, reader->lines, error)) {
            return false;
        }
    }
    return true;
}

static bool read_rows(BatchReader *base, Batch *batch, GError **error)
{
    Reader *reader = (Reader *)base;

    if (!(reader->lines ? read_lines : read_fields)(reader, batch, error))
        return false;
    for (size_t row = 0; row < batch->rows; row++)
        column_append_integer(&batch->columns[0], reader->now);
    for (size_t i = 1; i < base->schema->count; i++)
        while (batch->columns[i].count < batch->rows)
            column_append_null(&batch->columns[i]);
    return true;
}

static bool open_lines(Reader *reader, GError **error)
{
    if (shape_line_column(reader->shape) < 0)
        return fail(error, LADLE_ERROR_DATA,
                    "plain lines need a column called \"line\", which the stream lacks; say what "
                    "the body holds with ?input=jsonl or ?input=csv");
    reader->text = text_file_open(reader->file, &reader->options, error);
    if (!reader->text)
        return false;

    /* A CR within a line, as progress bars write them, is no line end. */
    Slice start = reader->text->sample;
    bool ends_with_cr = start.size > 0 && start.data[start.size - 1] == '\r' &&
                        !memchr(start.data, '\n', start.size);
    char end = ends_with_cr ? '\r' : '\n';
    reader->text->dialect = (Dialect){.delimiter = end, .line_end = end};
    text_file_split(reader->text, 0, 1, 0);
    reader->lines = text_file_records(reader->text, 0, error);
    return reader->lines != NULL;
}

/* A name that is spelled exactly takes its column before one that differs in case. */
static size_t place_of(const Reader *reader, size_t field, const bool *taken)
{
    const Schema *columns = reader->shape->columns;
    const Schema *file = reader->layout->schema;
    gssize column = reader->gathered || !reader->layout->named
                        ? (field < columns->count ? (gssize)field : -1)
                        : schema_find(columns, file->fields[field].name);

    if (column < 0 || taken[column])
        return NO_PLACE;
    if (!reader->gathered && !g_str_equal(columns->fields[column].name, file->fields[field].name) &&
        reader->layout->named && schema_find(file, columns->fields[column].name) >= 0 &&
        schema_find(file, columns->fields[column].name) != (gssize)field)
        return NO_PLACE;
    return shape_first_column(reader->shape) + (size_t)column;
}

static bool open_fields(Reader *reader, const Format *format, GError **error)
{
    const StreamShape *shape = reader->shape;
    const Schema *file = reader->layout->schema;
    g_autofree ColumnPick *picks = g_new(ColumnPick, file->count);
    g_autofree bool *taken = g_new0(bool, shape->columns->count);
    size_t placed = 0;

    reader->places = g_new(size_t, file->count);
    for (size_t i = 0; i < file->count; i++) {
        size_t place = reader->places[i] = place_of(reader, i, taken);

        picks[i] = (ColumnPick){i, {.kind = TYPE_STRING}};
        if (place == NO_PLACE)
            continue;
        taken[place - shape_first_column(shape)] = true;
        placed++;
        if (!needs_vetting(shape, shape->rows->fields[place].type))
            picks[i].type = shape->rows->fields[place].type;
    }
    if (file->count > 0 && placed == 0)
        return fail(error, LADLE_ERROR_DATA,
                    "the header names none of the stream's columns, such as \"%s\"; start every "
                    "body with a header, or set source_text.header to false",
                    shape->columns->fields[0].name);
    reader->fields = format->open_reader(reader->layout, 0, picks, file->count, error);
    reader->batch = reader->fields ? batch_new(reader->fields->schema) : NULL;
    return reader->batch != NULL;
}

static void reader_free(BatchReader *base)
{
    Reader *reader = (Reader *)base;

    batch_free(reader->batch);
    batch_reader_free(reader->fields);
    file_layout_free(reader->layout);
    records_free(reader->lines);
    text_file_free(reader->text);
    input_file_free(reader->file);
    g_string_free(reader->extra, TRUE);
    g_free(reader->places);
    g_free(reader);
}

BatchReader *body_read(const Body *body, const StreamShape *shape, GError **error)
{
    Reader *reader = g_new(Reader, 1);
    g_autoptr(BatchReader) base = &reader->base;

    *reader = (Reader){
        .base = {shape->rows, read_rows, reader_free},
        .shape = shape,
        .now = g_get_real_time(),
        .file = open_body(body),
        .options = {.text = shape->source_text, .destination = shape->columns},
        .gathered = body->kind == INPUT_JSONL,
        .extra = g_string_new(NULL),
    };
    if (body->kind == INPUT_LINES)
        return open_lines(reader, error) ? g_steal_pointer(&base) : NULL;
    reader->layout = reader->gathered
                         ? jsonl_inspect_known(reader->file, &reader->options, error)
                         : csv_format.inspect(reader->file, &reader->options, 0, error);
    if (reader->layout && !reader->gathered)
        reader->lines_before = ((const DelimitedLayout *)reader->layout)->text->lines_before[0];
    return reader->layout &&
                   open_fields(reader, reader->gathered ? &jsonl_format : &csv_format, error)
               ? g_steal_pointer(&base)
               : NULL;
}

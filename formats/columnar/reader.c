#include <inttypes.h>

#include "core/value_text.h"
#include "formats/columnar/decoder.h"

typedef struct {
    BatchReader base;
    Decoder *decoder;
    Schema *schema;
    const Shape **shapes; /* per field */
    size_t next_group, end_group;
    int64_t row, group_end;
    size_t step; /* how many rows to read before looking at the batch's size again */
    /* Where a leaf waits on its way into JSON, per storage. */
    Column *scratch[STORAGE_LIST];
} ColumnarReader;

static Column *scratch_for(ColumnarReader *reader, const Column *target, Type type)
{
    Column **scratch = &reader->scratch[type_storage(type)];

    if (!*scratch)
        *scratch = column_new(target->batch, target->index, type);
    column_truncate(*scratch, 0);
    (*scratch)->batch = target->batch;
    (*scratch)->index = target->index;
    (*scratch)->type = type;
    return *scratch;
}

bool fail_too_many_items(Decoder *decoder)
{
    return fail(&decoder->error, LADLE_ERROR_TOO_LARGE,
                "a nested value is past the limit of %d items or 1 GiB", MAX_LIST_ITEMS);
}

static bool has_item(Decoder *decoder, const Shape *shape, uint64_t state, size_t index,
                     const GString *bytes)
{
    if (decoder->error || !decoder->calls->has_item(decoder, shape, state, index))
        return false;
    if (index >= MAX_LIST_ITEMS || (bytes && bytes->len > MAX_RECORD_BYTES + BATCH_BYTES))
        return fail_too_many_items(decoder);
    return true;
}

static void put_json(ColumnarReader *reader, const Shape *shape, Column *target);

/* JSON's keys are strings, so any other becomes its text. */
static void put_key(ColumnarReader *reader, const Shape *shape, Column *target)
{
    GString *out = target->bytes;
    size_t start = out->len;

    put_json(reader, shape, target);
    if (out->len > start && out->str[start] != '"') {
        size_t size = out->len - start;
        g_autofree char *text = g_memdup2(out->str + start, size);

        out->len = start;
        text_append_json_string(out, (Slice){text, size});
    }
    g_string_append_c(out, ':');
}

static void put_entered(ColumnarReader *reader, const Shape *shape, uint64_t state, Column *target)
{
    GString *out = target->bytes;

    if (shape->kind == SHAPE_UNION) {
        put_json(reader, shape_child(shape, state), target);
        return;
    }
    g_string_append_c(out, shape->kind == SHAPE_LIST ? '[' : '{');
    for (size_t i = 0;
         shape->kind == SHAPE_STRUCT ? i < shape->children->len
                                     : has_item(reader->decoder, shape, state, i, out);
         i++) {
        const Shape *child = shape_child(shape, shape->kind == SHAPE_STRUCT ? i : 0);

        if (i > 0)
            g_string_append_c(out, ',');
        if (shape->kind == SHAPE_STRUCT) {
            text_append_json_string(out, (Slice){child->name, strlen(child->name)});
            g_string_append_c(out, ':');
        } else if (shape->kind == SHAPE_MAP) {
            put_key(reader, child, target);
            child = shape->children->len > 1 ? shape_child(shape, 1) : NULL;
        }
        if (child)
            put_json(reader, child, target);
        else
            g_string_append(out, "null");
    }
    g_string_append_c(out, shape->kind == SHAPE_LIST ? ']' : '}');
}

static void put_json(ColumnarReader *reader, const Shape *shape, Column *target)
{
    Decoder *decoder = reader->decoder;
    uint64_t state = 0;

    if (decoder->error)
        return;
    if (shape->kind == SHAPE_LEAF) {
        Type type = shape->has_nanos ? (Type){.kind = TYPE_STRING} : shape->type;
        Column *value = scratch_for(reader, target, type);

        if (decoder->calls->read_leaf(decoder, shape, value, 1))
            value_append_json(target->bytes, value, 0, true);
    } else if (decoder->calls->enter(decoder, shape, &state)) {
        put_entered(reader, shape, state, target);
    } else {
        g_string_append(target->bytes, "null");
    }
}

static void read_nested(ColumnarReader *reader, const Shape *shape, Column *column)
{
    Decoder *decoder = reader->decoder;
    uint64_t state = 0;

    if (!decoder->calls->enter(decoder, shape, &state)) {
        column_append_null(column);
    } else if (column->elements) {
        for (size_t i = 0; has_item(decoder, shape, state, i, column->elements->bytes); i++)
            decoder->calls->read_leaf(decoder, shape_child(shape, 0), column->elements, 1);
        column_end_list(column);
    } else {
        put_entered(reader, shape, state, column);
        column_end_bytes(column);
    }
}

static size_t variable_bytes(const Column *column)
{
    if (column->elements)
        return column->elements->count * sizeof(int64_t) + variable_bytes(column->elements);
    return column->bytes ? column->bytes->len : 0;
}

/* Reads the same rows of each column, and gives the size of the batch's strings and lists. */
static bool read_step(ColumnarReader *reader, Batch *batch, size_t rows, size_t *bytes)
{
    Decoder *decoder = reader->decoder;

    *bytes = 0;
    for (size_t i = 0; i < reader->schema->count; i++) {
        const Shape *shape = reader->shapes[i];
        Column *column = &batch->columns[i];

        if (shape->kind == SHAPE_LEAF)
            decoder->calls->read_leaf(decoder, shape, column, rows);
        else
            for (size_t row = 0; row < rows && !decoder->error; row++)
                read_nested(reader, shape, column);
        if (decoder->error)
            return fail_within(&decoder->error, "column \"%s\", from row %" PRId64 ": ",
                               shape->name, reader->row + 1);
        *bytes += variable_bytes(column);
    }
    for (size_t i = 0; i < rows; i++)
        batch->positions[batch->rows++] = reader->row++;
    return true;
}

/* False at the end of the split, too. */
static bool find_rows(ColumnarReader *reader)
{
    Decoder *decoder = reader->decoder;

    while (reader->row == reader->group_end) {
        if (decoder->ranges && decoder->calls->end_group && !decoder->calls->end_group(decoder))
            return false;
        g_clear_pointer(&decoder->ranges, range_set_free);
        if (reader->next_group == reader->end_group)
            return false;

        size_t index = reader->next_group++;
        const Group *group = &g_array_index(decoder->layout->groups, Group, index);
        reader->row = group->first_row;
        reader->group_end = group->first_row + group->rows;
        decoder->ranges = range_set_new(decoder->layout->base.file);
        if (!decoder->calls->start_group(decoder, index) ||
            !range_set_load(decoder->ranges, &decoder->error))
            return false;
    }
    return true;
}

static bool read_batch(BatchReader *base, Batch *batch, GError **error)
{
    ColumnarReader *reader = (ColumnarReader *)base;
    size_t bytes = 0;

    while (!reader->decoder->error && batch_has_room(batch, bytes) && find_rows(reader)) {
        size_t rows = MIN(MIN(reader->step, batch->row_limit - batch->rows),
                          (size_t)(reader->group_end - reader->row));
        size_t before = bytes;

        if (!read_step(reader, batch, rows, &bytes))
            break;
        reader->step = CLAMP(batch->byte_limit / 2 / ((bytes - before) / rows + 1), 1,
                             MIN(2 * reader->step, STEP_VALUES));
    }
    if (!reader->decoder->error)
        return true;
    g_propagate_error(error, g_error_copy(reader->decoder->error));
    return false;
}

static void reader_free(BatchReader *base)
{
    ColumnarReader *reader = (ColumnarReader *)base;
    Decoder *decoder = reader->decoder;

    for (size_t i = 0; i < G_N_ELEMENTS(reader->scratch); i++)
        column_free(reader->scratch[i]);
    range_set_free(decoder->ranges);
    g_clear_error(&decoder->error);
    g_free(decoder->wanted);
    decoder->calls->free(decoder);
    schema_free(reader->schema);
    g_free(reader->shapes);
    g_free(reader);
}

static Type type_to_read(const Shape *shape, Type wanted)
{
    Type type = shape_type(shape);
    const Shape *leaf = type.list ? shape_child(shape, 0) : shape;

    if (leaf->has_nanos && wanted.kind == TYPE_STRING)
        type.kind = TYPE_STRING;
    return type;
}

BatchReader *columnar_open_reader(Decoder *decoder, const ColumnarLayout *layout, size_t split,
                                  const ColumnPick *picks, size_t count, GError **error)
{
    ColumnarReader *reader = g_new0(ColumnarReader, 1);
    g_autoptr(BatchReader) base = &reader->base;

    decoder->layout = layout;
    decoder->wanted = g_new0(bool, layout->column_count + 1);
    reader->schema = schema_new(NULL);
    reader->base = (BatchReader){reader->schema, read_batch, reader_free};
    reader->decoder = decoder;
    reader->shapes = g_new(const Shape *, count + 1);
    reader->next_group = g_array_index(layout->splits, size_t, split);
    reader->end_group = g_array_index(layout->splits, size_t, split + 1);
    reader->step = 1;
    for (size_t i = 0; i < count; i++) {
        const Shape *shape = reader->shapes[i] = shape_child(layout->root, picks[i].index);

        if (shape_refusal(shape))
            return fail_null(error, LADLE_ERROR_INVALID,
                             "column \"%s\" has %s, which is not supported. Leave the column out, "
                             "or write the file again without that.",
                             shape->name, shape_refusal(shape));
        schema_add(reader->schema, shape->name, type_to_read(shape, picks[i].type));
        for (size_t column = shape->first; column < shape->end; column++)
            decoder->wanted[column] = true;
    }
    return g_steal_pointer(&base);
}

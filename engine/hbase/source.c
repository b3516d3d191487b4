#include "engine/hbase/source.h"

#include "clients/hbase/scanner.h"
#include "core/names.h"
#include "core/value_parse.h"
#include "engine/dataset/rows.h"
#include "engine/hbase/request.h"
#include "formats/text/java_text.h"

/* A position is a region's number above a row's. */
#define ROW_BITS 40
#define IGNORED (-2)
#define MAX_KNOWN_NAMES 4096

typedef struct {
    RowSource base;
    const json_t *request;
    const Cancel *cancel;
    HbaseFamily *family;
    GPtrArray *starts; /* of the regions */
    size_t part_count; /* of the row key */
    gssize *parts;     /* the column of each, or -1 */
    gssize free_part;  /* the only one that can hold the separator, or -1 */
} FamilySource;

typedef struct {
    BatchReader base;
    const FamilySource *source;
    HbaseScanner *scanner;
    Schema *schema;
    ColumnPick *picks;
    GHashTable *columns; /* from a cell's name to what column_of gives */
    Slice *values;       /* per column of the source; `data` is NULL without a cell */
    int64_t position;
} Reader;

/* The column that a cell is for, IGNORED or -1. */
static gssize find_column(const FamilySource *source, const char *qualifier)
{
    size_t index;
    json_t *ignored;

    json_array_foreach (json_object_get(source->request, "ignore_columns"), index, ignored)
        if (names_match(json_string_value(ignored), qualifier))
            return IGNORED;

    gssize column = schema_find(source->base.layout.schema, qualifier);
    bool unasked =
        json_object_get(source->request, "columns") || g_str_equal(qualifier, OWN_ROW_QUALIFIER);
    return column < 0 && unasked ? IGNORED : column;
}

static char *qualifier_of(const FamilySource *source, const Hbase__Cell *cell)
{
    size_t start = MIN(strlen(source->family->name) + 1, cell->column.len);

    return g_utf8_make_valid(hbase_slice(cell->column).data + start,
                             (gssize)(cell->column.len - start));
}

static gssize column_of(Reader *reader, const Hbase__Cell *cell)
{
    const gssize *known = hbase_index_find(reader->columns, cell->column);

    if (known)
        return *known;

    g_autofree char *qualifier = qualifier_of(reader->source, cell);
    gssize column = find_column(reader->source, qualifier);
    /* Not all, since each row may have others. */
    if (column >= 0 || g_hash_table_size(reader->columns) < MAX_KNOWN_NAMES)
        hbase_index_add(reader->columns, cell->column, g_memdup2(&column, sizeof column));
    return column;
}

/* Gives the key's columns that have no cell their part of it. */
static bool divide_key(Reader *reader, Slice key)
{
    const FamilySource *source = reader->source;
    const char *end = key.data + key.size;
    gssize surplus = 1 - (gssize)source->part_count;
    bool needed = false;

    for (size_t i = 0; i < source->part_count; i++)
        needed |= source->parts[i] >= 0 && !reader->values[source->parts[i]].data;
    for (const char *c = key.data; c < end; c++)
        surplus += *c == ROW_KEY_SEPARATOR;
    if (!needed || surplus < 0 || (surplus > 0 && source->free_part < 0))
        return !needed;

    const char *start = key.data;
    for (gssize i = 0; i < (gssize)source->part_count; i++) {
        const char *stop = start;

        for (gssize own = i == source->free_part ? surplus : 0;
             stop < end && (*stop != ROW_KEY_SEPARATOR || own-- > 0);)
            stop++;
        if (source->parts[i] >= 0 && !reader->values[source->parts[i]].data)
            reader->values[source->parts[i]] = (Slice){start, (size_t)(stop - start)};
        start = stop + (stop < end);
    }
    return true;
}

/* Returns false, having rejected the record, unless all of the row has its place. */
static bool place_cells(Reader *reader, const Hbase__Row *row, Batch *batch)
{
    memset(reader->values, 0, reader->source->base.layout.schema->count * sizeof(Slice));
    for (size_t i = 0; i < row->n_cells; i++) {
        gssize column = column_of(reader, row->cells[i]);

        if (column == IGNORED)
            continue;
        if (column < 0 || reader->values[column].data) {
            g_autofree char *qualifier = qualifier_of(reader->source, row->cells[i]);

            batch_reject_record(batch, "Add such a column, or name it in ignore_columns.",
                                "has the cell \"%s\", for which the table has no column",
                                qualifier);
            return false;
        }
        reader->values[column] = hbase_slice(row->cells[i]->value);
    }
    if (divide_key(reader, hbase_slice(row->key)))
        return true;
    batch_reject_record(batch, "Check \"hbase.row_key\", or import it again with add_row_key.",
                        "cannot be divided into %zu values at \"%c\"", reader->source->part_count,
                        ROW_KEY_SEPARATOR);
    return false;
}

static size_t append_values(const Reader *reader, Batch *batch)
{
    size_t bytes = 0;

    for (size_t i = 0; i < batch->schema->count; i++) {
        Column *column = &batch->columns[i];
        Slice text = reader->values[reader->picks[i].index];

        if (!text.data)
            column_append_null(column);
        else if (column->type.kind != TYPE_BINARY || column->type.list ||
                 !java_parse_bytes(column, text))
            value_parse_or_report(column, text);
        bytes += text.size;
    }
    batch->rows++;
    return bytes;
}

static bool read_batch(BatchReader *base, Batch *batch, GError **error)
{
    Reader *reader = (Reader *)base;
    const Hbase__Row *row;

    for (size_t bytes = 0; batch_has_room(batch, bytes);) {
        if (!hbase_scanner_next(reader->scanner, &row, error))
            return false;
        if (!row)
            break;
        batch->positions[batch->rows] = reader->position++;
        if (place_cells(reader, row, batch))
            bytes += append_values(reader, batch);
    }
    return true;
}

static void reader_free(BatchReader *base)
{
    Reader *reader = (Reader *)base;

    hbase_scanner_free(reader->scanner);
    schema_free(reader->schema);
    g_hash_table_unref(reader->columns);
    g_free(reader->picks);
    g_free(reader->values);
    g_free(reader);
}

static HbaseScanner *scan_region(const FamilySource *source, size_t region, bool keys_only,
                                 const Cancel *cancel)
{
    const GPtrArray *starts = source->starts;

    return hbase_scan_range(source->family, starts->pdata[region],
                            region + 1 < starts->len ? starts->pdata[region + 1] : "", keys_only,
                            cancel);
}

static BatchReader *open_reader(const FileLayout *layout, size_t split, const ColumnPick *picks,
                                size_t count, GError **error)
{
    const FamilySource *source = (const FamilySource *)layout;
    Schema *schema = schema_new(NULL);
    Reader reader = {
        .base = {schema, read_batch, reader_free},
        .source = source,
        .scanner = scan_region(source, split, false, source->cancel),
        .schema = schema,
        .picks = g_memdup2(picks, count * sizeof *picks),
        .columns = hbase_index_new(g_free),
        .values = g_new(Slice, layout->schema->count),
        .position = (int64_t)split << ROW_BITS,
    };

    for (size_t i = 0; i < count; i++)
        schema_add(schema, layout->schema->fields[picks[i].index].name, picks[i].type);
    return g_memdup2(&reader, sizeof reader);
}

static char *locate(const FileLayout *layout, int64_t position)
{
    size_t region = (size_t)(position >> ROW_BITS);
    int64_t number = position - ((int64_t)region << ROW_BITS);
    g_autoptr(HbaseScanner) scanner = scan_region((const FamilySource *)layout, region, true, NULL);
    const Hbase__Row *row;

    for (int64_t i = 0; hbase_scanner_next(scanner, &row, NULL) && row; i++)
        if (i == number)
            return g_strdup_printf("the row \"%.*s\"", (int)row->key.len, row->key.data);
    return g_strdup_printf("row %" G_GINT64_FORMAT " of region %zu", number + 1, region + 1);
}

static const Format scan_format = {.name = "hbase", .open_reader = open_reader, .locate = locate};

static void family_source_free(RowSource *base)
{
    FamilySource *source = (FamilySource *)base;

    hbase_family_close(source->family);
    g_clear_pointer(&source->starts, g_ptr_array_unref);
    schema_free(base->layout.schema);
    g_free(source->parts);
    g_free(source);
}

/* The name in HBase of one of the table's columns. */
static const char *cell_name(const json_t *request, const char *column)
{
    const char *from;
    json_t *to;

    json_object_foreach (json_object_get(request, "column_map"), from, to)
        if (names_match(json_string_value(to), column))
            return from;
    return column;
}

static bool find_key(FamilySource *source, const Schema *table, GError **error)
{
    g_autoptr(GArray) key = hbase_request_key(source->request, table, error);
    size_t strings = 0;

    if (!key)
        return false;
    source->part_count = key->len;
    source->parts = g_new(gssize, key->len);
    for (guint i = 0; i < key->len; i++) {
        const Field *field = &table->fields[g_array_index(key, size_t, i)];

        source->parts[i] =
            schema_find(source->base.layout.schema, cell_name(source->request, field->name));
        if (field->type.kind == TYPE_STRING || field->type.list || key->len == 1)
            source->free_part = strings++ ? -1 : (gssize)i;
    }
    return true;
}

Dataset *hbase_dataset_open(const Resources *resources, const json_t *request, const Schema *table,
                            const Schema *destination, const Cancel *cancel, GError **error)
{
    FamilySource *source = g_new(FamilySource, 1);
    Schema *columns = schema_new(NULL);

    for (size_t i = 0; i < destination->count; i++)
        schema_add(columns, cell_name(request, destination->fields[i].name),
                   (Type){.kind = TYPE_STRING});
    *source = (FamilySource){
        .base = {{.schema = columns, .named = true}, &scan_format, .free = family_source_free},
        .request = request,
        .cancel = cancel,
        .family = hbase_request_open(resources, request, cancel, error),
        .free_part = -1,
    };
    if (!source->family || !find_key(source, table, error) ||
        !hbase_family_find(source->family, cancel, error) ||
        !(source->starts = hbase_family_regions(source->family, cancel, error))) {
        family_source_free(&source->base);
        return NULL;
    }
    source->base.name = source->family->table;
    source->base.layout.split_count = source->starts->len;
    return dataset_of_rows(&source->base);
}

#include "clients/hive/reader.h"

#include "clients/hive/result.h"
#include "core/partition_null.h"
#include "core/value_parse.h"

/* Shorter than this, the start of PARTITION_NULL is only underscores. */
#define TELLING_BYTES 3

/* For the NULL of a partition column of strings, Hive gives the name of its directory. */
typedef struct {
    size_t size;  /* of as much of that as the column holds; 0 if it cannot be meant */
    bool is_null; /* it is sure to be */
} Marker;

typedef struct {
    BatchReader reader;
    Schema *columns;
    HiveResult *result;
    Marker *markers; /* per column */
    int64_t rows;
} Reader;

Schema *hive_describe_query(Session *session, const char *from, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT *%s LIMIT 0", from);
    g_autoptr(HiveResult) result = hive_execute(session, sql, NULL, error);

    if (!result)
        return NULL;
    return hive_result_columns(result) ? schema_copy(hive_result_columns(result))
                                       : fail_null(error, LADLE_ERROR_INVALID, "it has no columns");
}

static Marker marker_of(const Field *column, const HiveTable *table)
{
    const char *limit = strstr(column->source_type, "char(");
    size_t size = strlen(PARTITION_NULL);
    size_t index;
    json_t *partition;

    if (column->type.kind != TYPE_STRING)
        return (Marker){0};
    if (limit)
        size = MIN(size, g_ascii_strtoull(limit + strlen("char("), NULL, 10));
    /* A view or a query does not say where its columns come from. */
    if (!table || !(hive_table_is_external(table) || hive_table_is_managed(table)))
        return (Marker){size >= TELLING_BYTES ? size : 0, false};
    json_array_foreach (table->partitions, index, partition)
        if (g_ascii_strcasecmp(json_get_string(partition, "name", ""), column->name) == 0)
            return (Marker){size, size >= TELLING_BYTES};
    return (Marker){0};
}

static bool is_marker(Marker marker, Slice value)
{
    if (!marker.size || value.size < marker.size ||
        memcmp(value.data, PARTITION_NULL, marker.size) != 0)
        return false;
    /* char(n) pads it. */
    while (value.size > marker.size && value.data[value.size - 1] == ' ')
        value.size--;
    return value.size == marker.size;
}

static void append_value(Column *column, Marker marker, Slice value)
{
    if (value.data && !is_marker(marker, value)) {
        value_parse_or_report(column, value);
        return;
    }
    if (value.data && !marker.is_null && !column_accept_loss(column))
        column_add_fault(column, column->count, value,
                         "which is also how Hive gives the NULL of a partition column",
                         "Set allow_loss for the column to write NULL.");
    column_append_null(column);
}

static bool read_batch(BatchReader *base, Batch *batch, GError **error)
{
    Reader *reader = (Reader *)base;
    const Slice *values;

    for (size_t bytes = 0; batch_has_room(batch, bytes); batch->rows++) {
        if (!hive_result_next(reader->result, &values, error))
            return false;
        if (!values)
            break;
        batch->positions[batch->rows] = ++reader->rows;
        for (size_t i = 0; i < base->schema->count; i++) {
            append_value(&batch->columns[i], reader->markers[i], values[i]);
            bytes += values[i].size;
        }
    }
    return true;
}

static void free_reader(BatchReader *base)
{
    Reader *reader = (Reader *)base;

    hive_result_free(reader->result);
    schema_free(reader->columns);
    g_free(reader->markers);
    g_free(reader);
}

BatchReader *hive_read(Session *session, const char *sql, const Schema *columns,
                       const HiveTable *table, GError **error)
{
    g_autoptr(HiveResult) result = hive_execute(session, sql, NULL, error);

    if (!result)
        return NULL;
    if (!hive_result_columns(result) || hive_result_columns(result)->count != columns->count)
        return fail_null(error, LADLE_ERROR_CONFLICT, "its columns have changed; try again");

    Reader *reader = g_new(Reader, 1);
    Schema *own = schema_copy(columns);
    Marker *markers = g_new(Marker, own->count);
    for (size_t i = 0; i < own->count; i++)
        markers[i] = marker_of(&hive_result_columns(result)->fields[i], table);
    *reader = (Reader){{own, read_batch, free_reader}, own, g_steal_pointer(&result), markers, 0};
    return &reader->reader;
}

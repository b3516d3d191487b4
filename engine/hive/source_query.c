#include "engine/hive/source_query.h"

#include "clients/hive/reader.h"
#include "clients/hive/session.h"
#include "clients/hive/zone.h"
#include "engine/dataset/rows.h"

typedef struct {
    RowSource source;
    Session *session;
    char *name;
    char *from; /* and where */
    HiveTable *table;
} QuerySource;

static BatchReader *open_reader(const FileLayout *layout, size_t split, const ColumnPick *picks,
                                size_t count, GError **error)
{
    const QuerySource *self = (const QuerySource *)layout;
    g_autoptr(Schema) columns = schema_new(NULL);
    g_autoptr(GString) sql = g_string_new("SELECT ");

    for (size_t i = 0; i < count; i++)
        schema_add_copy(columns, &layout->schema->fields[picks[i].index]);
    sql_append_columns(sql, &hive_dialect, columns, NULL, count, "");
    g_string_append(sql, self->from);
    return hive_check_zone(self->session, columns, NULL, error)
               ? hive_read(self->session, sql->str, columns, self->table, error)
               : NULL;
}

static char *locate(const FileLayout *layout, int64_t position)
{
    return g_strdup_printf("row %" G_GINT64_FORMAT, position);
}

static void free_source(RowSource *source)
{
    QuerySource *self = (QuerySource *)source;

    session_close(self->session);
    schema_free(source->layout.schema);
    hive_table_free(self->table);
    g_free(self->name);
    g_free(self->from);
    g_free(self);
}

Dataset *hive_query_dataset(Session *session, const char *name, HiveTable *table, const char *where,
                            GError **error)
{
    static const Format format = {.name = "hive", .open_reader = open_reader, .locate = locate};
    QuerySource *self = g_new(QuerySource, 1);

    *self = (QuerySource){
        .source = {{.named = true, .typed = true, .split_count = 1}, &format, .free = free_source},
        .session = session,
        .name = g_strdup(name),
        .table = table,
        .from = g_strdup_printf(where ? " FROM %s WHERE (%s\n)" : " FROM %s", name, where),
    };
    self->source.name = self->name;
    self->source.layout.schema = hive_describe_query(session, self->from, error);
    if (self->source.layout.schema)
        return dataset_of_rows(&self->source);
    free_source(&self->source);
    return NULL;
}

#include "clients/postgres/load_table.h"

#include "clients/postgres/encode_limits.h"
#include "clients/postgres/queue.h"

void pg_append_columns(GString *sql, const PgLoadTable *table, const size_t *columns, size_t count,
                       const char *prefix)
{
    sql_append_columns(sql, &pg_dialect, table->table.columns, columns, count, prefix);
}

static void table_free(LoadTable *base)
{
    PgLoadTable *table = (PgLoadTable *)base;

    schema_free(base->columns);
    g_free(base->computed);
    json_decref(table->facts);
    g_clear_pointer(&table->shapes, g_ptr_array_unref);
    g_free(table->types);
    g_free(table->name);
    g_free(table);
}

LoadTable *pg_load_describe(Session *session, const char *schema, const char *name, GError **error)
{
    PgSession *pg = pg_session(session);
    PgLoadTable *table = g_new0(PgLoadTable, 1);
    g_autoptr(LoadTable) base = &table->table;

    base->free = table_free;
    table->name = pg_table_name(schema, name);

    g_autofree char *select = g_strconcat("SELECT * FROM ", table->name, NULL);
    g_autoptr(PGresult) description = NULL;
    g_autoptr(json_t) parts = NULL;

    /* The table's policies judge the rows, as they do for any other writer. */
    pg_queue_query(pg, "SET row_security = on", NULL, NULL);
    /* Parsing takes the lock that keeps the columns as they are, and needs no right to read. */
    pg_queue_describe(pg, select, NULL, &description);
    pg_queue_json(pg, "load_shapes", PG_PARAMETERS(table->name), &parts);
    if (!(table->facts = pg_query_json(pg, "load_table", PG_PARAMETERS(table->name), error)) ||
        !(base->columns = pg_result_schema(pg, description, table->name, &table->types, error)))
        return NULL;

    table->shapes = pg_shapes_new(parts, base->columns->count);
    base->refers_to_itself = json_get_boolean(table->facts, "refers_to_itself", false);
    base->computed = g_new(bool, base->columns->count);
    for (size_t i = 0; i < base->columns->count; i++) {
        base->computed[i] = json_get_boolean(pg_column_facts(table, i), "computed", false);
        pg_mark_text(table, i, &base->columns->fields[i].type);
    }
    return g_steal_pointer(&base);
}

static bool require_right(const PgLoadTable *table, const char *fact, const char *right,
                          GError **error)
{
    return json_get_boolean(table->facts, fact, false) ||
           fail(error, LADLE_ERROR_DENIED, "the role has no %s right on the table; grant it",
                right);
}

bool pg_load_check(const LoadTable *base, LoadMode mode, GError **error)
{
    const PgLoadTable *table = (const PgLoadTable *)base;
    const char *cascade = json_get_string(table->facts, "cascade", NULL);

    if (mode != LOAD_UPDATE && !require_right(table, "may_insert", "INSERT", error))
        return false;
    if (mode == LOAD_UPDATE || mode == LOAD_UPSERT)
        return require_right(table, "may_update", "UPDATE", error);
    if (mode != LOAD_REPLACE)
        return true;
    if (cascade)
        return fail(error, LADLE_ERROR_CONFLICT,
                    "replacing its rows would delete or change others, through the foreign key %s. "
                    "Use the mode upsert",
                    cascade);
    if (json_get_boolean(table->facts, "inherited", false))
        return fail(error, LADLE_ERROR_CONFLICT,
                    "replacing its rows would empty the tables that inherit from it. Use the mode "
                    "upsert, or delete the rows with a query first");
    return require_right(table, "may_delete", "DELETE", error);
}

static void append_type(GString *sql, Type type)
{
    static const char *const names[] = {
        [TYPE_BOOLEAN] = "boolean",
        [TYPE_INT8] = "smallint",
        [TYPE_INT16] = "smallint",
        [TYPE_INT32] = "integer",
        [TYPE_INT64] = "bigint",
        [TYPE_FLOAT] = "real",
        [TYPE_DOUBLE] = "double precision",
        [TYPE_DECIMAL] = "numeric",
        [TYPE_DATE] = "date",
        [TYPE_TIME] = "time",
        [TYPE_TIMESTAMP] = "timestamp",
        [TYPE_TIMESTAMPTZ] = "timestamptz",
        [TYPE_STRING] = "text",
        [TYPE_BINARY] = "bytea",
    };
    /* json, unlike jsonb, keeps every document as it is. */
    static const char *const marks[] = {[MARK_JSON] = "json", [MARK_UUID] = "uuid"};

    g_string_append(sql, type.mark == MARK_NONE ? names[type.kind] : marks[type.mark]);
    if (type.kind == TYPE_DECIMAL)
        g_string_append_printf(sql, "(%d,%d)", type.precision, type.scale);
    if (type.list)
        g_string_append(sql, "[]");
}

static json_t *known_source_types(PgSession *pg, const Schema *columns, GError **error)
{
    g_autoptr(json_t) declared = json_array();

    for (size_t i = 0; i < columns->count; i++)
        json_array_append_new(declared, json_lenient_string(columns->fields[i].source_type ?: ""));

    g_autofree char *parameter = json_dumps(declared, JSON_COMPACT);
    return pg_query_json(pg, "load_known_types", PG_PARAMETERS(parameter), error);
}

typedef struct {
    const Schema *columns;
    json_t *known; /* per column, whether the server has its source_type */
} NewTable;

static bool spell_type(GString *sql, const Field *column, void *context, GError **error)
{
    const NewTable *table = context;

    if (json_is_true(json_array_get(table->known, (size_t)(column - table->columns->fields))))
        g_string_append(sql, column->source_type);
    else
        append_type(sql, column->type);
    return true;
}

bool pg_load_create_table(Session *session, const char *schema, const char *name,
                          const Schema *columns, GError **error)
{
    g_autoptr(json_t) known = known_source_types(pg_session(session), columns, error);
    g_autofree char *sql = known ? sql_create_table(&pg_dialect, schema, name, columns, spell_type,
                                                    &(NewTable){columns, known}, error)
                                 : NULL;
    g_autoptr(PGresult) created = sql ? pg_query(pg_session(session), sql, NULL, error) : NULL;

    return created != NULL;
}

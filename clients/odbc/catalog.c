#include "clients/odbc/catalog.h"

#include "clients/relational/lookup.h"

/* A name for one of ODBC's catalog functions; NULL stays NULL, and so becomes an empty one. */
static SQLWCHAR *wide(const char *name)
{
    return name && *name ? g_utf8_to_utf16(name, -1, NULL, NULL, NULL) : NULL;
}

#define NAME(units) (units), (units) ? SQL_NTS : 0

static json_t *rows_of(OdbcStatement *statement, SQLRETURN result, GError **error)
{
    return odbc_check(statement, result, error) ? odbc_rows(statement, error) : NULL;
}

static json_t *standard_tables(OdbcSession *session, GError **error)
{
    g_autoptr(OdbcStatement) statement = odbc_statement_new(session, error);
    g_autofree SQLWCHAR *any = wide("%");
    g_autofree SQLWCHAR *kinds = wide("TABLE,VIEW");
    g_autoptr(json_t) found =
        statement
            ? rows_of(statement,
                      ODBC_CALL(statement, SQLTablesW, NULL, 0, NULL, 0, NAME(any), NAME(kinds)),
                      error)
            : NULL;
    json_t *rows = found ? json_array() : NULL;

    for (size_t i = 0; i < json_array_size(found); i++) {
        bool is_view = !g_strcmp0(sql_cell(found, i, 3), "VIEW");

        json_array_append_new(rows, json_pack("[ss?snnss]", sql_cell(found, i, 1) ?: "",
                                              sql_cell(found, i, 2), is_view ? "view" : "table",
                                              is_view ? "0" : "1", "1"));
    }
    return rows;
}

json_t *odbc_table_rows(OdbcSession *session, const char *schema, const char *name, GError **error)
{
    return odbc_dialect_has(session->dialect, "tables")
               ? odbc_ask(session, "tables", WORDS(schema ?: "*", name ?: "*"), error)
               : standard_tables(session, error);
}

static json_t *standard_columns(OdbcSession *session, const char *schema, const char *table,
                                GError **error)
{
    g_autoptr(OdbcStatement) statement = odbc_statement_new(session, error);
    g_autofree SQLWCHAR *owner = wide(schema);
    g_autofree SQLWCHAR *name = wide(table);
    g_autoptr(json_t) columns =
        statement
            ? rows_of(statement,
                      ODBC_CALL(statement, SQLColumnsW, NULL, 0, NAME(owner), NAME(name), NULL, 0),
                      error)
            : NULL;

    if (!columns)
        return NULL;
    SQLFreeStmt(statement->handle, SQL_CLOSE);

    /* Not every driver knows of keys. */
    g_autoptr(json_t) keys = rows_of(
        statement, ODBC_CALL(statement, SQLPrimaryKeysW, NULL, 0, NAME(owner), NAME(name)), NULL);
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const char *column = sql_cell(columns, i, 3);
        const char *position = NULL;

        for (size_t k = 0; k < json_array_size(keys); k++)
            if (!g_strcmp0(sql_cell(keys, k, 3), column))
                position = sql_cell(keys, k, 4);
        /* The name was taken for a pattern. */
        if (!g_strcmp0(sql_cell(columns, i, 2), table))
            json_array_append_new(
                rows,
                json_pack("[s?nss?s?ns?]", column,
                          sql_cell_integer(columns, i, 10, 1) == SQL_NO_NULLS ? "1" : "0", position,
                          sql_cell(columns, i, 12) ? "default" : NULL, sql_cell(columns, i, 11)));
    }
    return rows;
}

json_t *odbc_column_facts(OdbcSession *session, const char *schema, const char *table,
                          GError **error)
{
    g_autofree char *quoted = sql_table_name(&session->spelling, schema, table);

    return odbc_dialect_has(session->dialect, "columns")
               ? odbc_ask(session, "columns", WORDS(schema ?: "", table, quoted), error)
               : standard_columns(session, schema, table, error);
}

static json_t *standard_obstacles(OdbcSession *session, const char *schema, const char *table,
                                  bool replacing, GError **error)
{
    SQLUSMALLINT transactions = SQL_TC_NONE;

    SQLGetInfo(session->link, SQL_TXN_CAPABLE, &transactions, sizeof transactions, NULL);
    if (transactions == SQL_TC_NONE)
        return json_pack("[[s]]", "its ODBC driver has no transactions");
    if (!replacing)
        return json_array();

    g_autoptr(OdbcStatement) statement = odbc_statement_new(session, error);
    g_autofree SQLWCHAR *owner = wide(schema);
    g_autofree SQLWCHAR *name = wide(table);
    g_autoptr(json_t) keys =
        statement ? rows_of(statement,
                            ODBC_CALL(statement, SQLForeignKeysW, NULL, 0, NAME(owner), NAME(name),
                                      NULL, 0, NULL, 0, NULL, 0),
                            error)
                  : NULL;
    json_t *rows = keys ? json_array() : NULL;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        int64_t rule = sql_cell_integer(keys, i, 10, SQL_NO_ACTION);
        const char *other = sql_cell(keys, i, 6) ?: "";

        if (rule != SQL_NO_ACTION && rule != SQL_RESTRICT && !g_str_equal(other, table))
            json_array_append_new(
                rows, json_pack("[s+]", "deleting its rows would change those of ", other));
    }
    return rows;
}

json_t *odbc_load_obstacles(OdbcSession *session, const char *schema, const char *table,
                            bool replacing, GError **error)
{
    return odbc_dialect_has(session->dialect, "obstacle")
               ? odbc_ask(session, "obstacle", WORDS(schema ?: "", table, replacing ? "1" : "0"),
                          error)
               : standard_obstacles(session, schema, table, replacing, error);
}

static char *current_database(OdbcSession *session)
{
    char name[512] = "";

    SQLGetInfo(session->link, SQL_DATABASE_NAME, name, sizeof name, NULL);
    return g_utf8_make_valid(name, -1);
}

static json_t *list_databases(Session *base, GError **error)
{
    OdbcSession *session = odbc_session(base);
    g_autoptr(json_t) rows = odbc_ask(session, "databases", NULL, error);
    g_autofree char *current = current_database(session);
    json_t *databases = rows ? json_array() : NULL;

    for (size_t i = 0; rows && i < MAX(json_array_size(rows), 1); i++)
        json_array_append_new(databases,
                              json_pack("{s:s}", "name", sql_cell(rows, i, 0) ?: current));
    return databases;
}

/* Rows whose first value is a schema's name, maybe repeated. */
static json_t *schema_rows(OdbcSession *session, GError **error)
{
    return odbc_dialect_has(session->dialect, "schemas") ? odbc_ask(session, "schemas", NULL, error)
                                                         : standard_tables(session, error);
}

static char *default_schema(Session *base, GError **error)
{
    OdbcSession *session = odbc_session(base);
    bool knows = odbc_dialect_has(session->dialect, "default_schema");
    g_autoptr(json_t) rows =
        knows ? odbc_ask(session, "default_schema", NULL, error) : schema_rows(session, error);

    /* ODBC has no way to ask, so it is the only schema that has tables, or none. */
    for (size_t i = 1; !knows && i < json_array_size(rows); i++)
        if (g_strcmp0(sql_cell(rows, i, 0), sql_cell(rows, 0, 0)) != 0)
            return g_strdup("");
    return rows ? g_strdup(sql_cell(rows, 0, 0) ?: "") : NULL;
}

static char *find_schema(OdbcSession *session, const char *wanted, GError **error)
{
    g_autoptr(json_t) rows = schema_rows(session, error);
    g_autoptr(json_t) names = json_array();

    for (size_t i = 0; i < json_array_size(rows); i++)
        if (i == 0 || g_strcmp0(sql_cell(rows, i, 0), sql_cell(rows, i - 1, 0)) != 0)
            json_array_append_new(names, json_string(sql_cell(rows, i, 0) ?: ""));
    return rows ? lookup_schema(names, wanted, error) : NULL;
}

static json_t *count_in(const json_t *rows, size_t row, size_t column)
{
    int64_t count = sql_cell_integer(rows, row, column, -1);

    return count < 0 ? json_null() : json_integer(count);
}

/* With a `name`, at least the tables that it might mean. */
static json_t *query_tables(Session *base, const char *schema, const char *name, GError **error)
{
    OdbcSession *session = odbc_session(base);
    bool in_schema = schema && *schema;
    g_autofree char *exact = in_schema ? find_schema(session, schema, error) : NULL;
    g_autoptr(json_t) rows =
        exact || !in_schema ? odbc_table_rows(session, exact, name, error) : NULL;
    json_t *tables = rows ? json_array() : NULL;

    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *owner = sql_cell(rows, i, 0) ?: "";
        const char *table = sql_cell(rows, i, 1) ?: "";
        bool is_shadow = g_ascii_strncasecmp(table, SHADOW_PREFIX, strlen(SHADOW_PREFIX)) == 0;

        if (!schema || g_str_equal(owner, exact ?: ""))
            json_array_append_new(
                tables, json_pack("{s:s, s:s, s:s?, s:o, s:o, s:b, s:b}", "schema", owner, "name",
                                  table, "kind", sql_cell(rows, i, 2), "estimated_rows",
                                  count_in(rows, i, 3), "bytes", count_in(rows, i, 4), "base",
                                  sql_cell_integer(rows, i, 5, 0) && !is_shadow, "visible",
                                  sql_cell_integer(rows, i, 6, 0) != 0));
    }
    return tables;
}

static json_t *list_tables(Session *session, const char *schema, GError **error)
{
    return query_tables(session, schema, NULL, error);
}

static json_t *find_table(Session *session, const char *schema, const char *name, GError **error)
{
    g_autoptr(json_t) tables = query_tables(session, schema, name, error);
    g_autofree char *database = current_database(odbc_session(session));

    return tables ? lookup_table(session, tables, database, schema, name, error) : NULL;
}

const CatalogOps odbc_catalog_ops = {list_databases, list_tables, default_schema, find_table, NULL};

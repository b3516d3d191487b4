/* A schema and a database are the same thing here. */
#include "clients/mysql/connection.h"
#include "clients/mysql/driver.h"
#include "clients/relational/lookup.h"
#include "core/embedded.h"

#define SYSTEM_SCHEMAS "('information_schema', 'mysql', 'performance_schema', 'sys')"

enum {
    TABLE_SCHEMA,
    TABLE_NAME,
    TABLE_KIND,
    TABLE_ROWS,
    TABLE_BYTES,
    TABLE_VISIBLE
};

static json_t *list_databases(Session *session, GError **error)
{
    g_autoptr(json_t) rows = my_query(my_session(session),
                                      "SELECT schema_name FROM information_schema.schemata WHERE "
                                      "schema_name NOT IN " SYSTEM_SCHEMAS " ORDER BY 1",
                                      error);
    json_t *databases = rows ? json_array() : NULL;

    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append_new(databases, json_pack("{s:s?}", "name", sql_cell(rows, i, 0)));
    return databases;
}

static char *default_schema(Session *session, GError **error)
{
    g_autoptr(json_t) rows = my_query(my_session(session), "SELECT DATABASE()", error);

    if (rows && !sql_cell(rows, 0, 0))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "the URL of %s names no database; end it with /DATABASE, or give "
                         "\"database\"",
                         session->database->settings.name);
    return g_strdup(sql_cell(rows, 0, 0));
}

/* The exact name of the schema that a user means. */
static char *find_schema(MySession *my, const char *name, GError **error)
{
    g_autoptr(json_t) rows = my_query(my, "SHOW DATABASES", error);
    g_autoptr(json_t) names = json_array();

    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append_new(names, json_string(sql_cell(rows, i, 0)));
    return rows ? lookup_schema(names, name, error) : NULL;
}

static json_t *number_or_null(const json_t *rows, size_t row, size_t column)
{
    return sql_cell(rows, row, column) ? json_integer(sql_cell_integer(rows, row, column, 0))
                                       : json_null();
}

static json_t *table_entry(const json_t *rows, size_t row)
{
    const char *kind = sql_cell(rows, row, TABLE_KIND) ?: "table";

    return json_pack("{s:s?, s:s?, s:s, s:o, s:o, s:b, s:b}", "schema",
                     sql_cell(rows, row, TABLE_SCHEMA), "name", sql_cell(rows, row, TABLE_NAME),
                     "kind", kind, "estimated_rows", number_or_null(rows, row, TABLE_ROWS), "bytes",
                     number_or_null(rows, row, TABLE_BYTES), "visible",
                     sql_cell_integer(rows, row, TABLE_VISIBLE, 0) != 0, "base",
                     !g_str_equal(kind, "view"));
}

/* With a `name`, only the tables that it might mean, in other schemas too. */
static json_t *query_tables(MySession *my, const char *schema, const char *name, GError **error)
{
    g_autofree char *exact = schema ? find_schema(my, schema, error) : g_strdup("");
    const char *where = schema ? "table_schema = $1"
                        : name ? "(table_schema = DATABASE() OR LOCATE(LOWER(CONVERT(table_schema "
                                 "USING utf8mb4)), LOWER($2)) IN (1, 2))"
                        : my->database ? "table_schema = DATABASE()"
                                       : "table_schema NOT IN " SYSTEM_SCHEMAS;
    g_autofree char *sql = g_strconcat(embedded_text("sql/mysql/tables.sql"), " AND ", where,
                                       " ORDER BY table_schema, table_name", NULL);
    g_autoptr(json_t) rows = exact ? my_ask(my, sql, WORDS(exact, name ?: ""), error) : NULL;
    json_t *tables = rows ? json_array() : NULL;

    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!g_str_has_prefix(sql_cell(rows, i, TABLE_NAME) ?: "", MY_OWN_PREFIX))
            json_array_append_new(tables, table_entry(rows, i));
    return tables;
}

static json_t *list_tables(Session *session, const char *schema, GError **error)
{
    return query_tables(my_session(session), schema, NULL, error);
}

static json_t *find_table(Session *session, const char *schema, const char *name, GError **error)
{
    MySession *my = my_session(session);
    g_autoptr(json_t) tables = query_tables(my, schema, name, error);

    return tables ? lookup_table(session, tables, my->database ?: "", schema, name, error) : NULL;
}

/* Unlike information_schema, SHOW GRANTS has what the account's roles give it. */
static json_t *write_rights(Session *session, GError **error)
{
    g_autoptr(json_t) grants = my_query(my_session(session), "SHOW GRANTS", error);
    g_autoptr(GRegex) pattern = g_regex_new(
        "^GRANT (?:[^`]*?, )?(ALL PRIVILEGES|INSERT|UPDATE|DELETE|CREATE|DROP|ALTER|SUPER|FILE)"
        "(?:(?:,| \\().*?)? ON (.+?) TO ",
        0, 0, NULL);
    json_t *rights = grants ? json_array() : NULL;

    for (size_t i = 0; i < json_array_size(grants); i++) {
        g_autoptr(GMatchInfo) match = NULL;

        if (!g_regex_match(pattern, sql_cell(grants, i, 0) ?: "", 0, &match))
            continue;

        g_autofree char *phrase = g_match_info_expand_references(match, "has \\1 on \\2", NULL);
        json_array_append_new(rights, json_string(phrase));
    }
    return rights;
}

const CatalogOps my_catalog_ops = {list_databases, list_tables, default_schema, find_table,
                                   write_rights};

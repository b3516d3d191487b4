#include "clients/odbc/shadow.h"

#include "clients/odbc/catalog.h"
#include "clients/odbc/columns.h"
#include "clients/relational/shadow.h"

static const ShadowLayout layout = {
    SHADOW_PREFIX, 24, "ladle_round", "ladle_rows", "ladle_terms", INT64_C(-100000000000000000)};

static SqlShadow shadow_of(Session *session, const char *schema, const char *table)
{
    const OdbcDialect *dialect = odbc_session(session)->dialect;
    SqlShadow self = sql_shadow_of(session, &layout, schema, table);

    self.integer = odbc_dialect_sql(dialect, "integer", NULL);
    self.exactly = odbc_dialect_sql(dialect, "exactly", NULL);
    self.on_mysql = dialect == &odbc_mariadb;
    self.no_row_values = dialect == &odbc_sqlserver;
    return self;
}

/* The rows of "shadow_objects". */
static json_t *find_objects(const SqlShadow *self, const char *schema, GError **error)
{
    OdbcSession *session = odbc_session(self->session);

    if (!odbc_dialect_has(session->dialect, "shadow_install"))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "the method trigger is not for ODBC's generic dialect; use diff");
    return odbc_ask(session, "shadow_objects", WORDS(schema, self->own, self->owner), error);
}

/* The key's columns as they are now. */
static Schema *key_columns(const SqlShadow *self, const char *schema, const char *table,
                           const json_t *key, GError **error)
{
    OdbcSession *session = odbc_session(self->session);
    g_autofree OdbcColumn *columns = NULL;
    g_autoptr(Schema) all =
        odbc_source_columns(session, self->table, schema, table, &columns, error);
    g_autoptr(json_t) obstacles =
        all ? odbc_ask(session, "shadow_obstacle", WORDS(schema, table), error) : NULL;

    if (sql_cell(obstacles, 0, 0))
        return fail_null(error, LADLE_ERROR_INVALID, "%s; use the method diff",
                         sql_cell(obstacles, 0, 0));
    return obstacles ? sql_shadow_key(all, key, error) : NULL;
}

static void append_installation(GString *sql, const SqlShadow *self, const char *table,
                                const Schema *key)
{
    const OdbcDialect *dialect = odbc_session(self->session)->dialect;
    g_autofree char *form = odbc_dialect_sql(dialect, "shadow_key", NULL);
    g_autofree char *declared = sql_shadow_list(self, key, form ?: "@1 @3", ", ");
    g_autofree char *entries = sql_shadow_list(self, key, "@1", ", ");
    g_autofree char *before =
        sql_shadow_list(self, key, dialect == &odbc_oracle ? ":OLD.@2" : "OLD.@2", ", ");
    g_autofree char *after =
        sql_shadow_list(self, key, dialect == &odbc_oracle ? ":NEW.@2" : "NEW.@2", ", ");
    g_autofree char *into = g_strdup_printf("INTO %s (ladle_change, %s)",
                                            dialect->dynamic ? self->own : self->shadow, entries);
    g_autofree char *bare = sql_table_name(&dialect->sql, NULL, table);
    g_autofree char *body = odbc_dialect_sql(dialect, "shadow_body", WORDS(into, before, after));
    g_autofree char *install = odbc_dialect_sql(
        dialect, "shadow_install",
        WORDS(self->table, self->shadow, self->own, declared, into, before, after, bare, body));

    g_string_append_printf(sql,
                           "%s\nCREATE TABLE %s (ladle_round varchar(36), ladle_rows decimal(18), "
                           "ladle_terms varchar(3900));\n",
                           install, self->round);
    sql_shadow_append_round(sql, self, key);
}

char *odbc_shadow_script(Session *session, const char *schema, const char *table, const json_t *key,
                         GError **error)
{
    g_auto(SqlShadow) self = shadow_of(session, schema, table);
    g_autoptr(json_t) objects = find_objects(&self, schema, error);
    g_autoptr(Schema) columns =
        objects && key ? key_columns(&self, schema, table, key, error) : NULL;
    g_autofree char *seconds = g_strdup_printf("%d", session->database->settings.yield_seconds);

    if (!objects || (key && !columns))
        return NULL;

    /* While it waits for the table, so does everyone behind it. */
    g_autofree char *patience =
        odbc_dialect_sql(odbc_session(session)->dialect, "shadow_patience", WORDS(seconds));
    GString *sql = g_string_append(g_string_new(patience), ";\n");
    for (size_t i = 0; i < json_array_size(objects); i++)
        g_string_append_printf(sql, "%s;\n", sql_cell(objects, i, 0));
    if (key)
        append_installation(sql, &self, table, columns);
    return g_string_free(sql, FALSE);
}

static bool is_whole(const OdbcDialect *dialect, const json_t *objects)
{
    g_autofree char *install = odbc_dialect_sql(dialect, "shadow_install", NULL);
    int64_t missing = 2; /* the tables */

    for (const char *next = install; (next = strstr(next, "CREATE TRIGGER")); next++)
        missing++;
    for (size_t i = 0; i < json_array_size(objects); i++)
        missing -= sql_cell_integer(objects, i, 1, 0);
    return missing == 0;
}

bool odbc_find_shadow(Session *session, const Selection *selection, Shadow *shadow, GError **error)
{
    g_auto(SqlShadow) self = shadow_of(session, selection->schema, selection->table);
    g_autoptr(json_t) objects = find_objects(&self, selection->schema, error);
    g_autoptr(json_t) terms =
        objects ? sql_shadow_terms(&self, is_whole(odbc_session(session)->dialect, objects),
                                   "they are disabled", error)
                : NULL;
    g_autoptr(Schema) key = terms ? key_columns(&self, selection->schema, selection->table,
                                                json_object_get(terms, "key"), error)
                                  : NULL;

    return key && sql_shadow_describe(&self, selection, terms, key, shadow, error);
}

bool odbc_prune_shadow(Session *base, const Selection *selection, const EntryRun *runs,
                       size_t count, const char *from, const char *to, GError **error)
{
    OdbcSession *session = odbc_session(base);
    g_auto(SqlShadow) self = shadow_of(base, selection->schema, selection->table);
    g_autofree char *turn = sql_shadow_turn(&self, from, to);
    int64_t turned;

    if (!odbc_begin(session, "loading", NULL, error) || !odbc_change(session, turn, &turned, error))
        return false;
    if (turned == 0)
        return odbc_rollback(session, error);
    return sql_shadow_prune(&self, runs, count, error) && odbc_commit(session, error);
}

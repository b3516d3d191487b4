/* A table's shadow is ladle_changes.NAME, with the one row of NAME_round and the function NAME. */
#include "clients/postgres/shadow.h"

#include "clients/postgres/connection.h"
#include "clients/relational/shadow.h"

#define SCHEMA "ladle_changes."

static char *shadow_name(const char *schema, const char *table)
{
    g_autofree char *whole = pg_table_name(schema, table);

    return sql_shadow_name("ladle_", 30, table, whole);
}

char *pg_shadow_script(Session *session, const char *schema, const char *table, const json_t *key,
                       GError **error)
{
    g_autofree char *name = shadow_name(schema, table);
    g_autofree char *quoted = pg_table_name(schema, table);
    g_autofree char *names = key ? json_dumps(key, JSON_COMPACT) : NULL;
    g_autoptr(json_t) install = NULL;

    if (key && !(install = pg_query_json(pg_session(session), "shadow_script",
                                         PG_PARAMETERS(quoted, name, names), error)))
        return NULL;
    /* While it waits for the table, so does everyone behind it. */
    return g_strdup_printf("BEGIN;\nSET LOCAL lock_timeout = '%ds';\n"
                           "DROP FUNCTION IF EXISTS " SCHEMA "%s() CASCADE;\n"
                           "DROP TABLE IF EXISTS " SCHEMA "%s, " SCHEMA "%s_round;\n%sCOMMIT;\n",
                           session->database->settings.yield_seconds, name, name, name,
                           json_string_value(install) ?: "");
}

/* {"key","members"}, as they were when the shadow was made. */
static json_t *read_round(PgSession *pg, const char *name, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT to_json(r) FROM " SCHEMA "%s_round r", name);
    g_autoptr(PGresult) result = pg_query(pg, sql, NULL, error);

    if (!result)
        return NULL;
    return PQntuples(result) == 1 ? json_loads(PQgetvalue(result, 0, 0), 0, NULL) : json_object();
}

static bool write_queries(Shadow *shadow, const Selection *selection, const char *name,
                          const json_t *types, GError **error)
{
    g_autofree char *table = pg_table_name(selection->schema, selection->table);
    g_autoptr(GString) own = g_string_new(NULL);
    g_autoptr(GString) shadowed = g_string_new(NULL);
    g_autoptr(GString) renamed = g_string_new(NULL);
    g_autoptr(GString) cast = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(shadow->key); i++) {
        const char *column = json_string_value(json_array_get(shadow->key, i)) ?: "";
        const char *comma = i ? ", " : "";

        if (!json_object_get(types, column))
            return fail(error, LADLE_ERROR_NOT_FOUND, "its triggers' key column \"%s\" is gone",
                        column);
        pg_append_name(g_string_append(own, comma), column);
        g_string_append_printf(shadowed, "%sladle_key_%zu", comma, i + 1);

        g_autofree char *value = g_strdup_printf("%sladle_key_%zu::%s", comma, i + 1,
                                                 json_get_string(types, column, ""));
        g_string_append(cast, value);
        g_string_append_printf(renamed, "%s AS ", value);
        pg_append_name(renamed, column);
    }

    g_autofree char *filter = g_strdup_printf("(%s\n)", selection->where ?: "true");
    shadow->changed_where = g_strdup_printf("(%s) IN (SELECT %s FROM " SCHEMA "%s) AND %s",
                                            own->str, shadowed->str, name, filter);
    /* Keys that are equal here but spelled apart, as 1.0 and 1.00, are two keys in the files. */
    shadow->deleted_query = g_strdup_printf(
        "SELECT DISTINCT ON (ROW(%s)::text COLLATE \"C\") %s FROM " SCHEMA "%s "
        "WHERE NOT ladle_truncated AND NOT EXISTS (SELECT FROM %s WHERE (%s) = (%s) AND "
        "ROW(%s)::text COLLATE \"C\" = ROW(%s)::text AND %s)",
        cast->str, renamed->str, name, table, own->str, shadowed->str, own->str, cast->str, filter);
    shadow->summary_query = g_strdup_printf(
        "SELECT round AS ladle_round, runs.* FROM " SCHEMA "%s_round LEFT JOIN (SELECT "
        "bool_or(ladle_truncated) AS ladle_truncated, min(ladle_entry) AS ladle_first, "
        "max(ladle_entry) AS ladle_last FROM (SELECT *, ladle_entry - row_number() OVER (ORDER BY "
        "ladle_entry) AS run FROM " SCHEMA "%s) entries GROUP BY run) runs ON true",
        name, name);
    return true;
}

bool pg_find_shadow(Session *session, const Selection *selection, Shadow *shadow, GError **error)
{
    PgSession *pg = pg_session(session);
    g_autofree char *name = shadow_name(selection->schema, selection->table);
    g_autofree char *table = pg_table_name(selection->schema, selection->table);
    g_autoptr(json_t) state = pg_query_json(pg, "shadow_state", PG_PARAMETERS(table, name), error);

    if (!state)
        return false;
    if (!json_get_boolean(state, "whole", false))
        return fail(error, LADLE_ERROR_NOT_FOUND,
                    "it or one of its partitions has no triggers of Ladle's, or they are disabled");

    g_autoptr(json_t) round = read_round(pg, name, error);
    if (!round)
        return false;
    if (!json_equal(json_object_get(round, "members"), json_object_get(state, "members")))
        return fail(error, LADLE_ERROR_NOT_FOUND,
                    "it has lost a partition since its triggers were installed");
    shadow->version = g_strdup(json_get_string(state, "version", NULL));
    shadow->key = json_incref(json_object_get(round, "key"));
    return write_queries(shadow, selection, name, json_object_get(state, "types"), error);
}

bool pg_prune_shadow(Session *session, const Selection *selection, const EntryRun *runs,
                     size_t count, const char *from, const char *to, GError **error)
{
    g_autofree char *name = shadow_name(selection->schema, selection->table);
    g_autoptr(GString) firsts = g_string_new("{");
    g_autoptr(GString) lasts = g_string_new("{");

    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(firsts, "%s%" G_GINT64_FORMAT, i ? "," : "", runs[i].first);
        g_string_append_printf(lasts, "%s%" G_GINT64_FORMAT, i ? "," : "", runs[i].last);
    }

    g_autofree char *sql = g_strdup_printf(
        "WITH turn AS (UPDATE " SCHEMA "%s_round SET round = $2 WHERE round = $1 RETURNING 1) "
        "DELETE FROM " SCHEMA "%s WHERE EXISTS (TABLE turn) AND ladle_entry IN "
        "(SELECT generate_series(low, high) FROM unnest($3::int8[], $4::int8[]) runs (low, high))",
        name, name);
    g_autoptr(PGresult) result =
        pg_query(pg_session(session), sql,
                 PG_PARAMETERS(from, to, g_string_append_c(firsts, '}')->str,
                               g_string_append_c(lasts, '}')->str),
                 error);
    return result != NULL;
}

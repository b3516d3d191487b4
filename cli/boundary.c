#include "cli/boundary.h"

/* The table's --split-by column or else the first of its primary key, as SQL. */
static char *split_column(Backend *backend, const json_t *request, GError **error)
{
    g_autoptr(json_t) table = backend->table(backend, request, error);
    const char *key = json_string_value(json_array_get(json_object_get(table, "primary_key"), 0));
    const char *typed = json_get_string(request, "split_by", key);

    if (!table)
        return NULL;
    if (!typed)
        return fail_null(error, LADLE_ERROR_INVALID,
                         "--boundary-query needs --split-by, since the table has no primary key");

    g_autoptr(Schema) columns = schema_from_json(json_object_get(table, "columns"), NULL, error);
    gssize index = columns ? schema_require(columns, typed, "--split-by", error) : -1;
    return index < 0 ? NULL
                     : g_strdup(json_string_value(json_array_get(
                           json_object_get(table, "quoted_columns"), (size_t)index)));
}

/* Numbers stay bare, since MySQL would compare a string with them as a float. */
static bool append_bound(GString *sql, const json_t *result, size_t index, GError **error)
{
    const json_t *value = json_array_get(json_array_get(json_object_get(result, "rows"), 0), index);
    const json_t *column = json_array_get(json_object_get(result, "columns"), index);
    g_autofree char *dumped = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
    g_autoptr(GString) text = g_string_new(json_string_value(value) ?: dumped);
    Type type;

    if (!value || strchr(text->str, '\\'))
        return fail(error, LADLE_ERROR_INVALID,
                    "--boundary-query must give a row of two values, with no backslash in them");
    if (!type_parse(json_get_string(column, "type", ""), &type, error))
        return false;
    /* Servers widen the column to compare it, and 0.7 as a float is less than as a double. */
    if (type.kind == TYPE_FLOAT && json_is_number(value))
        g_string_printf(text, "%.17e", (double)(float)json_number_value(value));
    /* To MySQL, a time with a shorter offset is no time, and matches no row. */
    if (type.kind == TYPE_TIMESTAMPTZ && g_str_has_suffix(text->str, "+00"))
        g_string_append(text, ":00");
    g_string_replace(text, "'", "''", 0);
    g_string_append_printf(sql, json_is_string(value) && !type_is_number(type) ? "'%s'" : "%s",
                           text->str);
    return true;
}

static json_t *ask(Backend *backend, const json_t *request, const char *sql, GError **error)
{
    g_autoptr(json_t) asked =
        json_pack("{s:O*, s:O*, s:s, s:i}", "connection", json_object_get(request, "connection"),
                  "database", json_object_get(request, "database"), "sql", sql, "max_rows", 1);
    json_t *result = backend->query(backend, asked, error);

    if (!result)
        g_prefix_error(error, "--boundary-query: ");
    return result;
}

/* "BETWEEN low AND high" */
static char *read_bounds(Backend *backend, const json_t *request, const char *query, GError **error)
{
    g_autoptr(json_t) result = ask(backend, request, query, error);
    g_autoptr(GString) sql = g_string_new("BETWEEN ");

    if (!result || !append_bound(sql, result, 0, error) ||
        !append_bound(g_string_append(sql, " AND "), result, 1, error))
        return NULL;
    return g_strdup(sql->str);
}

/* The same for a request that is sent again: each run asks anew, and within its own snapshot.
 *
 * No one way to name the query's columns suits all: SQL Server and Db2 take no WITH in a subquery,
 * and MariaDB, SQLite and Oracle no list of names after one. So the server is asked. */
static char *live_bounds(Backend *backend, const json_t *request, const char *query, GError **error)
{
    g_autoptr(GRegex) end = g_regex_new("[;\\s]+$", 0, 0, NULL);
    g_autofree char *bare = g_regex_replace_literal(end, query, -1, 0, "", 0, NULL);
    g_autofree char *with = g_strdup_printf("WITH ladle_bounds (lo, hi) AS (%s\n)", bare);
    g_autofree char *nested = g_strdup_printf(
        "BETWEEN (%1$s SELECT lo FROM ladle_bounds) AND (%1$s SELECT hi FROM ladle_bounds)", with);
    g_autofree char *trial =
        g_strdup_printf("%s SELECT lo FROM ladle_bounds WHERE 1 = 0 AND lo %s", with, nested);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) taken = ask(backend, request, trial, &cause);

    if (taken)
        return g_steal_pointer(&nested);

    g_autofree char *from = g_strdup_printf("FROM (%s\n) ladle_bounds (lo, hi)", bare);
    g_autofree char *other = g_strdup_printf("SELECT lo %s WHERE 1 = 0", from);
    /* A refresh needs the same form in each run, so a passing fault must not choose it. */
    if (!error_is(cause, LADLE_ERROR_UNAVAILABLE) && (taken = ask(backend, request, other, NULL)))
        return g_strdup_printf("BETWEEN (SELECT lo %1$s) AND (SELECT hi %1$s)", from);
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

/* Such bounds need no subquery, which the methods trigger and log would refuse. */
static bool is_constant(const char *query)
{
    return g_regex_match_simple(
        "^\\s*SELECT\\b\\s*(([-+]?[\\d.]+|((DATE|TIMESTAMP)\\s*)?'\\d[^']*')(\\s+AS\\s+\\w+)?)"
        "\\s*,\\s*(?1)(\\s+FROM\\s+(DUAL|SYSIBM\\.SYSDUMMY1))?[;\\s]*$",
        query, G_REGEX_CASELESS, 0);
}

/* Unlike in Sqoop, rows with NULL are kept. */
static char *within_bounds(const char *column, const char *between)
{
    return g_strdup_printf("(%1$s IS NULL OR %1$s %2$s)", column, between);
}

static bool narrow_query(json_t *request, const char *bounds, GError **error)
{
    const char *column = json_get_string(request, "split_by", NULL);
    g_autoptr(GString) query = g_string_new(json_get_string(request, "query", NULL));

    if (!column || !strstr(query->str, "$CONDITIONS"))
        return fail(error, LADLE_ERROR_INVALID,
                    "--boundary-query needs --split-by, and $CONDITIONS in the query");

    g_autofree char *condition = within_bounds(column, bounds);
    g_autofree char *both = g_strdup_printf("(%s AND $CONDITIONS)", condition);
    g_string_replace(query, "$CONDITIONS", both, 0);
    json_object_set_new(request, "query", json_string(query->str));
    return true;
}

bool boundary_apply(Backend *backend, json_t *request, bool saved, GError **error)
{
    const Arguments *arguments = backend->arguments;
    const char *query = argument(arguments, "boundary-query");
    const char *where = json_get_string(request, "where", NULL);

    if (!query || !*query)
        return true;

    bool live = (saved || json_object_get(request, "incremental")) && !is_constant(query);
    g_autofree char *bounds = (live ? live_bounds : read_bounds)(backend, request, query, error);
    if (!bounds)
        return false;
    if (argument(arguments, "query"))
        return narrow_query(request, bounds, error);
    if (!argument_required(arguments, "table", error))
        return fail_within(error, "--boundary-query: ");

    g_autofree char *column = split_column(backend, request, error);
    if (!column)
        return false;

    g_autofree char *condition = within_bounds(column, bounds);
    json_object_set_new(request, "where",
                        where ? json_sprintf("(%s\n) AND %s", where, condition)
                              : json_string(condition));
    return true;
}

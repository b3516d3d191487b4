#include "clients/mysql/sources.h"

#include "clients/relational/tokens.h"
#include "core/embedded.h"

/* $1 has words in lower case, each between two line ends. */
#define IS_A_WORD(column)                                                                          \
    "LOCATE(CONCAT(CHAR(10 USING utf8mb4), LOWER(CONVERT(" column " USING utf8mb4)), "             \
    "CHAR(10 USING utf8mb4)), LOWER($1)) > 0"
#define IS_NAMED(schema, name)                                                                     \
    "(" schema " = DATABASE() OR " IS_A_WORD(schema) ") AND " IS_A_WORD(name)

#define TOUCHED_AT_ONCE 100

enum {
    SOURCE_SCHEMA,
    SOURCE_NAME,
    SOURCE_ENGINE,
    SOURCE_TRANSACTS,
    SOURCE_BYTES
};

void my_sources_clear(MySources *sources)
{
    json_decref(sources->tables);
    g_free(sources->without_transactions);
    *sources = (MySources){0};
}

static bool add_view(MySources *sources, MySession *my, const char *schema, const char *name,
                     GError **error)
{
    g_autoptr(json_t) view = my_ask(my,
                                    "SELECT view_definition FROM information_schema.views WHERE "
                                    "table_schema = $1 AND table_name = $2",
                                    WORDS(schema, name), error);

    return view && my_sources_add_sql(sources, my, sql_cell(view, 0, 0) ?: "", error);
}

/* The condition may ignore letter case, so unless `only` is NULL, a name must be one of its keys.
 */
static bool add_where(MySources *sources, MySession *my, const char *condition, const json_t *only,
                      const char *const *parameters, GError **error)
{
    g_autofree char *sql =
        g_strconcat(embedded_text("sql/mysql/sources.sql"), " AND ", condition, NULL);
    g_autoptr(json_t) rows = my_ask(my, sql, parameters, error);

    sources->tables = sources->tables ?: json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *schema = sql_cell(rows, i, SOURCE_SCHEMA) ?: "";
        const char *table = sql_cell(rows, i, SOURCE_NAME) ?: "";
        const char *engine = sql_cell(rows, i, SOURCE_ENGINE);
        g_autofree char *name = my_name(schema, table);

        if (json_object_get(sources->tables, name) || (only && !json_object_get(only, table)))
            continue;
        json_object_set_new(sources->tables, name,
                            json_integer(engine ? sql_cell_integer(rows, i, SOURCE_BYTES, 0) : -1));
        if (!engine && !add_view(sources, my, schema, table, error))
            return false;
        if (engine && !sql_cell_integer(rows, i, SOURCE_TRANSACTS, 0) &&
            !sources->without_transactions)
            sources->without_transactions = g_strdup_printf("%s is a table of %s", name, engine);
    }
    return rows != NULL;
}

bool my_sources_add_table(MySources *sources, MySession *my, const char *schema, const char *table,
                          GError **error)
{
    return add_where(sources, my, "table_schema = $1 AND table_name = $2", NULL,
                     WORDS(schema, table), error);
}

bool my_sources_add_tables(MySources *sources, MySession *my, const char *schema,
                           const json_t *tables, GError **error)
{
    g_autofree char *list = my_list_literals(my, tables);
    g_autoptr(json_t) only = json_object();

    for (size_t i = 0; i < json_array_size(tables); i++)
        json_object_set(only, json_string_value(json_array_get(tables, i)), json_true());
    return add_where(sources, my, "table_schema = $1 AND table_name IN (@2)", only,
                     WORDS(schema, list), error);
}

static char *list_words(const char *sql, unsigned syntax)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *words = g_string_new("\n");

    for (Tokens tokens = {sql, syntax, false}; tokens_skip_space(&tokens);) {
        Scanner token = tokens_take(&tokens);
        char quote[] = {*token.next, *token.next, '\0'};
        bool quoted = strchr("`\"[", *quote) && scanner_left(&token) > 2;
        g_autoptr(GString) word =
            g_string_new_len(token.next + quoted, (gssize)scanner_left(&token) - 2L * quoted);

        if (quoted)
            g_string_replace(word, quote, quote + 1, 0);
        if (*quote != '\'' && g_hash_table_add(seen, g_strdup(word->str)))
            g_string_append_printf(words, "%s\n", word->str);
    }
    return g_string_free(words, FALSE);
}

bool my_sources_add_sql(MySources *sources, MySession *my, const char *sql, GError **error)
{
    g_autofree char *words = list_words(sql, my->dialect.syntax);
    g_autoptr(json_t) functions = my_ask(
        my,
        "SELECT 1 FROM information_schema.routines WHERE routine_type = 'FUNCTION' AND " IS_NAMED(
            "routine_schema", "routine_name"),
        WORDS(words), error);

    sources->calls_function |= json_array_size(functions) > 0;
    return functions && add_where(sources, my, IS_NAMED("table_schema", "table_name"), NULL,
                                  WORDS(words), error);
}

/* Selects from up to `most` tables at `place`, and moves that past them. With `reads`, a row of
 * each that is no view. */
static bool touch(const MySources *sources, MySession *my, void **place, int most, bool reads,
                  GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);

    for (int i = 0; *place && i < most;
         i++, *place = json_object_iter_next(sources->tables, *place))
        g_string_append_printf(sql, "%s(SELECT 1 FROM %s LIMIT %d)", i ? " UNION ALL " : "",
                               json_object_iter_key(*place),
                               reads && json_integer_value(json_object_iter_value(*place)) >= 0);
    return my_run(my, error, "%s", sql->str);
}

bool my_sources_pin(const MySources *sources, MySession *my, bool patient, GError **error)
{
    int singly = 0; /* how many tables are left of those that failed together */

    for (void *place = json_object_iter(sources->tables); place; singly -= singly > 0) {
        g_autoptr(GError) cause = NULL;
        void *start = place;
        bool together = patient && singly == 0;

        if (touch(sources, my, &place, together ? TOUCHED_AT_ONCE : 1, true, &cause))
            continue;
        if (my_is_fatal(cause) || (patient && error_is(cause, LADLE_ERROR_CONFLICT)))
            return fail(error, cause->code, "%s", cause->message);
        if (together) {
            place = start;
            singly = TOUCHED_AT_ONCE + 1;
        }
    }
    return true;
}

/* Among the tables from `place` to just before `end`, `most` at a time. */
static bool find_locked(const MySources *sources, MySession *my, void *place, const void *end,
                        int most, const char **name, GError **error)
{
    while (place != end && !*name) {
        g_autoptr(GError) cause = NULL;
        void *start = place;

        if (touch(sources, my, &place, most, false, &cause))
            continue;
        if (my_is_fatal(cause))
            return fail(error, cause->code, "%s", cause->message);
        if (json_object_iter_next(sources->tables, start) == place)
            *name = my->last_error == ER_LOCK_WAIT_TIMEOUT ? json_object_iter_key(start) : NULL;
        else if (!find_locked(sources, my, start, place, 1, name, error))
            return false;
    }
    return true;
}

/* Asking the server who waits for whom would need rights over all of it. */
bool my_sources_find_queue(const MySources *sources, MySession *my, const char **waited_for,
                           GError **error)
{
    *waited_for = NULL;
    return my_run(my, error, "SET lock_wait_timeout = %d", my->is_mariadb ? 0 : 1) &&
           find_locked(sources, my, json_object_iter(sources->tables), NULL, TOUCHED_AT_ONCE,
                       waited_for, error) &&
           my_run(my, error, "SET lock_wait_timeout = DEFAULT");
}

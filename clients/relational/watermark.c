#include "clients/relational/watermark.h"

#include "clients/relational/tokens.h"

static bool can_grow(Type type)
{
    return !type.list && type.kind != TYPE_BOOLEAN && type.kind != TYPE_FLOAT &&
           type.kind != TYPE_DOUBLE && type.kind != TYPE_TIME && type.kind < TYPE_STRING;
}

gssize sql_watermark_column(const Selection *selection, const char *column,
                            bool (*as_number)(const SqlSelection *state, size_t column),
                            Watermark *mark, GError **error)
{
    const SqlSelection *state = selection->driver_state;
    const Schema *read = selection->columns_read;
    gssize index = schema_require(read, column, "incremental.column", error);

    if (index < 0) {
        if (selection->columns)
            g_prefix_error(error, "among the \"columns\" to import: ");
        return -1;
    }

    const Field *field = &read->fields[index];
    mark->field.type = field->type;
    if (field->type.kind == TYPE_STRING && as_number && as_number(state, state->picked[index]))
        mark->field.type = (Type){TYPE_DECIMAL, .precision = DECIMAL_MAX_PRECISION, .scale = 9};
    if (!can_grow(mark->field.type)) {
        g_set_error(error, LADLE_ERROR, LADLE_ERROR_INVALID,
                    "\"incremental.column\" must be a whole number, a decimal, a date or a "
                    "timestamp, and \"%s\" is %s; choose another, or the method diff",
                    field->name, field->source_type);
        return -1;
    }
    mark->field.name = g_strdup(field->name);
    mark->field.source_type = g_strdup(field->source_type);
    mark->field.jdbc_type = field->jdbc_type;
    mark->field.not_null = field->not_null;
    mark->columns = schema_copy(read);
    return (gssize)state->picked[index];
}

char *sql_watermark_narrow(Session *session, const Selection *selection, const Watermark *mark,
                           const char *floor, bool excluded)
{
    const Field *column = &mark->field;
    const SqlDialect *dialect = sql_session(session)->dialect;
    GString *sql = g_string_new("(");

    if (floor && dialect->append_at_least) {
        dialect->append_at_least(sql, column, floor);
    } else if (floor) {
        sql_append_name(sql, dialect, column->name);
        g_string_append(sql, " >= ");
        sql_append_value(sql, dialect, column, floor);
    } else {
        g_string_append(sql, "1 = 1");
    }
    if (!column->not_null) {
        g_string_append(sql, " OR ");
        sql_append_name(sql, dialect, column->name);
        g_string_append(sql, " IS NULL");
    }
    if (mark->is_resting)
        g_string_append_printf(sql, " OR %s", mark->is_resting);
    g_string_append_c(sql, ')');
    if (!selection->where)
        return g_string_free(sql, FALSE);

    /* One that cannot be enclosed is left as it is, for describing the selection to refuse. */
    g_auto(SqlSelection) state = {0};
    if (!sql_selection_init(&state, dialect, selection, NULL))
        g_string_assign(sql, selection->where);
    else if (excluded)
        g_string_append_printf(sql, " AND CASE WHEN %s THEN 1 ELSE 0 END = 0", state.where);
    else
        g_string_append_printf(sql, " AND %s", state.where);
    return g_string_free(sql, FALSE);
}

/* Whether the word makes what a query gives for one row depend on others. */
static bool relates_rows(Scanner token)
{
    return TOKEN_IS(token, "group", "having", "union", "except", "intersect", "minus", "limit",
                    "offset", "fetch", "top", "over", "window");
}

/* The query before its own WHERE, if that gives the same rows and more; else NULL. */
static char *without_filter(const char *query, unsigned syntax)
{
    Tokens tokens = {query, syntax, false};
    const char *where = NULL;
    bool in_from = false, separable = true, filters = false;
    int depth = 0;

    while (tokens_skip_space(&tokens)) {
        Scanner token = tokens_take(&tokens);

        depth += (*token.next == '(') - (*token.next == ')');
        /* What Sqoop's placeholder becomes, "(1 = 1)", is no filter. */
        filters |= where && !TOKEN_IS(token, "(", "1", "=", ")", ";");
        if (depth > 0)
            continue;
        separable &= !(in_from && TOKEN_IS(token, ",")) && !relates_rows(token);
        in_from = TOKEN_IS(token, "from") || (in_from && !TOKEN_IS(token, "where", "order"));
        if (!where && TOKEN_IS(token, "where"))
            where = token.next;
    }
    return filters && separable ? g_strndup(query, (size_t)(where - query)) : NULL;
}

/* Appends the rows of `outer` whose key is in none of `inner`: those with a NULL in it, or the
 * others, which a server can match by an index or a hash. */
static void append_unmatched(GString *sql, const SqlDialect *dialect, const Schema *key,
                             const char *outer, const char *inner, bool with_null)
{
    g_autoptr(GString) any_null = g_string_new("1 = 0");
    g_autoptr(GString) same = g_string_new("1 = 1");

    for (size_t i = 0; i < key->count; i++) {
        g_autofree char *name = sql_table_name(dialect, NULL, key->fields[i].name);

        g_string_append_printf(any_null, " OR a.%s IS NULL", name);
        g_string_append_printf(same, " AND (a.%s = b.%s", name, name);
        if (with_null)
            g_string_append_printf(same, " OR a.%s IS NULL AND b.%s IS NULL", name, name);
        g_string_append_c(same, ')');
    }
    g_string_append_printf(
        sql, "SELECT * FROM (%s) a WHERE %s(%s) AND NOT EXISTS (SELECT 1 FROM (%s) b WHERE %s)",
        outer, with_null ? "" : "NOT ", any_null->str, inner, same->str);
}

char *sql_watermark_leavers(Session *session, const Selection *selection, const Schema *key,
                            const Watermark *mark, const char *floor)
{
    const Field *column = &mark->field;
    const SqlDialect *dialect = sql_session(session)->dialect;
    g_autofree char *wider =
        selection->query ? without_filter(selection->query, dialect->syntax) : NULL;
    Selection all = {selection->schema, selection->table, .query = wider ?: selection->query};
    g_autofree char *window = sql_watermark_narrow(session, &all, mark, floor, false);
    g_auto(SqlSelection) changed = {0};
    g_auto(SqlSelection) within = {0};

    all.where = window;
    if ((!wider && !selection->where) || !sql_selection_init(&changed, dialect, &all, NULL) ||
        !sql_selection_init(&within, dialect, selection, NULL))
        return NULL;

    g_autoptr(GString) names = g_string_new(NULL);
    sql_append_columns(names, dialect, key, NULL, key->count, "");

    g_autofree char *name = sql_table_name(dialect, NULL, column->name);
    g_autoptr(GString) inner = g_string_new(NULL);
    g_autoptr(GString) outer = g_string_new(NULL);
    g_string_printf(inner, "SELECT %s", names->str);
    g_string_assign(outer, inner->str);
    if (schema_find(key, column->name) < 0)
        g_string_append_printf(outer, ", MAX(%s) AS %s", name, name);
    sql_selection_append_source(inner, &within);
    sql_selection_append_source(outer, &changed);
    g_string_append_printf(outer, " GROUP BY %s", names->str);

    GString *sql = g_string_new(NULL);
    append_unmatched(sql, dialect, key, outer->str, inner->str, false);
    g_string_append(sql, " UNION ALL ");
    append_unmatched(sql, dialect, key, outer->str, inner->str, true);
    return g_string_free(sql, FALSE);
}

char *sql_watermark_count(Session *session, const Selection *selection, const Watermark *mark,
                          const char *floor, const char *other_floor)
{
    g_autofree char *first = sql_watermark_narrow(session, &(Selection){0}, mark, floor, false);
    g_autofree char *second =
        sql_watermark_narrow(session, &(Selection){0}, mark, other_floor, false);
    g_auto(SqlSelection) state = {0};
    GString *sql = g_string_new(NULL);

    g_string_printf(sql,
                    "SELECT COUNT(*) AS ladle_all, COUNT(CASE WHEN %s THEN 1 END) AS ladle_first, "
                    "COUNT(CASE WHEN %s THEN 1 END) AS ladle_second",
                    first, second);
    /* `inspect` has refused a selection for which this fails. */
    if (sql_selection_init(&state, sql_session(session)->dialect, selection, NULL))
        sql_selection_append_source(sql, &state);
    return g_string_free(sql, FALSE);
}

/* `rest` is the text after the word. */
static bool reads_clock(Scanner word, const char *rest)
{
    const char *pattern = TOKEN_IS(word, "unix_timestamp") ? "^\\s*\\(\\s*\\)"
                          : TOKEN_IS(word, "age")          ? "^\\s*\\([^,()]*\\)"
                          : TOKEN_IS(word, "current")      ? "^\\s+(date|time|timestamp)\\b"
                                                           : NULL;

    return pattern ? g_regex_match_simple(pattern, rest, G_REGEX_CASELESS, 0)
                   : TOKEN_IS(word, "now", "'now'", "'today'", "'yesterday'", "current_date",
                              "current_time", "current_timestamp", "localtime", "localtimestamp",
                              "clock_timestamp", "statement_timestamp", "transaction_timestamp",
                              "curdate", "curtime", "utc_date", "utc_timestamp", "sysdate",
                              "systimestamp", "getdate", "getutcdate", "sysdatetime",
                              "sysutcdatetime", "sysdatetimeoffset");
}

/* Whether a query, or a condition alone, has no subquery, nothing that relates rows, and no clock
 * in its condition. */
static bool is_simple(const char *sql, unsigned syntax, bool is_condition)
{
    bool in_condition = is_condition;
    Scanner before = {0};

    for (Tokens tokens = {sql, syntax, false}; tokens_skip_space(&tokens);) {
        Scanner token = tokens_take(&tokens);

        if (TOKEN_IS(token, "table") || (before.next && TOKEN_IS(token, "select")))
            return false;
        /* In a condition, such a word is a column's name, or part of IS DISTINCT FROM. */
        if (!is_condition && (relates_rows(token) ||
                              (TOKEN_IS(token, "distinct") && !TOKEN_IS(before, "is", "not"))))
            return false;
        in_condition |= TOKEN_IS(token, "where");
        if (in_condition && reads_clock(token, tokens.next))
            return false;
        before = token;
    }
    return true;
}

/* What a simple query has after FROM, as it is spelt, if that is one name and at most an alias. */
static char *only_table(const char *query, unsigned syntax)
{
    g_autoptr(GString) name = NULL;
    bool in_name = true;
    int depth = 0, others = 0;

    for (Tokens tokens = {query, syntax, false}; tokens_skip_space(&tokens);) {
        Scanner token = tokens_take(&tokens);

        depth += (*token.next == '(') - (*token.next == ')');
        if (!name) {
            name = depth == 0 && TOKEN_IS(token, "from") ? g_string_new(NULL) : NULL;
        } else if (TOKEN_IS(token, "where", "order", ";")) {
            break;
        } else if (in_name || *token.next == '.') {
            g_string_append_len(name, token.next, (gssize)scanner_left(&token));
            in_name = *token.next == '.';
        } else {
            others += !TOKEN_IS(token, "as");
        }
    }
    return name && others <= 1 ? g_strdup(name->str) : NULL;
}

bool sql_watermark_is_plain(Session *session, const Selection *selection)
{
    unsigned syntax = sql_session(session)->dialect->syntax;

    if (!is_simple(selection->query ?: "", syntax, false) ||
        !is_simple(selection->where ?: "", syntax, true))
        return false;

    g_autofree char *name =
        selection->query ? only_table(selection->query, syntax) : g_strdup(selection->table);
    const char *schema = selection->schema && *selection->schema ? selection->schema : NULL;
    g_autoptr(json_t) table =
        name ? session->database->driver->catalog->find_table(session, schema, name, NULL) : NULL;
    return table && !g_str_has_suffix(json_get_string(table, "kind", ""), "view");
}

bool sql_watermark_highest(Session *session, const Selection *selection, Watermark *mark,
                           GError **error)
{
    const SqlSelection *state = selection->driver_state;
    g_autofree char *name = sql_table_name(state->dialect, NULL, mark->field.name);
    g_autoptr(GString) sql = g_string_new("SELECT ");

    sql_append_text_of(sql, state->dialect, &mark->field);
    g_string_append_printf(sql, " FROM (SELECT MAX(%s) AS %s", name, name);
    sql_selection_append_source(sql, state);
    g_string_append(sql, ") highest");

    g_autoptr(json_t) rows = sql_session(session)->query(session, sql->str, error);
    mark->highest = g_strdup(sql_cell(rows, 0, 0));
    return rows != NULL;
}

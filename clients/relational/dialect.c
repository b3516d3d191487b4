#include "clients/relational/dialect.h"

static void append_quoted(GString *sql, const char *text, char open, char close, bool backslashes)
{
    g_string_append_c(sql, open);
    for (; *text; text++) {
        if (*text == close || (backslashes && *text == '\\'))
            g_string_append_c(sql, *text);
        g_string_append_c(sql, *text);
    }
    g_string_append_c(sql, close);
}

void sql_append_name(GString *sql, const SqlDialect *dialect, const char *name)
{
    append_quoted(sql, name, dialect->quote, dialect->quote == '[' ? ']' : dialect->quote, false);
}

void sql_append_literal(GString *sql, const SqlDialect *dialect, const char *text)
{
    g_string_append(sql, dialect->literal_prefix ?: "");
    append_quoted(sql, text, '\'', '\'', dialect->syntax & (SYNTAX_BACKSLASHES | SYNTAX_E_STRINGS));
}

char *sql_fill(const SqlDialect *dialect, const char *text, const char *const *arguments)
{
    GString *sql = g_string_new(NULL);
    int count = arguments ? (int)g_strv_length((char **)arguments) : 0;

    for (; *text; text++) {
        int index = *text == '$' || *text == '@' ? text[1] - '1' : -1;

        if (index < 0 || index >= count)
            g_string_append_c(sql, *text);
        else if (*text++ == '$')
            sql_append_literal(sql, dialect, arguments[index]);
        else
            g_string_append(sql, arguments[index]);
    }
    return g_string_free(sql, FALSE);
}

json_t *sql_ask(Session *session, const char *text, const char *const *arguments, GError **error)
{
    g_autofree char *sql = sql_fill(sql_session(session)->dialect, text, arguments);

    return sql_session(session)->query(session, sql, error);
}

bool sql_do(Session *session, const char *text, const char *const *arguments, GError **error)
{
    g_autoptr(json_t) rows = sql_ask(session, text, arguments, error);

    return rows != NULL;
}

void sql_append_plain_value(GString *sql, const SqlDialect *dialect, const Field *column,
                            const char *text)
{
    const char *digits = text + (*text == '-');

    if (type_is_number(column->type) && *digits && !digits[strspn(digits, "0123456789.")])
        g_string_append(sql, text);
    else
        sql_append_literal(sql, dialect, text);
}

void sql_append_value(GString *sql, const SqlDialect *dialect, const Field *column,
                      const char *text)
{
    if (dialect->append_value)
        dialect->append_value(sql, column, text);
    else
        sql_append_plain_value(sql, dialect, column, text);
}

void sql_append_text_of(GString *sql, const SqlDialect *dialect, const Field *column)
{
    if (dialect->append_text_of)
        dialect->append_text_of(sql, column);
    else
        sql_append_name(sql, dialect, column->name);
}

void sql_append_columns(GString *sql, const SqlDialect *dialect, const Schema *columns,
                        const size_t *indexes, size_t count, const char *prefix)
{
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(sql, "%s%s", i ? ", " : "", prefix);
        sql_append_name(sql, dialect, columns->fields[indexes ? indexes[i] : i].name);
    }
}

char *sql_table_name(const SqlDialect *dialect, const char *schema, const char *table)
{
    GString *name = g_string_new(NULL);

    if (schema && *schema) {
        sql_append_name(name, dialect, schema);
        g_string_append_c(name, '.');
    }
    sql_append_name(name, dialect, table);
    return g_string_free(name, FALSE);
}

void sql_limit_rows(GString *sql, const SqlDialect *dialect, int64_t count)
{
    if (dialect->rows_clause == ROWS_TOP) {
        g_autofree char *top = g_strdup_printf("TOP %" G_GINT64_FORMAT " ", count);

        g_string_insert(sql, strlen("SELECT "), top);
    } else if (dialect->rows_clause == ROWS_FETCH) {
        g_string_append_printf(sql, " FETCH FIRST %" G_GINT64_FORMAT " ROWS ONLY", count);
    } else {
        g_string_append_printf(sql, " LIMIT %" G_GINT64_FORMAT, count);
    }
}

void sql_append_row_at(GString *sql, const SqlDialect *dialect, int64_t offset)
{
    if (dialect->rows_clause == ROWS_LIMIT)
        g_string_append_printf(sql, " LIMIT 1 OFFSET %" G_GINT64_FORMAT, offset);
    else
        g_string_append_printf(sql, " OFFSET %" G_GINT64_FORMAT " ROWS FETCH FIRST 1 ROWS ONLY",
                               offset);
}

GArray *sql_primary_key(const Schema *columns)
{
    GArray *key = g_array_new(FALSE, FALSE, sizeof(size_t));

    for (size_t position = 1; position == key->len + 1; position++)
        for (size_t i = 0; i < columns->count; i++)
            if (columns->fields[i].key_position == (int)position)
                g_array_append_val(key, i);
    return key;
}

/* Some servers would cut a longer name. */
static bool check_name(const SqlDialect *dialect, const char *name, const char *option,
                       GError **error)
{
    size_t length = dialect->names_in_bytes ? strlen(name) : (size_t)g_utf8_strlen(name, -1);

    return !dialect->max_name || length <= dialect->max_name ||
           fail(error, LADLE_ERROR_INVALID,
                "the name \"%s\" is longer than %s's %zu %s; give a shorter one in %s", name,
                dialect->product, dialect->max_name,
                dialect->names_in_bytes ? "bytes" : "characters", option);
}

char *sql_create_table(const SqlDialect *dialect, const char *schema, const char *name,
                       const Schema *columns, TypeSpeller spell, void *context, GError **error)
{
    g_autofree char *table = sql_table_name(dialect, schema, name);
    g_autoptr(GArray) key = sql_primary_key(columns);
    g_autoptr(GString) sql = g_string_new(NULL);

    if (!check_name(dialect, name, "table", error))
        return NULL;
    g_string_printf(sql, "CREATE TABLE %s (", table);
    for (size_t i = 0; i < columns->count; i++) {
        const Field *field = &columns->fields[i];

        g_string_append(sql, i ? ", " : "");
        sql_append_name(sql, dialect, field->name);
        g_string_append_c(sql, ' ');
        if (!check_name(dialect, field->name, "column_map", error) ||
            !spell(sql, field, context, error))
            return NULL;
    }
    if (key->len > 0) {
        g_string_append(sql, ", PRIMARY KEY (");
        sql_append_columns(sql, dialect, columns, (size_t *)key->data, key->len, "");
        g_string_append_c(sql, ')');
    }
    g_string_append_c(sql, ')');
    return g_string_free(g_steal_pointer(&sql), FALSE);
}

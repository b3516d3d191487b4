#include "clients/odbc/selection.h"

#include "clients/odbc/catalog.h"
#include "clients/relational/script.h"

/* What a driver spends on a row beside its values. */
#define ROW_BYTES "32"
/* A query for one table may cost as much as one for all. */
#define FEW_TABLES 16

bool odbc_check_words(const OdbcSession *session, const char *text, GError **error)
{
    const OdbcDialect *dialect = session->dialect;

    for (const char *const *word = dialect->banned; text && word && *word; word++)
        if (statement_has_word(text, dialect->sql.syntax, WORDS(*word)))
            return fail(error, LADLE_ERROR_DENIED,
                        "SQL that only reads cannot have the word %s on %s; if it is a name, put "
                        "it in quotes",
                        *word, dialect->sql.product);

    /* Its quotes and comments may not end where we think. */
    const char *semicolon = text && dialect == &odbc_generic ? strchr(text, ';') : NULL;
    return !semicolon || !semicolon[strspn(semicolon, "; \t\r\n")] ||
           fail(error, LADLE_ERROR_DENIED,
                "SQL that only reads cannot have a semicolon in it on this kind of database");
}

static bool splits_well(const OdbcDialect *dialect, const OdbcSelection *state, size_t column)
{
    Type type = state->sql.all->fields[column].type;

    if (type.kind == TYPE_STRING)
        return state->columns[column].rule.traits & (TRAIT_PLAIN | TRAIT_NUMBER);
    if (type.kind == TYPE_BINARY)
        return odbc_dialect_has(dialect, "hex") &&
               !(state->columns[column].rule.traits & TRAIT_LONG);
    return type.kind != TYPE_BOOLEAN && type.kind != TYPE_FLOAT && type.kind != TYPE_DOUBLE;
}

static void choose_key(const OdbcDialect *dialect, OdbcSelection *state)
{
    guint usable = 0;

    /* Pages need an index, and one connection gains nothing by ranges. */
    if (dialect->paging == PAGING_KEY) {
        g_array_unref(state->sql.key);
        state->sql.key = sql_primary_key(state->sql.all);
    }
    while (dialect != &odbc_generic && usable < state->sql.key->len &&
           splits_well(dialect, state, g_array_index(state->sql.key, size_t, usable)))
        usable++;
    g_array_set_size(state->sql.key, usable);
}

/* The rows of "tables" by their names; all of the schema's if `table` is NULL. */
static json_t *read_sizes(OdbcSession *session, const char *schema, const char *table,
                          GError **error)
{
    g_autoptr(json_t) rows = odbc_table_rows(session, schema, table, error);
    json_t *sizes = rows ? json_object() : NULL;

    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_set_new(sizes, sql_cell(rows, i, 1), json_pack("[O]", json_array_get(rows, i)));
    return sizes;
}

bool odbc_selections_estimate(OdbcSession *session, const GPtrArray *selections, GError **error)
{
    g_autoptr(json_t) schemas = json_object();
    bool many = selections->len > FEW_TABLES;

    for (guint i = 0; i < selections->len; i++) {
        Selection *selection = selections->pdata[i];
        const char *schema = selection->schema ?: "";

        selection->estimated_rows = selection->bytes = -1;
        if (selection->query || !odbc_dialect_has(session->dialect, "tables"))
            continue;
        if ((!many || !json_object_get(schemas, schema)) &&
            json_object_set_new(
                schemas, schema,
                read_sizes(session, selection->schema, many ? NULL : selection->table, error)) != 0)
            return false;

        const json_t *size = json_object_get(json_object_get(schemas, schema), selection->table);
        selection->estimated_rows = selection->where ? -1 : sql_cell_integer(size, 0, 3, -1);
        selection->bytes = sql_cell_integer(size, 0, 4, -1);
    }
    return true;
}

static void spell_column(GString *sql, const SqlSelection *base, size_t column, Type wanted)
{
    const OdbcSelection *state = (const OdbcSelection *)base;
    g_autofree char *name = sql_table_name(base->dialect, NULL, base->all->fields[column].name);
    g_autofree char *text =
        sql_fill(base->dialect, state->columns[column].rule.read ?: "@1", WORDS(name));

    g_string_append(sql, text);
    if (odbc_reads_day_number(&state->columns[column], wanted))
        g_string_append(sql, " + 0");
}

static void spell_with_alias(GString *sql, const SqlSelection *base, size_t column, Type wanted)
{
    spell_column(sql, base, column, wanted);
    g_string_append_printf(sql, " AS ladle_%zu", column);
}

char *odbc_selection_loop(const Selection *selection, const OdbcDialect *dialect,
                          const json_t *range)
{
    const SqlSelection *state = selection->driver_state;
    g_autofree char *select = sql_selection_select(selection, range, spell_with_alias);
    g_autoptr(GString) fields = g_string_new(NULL);

    for (size_t i = 0; i < selection->columns_read->count; i++)
        g_string_append_printf(fields, "%sladle_row.ladle_%zu", i ? ", " : "", state->picked[i]);
    return odbc_dialect_sql(dialect, "loop", WORDS(select, fields->str));
}

char *odbc_selection_measure(const Selection *selection, const OdbcDialect *dialect,
                             const json_t *range)
{
    const SqlSelection *state = selection->driver_state;
    g_autofree char *select = sql_selection_select(selection, range, spell_with_alias);
    g_autoptr(GString) sum = g_string_new(ROW_BYTES);

    for (size_t i = 0; i < selection->columns_read->count; i++)
        g_string_append_printf(sum, " + COALESCE(LENGTH(ladle_%zu), 0)", state->picked[i]);
    return odbc_dialect_sql(dialect, "result_bytes", WORDS(select, sum->str));
}

char *odbc_selection_select(const Selection *selection, const OdbcDialect *dialect,
                            const json_t *range)
{
    Selection copy = *selection;

    if (dialect == &odbc_generic)
        copy.limit = 0;
    return sql_selection_select(&copy, range, spell_column);
}

bool odbc_selection_try(OdbcSession *session, const Selection *selection, GError **error)
{
    Selection unlimited = *selection;

    unlimited.limit = 0;

    g_autofree char *all = sql_selection_select(&unlimited, NULL, spell_column);
    g_autofree char *none = g_strconcat(all, " AND 1 = 0", NULL);
    return odbc_run(session, none, error);
}

bool odbc_selection_describe(OdbcSession *session, Selection *selection, GError **error)
{
    OdbcSelection *state = selection->driver_state = g_new0(OdbcSelection, 1);
    SqlSelection *sql = &state->sql;

    if (!odbc_check_words(session, selection->query, error) ||
        !odbc_check_words(session, selection->where, error) ||
        !sql_selection_init(sql, &session->spelling, selection, error))
        return false;
    sql->all =
        odbc_source_columns(session, sql->from, selection->schema,
                            selection->query ? NULL : selection->table, &state->columns, error);
    if (!sql->all)
        return selection->query && fail_within(error, "\"query\" must be one SELECT: ");
    if (!sql_selection_pick(sql, selection, error))
        return false;
    choose_key(session->dialect, state);
    return !selection->where || odbc_selection_try(session, selection, error) ||
           fail_within(error, "\"where\": ");
}

void odbc_selection_clear(Selection *selection)
{
    OdbcSelection *state = g_steal_pointer(&selection->driver_state);

    g_clear_pointer(&selection->columns_read, schema_free);
    if (!state)
        return;
    sql_selection_clear(&state->sql);
    g_free(state->columns);
    g_free(state);
}

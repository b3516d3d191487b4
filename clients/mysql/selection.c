#include "clients/mysql/selection.h"

#include "clients/mysql/definition.h"
#include "clients/mysql/new_table.h"
#include "clients/mysql/rows.h"

/* These change values on their way out, or keep a stored one from being named. */
static const char *const unwanted_modes[] = {"PAD_CHAR_TO_FULL_LENGTH", "NO_ZERO_DATE",
                                             "NO_ZERO_IN_DATE",         "TRADITIONAL",
                                             "EMPTY_STRING_IS_NULL",    NULL};

/* Users' conditions are written for the server's other modes. */
static char *reading_mode(const MySession *my)
{
    g_auto(GStrv) modes = g_strsplit(my->sql_mode, ",", 0);
    GString *kept = g_string_new("ALLOW_INVALID_DATES");

    for (char **mode = modes; *mode; mode++)
        if (!g_strv_contains(unwanted_modes, *mode))
            g_string_append_printf(kept, ",%s", *mode);
    return g_string_free(kept, FALSE);
}

bool my_prepare_reading(MySession *my, int lock_seconds, GError **error)
{
    g_autofree char *mode = reading_mode(my);

    return my_run(my, error, "SET sql_mode = '%s', lock_wait_timeout = %d, %s = 'REPEATABLE-READ'",
                  mode, lock_seconds, my_isolation_variable(my));
}

bool my_begin_reading(MySession *my, GError **error)
{
    return my_run(my, error, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
}

static json_t *read_definition(MySession *my, const Selection *selection, GError **error)
{
    const SqlSelection *state = selection->driver_state;

    /* The catalog leaves out the columns that the account has no right to, and * does not. */
    return my_run(my, error, "SELECT %s FROM %s LIMIT 0", selection->columns ? "1" : "*",
                  state->from)
               ? my_definition_read(my, selection->schema, selection->table, error)
               : NULL;
}

static bool take_definition(MySession *my, Selection *selection, const json_t *definition,
                            GError **error)
{
    SqlSelection *state = selection->driver_state;
    const json_t *size = json_object_get(definition, "size");

    if (!(state->all =
              my_definition_schema(my, selection->schema, selection->table, definition, error)))
        return false;
    selection->estimated_rows = selection->where ? -1 : sql_cell_integer(size, 0, 0, -1);
    selection->bytes = sql_cell_integer(size, 0, 1, -1);
    if (!g_str_has_prefix(sql_cell(size, 0, 2) ?: "", MY_NEW_TABLE_COMMENT MY_OWN_PREFIX))
        state->all->comment = g_strdup(sql_cell(size, 0, 2));
    return true;
}

static bool read_query(MySession *my, Selection *selection, GError **error)
{
    SqlSelection *state = selection->driver_state;
    g_autofree char *sql = g_strconcat("SELECT * FROM ", state->from, NULL);

    selection->estimated_rows = selection->bytes = -1;
    if ((state->all = my_describe(my, sql, error)))
        return true;
    if (my->last_error == ER_DUP_FIELDNAME)
        return fail_within(
            error, "a column of \"query\" comes twice; give one of them another name with AS: ");
    return fail_within(error, "\"query\" must be one SELECT: ");
}

/* Whether the server orders the column as it compares it with its own text. */
static bool has_bounds(const MySession *my, const Field *field)
{
    MyKind kind = my_type_parse(field->source_type).kind;

    return kind != MY_ENUM && kind != MY_SET && kind != MY_JSON && kind != MY_GEOMETRY &&
           (kind != MY_TIMESTAMP || my->in_utc);
}

static void choose_key(const MySession *my, SqlSelection *state, const json_t *facts)
{
    /* InnoDB keeps a table without a primary key in the order of a unique one, and calls it PRI. */
    for (size_t i = 0; state->key->len == 0 && i < json_array_size(facts); i++)
        if (my_fact_has(facts, i, MY_COLUMN_INDEXED, "PRI"))
            g_array_append_val(state->key, i);
    for (guint i = 0; i < state->key->len; i++)
        if (!has_bounds(my, &state->all->fields[g_array_index(state->key, size_t, i)]))
            g_array_set_size(state->key, i);
}

bool my_selection_describe(MySession *my, const SqlDialect *dialect, Selection *selection,
                           GError **error)
{
    return my_selection_describe_known(my, dialect, selection, NULL, error);
}

bool my_selection_describe_known(MySession *my, const SqlDialect *dialect, Selection *selection,
                                 json_t *known, GError **error)
{
    SqlSelection *state = selection->driver_state = g_new0(SqlSelection, 1);
    g_autoptr(json_t) definition = json_incref(known);

    if (!sql_selection_init(state, dialect, selection, error) ||
        !(selection->query ? read_query(my, selection, error)
                           : (definition = definition ?: read_definition(my, selection, error)) &&
                                 take_definition(my, selection, definition, error)) ||
        !sql_selection_pick(state, selection, error))
        return false;
    choose_key(my, state, json_object_get(definition, "columns"));
    if (!selection->where && (known || !selection->columns))
        return true;

    g_autoptr(GString) sql = g_string_new("SELECT ");
    sql_append_columns(sql, dialect, state->all, state->picked, selection->columns_read->count, "");
    sql_selection_append_source(sql, state);
    return my_run(my, error, "%s LIMIT 0", sql->str) ||
           (selection->where && fail_within(error, "\"where\": "));
}

void my_selection_clear(Selection *selection)
{
    SqlSelection *state = g_steal_pointer(&selection->driver_state);

    g_clear_pointer(&selection->columns_read, schema_free);
    if (state)
        sql_selection_clear(state);
    g_free(state);
}

static void spell_in_utc(GString *sql, const SqlSelection *state, size_t column, Type wanted)
{
    const Field *field = &state->all->fields[column];

    sql_append_name(sql, state->dialect, field->name);
    /* What an expression makes of a BIT comes as bits from one server, and as digits from another.
     */
    if (my_type_parse(field->source_type).kind == MY_BIT)
        g_string_append(sql, " | 0");
}

/* Where clocks are set back, one wall clock stands for two instants. */
static void spell_in_zone(GString *sql, const SqlSelection *state, size_t column, Type wanted)
{
    const Field *field = &state->all->fields[column];
    g_autofree char *name = my_name(NULL, field->name);

    if (field->type.kind == TYPE_TIMESTAMPTZ)
        g_string_append_printf(
            sql, "IF(%s IS NULL, NULL, CAST(IFNULL(UNIX_TIMESTAMP(%s), 0) * 1000000 AS SIGNED))",
            name, name);
    else
        spell_in_utc(sql, state, column, wanted);
}

char *my_selection_select(const MySession *my, const Selection *selection, const json_t *range)
{
    return sql_selection_select(selection, range, my->in_utc ? spell_in_utc : spell_in_zone);
}

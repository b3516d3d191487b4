#include "clients/mysql/definition.h"
#include "clients/mysql/driver.h"
#include "clients/mysql/selection.h"
#include "clients/mysql/shadow.h"
#include "clients/mysql/writers.h"
#include "clients/relational/watermark.h"

enum {
    STATE_DEFINED,
    STATE_NEXT_NUMBER,
    STATE_TRIGGERS
};

/* Users' SQL runs only in here, and is rolled back. */
static bool begin_looking(MySession *my, Selection *copy, GError **error)
{
    return my_prepare_reading(my, session_patience_seconds(&my->sql.session), error) &&
           my_begin_reading(my, error) && my_selection_describe(my, &my->dialect, copy, error);
}

static bool end_looking(MySession *my, Selection *copy, bool succeeded, GError **error)
{
    my_selection_clear(copy);
    return my_run(my, succeeded ? error : NULL, "ROLLBACK") && succeeded;
}

static json_t *read_state(MySession *my, const Selection *selection, GError **error)
{
    return my_ask_file(my, "table_state", WORDS(selection->schema, selection->table), error);
}

/* TRUNCATE gives the table new storage, as does an ALTER that copies it; but only that one moves
 * the time of its definition. Seeing the storage takes PROCESS. */
static json_t *read_numbering(MySession *my, const Selection *selection, const json_t *state)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT table_id FROM information_schema.innodb_%stables WHERE name = CONCAT($1, '/', $2)",
        my->is_mariadb ? "sys_" : "");
    g_autoptr(json_t) storage = my_ask(my, sql, WORDS(selection->schema, selection->table), NULL);

    return json_pack("{s:s, s:s, s:s}", "type", sql_cell(state, 0, STATE_DEFINED), "sequence",
                     sql_cell(storage, 0, 0), "table", sql_cell(storage, 0, 0));
}

/* New rows with a default such as 1970-01-01 lie below every floor. MySQL's catalog does not spell
 * it in the session's zone, so a row is asked; an empty table has none to miss. */
static bool note_resting(MySession *my, const Selection *selection, Watermark *mark, GError **error)
{
    g_autofree char *table = my_name(selection->schema, selection->table);
    g_autofree char *name = my_name(NULL, mark->field.name);
    g_autoptr(GString) sql = g_string_new("SELECT ");

    sql_append_text_of(sql, &my->dialect, &mark->field);
    g_string_append_printf(sql, ", %s FROM (SELECT DEFAULT(%s) AS %s FROM %s LIMIT 1) resting",
                           name, name, name, table);

    g_autoptr(json_t) rows = my->sql.query(&my->sql.session, sql->str, error);
    if (!sql_cell(rows, 0, 1))
        return rows != NULL;
    g_string_printf(sql, "%s = ", name);
    sql_append_literal(sql, &my->dialect, sql_cell(rows, 0, 1));
    mark->resting = g_strdup(sql_cell(rows, 0, 0));
    mark->is_resting = g_strdup(sql->str);
    return true;
}

static bool inspect_origin(MySession *my, const Selection *selection, size_t column,
                           Watermark *mark, GError **error)
{
    g_autoptr(json_t) facts = my_column_facts(my, selection->schema, selection->table, error);
    g_autoptr(json_t) state = facts ? read_state(my, selection, error) : NULL;
    const char *fallback = sql_cell(facts, column, MY_COLUMN_DEFAULT) ?: "";
    bool numbered = my_fact_has(facts, column, MY_COLUMN_EXTRA, "auto_increment");
    bool stamped = my_fact_has(facts, column, MY_COLUMN_EXTRA, "on update");
    bool computed = strchr(fallback, '(') || g_str_has_prefix(fallback, "CURRENT_");

    mark->assigned = numbered || stamped || computed ||
                     sql_cell_integer(state, 0, STATE_TRIGGERS, 0) > 0 ||
                     !sql_cell(state, 0, STATE_DEFINED);
    if (state && stamped && !computed && strpbrk(fallback, "123456789"))
        return note_resting(my, selection, mark, error);
    if (state && numbered) {
        mark->next_number = g_strdup(sql_cell(state, 0, STATE_NEXT_NUMBER));
        mark->numbering = read_numbering(my, selection, state);
    }
    return state != NULL;
}

static bool is_number(const SqlSelection *state, size_t column)
{
    return state->all->fields[column].type.number_as_text;
}

static bool inspect_column(MySession *my, const Selection *selection, const char *name,
                           Watermark *mark, GError **error)
{
    gssize column = sql_watermark_column(selection, name, is_number, mark, error);
    g_autoptr(json_t) doubt = column >= 0 ? my_ask_file(my, "other_writers", NULL, error) : NULL;

    mark->doubt = g_strdup(sql_cell(doubt, 0, 0));
    mark->assigned = true;
    return doubt &&
           (selection->query || inspect_origin(my, selection, (size_t)column, mark, error));
}

static bool inspect(Session *session, const Selection *selection, const char *column,
                    Watermark *mark, GError **error)
{
    MySession *my = my_session(session);
    Selection copy = selection_as_asked(selection);

    return end_looking(
        my, &copy,
        begin_looking(my, &copy, error) && inspect_column(my, &copy, column, mark, error), error);
}

static bool survey(Session *session, const Selection *selection, bool row_security, Watermark *mark,
                   GError **error)
{
    MySession *my = my_session(session);
    Selection copy = selection_as_asked(selection);
    TypeKind kind = mark->field.type.kind;

    if (!end_looking(my, &copy,
                     begin_looking(my, &copy, error) &&
                         sql_watermark_highest(session, &copy, mark, error),
                     error))
        return false;

    g_autoptr(json_t) clocks = my_ask_file(my, "clocks", NULL, error);
    if (!clocks || !my_find_writers(my, mark, error))
        return false;
    if (kind >= TYPE_DATE)
        mark->clock = g_strdup(sql_cell(clocks, 0, kind != TYPE_TIMESTAMPTZ));
    return true;
}

static json_t *history(Session *session, const Selection *selection, GError **error)
{
    MySession *my = my_session(session);
    g_autoptr(json_t) facts = my_column_facts(my, selection->schema, selection->table, error);
    g_autoptr(json_t) state = facts ? read_state(my, selection, error) : NULL;

    if (!state)
        return NULL;

    json_t *columns = json_object();
    for (size_t i = 0; i < json_array_size(facts); i++)
        json_object_set_new(columns, sql_cell(facts, i, MY_COLUMN_NAME),
                            json_pack("{s:s?, s:s?}", "type", sql_cell(facts, i, MY_COLUMN_TYPE),
                                      "generated", sql_cell(facts, i, MY_COLUMN_GENERATION)));
    return json_pack("{s:s?, s:o}", "defined", sql_cell(state, 0, STATE_DEFINED), "columns",
                     columns);
}

/* An ALTER that would cut a string fails, but one that rounds a number or a time does not. */
static bool keeps_values(const char *was, const char *is)
{
    MyType before = my_type_parse(was), now = my_type_parse(is);

    if (before.kind >= MY_CHAR && before.kind <= MY_SET)
        return now.kind == before.kind || now.kind == MY_VARCHAR || now.kind == MY_TEXT;
    return g_str_equal(was, is) ||
           (now.kind == before.kind && now.scale == before.scale && !now.is_padded);
}

/* The catalog does not tell an altered table from another that has taken its name. */
static bool altered(const json_t *before, const json_t *now, const char *column, bool replaced)
{
    const json_t *was = json_object_get(json_object_get(before, "columns"), column);
    const json_t *is = json_object_get(json_object_get(now, "columns"), column);

    return was && is &&
           ((replaced && json_differ_in(before, now, "defined")) ||
            json_differ_in(was, is, "generated") ||
            !keeps_values(json_get_string(was, "type", ""), json_get_string(is, "type", "")));
}

const ChangeOps my_change_ops = {
    .history = history,
    .altered = altered,
    .inspect = inspect,
    .narrow = sql_watermark_narrow,
    .leavers = sql_watermark_leavers,
    .count = sql_watermark_count,
    .is_plain = sql_watermark_is_plain,
    .survey = survey,
    .still_open = my_writers_still_open,
    .shadow_script = my_shadow_script,
    .find_shadow = my_find_shadow,
    .prune = my_prune_shadow,
};

#include "clients/postgres/changes.h"

#include "clients/postgres/queue.h"
#include "clients/postgres/selection.h"
#include "clients/postgres/shadow.h"
#include "clients/relational/watermark.h"

#define OID_NUMERIC 1700

/* Users' SQL runs only after this, and is rolled back. By its name, watermark_writers.sql knows
 * that the transaction writes nothing. */
static void begin_looking(PgSession *pg, bool row_security)
{
    g_autofree char *patience = g_strdup_printf("%ds", session_patience_seconds(&pg->session));

    pg_queue_query(pg, "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY", NULL, NULL);
    pg_queue_query(pg,
                   "SELECT pg_catalog.set_config('application_name', 'ladle, only looking', true), "
                   "pg_catalog.set_config('lock_timeout', $1, true), "
                   "pg_catalog.set_config('row_security', $2, true)",
                   PG_PARAMETERS(patience, row_security ? "on" : "off"), NULL);
}

/* For after a failure. Yields false. */
static bool stop_looking(PgSession *pg)
{
    pg_script(pg, "ROLLBACK", NULL);
    return false;
}

static bool is_numeric(const SqlSelection *state, size_t column)
{
    const PgType *type = &((const PgSelection *)state)->types[column];

    return type->oid == OID_NUMERIC && !type->element_oid;
}

static bool inspect_column(PgSession *pg, const Selection *selection, const char *column,
                           Watermark *mark, GError **error)
{
    const PgSelection *state = selection->driver_state;
    gssize index = sql_watermark_column(selection, column, is_numeric, mark, error);
    g_autoptr(json_t) facts = NULL;

    if (index < 0)
        return false;

    g_autofree char *table = g_strdup_printf("%u", PQftable(state->described, (int)index));
    g_autofree char *number = g_strdup_printf("%d", PQftablecol(state->described, (int)index));
    pg_queue_json(pg, "watermark_column", PG_PARAMETERS(table, number), &facts);
    pg_queue_query(pg, "ROLLBACK", NULL, NULL);
    if (!pg_queue_run(pg, error))
        return false;
    mark->assigned = json_get_boolean(facts, "assigned", true);
    mark->doubt = g_strdup(json_get_string(facts, "doubt", NULL));
    if (json_is_object(json_object_get(facts, "numbering")))
        mark->numbering = json_incref(json_object_get(facts, "numbering"));
    return true;
}

static bool inspect(Session *session, const Selection *selection, const char *column,
                    Watermark *mark, GError **error)
{
    PgSession *pg = pg_session(session);
    Selection copy = selection_as_asked(selection);

    begin_looking(pg, true);

    bool inspected =
        pg_selection_look(pg, &copy, error) && inspect_column(pg, &copy, column, mark, error);
    pg_selection_clear(&copy);
    return inspected || stop_looking(pg);
}

static bool read_next_number(PgSession *pg, const char *query, Watermark *mark, GError **error)
{
    g_autoptr(json_t) rows = pg->sql.query(&pg->session, query, error);

    mark->next_number = g_strdup(sql_cell(rows, 0, 0));
    return rows != NULL;
}

static bool survey(Session *session, const Selection *selection, bool row_security, Watermark *mark,
                   GError **error)
{
    PgSession *pg = pg_session(session);
    g_auto(SqlSelection) source = {0};
    TypeKind kind = mark->field.type.kind;
    const char *scale = kind == TYPE_TIMESTAMPTZ ? "instant"
                        : kind >= TYPE_DATE      ? "wall"
                                                 : "number";
    g_autoptr(json_t) open = NULL;
    g_autoptr(json_t) query = NULL;

    if (!sql_selection_init(&source, pg->sql.dialect, selection, error))
        return false;
    begin_looking(pg, row_security);
    if (!sql_watermark_highest(session, &(Selection){.driver_state = &source}, mark, error))
        return stop_looking(pg);
    pg_queue_query(pg, "ROLLBACK", NULL, NULL);
    pg_queue_json(pg, "watermark_writers", PG_PARAMETERS(scale), &open);
    if (mark->numbering)
        pg_queue_json(pg, "watermark_sequence",
                      PG_PARAMETERS(json_get_string(mark->numbering, "sequence", "0")), &query);
    if (!pg_queue_run(pg, error))
        return false;

    const json_t *clocks = json_object_get(open, "clocks");
    mark->writers = json_incref(json_object_get(open, "writers"));
    mark->clock = g_strdup(json_get_string(clocks, "clock", NULL));
    mark->writers_clock = g_strdup(json_get_string(clocks, "writers_clock", NULL));
    return !json_is_string(query) || read_next_number(pg, json_string_value(query), mark, error);
}

static json_t *still_open(Session *session, const json_t *writers, GError **error)
{
    g_autofree char *listed = json_dumps(writers, JSON_COMPACT);

    if (json_array_size(writers) == 0)
        return json_array();
    return pg_query_json(pg_session(session), "watermark_open", PG_PARAMETERS(listed), error);
}

static json_t *history(Session *session, const Selection *selection, GError **error)
{
    g_autofree char *table = pg_table_name(selection->schema, selection->table);

    return pg_query_json(pg_session(session), "column_history", PG_PARAMETERS(table), error);
}

static bool altered(const json_t *before, const json_t *now, const char *column, bool replaced)
{
    const json_t *was = json_object_get(json_object_get(before, "columns"), column);
    const json_t *is = json_object_get(json_object_get(now, "columns"), column);
    const char *oid;
    json_t *label;

    if (!was || !is)
        return false;
    if (json_differ_in(before, now, "table"))
        return replaced;
    json_object_foreach (json_object_get(was, "labels"), oid, label)
        if (json_differ_in(json_object_get(was, "labels"), json_object_get(is, "labels"), oid))
            return true;
    return json_differ_in(was, is, "number") ||
           (json_differ_in(was, is, "version") && json_differ_in(before, now, "storage"));
}

const ChangeOps pg_change_ops = {
    .history = history,
    .altered = altered,
    .inspect = inspect,
    .narrow = sql_watermark_narrow,
    .leavers = sql_watermark_leavers,
    .count = sql_watermark_count,
    .is_plain = sql_watermark_is_plain,
    .survey = survey,
    .still_open = still_open,
    .shadow_script = pg_shadow_script,
    .find_shadow = pg_find_shadow,
    .prune = pg_prune_shadow,
    .side_by_side = true,
};

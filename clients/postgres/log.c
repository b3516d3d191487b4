#include "clients/postgres/log.h"

#include "clients/postgres/replication.h"
#include "clients/postgres/scan.h"
#include "clients/postgres/selection.h"
#include "core/value_text.h"

/* ("a", "b") IN (VALUES ('1'::int, 'x'::text), ...), which the planner joins through the index. */
static void append_keys(GString *sql, const Batch *keys)
{
    const Schema *schema = keys->schema;
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < schema->count; i++) {
        g_string_append(sql, i ? ", " : "(");
        pg_append_name(sql, schema->fields[i].name);
    }
    g_string_append(sql, ") IN (VALUES ");
    for (size_t row = 0; row < keys->rows; row++) {
        g_string_append(sql, row ? ", (" : "(");
        for (size_t i = 0; i < schema->count; i++) {
            value_append_text(g_string_truncate(text, 0), &keys->columns[i], row);
            pg_append_literal(sql, g_string_truncate(text, text->len)->str);
            g_string_append_printf(sql, "::%s%c", schema->fields[i].source_type,
                                   i + 1 < schema->count ? ',' : ')');
        }
    }
    g_string_append_c(sql, ')');
}

static BatchReader *fetch(Snapshot *snapshot, const Selection *selection, const Batch *keys,
                          const Cancel *cancel, GError **error)
{
    PgSelection state = *(PgSelection *)selection->driver_state;
    Selection narrowed = *selection;
    g_autoptr(GString) where = g_string_new(state.sql.where ?: "true");
    g_autoptr(json_t) all = json_object();

    append_keys(g_string_append(where, " AND "), keys);
    state.sql.where = where->str;
    narrowed.driver_state = &state;
    narrowed.bytes = 0;
    return pg_scan_ops.read(snapshot, &narrowed, all, cancel, error);
}

static json_t *measure(Session *session, const json_t *position, GError **error)
{
    g_autoptr(PGresult) result =
        pg_query(pg_session(session), "SELECT pg_catalog.pg_current_wal_insert_lsn()", NULL, error);

    if (!result)
        return NULL;

    uint64_t end = pg_lsn_parse(PQgetvalue(result, 0, 0));
    uint64_t from = pg_lsn_parse(json_get_string(position, "lsn", NULL));
    return json_pack("{s:I}", "pending_bytes", (json_int_t)(MAX(end, from) - MIN(end, from)));
}

static bool confirm(Session *session, const char *name, const json_t *positions, GError **error)
{
    PgStreamSpec spec = {name, name, UINT64_MAX, false};
    size_t index;
    json_t *position;

    json_array_foreach (positions, index, position) {
        spec.from = MIN(spec.from, pg_lsn_parse(json_get_string(position, "lsn", NULL)));
        spec.publication = json_get_string(position, "publication", name);
    }

    Session *link = pg_connect_replication(session->database, PQdb(pg_session(session)->link),
                                           session->cancel, error);
    bool confirmed = link && pg_replication_confirm(pg_session(link), &spec, error);
    g_clear_pointer(&link, pg_disconnect);
    return confirmed;
}

static json_t *list(Session *session, GError **error)
{
    return pg_query_json(pg_session(session), "log_slots", NULL, error);
}

const LogOps pg_log_ops = {.prepare = pg_log_prepare,
                           .read = pg_log_read,
                           .fetch = fetch,
                           .measure = measure,
                           .keep = pg_slot_keep,
                           .confirm = confirm,
                           .list = list,
                           .drop = pg_log_drop};

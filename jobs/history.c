#include "jobs/history.h"

#include "engine/operation.h"

static const char *field(const json_t *run, const char *name)
{
    return json_get_string(run, name, NULL);
}

bool history_add(State *state, const json_t *run, const char *key, GError **error)
{
    g_autofree char *document = json_dumps(run, JSON_COMPACT);

    return state_write(state,
                       "INSERT INTO runs (id, kind, state, created_at, idempotency_key, document) "
                       "VALUES (?, ?, ?, ?, ?, ?)",
                       BIND(field(run, "id"), field(run, "kind"), field(run, "state"),
                            field(run, "created_at"), key, document),
                       error);
}

bool history_update(State *state, const json_t *run, bool keep_note, GError **error)
{
    g_autofree char *document = json_dumps(run, JSON_COMPACT);

    return state_write(state,
                       keep_note
                           ? "UPDATE runs SET state = ?, document = ? WHERE id = ?"
                           : "UPDATE runs SET state = ?, document = ?, note = NULL WHERE id = ?",
                       BIND(field(run, "state"), document, field(run, "id")), error);
}

bool history_set_note(State *state, const char *id, const json_t *note, GError **error)
{
    g_autofree char *text = json_dumps(note, JSON_COMPACT | JSON_ENCODE_ANY);

    return state_write(state, "UPDATE runs SET note = ? WHERE id = ?", BIND(text, id), error);
}

bool history_request_cancel(State *state, const char *id, GError **error)
{
    return state_write(state, "UPDATE runs SET cancel_requested = 1 WHERE id = ?", BIND(id), error);
}

json_t *history_get(State *state, const char *kind, const char *id, GError **error)
{
    g_autoptr(json_t) found = state_read(
        state, "SELECT document FROM runs WHERE id = ? AND kind = ?", BIND(id, kind), error);

    if (found && json_array_size(found) == 0)
        return fail_null(error, LADLE_ERROR_NOT_FOUND,
                         "there is no %s \"%.100s\"; GET /%s lists them", kind, id,
                         operation_plural(kind));
    return json_incref(json_array_get(found, 0));
}

bool history_add_key(State *state, const json_t *run, const char *key, GError **error)
{
    return state_write(state, "INSERT OR IGNORE INTO joined_keys VALUES (?, ?)",
                       BIND(key, field(run, "id")), error);
}

json_t *history_find_key(State *state, const char *kind, const char *key, GError **error)
{
    return state_read(state,
                      "SELECT document FROM runs WHERE rowid IN ("
                      "SELECT rowid FROM runs WHERE kind = ?1 AND idempotency_key = ?2 UNION ALL "
                      "SELECT runs.rowid FROM joined_keys CROSS JOIN runs ON id = run_id "
                      "WHERE key = ?2 AND kind = ?1) ORDER BY rowid DESC LIMIT 1",
                      BIND(kind, key), error);
}

json_t *history_list(State *state, const RunFilter *filter, GError **error)
{
    /* Only the conditions in use are written, so that each form is one range of an index. */
    const char *end =
        filter->after   ? " AND (created_at, id) < (SELECT created_at, id FROM runs WHERE id = ?5)"
                          " AND (?4 IS NULL OR created_at < ?4)"
        : filter->until ? " AND created_at < ?4"
                        : "";
    g_autofree char *sql = g_strconcat(
        "SELECT document FROM runs WHERE ", filter->job ? "job = ?1" : "kind = ?1",
        filter->state ? " AND state = ?2" : "", filter->since ? " AND created_at >= ?3" : "", end,
        " ORDER BY created_at DESC, id DESC LIMIT ?6", NULL);
    g_autofree char *limit = g_strdup_printf("%d", filter->limit);

    return state_read(state, sql,
                      BIND(filter->job ? filter->job : filter->kind, filter->state, filter->since,
                           filter->until, filter->after, limit),
                      error);
}

bool history_prune(State *state, int days, int count, GError **error)
{
    g_autofree char *age = days ? g_strdup_printf("-%d days", days) : NULL;
    g_autofree char *kept = count ? g_strdup_printf("%d", count) : NULL;

    return state_write(state,
                       "DELETE FROM runs WHERE rowid IN (SELECT rowid FROM runs "
                       "WHERE state IN ('succeeded', 'failed', 'cancelled') "
                       "AND (created_at < strftime('%Y-%m-%dT%H:%M:%fZ', 'now', ?1) "
                       "OR rowid <= (SELECT max(rowid) FROM runs) - ?2))",
                       BIND(age, kept), error);
}

json_t *history_unfinished(State *state, GError **error)
{
    return state_read(state,
                      "SELECT json_object('run', json(document), 'note', json(note), "
                      "'cancel_requested', cancel_requested) FROM runs "
                      "WHERE state IN ('running', 'queued') ORDER BY state DESC, rowid",
                      (Bindings){0}, error);
}

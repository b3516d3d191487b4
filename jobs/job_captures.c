#include "jobs/job_captures.h"

#include "engine/sync/captures.h"

json_t *job_captures(State *state, GError **error)
{
    g_autoptr(json_t) rows =
        state_read(state,
                   "SELECT json_group_object(capture, json(names)) FROM (SELECT capture, "
                   "json_group_array(name) AS names FROM (SELECT DISTINCT name, "
                   "json_extract(value, '$.capture') AS capture FROM (SELECT name, last_capturing "
                   "AS run FROM jobs "
                   "UNION ALL SELECT name, last_success FROM jobs), json_each(run, '$.tables') "
                   "WHERE capture IS NOT NULL ORDER BY name) GROUP BY capture)",
                   (Bindings){0}, error);

    return json_incref(json_array_get(rows, 0));
}

static bool drop_of_run(Queue *queue, const json_t *run, json_t *captures, GError **error)
{
    size_t index;
    json_t *table;

    json_array_foreach (json_object_get(run, "tables"), index, table) {
        const char *name = json_get_string(table, "capture", "");
        GError *cause = NULL;

        if (json_array_size(json_object_get(captures, name)) != 1)
            continue;
        if (!captures_drop(queue_resources(queue), json_object_get(run, "request"), name, NULL,
                           &cause) &&
            !error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error))
            return false;
        json_object_del(captures, name);
    }
    return true;
}

bool job_drop_captures(State *state, Queue *queue, const json_t *job, GError **error)
{
    g_autoptr(json_t) last =
        state_read(state, "SELECT coalesce(last_capturing, '{}') FROM jobs WHERE name = ?",
                   BIND(json_get_string(job, "name", "")), error);
    g_autoptr(json_t) captures = last ? job_captures(state, error) : NULL;

    return (captures && drop_of_run(queue, json_array_get(last, 0), captures, error) &&
            drop_of_run(queue, json_object_get(job, "last_success"), captures, error)) ||
           fail_within(error,
                       "cannot delete the job %s, since its database would go on keeping its log "
                       "for it; try again, or pass keep_capture: ",
                       json_get_string(job, "name", ""));
}

static bool has_same_capture(const json_t *before, const json_t *now)
{
    static const char *const fields[] = {"connection", "database",   "store",
                                         "table",      "target_dir", "warehouse_dir"};

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (g_strcmp0(json_get_string(before, fields[i], NULL),
                      json_get_string(now, fields[i], NULL)))
            return false;
    return request_reads_log(now);
}

bool job_keeps_captures(State *state, const char *name, const json_t *definition, GError **error)
{
    g_autoptr(json_t) before = state_read(state,
                                          "SELECT json_extract(last_success, '$.request') FROM "
                                          "jobs WHERE name = ? AND last_success IS NOT NULL",
                                          BIND(name), error);
    g_autoptr(json_t) captures = before ? job_captures(state, error) : NULL;
    g_autoptr(json_t) only_this = json_pack("[s]", name);
    const char *capture;
    json_t *jobs;

    json_object_foreach (captures, capture, jobs)
        if (json_equal(jobs, only_this) && json_array_size(before) > 0 &&
            !has_same_capture(json_array_get(before, 0), json_object_get(definition, "import")))
            return fail(error, LADLE_ERROR_CONFLICT,
                        "with another source, directory or method, the job %s would leave the "
                        "capture %s behind, and its database would keep its log for ever. Delete "
                        "the job, which drops that, and save it anew",
                        name, capture);
    return captures != NULL;
}

bool watch_connection(State *state, const char *name, GError **error)
{
    return state_write(state,
                       "INSERT INTO capture_connections (name) SELECT ?1 WHERE ?1 NOT IN (SELECT "
                       "name FROM capture_connections)",
                       BIND(name), error);
}

static Database *watched_database(const Resources *resources, const json_t *row)
{
    return resources_database(resources, json_get_string(row, "name", NULL), NULL);
}

static bool mentions(const json_t *entries, const Database *database)
{
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (g_str_equal(json_get_string(json_array_get(entries, i), "connection", ""),
                        database->settings.name))
            return true;
    return false;
}

json_t *watched_captures(State *state, const Resources *resources, GError **error)
{
    g_autoptr(json_t) rows = state_read(state,
                                        "SELECT json_object('number', CAST(number AS TEXT), "
                                        "'name', nullif(name, '')) FROM capture_connections",
                                        (Bindings){0}, error);
    g_autoptr(GPtrArray) databases = g_ptr_array_new();
    size_t index;
    json_t *row;

    json_array_foreach (rows, index, row) {
        Database *database = watched_database(resources, row);

        if (database && !g_ptr_array_find(databases, database, NULL))
            g_ptr_array_add(databases, database);
    }

    json_t *found = rows ? captures_list_of(databases) : NULL;
    json_array_foreach (rows, index, row) {
        const Database *database = watched_database(resources, row);

        /* A run under way may be about to make one. A row that stays only costs a question. */
        if (database && !mentions(json_object_get(found, "captures"), database) &&
            !mentions(json_object_get(found, "errors"), database))
            state_write(state,
                        "DELETE FROM capture_connections WHERE number = ? AND NOT EXISTS (SELECT 1 "
                        "FROM runs WHERE state = 'running')",
                        BIND(json_get_string(row, "number", "")), NULL);
    }
    return found;
}

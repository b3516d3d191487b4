#include "clients/postgres/queue.h"

#include "core/embedded.h"

/* A result that the server owes. */
typedef struct {
    bool sent;
    const char *blame;
    const char *prepares; /* the text of an embedded query, or NULL */
    PGresult **result;
    json_t **value;
} Awaited;

static PGconn *pipeline(PgSession *pg)
{
    PQenterPipelineMode(pg->link);
    return pg->link;
}

static void expect(PgSession *pg, Awaited awaited)
{
    pg->queue = pg->queue ?: g_array_new(FALSE, FALSE, sizeof awaited);
    g_array_append_val(pg->queue, awaited);
}

void pg_queue_query(PgSession *pg, const char *sql, const char *const *parameters,
                    PGresult **result)
{
    expect(pg, (Awaited){PQsendQueryParams(pipeline(pg), sql, pg_parameter_count(parameters), NULL,
                                           parameters, NULL, NULL, 0),
                         .result = result});
}

void pg_queue_describe(PgSession *pg, const char *sql, const char *blame, PGresult **result)
{
    expect(pg, (Awaited){PQsendPrepare(pipeline(pg), "", sql, 0, NULL), .blame = blame});
    if (result)
        expect(pg, (Awaited){PQsendDescribePrepared(pg->link, ""), blame, .result = result});
}

/* Catalog queries cost more to plan than to run, and a run of many tables repeats them. */
void pg_queue_json(PgSession *pg, const char *name, const char *const *parameters, json_t **value)
{
    g_autofree char *path = g_strdup_printf("sql/postgres/%s.sql", name);
    const char *sql = embedded_text(path);

    if (g_hash_table_add(pg->prepared, (char *)sql))
        expect(pg, (Awaited){PQsendPrepare(pipeline(pg), path, sql, 0, NULL), .prepares = sql});
    expect(pg, (Awaited){PQsendQueryPrepared(pipeline(pg), path, pg_parameter_count(parameters),
                                             parameters, NULL, NULL, 0),
                         .value = value});
}

static json_t *json_of(const PGresult *result, GError **error)
{
    json_error_t cause;

    if (PQntuples(result) == 0 || PQgetisnull(result, 0, 0))
        return json_null();
    return json_loads(PQgetvalue(result, 0, 0), JSON_DECODE_ANY, &cause)
               ?: fail_null(error, LADLE_ERROR_FAILED, "the catalog gave no JSON: %s", cause.text);
}

static bool receive(PgSession *pg, const Awaited *awaited, GError **error)
{
    g_autoptr(PGresult) result = pg_finish(pg, error);

    if (!result)
        return awaited->blame && fail_within(error, "%s", awaited->blame);
    if (awaited->value)
        return (*awaited->value = json_of(result, error));
    if (awaited->result)
        *awaited->result = g_steal_pointer(&result);
    return true;
}

/* Drops what is left, which after a failure is the statements that were skipped. */
static bool leave_pipeline(PgSession *pg, GError **error)
{
    for (bool synced = false; !synced;) {
        g_autoptr(PGresult) result = NULL;

        if (PQstatus(pg->link) != CONNECTION_OK)
            return pg_fail(pg, NULL, error);
        if (!pg_next_result(pg, &result, error))
            return false;
        synced = PQresultStatus(result) == PGRES_PIPELINE_SYNC;
    }
    return PQexitPipelineMode(pg->link) || pg_fail(pg, NULL, error);
}

bool pg_queue_run(PgSession *pg, GError **error)
{
    g_autoptr(GArray) queue = g_steal_pointer(&pg->queue);
    bool sent = true;
    guint done = 0;

    if (!queue)
        return true;

    const Awaited *awaited = (Awaited *)queue->data;
    for (guint i = 0; i < queue->len; i++)
        sent &= awaited[i].sent;
    if (!sent || !PQpipelineSync(pg->link))
        return pg_fail(pg, NULL, error);
    while (done < queue->len && receive(pg, &awaited[done], error))
        done++;
    for (guint i = done; i < queue->len; i++)
        g_hash_table_remove(pg->prepared, awaited[i].prepares);
    return leave_pipeline(pg, done == queue->len ? error : NULL) && done == queue->len;
}

PGresult *pg_describe(PgSession *pg, const char *sql, GError **error)
{
    g_autoptr(PGresult) result = NULL;

    pg_queue_describe(pg, sql, NULL, &result);
    return pg_queue_run(pg, error) ? g_steal_pointer(&result) : NULL;
}

json_t *pg_query_json(PgSession *pg, const char *name, const char *const *parameters,
                      GError **error)
{
    g_autoptr(json_t) value = NULL;

    pg_queue_json(pg, name, parameters, &value);
    return pg_queue_run(pg, error) ? g_steal_pointer(&value) : NULL;
}

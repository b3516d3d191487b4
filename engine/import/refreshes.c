#include "engine/import/refreshes.h"

#include "clients/relational/pool.h"
#include "core/crew.h"
#include "core/database_changes.h"
#include "engine/sync/sync.h"

/* Opening a connection takes about as long as opening a refresh. */
#define TABLES_PER_CONNECTION 2

typedef struct {
    const GPtrArray *tables;
    Store *store;
    Session *coordinator;
    const Cancel *cancel;
    SessionPool *pool;
    GPtrArray **selections; /* for each table */
} Opening;

static bool join_nothing(Session *session, void *context, GError **error)
{
    return true;
}

static bool open_refresh(void *context, size_t index, GError **error)
{
    const Opening *opening = context;
    ImportTable *table = opening->tables->pdata[index];
    GPtrArray *selections = opening->selections[index] = g_ptr_array_new();
    GError *cause = NULL;

    g_ptr_array_add(selections, table->origin_state);
    if (!json_object_get(table->request, "incremental"))
        return true;

    Session *session = pool_take(opening->pool, opening->cancel, &cause);
    if (session) {
        table->sync =
            sync_open(table, opening->store, session, table->origin_state, selections, &cause);
        pool_give_back(opening->pool, session,
                       session == opening->coordinator ||
                           !error_is(cause, LADLE_ERROR_UNAVAILABLE));
    }
    if (table->sync)
        sync_use_session(table->sync, opening->coordinator);
    else
        import_table_fail(table, cause);
    return true;
}

GPtrArray *refreshes_open(Origin *origin, Store *store, Session *session)
{
    const ChangeOps *ops = session->database->driver->changes;
    size_t count = origin->tables->len;
    size_t threads =
        ops && ops->side_by_side ? MIN(origin->workers, count / TABLES_PER_CONNECTION) : 1;
    const ImportTable *first = origin->tables->pdata[0];
    g_autofree GPtrArray **selections = g_new(GPtrArray *, count);
    Opening opening = {
        origin->tables,
        store,
        session,
        session->cancel,
        pool_new(session, json_get_string(first->request, "database", NULL), join_nothing, NULL),
        selections};
    GPtrArray *all = g_ptr_array_new();

    pool_lend(opening.pool);
    crew_try(count, threads, open_refresh, &opening, NULL);
    pool_free(opening.pool);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_extend_and_steal(all, selections[i]);
    return all;
}

/* Makes, keeps and drops the replication slot of a capture. */
#include "clients/postgres/log.h"

/* How long a first run waits for the open transactions to end, in units of yield_seconds. */
#define WRITER_PATIENCE 60
#define WRITER_POLL_MS 20
#define BUSY_SLOT_TRIES 100

/* The connection of a run that has just ended may not have let go of it yet. */
bool pg_slot_drop(PgSession *pg, const char *name, GError **error)
{
    for (int tries = 1;; tries++) {
        GError *cause = NULL;
        g_autoptr(PGresult) result =
            pg_query(pg,
                     "SELECT pg_catalog.pg_drop_replication_slot(slot_name) FROM "
                     "pg_catalog.pg_replication_slots WHERE slot_name = $1",
                     PG_PARAMETERS(name), tries < BUSY_SLOT_TRIES ? &cause : error);

        if (result || tries == BUSY_SLOT_TRIES)
            return result != NULL;
        if (!error_forgive(&cause, LADLE_ERROR_CONFLICT, error) ||
            !cancel_sleep(pg->session.cancel, WRITER_POLL_MS, error))
            return false;
    }
}

static int patience_seconds(const PgSession *pg)
{
    return WRITER_PATIENCE * pg->session.database->settings.yield_seconds;
}

bool pg_await_writers(PgSession *pg, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + patience_seconds(pg) * G_TIME_SPAN_SECOND;
    g_autofree char *awaited = g_strdup("null");

    do {
        g_autoptr(json_t) open = pg_query_json(pg, "log_writers", PG_PARAMETERS(awaited), error);

        if (!json_is_array(json_object_get(open, "ids")))
            return open != NULL;
        if (g_get_monotonic_time() > deadline)
            return fail(error, LADLE_ERROR_CONFLICT,
                        "a capture starts once the open transactions have ended, and that of "
                        "process %lld (0 if it is prepared) has not in %d s; end it, and run again",
                        json_get_integer(open, "pid", 0), patience_seconds(pg));
        g_free(awaited);
        awaited = json_dumps(json_object_get(open, "ids"), JSON_COMPACT);
    } while (cancel_sleep(pg->session.cancel, WRITER_POLL_MS, error));
    return false;
}

/* That of the temporary slot of a connection. A capture's name needs no quoting. */
static char *temporary_name(const LogCapture *capture, Session *owner, const char *use)
{
    return g_strdup_printf("%s_%s%u", capture->name, use,
                           (unsigned)PQbackendPID(pg_session(owner)->link));
}

/* The server waits for the open transactions too, but cannot say for which. */
bool pg_slot_create(PgSession *pg, LogCapture *capture, GError **error)
{
    if (!pg_await_writers(pg, error) ||
        !(capture->holder = pg_connect_replication(pg->session.database, PQdb(pg->link),
                                                   pg->session.cancel, error)))
        return false;

    g_autofree char *name = temporary_name(capture, capture->holder, "new");
    g_autofree char *sql = g_strdup_printf(
        "SELECT pg_catalog.set_config(name, '0', false) FROM pg_catalog.pg_settings "
        "WHERE name = 'idle_session_timeout'; SET LOCAL lock_timeout = '%ds'; "
        "SELECT pg_catalog.pg_create_logical_replication_slot('%s', 'pgoutput', true)",
        patience_seconds(pg), name);
    return pg_script(pg_session(capture->holder), sql, error) ||
           fail_within(error, "cannot create the replication slot %s: ", capture->name);
}

static bool copy_held(PgSession *pg, const LogCapture *capture, const char *name, bool temporary,
                      GError **error)
{
    g_autofree char *held = temporary_name(capture, capture->holder, "new");
    g_autofree char *sql =
        g_strdup_printf("SELECT pg_catalog.pg_copy_logical_replication_slot('%s', '%s', %s)", held,
                        name, temporary ? "true" : "false");

    return pg_script(pg, sql, error) ||
           fail_within(error,
                       "cannot create the replication slot %s, for which a first run needs "
                       "two free ones: ",
                       capture->name);
}

bool pg_slot_keep(const LogCapture *capture, GError **error)
{
    g_autofree char *held = temporary_name(capture, capture->holder, "new");
    g_autofree char *drop = g_strdup_printf("DROP_REPLICATION_SLOT %s", held);

    return copy_held(pg_session(capture->holder), capture, capture->name, false, error) &&
           pg_script(pg_session(capture->holder), drop, error);
}

char *pg_slot_for_link(PgSession *link, const LogCapture *capture, GError **error)
{
    if (!capture->holder)
        return g_strdup(capture->name);

    g_autofree char *name = temporary_name(capture, &link->session, "copy");
    return copy_held(link, capture, name, true, error) ? g_steal_pointer(&name) : NULL;
}

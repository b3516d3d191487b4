#include "clients/mysql/log_moment.h"

#include "clients/mysql/log.h"
#include "clients/mysql/moment.h"

#define BETWEEN_PAUSES_MS 1000

/* MariaDB's place passes an XA COMMIT a moment before snapshots see it. */
bool my_log_needs_pause(MySession *my, bool *needs, GError **error)
{
    g_autoptr(json_t) count = my->is_mariadb
                                  ? my_query(my, "SHOW GLOBAL STATUS LIKE 'Com_xa_commit'", error)
                                  : json_array();

    *needs = sql_cell_integer(count, 0, 1, 1) > 0;
    return count != NULL;
}

bool my_log_begin_paused(MySession *gate, const MySources *sources, const GPtrArray *readers,
                         BinlogPlace *place, GError **error)
{
    const Session *session = &gate->sql.session;
    gint64 deadline =
        g_get_monotonic_time() + G_TIME_SPAN_SECOND * session_patience_seconds(session);

    for (;;) {
        g_autofree char *why_not = NULL;

        if (!my_begin_together(gate, sources, readers, &why_not, place, error))
            return false;
        if (!why_not)
            return true;

        bool denied = g_str_has_prefix(why_not, MY_PAUSE_DENIED);
        if (denied || g_get_monotonic_time() >= deadline) {
            g_set_error(error, LADLE_ERROR, denied ? LADLE_ERROR_DENIED : LADLE_ERROR_CONFLICT,
                        "cannot find the snapshot's place in the binary log: %s", why_not);
            return my_log_advise_grant(gate, gate->is_mariadb ? "RELOAD" : "RELOAD, PROCESS", "*.*",
                                       error);
        }
        if (!cancel_sleep(session->cancel, BETWEEN_PAUSES_MS, error))
            return false;
    }
}

static bool ask_snapshot(MySession *reader, BinlogPlace *place, GError **error)
{
    g_autoptr(json_t) rows = my_query(reader, "SHOW STATUS LIKE 'Binlog_snapshot_%'", error);

    g_strlcpy(place->file, sql_cell(rows, 0, 1) ?: "", sizeof place->file);
    place->offset = (uint64_t)sql_cell_integer(rows, 1, 1, 0);
    return rows && (place->offset >= BINLOG_FIRST_OFFSET ||
                    fail(error, LADLE_ERROR_FAILED,
                         "the server does not tell the snapshot's place in the binary log"));
}

bool my_log_find_place(MySession *reader, BinlogPlace *place, GError **error)
{
    bool needs_pause;

    if (!my_log_needs_pause(reader, &needs_pause, error))
        return false;
    return needs_pause
               ? fail(error, LADLE_ERROR_CONFLICT,
                      "the server's first XA transaction ended as the run began; run it again")
               : ask_snapshot(reader, place, error);
}

/* The log by logical replication: a slot, and a publication of the same name.
 *
 * A position is {"lsn","end","transactions","publication","table","layout","guards"}. The files
 * hold the transactions that commit before `lsn`, and those before `end` that the snapshot
 * `transactions` sees: the order in which commits become visible is not quite that of the WAL. */
#pragma once

#include "clients/postgres/connection.h"
#include "core/database_log.h"

extern const LogOps pg_log_ops;

/* The rest is what log*.c share. */

static inline const char *pg_log_publication(const LogCapture *capture)
{
    return json_get_string(capture->options, "publication", capture->name);
}

/* What sql/postgres/log_server.sql and log_table.sql say. */
json_t *pg_log_server(PgSession *pg, const LogCapture *capture, GError **error);
json_t *pg_log_table(PgSession *pg, const LogCapture *capture, const LogTable *table,
                     GError **error);

/* Fails each table whose position the slot no longer reaches. False if there was one. */
bool pg_log_check_positions(const LogCapture *capture, const json_t *server);

/* In log_slot.c. A new slot is temporary, so that it goes with a run that is killed. */
bool pg_slot_create(PgSession *pg, LogCapture *capture, GError **error);
bool pg_slot_keep(const LogCapture *capture, GError **error);
bool pg_slot_drop(PgSession *pg, const char *name, GError **error);

/* The name of a slot that the link can stream: the capture's, or a copy of the holder's. */
char *pg_slot_for_link(PgSession *link, const LogCapture *capture, GError **error);

/* Until the transactions that are open now have ended. One that began earlier may have changes that
 * are in neither the snapshot nor the slot. */
bool pg_await_writers(PgSession *pg, GError **error);

bool pg_log_prepare(Session *session, LogCapture *capture, GError **error);
bool pg_log_drop(Session *session, const char *name, GError **error);
bool pg_log_read(const Session *session, Snapshot *snapshot, LogCapture *capture,
                 const Cancel *cancel, GError **error);

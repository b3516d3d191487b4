/* Statements that share one round trip. They run in order, at pg_queue_run or with the next
 * pg_query, pg_describe or pg_query_json, and the first that fails skips the rest. Outside a
 * transaction block they are one transaction. None may be a COPY.
 *
 * Texts are copied. The place for a result may be NULL; otherwise it must last until the queue has
 * run, and is set, for the caller to free, only if its statement succeeds. */
#pragma once

#include "clients/postgres/connection.h"

void pg_queue_query(PgSession *pg, const char *sql, const char *const *parameters,
                    PGresult **result);

/* `blame` is a constant to put before the message of a failure, or NULL. */
void pg_queue_describe(PgSession *pg, const char *sql, const char *blame, PGresult **result);

void pg_queue_json(PgSession *pg, const char *name, const char *const *parameters, json_t **value);

/* Leaves the queue empty. Costs nothing if it is. */
bool pg_queue_run(PgSession *pg, GError **error);

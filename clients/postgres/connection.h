/* A connection to PostgreSQL whose every wait can be cancelled, and whose errors have a class. */
#pragma once

#include <libpq-fe.h>

#include "clients/relational/dialect.h"
#include "clients/relational/sqlstate.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

/* Speaks UTF-8, has no timeouts, prints dates, intervals, floats and bytea in forms that read back
 * exactly, and fails rather than let row security hide rows.
 * The time zone and the search path stay the server's. The socket is non-blocking. */
typedef struct {
    union {
        Session session;
        SqlSession sql;
    };
    PGconn *link;
    GHashTable *prepared; /* the texts of the embedded queries that the server has */
    GArray *queue;        /* see queue.h; NULL if it is empty */
} PgSession;

static inline PgSession *pg_session(Session *session)
{
    return (PgSession *)session;
}

/* For DatabaseDriver. Disconnecting also stops a statement that is still running. */
Session *pg_connect(Database *database, const char *name, const Cancel *cancel, GError **error);
void pg_disconnect(Session *session);

/* One that takes the commands of logical replication, and SQL only without parameters. */
Session *pg_connect_replication(Database *database, const char *name, const Cancel *cancel,
                                GError **error);

/* Runs exactly one statement, with text parameters (NULL-terminated, or NULL for none). It may be
 * a COPY, whose first result is then returned. */
PGresult *pg_query(PgSession *pg, const char *sql, const char *const *parameters, GError **error);
#define PG_PARAMETERS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline int pg_parameter_count(const char *const *parameters)
{
    return parameters ? (int)g_strv_length((char **)parameters) : 0;
}

/* Runs statements of our own, several in one round trip. Never give it users' SQL. */
bool pg_script(PgSession *pg, const char *sql, GError **error);

/* Has the server parse one statement without running it, and describe its columns. */
PGresult *pg_describe(PgSession *pg, const char *sql, GError **error);

/* The one JSON value that the embedded sql/postgres/NAME.sql selects. */
json_t *pg_query_json(PgSession *pg, const char *name, const char *const *parameters,
                      GError **error);

/* The parts of the above, for COPY and the like. */

/* Waits until libpq's output is sent. */
bool pg_flush(PgSession *pg, GError **error);

/* Waits until more input has come, and hands it to libpq. */
bool pg_await_input(PgSession *pg, GError **error);

/* Lets libpq read PG_BULK_BYTES at a time, not 16 KiB. Costs a round trip of that size. */
#define PG_BULK_BYTES (192 * 1024)
bool pg_prepare_for_bulk(PgSession *pg, GError **error);

/* As pg_await_input, but lets input pile up for a moment first. The server sends 8 KiB at a time,
 * and waking a reader for each costs both sides more than the bytes do. */
bool pg_await_bulk(PgSession *pg, GError **error);

/* Flushes, then gives the next result unchecked, or NULL after the last. */
bool pg_next_result(PgSession *pg, PGresult **result, GError **error);

/* Reads all results of what was sent, and gives the last one, or the start of a COPY. */
PGresult *pg_finish(PgSession *pg, GError **error);

/* Sets the error from a failed result, or from the connection if `result` is NULL; yields false.
 * A lost connection is LADLE_ERROR_UNAVAILABLE. */
bool pg_fail(PgSession *pg, const PGresult *result, GError **error);

/* Sets the session's SqlSession members, once it is connected. */
void pg_speak_sql(PgSession *pg);

/* With standard_conforming_strings on. */
extern const SqlDialect pg_dialect;

/* Appends a name as "name", or text as a literal. */
void pg_append_name(GString *sql, const char *name);
void pg_append_literal(GString *sql, const char *text);

/* "schema"."table" */
char *pg_table_name(const char *schema, const char *table);

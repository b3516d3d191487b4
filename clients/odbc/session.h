/* One ODBC connection, and its statements. Outside odbc_begin, each statement commits by itself. */
#pragma once

#include <sql.h>
#include <sqlext.h>

#include "clients/odbc/dialect.h"
#include "core/bytes.h"
#include "core/threads.h"

#define UTF16 (G_BYTE_ORDER == G_LITTLE_ENDIAN ? "UTF-16LE" : "UTF-16BE")

/* ODBC's calls block, so a thread cancels the one that runs. */
typedef struct {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t closed;
    bool closing;
    SQLHSTMT running, spare;
    const Cancel *cancel;
    uint64_t calls;
} Watchdog;

typedef struct {
    SqlSession sql;
    SqlDialect spelling; /* the dialect's, with the driver's quote if it is the generic one */
    const OdbcDialect *dialect;
    SQLHENV environment;
    SQLHDBC link;
    char *database_name; /* as it was asked for, or NULL */
    bool narrow;         /* the dialect's driver, and that takes UTF-8 */
    bool is_own_driver;  /* what the dialect says of its driver holds */
    bool in_transaction;
    bool ddl_commits;
    char *provisional; /* a table to drop unless a commit comes */
    GIConv from_utf16;
    Watchdog watchdog;
} OdbcSession;

static inline OdbcSession *odbc_session(Session *session)
{
    return (OdbcSession *)session;
}

typedef struct {
    OdbcSession *session;
    SQLHSTMT handle;
} OdbcStatement;

OdbcStatement *odbc_statement_new(OdbcSession *session, GError **error);
void odbc_statement_free(OdbcStatement *statement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OdbcStatement, odbc_statement_free)

void odbc_watchdog_start(OdbcSession *session);
void odbc_watchdog_stop(OdbcSession *session);

/* Makes a call that may block, so that the session's cancel ends it. */
#define ODBC_CALL(statement, function, ...)                                                        \
    (odbc_enter(statement), odbc_leave(statement, function((statement)->handle, ##__VA_ARGS__)))
void odbc_enter(OdbcStatement *statement);
SQLRETURN odbc_leave(OdbcStatement *statement, SQLRETURN result);

typedef struct {
    char state[6];
    SQLINTEGER native;
    char *message; /* without the names of the components that it came through */
} Diagnostic;

/* Records count from 1. False if there is none. */
bool odbc_diagnostic(const OdbcSession *session, SQLSMALLINT type, SQLHANDLE handle, int record,
                     Diagnostic *diagnostic);

/* Sets the error from a handle's diagnostics, and yields false. */
bool odbc_fail(const OdbcSession *session, SQLSMALLINT type, SQLHANDLE handle, GError **error);

/* Takes success, with or without information, and SQL_NO_DATA. */
bool odbc_check(OdbcStatement *statement, SQLRETURN result, GError **error);

/* Both close any cursor first. */
bool odbc_execute(OdbcStatement *statement, const char *sql, GError **error);
bool odbc_prepare(OdbcStatement *statement, const char *sql, GError **error);

/* Appends UTF-16 as UTF-8. False, with nothing appended, if it is malformed. */
bool odbc_append_utf16(const OdbcSession *session, GString *out, Slice units);

/* Reads a value of the current row in pieces, in place of what `value` holds. Sets `null`. */
bool odbc_get_data(OdbcStatement *statement, size_t column, SQLSMALLINT c_type, GString *value,
                   bool *null, GError **error);

/* The rest of the statement's result, as SqlSession.query gives it. */
json_t *odbc_rows(OdbcStatement *statement, GError **error);

/* SqlSession.query. */
json_t *odbc_query(Session *session, const char *sql, GError **error);

/* Runs the dialect's query of that name, and gives the rows of its last statement. One that the
 * dialect lacks gives none. */
json_t *odbc_ask(OdbcSession *session, const char *name, const char *const *arguments,
                 GError **error);
bool odbc_do(OdbcSession *session, const char *name, const char *const *arguments, GError **error);

/* Runs a statement whose rows do not matter. */
bool odbc_run(OdbcSession *session, const char *sql, GError **error);

/* Runs one that writes rows, and counts them. */
bool odbc_change(OdbcSession *session, const char *sql, int64_t *rows, GError **error);

/* Starts a transaction by the dialect's query of that name, which may be NULL. */
bool odbc_begin(OdbcSession *session, const char *name, const char *const *arguments,
                GError **error);
bool odbc_commit(OdbcSession *session, GError **error);
bool odbc_rollback(OdbcSession *session, GError **error);

/* Whether the connection can be used after this error. */
static inline bool odbc_survives(const GError *error)
{
    return !error_is(error, LADLE_ERROR_UNAVAILABLE) && !error_is(error, LADLE_ERROR_CANCELLED);
}

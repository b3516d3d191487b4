#include "clients/postgres/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include "clients/postgres/queue.h"

#define BULK_WAIT_MS 2

bool pg_fail(PgSession *pg, const PGresult *result, GError **error)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    if (!state) {
        const char *message = result ? PQresultErrorMessage(result) : PQerrorMessage(pg->link);
        return fail(error, LADLE_ERROR_UNAVAILABLE, "the connection to %s was lost: %.*s",
                    pg->session.database->settings.name, (int)strcspn(message, "\n"), message);
    }

    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    const char *hint = PQresultErrorField(result, PG_DIAG_MESSAGE_HINT);
    return fail(error, sqlstate_class(state), "%s%s%s%s%s%s",
                PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY), detail || hint ? "." : "",
                detail ? " " : "", detail ?: "", hint ? " " : "", hint ?: "");
}

static bool await_socket(PgSession *pg, short events, GError **error)
{
    struct pollfd socket = {PQsocket(pg->link), events, 0};

    if (socket.fd < 0)
        return pg_fail(pg, NULL, error);
    do {
        if (!cancel_check(pg->session.cancel, error))
            return false;
    } while (poll(&socket, 1, CANCEL_POLL_MS) <= 0);
    return socket.revents == POLLOUT || PQconsumeInput(pg->link) || pg_fail(pg, NULL, error);
}

bool pg_await_input(PgSession *pg, GError **error)
{
    return await_socket(pg, POLLIN, error);
}

/* libpq has no setting for its buffer, but grows it to fit a message and never shrinks it. */
bool pg_prepare_for_bulk(PgSession *pg, GError **error)
{
    return pg_script(pg, "SELECT pg_catalog.repeat(' ', " G_STRINGIFY(PG_BULK_BYTES) ")", error);
}

static void wake_only_for(int descriptor, int bytes)
{
    setsockopt(descriptor, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
}

bool pg_await_bulk(PgSession *pg, GError **error)
{
    struct pollfd socket = {PQsocket(pg->link), POLLIN, 0};

    wake_only_for(socket.fd, PG_BULK_BYTES);
    poll(&socket, 1, BULK_WAIT_MS);
    wake_only_for(socket.fd, 1);
    return pg_await_input(pg, error);
}

bool pg_flush(PgSession *pg, GError **error)
{
    int unsent;

    while ((unsent = PQflush(pg->link)) > 0)
        if (!await_socket(pg, POLLIN | POLLOUT, error))
            return false;
    return unsent == 0 || pg_fail(pg, NULL, error);
}

bool pg_next_result(PgSession *pg, PGresult **result, GError **error)
{
    if (!pg_flush(pg, error))
        return false;
    while (PQisBusy(pg->link))
        if (!pg_await_input(pg, error))
            return false;
    *result = PQgetResult(pg->link);
    return true;
}

static bool is_failure(const PGresult *result)
{
    return PQresultStatus(result) == PGRES_FATAL_ERROR ||
           PQresultStatus(result) == PGRES_BAD_RESPONSE;
}

PGresult *pg_finish(PgSession *pg, GError **error)
{
    g_autoptr(PGresult) last = NULL;

    for (;;) {
        PGresult *result = NULL;
        /* A server that ends the session says why first, and that says more than the lost link. */
        bool failed = last && is_failure(last);

        if (!pg_next_result(pg, &result, failed ? NULL : error) && !failed)
            return NULL;
        if (!result)
            break;
        if (failed) {
            PQclear(result);
            continue;
        }
        PQclear(last);
        last = result;
        if (PQresultStatus(last) == PGRES_COPY_IN || PQresultStatus(last) == PGRES_COPY_OUT)
            break;
    }
    if (!last || is_failure(last)) {
        pg_fail(pg, last, error);
        return NULL;
    }
    return g_steal_pointer(&last);
}

/* `sent` is what a PQsend function returned. */
static PGresult *result_of(PgSession *pg, int sent, GError **error)
{
    return sent || pg_fail(pg, NULL, error) ? pg_finish(pg, error) : NULL;
}

PGresult *pg_query(PgSession *pg, const char *sql, const char *const *parameters, GError **error)
{
    g_autoptr(PGresult) result = NULL;
    int count = pg_parameter_count(parameters);

    if (!pg->queue)
        return result_of(
            pg, PQsendQueryParams(pg->link, sql, count, NULL, parameters, NULL, NULL, 0), error);
    pg_queue_query(pg, sql, parameters, &result);
    return pg_queue_run(pg, error) ? g_steal_pointer(&result) : NULL;
}

bool pg_script(PgSession *pg, const char *sql, GError **error)
{
    g_autoptr(PGresult) result =
        pg_queue_run(pg, error) ? result_of(pg, PQsendQuery(pg->link, sql), error) : NULL;

    return result != NULL;
}

static json_t *query_texts(Session *session, const char *sql, GError **error)
{
    g_autoptr(PGresult) result = pg_query(pg_session(session), sql, NULL, error);
    json_t *rows = result ? json_array() : NULL;

    for (int i = 0; result && i < PQntuples(result); i++) {
        json_t *row = json_array();

        for (int k = 0; k < PQnfields(result); k++)
            json_array_append_new(row, PQgetisnull(result, i, k)
                                           ? json_null()
                                           : json_lenient_string(PQgetvalue(result, i, k)));
        json_array_append_new(rows, row);
    }
    return rows;
}

#define DIALECT(more_syntax)                                                                       \
    {                                                                                              \
        "PostgreSQL", '"', " E",                                                                   \
            SYNTAX_E_STRINGS | SYNTAX_DOLLAR_STRINGS | SYNTAX_NESTED_COMMENTS | (more_syntax),     \
            .max_name = 63, .names_in_bytes = true                                                 \
    }

const SqlDialect pg_dialect = DIALECT(0);

void pg_speak_sql(PgSession *pg)
{
    static const SqlDialect with_backslashes = DIALECT(SYNTAX_BACKSLASHES);
    bool standard = g_strcmp0(PQparameterStatus(pg->link, "standard_conforming_strings"), "off");

    pg->sql.dialect = standard ? &pg_dialect : &with_backslashes;
    pg->sql.query = query_texts;
}

void pg_append_name(GString *sql, const char *name)
{
    sql_append_name(sql, &pg_dialect, name);
}

void pg_append_literal(GString *sql, const char *text)
{
    sql_append_literal(sql, &pg_dialect, text);
}

char *pg_table_name(const char *schema, const char *table)
{
    return sql_table_name(&pg_dialect, schema, table);
}

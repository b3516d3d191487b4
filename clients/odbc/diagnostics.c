/* The errors of drivers, and the thread that cancels their calls. */
#include "clients/odbc/session.h"
#include "clients/relational/sqlstate.h"

#define MESSAGE_UNITS 1024
#define MOST_RECORDS 50

static LadleError classify(const OdbcDialect *dialect, const Diagnostic *diagnostic)
{
    for (const NativeError *known = dialect->errors; known && known->native; known++)
        if (known->native == diagnostic->native)
            return known->class;
    return sqlstate_class(diagnostic->state);
}

static char *tidy_message(const char *text)
{
    while (*text == '[' && strchr(text, ']'))
        text = strchr(text, ']') + 1;
    text += g_str_has_prefix(text, "ERROR: ") ? strlen("ERROR: ") : 0;

    /* What psqlODBC adds after the server's words. */
    const char *end = strstr(text, ";\nError while ");
    return g_strstrip(g_strdelimit(g_utf8_make_valid(text, end ? end - text : -1), "\n", ' '));
}

bool odbc_diagnostic(const OdbcSession *session, SQLSMALLINT type, SQLHANDLE handle, int record,
                     Diagnostic *diagnostic)
{
    SQLWCHAR state[6] = {0};
    SQLWCHAR text[MESSAGE_UNITS] = {0};
    SQLSMALLINT size;
    g_autofree char *converted = NULL;
    SQLRETURN result =
        session->narrow
            ? SQLGetDiagRec(type, handle, record, (SQLCHAR *)diagnostic->state, &diagnostic->native,
                            (SQLCHAR *)text, sizeof text - 1, &size)
            : SQLGetDiagRecW(type, handle, record, state, &diagnostic->native, text,
                             MESSAGE_UNITS - 1, &size);

    if (!SQL_SUCCEEDED(result))
        return false;
    if (!session->narrow) {
        for (size_t i = 0; i < G_N_ELEMENTS(state); i++)
            diagnostic->state[i] = (char)state[i];
        converted = g_utf16_to_utf8(text, -1, NULL, NULL, NULL);
    }
    diagnostic->message = tidy_message(session->narrow ? (char *)text : converted ?: "");
    return true;
}

bool odbc_fail(const OdbcSession *session, SQLSMALLINT type, SQLHANDLE handle, GError **error)
{
    Diagnostic chosen = {"01000", 0, NULL};
    Diagnostic next;

    if (!cancel_check(session->sql.session.cancel, error))
        return false;
    /* Warnings may come before the error. */
    for (int record = 1; g_str_has_prefix(chosen.state, "01") && record < MOST_RECORDS &&
                         odbc_diagnostic(session, type, handle, record, &next);
         record++) {
        if (chosen.message && g_str_has_prefix(next.state, "01")) {
            g_free(next.message);
        } else {
            g_free(chosen.message);
            chosen = next;
        }
    }

    g_autofree char *message = chosen.message;
    if (!message)
        return fail(error, LADLE_ERROR_FAILED, "the ODBC driver failed, and does not say why");
    return fail(error, classify(session->dialect, &chosen), "%s (SQLSTATE %s)", message,
                chosen.state);
}

/* MariaDB's driver passes on none of the server's warnings, and takes an error for one if its
 * SQLSTATE is 01000, as that of "Data truncated" is. */
static bool is_disguised_error(OdbcStatement *statement, SQLRETURN result)
{
    const OdbcSession *session = statement->session;
    Diagnostic said;

    if (result != SQL_SUCCESS_WITH_INFO || session->dialect != &odbc_mariadb ||
        !session->is_own_driver ||
        !odbc_diagnostic(session, SQL_HANDLE_STMT, statement->handle, 1, &said))
        return false;
    g_free(said.message);
    return said.native != 0 && g_str_equal(said.state, "01000");
}

bool odbc_check(OdbcStatement *statement, SQLRETURN result, GError **error)
{
    return (SQL_SUCCEEDED(result) && !is_disguised_error(statement, result)) ||
           result == SQL_NO_DATA ||
           odbc_fail(statement->session, SQL_HANDLE_STMT, statement->handle, error);
}

/* A call that ends within one pause is left alone. */
static void *watch_calls(void *argument)
{
    Watchdog *dog = argument;
    LOCK(&dog->mutex);

    while (!dog->closing) {
        uint64_t seen = dog->calls;

        condition_wait(&dog->closed, &dog->mutex, CANCEL_POLL_MS);
        if (dog->running && dog->calls == seen && cancel_requested(dog->cancel))
            SQLCancel(dog->spare ?: dog->running);
    }
    return NULL;
}

void odbc_watchdog_start(OdbcSession *session)
{
    Watchdog *dog = &session->watchdog;

    *dog = (Watchdog){.mutex = PTHREAD_MUTEX_INITIALIZER, .closed = PTHREAD_COND_INITIALIZER};
    /* Such drivers also close the statement that they cancel, under the thread that runs it. */
    if (session->is_own_driver && session->dialect->cancels_connection)
        SQLAllocHandle(SQL_HANDLE_STMT, session->link, &dog->spare);
    dog->thread = thread_start(watch_calls, dog);
}

void odbc_watchdog_stop(OdbcSession *session)
{
    Watchdog *dog = &session->watchdog;

    pthread_mutex_lock(&dog->mutex);
    dog->closing = true;
    pthread_cond_signal(&dog->closed);
    pthread_mutex_unlock(&dog->mutex);
    pthread_join(dog->thread, NULL);
    if (dog->spare)
        SQLFreeHandle(SQL_HANDLE_STMT, dog->spare);
}

void odbc_enter(OdbcStatement *statement)
{
    Watchdog *dog = &statement->session->watchdog;
    LOCK(&dog->mutex);

    dog->running = statement->handle;
    dog->cancel = statement->session->sql.session.cancel;
    dog->calls++;
}

SQLRETURN odbc_leave(OdbcStatement *statement, SQLRETURN result)
{
    Watchdog *dog = &statement->session->watchdog;
    LOCK(&dog->mutex);

    dog->running = NULL;
    return result;
}

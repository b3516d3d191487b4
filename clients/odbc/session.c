#include "clients/odbc/session.h"

#define FIRST_PIECE_BYTES 4096

OdbcStatement *odbc_statement_new(OdbcSession *session, GError **error)
{
    OdbcStatement statement = {session, NULL};

    if (!SQL_SUCCEEDED(SQLAllocHandle(SQL_HANDLE_STMT, session->link, &statement.handle))) {
        odbc_fail(session, SQL_HANDLE_DBC, session->link, error);
        return NULL;
    }
    /* It is not the default of MariaDB's driver. */
    if (session->dialect->paging == PAGING_KEY)
        SQLSetStmtAttr(statement.handle, SQL_ATTR_CURSOR_TYPE, (SQLPOINTER)SQL_CURSOR_FORWARD_ONLY,
                       0);
    return g_memdup2(&statement, sizeof statement);
}

void odbc_statement_free(OdbcStatement *statement)
{
    if (statement)
        SQLFreeHandle(SQL_HANDLE_STMT, statement->handle);
    g_free(statement);
}

static bool send_text(OdbcStatement *statement, const char *sql, __typeof__(SQLPrepare) narrow,
                      __typeof__(SQLPrepareW) wide, GError **error)
{
    if (!cancel_check(statement->session->sql.session.cancel, error))
        return false;
    SQLFreeStmt(statement->handle, SQL_CLOSE);
    if (statement->session->narrow)
        return odbc_check(statement, ODBC_CALL(statement, narrow, (SQLCHAR *)sql, SQL_NTS), error);

    g_autofree SQLWCHAR *units = g_utf8_to_utf16(sql, -1, NULL, NULL, NULL);
    return units ? odbc_check(statement, ODBC_CALL(statement, wide, units, SQL_NTS), error)
                 : fail(error, LADLE_ERROR_INVALID, "the SQL is not UTF-8");
}

bool odbc_execute(OdbcStatement *statement, const char *sql, GError **error)
{
    return send_text(statement, sql, SQLExecDirect, SQLExecDirectW, error);
}

bool odbc_prepare(OdbcStatement *statement, const char *sql, GError **error)
{
    return send_text(statement, sql, SQLPrepare, SQLPrepareW, error);
}

bool odbc_append_utf16(const OdbcSession *session, GString *out, Slice units)
{
    size_t room = units.size / 2 * 3;
    char *end = bytes_reserve(out, room);

    if (g_iconv(session->from_utf16, (char **)&units.data, &units.size, &end, &room) == (gsize)-1)
        return false;
    bytes_commit(out, end);
    return true;
}

bool odbc_get_data(OdbcStatement *statement, size_t column, SQLSMALLINT c_type, GString *value,
                   bool *null, GError **error)
{
    size_t terminator = c_type == SQL_C_CHAR ? 1 : c_type == SQL_C_WCHAR ? sizeof(SQLWCHAR) : 0;
    size_t piece = FIRST_PIECE_BYTES;

    value->len = 0;
    for (;;) {
        SQLLEN left = 0;
        char *place = bytes_reserve(value, piece + terminator);
        SQLRETURN result = ODBC_CALL(statement, SQLGetData, column + 1, c_type, place,
                                     (SQLLEN)(piece + terminator), &left);

        *null = left == SQL_NULL_DATA;
        if (!odbc_check(statement, result, error))
            return false;
        if (result == SQL_NO_DATA || *null)
            return true;
        if (left >= 0 && (size_t)left <= piece) {
            value->len += (size_t)left;
            return true;
        }
        /* A driver may end a piece early, so as not to part a surrogate pair. */
        bool early = c_type == SQL_C_WCHAR && !place[piece - 1] && !place[piece - 2];
        size_t got = piece - (early ? sizeof(SQLWCHAR) : 0);
        value->len += got;
        piece = left < 0 ? value->len : (size_t)left - got + FIRST_PIECE_BYTES;
    }
}

static json_t *read_cell(OdbcStatement *statement, size_t column, GString *raw, GError **error)
{
    const OdbcSession *session = statement->session;
    g_autoptr(GString) text = g_string_new(NULL);
    bool null;

    if (!odbc_get_data(statement, column, session->narrow ? SQL_C_CHAR : SQL_C_WCHAR, raw, &null,
                       error))
        return NULL;
    if (null)
        return json_null();
    if (session->narrow)
        bytes_append(text, raw->str, raw->len);
    else
        odbc_append_utf16(session, text, (Slice){raw->str, raw->len});
    return json_lenient_string(g_string_append_c(text, '\0')->str);
}

json_t *odbc_rows(OdbcStatement *statement, GError **error)
{
    g_autoptr(json_t) rows = json_array();
    g_autoptr(GString) raw = g_string_new(NULL);
    SQLSMALLINT count = 0;

    SQLNumResultCols(statement->handle, &count);
    while (count > 0) {
        SQLRETURN result = ODBC_CALL(statement, SQLFetch);

        if (!odbc_check(statement, result, error))
            return NULL;
        if (result == SQL_NO_DATA)
            break;

        json_t *row = json_array();
        json_array_append_new(rows, row);
        for (size_t i = 0; i < (size_t)count; i++)
            if (json_array_append_new(row, read_cell(statement, i, raw, error)) != 0)
                return NULL;
    }
    return g_steal_pointer(&rows);
}

json_t *odbc_query(Session *session, const char *sql, GError **error)
{
    g_autoptr(OdbcStatement) statement = odbc_statement_new(odbc_session(session), error);

    return statement && odbc_execute(statement, sql, error) ? odbc_rows(statement, error) : NULL;
}

bool odbc_run(OdbcSession *session, const char *sql, GError **error)
{
    g_autoptr(json_t) rows = odbc_query(&session->sql.session, sql, error);

    return rows != NULL;
}

bool odbc_change(OdbcSession *session, const char *sql, int64_t *rows, GError **error)
{
    g_autoptr(OdbcStatement) statement = odbc_statement_new(session, error);
    SQLLEN count = 0;

    if (!statement || !odbc_execute(statement, sql, error))
        return false;
    SQLRowCount(statement->handle, &count);
    *rows = MAX(count, 0);
    return true;
}

json_t *odbc_ask(OdbcSession *session, const char *name, const char *const *arguments,
                 GError **error)
{
    g_autofree char *script = odbc_dialect_sql(session->dialect, name, NULL);
    g_auto(GStrv) statements = g_strsplit(script ?: "", ";\n", 0);
    json_t *rows = json_array();

    for (char **statement = statements; rows && *statement; statement++) {
        g_autofree char *sql = sql_fill(&session->spelling, *statement, arguments);

        json_decref(rows);
        rows = odbc_query(&session->sql.session, sql, error);
    }
    return rows;
}

bool odbc_do(OdbcSession *session, const char *name, const char *const *arguments, GError **error)
{
    g_autoptr(json_t) rows = odbc_ask(session, name, arguments, error);

    return rows != NULL;
}

static bool set_autocommit(OdbcSession *session, SQLULEN setting, GError **error)
{
    return SQL_SUCCEEDED(
               SQLSetConnectAttr(session->link, SQL_ATTR_AUTOCOMMIT, (SQLPOINTER)setting, 0)) ||
           odbc_fail(session, SQL_HANDLE_DBC, session->link, error);
}

bool odbc_begin(OdbcSession *session, const char *name, const char *const *arguments,
                GError **error)
{
    bool own = session->dialect->own_transactions;

    session->in_transaction = true;
    if (!own && !set_autocommit(session, SQL_AUTOCOMMIT_OFF, error))
        return false;
    return name ? odbc_do(session, name, arguments, error)
                : !own || odbc_run(session, "BEGIN", error);
}

static bool end_transaction(OdbcSession *session, bool commit, GError **error)
{
    const Cancel *cancel = g_steal_pointer(&session->sql.session.cancel);
    bool ended;

    /* Turning autocommit on would commit whatever is left, so that comes last. */
    if (!session->in_transaction)
        ended = true;
    else if (session->dialect->own_transactions)
        ended = odbc_run(session, commit ? "COMMIT" : "ROLLBACK", error);
    else if (!SQL_SUCCEEDED(
                 SQLEndTran(SQL_HANDLE_DBC, session->link, commit ? SQL_COMMIT : SQL_ROLLBACK)))
        ended = odbc_fail(session, SQL_HANDLE_DBC, session->link, error);
    else
        ended = set_autocommit(session, SQL_AUTOCOMMIT_ON, commit ? NULL : error) || commit;
    session->in_transaction = !ended;
    session->sql.session.cancel = cancel;
    return ended;
}

bool odbc_commit(OdbcSession *session, GError **error)
{
    return end_transaction(session, true, error);
}

bool odbc_rollback(OdbcSession *session, GError **error)
{
    return end_transaction(session, false, error);
}

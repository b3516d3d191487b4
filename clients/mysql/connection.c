#include "clients/mysql/connection.h"

#include <errmsg.h>
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "clients/relational/sqlstate.h"
#include "core/embedded.h"

#define BULK_BYTES (192 * 1024)
#define BULK_WAIT_MS 2
#define NET_IS_WRITING 2

/* Where the two servers' numbers differ, the header has MariaDB's. */
enum {
    MYSQL_ER_QUERY_TIMEOUT = 3024,
    MYSQL_ER_SECURE_TRANSPORT_REQUIRED = 3159,
    MYSQL_ER_CHECK_CONSTRAINT_VIOLATED = 3819,
    MYSQL_ER_CLIENT_INTERACTION_TIMEOUT = 4031,
};

static const struct {
    LadleError class;
    unsigned numbers[16];
} classes_by_number[] = {
    {LADLE_ERROR_UNAVAILABLE,
     {ER_CON_COUNT_ERROR, ER_TOO_MANY_USER_CONNECTIONS, ER_USER_LIMIT_REACHED, ER_SERVER_SHUTDOWN,
      ER_CONNECTION_KILLED, MYSQL_ER_CLIENT_INTERACTION_TIMEOUT}},
    {LADLE_ERROR_DENIED,
     {ER_DBACCESS_DENIED_ERROR, ER_TABLEACCESS_DENIED_ERROR, ER_COLUMNACCESS_DENIED_ERROR,
      ER_SPECIFIC_ACCESS_DENIED_ERROR, ER_PROCACCESS_DENIED_ERROR, ER_HOST_NOT_PRIVILEGED,
      ER_OPTION_PREVENTS_STATEMENT, ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION,
      ER_BINLOG_CREATE_ROUTINE_NEED_SUPER, MYSQL_ER_SECURE_TRANSPORT_REQUIRED}},
    {LADLE_ERROR_NOT_FOUND, {ER_BAD_DB_ERROR, ER_NO_SUCH_TABLE, ER_BAD_TABLE_ERROR}},
    {LADLE_ERROR_CONFLICT,
     {ER_TABLE_EXISTS_ERROR, ER_LOCK_WAIT_TIMEOUT, ER_LOCK_DEADLOCK, ER_TABLE_DEF_CHANGED,
      ER_QUERY_INTERRUPTED, MYSQL_ER_QUERY_TIMEOUT}},
    {LADLE_ERROR_NO_SPACE, {ER_DISK_FULL, ER_RECORD_FILE_FULL}},
    {LADLE_ERROR_TOO_LARGE, {ER_NET_PACKET_TOO_LARGE, CR_NET_PACKET_TOO_LARGE}},
    {LADLE_ERROR_DATA,
     {WARN_DATA_TRUNCATED, ER_NO_DEFAULT_FOR_FIELD, ER_NO_DEFAULT_FOR_VIEW_FIELD,
      ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, ER_INVALID_CHARACTER_STRING, ER_VIEW_CHECK_FAILED,
      ER_SIGNAL_EXCEPTION, ER_NO_PARTITION_FOR_GIVEN_VALUE, MYSQL_ER_CHECK_CONSTRAINT_VIOLATED}},
    {LADLE_ERROR_INVALID, {ER_NO_DB_ERROR, ER_NON_UNIQ_ERROR, ER_UNKNOWN_SYSTEM_VARIABLE}},
};

/* Connector/C tells its wait function nothing but the socket. */
static _Thread_local MySession *calling;

MYSQL *my_link(MySession *my)
{
    calling = my;
    return my->link;
}

/* The server sends 16 KiB at a time, and waking a reader for each costs more than the bytes do. */
static void let_input_pile_up(struct pollfd *socket)
{
    setsockopt(socket->fd, SOL_SOCKET, SO_RCVLOWAT, &(int){BULK_BYTES}, sizeof(int));
    poll(socket, 1, BULK_WAIT_MS);
    setsockopt(socket->fd, SOL_SOCKET, SO_RCVLOWAT, &(int){1}, sizeof(int));
}

int my_await_socket(my_socket descriptor, my_bool reads, int timeout)
{
    /* Over TLS, Connector/C asks to wait for input even where it is stuck in a write. */
    bool writes = !reads || calling->link->net.reading_or_writing == NET_IS_WRITING;
    struct pollfd socket = {descriptor, writes ? POLLOUT : POLLIN, 0};

    if (!writes && calling->in_bulk)
        let_input_pile_up(&socket);
    while (!cancel_requested(calling->sql.session.cancel) &&
           (!calling->deadline || g_get_monotonic_time() < calling->deadline))
        if (poll(&socket, 1, CANCEL_POLL_MS) > 0)
            return 1;
    calling->unfinished = true;
    errno = ETIMEDOUT;
    return 0;
}

static bool is_from_the_link(unsigned number)
{
    return number == CR_CONNECTION_ERROR || number == CR_CONN_HOST_ERROR ||
           number == CR_UNKNOWN_HOST || number == CR_SERVER_GONE_ERROR ||
           number == CR_SERVER_LOST || number == CR_SERVER_LOST_EXTENDED ||
           number == CR_SSL_CONNECTION_ERROR || number == CR_ERR_NET_WRITE ||
           number == CR_ERR_NET_READ;
}

static LadleError class_of(unsigned number, const char *state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(classes_by_number); i++)
        for (const unsigned *known = classes_by_number[i].numbers; *known; known++)
            if (*known == number)
                return classes_by_number[i].class;
    return is_from_the_link(number) ? LADLE_ERROR_UNAVAILABLE : sqlstate_class(state);
}

bool my_fail_with(MySession *my, unsigned number, const char *state, const char *message,
                  GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(message, -1);

    my->last_error = number;
    if (my->unfinished && !cancel_check(my->sql.session.cancel, error))
        return false;
    if (is_from_the_link(number) && my->thread)
        return fail(error, LADLE_ERROR_UNAVAILABLE, "the connection to %s was lost: %s",
                    my->sql.session.database->settings.name, valid);
    return fail(error, class_of(number, state), "%s", valid);
}

bool my_fail(MySession *my, GError **error)
{
    return my_fail_with(my, mysql_errno(my->link), mysql_sqlstate(my->link), mysql_error(my->link),
                        error);
}

bool my_is_sound(const MySession *my)
{
    LadleError class = class_of(my->last_error, "");

    return !my->unfinished && class != LADLE_ERROR_UNAVAILABLE && class != LADLE_ERROR_CONFLICT;
}

void my_abandon(MySession *my)
{
    my->unfinished = true;
    my->link->status = MYSQL_STATUS_READY;
    mariadb_cancel(my->link);
}

bool my_send(MySession *my, Slice sql, GError **error)
{
    return cancel_check(my->sql.session.cancel, error) &&
           (mysql_real_query(my_link(my), sql.data, sql.size) == 0 || my_fail(my, error));
}

static json_t *row_to_json(MYSQL_RES *result, MYSQL_ROW row)
{
    const unsigned long *lengths = mysql_fetch_lengths(result);
    json_t *cells = json_array();

    for (unsigned i = 0; i < mysql_num_fields(result); i++)
        json_array_append_new(cells,
                              (row[i] ? json_stringn(row[i], lengths[i]) : NULL) ?: json_null());
    return cells;
}

json_t *my_query(MySession *my, const char *sql, GError **error)
{
    if (!my_send(my, slice_of(sql), error))
        return NULL;
    if (mysql_field_count(my->link) == 0)
        return json_array();

    MYSQL_RES *result = mysql_store_result(my_link(my));
    if (!result) {
        my_fail(my, error);
        return NULL;
    }

    json_t *rows = json_array();
    for (MYSQL_ROW row; (row = mysql_fetch_row(result));)
        json_array_append_new(rows, row_to_json(result, row));
    mysql_free_result(result);
    return rows;
}

bool my_run(MySession *my, GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autoptr(json_t) rows = my_query(my, sql, error);
    return rows != NULL;
}

json_t *my_ask(MySession *my, const char *sql, const char *const *parameters, GError **error)
{
    return sql_ask(&my->sql.session, sql, parameters, error);
}

char *my_list_literals(const MySession *my, const json_t *texts)
{
    GString *list = g_string_new(NULL);

    for (size_t i = 0; i < json_array_size(texts); i++)
        sql_append_literal(g_string_append(list, i ? ", " : ""), &my->dialect,
                           json_string_value(json_array_get(texts, i)));
    return g_string_free(list, FALSE);
}

json_t *my_ask_file(MySession *my, const char *name, const char *const *parameters, GError **error)
{
    g_autofree char *path = g_strdup_printf("sql/mysql/%s.sql", name);

    return my_ask(my, embedded_text(path), parameters, error);
}

bool my_prepare_writing(MySession *my, GError **error)
{
    return my_run(my, error,
                  "SET autocommit = 0, %s = IF(@@log_bin AND @@binlog_format = 'STATEMENT', "
                  "'REPEATABLE-READ', 'READ-COMMITTED')",
                  my_isolation_variable(my));
}

char *my_name(const char *schema, const char *table)
{
    return sql_table_name(&(SqlDialect){.quote = '`'}, schema, table);
}

/* A connection to MySQL or MariaDB whose every wait can be cancelled, and whose errors have a
 * class. */
#pragma once

#include <mysql.h>
#include <mysqld_error.h>

#include "clients/mysql/url.h"
#include "clients/relational/dialect.h"

/* Starts the names of Ladle's own tables, which the catalog hides. */
#define MY_OWN_PREFIX "_ladle_"

/* Speaks UTF-8, has no timeouts, commits each statement, and takes one statement at a time. The
 * time zone and sql_mode stay the server's. Unless the connection is writable, its transactions are
 * read-only. */
typedef struct {
    SqlSession sql;
    SqlDialect dialect; /* follows sql_mode */
    MYSQL *link;
    MyUrl *url;
    char *database; /* NULL if neither the URL nor the request names one */

    bool is_mariadb;
    unsigned long version; /* 80402 for 8.4.2 */
    char *server;          /* tells one server from another */
    char *thread;          /* the connection's id there */
    char *sql_mode;
    bool in_utc; /* TIMESTAMP values come and go in UTC */

    unsigned last_error; /* the number of the last error that my_fail saw */
    gint64 deadline;     /* of waits, on the monotonic clock; or 0 */
    bool unfinished;     /* a statement may still be running */
    bool in_bulk;        /* many rows are coming */
    const Slice *infile; /* all that LOAD DATA LOCAL can read; NULL refuses it */
    size_t infile_sent;

    bool follows_log; /* its snapshots need their place in the binary log */

    struct MyExport *export;       /* of load.c; or NULL */
    void (*on_close)(Session *my); /* called once the link is closed; or NULL */
} MySession;

static inline MySession *my_session(Session *session)
{
    return (MySession *)session;
}

/* For DatabaseDriver. Disconnecting also stops a statement that is unfinished. */
Session *my_connect(Database *database, const char *name, const Cancel *cancel, GError **error);
void my_disconnect(Session *session);

/* Another connection to the same database, which takes no slot. */
MySession *my_connect_beside(const MySession *my, const Cancel *cancel, GError **error);

/* The link, for one call of Connector/C on this thread. If that has to wait, the session's cancel
 * ends it and the connection with it. */
MYSQL *my_link(MySession *my);

/* Set the error from the link's last, or from what is given; yield false. A lost connection is
 * LADLE_ERROR_UNAVAILABLE. */
bool my_fail(MySession *my, GError **error);
bool my_fail_with(MySession *my, unsigned number, const char *state, const char *message,
                  GError **error);

/* Whether an error leaves the connection of no use. */
static inline bool my_is_fatal(const GError *error)
{
    return error_is(error, LADLE_ERROR_UNAVAILABLE) || error_is(error, LADLE_ERROR_CANCELLED);
}

/* After an error: whether the session can go on, in the same transaction. */
bool my_is_sound(const MySession *my);

/* Leaves the rest of a result unread. The session is then good only for closing. */
void my_abandon(MySession *my);

/* Sends a statement, and waits for its end or the start of its rows. */
bool my_send(MySession *my, Slice sql, GError **error);

/* The few rows of a statement, for sql_cell; an empty list if it gives none. */
json_t *my_query(MySession *my, const char *sql, GError **error);

/* Runs a statement, and drops any rows. */
bool my_run(MySession *my, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* As my_query, with the text filled in by sql_fill. */
json_t *my_ask(MySession *my, const char *sql, const char *const *parameters, GError **error);

/* With commas between them, for IN. */
char *my_list_literals(const MySession *my, const json_t *texts);

/* As my_ask, for the embedded sql/mysql/NAME.sql. */
json_t *my_ask_file(MySession *my, const char *name, const char *const *parameters, GError **error);

bool my_read_settings(MySession *my, GError **error);

/* Brings back UTF-8 and reads the session's settings again, after SQL that may have set them. */
bool my_refresh_settings(MySession *my, GError **error);

static inline const char *my_isolation_variable(const MySession *my)
{
    return my->is_mariadb && my->version < 110101 ? "SESSION tx_isolation"
                                                  : "SESSION transaction_isolation";
}

/* From now on statements need a COMMIT, and lock no gaps between rows if that can be had. */
bool my_prepare_writing(MySession *my, GError **error);

/* `schema`.`table`, or a name alone if `schema` is NULL. */
char *my_name(const char *schema, const char *table);

/* What Connector/C calls to wait for a socket. */
int my_await_socket(my_socket socket, my_bool reads, int timeout);

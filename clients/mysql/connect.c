/* Opening and closing connections. */
#include <errmsg.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>

#include "clients/mysql/connection.h"
#include "clients/mysql/dialect.h"

#define OLDEST_MYSQL 80000
#define OLDEST_MARIADB 100300
#define KILL_MS 2000
/* Places in the server's first packet, with its header. */
#define GREETING_VERSION 5
#define VERSION_END_TO_ABILITIES 14

/* None of these sends the password as it is. */
#define HASHING_PLUGINS                                                                            \
    "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec"

#define SETTINGS                                                                                   \
    "autocommit = 1, completion_type = 0, wait_timeout = 604800, net_read_timeout = 604800, "      \
    "net_write_timeout = 604800, sql_select_limit = 18446744073709551615, sql_big_selects = 1, "   \
    "sql_auto_is_null = 0, lc_messages = 'en_US'"
#define MARIADB_SETTINGS                                                                           \
    "max_statement_time = 0, idle_transaction_timeout = 0, "                                       \
    "idle_readonly_transaction_timeout = 0, idle_write_transaction_timeout = 0"
#define MYSQL_SETTINGS "max_execution_time = 0, information_schema_stats_expiry = 0"

/* Any reply of a server may ask for any file. These never look at its name, nor open one. */
static int open_infile(void **state, const char *name, void *session)
{
    MySession *my = *state = session;

    my->infile_sent = 0;
    return my->infile == NULL;
}

static int read_infile(void *session, char *buffer, unsigned size)
{
    MySession *my = session;
    size_t count = MIN(size, my->infile->size - my->infile_sent);

    memcpy(buffer, my->infile->data + my->infile_sent, count);
    my->infile_sent += count;
    return (int)count;
}

static void close_infile(void *session)
{
}

static int explain_infile(void *session, char *message, unsigned size)
{
    g_strlcpy(message, "the server asked for a local file, which Ladle never sends; use an export",
              size);
    return CR_UNKNOWN_ERROR;
}

/* Connector/C exports this, and leaves it out of the headers that it installs. */
int ma_pvio_register_callback(my_bool on, void (*callback)(int writes, MYSQL *link,
                                                           const uint8_t *bytes, size_t size));

/* Of a login that may go without TLS. */
static _Thread_local struct {
    MYSQL *link;
    bool greeted, has_tls;
} login;

static bool offers_tls(const uint8_t *greeting, size_t size)
{
    const uint8_t *version_end =
        size > GREETING_VERSION ? memchr(greeting + GREETING_VERSION, 0, size - GREETING_VERSION)
                                : NULL;

    return version_end && greeting + size - version_end >= VERSION_END_TO_ABILITIES + 2 &&
           load_le16(version_end + VERSION_END_TO_ABILITIES) & CLIENT_SSL;
}

/* Sees all that Connector/C reads and writes. Its SHA-256 plugins send the password as it is if TLS
 * was asked for, even where the server has none. So the wish is withdrawn once that shows. */
static void watch_login(int writes, MYSQL *link, const uint8_t *bytes, size_t size)
{
    if (link != login.link || (ssize_t)size <= 0)
        return;
    if (!login.greeted)
        login.has_tls = offers_tls(bytes, size);
    login.greeted = true;
    link->options.use_ssl = login.has_tls;
}

/* Returns the mode that holds. */
static MyTls set_tls(MySession *my)
{
    const MyUrl *url = my->url;
    const char *ca_file = url->ca_file ?: my->sql.session.database->settings.security.ca_file;
    MyTls tls = url->tls      ? url->tls
                : ca_file     ? MY_TLS_VERIFY_IDENTITY
                : url->socket ? MY_TLS_DISABLED
                              : MY_TLS_PREFERRED;

    /* The system's authorities sign for anyone, so only the name proves something. */
    if (tls == MY_TLS_VERIFY_CA && !ca_file)
        tls = MY_TLS_VERIFY_IDENTITY;
    mysql_options(my->link, MYSQL_OPT_SSL_ENFORCE, &(my_bool){tls != MY_TLS_DISABLED});
    mysql_options(my->link, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                  &(my_bool){tls == MY_TLS_VERIFY_IDENTITY});
    if (tls != MY_TLS_DISABLED)
        mysql_ssl_set(my->link, url->key_file, url->certificate_file,
                      tls >= MY_TLS_VERIFY_CA ? ca_file : NULL, NULL, NULL);
    /* An empty fingerprint matches any certificate, but keeps the library from logging in without
     * TLS. */
    if (tls >= MY_TLS_REQUIRED)
        mysql_options(my->link, MARIADB_OPT_TLS_PEER_FP, "");
    if (tls < MY_TLS_VERIFY_CA && !url->socket)
        mysql_options(my->link, MARIADB_OPT_RESTRICTED_AUTH, HASHING_PLUGINS);
    return tls;
}

static void set_options(MySession *my)
{
    const MyUrl *url = my->url;
    bool writable = my->sql.session.database->settings.writable;

    mysql_options(my->link, MYSQL_OPT_PROTOCOL,
                  &(unsigned){url->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP});
    mysql_options(my->link, MYSQL_OPT_CONNECT_TIMEOUT,
                  &(unsigned){((unsigned)url->connect_ms + 999) / 1000});
    mysql_optionsv(my->link, MARIADB_OPT_IO_WAIT, my_await_socket);
    mysql_options(my->link, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(my->link, MYSQL_OPT_LOCAL_INFILE, &(unsigned){writable && url->local_infile});
    mysql_set_local_infile_handler(my->link, open_infile, read_infile, close_infile, explain_infile,
                                   my);
    mysql_optionsv(my->link, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "ladle");
    if (url->server_key_file)
        mysql_options(my->link, MYSQL_SERVER_PUBLIC_KEY, url->server_key_file);
    if (url->compress)
        mysql_options(my->link, MYSQL_OPT_COMPRESS, NULL);
}

/* Keepalives end the wait for a host that vanished. */
static void set_socket_options(int socket)
{
    fcntl(socket, F_SETFL, fcntl(socket, F_GETFL) | O_NONBLOCK);
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){30}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){10}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){6}, sizeof(int));
}

static bool fail_to_connect(MySession *my, const MyHost *host, GError **error)
{
    unsigned number = mysql_errno(my->link);

    if (!cancel_check(my->sql.session.cancel, error))
        return false;
    if (my->unfinished)
        return fail(error, LADLE_ERROR_UNAVAILABLE, "%s:%d did not answer in time", host->name,
                    host->port);
    if (number == CR_SSL_CONNECTION_ERROR)
        return fail(error, LADLE_ERROR_DENIED, "%s. Check the URL's sslMode and sslCa",
                    mysql_error(my->link));
    if (number == CR_PLUGIN_NOT_ALLOWED)
        return fail(error, LADLE_ERROR_DENIED,
                    "%s. It would show the password, so set sslMode to VERIFY_IDENTITY",
                    mysql_error(my->link));
    return my_fail(my, error);
}

static bool establish(MySession *my, const MyHost *host, const char *password, GError **error)
{
    const MyUrl *url = my->url;
    const char *user = my->sql.session.database->settings.user ?: url->user;

    g_clear_pointer(&my->link, mysql_close);
    my->link = mysql_init(NULL);
    my->unfinished = false;
    set_options(my);

    MyTls tls = set_tls(my);
    login.link = tls == MY_TLS_PREFERRED ? my->link : NULL;
    login.greeted = false;

    bool connected = mysql_real_connect(my_link(my), url->socket ? NULL : host->name, user,
                                        password, my->database, (unsigned)host->port, url->socket,
                                        CLIENT_FOUND_ROWS | CLIENT_MULTI_RESULTS);
    login.link = NULL;
    if (!connected)
        return fail_to_connect(my, host, error);
    set_socket_options(mysql_get_socket(my->link));
    return tls < MY_TLS_REQUIRED || mysql_get_ssl_cipher(my->link) ||
           fail(error, LADLE_ERROR_DENIED, "the server has no TLS, which the URL requires");
}

bool my_refresh_settings(MySession *my, GError **error)
{
    return my_run(my, error, "SET NAMES utf8mb4") && my_read_settings(my, error);
}

bool my_read_settings(MySession *my, GError **error)
{
    g_autoptr(json_t) row = my_ask_file(my, "session", NULL, error);

    if (!row)
        return false;
    g_free(my->thread);
    g_free(my->server);
    g_free(my->sql_mode);
    my->thread = g_strdup_printf("%" G_GINT64_FORMAT, sql_cell_integer(row, 0, 0, 0));
    my->server = g_strdup(sql_cell(row, 0, 1) ?: "");
    my->sql_mode = g_strdup(sql_cell(row, 0, 2) ?: "");
    my->in_utc = sql_cell_integer(row, 0, 3, 0);
    my->dialect = my_dialect(my->is_mariadb, my->sql_mode, my->in_utc);
    return true;
}

static bool apply_settings(MySession *my, GError **error)
{
    const char *own = my->url->session_variables;

    my->is_mariadb = mariadb_connection(my->link);
    my->version = mysql_get_server_version(my->link);
    if (my->version < (my->is_mariadb ? OLDEST_MARIADB : OLDEST_MYSQL))
        return fail(error, LADLE_ERROR_FAILED,
                    "the server's version is %s; Ladle needs MySQL 8.0 or MariaDB 10.3, or later",
                    mysql_get_server_info(my->link));
    return (!own || my_run(my, error, "SET %s", own)) &&
           my_run(my, error, "SET NAMES utf8mb4, " SETTINGS ", %s",
                  my->is_mariadb ? MARIADB_SETTINGS : MYSQL_SETTINGS) &&
           (my->sql.session.database->settings.writable ||
            my_run(my, error, "SET SESSION TRANSACTION READ ONLY")) &&
           my_read_settings(my, error);
}

/* `patience_ms` is for each host, or 0. */
static bool open_link(MySession *my, int patience_ms, GError **error)
{
    g_autofree char *password = NULL;
    g_autoptr(GError) cause = NULL;

    if (!database_password(my->sql.session.database, &password, error))
        return false;
    for (guint i = 0; i < my->url->hosts->len; i++) {
        g_clear_error(&cause);
        my->deadline =
            patience_ms ? g_get_monotonic_time() + patience_ms * G_TIME_SPAN_MILLISECOND : 0;
        if (establish(my, &g_array_index(my->url->hosts, MyHost, i),
                      password ?: my->url->password ?: "", &cause) &&
            apply_settings(my, &cause))
            return true;
        if (!error_is(cause, LADLE_ERROR_UNAVAILABLE))
            break;
    }
    g_propagate_prefixed_error(error, g_steal_pointer(&cause),
                               "cannot connect to %s: ", my->sql.session.database->settings.name);
    return false;
}

static json_t *query(Session *session, const char *sql, GError **error)
{
    return my_query(my_session(session), sql, error);
}

static void start_library(void)
{
    mysql_library_init(0, NULL, NULL);
    ma_pvio_register_callback(true, watch_login);
}

/* With `patience_ms`, the deadline holds for the session's statements too. */
static MySession *connect_within(Database *database, const char *name, const Cancel *cancel,
                                 int patience_ms, GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    MyUrl *url = my_url_parse(database->settings.url, error);

    if (!url)
        return NULL;
    pthread_once(&once, start_library);

    MySession *my = g_new(MySession, 1);
    *my = (MySession){
        .sql = {{.database = database, .cancel = cancel, .product = "mysql"}, &my->dialect, query},
        .url = url,
        .database = g_strdup(name ?: url->database),
    };
    if (!open_link(my, patience_ms ?: url->connect_ms, error)) {
        my->unfinished = false;
        my_disconnect(&my->sql.session);
        return NULL;
    }
    my->deadline = patience_ms ? my->deadline : 0;
    return my;
}

Session *my_connect(Database *database, const char *name, const Cancel *cancel, GError **error)
{
    return (Session *)connect_within(database, name, cancel, 0, error);
}

MySession *my_connect_beside(const MySession *my, const Cancel *cancel, GError **error)
{
    return connect_within(my->sql.session.database, my->database, cancel, 0, error);
}

/* The server notices a closed socket only when it next writes. */
static void stop_statement(const MySession *my)
{
    MySession *other = connect_within(my->sql.session.database, my->database, NULL, KILL_MS, NULL);

    if (!other)
        return;
    if (g_str_equal(other->server, my->server))
        my_run(other, NULL, "KILL %s", my->thread);
    other->unfinished = false;
    my_disconnect(&other->sql.session);
}

void my_disconnect(Session *session)
{
    MySession *my = my_session(session);
    bool unfinished = my->unfinished;

    /* Saying goodbye is not worth a wait. */
    my->deadline = 1;
    mysql_close(my_link(my));
    if (unfinished)
        stop_statement(my);
    if (my->on_close)
        my->on_close(session);
    my_url_free(my->url);
    g_free(my->database);
    g_free(my->server);
    g_free(my->thread);
    g_free(my->sql_mode);
    g_free(my);
}

/* Opening and closing connections. */
#include <poll.h>
#include <time.h>

#include "clients/postgres/connection.h"
#include "clients/postgres/url.h"
#include "core/threads.h"

#define OLDEST_SERVER 100000
#define SETTING_TRIES 5

/* What the URL may override. Keepalives end the wait for a host that vanished. */
static const char *const default_keywords[][2] = {
    {"fallback_application_name", "ladle"}, {"connect_timeout", "15"}, {"keepalives_idle", "30"},
    {"keepalives_interval", "10"},          {"keepalives_count", "6"},
};

static const struct {
    int since;
    const char *assignment;
} session_settings[] = {
    {0, "statement_timeout = 0"},
    {0, "lock_timeout = 0"},
    {0, "idle_in_transaction_session_timeout = 0"},
    {140000, "idle_session_timeout = 0"},
    {170000, "transaction_timeout = 0"},
    {0, "row_security = off"},
    {0, "standard_conforming_strings = on"},
    {0, "DateStyle = ISO"},
    {0, "IntervalStyle = postgres"},
    {0, "extra_float_digits = 3"},
    {0, "bytea_output = hex"},
    /* Rows come in the table's order, whoever else is scanning it. */
    {0, "synchronize_seqscans = off"},
    /* Compiling a plain scan costs more than it saves. */
    {110000, "jit = off"},
};

static void override(GHashTable *keywords, const char *keyword, const char *value)
{
    if (value)
        g_hash_table_insert(keywords, g_strdup(keyword), g_strdup(value));
}

static GHashTable *keywords_for(const Database *database, const char *name, GError **error)
{
    g_autoptr(GHashTable) keywords = pg_url_keywords(database->settings.url, error);
    g_autofree char *password = NULL;

    if (!keywords || !database_password(database, &password, error))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(default_keywords); i++)
        if (!g_hash_table_contains(keywords, default_keywords[i][0]))
            override(keywords, default_keywords[i][0], default_keywords[i][1]);
    override(keywords, "user", database->settings.user);
    override(keywords, "password", password);
    override(keywords, "dbname", name);
    override(keywords, "client_encoding", "UTF8");
    return g_steal_pointer(&keywords);
}

static PGconn *start_connecting(GHashTable *keywords)
{
    guint count;
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(keywords, &count);
    g_autofree const char **values = g_new0(const char *, count + 1);

    for (guint i = 0; i < count; i++)
        values[i] = g_hash_table_lookup(keywords, names[i]);
    /* The database's name is not expanded, so a request cannot smuggle a host in with it. */
    return PQconnectStartParams(names, values, 0);
}

/* libpq gives the SQLSTATE of a refused connection only within its verbose message. */
static bool fail_to_connect(PgSession *pg, GError **error)
{
    const char *verbose = PQerrorMessage(pg->link);
    g_autoptr(GRegex) state_pattern = g_regex_new(":  ([0-9A-Z]{5}): ", 0, 0, NULL);
    g_autoptr(GRegex) noise = g_regex_new("(?: [0-9A-Z]{5}: |LOCATION:.*|\\s)+", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *valid = g_utf8_make_valid(verbose, -1);
    g_autofree char *state =
        g_regex_match(state_pattern, valid, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    g_autofree char *message = g_regex_replace_literal(noise, valid, -1, 0, " ", 0, NULL);
    LadleError class = PQconnectionNeedsPassword(pg->link) ? LADLE_ERROR_DENIED
                       : state                             ? sqlstate_class(state)
                                                           : LADLE_ERROR_UNAVAILABLE;

    return fail(error, class, "cannot connect to %s: %s", pg->session.database->settings.name,
                g_strchomp(message));
}

static bool establish(PgSession *pg, gint64 timeout_seconds, GError **error)
{
    gint64 deadline = g_get_monotonic_time() + timeout_seconds * G_TIME_SPAN_SECOND;
    PostgresPollingStatusType status =
        PQstatus(pg->link) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;

    PQsetErrorVerbosity(pg->link, PQERRORS_VERBOSE);
    while (status != PGRES_POLLING_OK) {
        if (status == PGRES_POLLING_FAILED)
            return fail_to_connect(pg, error);
        if (!cancel_check(pg->session.cancel, error))
            return false;
        if (timeout_seconds > 0 && g_get_monotonic_time() > deadline)
            return fail(error, LADLE_ERROR_UNAVAILABLE,
                        "cannot connect to %s: %s:%s did not answer within %d seconds",
                        pg->session.database->settings.name, PQhost(pg->link), PQport(pg->link),
                        (int)timeout_seconds);

        struct pollfd socket = {PQsocket(pg->link),
                                status == PGRES_POLLING_READING ? POLLIN : POLLOUT, 0};
        if (poll(&socket, 1, CANCEL_POLL_MS) > 0)
            status = PQconnectPoll(pg->link);
    }
    PQsetErrorVerbosity(pg->link, PQERRORS_DEFAULT);
    return PQsetnonblocking(pg->link, 1) == 0 || pg_fail(pg, NULL, error);
}

static bool apply_settings(PgSession *pg, GError **error)
{
    int version = PQserverVersion(pg->link);
    g_autoptr(GString) script = g_string_new(NULL);

    if (version < OLDEST_SERVER)
        return fail(error, LADLE_ERROR_FAILED, "%s runs PostgreSQL %s; Ladle needs 10 or later",
                    pg->session.database->settings.name,
                    PQparameterStatus(pg->link, "server_version"));
    for (size_t i = 0; i < G_N_ELEMENTS(session_settings); i++)
        if (version >= session_settings[i].since)
            g_string_append_printf(script, "SET %s;", session_settings[i].assignment);
    /* The server's own statement_timeout can still strike the statement that lifts it. */
    for (int tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;

        if (pg_script(pg, script->str, &cause))
            return true;
        if (tries == SETTING_TRIES || PQtransactionStatus(pg->link) != PQTRANS_IDLE) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
    }
}

static void ignore_notice(void *context, const char *message)
{
}

static Session *connect_for(const char *replication, Database *database, const char *name,
                            const Cancel *cancel, GError **error)
{
    g_autoptr(GHashTable) keywords = keywords_for(database, name, error);

    if (!keywords)
        return NULL;
    override(keywords, "replication", replication);

    PgSession *pg = g_new0(PgSession, 1);
    pg->session = (Session){.database = database, .cancel = cancel};
    pg->link = start_connecting(keywords);
    pg->prepared = g_hash_table_new(NULL, NULL);
    PQsetNoticeProcessor(pg->link, ignore_notice, NULL);

    gint64 timeout = g_ascii_strtoll(g_hash_table_lookup(keywords, "connect_timeout"), NULL, 10);
    if (establish(pg, MIN(timeout, G_MAXINT), error) && apply_settings(pg, error)) {
        pg_speak_sql(pg);
        return &pg->session;
    }
    pg_disconnect(&pg->session);
    return NULL;
}

Session *pg_connect(Database *database, const char *name, const Cancel *cancel, GError **error)
{
    return connect_for(NULL, database, name, cancel, error);
}

Session *pg_connect_replication(Database *database, const char *name, const Cancel *cancel,
                                GError **error)
{
    return connect_for("database", database, name, cancel, error);
}

static void *send_cancel(void *request)
{
    char ignored[256];

    PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
    return NULL;
}

/* The server notices a closed socket only when it next writes. PQcancel has no timeout, so it gets
 * a thread that can be left behind. */
static void stop_statement(PGconn *link)
{
    pthread_t thread = thread_start(send_cancel, PQgetCancel(link));
    struct timespec deadline;

    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 1;
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
}

void pg_disconnect(Session *session)
{
    PgSession *pg = pg_session(session);

    if (PQtransactionStatus(pg->link) == PQTRANS_ACTIVE)
        stop_statement(pg->link);
    PQfinish(pg->link);
    g_hash_table_unref(pg->prepared);
    g_clear_pointer(&pg->queue, g_array_unref);
    g_free(pg);
}

#include "clients/webhdfs/call.h"

#include "clients/webhdfs/identity.h"
#include "clients/webhdfs/refusal.h"
#include "core/log.h"
#include "wire/http_retry.h"

#define MAX_REPLY_BYTES ((size_t)256 << 20)
/* After which a NameNode that hangs is left for another. */
#define FAILOVER_SILENCE_SECONDS 30
/* For so long after a call has stopped waiting, clearing up does not wait all over again. */
#define CLEARING_UP_SECONDS 10

static const char *const headers[] = {"X-XSRF-HEADER: ladle",
                                      "Content-Type: application/octet-stream", NULL};

/* The tries of one call. */
typedef struct {
    HttpRetry retry;
    unsigned server, count;
    bool kept_token, kept_token_refused; /* the first is of the last try: see identity_keep */
    GError *reason;                      /* to wait long: a failover, or safe mode; or NULL */
} Tries;

static void tries_clear(Tries *tries)
{
    g_clear_error(&tries->reason);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tries, tries_clear)

char *webhdfs_absolute(const Webhdfs *hdfs, const char *path)
{
    if (*path == '/')
        return g_strdup(path);
    return g_strconcat(hdfs->root, *path || !*hdfs->root ? "/" : "", path, NULL);
}

void webhdfs_add_parameter(GString *url, const char *name, const char *value)
{
    g_string_append_printf(url, "&%s=", name);
    g_string_append_uri_escaped(url, value, "/", FALSE);
}

static bool goes_to_datanode(const Call *call)
{
    return g_strv_contains((const char *[]){"CREATE", "OPEN", "GETFILECHECKSUM", NULL}, call->op);
}

static char *url_of(Webhdfs *hdfs, const Call *call, Tries *tries, GError **error)
{
    g_autofree char *path = webhdfs_absolute(hdfs, call->path);
    g_autoptr(GString) url = g_string_new(hdfs->servers[tries->server]);

    if (strchr(call->path, ':'))
        return fail_null(error, LADLE_ERROR_INVALID, "HDFS allows no \":\" in a name");
    g_string_append(url, hdfs->prefix);
    /* Some gateways refuse an encoded "=". */
    g_string_append_uri_escaped(url, path, "/=", FALSE);
    g_string_append_printf(url, "?op=%s", call->op);
    tries->kept_token = goes_to_datanode(call) && !tries->kept_token_refused &&
                        identity_append_kept(hdfs->identity, url);
    if (!tries->kept_token && !identity_append(hdfs, url, error))
        return NULL;
    for (const char *const *parameter = call->parameters; *parameter; parameter += 2)
        if (parameter[1])
            webhdfs_add_parameter(url, parameter[0], parameter[1]);
    return g_string_free(g_steal_pointer(&url), FALSE);
}

static bool fail_call(const Call *call, GError *cause, GError **error)
{
    const char *path = call->subject ?: call->path;

    if (!error_is(cause, LADLE_ERROR_CANCELLED))
        g_prefix_error(&cause, "cannot %s%s%s in HDFS: ", call->action, *path == '/' ? "" : " ",
                       *path == '/' ? ""
                       : *path      ? path
                                    : "the store's root");
    g_propagate_error(error, cause);
    return false;
}

/* Waits for a reply with one of two statuses. `server` names the one that is asked. */
static bool await_status(const Webhdfs *hdfs, Call *call, HttpExchange *exchange,
                         const char *server, int status, int other, GError *cause, GError **error)
{
    /* Awaiting ends the request's body, which must not happen to one that is incomplete. */
    bool whole = !cause && http_await(exchange, &cause);
    int found = http_status(exchange);
    bool expected = found == status || found == other;

    if (whole && expected)
        return true;
    if ((whole || (found && !expected)) && !error_is(cause, LADLE_ERROR_CANCELLED)) {
        g_clear_error(&cause);
        return webhdfs_fail_refused(hdfs, call, exchange, error);
    }
    /* A KDC that is down comes with advice of its own. */
    if (error_is(cause, LADLE_ERROR_UNAVAILABLE) && !strstr(cause->message, "KDC"))
        g_set_error(error, LADLE_ERROR, cause->code,
                    "%s; check that this %s runs and can be reached from here", cause->message,
                    server);
    else
        g_propagate_error(error, g_error_copy(cause));
    g_error_free(cause);
    return false;
}

/* The URL is the NameNode's, untouched. The client adds credentials only for the store's servers.
 */
static HttpExchange *follow(Webhdfs *hdfs, const Call *call, const char *location, bool has_body,
                            GError **error)
{
    if (!location)
        return fail_null(error, LADLE_ERROR_FAILED, "the NameNode named no DataNode");
    if (g_str_has_prefix(hdfs->servers[0], "https:") && !g_str_has_prefix(location, "https:"))
        return fail_null(error, LADLE_ERROR_DENIED,
                         "the NameNode named a DataNode without TLS; set dfs.http.policy to "
                         "HTTPS_ONLY");
    return http_request(hdfs->http, &(HttpRequest){call->method, location, headers, has_body,
                                                   .cancel = call->cancel});
}

/* Gives the NameNode's exchange once its status is 200 or 307. */
static HttpExchange *ask_namenode(Webhdfs *hdfs, Call *call, Tries *tries, GError **error)
{
    tries->server = hdfs->active;

    g_autofree char *url = url_of(hdfs, call, tries, error);
    int silence = hdfs->server_count > 1 ? FAILOVER_SILENCE_SECONDS : 0;

    call->refusal = REFUSAL_OTHER;
    if (!url)
        return NULL;

    g_autoptr(HttpExchange) exchange = http_request(
        hdfs->http, &(HttpRequest){call->method, url, headers, false, .cancel = call->cancel,
                                   .silence_seconds = silence});
    bool answered = await_status(hdfs, call, exchange, "NameNode", 200, 307, NULL, error);
    int status = http_status(exchange);

    call->repeated |= http_was_repeated(exchange);
    /* A gateway speaks for the NameNode that it cannot reach. */
    if (!answered && (status == 0 || (status >= 502 && status <= 504)))
        call->refusal = REFUSAL_ABSENT;
    return answered ? g_steal_pointer(&exchange) : NULL;
}

static HttpExchange *redirected(Webhdfs *hdfs, Call *call, const Tries *tries, HttpExchange *first,
                                bool has_body, GError **error)
{
    g_autoptr(GString) body = http_read_all(first, MAX_REPLY_BYTES, error);

    if (!body)
        return NULL;
    if (!tries->kept_token)
        identity_keep(hdfs->identity, http_location(first));
    return follow(hdfs, call, http_location(first), has_body, error);
}

static GString *call_once(Webhdfs *hdfs, Call *call, Tries *tries, size_t limit, GError **error)
{
    g_autoptr(HttpExchange) first = ask_namenode(hdfs, call, tries, error);
    g_autoptr(HttpExchange) second = NULL;

    if (!first || (http_status(first) != 200 &&
                   (!(second = redirected(hdfs, call, tries, first, false, error)) ||
                    !await_status(hdfs, call, second, "DataNode", 200, 200, NULL, error))))
        return NULL;
    return http_read_all(second ?: first, limit, error);
}

/* A standby shows that the cluster lives and that a failover may be under way. */
static bool is_worth_waiting(const Webhdfs *hdfs, const Call *call)
{
    gint64 gave_up_at = hdfs->gave_up_at;

    if (g_str_equal(call->method, "DELETE") && gave_up_at &&
        g_get_monotonic_time() - gave_up_at < CLEARING_UP_SECONDS * G_TIME_SPAN_SECOND)
        return false;
    return call->refusal == REFUSAL_BUSY ||
           (call->refusal == REFUSAL_STANDBY && hdfs->server_count > 1);
}

static bool try_again(Webhdfs *hdfs, Tries *tries, Call *call, GError **cause)
{
    if (tries->kept_token && error_is(*cause, LADLE_ERROR_DENIED)) {
        tries->kept_token_refused = true;
        identity_keep(hdfs->identity, NULL);
        g_clear_error(cause);
        return true;
    }
    if (!error_is(*cause, LADLE_ERROR_UNAVAILABLE))
        return false;
    if (is_worth_waiting(hdfs, call) && (!tries->reason || call->refusal == REFUSAL_BUSY)) {
        g_clear_error(&tries->reason);
        tries->reason = g_error_copy(*cause);
    }
    call->repeated |= call->refusal != REFUSAL_STANDBY && call->refusal != REFUSAL_BUSY;
    /* One that is starting may never become the active one, so the others are asked meanwhile. */
    if (call->refusal != REFUSAL_OTHER) {
        unsigned failed = tries->server;

        atomic_compare_exchange_strong(&hdfs->active, &failed, (failed + 1) % hdfs->server_count);
        if (++tries->count % hdfs->server_count != 0) {
            g_clear_error(cause);
            return true;
        }
    }
    if (tries->reason && tries->retry.patience_ms != hdfs->wait_ms)
        log_event(LOG_WARNING, "waiting up to %d seconds for HDFS: %s", hdfs->wait_ms / 1000,
                  tries->reason->message);
    tries->retry.patience_ms = tries->reason ? hdfs->wait_ms : WEBHDFS_PATIENCE_MS;
    if (http_retry(&tries->retry, cause, call->cancel))
        return true;
    if (tries->reason)
        hdfs->gave_up_at = g_get_monotonic_time();
    if (tries->reason && error_is(*cause, LADLE_ERROR_UNAVAILABLE)) {
        g_clear_error(cause);
        g_set_error(cause, LADLE_ERROR, LADLE_ERROR_UNAVAILABLE,
                    "%s (after %d seconds; \"wait_seconds\" sets how long to wait)",
                    tries->reason->message, hdfs->wait_ms / 1000);
    }
    return false;
}

GString *webhdfs_fetch(Webhdfs *hdfs, Call *call, size_t limit, GError **error)
{
    g_auto(Tries) tries = {0};
    GError *cause = NULL;

    do {
        GString *body = call_once(hdfs, call, &tries, limit, &cause);
        if (body)
            return body;
    } while (try_again(hdfs, &tries, call, &cause));
    fail_call(call, cause, error);
    return NULL;
}

json_t *webhdfs_call(Webhdfs *hdfs, Call *call, GError **error)
{
    g_autoptr(GString) body = webhdfs_fetch(hdfs, call, MAX_REPLY_BYTES, error);

    if (!body)
        return NULL;

    json_t *reply = body->len ? json_loadb(body->str, body->len, 0, NULL) : json_object();
    if (!reply)
        fail_call(call,
                  g_error_new(LADLE_ERROR, LADLE_ERROR_FAILED,
                              "the reply is not JSON; check that the store's URL has the "
                              "NameNode's HTTP port, usually 9870"),
                  error);
    return reply;
}

HttpExchange *webhdfs_transfer(Webhdfs *hdfs, Call *call, bool has_body, GError **error)
{
    g_auto(Tries) tries = {0};
    GError *cause = NULL;

    do {
        g_autoptr(HttpExchange) first = ask_namenode(hdfs, call, &tries, &cause);

        if (first && !has_body && http_status(first) == 200)
            return g_steal_pointer(&first);

        HttpExchange *second =
            first ? redirected(hdfs, call, &tries, first, has_body, &cause) : NULL;
        if (second)
            return second;
    } while (try_again(hdfs, &tries, call, &cause));
    fail_call(call, cause, error);
    return NULL;
}

bool webhdfs_expect(const Webhdfs *hdfs, Call *call, HttpExchange *exchange, int status,
                    GError *cause, GError **error)
{
    GError *problem = NULL;

    return await_status(hdfs, call, exchange, "DataNode", status, status, cause, &problem) ||
           fail_call(call, problem, error);
}

json_t *webhdfs_status(Webhdfs *hdfs, const char *path, const Cancel *cancel, GError **error)
{
    Call call = {"find", "GET", "GETFILESTATUS", path, .cancel = cancel};
    g_autoptr(json_t) reply = webhdfs_call(hdfs, &call, error);
    json_t *status = json_object_get(reply, "FileStatus");

    if (reply && !status)
        return fail_null(error, LADLE_ERROR_FAILED,
                         "the store's server does not speak WebHDFS; check its URL");
    return json_incref(status);
}

#include "clients/hbase/gateway.h"

#include "core/host.h"
#include "wire/http.h"
#include "wire/http_retry.h"

#define DEFAULT_PORT 8080
#define PATIENCE_MS 15000
#define MAX_REPLY_BYTES ((size_t)1 << 30)
#define MAX_REASON_CHARACTERS 400

typedef struct {
    Session base;
    char *endpoint; /* with no slash at its end */
    char *namespace;
    Kerberos *kerberos;
    HttpClient *http;
} Gateway;

static GUri *parse_url(const char *url, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(g_str_has_prefix(url, "jdbc:") ? url + 5 : url,
                                      G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED_PATH, NULL);

    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) || g_uri_get_query(uri) ||
        g_uri_get_fragment(uri))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "the URL must be that of HBase's REST gateway, as in hbase://HOST:8080, "
                         "or hbases://HOST:8080 with TLS");
    return g_steal_pointer(&uri);
}

bool hbase_check_settings(const ConnectionSettings *settings, GError **error)
{
    g_autoptr(GUri) uri = parse_url(settings->url, error);

    if (!uri)
        return false;
    return !(settings->password || settings->password_file || g_uri_get_password(uri)) ||
           g_str_equal(g_uri_get_scheme(uri), "hbases") || host_is_loopback(g_uri_get_host(uri)) ||
           fail(error, LADLE_ERROR_INVALID,
                "a password is sent only over TLS; write the URL with hbases://");
}

static char *endpoint_of(GUri *uri)
{
    char *endpoint = g_uri_join(
        G_URI_FLAGS_ENCODED_PATH, g_str_equal(g_uri_get_scheme(uri), "hbases") ? "https" : "http",
        NULL, g_uri_get_host(uri), g_uri_get_port(uri) < 0 ? DEFAULT_PORT : g_uri_get_port(uri),
        g_uri_get_path(uri), NULL, NULL);

    if (g_str_has_suffix(endpoint, "/"))
        endpoint[strlen(endpoint) - 1] = '\0';
    return endpoint;
}

Session *hbase_connect(Database *database, const char *name, const Cancel *cancel, GError **error)
{
    const ConnectionSettings *settings = &database->settings;
    g_autoptr(GUri) uri = parse_url(settings->url, error);

    if (!uri)
        return NULL;

    Gateway *gateway = g_new(Gateway, 1);
    *gateway = (Gateway){
        .base = {.database = database, .cancel = cancel},
        .endpoint = endpoint_of(uri),
        .namespace = g_strdup(name ?: "default"),
        .kerberos =
            security_uses_kerberos(&settings->security) ? kerberos_new(&settings->security) : NULL,
    };
    gateway->http = http_client_new_with(&(HttpOptions){
        .ca_file = settings->security.ca_file,
        .servers = (const char *const[]){gateway->endpoint, NULL},
        .kerberos = gateway->kerberos,
        .user = settings->user ?: g_uri_get_user(uri),
        .password = settings->password ?: g_uri_get_password(uri),
        .password_file = settings->password_file,
    });

    g_auto(HbaseReply) reply = {0};
    HbaseCall greeting = {"GET", "/version", HBASE_JSON, .cancel = cancel, .once = true};
    if (hbase_call(&gateway->base, &greeting, &reply, error))
        return &gateway->base;
    g_prefix_error(error, "cannot connect to %s: ", settings->name);
    hbase_disconnect(&gateway->base);
    return NULL;
}

void hbase_disconnect(Session *session)
{
    Gateway *gateway = (Gateway *)session;

    http_client_free(gateway->http);
    kerberos_free(gateway->kerberos);
    g_free(gateway->endpoint);
    g_free(gateway->namespace);
    g_free(gateway);
}

const char *hbase_endpoint(const Session *session)
{
    return ((const Gateway *)session)->endpoint;
}

const char *hbase_namespace(const Session *session)
{
    return ((const Gateway *)session)->namespace;
}

void hbase_reply_clear(HbaseReply *reply)
{
    if (reply->body)
        g_string_free(reply->body, TRUE);
    g_free(reply->location);
    *reply = (HbaseReply){0};
}

static LadleError class_of(int status, const char *text)
{
    /* The gateway gives 404 for a region that is moving too. */
    if (strstr(text, "NotServingRegionException") || strstr(text, "RegionTooBusyException"))
        return LADLE_ERROR_UNAVAILABLE;
    if (status == 401 || status == 403 || strstr(text, "AccessDeniedException"))
        return LADLE_ERROR_DENIED;
    if (status == 404)
        return LADLE_ERROR_NOT_FOUND;
    if (status == 400 || strstr(text, "IllegalArgumentException"))
        return LADLE_ERROR_INVALID;
    return status >= 500 || status == 410 ? LADLE_ERROR_UNAVAILABLE : LADLE_ERROR_FAILED;
}

/* A body is a status line or a page, and perhaps a Java stack trace. */
static bool fail_with_reply(const HbaseReply *reply, GError **error)
{
    g_autofree char *text = g_utf8_make_valid(reply->body->str, (gssize)reply->body->len);
    const char *exception = strstr(text, "Exception: ");
    const char *start = exception ? exception + strlen("Exception: ") : text[0] == '<' ? "" : text;
    g_autofree char *line = g_strndup(start, strcspn(start, "\r\n"));

    return fail(error, class_of(reply->status, text), "HBase answered %d%s%s", reply->status,
                *line ? ": " : "",
                g_utf8_strlen(line, -1) > MAX_REASON_CHARACTERS
                    ? (*g_utf8_offset_to_pointer(line, MAX_REASON_CHARACTERS) = '\0', line)
                    : line);
}

static char *url_of(const Gateway *gateway, const char *path)
{
    const char *proxy_user = gateway->base.database->settings.security.proxy_user;
    g_autofree char *user = proxy_user ? g_uri_escape_string(proxy_user, NULL, FALSE) : NULL;

    return g_strconcat(gateway->endpoint, path,
                       user ? strchr(path, '?') ? "&doAs=" : "?doAs=" : NULL, user, NULL);
}

static bool call_once(Gateway *gateway, const HbaseCall *call, HbaseReply *reply, GError **error)
{
    g_autofree char *url = url_of(gateway, call->path);
    g_autofree char *accept = g_strconcat("Accept: ", call->type, NULL);
    g_autofree char *type = g_strconcat("Content-Type: ", call->type, NULL);
    const char *headers[] = {accept, "X-XSRF-HEADER: ladle", call->body.size ? type : NULL, NULL};
    g_autoptr(HttpExchange) exchange = http_request(
        gateway->http, &(HttpRequest){call->method, url, headers, .cancel = call->cancel,
                                      .body = call->body.data, .body_size = call->body.size});

    hbase_reply_clear(reply);
    if (!http_await(exchange, error) ||
        !(reply->body = http_read_all(exchange, call->max_reply ?: MAX_REPLY_BYTES, error)))
        return false;
    if (call->once && http_was_repeated(exchange))
        return fail(error, LADLE_ERROR_UNAVAILABLE, "the connection to HBase broke");
    reply->status = http_status(exchange);
    reply->location = g_strdup(http_header(exchange, "Location"));
    return reply->status / 100 == 2 || reply->status == 304 || fail_with_reply(reply, error);
}

bool hbase_call(Session *session, const HbaseCall *call, HbaseReply *reply, GError **error)
{
    HttpRetry retry = {.patience_ms = call->once ? 0 : PATIENCE_MS};
    GError *cause = NULL;

    while (!call_once((Gateway *)session, call, reply, &cause)) {
        if (!http_retry(&retry, &cause, call->cancel)) {
            g_propagate_error(error, cause);
            return false;
        }
    }
    return true;
}

json_t *hbase_get_json(Session *session, const char *path, const Cancel *cancel, GError **error)
{
    g_auto(HbaseReply) reply = {0};

    if (!hbase_call(session, &(HbaseCall){"GET", path, HBASE_JSON, .cancel = cancel}, &reply,
                    error))
        return NULL;
    /* A scan that fails halfway just stops. */
    return json_loadb(reply.body->str, reply.body->len, JSON_ALLOW_NUL, NULL)
               ?: fail_null(error, LADLE_ERROR_UNAVAILABLE, "HBase's reply is not whole JSON");
}

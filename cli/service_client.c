#include "cli/service_client.h"

#include <string.h>

#include "core/host.h"
#include "engine/config/config.h"
#include "wire/http.h"

#define MAX_REPLY_BYTES ((size_t)1 << 30)

struct ServiceClient {
    HttpClient *http;
    char *url;           /* with no slash at the end */
    char *authorization; /* the header */
};

/* The token that a service made for itself is not for other hosts to see. */
static char *find_token(const Arguments *arguments, const char *host, GError **error)
{
    g_autoptr(Config) config = config_load(argument(arguments, "config"), error);

    if (!config)
        return NULL;
    if (!config->token && !config->token_file && !host_is_loopback(host))
        return fail_null(error, LADLE_ERROR_DENIED, "--server needs its token in LADLE_TOKEN");

    char *token = config_token(config, error);
    if (!token)
        g_prefix_error(error, "--server needs its token in LADLE_TOKEN: ");
    return token;
}

ServiceClient *service_client_new(const Arguments *arguments, GError **error)
{
    const char *typed = argument(arguments, "server") ?: "127.0.0.1:8642";
    g_autofree char *url = g_strconcat(strstr(typed, "://") ? "" : "http://", typed, NULL);
    g_autoptr(GUri) parts = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);

    if (!parts || !g_regex_match_simple("^https?://[^/@?#]+(/[^?#]*)?$", url, 0, 0))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "--server takes a URL such as http://127.0.0.1:8642");

    g_autofree char *token = find_token(arguments, g_uri_get_host(parts), error);
    if (!token)
        return NULL;

    ServiceClient *client = g_new(ServiceClient, 1);
    client->http = http_client_new();
    client->url = g_strndup(url, strlen(url) - g_str_has_suffix(url, "/"));
    client->authorization = g_strconcat("Authorization: Bearer ", token, NULL);
    return client;
}

void service_client_free(ServiceClient *client)
{
    if (!client)
        return;
    http_client_free(client->http);
    g_free(client->url);
    g_free(client->authorization);
    g_free(client);
}

static char *url_of(const ServiceClient *client, const ServiceCall *call)
{
    GString *url = g_string_append(g_string_new(client->url), call->route);
    char separator = '?';
    const char *name;
    json_t *value;

    if (call->path)
        g_string_append_uri_escaped(url, call->path, "/", FALSE);
    json_object_foreach ((json_t *)call->parameters, name, value) {
        g_autofree char *other = json_dumps(value, JSON_ENCODE_ANY);

        g_string_append_printf(url, "%c%s=", separator, name);
        g_string_append_uri_escaped(url, json_is_string(value) ? json_string_value(value) : other,
                                    NULL, FALSE);
        separator = '&';
    }
    return g_string_free(url, FALSE);
}

static void *fail_with_problem(const ServiceClient *client, const ServiceCall *call, int status,
                               const GString *body, GError **error)
{
    g_autoptr(json_t) problem = json_loadb(body->str, body->len, 0, NULL);
    const char *detail = json_get_string(problem, "detail", NULL);

    if (call->problem)
        *call->problem = json_incref(problem);
    if (!detail)
        return fail_null(error, LADLE_ERROR_FAILED, "%s answered with status %d; is it Ladle?",
                         client->url, status);
    return fail_null(error, error_class_from_name(json_get_string(problem, "code", NULL)), "%s",
                     detail);
}

char *service_call_text(ServiceClient *client, const ServiceCall *call, GError **error)
{
    g_autofree char *url = url_of(client, call);
    g_autofree char *json = call->body ? json_dumps(call->body, JSON_COMPACT) : NULL;
    Slice body = json ? slice_of(json) : call->text;
    const char *type = json ? "Content-Type: application/json" : "Content-Type: text/plain";
    const char *headers[] = {client->authorization, body.data ? type : NULL, NULL};
    HttpRequest request = {call->method ? call->method : "GET",
                           url,
                           headers,
                           body.data != NULL,
                           call->cancel,
                           .body_size = body.size};
    g_autoptr(HttpExchange) exchange = http_request(client->http, &request);

    /* A refusal may come before the body is sent. */
    if (body.data && !http_send(exchange, body.data, body.size, error)) {
        if (http_status(exchange) == 0)
            return NULL;
        g_clear_error(error);
    }

    g_autoptr(GString) reply =
        http_await(exchange, error) ? http_read_all(exchange, MAX_REPLY_BYTES, error) : NULL;
    if (!reply)
        return NULL;
    if (http_status(exchange) >= 300)
        return fail_with_problem(client, call, http_status(exchange), reply, error);
    return g_strndup(reply->str, reply->len);
}

json_t *service_call(ServiceClient *client, const ServiceCall *call, GError **error)
{
    g_autofree char *text = service_call_text(client, call, error);
    json_t *reply = text ? json_loads(*text ? text : "{}", JSON_ALLOW_NUL, NULL) : NULL;

    if (text && !reply)
        return fail_null(error, LADLE_ERROR_FAILED, "%s answered with no JSON; is it Ladle?",
                         client->url);
    return reply;
}

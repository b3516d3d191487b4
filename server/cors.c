#include "server/cors.h"

/* Without the final slash that an address bar shows. */
static GStrv listed_origins(const Config *config)
{
    g_auto(GStrv) words = g_strsplit_set(config->cors_origins ?: "", ", \t", -1);
    g_autoptr(GStrvBuilder) origins = g_strv_builder_new();

    for (char **word = words; *word; word++) {
        if (g_str_has_suffix(*word, "/"))
            (*word)[strlen(*word) - 1] = '\0';
        if (**word)
            g_strv_builder_add(origins, *word);
    }
    return g_strv_builder_end(origins);
}

bool cors_check_settings(const Config *config, GError **error)
{
    g_auto(GStrv) origins = listed_origins(config);

    for (char **origin = origins; *origin; origin++) {
        g_autoptr(GUri) uri = g_uri_parse(*origin, G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
        const char *host = strstr(*origin, "://");

        if (!uri || !host || !host[3] || strpbrk(host + 3, "/?#@*"))
            return fail(error, LADLE_ERROR_INVALID,
                        "cors_origins takes whole origins, such as https://bi.example.com:8443, "
                        "with no path and no *");
    }
    return true;
}

static const char *allowed_origin(const Request *request)
{
    const char *origin = request->header(request, "Origin");

    if (!origin)
        return NULL;

    /* Browsers leave a scheme's usual port out. */
    g_autofree char *with_port =
        g_strconcat(origin, g_str_has_prefix(origin, "https:") ? ":443" : ":80", NULL);
    g_auto(GStrv) origins = listed_origins(request->service->config);
    for (char **listed = origins; *listed; listed++)
        if (!g_ascii_strcasecmp(*listed, origin) || !g_ascii_strcasecmp(*listed, with_port))
            return origin;
    return NULL;
}

bool cors_is_preflight(const Request *request, const char *method)
{
    return g_str_equal(method, "OPTIONS") &&
           request->header(request, "Access-Control-Request-Method");
}

static bool answer_preflight(Request *request, Reply *reply, GError **error)
{
    if (!allowed_origin(request))
        return fail(error, LADLE_ERROR_DENIED, "this origin is not in the service's cors_origins");
    reply->status = 204;
    reply_header(reply, "Access-Control-Allow-Methods", "GET, POST, PUT, DELETE");
    reply_header(reply, "Access-Control-Allow-Headers",
                 "Authorization, Content-Type, Idempotency-Key, If-Range, Range");
    reply_header(reply, "Access-Control-Max-Age", "600");
    return true;
}

const Endpoint cors_preflight = {.handle = answer_preflight};

void cors_add_headers(const Request *request, Reply *reply)
{
    const char *origin = allowed_origin(request);

    if (!origin)
        return;
    reply_header(reply, "Access-Control-Allow-Origin", "%s", origin);
    reply_header(reply, "Access-Control-Expose-Headers",
                 "Location, Retry-After, Content-Range, ETag");
    reply_header(reply, "Vary", "Origin");
}

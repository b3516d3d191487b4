#include "clients/hive/url.h"

#include "core/host.h"

#define BINARY_PORT 10000
#define HTTP_PORT 10001

void hive_url_free(HiveUrl *url)
{
    if (!url)
        return;
    g_free(url->host);
    g_free(url->database);
    g_free(url->user);
    g_free(url->password);
    g_free(url->http_path);
    security_settings_clear(&url->security);
    json_decref(url->configuration);
    json_decref(url->stores);
    g_free(url);
}

/* Adds each NAME=VALUE between semicolons, with `prefix` before its name. */
static bool add_pairs(json_t *object, const char *prefix, const char *text, bool any_case)
{
    g_auto(GStrv) pairs = g_strsplit(text ?: "", ";", -1);

    for (char **pair = pairs; *pair; pair++) {
        char *equals = strchr(*pair, '=');

        if (!**pair)
            continue;
        if (!equals)
            return false;
        *equals = '\0';

        g_autofree char *name =
            any_case ? g_ascii_strdown(*pair, -1) : g_strconcat(prefix, *pair, NULL);
        if (json_object_set_new(object, name, json_string(equals + 1)) != 0)
            return false;
    }
    return true;
}

/* Gives the index of the option's value among the choices, 0 if it is not given, or -1. */
static int choose(const json_t *options, const char *name, const char *const *choices,
                  GError **error)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    g_autofree char *all = g_strjoinv(", ", (char **)choices);

    for (int i = 0; choices[i]; i++)
        if (g_ascii_strcasecmp(json_get_string(options, key, choices[0]), choices[i]) == 0)
            return i;
    g_set_error(error, LADLE_ERROR, LADLE_ERROR_INVALID, "%s in the URL must be one of: %s", name,
                all);
    return -1;
}
#define CHOOSE(name, ...) choose(options, name, (const char *const[]){__VA_ARGS__, NULL}, error)

static void fill(char **field, const json_t *options, const char *name)
{
    if (!*field)
        *field = g_strdup(json_get_string(options, name, NULL));
}

/* The JDBC driver ignores the options that it does not know, as we do. */
static bool apply_options(HiveUrl *url, const json_t *options, GError **error)
{
    int http, tls, bare, qop;
    const char *name;
    json_t *value;

    json_object_foreach ((json_t *)options, name, value)
        if (g_str_has_prefix(name, "store."))
            json_object_set(url->stores, name + strlen("store."), value);
    if ((http = CHOOSE("transportMode", "binary", "http")) < 0 ||
        (tls = CHOOSE("ssl", "false", "true")) < 0 ||
        (bare = CHOOSE("auth", "none", "noSasl", "ldap", "kerberos")) < 0 ||
        (qop = CHOOSE("saslQop", "auth", "auth-int", "auth-conf")) < 0)
        return false;
    if (json_object_get(options, "servicediscoverymode"))
        return fail(error, LADLE_ERROR_INVALID,
                    "Ladle does not look servers up in ZooKeeper; name a HiveServer2, or a load "
                    "balancer in front of several");
    if (json_object_get(options, "ssltruststore"))
        return fail(error, LADLE_ERROR_INVALID,
                    "Ladle does not read Java's trust stores; give the certificates in PEM, as "
                    "ca_file, or sslRootCert=FILE in the URL");

    const char *path = json_get_string(options, "httppath", "cliservice");
    url->http_path = http ? g_strdup(path + (*path == '/')) : NULL;
    url->uses_tls = tls;
    url->uses_sasl = bare != 1;
    url->least_qop = (SaslQop)qop;
    fill(&url->user, options, "user");
    fill(&url->password, options, "password");
    fill(&url->security.ca_file, options, "sslrootcert");
    fill(&url->security.service_principal, options, "principal");
    fill(&url->security.proxy_user, options, "hive.server2.proxy.user");
    url->user = url->user ?: g_strdup(g_get_user_name());
    if (url->port < 0)
        url->port = http ? HTTP_PORT : BINARY_PORT;
    if (qop && (!security_uses_kerberos(&url->security) || http || !url->uses_sasl))
        return fail(error, LADLE_ERROR_INVALID,
                    "saslQop needs Kerberos and the binary transport; or encrypt with ssl=true");
    if (url->security.ca_file && !tls)
        return fail(error, LADLE_ERROR_INVALID, "a ca_file needs ssl=true in the URL");
    if (url->security.proxy_user)
        json_object_set_new(url->configuration, "hive.server2.proxy.user",
                            json_string(url->security.proxy_user));
    return true;
}

static bool check_password(const HiveUrl *url, const ConnectionSettings *settings,
                           const json_t *options, GError **error)
{
    bool is_sent = (url->password || settings->password || settings->password_file) &&
                   (url->uses_sasl || url->http_path) && !security_uses_kerberos(&url->security);

    return !is_sent || json_object_get(options, "ssl") || host_is_loopback(url->host) ||
           fail(error, LADLE_ERROR_INVALID,
                "the password would cross the network in the clear; add ;ssl=true to the URL, or "
                ";ssl=false if that is meant");
}

HiveUrl *hive_url_parse(const ConnectionSettings *settings, GError **error)
{
    const char *text = settings->url;
    g_autoptr(GUri) uri = g_uri_parse(text + (g_str_has_prefix(text, "jdbc:") ? 5 : 0),
                                      G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_PARSE_RELAXED, NULL);
    g_autoptr(HiveUrl) url = g_new0(HiveUrl, 1);
    g_autoptr(json_t) options = json_object();
    const char *host = uri ? g_uri_get_host(uri) : NULL;
    const char *path = uri ? g_uri_get_path(uri) : "";

    path += *path == '/';
    url->configuration = json_object();
    url->stores = json_object();
    if (!host || !*host || !add_pairs(options, "", strchr(path, ';'), true) ||
        !add_pairs(url->configuration, "set:hiveconf:", g_uri_get_query(uri), false) ||
        !add_pairs(url->configuration, "set:hivevar:", g_uri_get_fragment(uri), false))
        return fail_null(
            error, LADLE_ERROR_INVALID,
            "the URL is malformed; write hive2://HOST:PORT/DATABASE;OPTION=VALUE, with "
            "one host, and a slash before any options");
    url->host = g_strdup_printf(strchr(host, ':') ? "[%s]" : "%s", host);
    url->port = g_uri_get_port(uri);
    url->database = strcspn(path, ";") ? g_strndup(path, strcspn(path, ";")) : NULL;
    url->user = g_strdup(settings->user ?: g_uri_get_user(uri));
    url->security = security_settings_copy(&settings->security);
    url->password = g_strdup(g_uri_get_password(uri));
    return apply_options(url, options, error) && check_password(url, settings, options, error)
               ? g_steal_pointer(&url)
               : NULL;
}

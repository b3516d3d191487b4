#include "clients/mysql/url.h"

#include <string.h>

#include "core/security.h"

#define DEFAULT_PORT 3306
#define DEFAULT_CONNECT_MS 15000
#define EXAMPLE "mysql://USER@HOST:PORT/DATABASE"

/* Names and values are compared in lower case, without hyphens and underscores. */
static const struct {
    const char *name;
    size_t offset;
} texts[] = {
    {"user", offsetof(MyUrl, user)},
    {"password", offsetof(MyUrl, password)},
    {"socket", offsetof(MyUrl, socket)},
    {"localsocket", offsetof(MyUrl, socket)},
    {"sslca", offsetof(MyUrl, ca_file)},
    {"serversslcert", offsetof(MyUrl, ca_file)},
    {"sslcert", offsetof(MyUrl, certificate_file)},
    {"sslkey", offsetof(MyUrl, key_file)},
    {"serverrsapublickeyfile", offsetof(MyUrl, server_key_file)},
    {"sessionvariables", offsetof(MyUrl, session_variables)},
};

static const struct {
    const char *name;
    MyTls tls;
} tls_modes[] = {
    {"disabled", MY_TLS_DISABLED},
    {"disable", MY_TLS_DISABLED},
    {"preferred", MY_TLS_PREFERRED},
    {"required", MY_TLS_REQUIRED},
    {"trust", MY_TLS_REQUIRED},
    {"verifyca", MY_TLS_VERIFY_CA},
    {"verifyidentity", MY_TLS_VERIFY_IDENTITY},
    {"verifyfull", MY_TLS_VERIFY_IDENTITY},
};

static char *fold(const char *text)
{
    GString *folded = g_string_ascii_down(g_string_new(text));

    g_string_replace(folded, "-", "", 0);
    g_string_replace(folded, "_", "", 0);
    return g_string_free(folded, FALSE);
}

/* Takes a parameter out of the table, so that those that are left are unknown. */
static char *take(GHashTable *parameters, const char *name)
{
    char *value = g_strdup(g_hash_table_lookup(parameters, name));

    g_hash_table_remove(parameters, name);
    return value;
}

static bool take_flag(GHashTable *parameters, const char *name, bool fallback)
{
    g_autofree char *value = take(parameters, name);
    g_autofree char *folded = fold(value);

    return value ? !g_strv_contains((const char *[]){"false", "no", "off", "0", NULL}, folded)
                 : fallback;
}

/* The older flags. With useSSL alone, MariaDB's JDBC driver verifies the server; MySQL's does not.
 */
static MyTls take_tls_flags(GHashTable *parameters, bool verifies)
{
    bool said = g_hash_table_contains(parameters, "usessl");
    bool used = take_flag(parameters, "usessl", true);
    bool required = take_flag(parameters, "requiressl", false);
    bool chain = take_flag(parameters, "verifyservercertificate", false);
    bool trusted = take_flag(parameters, "trustservercertificate", false);
    bool any_name = take_flag(parameters, "disablesslhostnameverification", false);

    if (!used)
        return MY_TLS_DISABLED;
    if (said && verifies && !trusted)
        return any_name ? MY_TLS_VERIFY_CA : MY_TLS_VERIFY_IDENTITY;
    if (chain)
        return MY_TLS_VERIFY_CA;
    return said || required ? MY_TLS_REQUIRED : MY_TLS_UNSAID;
}

static bool take_tls(MyUrl *url, GHashTable *parameters, bool is_mariadb, GError **error)
{
    g_autofree char *mode = take(parameters, "sslmode");
    g_autofree char *folded = fold(mode);

    url->tls = take_tls_flags(parameters, is_mariadb);
    for (size_t i = 0; mode && i < G_N_ELEMENTS(tls_modes); i++) {
        if (g_str_equal(folded, tls_modes[i].name)) {
            url->tls = tls_modes[i].tls;
            return true;
        }
    }
    return !mode || fail(error, LADLE_ERROR_INVALID,
                         "the URL's sslMode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or "
                         "VERIFY_IDENTITY");
}

static void take_settings(MyUrl *url, GHashTable *parameters)
{
    g_autofree char *timeout = take(parameters, "connecttimeout");
    g_autofree char *zero_dates = take(parameters, "zerodatetimebehavior");
    g_autofree char *folded = fold(zero_dates);

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        char **member = G_STRUCT_MEMBER_P(url, texts[i].offset);

        if (g_hash_table_contains(parameters, texts[i].name)) {
            g_free(*member);
            *member = take(parameters, texts[i].name);
        }
    }
    url->connect_ms =
        timeout ? (int)MIN(g_ascii_strtoull(timeout, NULL, 10), G_MAXINT) : DEFAULT_CONNECT_MS;
    url->zero_as_null = g_str_equal(folded, "converttonull");
    url->tiny_as_bit = take_flag(parameters, "tinyint1isbit", true);
    url->compress = take_flag(parameters, "usecompression", false);
    url->local_infile = take_flag(parameters, "allowloadlocalinfile",
                                  take_flag(parameters, "allowlocalinfile", true));
}

static bool read_parameters(const char *query, GHashTable *parameters)
{
    g_auto(GStrv) pairs = g_strsplit(query, "&", 0);

    for (char **pair = pairs; *pair; pair++) {
        char *equals = strchr(*pair, '=');
        char *value = g_uri_unescape_string(equals ? equals + 1 : "", NULL);

        if (!value)
            return false;
        if (equals)
            *equals = '\0';
        g_hash_table_insert(parameters, fold(*pair), value);
    }
    g_hash_table_remove(parameters, "");
    return true;
}

static bool read_hosts(MyUrl *url, const char *list)
{
    g_auto(GStrv) addresses = g_strsplit(*list ? list : "localhost", ",", 0);

    for (char **address = addresses; *address; address++) {
        g_autofree char *uri = g_strconcat("mysql://", *address, NULL);
        MyHost host;

        if (strpbrk(*address, "#()= ") ||
            !g_uri_split_network(uri, G_URI_FLAGS_NONE, NULL, &host.name, &host.port, NULL))
            return false;
        host.port = host.port < 0 ? DEFAULT_PORT : host.port;
        g_array_append_val(url->hosts, host);
    }
    return true;
}

/* Of "user:password@host:port,host/database", which it cuts up. */
static bool read_address(MyUrl *url, char *address)
{
    char *slash = strchr(address, '/');

    if (slash) {
        *slash++ = '\0';
        /* A slash in a password would move part of it into what messages quote. */
        if (strchr(slash, '@') || (*slash && !(url->database = g_uri_unescape_string(slash, NULL))))
            return false;
    }

    char *at = strrchr(address, '@');
    if (!at)
        return read_hosts(url, address);
    *at = '\0';

    char *colon = strchr(address, ':');
    if (colon)
        *colon = '\0';
    return (!colon || (url->password = g_uri_unescape_string(colon + 1, NULL))) &&
           (url->user = g_uri_unescape_string(address, NULL)) && read_hosts(url, at + 1);
}

/* A wrong separator before "password=" moves it into what messages quote. */
static bool password_spills(const MyUrl *url, GHashTable *parameters)
{
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (texts[i].offset != offsetof(MyUrl, password) &&
            security_holds_password(g_hash_table_lookup(parameters, texts[i].name)))
            return true;
    return security_holds_password(url->database) || security_holds_password(url->user);
}

static void host_clear(void *host)
{
    g_free(((MyHost *)host)->name);
}

MyUrl *my_url_parse(const char *text, GError **error)
{
    g_autoptr(MyUrl) url = g_new0(MyUrl, 1);
    g_autoptr(GHashTable) parameters =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    bool is_jdbc = g_str_has_prefix(text, "jdbc:");
    const char *start = strstr(text, "://");
    const char *query = strchr(text, '?');
    g_autofree char *address = start ? g_strndup(start + 3, strcspn(start + 3, "?")) : NULL;

    url->hosts = g_array_new(FALSE, FALSE, sizeof(MyHost));
    g_array_set_clear_func(url->hosts, host_clear);
    if (!address || !read_address(url, address) ||
        !read_parameters(query ? query + 1 : "", parameters) || password_spills(url, parameters))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "the URL is malformed; write it as " EXAMPLE ", with %%2F for /, %%3F for "
                         "? and %%25 for %% in a password");
    take_settings(url, parameters);
    if (!take_tls(url, parameters, g_str_has_prefix(text + (is_jdbc ? 5 : 0), "mariadb"), error))
        return NULL;
    /* JDBC's drivers have hundreds, and pass over those that they do not know. */
    if (!is_jdbc && g_hash_table_size(parameters) > 0)
        return fail_null(error, LADLE_ERROR_INVALID,
                         "the URL has an unknown parameter; Ladle knows such as sslMode, sslCa, "
                         "socket, connectTimeout and sessionVariables");
    return g_steal_pointer(&url);
}

void my_url_free(MyUrl *url)
{
    if (!url)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_clear_pointer((char **)G_STRUCT_MEMBER_P(url, texts[i].offset), g_free);
    g_array_unref(url->hosts);
    g_free(url->database);
    g_free(url);
}

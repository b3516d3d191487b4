#include "clients/postgres/url.h"

#include <libpq-fe.h>
#include <string.h>

#include "core/security.h"

#define JDBC_PREFIX "jdbc:postgresql:"

/* JDBC's parameters that matter here. Its driver ignores those that it does not know, as we do. */
static const struct {
    const char *parameter, *keyword;
} jdbc_keywords[] = {
    {"user", "user"},
    {"password", "password"},
    {"options", "options"},
    {"sslmode", "sslmode"},
    {"sslcert", "sslcert"},
    {"sslkey", "sslkey"},
    {"sslpassword", "sslpassword"},
    {"sslrootcert", "sslrootcert"},
    {"channelBinding", "channel_binding"},
    {"gssEncMode", "gssencmode"},
    {"kerberosServerName", "krbsrvname"},
    {"loginTimeout", "connect_timeout"},
    {"connectTimeout", "connect_timeout"},
    {"ApplicationName", "application_name"},
};

static const struct {
    const char *server_type, *attributes;
} jdbc_server_types[] = {
    {"primary", "primary"},
    {"master", "primary"},
    {"secondary", "standby"},
    {"slave", "standby"},
    {"preferSecondary", "prefer-standby"},
    {"preferSlave", "prefer-standby"},
};

static void set_keyword(GHashTable *keywords, const char *keyword, const char *value)
{
    g_hash_table_insert(keywords, g_strdup(keyword), g_strdup(value));
}

static bool add_libpq_url(GHashTable *keywords, const char *url)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);

    if (!options)
        return false;
    for (const PQconninfoOption *option = options; option->keyword; option++)
        if (option->val)
            set_keyword(keywords, option->keyword, option->val);
    PQconninfoFree(options);
    return true;
}

static void add_search_path(GHashTable *keywords, const char *schemas)
{
    g_autoptr(GString) path = g_string_new(schemas);
    const char *options = g_hash_table_lookup(keywords, "options");

    g_string_replace(path, "\\", "\\\\", 0);
    g_string_replace(path, " ", "\\ ", 0);
    g_hash_table_insert(keywords, g_strdup("options"),
                        g_strdup_printf("%s -c search_path=%s", options ?: "", path->str));
}

static void add_jdbc_parameters(GHashTable *keywords, GHashTable *parameters)
{
    const char *ssl = g_hash_table_lookup(parameters, "ssl");
    const char *factory = g_hash_table_lookup(parameters, "sslfactory");
    const char *schemas = g_hash_table_lookup(parameters, "currentSchema");
    const char *server_type = g_hash_table_lookup(parameters, "targetServerType");

    if (ssl && g_ascii_strcasecmp(ssl, "false") != 0) {
        bool verified = !factory || !g_str_has_suffix(factory, "NonValidatingFactory");
        set_keyword(keywords, "sslmode", verified ? "verify-full" : "require");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(jdbc_keywords); i++) {
        const char *value = g_hash_table_lookup(parameters, jdbc_keywords[i].parameter);
        if (value)
            set_keyword(keywords, jdbc_keywords[i].keyword, value);
    }
    for (size_t i = 0; server_type && i < G_N_ELEMENTS(jdbc_server_types); i++)
        if (g_str_equal(server_type, jdbc_server_types[i].server_type))
            set_keyword(keywords, "target_session_attrs", jdbc_server_types[i].attributes);
    if (schemas)
        add_search_path(keywords, schemas);
}

/* `rest` is "//host/database?a=b", or "database?a=b" for this host. */
static bool add_jdbc_url(GHashTable *keywords, const char *rest)
{
    size_t length = strcspn(rest, "?");
    const char *host = g_str_has_prefix(rest, "//") ? "" : "//localhost/";
    g_autofree char *base =
        g_strdup_printf("postgresql:%s%.*s", host, (int)length, g_str_equal(rest, "/") ? "" : rest);
    g_auto(GStrv) pairs = g_strsplit(rest + length + (rest[length] == '?'), "&", 0);
    g_autoptr(GHashTable) parameters = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);

    for (char **pair = pairs; *pair; pair++) {
        char *equals = strchr(*pair, '=');
        char *value = g_uri_unescape_string(equals ? g_strdelimit(equals + 1, "+", ' ') : "", NULL);

        if (!value)
            return false;
        if (equals)
            *equals = '\0';
        g_hash_table_insert(parameters, *pair, value);
    }
    if (!add_libpq_url(keywords, base))
        return false;
    add_jdbc_parameters(keywords, parameters);
    return true;
}

/* An unescaped "@" or "/" in a password moves part of it into what messages quote, and a wrong
 * separator before "password=" all of it. */
static bool password_spills(GHashTable *keywords)
{
    const char *host = g_hash_table_lookup(keywords, "host");
    const char *port = g_hash_table_lookup(keywords, "port");
    const char *const free_texts[] = {"password", "sslpassword", NULL};
    GHashTableIter iterator;
    void *keyword, *value;

    g_hash_table_iter_init(&iterator, keywords);
    while (g_hash_table_iter_next(&iterator, &keyword, &value))
        if (!g_strv_contains(free_texts, keyword) && security_holds_password(value))
            return true;
    return (host && host[0] && strchr(host + 1, '@')) ||
           (port && port[strspn(port, "0123456789,")]);
}

GHashTable *pg_url_keywords(const char *url, GError **error)
{
    g_autoptr(GHashTable) keywords = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    bool parsed = g_str_has_prefix(url, JDBC_PREFIX)
                      ? add_jdbc_url(keywords, url + strlen(JDBC_PREFIX))
                      : add_libpq_url(keywords, url);

    if (!parsed || password_spills(keywords))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "the URL is malformed or has an unknown parameter; write it as "
                         "postgresql://USER@HOST:PORT/DATABASE, with %%40 for @, %%2F for / and "
                         "%%25 for %% in a password");
    return g_steal_pointer(&keywords);
}

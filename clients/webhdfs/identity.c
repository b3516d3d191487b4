#include "clients/webhdfs/identity.h"

#include "clients/webhdfs/site.h"
#include "clients/webhdfs/webhdfs.h"
#include "core/host.h"
#include "core/threads.h"

/* A token file is read again this often, since others may put a fresh token there. */
#define TOKEN_FILE_SECONDS 10
#define KEPT_TOKEN_SECONDS 600

struct Identity {
    enum {
        BY_NAME,
        BY_PASSWORD,
        BY_KERBEROS,
        BY_TOKEN
    } method;
    char *user, *proxy_user;
    Kerberos *kerberos;

    char *token_path;
    pthread_mutex_t mutex; /* for the rest */
    char *token;           /* from that file or, with Kerberos, from a redirect */
    gint64 token_read_at;
    char *token_principal; /* who was logged in at that redirect */
};

static bool is_loopback(const char *url)
{
    g_autofree char *host = http_host(url);

    return host && host_is_loopback(host);
}

static bool check_password(const Webhdfs *hdfs, const StoreSettings *settings, GError **error)
{
    if (!settings->password && !settings->password_file)
        return fail(error, LADLE_ERROR_INVALID,
                    "basic authentication needs \"password_file\" or \"password\"");
    for (char **server = hdfs->servers; *server; server++)
        if (!g_str_has_prefix(*server, "https:") && !is_loopback(*server))
            return fail(error, LADLE_ERROR_INVALID,
                        "a password is sent only over TLS; write the URL with swebhdfs://");
    return true;
}

/* What YARN or Oozie has put there counts, as in Hadoop, if it has a token for this cluster. */
static bool take_ambient_token(Webhdfs *hdfs, GError **error)
{
    const char *path = hadoop_variable("HADOOP_TOKEN_FILE_LOCATION");
    g_autoptr(GError) cause = NULL;
    g_autofree char *token = path ? webhdfs_token_find(hdfs, path, false, &cause) : NULL;

    if (token)
        hdfs->identity->token_path = g_strdup(path);
    return !cause || error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
}

static bool choose_method(Webhdfs *hdfs, const StoreSettings *settings, GError **error)
{
    Identity *identity = hdfs->identity;
    const SecuritySettings *security = &settings->security;
    g_autofree char *clusters = hadoop_setting(hdfs->site, "hadoop.security.authentication");
    bool kerberos = security_uses_kerberos(security);
    bool password =
        settings->password || settings->password_file || g_strcmp0(security->auth, "basic") == 0;
    bool name = g_strcmp0(security->auth, "simple") == 0;

    identity->token_path = g_strdup(settings->hdfs.delegation_token_file);
    if (kerberos + password + name + (identity->token_path != NULL) > 1)
        return fail(error, LADLE_ERROR_INVALID,
                    "the settings give more than one way to log in; keep one of Kerberos, a "
                    "password, \"delegation_token_file\" and auth = simple");
    if (!identity->token_path && !password && !name && !security->keytab &&
        !security->ticket_cache && !security->principal && !take_ambient_token(hdfs, error))
        return false;
    kerberos |= !name && clusters && g_ascii_strcasecmp(clusters, "kerberos") == 0;
    identity->method = identity->token_path ? BY_TOKEN
                       : password           ? BY_PASSWORD
                       : kerberos           ? BY_KERBEROS
                                            : BY_NAME;
    if (identity->token_path && security->proxy_user)
        return fail(error, LADLE_ERROR_INVALID,
                    "the delegation token in %s cannot act for \"proxy_user\"; remove that, and "
                    "get the token with it",
                    identity->token_path);
    return !password || check_password(hdfs, settings, error);
}

bool identity_open(Webhdfs *hdfs, const StoreSettings *settings, const char *url_user,
                   GError **error)
{
    Identity *identity = hdfs->identity = g_new(Identity, 1);

    *identity = (Identity){.user = g_strdup(settings->user
                                                ?: url_user && *url_user ? url_user
                                                                         : hadoop_user()),
                           .proxy_user = g_strdup(settings->security.proxy_user
                                                      ?: hadoop_variable("HADOOP_PROXY_USER")),
                           .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (!security_settings_check(&settings->security, error) ||
        !choose_method(hdfs, settings, error))
        return false;
    if (identity->method == BY_KERBEROS)
        identity->kerberos = kerberos_new(&settings->security);
    hdfs->http = http_client_new_with(
        &(HttpOptions){.ca_file = settings->security.ca_file,
                       .servers = (const char *const *)hdfs->servers,
                       .kerberos = identity->kerberos,
                       .user = identity->method == BY_PASSWORD ? identity->user : NULL,
                       .password = settings->password,
                       .password_file = settings->password_file});
    return true;
}

void identity_free(Identity *identity)
{
    if (!identity)
        return;
    kerberos_free(identity->kerberos);
    g_free(identity->user);
    g_free(identity->proxy_user);
    g_free(identity->token_path);
    g_free(identity->token);
    g_free(identity->token_principal);
    g_free(identity);
}

static bool append_token(Webhdfs *hdfs, GString *url, GError **error)
{
    Identity *identity = hdfs->identity;
    gint64 now = g_get_monotonic_time();
    LOCK(&identity->mutex);

    if (!identity->token ||
        now - identity->token_read_at > TOKEN_FILE_SECONDS * G_TIME_SPAN_SECOND) {
        g_autoptr(GError) cause = NULL;
        char *token = webhdfs_token_find(hdfs, identity->token_path, true, &cause);

        /* Not its own class: a missing token file must not pass for a missing file in HDFS. */
        if (!token && !identity->token)
            return fail(error, LADLE_ERROR_DENIED, "%s", cause->message);
        if (token) {
            g_free(identity->token);
            identity->token = token;
        }
        identity->token_read_at = now;
    }
    webhdfs_add_parameter(url, "delegation", identity->token);
    return true;
}

bool identity_append(Webhdfs *hdfs, GString *url, GError **error)
{
    const Identity *identity = hdfs->identity;

    if (identity->method == BY_TOKEN)
        return append_token(hdfs, url, error);
    if (identity->method == BY_NAME)
        webhdfs_add_parameter(url, "user.name", identity->user);
    if (identity->proxy_user)
        webhdfs_add_parameter(url, "doas", identity->proxy_user);
    return true;
}

bool identity_append_kept(Identity *identity, GString *url)
{
    if (identity->method != BY_KERBEROS)
        return false;

    g_autofree char *principal = kerberos_principal(identity->kerberos, NULL);
    LOCK(&identity->mutex);

    if (!identity->token || g_strcmp0(principal, identity->token_principal) != 0 ||
        g_get_monotonic_time() - identity->token_read_at > KEPT_TOKEN_SECONDS * G_TIME_SPAN_SECOND)
        return false;
    webhdfs_add_parameter(url, "delegation", identity->token);
    return true;
}

void identity_keep(Identity *identity, const char *location)
{
    if (identity->method != BY_KERBEROS)
        return;

    const char *query = location ? strchr(location, '?') : NULL;
    g_autoptr(GHashTable) parameters =
        query ? g_uri_parse_params(query + 1, -1, "&", G_URI_PARAMS_NONE, NULL) : NULL;
    char *principal = kerberos_principal(identity->kerberos, NULL);
    LOCK(&identity->mutex);

    g_free(identity->token);
    g_free(identity->token_principal);
    identity->token = parameters ? g_strdup(g_hash_table_lookup(parameters, "delegation")) : NULL;
    identity->token_principal = principal;
    identity->token_read_at = g_get_monotonic_time();
}

const char *identity_advice(const Identity *identity)
{
    static const char *const advice[] = {
        [BY_NAME] = "set \"keytab\", or auth = kerberos after kinit, or \"password_file\" for a "
                    "gateway",
        [BY_PASSWORD] = "check the store's \"user\" and password",
        [BY_KERBEROS] = "check that the URL has the host of the server's HTTP principal, and that "
                        "the clocks agree",
        [BY_TOKEN] = "the delegation token may have expired; get another",
    };

    return advice[identity->method];
}

const char *identity_user(const Identity *identity)
{
    return identity->method == BY_NAME ? identity->proxy_user ?: identity->user : NULL;
}

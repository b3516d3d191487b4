#include "engine/yarn/access.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "clients/s3/call.h"
#include "clients/webhdfs/identity.h"
#include "clients/webhdfs/webhdfs.h"
#include "core/disk.h"
#include "core/threads.h"
#include "engine/config/settings.h"

/* Where the shipped libcurl looks, and a node of another distribution has nothing. */
#define SYSTEM_CERTIFICATES "/etc/ssl/certs/ca-certificates.crt"

/* Each half of a grant is {"name","settings":{KEY: TEXT},"files":{KEY: CONTENT}}. */

static bool carry_files(json_t *half, GError **error)
{
    const char *key;
    json_t *path;

    json_object_foreach (json_object_get(half, "files"), key, path) {
        g_autofree char *content = NULL;
        gsize size;

        if (!g_file_get_contents(json_string_value(path), &content, &size, error))
            return fail_within(error, "\"%s\": ", key);

        g_autofree char *encoded = g_base64_encode((const guchar *)content, size);
        json_string_set(path, encoded);
    }
    return true;
}

static void trust(json_t *half, const char *ca_file)
{
    if (ca_file || g_file_test(SYSTEM_CERTIFICATES, G_FILE_TEST_EXISTS))
        json_object_set_new(json_object_get(half, "files"), "ca_file",
                            json_string(ca_file ?: SYSTEM_CERTIFICATES));
}

static bool describe_s3(S3 *s3, json_t *half, GError **error)
{
    g_autoptr(Credentials) keys = credentials_find(&s3->settings, error);
    LOCK(&s3->mutex);
    g_autofree char *endpoint = s3->site.endpoint ? g_uri_to_string(s3->site.endpoint) : NULL;

    if (!keys)
        return false;
    json_object_update_new(json_object_get(half, "settings"),
                           json_pack("{s:s, s:s, s:s*, s:s*, s:s, s:s}", "access_key_id",
                                     keys->access_key_id, "secret_access_key",
                                     keys->secret_access_key, "session_token", keys->session_token,
                                     "endpoint", endpoint, "region", s3->site.region, "addressing",
                                     s3->site.path_style ? "path" : "virtual"));
    trust(half, s3->site.ca_file);
    return true;
}

/* A keytab or a password stays on this host: the mappers get a delegation token. */
static bool describe_identity(Store *store, json_t *half, const char *directory, GError **error)
{
    g_autoptr(GString) query = g_string_new("op=");

    if (!identity_append((Webhdfs *)store, query, error))
        return false;

    g_autoptr(GHashTable) sent = g_uri_parse_params(query->str, -1, "&", G_URI_PARAMS_NONE, NULL);
    const char *user = g_hash_table_lookup(sent, "user.name");
    const char *given = g_hash_table_lookup(sent, "delegation");
    if (user) {
        json_object_update_new(json_object_get(half, "settings"),
                               json_pack("{s:s, s:s, s:s*}", "auth", "simple", "user", user,
                                         "proxy_user", g_hash_table_lookup(sent, "doas")));
        return true;
    }

    g_autofree char *path = g_build_filename(directory, "token", NULL);
    g_autofree char *token = g_strdup(given) ?: webhdfs_token_get(store, NULL, error);
    if (token && !given)
        json_object_set_new(half, "issued", json_string(token));
    json_object_set_new(json_object_get(half, "files"), "delegation_token_file", json_string(path));
    return token && webhdfs_token_save(store, token, path, error);
}

static bool describe_hdfs(Store *store, json_t *half, const char *directory, GError **error)
{
    const Webhdfs *hdfs = (Webhdfs *)store;
    g_autofree char *root = g_uri_escape_string(hdfs->root, "/", FALSE);
    g_autoptr(GString) servers = g_string_new(NULL);

    for (char **server = hdfs->servers; *server; server++)
        g_string_append_printf(servers, "%s,", strstr(*server, "://") + 3);
    json_object_update_new(
        json_object_get(half, "settings"),
        json_pack("{s:o, s:s, s:s, s:s*, s:s*, s:o}", "url",
                  json_sprintf("%swebhdfs://%s%s",
                               g_str_has_prefix(hdfs->servers[0], "https:") ? "s" : "",
                               strstr(hdfs->servers[0], "://") + 3, root),
                  "namenodes", servers->str, "permission", hdfs->file_permission, "replication",
                  hdfs->replication, "block_size", hdfs->block_size, "wait_seconds",
                  json_sprintf("%d", hdfs->wait_ms / 1000)));
    trust(half, store->settings.security.ca_file);
    return describe_identity(store, half, directory, error);
}

bool access_check_reach(const Database *database, const Store *store, GError **error)
{
    bool is_hdfs = g_str_equal(store->kind, "webhdfs");

    if (!database->driver->delegate)
        return fail(error, LADLE_ERROR_INVALID,
                    "connection %s is to %s, where other hosts can share neither a snapshot nor a "
                    "load; only PostgreSQL allows that",
                    database->settings.name, database->driver->kind);
    if (!is_hdfs && !g_str_equal(store->kind, "s3"))
        return fail(
            error, LADLE_ERROR_INVALID,
            "the files are on this host, where the nodes cannot reach them; use HDFS or S3");
    return !is_hdfs || g_str_equal(((const Webhdfs *)store)->prefix, "/webhdfs/v1") ||
           fail(error, LADLE_ERROR_INVALID,
                "store %s is behind a gateway, whose password the nodes do not get; use a store "
                "that names the NameNodes",
                store->settings.name);
}

json_t *access_grant(Session *session, Store *store, const char *directory, GError **error)
{
    json_t *connection = session->database->driver->delegate(session, error);

    if (!connection)
        return NULL;

    json_t *half = json_pack("{s:s, s:{s:s, s:s*}, s:{}}", "name", store->settings.name, "settings",
                             "url", store->settings.url, "types", store->settings.types, "files");
    g_autoptr(json_t) grant = json_pack("{s:o, s:o}", "connection", connection, "store", half);
    json_object_update_new(connection,
                           json_pack("{s:s, s:b}", "name", session->database->settings.name,
                                     "writable", session->database->settings.writable));
    if ((g_str_equal(store->kind, "s3") ? describe_s3((S3 *)store, half, error)
                                        : describe_hdfs(store, half, directory, error)) &&
        carry_files(half, error) && carry_files(connection, error))
        return g_steal_pointer(&grant);
    access_revoke(store, grant);
    return NULL;
}

void access_revoke(Store *store, const json_t *grant)
{
    const char *token = json_get_string(json_object_get(grant, "store"), "issued", NULL);

    if (token)
        webhdfs_token_cancel(store, token, NULL);
}

/* Gives its path. */
static char *hold_file(const json_t *content, GError **error)
{
    gsize size;
    g_autofree guchar *bytes = g_base64_decode(json_string_value(content), &size);
    int descriptor = memfd_create("ladle", MFD_CLOEXEC);

    if (descriptor >= 0 && fchmod(descriptor, 0600) == 0 && disk_write(descriptor, 0, bytes, size))
        return g_strdup_printf("/proc/self/fd/%d", descriptor);
    disk_fail("create", "a file in memory", error);
    return NULL;
}

static bool use_connection(Resources *resources, const json_t *half, GError **error)
{
    g_autoptr(GString) url = g_string_new(json_get_string(half, "url", ""));
    const char *key;
    json_t *content;

    json_object_foreach (json_object_get(half, "files"), key, content) {
        g_autofree char *path = hold_file(content, error);

        if (!path)
            return false;
        g_string_append_printf(url, "&%s=%s", key, path);
    }
    return resources_add_connection(
        resources,
        &(ConnectionSettings){.name = (char *)json_get_string(half, "name", ""),
                              .url = url->str,
                              .writable = json_get_boolean(half, "writable", false)},
        error);
}

static bool apply(StoreSettings *settings, const char *key, const char *value, GError **error)
{
    const Setting *setting = value ? setting_find(&store_section, key, error) : NULL;

    return setting && setting_apply(setting, settings, value, NULL, error);
}

static bool use_store(Resources *resources, const json_t *half, GError **error)
{
    StoreSettings settings = {.name = (char *)json_get_string(half, "name", "")};
    bool applied = true;
    const char *key;
    json_t *value;

    json_object_foreach (json_object_get(half, "settings"), key, value)
        applied = applied && apply(&settings, key, json_string_value(value), error);
    json_object_foreach (json_object_get(half, "files"), key, value) {
        g_autofree char *path = applied ? hold_file(value, error) : NULL;

        applied = apply(&settings, key, path, error);
    }
    applied = applied && resources_add_store(resources, &settings, error);
    section_clear(&store_section, &settings);
    return applied;
}

Resources *access_use(const json_t *grant, GError **error)
{
    g_autoptr(Resources) resources = resources_new();

    return use_connection(resources, json_object_get(grant, "connection"), error) &&
                   use_store(resources, json_object_get(grant, "store"), error)
               ? g_steal_pointer(&resources)
               : NULL;
}

GStrv access_environment(void)
{
    g_auto(GStrv) names = g_listenv();
    GStrv environment = g_get_environ();

    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "LADLE_") || g_str_has_prefix(*name, "PG"))
            environment = g_environ_unsetenv(environment, *name);
    return environment;
}

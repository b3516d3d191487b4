#include "engine/config/settings.h"

#include "core/log.h"
#include "core/names.h"

static const char *const log_formats[] = {"text", "json", NULL};

static const Setting service_settings[] = {
    {"listen", SETTING_TEXT, .offset = offsetof(Config, listen)},
    {"state_dir", SETTING_PATH, .offset = offsetof(Config, state_dir)},
    {"token", SETTING_SECRET, .offset = offsetof(Config, token)},
    {"token_file", SETTING_PATH, .offset = offsetof(Config, token_file)},
    {"log_level", SETTING_TEXT, .offset = offsetof(Config, log_level), .choices = log_level_names},
    {"log_format", SETTING_TEXT, .offset = offsetof(Config, log_format), .choices = log_formats},
    {"cors_origins", SETTING_TEXT, .offset = offsetof(Config, cors_origins)},
    {"tls_certificate", SETTING_PATH, .offset = offsetof(Config, tls_certificate)},
    {"tls_key", SETTING_PATH, .offset = offsetof(Config, tls_key)},
    {"history_days", SETTING_INTEGER, .offset = offsetof(Config, history_days), 0, 36500},
    {"history_runs", SETTING_INTEGER, .offset = offsetof(Config, history_runs), 0, 100000000},
    {"workers", SETTING_INTEGER, .offset = offsetof(Config, workers), 1, 256},
    {"max_queued", SETTING_INTEGER, .offset = offsetof(Config, max_queued), 0, 100000},
    {"hadoop_command", SETTING_PATH, .offset = offsetof(Config, yarn.command)},
    {"hadoop_streaming_jar", SETTING_PATH, .offset = offsetof(Config, yarn.streaming_jar)},
    {"yarn_queue", SETTING_TEXT, .offset = offsetof(Config, yarn.queue)},
    {0},
};

/* A variable takes the first key that its name ends in, so these come before "user". */
// clang-format off
#define SECURITY_SETTINGS(Type)                                                                    \
    {"auth", SETTING_TEXT, .offset = offsetof(Type, security.auth), .choices = security_auth_names}, \
    {"service_principal", SETTING_TEXT, .offset = offsetof(Type, security.service_principal)},     \
    {"principal", SETTING_TEXT, .offset = offsetof(Type, security.principal)},                     \
    {"keytab", SETTING_PATH, .offset = offsetof(Type, security.keytab)},                           \
    {"ticket_cache", SETTING_TEXT, .offset = offsetof(Type, security.ticket_cache)},               \
    {"proxy_user", SETTING_TEXT, .offset = offsetof(Type, security.proxy_user)},                   \
    {"ca_file", SETTING_PATH, .offset = offsetof(Type, security.ca_file)}
// clang-format on

static const Setting connection_settings[] = {
    SECURITY_SETTINGS(ConnectionSettings),
    {"url", SETTING_TEXT, .offset = offsetof(ConnectionSettings, url)},
    {"user", SETTING_TEXT, .offset = offsetof(ConnectionSettings, user)},
    {"password", SETTING_SECRET, .offset = offsetof(ConnectionSettings, password)},
    {"password_file", SETTING_PATH, .offset = offsetof(ConnectionSettings, password_file)},
    {"writable", SETTING_BOOLEAN, .offset = offsetof(ConnectionSettings, writable)},
    {"max_connections", SETTING_INTEGER, .offset = offsetof(ConnectionSettings, max_connections), 2,
     1000},
    {"yield_seconds", SETTING_INTEGER, .offset = offsetof(ConnectionSettings, yield_seconds), 1,
     86400},
    {0},
};

static const Setting store_settings[] = {
    SECURITY_SETTINGS(StoreSettings),
    {"url", SETTING_TEXT, .offset = offsetof(StoreSettings, url)},
    {"user", SETTING_TEXT, .offset = offsetof(StoreSettings, user)},
    {"types", SETTING_TEXT, .offset = offsetof(StoreSettings, types)},
    {"password", SETTING_SECRET, .offset = offsetof(StoreSettings, password)},
    {"password_file", SETTING_PATH, .offset = offsetof(StoreSettings, password_file)},
    {"endpoint", SETTING_TEXT, .offset = offsetof(StoreSettings, s3.endpoint)},
    {"region", SETTING_TEXT, .offset = offsetof(StoreSettings, s3.region)},
    {"profile", SETTING_TEXT, .offset = offsetof(StoreSettings, s3.profile)},
    {"addressing", SETTING_TEXT, .offset = offsetof(StoreSettings, s3.addressing),
     .choices = (const char *const[]){"path", "virtual", NULL}},
    {"access_key_id", SETTING_SECRET, .offset = offsetof(StoreSettings, s3.access_key_id)},
    {"secret_access_key", SETTING_SECRET, .offset = offsetof(StoreSettings, s3.secret_access_key)},
    {"session_token", SETTING_SECRET, .offset = offsetof(StoreSettings, s3.session_token)},
    {"single_writer", SETTING_BOOLEAN, .offset = offsetof(StoreSettings, s3.single_writer)},
    {"hadoop_conf", SETTING_PATH, .offset = offsetof(StoreSettings, hdfs.hadoop_conf)},
    {"namenodes", SETTING_TEXT, .offset = offsetof(StoreSettings, hdfs.namenodes)},
    {"wait_seconds", SETTING_INTEGER, .offset = offsetof(StoreSettings, hdfs.wait_seconds), 1,
     86400},
    {"gateway", SETTING_TEXT, .offset = offsetof(StoreSettings, hdfs.gateway)},
    {"delegation_token_file", SETTING_PATH,
     .offset = offsetof(StoreSettings, hdfs.delegation_token_file)},
    {"permission", SETTING_TEXT, .offset = offsetof(StoreSettings, hdfs.permission)},
    {"replication", SETTING_INTEGER, .offset = offsetof(StoreSettings, hdfs.replication), 1, 512},
    {"block_size", SETTING_TEXT, .offset = offsetof(StoreSettings, hdfs.block_size)},
    {0},
};

static const Setting webhook_settings[] = {
    {"url", SETTING_TEXT, .offset = offsetof(WebhookSettings, url)},
    {"secret", SETTING_SECRET, .offset = offsetof(WebhookSettings, secret)},
    {"on", SETTING_TEXT, .offset = offsetof(WebhookSettings, on),
     .choices = (const char *const[]){"succeeded", "failed", "cancelled", NULL}},
    {"jobs", SETTING_TEXT, .offset = offsetof(WebhookSettings, jobs)},
    {0},
};

/* In lower case, with "_" for hyphens and spaces: how keys and names are compared. */
static char *config_fold(const char *name)
{
    return g_strdelimit(g_ascii_strdown(name, -1), "- ", '_');
}

G_STATIC_ASSERT(offsetof(ConnectionSettings, name) == 0 && offsetof(StoreSettings, name) == 0);

static void *named_entry(GPtrArray *entries, const char *name, size_t size)
{
    g_autofree char *wanted = config_fold(name);

    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *known = config_fold(*(char **)entries->pdata[i]);
        if (g_str_equal(known, wanted))
            return entries->pdata[i];
    }

    char **entry = g_malloc0(size);
    *entry = g_strdup(name);
    g_ptr_array_add(entries, entry);
    return entry;
}

bool sections_equal(const SectionKind *kind, const void *one, const void *other)
{
    for (const Setting *setting = kind->settings; setting->key; setting++) {
        const void *a = G_STRUCT_MEMBER_P(one, setting->offset);
        const void *b = G_STRUCT_MEMBER_P(other, setting->offset);

        if (setting->kind == SETTING_BOOLEAN   ? *(bool *)a != *(bool *)b
            : setting->kind == SETTING_INTEGER ? *(int *)a != *(int *)b
                                               : g_strcmp0(*(char **)a, *(char **)b) != 0)
            return false;
    }
    return g_str_equal(*(char **)one, *(char **)other);
}

static void *service_target(Config *config, const char *name)
{
    return config;
}

static void *connection_target(Config *config, const char *name)
{
    return named_entry(config->connections, name, sizeof(ConnectionSettings));
}

static void *store_target(Config *config, const char *name)
{
    return named_entry(config->stores, name, sizeof(StoreSettings));
}

static void *webhook_target(Config *config, const char *name)
{
    return named_entry(config->webhooks, name, sizeof(WebhookSettings));
}

const SectionKind service_section = {"service", service_settings, service_target};
const SectionKind connection_section = {"connection", connection_settings, connection_target};
const SectionKind store_section = {"store", store_settings, store_target};
const SectionKind webhook_section = {"webhook", webhook_settings, webhook_target};

const Setting *setting_find(const SectionKind *kind, const char *key, GError **error)
{
    g_autofree char *folded = config_fold(key);
    NearestName nearest = {.wanted = folded};

    for (const Setting *setting = kind->settings; setting->key; setting++) {
        if (g_str_equal(setting->key, folded))
            return setting;
        nearest_name_offer(&nearest, setting->key);
    }
    /* What is far from every key may be a password on a line of its own. */
    if (nearest.distance > strlen(folded) / 2)
        return fail_null(error, LADLE_ERROR_INVALID,
                         "a %s has no such key; the nearest known one is \"%s\"", kind->name,
                         nearest.best);
    return fail_null(error, LADLE_ERROR_INVALID,
                     "a %s has no key \"%s\"; the nearest known one is \"%s\"", kind->name, key,
                     nearest.best);
}

static bool apply_boolean(const Setting *setting, bool *field, const char *word, GError **error)
{
    *field = g_strv_contains((const char *[]){"true", "yes", "on", "1", NULL}, word);
    return *field || g_strv_contains((const char *[]){"false", "no", "off", "0", NULL}, word) ||
           fail(error, LADLE_ERROR_INVALID, "\"%s\" must be true or false", setting->key);
}

static bool apply_integer(const Setting *setting, int *field, const char *value, GError **error)
{
    gint64 number;

    if (!g_ascii_string_to_signed(value, 10, setting->minimum, setting->maximum, &number, NULL))
        return fail(error, LADLE_ERROR_INVALID, "\"%s\" must be a whole number from %d to %d",
                    setting->key, setting->minimum, setting->maximum);
    *field = (int)number;
    return true;
}

static char *absolute_path(const char *path, const char *directory)
{
    if (g_str_has_prefix(path, "~/"))
        return g_build_filename(g_get_home_dir(), path + 2, NULL);
    return g_canonicalize_filename(path, directory);
}

bool setting_apply(const Setting *setting, void *target, const char *value, const char *directory,
                   GError **error)
{
    void *field = G_STRUCT_MEMBER_P(target, setting->offset);
    g_autofree char *word = g_ascii_strdown(value, -1);

    if (setting->kind == SETTING_BOOLEAN)
        return apply_boolean(setting, field, word, error);
    if (setting->kind == SETTING_INTEGER)
        return apply_integer(setting, field, value, error);
    if (setting->choices && !g_strv_contains(setting->choices, word)) {
        g_autofree char *choices = g_strjoinv(", ", (char **)setting->choices);
        return fail(error, LADLE_ERROR_INVALID, "\"%s\" must be one of: %s", setting->key, choices);
    }

    char **text = field;
    g_free(*text);
    *text = setting->kind == SETTING_PATH ? absolute_path(value, directory)
                                          : g_strdup(setting->choices ? word : value);
    return true;
}

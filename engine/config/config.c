#include "engine/config/config.h"

#include "core/small_file.h"
#include "engine/config/settings.h"

void section_clear(const SectionKind *kind, void *target)
{
    for (const Setting *setting = kind->settings; setting->key; setting++)
        if (setting->kind != SETTING_BOOLEAN && setting->kind != SETTING_INTEGER)
            g_free(G_STRUCT_MEMBER(char *, target, setting->offset));
}

static void free_section(const SectionKind *kind, void *target)
{
    section_clear(kind, target);
    g_free(target);
}

static void free_connection(void *settings)
{
    g_free(((ConnectionSettings *)settings)->name);
    free_section(&connection_section, settings);
}

static void free_store(void *settings)
{
    g_free(((StoreSettings *)settings)->name);
    free_section(&store_section, settings);
}

static void free_webhook(void *settings)
{
    g_free(((WebhookSettings *)settings)->name);
    free_section(&webhook_section, settings);
}

void config_free(Config *config)
{
    if (!config)
        return;
    g_ptr_array_unref(config->connections);
    g_ptr_array_unref(config->stores);
    g_ptr_array_unref(config->webhooks);
    free_section(&service_section, config);
}

static bool fail_without_url(const char *kind, const char *name, GError **error)
{
    g_autofree char *words = g_strdup_printf("LADLE_%s_%s", kind, name);
    g_autofree char *variable = g_strdelimit(g_ascii_strup(words, -1), "-", '_');

    return fail(error, LADLE_ERROR_INVALID, "%s %s has no URL; set url in [%s %s], or %s", kind,
                name, kind, name, variable);
}

static bool check_urls(const Config *config, GError **error)
{
    for (guint i = 0; i < config->connections->len; i++) {
        const ConnectionSettings *connection = config->connections->pdata[i];
        if (!connection->url)
            return fail_without_url("connection", connection->name, error);
    }
    for (guint i = 0; i < config->stores->len; i++) {
        const StoreSettings *store = config->stores->pdata[i];
        if (!store->url)
            return fail_without_url("store", store->name, error);
    }
    for (guint i = 0; i < config->webhooks->len; i++) {
        const WebhookSettings *webhook = config->webhooks->pdata[i];
        if (!webhook->url || !webhook->secret ||
            !g_regex_match_simple("^https?://[^/\\s]\\S*$", webhook->url, 0, 0))
            return fail(error, LADLE_ERROR_INVALID,
                        "webhook %s needs a url that starts with http:// or https://, and a secret",
                        webhook->name);
    }
    return true;
}

Config *config_load(const char *path, GError **error)
{
    g_autoptr(Config) config = g_new(Config, 1);

    *config = (Config){
        .listen = g_strdup("127.0.0.1:8642"),
        .state_dir = g_build_filename(g_get_user_state_dir(), "ladle", NULL),
        .log_level = g_strdup("info"),
        .workers = 4,
        .max_queued = 1000,
        .history_days = 90,
        .history_runs = 100000,
        .connections = g_ptr_array_new_with_free_func(free_connection),
        .stores = g_ptr_array_new_with_free_func(free_store),
        .webhooks = g_ptr_array_new_with_free_func(free_webhook),
    };
    if (!path)
        path = g_getenv("LADLE_CONFIG");
    if ((path && *path && !config_read_file(config, path, error)) ||
        !config_read_environment(config, error) || !check_urls(config, error))
        return NULL;

    if (config->stores->len == 0) {
        g_autofree char *root = g_canonicalize_filename("warehouse", NULL);
        StoreSettings *local = store_section.target(config, "local");
        local->url = g_filename_to_uri(root, NULL, NULL);
    }
    return g_steal_pointer(&config);
}

Resources *config_resources(const Config *config, GError **error)
{
    g_autoptr(Resources) resources = resources_new();

    resources->yarn =
        (YarnSettings){g_strdup(config->yarn.command), g_strdup(config->yarn.streaming_jar),
                       g_strdup(config->yarn.queue)};
    for (guint i = 0; i < config->connections->len; i++)
        if (!resources_add_connection(resources, config->connections->pdata[i], error))
            return NULL;
    for (guint i = 0; i < config->stores->len; i++)
        if (!resources_add_store(resources, config->stores->pdata[i], error))
            return NULL;
    return g_steal_pointer(&resources);
}

char *config_token_path(const Config *config)
{
    return config->token_file ? g_strdup(config->token_file)
                              : g_build_filename(config->state_dir, "token", NULL);
}

static bool fits_a_header(const char *token)
{
    for (const char *c = token; *c; c++)
        if (!g_ascii_isgraph(*c))
            return false;
    return *token;
}

char *config_token(const Config *config, GError **error)
{
    g_autofree char *path = config_token_path(config);
    g_autofree char *token = g_strdup(config->token) ?: small_file_read(path, error);

    if (!token) {
        g_prefix_error(error, "set LADLE_TOKEN, or mend the token's file: ");
        return NULL;
    }
    if (!fits_a_header(g_strstrip(token)))
        return fail_null(
            error, LADLE_ERROR_INVALID,
            "the token in %s must be one word of ASCII letters, digits and punctuation",
            config->token ? "the configuration" : path);
    return g_steal_pointer(&token);
}

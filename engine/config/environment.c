/* The configuration's variables: LADLE_KEY, and LADLE_KIND_NAME with an optional _KEY. */
#include "engine/config/settings.h"

#include <stdlib.h>

/* The setting that `name` ends in, which is then cut off; or NULL. */
static const Setting *take_suffix(const SectionKind *kind, char *name, const char *value)
{
    for (const Setting *setting = kind->settings; setting->key; setting++) {
        g_autofree char *suffix = g_strconcat("_", setting->key, NULL);
        /* LADLE_CONNECTION_APP_USER=postgresql://... is the connection app_user. */
        bool may_hold_url = setting->kind == SETTING_SECRET || g_str_equal(setting->key, "url") ||
                            g_str_equal(setting->key, "endpoint");

        if (g_str_has_suffix(name, suffix) && (may_hold_url || !strstr(value, "://"))) {
            name[strlen(name) - strlen(suffix)] = '\0';
            return setting;
        }
    }
    return NULL;
}

static bool read_named(Config *config, const SectionKind *kind, char *name, const char *value,
                       GError **error)
{
    const Setting *setting = take_suffix(kind, name, value);
    const char *last_word = strrchr(name, '_');

    if (!*name)
        return fail(error, LADLE_ERROR_INVALID, "the %s needs a name", kind->name);
    if (!setting) {
        bool like_url = strpbrk(value, ":/");
        setting = setting_find(kind, like_url || !last_word ? "url" : last_word + 1, error);
    }
    if (!setting)
        return false;

    /* Otherwise the file's password_file would beat this. That of the environment sorts later. */
    void *target = kind->target(config, name);
    if (g_str_equal(setting->key, "password"))
        g_clear_pointer(
            &G_STRUCT_MEMBER(char *, target, setting_find(kind, "password_file", NULL)->offset),
            g_free);
    return setting_apply(setting, target, value, NULL, error);
}

/* `key` is the variable's name in lower case, without LADLE_. */
static bool read_variable(Config *config, char *key, const char *value, GError **error)
{
    static const SectionKind *const kinds[] = {&connection_section, &store_section,
                                               &webhook_section};

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        size_t length = strlen(kinds[i]->name);
        if (g_str_has_prefix(key, kinds[i]->name) && key[length] == '_')
            return read_named(config, kinds[i], key + length + 1, value, error);
    }

    /* Other programs, and the command line, have variables of their own with this prefix. */
    const Setting *setting = setting_find(&service_section, key, NULL);
    return !setting || setting_apply(setting, config, value, NULL, error);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool config_read_environment(Config *config, GError **error)
{
    g_auto(GStrv) names = g_listenv();

    qsort(names, g_strv_length(names), sizeof *names, compare_names);
    if (g_strcmp0(g_getenv("LADLE_TOKEN_FILE"), "") > 0)
        g_clear_pointer(&config->token, g_free);
    for (char **name = names; *name; name++) {
        const char *value = g_getenv(*name);
        if (!g_str_has_prefix(*name, "LADLE_") || !*value)
            continue;

        g_autofree char *key = g_ascii_strdown(*name + strlen("LADLE_"), -1);
        if (!read_variable(config, key, value, error))
            return fail_within(error, "%s: ", *name);
    }
    return true;
}

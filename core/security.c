#include "core/security.h"

#include "core/small_file.h"

const char *const security_auth_names[] = {"simple", "basic", "kerberos", NULL};

SecuritySettings security_settings_copy(const SecuritySettings *settings)
{
    return (SecuritySettings){
        .auth = g_strdup(settings->auth),
        .principal = g_strdup(settings->principal),
        .keytab = g_strdup(settings->keytab),
        .ticket_cache = g_strdup(settings->ticket_cache),
        .service_principal = g_strdup(settings->service_principal),
        .proxy_user = g_strdup(settings->proxy_user),
        .ca_file = g_strdup(settings->ca_file),
    };
}

void security_settings_clear(SecuritySettings *settings)
{
    g_free(settings->auth);
    g_free(settings->principal);
    g_free(settings->keytab);
    g_free(settings->ticket_cache);
    g_free(settings->service_principal);
    g_free(settings->proxy_user);
    g_free(settings->ca_file);
    *settings = (SecuritySettings){0};
}

static bool has_kerberos_setting(const SecuritySettings *settings)
{
    return settings->principal || settings->keytab || settings->ticket_cache ||
           settings->service_principal;
}

bool security_uses_kerberos(const SecuritySettings *settings)
{
    return settings->auth ? g_str_equal(settings->auth, "kerberos")
                          : has_kerberos_setting(settings);
}

bool security_settings_check(const SecuritySettings *settings, GError **error)
{
    if (settings->auth && !g_strv_contains(security_auth_names, settings->auth))
        return fail(error, LADLE_ERROR_INVALID, "\"auth\" must be simple, basic or kerberos");
    if (settings->keytab && settings->ticket_cache)
        return fail(error, LADLE_ERROR_INVALID, "set \"keytab\" or \"ticket_cache\", not both");
    return security_uses_kerberos(settings) || !has_kerberos_setting(settings) ||
           fail(error, LADLE_ERROR_INVALID,
                "\"auth\" is %s, which uses no principal, keytab or ticket cache; remove them, or "
                "set it to kerberos",
                settings->auth);
}

bool security_password(const char *given, const char *file, char **password, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = file ? small_file_read(file, &cause) : NULL;

    *password = text ? small_file_password(file, text, &cause) : file ? NULL : g_strdup(given);
    /* The fault is in the configuration, not in the request. */
    return !cause || fail(error, LADLE_ERROR_FAILED, "password_file: %s", cause->message);
}

bool security_holds_password(const char *text)
{
    return text && strchr(text, '=') &&
           g_regex_match_simple("(?<![._])(password|pwd)=", text, G_REGEX_CASELESS | G_REGEX_RAW,
                                0);
}

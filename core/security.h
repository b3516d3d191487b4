/* How a store or a connection proves who it is, and which servers it believes. */
#pragma once

#include "core/error.h"

/* Each may be NULL. */
typedef struct {
    char *auth;              /* "simple", "basic" or "kerberos"; otherwise the rest decide */
    char *principal;         /* ours; otherwise the keytab's first, or the ticket cache's */
    char *keytab;            /* otherwise the ticket cache is used */
    char *ticket_cache;      /* a path, or a name as in KRB5CCNAME; otherwise the user's own */
    char *service_principal; /* the server's, where _HOST stands for its host */
    char *proxy_user;        /* on whose behalf to act */
    char *ca_file;           /* PEM certificates that are trusted in place of the system's */
} SecuritySettings;

/* The values of `auth`; NULL-terminated. */
extern const char *const security_auth_names[];

SecuritySettings security_settings_copy(const SecuritySettings *settings);
void security_settings_clear(SecuritySettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SecuritySettings, security_settings_clear)

/* Fails with LADLE_ERROR_INVALID if the settings contradict each other. */
bool security_settings_check(const SecuritySettings *settings, GError **error);

/* Whether `auth` says so, or is left out and a Kerberos setting is given. */
bool security_uses_kerberos(const SecuritySettings *settings);

/* The first line of `file` if that is not NULL, or else a copy of `given`, which may be NULL. */
bool security_password(const char *given, const char *file, char **password, GError **error);

/* Whether a part of a URL has taken in "password=" by a wrong separator. A setting such as
 * "app.password=" does not count. The text may be NULL. */
bool security_holds_password(const char *text);

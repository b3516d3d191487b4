#pragma once

#include <glib.h>
#include <stdbool.h>

/* Whether what is sent there stays on this machine. An IPv6 address may be in brackets. */
static inline bool host_is_loopback(const char *host)
{
    return g_ascii_strcasecmp(host, "localhost") == 0 || g_str_equal(host, "::1") ||
           g_str_equal(host, "[::1]") ||
           (g_hostname_is_ip_address(host) && g_str_has_prefix(host, "127."));
}

#include "cli/service_match.h"

#include <string.h>

#include "cli/request.h"
#include "cli/request_paths.h"
#include "cli/s3a.h"

#define POSTGRES_PORT 5432
#define MYSQL_PORT 3306

/* A URL, in a form in which two spellings of one place are equal. */
typedef struct {
    char *server; /* scheme://host:port */
    char *path;
    char *query;
} Address;

static void address_clear(Address *address)
{
    g_free(address->server);
    g_free(address->path);
    g_free(address->query);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Address, address_clear)

static bool address_parse(const char *url, Address *address)
{
    g_autofree char *scheme = NULL;
    g_autofree char *host = NULL;
    int port;

    if (!url ||
        !g_uri_split(url + (g_str_has_prefix(url, "jdbc:") ? strlen("jdbc:") : 0),
                     G_URI_FLAGS_PARSE_RELAXED, &scheme, NULL, &host, &port, &address->path,
                     &address->query, NULL, NULL) ||
        !scheme)
        return false;

    bool postgres = g_str_has_prefix(scheme, "postgres");
    bool mysql = g_str_equal(scheme, "mysql") || g_str_equal(scheme, "mariadb");
    const char *family = s3a_is_scheme(scheme) ? "s3" : mysql ? "mysql" : scheme;
    int usual_port = postgres ? POSTGRES_PORT : mysql ? MYSQL_PORT : -1;
    g_autofree char *name = g_ascii_strdown(host && *host ? host : "localhost", -1);
    address->server = g_strdup_printf("%s://%s:%d", postgres ? "postgresql" : family,
                                      g_str_equal(name, "127.0.0.1") ? "localhost" : name,
                                      port < 0 ? usual_port : port);
    return true;
}

/* "a (URL), b (URL)" */
static char *describe(const json_t *entries)
{
    GString *text = g_string_new(NULL);
    size_t index;
    json_t *entry;

    json_array_foreach (entries, index, entry)
        g_string_append_printf(text, "%s%s (%s)", index ? ", " : "",
                               json_get_string(entry, "name", ""),
                               json_get_string(entry, "url", ""));
    return g_string_free(g_string_append(text, text->len ? "" : "none"), FALSE);
}

/* 0 for another server. The right database counts most, then being writable just when needed. */
static int connection_score(const json_t *entry, const Address *wanted, bool writable)
{
    g_auto(Address) address = {0};

    if (!address_parse(json_get_string(entry, "url", NULL), &address) ||
        !g_str_equal(address.server, wanted->server))
        return 0;
    return 1 + 2 * g_str_equal(address.path, wanted->path) +
           (json_get_boolean(entry, "writable", false) == writable);
}

bool match_connection(const json_t *connections, const char *url, bool writable, json_t *request,
                      GError **error)
{
    g_auto(Address) wanted = {0};
    g_autofree char *known = describe(connections);
    const json_t *best = NULL;
    int best_score = 0;
    bool tied = false;
    size_t index;
    json_t *entry;

    /* Only a host and a port before the path are compared, so no others may count. */
    if (!address_parse(url, &wanted) || (*wanted.path && *wanted.path != '/') ||
        g_regex_match_simple("[?&](host|hostaddr|port|dbname|service|(local)?socket)=", url,
                             G_REGEX_CASELESS, 0))
        return fail(error, LADLE_ERROR_INVALID,
                    "--connect cannot be matched to the service's connections; use --connection");
    if (wanted.query && g_regex_match_simple("(^|&)(currentSchema|options)=", wanted.query, 0, 0))
        return fail(error, LADLE_ERROR_INVALID,
                    "the service connects by its own URL, so currentSchema and options would be "
                    "lost; take them out of --connect, and use --schema");
    json_array_foreach (connections, index, entry) {
        int score = connection_score(entry, &wanted, writable);

        tied = score == best_score || (tied && score < best_score);
        if (score > best_score) {
            best = entry;
            best_score = score;
        }
    }
    if (!best || tied)
        return fail(error, LADLE_ERROR_NOT_FOUND,
                    "the service has %s to %s; pick one with --connection NAME. It has: %s",
                    best ? "several connections" : "no connection", wanted.server, known);
    request_set(request, "connection", json_string(json_get_string(best, "name", "")));
    if (best_score < 3 && strlen(wanted.path) > 1)
        request_default(request, "database", json_lenient_string(wanted.path + 1));
    return true;
}

/* The store's root, if it is on the paths' filesystem and holds them all; or NULL. */
static char *root_above(const json_t *store, const RequestPaths *paths)
{
    g_auto(Address) address = {0};

    if (!address_parse(json_get_string(store, "url", NULL), &address) ||
        !request_paths_are_below(paths, address.path))
        return NULL;
    for (char **url = paths->locations[0]->filesystems; *url; url++) {
        g_auto(Address) filesystem = {0};

        if (address_parse(*url, &filesystem) && g_str_equal(filesystem.server, address.server))
            return g_steal_pointer(&address.path);
    }
    return NULL;
}

const json_t *match_store(const json_t *stores, const Arguments *arguments, json_t *request,
                          GError **error)
{
    g_auto(RequestPaths) paths = {0};
    g_autofree char *best_root = NULL;
    g_autofree char *known = describe(stores);
    const json_t *best = NULL;
    size_t index;
    json_t *store;

    if (!request_paths_resolve(&paths, arguments, request, error))
        return NULL;
    json_array_foreach (stores, index, store) {
        g_autofree char *root = root_above(store, &paths);

        if (root && (!best || strlen(root) > strlen(best_root))) {
            g_free(best_root);
            best_root = g_steal_pointer(&root);
            best = store;
        }
    }
    if (best)
        request_paths_rebase(&paths, best_root, request);
    else if (paths.plain && json_array_size(stores) == 1)
        best = json_array_get(stores, 0);
    else
        return fail_null(error, LADLE_ERROR_NOT_FOUND,
                         "no store of the service holds %s%s; write a path in one, or pick one "
                         "with --store NAME. It has: %s",
                         paths.locations[0]->filesystems[0], paths.locations[0]->path, known);
    request_set(request, "store", json_string(json_get_string(best, "name", "")));
    return best;
}

#include "cli/connection.h"

#include <string.h>
#include <unistd.h>

#include "cli/location.h"
#include "cli/text_file.h"
#include "core/small_file.h"

static char *read_from_filesystem(const Location *location, GError **error)
{
    Store *store = location_open_store(location, "/", error);
    char *text =
        store ? text_file_read_stored(store, path_below("/", location->path), error) : NULL;

    store_free(store);
    return text;
}

/* Sqoop looks for a bare path on the default filesystem; people often mean the local one. */
static char *read_password_file(const Arguments *arguments, const char *typed, GError **error)
{
    g_autoptr(json_t) settings = hadoop_settings_load(arguments, error);
    g_autoptr(Location) location = settings ? location_resolve(settings, typed, error) : NULL;
    g_autoptr(GError) problem = NULL;
    bool is_also_local = g_file_test(typed, G_FILE_TEST_EXISTS);

    if (!location)
        return NULL;
    if (location->is_local)
        return small_file_read(is_also_local ? typed : location->path, error);

    char *text = read_from_filesystem(location, &problem);
    if (!text && is_also_local && error_is(problem, LADLE_ERROR_NOT_FOUND))
        return small_file_read(typed, error);
    if (!text)
        g_propagate_error(error, g_steal_pointer(&problem));
    return text;
}

/* Leaves `password` NULL if no flag gives one. */
static bool find_password(const Arguments *arguments, char **password, GError **error)
{
    const char *path = argument(arguments, "password-file");

    if (!arguments_exclude(arguments, "password", "password-file", error) ||
        !arguments_exclude(arguments, "P", "password-file", error))
        return false;
    if (path) {
        g_autofree char *text = read_password_file(arguments, path, error);

        *password = text ? small_file_password(path, text, error) : NULL;
        return *password || fail_within(error, "--password-file: ");
    }
    *password = g_strdup(argument(arguments, "P") ? getpass("Enter password: ")
                                                  : argument(arguments, "password"));
    return true;
}

static char *url_with_parameters(const Arguments *arguments, GError **error)
{
    const char *path = argument(arguments, "connection-param-file");
    g_autoptr(json_t) parameters = path ? properties_file_read(path, error) : NULL;
    const char *name;
    json_t *value;

    if (path && !parameters)
        return NULL;

    GString *url = g_string_new(argument(arguments, "connect"));
    json_object_foreach (parameters, name, value) {
        g_string_append_c(url, strchr(url->str, '?') ? '&' : '?');
        g_string_append_uri_escaped(url, name, NULL, FALSE);
        g_string_append_c(url, '=');
        g_string_append_uri_escaped(url, json_string_value(value), NULL, FALSE);
    }
    return g_string_free(url, FALSE);
}

bool connection_add_from_flags(Resources *resources, const Arguments *arguments, bool writable,
                               GError **error)
{
    g_autofree char *url = url_with_parameters(arguments, error);
    g_autofree char *password = NULL;
    g_auto(SecuritySettings) security = {0};

    if (!url || !find_password(arguments, &password, error) ||
        !hadoop_connection_security(arguments, url, &security, error))
        return false;

    ConnectionSettings settings = {.name = "--connect",
                                   .url = url,
                                   .user = (char *)argument(arguments, "username"),
                                   .password = password,
                                   .writable = writable,
                                   .security = security};
    return resources_add_connection(resources, &settings, error);
}

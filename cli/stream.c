/* stream: defines, shows, flushes and deletes a service's streams. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/request.h"
#include "cli/service_client.h"
#include "core/small_file.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ServiceClient, service_client_free)

static const struct {
    const char *name, *method, *suffix;
} actions[] = {
    {"put", "PUT", ""},          {"list", "GET", NULL},    {"show", "GET", ""},
    {"flush", "POST", "/flush"}, {"delete", "DELETE", ""},
};

static json_t *definition_from_flags(const Arguments *arguments, GError **error)
{
    const char *path = argument(arguments, "definition");
    g_autoptr(json_t) given = request_from_flags(arguments, error);
    json_error_t cause;

    if (!given || !path)
        return g_steal_pointer(&given);

    g_autofree char *text = small_file_read(path, error);
    if (!text)
        return NULL;

    g_autoptr(json_t) definition = json_loads(text, JSON_REJECT_DUPLICATES, &cause);
    if (!json_is_object(definition))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "--definition needs a file with a JSON object: %s",
                         definition ? "it holds a list" : cause.text);
    json_object_update(definition, given);
    return g_steal_pointer(&definition);
}

static void print_list(const json_t *streams)
{
    g_autoptr(GString) out = g_string_new(NULL);
    size_t index;
    json_t *stream;

    json_array_foreach (streams, index, stream) {
        append_printable(out, json_get_string(stream, "name", ""));
        g_string_append_printf(out, "\t%" JSON_INTEGER_FORMAT " spooled\t",
                               json_get_integer(stream, "spooled_records", 0));
        append_printable(out, json_get_string(stream, "error", "ok"));
        g_string_append_c(out, '\n');
    }
    fputs(out->str, stdout);
}

bool command_stream(const Arguments *arguments, GError **error)
{
    const GPtrArray *words = arguments->operands;
    const char *action = words->len ? words->pdata[0] : "";
    size_t i = 0;

    while (i < G_N_ELEMENTS(actions) && !g_str_equal(actions[i].name, action))
        i++;
    if (i == G_N_ELEMENTS(actions) || words->len != (actions[i].suffix ? 2 : 1))
        return fail(error, LADLE_ERROR_INVALID,
                    "write stream list, or stream put, show, flush or delete and a NAME");

    bool puts = g_str_equal(action, "put");
    g_autofree char *name =
        words->len > 1 ? g_uri_escape_string(words->pdata[1], NULL, FALSE) : NULL;
    g_autofree char *route =
        g_strconcat("/streams", name ? "/" : "", name, actions[i].suffix, NULL);
    g_autoptr(json_t) parameters =
        argument(arguments, "discard") ? json_pack("{s:b}", "discard", true) : NULL;
    g_autoptr(json_t) body = puts ? definition_from_flags(arguments, error) : NULL;
    g_autoptr(ServiceClient) client = body || !puts ? service_client_new(arguments, error) : NULL;
    ServiceCall call = {actions[i].method, route, .parameters = parameters, .body = body};
    g_autoptr(json_t) reply = client ? service_call(client, &call, error) : NULL;

    if (!reply || argument(arguments, "json") || g_str_equal(action, "show"))
        return print_json(reply);
    print_list(json_object_get(reply, "streams"));
    return true;
}

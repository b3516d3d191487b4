/* The commands for whoever runs the service: token and check. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/request.h"
#include "engine/check.h"
#include "engine/config/config.h"
#include "jobs/tokens.h"

static void append_names(GString *out, const char *before, const json_t *names)
{
    size_t index;
    json_t *name;

    json_array_foreach (names, index, name) {
        g_string_append(out, index ? "," : before);
        append_printable(out, json_string_value(name));
    }
}

static bool list_tokens(const Arguments *arguments, State *state, GError **error)
{
    g_autoptr(json_t) tokens = tokens_list(state, error);
    g_autoptr(GString) out = g_string_new(NULL);
    size_t index;
    json_t *token;

    if (!tokens || argument(arguments, "json")) {
        g_autoptr(json_t) reply = json_pack("{s:O}", "tokens", tokens);
        return print_json(reply);
    }
    json_array_foreach (tokens, index, token) {
        g_string_append_printf(out, "%s\t%s", json_get_string(token, "name", ""),
                               json_get_string(token, "created_at", ""));
        append_names(out, "\t", json_object_get(token, "scopes"));
        append_names(out, "\t", json_object_get(token, "jobs"));
        append_names(out, "\t", json_object_get(token, "streams"));
        g_string_append_c(out, '\n');
    }
    fputs(out->str, stdout);
    return true;
}

static bool create_token(const Arguments *arguments, State *state, const char *name, GError **error)
{
    g_autoptr(json_t) request = request_from_flags(arguments, error);

    if (!request)
        return false;
    json_object_set_new(request, "name", json_lenient_string(name));

    g_autoptr(json_t) token = tokens_create(state, request, error);
    if (!token || argument(arguments, "json"))
        return print_json(token);
    puts(json_get_string(token, "token", ""));
    return true;
}

static State *open_service_state(const Arguments *arguments, GError **error)
{
    g_autoptr(Config) config = config_load(argument(arguments, "config"), error);

    if (!config)
        return NULL;

    const char *directory = argument(arguments, "state-dir") ?: config->state_dir;
    if (!g_file_test(directory, G_FILE_TEST_EXISTS))
        console_warn("no service has used %s yet; if yours keeps its state elsewhere, give "
                     "--state-dir or its --config",
                     directory);
    return state_open_shared(directory, error);
}

bool command_token(const Arguments *arguments, GError **error)
{
    const GPtrArray *words = arguments->operands;
    const char *action = words->len ? words->pdata[0] : "";
    bool lists = g_str_equal(action, "list");
    bool creates = g_str_equal(action, "create");

    if (!(lists || creates || g_str_equal(action, "revoke")) || words->len != (lists ? 1 : 2))
        return fail(error, LADLE_ERROR_INVALID,
                    "write token create NAME --scope SCOPE, token list, or token revoke NAME");

    g_autoptr(State) state = open_service_state(arguments, error);
    if (!state)
        return false;
    if (lists)
        return list_tokens(arguments, state, error);
    return creates ? create_token(arguments, state, words->pdata[1], error)
                   : tokens_revoke(state, words->pdata[1], error);
}

static void print_checks(const json_t *report)
{
    size_t index;
    json_t *check;

    json_array_foreach (json_object_get(report, "checks"), index, check) {
        g_autoptr(GString) detail = g_string_new(NULL);

        append_printable(detail, json_get_string(check, "detail", ""));
        printf("%-8s %s %s: %s\n", json_get_string(check, "status", ""),
               json_get_string(check, "kind", ""), json_get_string(check, "name", ""), detail->str);
    }
}

bool command_check(const Arguments *arguments, GError **error)
{
    g_autoptr(Config) config = config_load(argument(arguments, "config"), error);
    g_autoptr(Resources) resources = config ? config_resources(config, error) : NULL;

    if (!resources)
        return false;

    g_autoptr(json_t) report = check_resources(resources, NULL);
    if (argument(arguments, "json"))
        print_json(report);
    else
        print_checks(report);
    return flush_output(error) &&
           (json_get_boolean(report, "ok", false) ||
            fail(error, LADLE_ERROR_FAILED, "not every connection and store works"));
}

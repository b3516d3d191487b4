/* A service's jobs. */
#include "cli/backend_remote.h"
#include "cli/boundary.h"
#include "cli/console.h"
#include "cli/job.h"
#include "cli/request.h"
#include "cli/summary.h"

/* What PUT /jobs/{name} takes. */
static json_t *definition_from_flags(const Arguments *arguments, GError **error)
{
    g_autoptr(json_t) definition = request_from_flags(arguments, error);
    g_auto(Arguments) inner = {0};

    if (!definition || !job_parse_words(arguments, NULL, &inner, error))
        return NULL;
    json_object_set(inner.values, "server", json_object_get(arguments->values, "server"));
    json_object_set(inner.values, "config", json_object_get(arguments->values, "config"));
    json_object_update_missing(inner.properties, arguments->properties);

    g_autoptr(json_t) request = request_for_transfer(&inner, error);
    g_autoptr(Backend) backend = backend_open(&inner, request, error);
    if (!backend || !arguments_exclude(&inner, "validate", "server", error) ||
        !boundary_apply(backend, request, true, error))
        return NULL;
    json_object_set(definition, request_operation(&inner)->name, request);
    return g_steal_pointer(&definition);
}

static json_t *create(Backend *backend, const char *route, GError **error)
{
    const Arguments *arguments = backend->arguments;
    g_autoptr(json_t) existing = argument(arguments, "replace")
                                     ? NULL
                                     : remote_call(backend, (ServiceCall){.route = route}, NULL);

    if (existing)
        return fail_null(error, LADLE_ERROR_CONFLICT, "the job %s already exists; add --replace",
                         argument(arguments, "create"));

    g_autoptr(json_t) definition = definition_from_flags(arguments, error);
    return definition ? remote_call(backend, (ServiceCall){"PUT", route, .body = definition}, error)
                      : NULL;
}

static bool exec(Backend *backend, const char *route, GError **error)
{
    g_autofree char *runs = g_strconcat(route, "/runs", NULL);
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(json_t) report = NULL;

    if (backend->arguments->operands->len > 0)
        return fail(error, LADLE_ERROR_INVALID,
                    "a service runs a job as it was saved; leave out what follows --");

    bool succeeded = remote_start_and_follow(backend, runs, NULL, &report, error);
    summary_print(backend, report, g_timer_elapsed(timer, NULL));
    return succeeded;
}

bool remote_job_act(const Arguments *arguments, const char *action, GError **error)
{
    g_autoptr(json_t) nothing = json_object();
    g_autoptr(Backend) backend = backend_open(arguments, nothing, error);
    g_autofree char *route = g_strconcat("/jobs/", argument(arguments, action), NULL);
    g_autofree char *change = g_strconcat(route, "/", action, NULL);
    g_autofree char *removal =
        g_strconcat(route, argument(arguments, "keep-capture") ? "?keep_capture" : "", NULL);
    g_autoptr(json_t) reply = NULL;

    if (!backend)
        return false;
    if (g_str_equal(action, "exec"))
        return exec(backend, route, error);
    if (g_str_equal(action, "list")) {
        reply = remote_call(backend, (ServiceCall){.route = "/jobs"}, error);
        return job_print_list(arguments, json_object_get(reply, "jobs"));
    }
    if (g_str_equal(action, "create"))
        reply = create(backend, route, error);
    else if (g_str_equal(action, "show"))
        reply = remote_call(backend, (ServiceCall){.route = route}, error);
    else if (g_str_equal(action, "delete"))
        reply = remote_call(backend, (ServiceCall){"DELETE", .route = removal}, error);
    else
        reply = remote_call(backend, (ServiceCall){"POST", .route = change}, error);
    return g_str_equal(action, "show") || argument(arguments, "json") ? print_json(reply)
                                                                      : reply != NULL;
}

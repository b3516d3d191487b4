#include "handlers/captures.h"

#include "engine/sync/captures.h"
#include "jobs/job_captures.h"
#include "jobs/metrics.h"

static const Option parameters[] = {
    {"connection", .kinds = OPTION_STRING},
    {0},
};

static bool list(Request *request, Reply *reply, GError **error)
{
    const char *connection = json_get_string(request->parameters, "connection", NULL);
    g_autoptr(json_t) jobs = job_captures(request->service->state, error);
    json_t *found = jobs ? captures_list(request->service->resources, connection, error) : NULL;
    size_t index;
    json_t *capture;

    json_array_foreach (json_object_get(found, "captures"), index, capture) {
        /* The command line may have made it. The list is of use even if this cannot be kept. */
        watch_connection(request->service->state, json_get_string(capture, "connection", ""), NULL);
        json_object_set_new(capture, "jobs",
                            json_incref(json_object_get(jobs, json_get_string(capture, "name", "")))
                                ?: json_array());
    }
    return reply_json(reply, found);
}

static bool drop(Request *request, Reply *reply, GError **error)
{
    g_autoptr(json_t) jobs = job_captures(request->service->state, error);
    const char *job = json_string_value(json_array_get(json_object_get(jobs, request->subject), 0));

    if (job)
        return fail(error, LADLE_ERROR_CONFLICT,
                    "cannot drop the capture %s: the job %s uses it; delete that job instead",
                    request->subject, job);
    reply->status = 204;
    return jobs && captures_drop(request->service->resources, request->parameters, request->subject,
                                 request->cancel, error);
}

const Endpoint captures_get = {parameters, .handle = list};
const Endpoint captures_delete = {parameters, .handle = drop};

static void append_gauge(GString *out, const char *field, const char *help, const json_t *captures)
{
    g_autofree char *name = g_strconcat("ladle_capture_", field, NULL);
    size_t index;
    json_t *capture;

    metrics_append_heading(out, name, "gauge", help);
    json_array_foreach (captures, index, capture) {
        const json_t *value = json_object_get(capture, field);
        g_autoptr(GString) connection = g_string_new(json_get_string(capture, "connection", ""));

        g_string_replace(connection, "\\", "\\\\", 0);
        g_string_replace(connection, "\"", "\\\"", 0);
        g_string_replace(connection, "\n", "\\n", 0);
        g_string_append_printf(out, "%s{connection=\"%s\",capture=\"%s\"} %lld\n", name,
                               connection->str, json_get_string(capture, "name", ""),
                               json_is_true(value) ? 1 : json_integer_value(value));
    }
}

bool captures_append_metrics(GString *out, State *state, const Resources *resources, GError **error)
{
    g_autoptr(json_t) found = watched_captures(state, resources, error);
    const json_t *captures = json_object_get(found, "captures");

    append_gauge(out, "retained_bytes", "The log that the database keeps for it.", captures);
    append_gauge(out, "pending_bytes", "The log since its last confirmed position.", captures);
    append_gauge(out, "lost", "Whether the database has dropped log that it needs.", captures);
    return found != NULL;
}

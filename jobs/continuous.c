#include "jobs/continuous.h"

#include "core/log.h"
#include "engine/import/request.h"
#include "engine/sync/captures.h"
#include "jobs/saved_job.h"

#define DEFAULT_FLUSH_SECONDS 60
#define DEFAULT_FLUSH_BYTES ((int64_t)256 << 20)
/* After a failure, in place of a longer flush_seconds. */
#define RETRY_SECONDS 30
#define TICK_MS 200
/* Each measuring costs a connection to the database. */
#define MEASURE_EVERY (3 * G_TIME_SPAN_SECOND)

bool job_is_continuous(const json_t *job)
{
    return json_get_boolean(json_object_get(job, "schedule"), "continuous", false);
}

bool continuous_check(const json_t *definition, GError **error)
{
    const json_t *import = json_object_get(definition, "import");

    return !job_is_continuous(definition) ||
           (request_reads_log(import) &&
            (!json_object_get(import, "mode") || import_request_mode(import) == MODE_APPEND)) ||
           fail(error, LADLE_ERROR_INVALID,
                "a continuous job is an import with the method log and no \"mode\"; give any other "
                "\"every_seconds\"");
}

bool continuous_settle(State *state, Queue *queue, const json_t *run, GError **error)
{
    const char *name = json_get_string(run, "job", "");

    if (!g_str_equal(json_get_string(run, "error_code", ""), "not_found"))
        return true;

    g_autoptr(json_t) job = saved_job_get(state, queue, name, NULL);
    const json_t *before = json_array_get(json_object_get(job, "runs"), 1);
    /* The next run leaves out a table that was dropped during this one. */
    if (!job_is_continuous(job) ||
        !g_str_equal(json_get_string(before, "error_code", ""), "not_found"))
        return true;
    log_event(LOG_ERROR, "job %s is paused: %s", name, json_get_string(run, "error", ""));
    return saved_job_pause(state, queue, name, true, error);
}

static bool start(State *state, Queue *queue, const char *name, GError **error)
{
    g_autoptr(json_t) job = saved_job_get(state, queue, name, NULL);
    g_autoptr(json_t) labels = json_pack("{s:s}", "trigger", "schedule");

    if (!job_is_continuous(job) || json_get_boolean(job, "paused", false))
        return true;

    g_autoptr(json_t) run = saved_job_start(queue, job, labels, NULL, error);
    return run != NULL;
}

static bool is_old(const json_t *entry)
{
    int64_t limit = json_get_integer(json_object_get(entry, "schedule"), "flush_seconds",
                                     DEFAULT_FLUSH_SECONDS);
    const json_t *age = json_object_get(entry, "age");

    return !json_is_number(age) ||
           json_number_value(age) >=
               (double)(run_is(entry, "succeeded") ? limit : MIN(limit, RETRY_SECONDS));
}

static bool start_due(State *state, Queue *queue, bool measures, const Cancel *cancel,
                      GError **error)
{
    /* A change may be as old as the last run's snapshot. A failure is timed from its end. */
    g_autoptr(json_t) entries = state_read(
        state,
        "SELECT json_object('name', name, 'schedule', json_extract(definition, '$.schedule'), "
        "'state', json_extract(last_run, '$.state'), 'age', 86400 * (julianday('now') - "
        "julianday(json_extract(last_run, iif(last_run = last_success, '$.started_at', "
        "'$.finished_at')))), 'pair', json_array(json_extract(last_run, '$.request'), "
        "(SELECT json_extract(value, '$.position') FROM json_each(last_run, '$.tables') "
        "WHERE json_extract(value, '$.position.log') IS NOT NULL))) "
        "FROM jobs WHERE NOT paused AND instr(definition, '\"continuous\":true') "
        "AND json_extract(definition, '$.schedule.continuous') "
        "AND NOT EXISTS (SELECT 1 FROM ended_runs WHERE json_extract(document, '$.job') = name)",
        (Bindings){0}, error);
    g_autoptr(json_t) young = json_array();
    g_autoptr(json_t) pairs = json_array();
    size_t index;
    json_t *entry;

    json_array_foreach (entries, index, entry) {
        const char *name = json_get_string(entry, "name", "");
        json_t *pair = json_object_get(entry, "pair");

        if (queue_has_job(queue, name))
            continue;
        if (is_old(entry)) {
            if (!start(state, queue, name, error))
                return false;
        } else if (measures && run_is(entry, "succeeded") &&
                   json_is_object(json_array_get(pair, 1))) {
            json_array_append(young, entry);
            json_array_append(pairs, pair);
        }
    }
    if (json_array_size(young) == 0)
        return entries != NULL;

    g_autofree int64_t *pending = captures_measure(queue_resources(queue), pairs, cancel);
    json_array_foreach (young, index, entry)
        if (pending[index] >= json_get_integer(json_object_get(entry, "schedule"), "flush_bytes",
                                               DEFAULT_FLUSH_BYTES) &&
            !start(state, queue, json_get_string(entry, "name", ""), error))
            return false;
    return true;
}

void continuous_watch(State *state, Queue *queue, const Cancel *cancel)
{
    gint64 measured = 0;

    for (int pause = 0; cancel_sleep(cancel, pause, NULL);) {
        bool measures = g_get_monotonic_time() - measured >= MEASURE_EVERY;
        g_autoptr(GError) error = NULL;

        if (!start_due(state, queue, measures, cancel, &error))
            log_event(LOG_ERROR, "cannot start the continuous jobs: %s", error->message);
        if (measures)
            measured = g_get_monotonic_time();
        pause = error ? 25 * TICK_MS : TICK_MS;
    }
}

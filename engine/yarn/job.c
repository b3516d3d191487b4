#include "engine/yarn/job.h"

#include "core/disk.h"
#include "core/log.h"
#include "engine/yarn/access.h"
#include "engine/yarn/hadoop.h"
#include "engine/yarn/mailbox.h"
#include "engine/yarn/watchdog.h"

#define FOLLOW_MS 250
/* The mailbox is listed less often as the job gets older. */
#define MAX_COLLECT_MS 5000

typedef struct {
    int64_t rows, bytes;
    bool ended;
} Progress;

struct YarnJob {
    const YarnJobSpec *spec;
    Run *run;
    Store *store;
    Hadoop *hadoop;
    Bundle *bundle; /* until the client has copied it */
    json_t *grant;
    Mailbox *mailbox;
    Watchdog *watchdog; /* while that is open */
    Progress *progress; /* per task */
    size_t unended;
    char *trouble; /* why a mapper last gave up its attempt */
};

size_t yarn_reserve_mappers(Session *session, size_t wanted)
{
    while ((size_t)session->slots - 1 < wanted && session_try_slot(session))
        continue;
    return MIN(wanted, (size_t)session->slots - 1);
}

static bool write_job(YarnJob *job, const JobKey *key, GError **error)
{
    const YarnJobSpec *spec = job->spec;
    json_t *tasks = json_array();

    for (size_t i = 0; i < spec->task_count; i++)
        json_array_append(tasks, spec->tasks[i].work);

    g_autoptr(json_t) whole = json_pack("{s:s, s:s, s:O, s:o, s:I, s:O, s:o}", "kind", spec->kind,
                                        "run", run_id(spec->run), "shared", spec->shared, "tasks",
                                        tasks, "mappers", (json_int_t)spec->mappers, "access",
                                        job->grant, "mailbox", mailbox_describe(job->mailbox));
    g_autoptr(GBytes) sealed = seal_json(key, whole);
    return disk_replace(job->bundle->job, g_bytes_get_data(sealed, NULL), g_bytes_get_size(sealed),
                        error);
}

static bool submit(YarnJob *job, GError **error)
{
    const YarnJobSpec *spec = job->spec;
    g_autofree char *name = g_strjoin(" ", "ladle", spec->kind, run_id(spec->run), NULL);
    JobKey key;

    return (job->hadoop = hadoop_find(spec->settings, spec->store, error)) &&
           (job->bundle = bundle_new(error)) && job_key_create(job->bundle->key, &key, error) &&
           (job->grant = access_grant(spec->session, spec->store, job->bundle->directory, error)) &&
           (job->mailbox = mailbox_open(spec->store, spec->mailbox_target, run_id(spec->run), &key,
                                        spec->cancel, error)) &&
           (job->watchdog = watchdog_start(job->grant, spec->mailbox_target, error)) &&
           write_job(job, &key, error) && cancel_check(spec->cancel, error) &&
           hadoop_submit(job->hadoop, job->bundle, name, spec->mappers, error);
}

static void end_task(YarnJob *job, size_t index, const json_t *message)
{
    YarnTask *task = &job->spec->tasks[index];
    const json_t *error = json_object_get(message, "error");
    const char *column;
    json_t *count;

    job->progress[index].ended = true;
    job->unended--;
    task->result = json_incref(json_object_get(message, "result"));
    json_object_foreach (json_object_get(message, "changed_values"), column, count)
        run_table_count_changed(task->report, column, json_integer_value(count));
    if (error)
        job->spec->on_failure(
            job->spec->context, index,
            g_error_new_literal(LADLE_ERROR,
                                error_class_from_name(json_get_string(error, "class", "")),
                                json_get_string(error, "message", "")));
}

/* {"task","rows","bytes"}, with "result" and "changed_values" or with "error" at its end; or
 * {"trouble"}. */
static void take_message(YarnJob *job, const json_t *message)
{
    size_t index = json_get_integer(message, "task", -1);
    const char *trouble = json_get_string(message, "trouble", NULL);

    if (trouble) {
        log_event(LOG_WARNING, "a mapper has left its work to another attempt: %s", trouble);
        g_free(job->trouble);
        job->trouble = g_strdup(trouble);
    }
    if (index >= job->spec->task_count || job->progress[index].ended)
        return;

    Progress *known = &job->progress[index];
    Progress now = {json_get_integer(message, "rows", 0), json_get_integer(message, "bytes", 0),
                    json_object_get(message, "result") || json_object_get(message, "error")};
    if (now.ended || now.rows > known->rows) {
        run_table_advance(job->spec->tasks[index].report, now.rows - known->rows,
                          now.bytes - known->bytes);
        *known = now;
    }
    if (now.ended)
        end_task(job, index, message);
}

static bool collect(YarnJob *job, GError **error)
{
    g_autoptr(json_t) messages = mailbox_collect(job->mailbox, job->spec->cancel, error);
    size_t index;
    json_t *message;

    json_array_foreach (messages, index, message)
        take_message(job, message);
    return messages != NULL;
}

static void announce(YarnJob *job)
{
    const char *application = hadoop_application(job->hadoop);

    g_clear_pointer(&job->bundle, bundle_free);
    log_event(LOG_INFO, "YARN runs it as %s", application);
    for (size_t i = 0; i < job->spec->task_count; i++)
        run_table_set(job->spec->tasks[i].report, "application", json_string(application));
}

static bool fail_unfinished(const YarnJob *job, GError **error)
{
    const char *application = hadoop_application(job->hadoop);

    if (!application)
        return fail(error, LADLE_ERROR_FAILED, "YARN did not take the job: %s",
                    hadoop_complaint(job->hadoop));
    return fail(error, LADLE_ERROR_FAILED,
                "the job on YARN ended with %zu of %zu tasks undone: %s (see yarn logs "
                "-applicationId %s)",
                job->unended, job->spec->task_count, job->trouble ?: hadoop_complaint(job->hadoop),
                application);
}

static bool follow(YarnJob *job, GError **error)
{
    const YarnJobSpec *spec = job->spec;
    gint64 start = g_get_monotonic_time(), due = start;

    while (job->unended > 0) {
        bool running = hadoop_follow(job->hadoop, FOLLOW_MS);
        gint64 now = g_get_monotonic_time();
        g_autoptr(GError) cause = NULL;

        if (job->bundle && hadoop_application(job->hadoop))
            announce(job);
        if (spec->watch)
            spec->watch(spec->context);
        if (!cancel_check(spec->cancel, error))
            return false;
        if (running && now < due)
            continue;
        due = now + MIN((now - start) / 50, MAX_COLLECT_MS * G_TIME_SPAN_MILLISECOND);
        if (!collect(job, &cause) && !(running && error_is(cause, LADLE_ERROR_UNAVAILABLE))) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (!running && job->unended > 0)
            return fail_unfinished(job, error);
    }
    return true;
}

bool yarn_job_run(const YarnJobSpec *spec, YarnJob **started, GError **error)
{
    YarnJob *job = *started = g_new(YarnJob, 1);

    *job = (YarnJob){.spec = spec,
                     .run = spec->run,
                     .store = spec->store,
                     .progress = g_new0(Progress, spec->task_count),
                     .unended = spec->task_count};

    bool ended = job->unended == 0 || (submit(job, error) && follow(job, error));
    g_clear_pointer(&job->mailbox, mailbox_free);
    g_clear_pointer(&job->watchdog, watchdog_free);
    job->spec = NULL;
    return ended;
}

void yarn_job_free(YarnJob *job)
{
    if (!job)
        return;
    if (job->hadoop && job->unended > 0 && !hadoop_kill(job->hadoop))
        run_warn(job->run, "%s may still be on YARN, where it will find nothing to do",
                 hadoop_application(job->hadoop) ?: "the job");
    hadoop_free(job->hadoop);
    bundle_free(job->bundle);
    access_revoke(job->store, job->grant);
    json_decref(job->grant);
    g_free(job->progress);
    g_free(job->trouble);
    g_free(job);
}

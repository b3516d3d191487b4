#include "jobs/scheduler.h"

#include "core/log.h"
#include "core/threads.h"
#include "jobs/continuous.h"
#include "jobs/saved_job.h"
#include "jobs/schedule.h"
#include "jobs/webhook.h"

#define TICK_MS 100
#define PAUSE_AFTER_ERROR_MS 5000
#define DEFAULT_RETRY_SECONDS 30
#define LONGEST_BACKOFF_SECONDS 3600

struct Scheduler {
    State *state;
    Queue *queue;
    GPtrArray *webhooks; /* of Webhook */
    Cancel stopping;
    pthread_t thread, continuous;
};

static char *number_text(int64_t number)
{
    return g_strdup_printf("%" G_GINT64_FORMAT, number);
}

static int64_t seconds_now(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

/* Sets `job` to NULL if it has been deleted meanwhile. */
static bool find_job(Scheduler *self, const char *name, json_t **job, GError **error)
{
    g_autoptr(GError) cause = NULL;

    *job = saved_job_get(self->state, self->queue, name, &cause);
    return *job || error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
}

/* The occasion is the run's Idempotency-Key: after a crash between starting a run and noting that,
 * the same occasion finds the run again, or conflicts with it if the job has changed. */
static bool start(Scheduler *self, const json_t *job, const char *trigger, json_int_t retry,
                  const char *occasion, GError **error)
{
    g_autoptr(json_t) labels =
        json_pack("{s:s, s:o*}", "trigger", trigger, "retry", retry ? json_integer(retry) : NULL);
    g_autofree char *key = g_strconcat(trigger, "\u00a7", occasion, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) run = saved_job_start(self->queue, job, labels, key, &cause);

    return run || error_forgive(&cause, LADLE_ERROR_CONFLICT, error);
}

static bool start_followers(Scheduler *self, const json_t *run, GError **error)
{
    g_autoptr(json_t) names =
        state_read(self->state,
                   "SELECT DISTINCT json_quote(name) FROM jobs, json_each(definition, '$.after') "
                   "WHERE value = ? AND NOT paused",
                   BIND(json_get_string(run, "job", NULL)), error);
    size_t index;
    json_t *name;

    json_array_foreach (names, index, name) {
        g_autoptr(json_t) job = NULL;

        if (!find_job(self, json_string_value(name), &job, error) ||
            (job && !start(self, job, "after", 0, json_get_string(run, "id", ""), error)))
            return false;
    }
    return names != NULL;
}

static bool plan_retry(Scheduler *self, const json_t *run, GError **error)
{
    const char *name = json_get_string(run, "job", NULL);
    json_int_t retries_made = json_get_integer(run, "retry", 0);
    g_autoptr(json_t) job = NULL;

    if (!find_job(self, name, &job, error))
        return false;
    if (retries_made >= json_get_integer(job, "retries", 0))
        return true;

    int64_t first = json_get_integer(job, "retry_seconds", DEFAULT_RETRY_SECONDS);
    int64_t wait = MIN(first << retries_made, MAX(first, LONGEST_BACKOFF_SECONDS));
    g_autofree char *due = number_text(seconds_now() + 1 + wait);
    return state_write(self->state,
                       "UPDATE jobs SET retry_at = ? WHERE name = ? AND NOT paused AND "
                       "json_extract(last_run, '$.id') = ?",
                       BIND(due, name, json_get_string(run, "id", "")), error);
}

static bool settle_run(Scheduler *self, const json_t *run, GError **error)
{
    for (guint i = 0; i < self->webhooks->len; i++)
        if (!webhook_offer(self->webhooks->pdata[i], run, error))
            return false;
    if (!json_get_string(run, "job", NULL))
        return true;
    if (run_is(run, "succeeded"))
        return start_followers(self, run, error);
    return !run_is(run, "failed") || (continuous_settle(self->state, self->queue, run, error) &&
                                      (!run_may_be_repeated(run) || plan_retry(self, run, error)));
}

static bool settle_ended_runs(Scheduler *self, GError **error)
{
    g_autoptr(json_t) entries =
        state_read(self->state,
                   "SELECT json_object('number', number, 'run', json(document)) FROM ended_runs "
                   "ORDER BY number LIMIT 200",
                   (Bindings){0}, error);
    size_t index;
    json_t *entry = NULL;

    if (json_array_size(entries) == 0)
        return entries != NULL;
    json_array_foreach (entries, index, entry)
        if (!settle_run(self, json_object_get(entry, "run"), error))
            return false;

    g_autofree char *last = number_text(json_get_integer(entry, "number", 0));
    return state_write(self->state, "DELETE FROM ended_runs WHERE number <= ?", BIND(last), error);
}

/* However many moments have been missed, it runs once. */
static bool start_scheduled(Scheduler *self, const json_t *job, int64_t due, GError **error)
{
    const char *name = json_get_string(job, "name", "");
    const json_t *schedule = json_object_get(job, "schedule");
    g_autoptr(GError) problem = NULL;
    int64_t next =
        json_is_object(schedule) ? schedule_next(schedule, due, seconds_now(), &problem) : -1;
    g_autofree char *due_text = number_text(due);
    g_autofree char *next_text = next < 0 ? NULL : number_text(next);

    if (problem)
        log_event(LOG_ERROR, "job %s is no longer scheduled: %s", name, problem->message);
    return start(self, job, "schedule", 0, due_text, error) &&
           state_write(self->state,
                       "UPDATE jobs SET next_run_at = ? WHERE name = ? AND next_run_at = ?",
                       BIND(next_text, name, due_text), error);
}

/* A run that has come meanwhile takes the retry's place. */
static bool start_retry(Scheduler *self, const json_t *job, int64_t due, GError **error)
{
    const json_t *failed = json_object_get(job, "last_run");
    bool wanted = json_get_string(job, "retry_at", NULL) &&
                  !queue_has_job(self->queue, json_get_string(job, "name", ""));
    g_autofree char *due_text = number_text(due);

    return (!wanted || start(self, job, "retry", json_get_integer(failed, "retry", 0) + 1,
                             json_get_string(failed, "id", ""), error)) &&
           state_write(self->state,
                       "UPDATE jobs SET retry_at = NULL WHERE name = ? AND retry_at = ?",
                       BIND(json_get_string(job, "name", ""), due_text), error);
}

static bool start_due_jobs(Scheduler *self, GError **error)
{
    g_autofree char *now = number_text(seconds_now());
    g_autoptr(json_t) entries = state_read(
        self->state,
        "SELECT json_object('name', name, 'due', next_run_at) FROM jobs WHERE next_run_at <= ?1 "
        "UNION ALL SELECT json_object('name', name, 'due', retry_at, 'retry', 1) FROM jobs "
        "WHERE retry_at <= ?1",
        BIND(now), error);
    size_t index;
    json_t *entry;

    json_array_foreach (entries, index, entry) {
        g_autoptr(json_t) job = NULL;
        int64_t due = json_get_integer(entry, "due", 0);

        if (!find_job(self, json_get_string(entry, "name", ""), &job, error))
            return false;
        if (!job || json_get_boolean(job, "paused", false))
            continue;
        if (json_object_get(entry, "retry") ? !start_retry(self, job, due, error)
                                            : !start_scheduled(self, job, due, error))
            return false;
    }
    return entries != NULL;
}

static void *scheduler_main(void *argument)
{
    Scheduler *self = argument;

    for (int pause = 0; cancel_sleep(&self->stopping, pause, NULL);) {
        g_autoptr(GError) error = NULL;

        if (!settle_ended_runs(self, &error) || !start_due_jobs(self, &error))
            log_event(LOG_ERROR, "cannot start the jobs that are due: %s", error->message);
        pause = error ? PAUSE_AFTER_ERROR_MS : TICK_MS;
    }
    return NULL;
}

/* On a thread of its own, since it waits for databases. */
static void *continuous_main(void *argument)
{
    Scheduler *self = argument;

    continuous_watch(self->state, self->queue, &self->stopping);
    return NULL;
}

Scheduler *scheduler_start(State *state, Queue *queue, const GPtrArray *webhooks)
{
    Scheduler *self = g_new0(Scheduler, 1);

    self->state = state;
    self->queue = queue;
    self->webhooks = g_ptr_array_new_with_free_func((GDestroyNotify)webhook_free);
    for (guint i = 0; i < webhooks->len; i++)
        g_ptr_array_add(self->webhooks, webhook_start(state, webhooks->pdata[i], &self->stopping));
    self->thread = thread_start(scheduler_main, self);
    self->continuous = thread_start(continuous_main, self);
    return self;
}

void scheduler_free(Scheduler *self)
{
    if (!self)
        return;
    cancel_request(&self->stopping);
    pthread_join(self->thread, NULL);
    pthread_join(self->continuous, NULL);
    g_ptr_array_unref(self->webhooks);
    g_free(self);
}

#include "jobs/saved_job.h"

#include "core/log.h"
#include "core/threads.h"
#include "engine/export/request.h"
#include "engine/import/request.h"
#include "engine/query.h"
#include "jobs/continuous.h"
#include "jobs/job_captures.h"
#include "jobs/schedule.h"

#define MAX_NAME_LENGTH 100
#define SHOWN_RUNS 10

#define SELECT_JOBS                                                                                \
    "SELECT json_set(json_patch(json_object('name', name), definition), "                          \
    "'$.paused', json(iif(paused, 'true', 'false')), "                                             \
    "'$.created_at', created_at, '$.updated_at', updated_at, "                                     \
    "'$.next_run_at', strftime('%Y-%m-%dT%H:%M:%fZ', next_run_at, 'unixepoch'), "                  \
    "'$.retry_at', strftime('%Y-%m-%dT%H:%M:%fZ', retry_at, 'unixepoch'), "                        \
    "'$.last_run', json(last_run), '$.last_success', json(last_success)) FROM jobs "

const Option job_options[] = {
    {"import", OPTION_OBJECT, .help = "The import to run", .fields = import_options},
    {"export", OPTION_OBJECT, .help = "The export to run", .fields = export_options},
    {"query", OPTION_OBJECT, .help = "The SQL to run, with no timeout unless it has one",
     .fields = query_options},
    {"schedule", OPTION_STRING | OPTION_OBJECT,
     .help = "When it runs by itself: a cron expression in UTC, or an object",
     .fields = schedule_options},
    {"after", OPTION_STRING | OPTION_LIST, .help = "It runs whenever one of these jobs succeeds"},
    {"retries", OPTION_INTEGER, .help = "How often a failed run is tried again (0)", .maximum = 20},
    {"retry_seconds", OPTION_INTEGER,
     .help = "The wait before the first retry, which doubles for each of the others (30)",
     .minimum = 1, .maximum = 86400},
    {"paused", OPTION_BOOLEAN, .help = "It runs only when asked to (as it was, or false)"},
    {0},
};

/* Held over a change and the checks that it rests on. */
static pthread_mutex_t changing = PTHREAD_MUTEX_INITIALIZER;

bool job_name_check(const char *name, GError **error)
{
    size_t size = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.");

    return (size > 0 && size <= MAX_NAME_LENGTH && !name[size] && !strchr(".-", name[0])) ||
           fail(error, LADLE_ERROR_INVALID,
                "a job's name is up to %d letters, digits, _, - and ., and starts with neither of "
                "the last two",
                MAX_NAME_LENGTH);
}

const Operation *saved_job_operation(const json_t *job)
{
    if (json_object_get(job, "query"))
        return &query_operation;
    return json_object_get(job, "export") ? &export_operation : &import_operation;
}

static json_t *request_of(const json_t *job)
{
    return json_object_get(job, saved_job_operation(job)->name);
}

/* From each table's name to its position, if the last success was of the job as it is now. */
static json_t *position_of(const json_t *job)
{
    const json_t *run = json_object_get(job, "last_success");
    const json_t *request = request_of(job);
    g_autoptr(json_t) positions = run_positions(run);

    return json_object_size(positions) && json_equal(request, json_object_get(run, "request"))
               ? g_steal_pointer(&positions)
               : json_null();
}

RunFilter saved_job_history(const json_t *job)
{
    /* An earlier job may have had its name. */
    return (RunFilter){.job = json_get_string(job, "name", NULL),
                       .since = json_get_string(job, "created_at", NULL)};
}

static bool complete(Queue *queue, json_t *job, GError **error)
{
    const json_t *success = json_object_get(job, "last_success");
    RunFilter filter = saved_job_history(job);

    filter.limit = SHOWN_RUNS;

    json_t *runs = queue_list(queue, &filter, error);
    if (runs)
        json_object_update_missing_new(job, json_pack("{s:n, s:[], s:s?, s:o, s:o}", "schedule",
                                                      "after", "last_success_at",
                                                      json_get_string(success, "finished_at", NULL),
                                                      "position", position_of(job), "runs", runs));
    return runs != NULL;
}

static json_t *describe(State *state, Queue *queue, const char *name, GError **error)
{
    g_autoptr(json_t) jobs =
        name ? state_read(state, SELECT_JOBS "WHERE name = ?", BIND(name), error)
             : state_read(state, SELECT_JOBS "ORDER BY name", (Bindings){0}, error);
    size_t index;
    json_t *job;

    json_array_foreach (jobs, index, job)
        if (!complete(queue, job, error))
            return NULL;
    return g_steal_pointer(&jobs);
}

json_t *saved_job_list(State *state, Queue *queue, GError **error)
{
    return describe(state, queue, NULL, error);
}

json_t *saved_job_get(State *state, Queue *queue, const char *name, GError **error)
{
    g_autoptr(json_t) found = describe(state, queue, name, error);

    if (found && json_array_size(found) == 0)
        return fail_null(error, LADLE_ERROR_NOT_FOUND,
                         "there is no job \"%.100s\"; GET /jobs lists them", name);
    return json_incref(json_array_get(found, 0));
}

static bool check_after(State *state, const char *name, const json_t *after, GError **error)
{
    g_autofree char *list = json_dumps(after, JSON_COMPACT);
    g_autoptr(json_t) faults = state_read(
        state,
        "WITH RECURSIVE earlier (name) AS (SELECT value FROM json_each(?2) UNION "
        "SELECT value FROM earlier JOIN jobs USING (name), json_each(definition, '$.after')) "
        "SELECT json_quote(name) FROM earlier "
        "WHERE name = ?1 OR name NOT IN (SELECT name FROM jobs)",
        BIND(name, list), error);
    const char *fault = json_string_value(json_array_get(faults, 0));

    if (!fault)
        return faults != NULL;
    if (g_str_equal(fault, name))
        return fail(error, LADLE_ERROR_INVALID,
                    "\"after\" would make the job %s run after itself, without end", name);
    return fail(error, LADLE_ERROR_INVALID,
                "\"after\" names \"%.100s\", which is no job; save that one first", fault);
}

/* Its second run would fail, with nobody there to see it. Tables may have modes of their own. */
static bool check_repeats(const json_t *definition, GError **error)
{
    const json_t *import = json_object_get(definition, "import");
    bool unattended =
        json_object_get(definition, "schedule") || json_object_get(definition, "after");
    size_t index;
    json_t *table;

    json_array_foreach (json_object_get(import, "tables"), index, table)
        if (json_is_object(table))
            return true;
    return !import || !unattended || json_object_get(import, "mode") ||
           json_object_get(import, "incremental") || json_object_get(import, "hbase") ||
           fail(error, LADLE_ERROR_INVALID,
                "the job would fail from its second run on, since its directory then exists; give "
                "the import \"incremental\", or the \"mode\" replace or append");
}

static bool check_definition(const Resources *resources, json_t *definition, GError **error)
{
    static const char *const shown_only[] = {
        "name",     "created_at",   "updated_at",      "next_run_at", "retry_at",
        "last_run", "last_success", "last_success_at", "position",    "runs"};
    json_t *after = json_object_get(definition, "after");

    for (size_t i = 0; i < G_N_ELEMENTS(shown_only); i++)
        json_object_del(definition, shown_only[i]);
    if (json_is_array(after) && json_array_size(after) == 0)
        json_object_del(definition, "after");
    if (!options_check(job_options, definition, error))
        return false;
    if (!json_object_get(definition, "import") + !json_object_get(definition, "export") +
            !json_object_get(definition, "query") !=
        2)
        return fail(error, LADLE_ERROR_INVALID,
                    "a job needs one of \"import\", \"export\" and \"query\"");

    json_t *schedule = json_object_get(definition, "schedule");
    if (json_is_string(schedule))
        json_object_set_new(definition, "schedule", json_pack("{s:O}", "cron", schedule));
    after = json_object_get(definition, "after");
    if (json_is_string(after))
        json_object_set_new(definition, "after", json_pack("[O]", after));
    return saved_job_operation(definition)->check(resources, request_of(definition), error) &&
           continuous_check(definition, error) && check_repeats(definition, error);
}

/* Sets `due` to the text of the next moment, or leaves it NULL for a job without a schedule. */
static bool first_due(const json_t *definition, char **due, GError **error)
{
    const json_t *schedule = json_object_get(definition, "schedule");
    int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    int64_t next = json_is_object(schedule) ? schedule_next(schedule, now, now, error) : 0;

    if (next > 0)
        *due = g_strdup_printf("%" G_GINT64_FORMAT, next);
    return next >= 0;
}

bool saved_job_put(State *state, const Resources *resources, const char *name, json_t *definition,
                   bool *created, GError **error)
{
    g_autofree char *due = NULL;

    if (!job_name_check(name, error) || !check_definition(resources, definition, error) ||
        !first_due(definition, &due, error))
        return false;

    LOCK(&changing);
    const json_t *after = json_object_get(definition, "after");
    g_autoptr(json_t) rows = state_read(state,
                                        "SELECT json_object('count', (SELECT count(*) FROM jobs), "
                                        "'paused', (SELECT paused FROM jobs WHERE name = ?))",
                                        BIND(name), error);
    const json_t *before = json_array_get(rows, 0);
    if (!rows || (after && !check_after(state, name, after, error)) ||
        !job_keeps_captures(state, name, definition, error))
        return false;
    *created = json_is_null(json_object_get(before, "paused"));
    if (*created && json_get_integer(before, "count", 0) >= MAX_JOBS)
        return fail(error, LADLE_ERROR_TOO_LARGE, "there are %d jobs already; delete some",
                    MAX_JOBS);

    bool paused = json_get_boolean(definition, "paused", json_get_integer(before, "paused", 0));
    json_object_del(definition, "paused");

    /* Saving a job again does not put off its next run. */
    g_autofree char *text = json_dumps(definition, JSON_COMPACT);
    g_autofree char *now = timestamp_now();
    return state_write(
        state,
        "INSERT INTO jobs (name, definition, paused, created_at, updated_at, next_run_at) "
        "VALUES (?1, ?2, ?3, ?4, ?4, ?5) ON CONFLICT (name) DO UPDATE SET definition = ?2, "
        "paused = ?3, updated_at = ?4, "
        "retry_at = iif(definition = ?2 AND NOT excluded.paused, retry_at, NULL), "
        "next_run_at = iif(?5 IS NOT NULL AND json_extract(definition, '$.schedule') = "
        "json_extract(?2, '$.schedule'), coalesce(next_run_at, ?5), ?5)",
        BIND(name, text, paused ? "1" : "0", now, paused ? NULL : due), error);
}

bool saved_job_pause(State *state, Queue *queue, const char *name, bool paused, GError **error)
{
    LOCK(&changing);
    g_autoptr(json_t) job = saved_job_get(state, queue, name, error);
    g_autofree char *due = NULL;

    return job && (paused || first_due(job, &due, error)) &&
           state_write(state,
                       "UPDATE jobs SET paused = ?2, next_run_at = ?3, retry_at = NULL "
                       "WHERE name = ?1 AND paused != ?2",
                       BIND(name, paused ? "1" : "0", due), error);
}

bool saved_job_delete(State *state, Queue *queue, const char *name, bool keep_captures,
                      GError **error)
{
    LOCK(&changing);
    g_autoptr(json_t) job = saved_job_get(state, queue, name, error);
    g_autoptr(json_t) followers =
        job ? state_read(state,
                         "SELECT json_quote(name) FROM jobs, json_each(definition, '$.after') "
                         "WHERE value = ?",
                         BIND(name), error)
            : NULL;

    if (!followers)
        return false;
    if (json_array_size(followers) > 0)
        return fail(error, LADLE_ERROR_CONFLICT,
                    "cannot delete the job %s: %s runs after it; change that one first", name,
                    json_string_value(json_array_get(followers, 0)));
    if (queue_has_job(queue, name))
        return fail(error, LADLE_ERROR_CONFLICT,
                    "cannot delete the job %s: a run of it has not ended; %scancel that, or wait",
                    name, job_is_continuous(job) ? "pause the job, and then " : "");
    return (keep_captures || job_drop_captures(state, queue, job, error)) &&
           state_write(state, "DELETE FROM jobs WHERE name = ?", BIND(name), error);
}

json_t *saved_job_start(Queue *queue, const json_t *job, json_t *labels, const char *key,
                        GError **error)
{
    const json_t *request = request_of(job);
    const char *name = json_get_string(job, "name", "");
    /* Keys are apart from those of other jobs, and from those of plain runs, which are ASCII. */
    g_autofree char *own_key = key ? g_strconcat(name, "\u00a7", key, NULL) : NULL;

    json_object_set_new(labels, "job", json_string(name));
    return queue_submit(
        queue, &(Submission){saved_job_operation(job), request, own_key, .labels = labels}, error);
}

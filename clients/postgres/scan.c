#include "clients/postgres/scan.h"

#include "clients/postgres/copy_reader.h"
#include "clients/postgres/direct.h"
#include "clients/postgres/queue.h"
#include "clients/postgres/split.h"
#include "clients/relational/pool.h"

/* How many selections are described in the same round trips. */
#define BATCH_SELECTIONS 256

typedef struct {
    Snapshot snapshot;
    PgSession *coordinator;
    GPtrArray *selections;
    SessionPool *workers;
    char *begin;           /* starts the transaction of each worker, and imports the snapshot */
    char *settings;        /* of those transactions */
    gint64 stalling_since; /* when another session was first seen waiting for our locks, or 0 */
} PgSnapshot;

typedef enum {
    ATTEMPT_DONE,
    ATTEMPT_AGAIN,
    ATTEMPT_FAILED
} Attempt;

static void forget_selection(void *item)
{
    Selection *selection = item;

    pg_selection_clear(selection);
    g_clear_error(&selection->error);
}

static void explain(GError *error)
{
    const char *fix = NULL;

    if (error_is(error, LADLE_ERROR_CONFLICT))
        fix = "Another session keeps it locked; run it again when that one has ended";
    else if (error_is(error, LADLE_ERROR_DENIED) && strstr(error->message, "row-level security"))
        fix = "Use a role with BYPASSRLS, or set \"row_security\": true to accept only the rows "
              "that this role may see";
    if (fix) {
        g_autofree char *message = error->message;
        error->message =
            g_strconcat(message, g_str_has_suffix(message, ".") ? " " : ". ", fix, NULL);
    }
}

/* Describes them together, and halves a batch that fails until the error is one selection's.
 * Rather than wait for one table while holding others, it lets go of all and starts again. */
static Attempt lock_batch(PgSession *pg, Selection *const *batch, size_t count, bool patient,
                          GError **error)
{
    g_autoptr(GError) cause = NULL;

    for (size_t i = 0; i < count; i++)
        forget_selection(batch[i]);
    pg_queue_query(pg, "SAVEPOINT batch", NULL, NULL);
    if (pg_selections_describe(pg, batch, count, &cause)) {
        pg_queue_query(pg, "RELEASE batch", NULL, NULL);
        return ATTEMPT_DONE;
    }
    if (error_is(cause, LADLE_ERROR_UNAVAILABLE) || error_is(cause, LADLE_ERROR_CANCELLED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return ATTEMPT_FAILED;
    }
    if (patient && error_is(cause, LADLE_ERROR_CONFLICT))
        return ATTEMPT_AGAIN;
    if (!pg_script(pg, "ROLLBACK TO batch; RELEASE batch", error))
        return ATTEMPT_FAILED;
    if (count == 1) {
        explain(cause);
        batch[0]->error = g_steal_pointer(&cause);
        return ATTEMPT_DONE;
    }

    size_t half = count / 2;
    Attempt attempt = lock_batch(pg, batch, half, patient, error);
    return attempt == ATTEMPT_DONE ? lock_batch(pg, batch + half, count - half, patient, error)
                                   : attempt;
}

/* READ COMMITTED, so that the exported snapshot is taken after the locks. */
static Attempt fix_moment(PgSnapshot *self, const char *settings, bool patient, GError **error)
{
    PgSession *pg = self->coordinator;
    Selection *const *selections = (Selection **)self->selections->pdata;
    size_t count = self->selections->len;
    bool unchanged;

    pg_queue_query(pg, "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY", NULL, NULL);
    /* Shorter than the usual deadlock_timeout, so that we give way before the server picks one. */
    pg_queue_query(pg, "SET LOCAL lock_timeout = '400ms'", NULL, NULL);
    if (*settings)
        pg_queue_query(pg, settings, NULL, NULL);
    for (size_t first = 0; first < count; first += BATCH_SELECTIONS) {
        Attempt attempt = lock_batch(pg, selections + first, MIN(count - first, BATCH_SELECTIONS),
                                     patient, error);

        if (attempt != ATTEMPT_DONE)
            return attempt;
    }
    json_decref(self->snapshot.description);
    self->snapshot.description = pg_query_json(pg, "snapshot", NULL, error);
    /* Attaching a partition does not wait for our locks. */
    if (!self->snapshot.description ||
        !pg_direct_prove(pg, self->snapshot.description, self->selections, error) ||
        !pg_selections_are_unchanged(pg, selections, count, &unchanged, error))
        return ATTEMPT_FAILED;
    return unchanged ? ATTEMPT_DONE : ATTEMPT_AGAIN;
}

static void snapshot_close(Snapshot *snapshot)
{
    PgSnapshot *self = (PgSnapshot *)snapshot;

    pool_free(self->workers);
    g_free(self->begin);
    g_free(self->settings);
    g_ptr_array_unref(self->selections);
    json_decref(snapshot->description);
    g_free(self);
}

static bool join(Session *session, void *begin, GError **error)
{
    return pg_script(pg_session(session), begin, error);
}

static void open_workers(PgSnapshot *self, const char *settings)
{
    GString *begin = g_string_new("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "
                                  "SET TRANSACTION SNAPSHOT");

    pg_append_literal(begin, json_get_string(self->snapshot.description, "id", ""));
    g_string_append_printf(begin, ";%s", settings);
    self->begin = g_string_free(begin, FALSE);
    self->settings = g_strdup(settings);
    self->workers =
        pool_new(&self->coordinator->session, PQdb(self->coordinator->link), join, self->begin);
}

static Snapshot *snapshot_open(Session *session, Selection *const *selections, size_t count,
                               bool row_security, GError **error)
{
    PgSnapshot *self = g_new0(PgSnapshot, 1);
    const char *settings = row_security ? "SET LOCAL row_security = on;" : "";
    gint64 deadline =
        g_get_monotonic_time() + G_TIME_SPAN_SECOND * session_patience_seconds(session);
    Attempt attempt;

    self->snapshot.joinable = true;
    self->coordinator = pg_session(session);
    self->selections = g_ptr_array_new_with_free_func(forget_selection);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(self->selections, selections[i]);
    do
        attempt = fix_moment(self, settings, g_get_monotonic_time() < deadline, error);
    while (attempt == ATTEMPT_AGAIN && pg_script(self->coordinator, "ROLLBACK", error));
    if (attempt != ATTEMPT_DONE) {
        snapshot_close(&self->snapshot);
        return NULL;
    }
    open_workers(self, settings);
    return &self->snapshot;
}

json_t *pg_share(const Snapshot *snapshot, const Selection *selection)
{
    const PgSelection *state = selection->driver_state;

    return json_pack("{s:O, s:s, s:O*}", "description", snapshot->description, "settings",
                     ((const PgSnapshot *)snapshot)->settings, "layout", state->layout);
}

/* The session is its first worker. The locks that protect the moment are the coordinator's. */
Snapshot *pg_join(Session *session, Selection *selection, const json_t *shared, GError **error)
{
    PgSnapshot *self = g_new0(PgSnapshot, 1);

    self->snapshot.joinable = true;
    self->snapshot.description = json_incref(json_object_get(shared, "description"));
    self->coordinator = pg_session(session);
    self->selections = g_ptr_array_new_with_free_func(forget_selection);
    g_ptr_array_add(self->selections, selection);
    open_workers(self, json_get_string(shared, "settings", ""));
    pool_lend(self->workers);
    if ((join(session, self->begin, error) || fail_within(error, "cannot join the snapshot: ")) &&
        pg_selection_describe(self->coordinator, selection, json_object_get(shared, "layout"),
                              error))
        return &self->snapshot;
    snapshot_close(&self->snapshot);
    return NULL;
}

SessionPool *pg_snapshot_workers(Snapshot *snapshot)
{
    return ((PgSnapshot *)snapshot)->workers;
}

static json_t *snapshot_split(Snapshot *snapshot, const Selection *selection, size_t count,
                              const Cancel *cancel, GError **error)
{
    SessionPool *workers = ((PgSnapshot *)snapshot)->workers;
    PgSession *pg = NULL;

    if (pg_split_needs_query(selection, count) &&
        !(pg = pg_session(pool_take(workers, cancel, error))))
        return NULL;

    json_t *ranges = pg_split(pg, selection, count, error);
    if (pg)
        pool_give_back(workers, &pg->session, ranges != NULL);
    return ranges;
}

static BatchReader *snapshot_read(Snapshot *snapshot, const Selection *selection,
                                  const json_t *range, const Cancel *cancel, GError **error)
{
    SessionPool *workers = ((PgSnapshot *)snapshot)->workers;
    PgSession *pg = pg_session(pool_take(workers, cancel, error));

    return pg ? pg_copy_reader_new(pg, selection, range, snapshot->description, workers, error)
              : NULL;
}

/* A statement that waits for our locks makes the application's reads queue up behind it, and our
 * own workers too, in a deadlock that the server cannot see. */
static bool snapshot_watch(Snapshot *snapshot, GError **error)
{
    PgSnapshot *self = (PgSnapshot *)snapshot;
    int yield_seconds = self->coordinator->session.database->settings.yield_seconds;
    g_autoptr(json_t) waiter = pg_query_json(self->coordinator, "waiter", NULL, error);
    gint64 now = g_get_monotonic_time();

    if (!waiter)
        return fail_within(error, "the snapshot ended early: ");
    self->stalling_since = json_is_null(waiter) ? 0 : self->stalling_since ?: now;
    if (!self->stalling_since || now - self->stalling_since < yield_seconds * G_TIME_SPAN_SECOND)
        return true;
    return fail(error, LADLE_ERROR_CONFLICT,
                "gave way to process %lld, which had waited %d s to lock %s and was holding up "
                "other sessions. Run it again, or raise the connection's yield_seconds",
                json_get_integer(waiter, "pid", 0), yield_seconds,
                json_get_string(waiter, "table", "a table"));
}

json_t *pg_explain(const Snapshot *snapshot, const Selection *selection)
{
    const char *obstacle = pg_direct_obstacle(snapshot->description, selection);

    return json_pack("{s:s, s:s*}", "path", obstacle ? "copy" : "direct", "path_reason", obstacle);
}

const ScanOps pg_scan_ops = {snapshot_open, snapshot_split, snapshot_read, snapshot_watch,
                             snapshot_close};

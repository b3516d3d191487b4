#include "engine/export/workers.h"

#include <sys/resource.h>

#include "core/crew.h"
#include "core/threads.h"

#define MOST_DECODERS 4
#define DECODER_NICENESS 10
#define MOST_CONNECTIONS 8
/* Just under a power of two, which is how buffers grow. */
#define PARCEL_BYTES (4000 * 1000)
#define SMALLEST_PARCEL_BYTES (500 * 1000)

typedef struct {
    Export *export;
    DeliverySpec spec;
    Ledger *ledger;
    Cancel *stop;

    /* Of an atomic export. */
    Delivery *whole;
    json_t *counts;
    gint64 watched_at, stalling_since;

    pthread_mutex_t mutex; /* guards the error */
    GError *error;
} Work;

bool export_is_atomic(const Export *export)
{
    return json_get_boolean(export->request, "atomic", true) || export->mode != LOAD_INSERT ||
           (export->table && export->table->refers_to_itself);
}

size_t export_worker_count(const Export *export)
{
    const Dataset *dataset = export->dataset;
    int64_t parts = (int64_t)dataset->file_count + dataset->bytes / DEFAULT_SPLIT_BYTES;
    int64_t usual = CLAMP(g_get_num_processors(), 2,
                          export_is_atomic(export) ? MOST_DECODERS : MOST_CONNECTIONS);

    return (size_t)CLAMP(parts, 1, json_get_integer(export->request, "parallelism", usual));
}

/* Keeps the first error, unless it only follows from a later one, and stops the others. */
static void work_fail(Work *work, GError *error)
{
    LOCK(&work->mutex);

    if (work->error &&
        (!error_is(work->error, LADLE_ERROR_CANCELLED) || error_is(error, LADLE_ERROR_CANCELLED))) {
        g_error_free(error);
        return;
    }
    g_clear_error(&work->error);
    work->error = error;
    cancel_request(work->stop);
}

static bool decode_splits(Work *work, GError **error)
{
    for (;;) {
        g_autoptr(DataFile) file = NULL;
        size_t split;

        if (!dataset_next_split(work->export->dataset, &file, &split, error))
            return false;
        if (!file)
            return true;
        if (!delivery_add_split(work->whole, file, split, error) ||
            !dataset_end_split(work->export->dataset, file, error))
            return false;
    }
}

static bool commit_split(Work *work, Session *session, DataFile *file, size_t split, GError **error)
{
    const Export *export = work->export;
    Delivery *delivery = NULL;
    g_autoptr(json_t) counts = NULL;
    bool committed =
        export->ops->begin(session, error) && export_check_table(export, session, error) &&
        (delivery = delivery_open(&work->spec, session, error)) &&
        delivery_add_split(delivery, file, split, error) &&
        dataset_check_file(export->dataset, file->index, error) &&
        (counts = delivery_finish(delivery, error)) &&
        ledger_commit(work->ledger, session, part_number(file->index, split), counts, error);

    delivery_close(delivery, committed);
    return committed;
}

static bool commit_splits(Work *work, Session *session, GError **error)
{
    for (;;) {
        g_autoptr(DataFile) file = NULL;
        size_t split;

        if (!ledger_next_part(work->ledger, &file, &split, error))
            return false;
        if (!file)
            return true;
        if (!commit_split(work, session, file, split, error))
            return false;
    }
}

static void decode_job(void *context, size_t job)
{
    GError *error = NULL;

    /* On Linux this is the thread's own priority. Decoders have time to spare, and must not keep
     * the sender or a server on this host from a core. */
    setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), DECODER_NICENESS));
    if (!decode_splits(context, &error))
        work_fail(context, error);
}

static void adopt_job(void *context, size_t job)
{
    Work *work = context;
    GError *error = NULL;

    if (!delivery_adopt(work->whole, &error))
        work_fail(work, error);
}

static void finish_job(void *context, size_t job)
{
    Work *work = context;
    GError *error = NULL;

    if (!(work->counts = delivery_finish(work->whole, &error)))
        work_fail(work, error);
}

static void commit_job(void *context, size_t job)
{
    Work *work = context;
    GError *error = NULL;
    /* Where the server has no connection to spare, the others do the work. */
    Session *extra = job > 0 ? export_connect(work->export, work->stop, NULL) : NULL;

    if ((job == 0 || extra) && !commit_splits(work, extra ?: work->export->session, &error))
        work_fail(work, error);
    export_disconnect(extra);
}

static void watch_locks(void *context)
{
    Work *work = context;
    Load *load = delivery_load(work->whole);
    int patience = work->export->session->database->settings.yield_seconds;
    gint64 now = g_get_monotonic_time();

    if (!load->stalls_others || now - work->watched_at < G_TIME_SPAN_SECOND / 2)
        return;
    work->watched_at = now;
    work->stalling_since =
        ledger_stalls_others(work->ledger, load) ? work->stalling_since ?: now : 0;
    if (work->stalling_since && now - work->stalling_since >= patience * G_TIME_SPAN_SECOND)
        work_fail(work, g_error_new(LADLE_ERROR, LADLE_ERROR_CONFLICT,
                                    "other sessions have waited for its locks for %d s, so it gave "
                                    "way. Run it at a quieter time, or raise the connection's "
                                    "yield_seconds",
                                    patience));
}

static bool check_manifest_rows(const Dataset *dataset, const json_t *counts, GError **error)
{
    json_int_t read = json_get_integer(counts, "rows", 0) + json_get_integer(counts, "rejected", 0);

    return dataset->rows < 0 || read == dataset->rows ||
           fail(error, LADLE_ERROR_DATA,
                "the files hold %" JSON_INTEGER_FORMAT
                " records, but their manifest says %" G_GINT64_FORMAT
                ". Import them again, or delete _manifest.json to load them as they are",
                read, dataset->rows);
}

static bool check_emptiness(const Export *export, const json_t *counts, GError **error)
{
    if (json_get_integer(counts, "rows", 0) > 0)
        return true;
    if (export->mode == LOAD_REPLACE && json_get_integer(counts, "rejected", 0) > 0)
        return fail(error, LADLE_ERROR_DATA,
                    "every record is bad, so replace would empty the table. Leave max_errors out "
                    "to see what is wrong with the first");
    return export_check_no_rows(export, error);
}

static bool write_rejects(Work *work, GError **error)
{
    g_autofree char *path = NULL;

    if (!rejects_write(work->spec.rejects, run_id(work->spec.run), &path, error))
        return false;
    if (path)
        json_object_set_new(ledger_note(work->ledger), "rejects", json_lenient_string(path));
    return true;
}

/* An error that it does not set is in Work.error. */
static bool deliver_whole(Work *work, GError **error)
{
    const Export *export = work->export;
    size_t count = export_worker_count(export);

    work->spec.parcel_bytes = PARCEL_BYTES;
    if (!(work->whole = delivery_open(&work->spec, export->session, error)))
        return false;

    work->watched_at = g_get_monotonic_time();
    if (export->shares)
        crew_run(&(Crew){1, 1, adopt_job, watch_locks, work});
    else
        crew_run(&(Crew){count, count, decode_job, watch_locks, work});
    if (!work->error)
        crew_run(&(Crew){1, 1, finish_job, watch_locks, work});

    g_autoptr(json_t) counts = work->counts;
    bool committed = !work->error && check_manifest_rows(export->dataset, counts, error) &&
                     check_emptiness(export, counts, error) && write_rejects(work, error) &&
                     ledger_commit(work->ledger, export->session, WHOLE_SOURCE, counts, error);
    delivery_close(work->whole, committed);
    return committed;
}

static bool deliver_in_parts(Work *work, GError **error)
{
    Export *export = work->export;
    json_t *note = ledger_note(work->ledger);
    size_t wanted = export_worker_count(export);
    size_t count = 1;

    while (count < wanted && session_try_slot(export->session))
        count++;
    work->spec.parcel_bytes = MAX(PARCEL_BYTES / count, SMALLEST_PARCEL_BYTES);
    if (!export->ops->commit(export->session, error))
        return false;
    crew_run(&(Crew){count, count, commit_job, NULL, work});

    /* Whatever stopped the work, what is committed must be accounted for, which reads files. */
    *work->stop = (Cancel){0};
    return write_rejects(work, error) && !work->error &&
           check_manifest_rows(export->dataset, json_object_get(note, "counts"), error);
}

bool export_move_rows(Export *export, const Schema *new_columns, Ledger *ledger, Run *run,
                      RunTable *progress, Cancel *stop, GError **error)
{
    g_autoptr(Rejects) rejects = rejects_new(export);
    Work work = {
        .export = export,
        .spec = {export, rejects, run, progress, 0, false},
        .ledger = ledger,
        .stop = stop,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    GError *cause = NULL;

    if (!export->ops->begin(export->session, error) ||
        !(new_columns ? export_create_table(export, new_columns, error)
                      : export_check_table(export, export->session, error)))
        return false;
    if ((export_is_atomic(export) ? deliver_whole : deliver_in_parts)(&work, &cause))
        return true;
    if (cause)
        work_fail(&work, cause);
    g_propagate_error(error, work.error);
    return false;
}

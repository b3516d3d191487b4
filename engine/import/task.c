#include "engine/import/task.h"

#include <errno.h>
#include <unistd.h>

#include "core/log.h"
#include "engine/hive/profile.h"
#include "engine/import/file_set.h"
#include "engine/pump.h"
#include "engine/sync/sync.h"

static const int retry_delays_ms[] = {50, 500, 2000};

typedef struct {
    const ImportTask *task;
    BatchReader *reader;
    int64_t bytes_written;
    int64_t rows_reported, bytes_reported;
    bool handed_over; /* see PartitionWriterSpec */
    bool has_turn;
} Attempt;

/* Passes rows on, and leaves finishing to its maker. */
typedef struct {
    BatchWriter base;
    BatchWriter *inner;
} OpenEnded;

static bool pass_on(BatchWriter *writer, Batch *batch, GError **error)
{
    BatchWriter *inner = ((OpenEnded *)writer)->inner;

    return inner->write(inner, batch, error);
}

static bool leave_open(BatchWriter *writer, GError **error)
{
    return true;
}

static void yield_turn(Attempt *attempt)
{
    if (attempt->has_turn)
        sem_post(attempt->task->turns);
    attempt->has_turn = false;
}

static void report_progress(void *context, size_t rows)
{
    Attempt *attempt = context;

    run_table_advance(attempt->task->report, (int64_t)rows,
                      attempt->bytes_written - attempt->bytes_reported);
    attempt->rows_reported += (int64_t)rows;
    attempt->bytes_reported = attempt->bytes_written;
    run_table_pace(attempt->task->report, rows,
                   json_get_integer(attempt->task->table->request, "max_rows_per_second", 0),
                   attempt->task->cancel);
}

static char *usual_fix(const Field *field)
{
    g_autoptr(json_t) types = json_pack("{s:s}", field->name, "string");
    g_autofree char *text = json_dumps(types, JSON_COMPACT);

    return g_strdup_printf("Set column_types %s to keep it, or allow_loss to write NULL or cut "
                           "its digits.",
                           text);
}

bool import_fail_at_fault(const Fault *fault, const Schema *schema, const char *place,
                          GError **error)
{
    g_autofree char *fix = fault->column < 0 ? NULL : usual_fix(&schema->fields[fault->column]);
    g_autofree char *message = fault_describe(fault, schema, place, fix);

    return fail(error, LADLE_ERROR_DATA, "%s", message);
}

static bool stop_at_fault(void *context, const Batch *batch, const Fault *fault, GError **error)
{
    const Attempt *attempt = context;
    g_autofree char *place = attempt->task->origin->locate(attempt->reader, batch, fault->row);

    return import_fail_at_fault(fault, batch->schema, place, error);
}

static BatchWriter *open_files(Attempt *attempt, json_t *files, Loss *losses, GError **error)
{
    const ImportTable *table = attempt->task->table;
    FileSetSpec spec = {
        .publication = attempt->task->publication,
        .format = table->format,
        .options = &table->options,
        .schema = table->written,
        .max_file_bytes = table->sync ? sync_file_bytes(table->sync)
                                      : json_get_integer(table->request, "max_file_bytes", 0),
        .inline_lob_limit = json_object_get(table->request, "inline_lob_limit"),
        .cancel = attempt->task->cancel,
        .files = files,
        .bytes_written = &attempt->bytes_written,
        .part = table->sync ? 0 : attempt->task->part,
        .skips_empty = attempt->task->publication &&
                       publication_spec(attempt->task->publication)->mode == MODE_APPEND,
    };

    if (outlet_takes_rows(table->outlet))
        return table->outlet->open_writer(table->outlet, &attempt->bytes_written, spec.cancel);
    if (!table->pool)
        return file_set_new(&spec, error);
    return partition_writer_new(&(PartitionWriterSpec){table->pool, spec, losses,
                                                       json_array_size(table->ranges),
                                                       &attempt->handed_over},
                                error);
}

static json_t *attempt_range(Attempt *attempt, GError **error)
{
    const ImportTask *task = attempt->task;
    const Schema *written = task->table->written;
    g_autoptr(json_t) files = json_array();
    g_autofree Loss *losses = g_memdup2(task->table->losses, written->count * sizeof *losses);
    g_autoptr(BatchReader) reader = attempt->reader =
        task->origin->read(task->origin, task->table, task->range, task->cancel, error);
    g_autoptr(BatchWriter) writer =
        reader ? hive_guard_values(open_files(attempt, files, losses, error), task->table->format,
                                   &task->table->options,
                                   json_object_get(task->table->request, "hive"))
               : NULL;

    if (!writer)
        return NULL;

    OpenEnded open = {*writer, writer};
    open.base.write = pass_on;
    open.base.finish = leave_open;
    Pump pump = {reader, &open.base, task->cancel, losses, stop_at_fault, report_progress, attempt};
    if (!pump_run(&pump, error))
        return NULL;
    if (task->yields_early) {
        g_clear_pointer(&reader, batch_reader_free);
        yield_turn(attempt);
    }
    if (!writer->finish(writer, error))
        return NULL;
    report_progress(attempt, 0);
    for (size_t i = 0; i < written->count; i++)
        run_table_count_changed(task->report, written->fields[i].name, losses[i].changed);
    return g_steal_pointer(&files);
}

bool import_await_retry(const char *what, size_t retries, const Cancel *cancel, GError **cause)
{
    if (!error_is(*cause, LADLE_ERROR_UNAVAILABLE) || retries == G_N_ELEMENTS(retry_delays_ms))
        return false;
    log_event(LOG_WARNING, "starting a part of %s again: %s", what, (*cause)->message);
    g_clear_error(cause);
    return cancel_sleep(cancel, retry_delays_ms[retries], cause);
}

json_t *import_task_run(const ImportTask *task, GError **error)
{
    for (size_t retries = 0;; retries++) {
        Attempt attempt = {.task = task, .has_turn = task->turns};
        g_autoptr(GError) cause = NULL;

        if (task->turns && (retries > 0 || !task->has_turn))
            TEMP_FAILURE_RETRY(sem_wait(task->turns));

        json_t *files = attempt_range(&attempt, &cause);
        yield_turn(&attempt);
        if (files)
            return files;
        run_table_advance(task->report, -attempt.rows_reported, -attempt.bytes_reported);
        if (attempt.handed_over ||
            !import_await_retry(task->table->label, retries, task->cancel, &cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
}

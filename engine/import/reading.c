/* Has every range of an import read into staged files, here or on YARN. */
#include <errno.h>
#include <unistd.h>

#include "core/threads.h"
#include "engine/import/stages.h"
#include "engine/sync/sync.h"

static ImportTask task_of(const Import *import, Part *part, const json_t *range)
{
    Sync *sync = part->table->sync;

    return (ImportTask){sync ? sync_origin(sync) : import->origin,
                        part->table,
                        range,
                        part->publication,
                        part->report,
                        .cancel = &part->cancel};
}

static ImportTask numbered_task(const Import *import, size_t index)
{
    const Task *task = &g_array_index(import->tasks, Task, index);
    ImportTask work =
        task_of(import, task->part, json_array_get(task->part->table->ranges, task->range));

    work.part = task->range + 1;
    return work;
}

static void fail_task(void *context, size_t index, GError *cause)
{
    Import *import = context;

    import_fail_part(import, g_array_index(import->tasks, Task, index).part, cause);
}

static void run_tasks_on_yarn(Import *import)
{
    guint count = import->tasks->len;
    g_autofree ImportTask *tasks = g_new(ImportTask, count);
    g_autofree json_t **files = g_new(json_t *, count);
    YarnJobSpec spec = {.mappers = import->workers,
                        .store = import->store,
                        .run = import->run,
                        .cancel = &import->cancel,
                        .on_failure = fail_task,
                        .watch = import_watch,
                        .context = import};
    GError *cause = NULL;

    for (guint i = 0; i < count; i++)
        tasks[i] = numbered_task(import, i);
    if (!yarn_import_read(tasks, count, spec, files, &import->job, &cause)) {
        LOCK(&import->mutex);
        g_prefix_error(error_is(cause, LADLE_ERROR_CANCELLED) ? NULL : &cause, "cannot import: ");
        import_abort(import, cause);
    }
    for (guint i = 0; i < count; i++)
        g_array_index(import->tasks, Task, i).files = files[i];
}

/* There are more threads than turns, so that the origin goes on to the next small table while the
 * store takes the last. A task is chosen only with the turn, which keeps their order. */
static void run_next_task(void *context, size_t job)
{
    Import *import = context;

    TEMP_FAILURE_RETRY(sem_wait(&import->turns));

    size_t index = import->next_task++;
    Task *task = &g_array_index(import->tasks, Task, index);
    Part *part = task->part;
    ImportTask work = numbered_task(import, index);
    GError *cause = NULL;

    if (cancel_requested(&part->cancel)) {
        sem_post(&import->turns);
    } else {
        work.turns = &import->turns;
        work.has_turn = true;
        /* Each open file may count as a whole block against a quota, which a large one needs. */
        work.yields_early = import->large_tasks_left == 0;
        run_table_advance(part->report, 0, 0);
        if (!(task->files = import_task_run(&work, &cause)))
            import_fail_part(import, part, cause);
    }
    import->large_tasks_left -= !part_is_small(part);
}

static void finish_refresh(Import *import, Part *part)
{
    ImportTask model = task_of(import, part, NULL);
    GError *cause = NULL;

    model.turns = &import->turns;
    if (part->table->sync && !cancel_requested(&part->cancel) &&
        !sync_finish_reading(part->table->sync, &model, &cause))
        import_fail_part(import, part, cause);
}

static void finish_if_small(void *context, size_t index)
{
    Import *import = context;

    if (part_is_small(&import->parts[index]))
        finish_refresh(import, &import->parts[index]);
}

static void finish_if_large(void *context, size_t index)
{
    Import *import = context;

    if (!part_is_small(&import->parts[index]))
        finish_refresh(import, &import->parts[index]);
}

/* Large tables first, so that small ones fill the gaps at the end. The sort is stable. */
static int compare_tasks(const void *a, const void *b)
{
    uint64_t bytes_a = ((const Task *)a)->part->table->bytes;
    uint64_t bytes_b = ((const Task *)b)->part->table->bytes;

    return (bytes_a < bytes_b) - (bytes_a > bytes_b);
}

bool import_read_all(Import *import)
{
    for (size_t i = 0; i < import->part_count; i++) {
        Task task = {.part = &import->parts[i]};

        for (; task.range < json_array_size(task.part->table->ranges); task.range++)
            g_array_append_val(import->tasks, task);
        import->large_tasks_left += part_is_small(task.part) ? 0 : task.range;
    }
    g_array_sort(import->tasks, compare_tasks);
    if (import->on_yarn && import->tasks->len > 0)
        run_tasks_on_yarn(import);
    else
        import_stage(import, import->tasks->len, import->store_threads, run_next_task);
    import_stage(import, import->part_count, import->workers, finish_if_large);
    import_stage(import, import->part_count, import->store_threads, finish_if_small);
    /* Only a snapshot that is still protected now has been so all along. */
    import_watch(import);
    return !cancel_requested(&import->cancel);
}

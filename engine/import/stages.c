#include "engine/import/stages.h"

#include "core/crew.h"
#include "core/threads.h"
#include "engine/import/request.h"
#include "engine/sync/sync.h"
#include "engine/yarn/request.h"

/* More than the cores, since a worker mostly waits for the database. */
#define MIN_WORKERS 4
#define MAX_WORKERS 8
#define SMALL_TABLE_BYTES (256 << 10)

/* A run that fails or finds nothing new still has its stagings to remove. */
static void part_clear(void *context, size_t index)
{
    Part *part = &((Import *)context)->parts[index];

    publication_free(part->publication);
    json_decref(part->hive);
}

void import_clear(Import *import)
{
    for (guint i = 0; i < import->tasks->len; i++)
        json_decref(g_array_index(import->tasks, Task, i).files);
    crew_run(&(Crew){import->part_count, import->store_threads, part_clear, NULL, import});
    sem_destroy(&import->turns);
    g_array_unref(import->tasks);
    g_free(import->parts);
    g_clear_error(&import->error);
}

void import_init(Import *import, Origin *origin, Store *store, const json_t *request,
                 const Cancel *cancel)
{
    *import = (Import){
        .origin = origin,
        .store = store,
        .continues = import_request_continues(request),
        .on_yarn = yarn_is_wanted(request),
        .cancel = {.parent = cancel},
        .parts = g_new0(Part, origin->tables->len),
        .part_count = origin->tables->len,
        .tasks = g_array_new(FALSE, FALSE, sizeof(Task)),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
    for (size_t i = 0; i < import->part_count; i++) {
        ImportTable *table = import->parts[i].table = origin->tables->pdata[i];
        size_t workers = json_get_integer(table->request, "parallelism",
                                          CLAMP(g_get_num_processors(), MIN_WORKERS, MAX_WORKERS));

        import->parts[i].cancel.parent = &import->cancel;
        import->workers = MAX(import->workers, workers);
    }
    origin->workers = import->workers;
    import->store_threads = MAX(import->workers, store ? store->concurrency : 0);
    sem_init(&import->turns, 0, (unsigned)import->workers);
}

bool part_is_small(const Part *part)
{
    const ImportTable *table = part->table;

    return table->bytes >= 0 && table->bytes <= SMALL_TABLE_BYTES && !table->outlet && !table->pool;
}

void import_abort(Import *import, GError *cause)
{
    if (import->error)
        g_error_free(cause);
    else
        import->error = cause;
    cancel_request(&import->cancel);
}

void import_fail_part(Import *import, Part *part, GError *cause)
{
    if (part->table->sync)
        cause = sync_explain(part->table->sync, cause);

    LOCK(&import->mutex);

    /* Whoever cancelled has said why. */
    if (error_is(cause, LADLE_ERROR_CANCELLED)) {
        g_error_free(cause);
        return;
    }
    if (cause)
        import_table_fail(part->table, cause);
    cancel_request(&part->cancel);
    if (!import->continues)
        import_abort(import, g_error_copy(part->table->error));
}

void import_watch(void *context)
{
    Import *import = context;
    GError *cause = NULL;

    if (cancel_requested(&import->cancel) || !import->origin->watch ||
        import->origin->watch(import->origin, &cause))
        return;

    LOCK(&import->mutex);
    g_prefix_error(&cause, "cannot import: ");
    import_abort(import, cause);
}

bool import_stage(Import *import, size_t jobs, size_t threads, void (*work)(void *, size_t))
{
    crew_run(&(Crew){jobs, threads, work, import_watch, import});
    return !cancel_requested(&import->cancel);
}

bool import_take_error(Import *import, GError **error)
{
    if (import->error)
        g_propagate_error(error, g_steal_pointer(&import->error));
    else
        cancel_check(&import->cancel, error);
    return false;
}

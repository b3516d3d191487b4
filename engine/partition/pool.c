#include "engine/partition/pool.h"

#include "core/crew.h"
#include "core/threads.h"
#include "engine/import/task.h"
#include "engine/packed_value.h"
#include "engine/partition/spill.h"
#include "engine/pump.h"

#define MAX_PARTITIONS 50000
#define MAX_SPILLS 64
#define WRITING_THREADS 4
/* Partitions this small wait only for the store. */
#define SMALL_BYTES (64 << 10)
#define SMALL_WRITING_THREADS 16
/* Of spills. A larger partition is written in pieces, side by side. */
#define PIECE_BYTES ((int64_t)256 << 20)

struct PartitionPool {
    const Partitioning *partitioning;
    int64_t spill_bytes;
    pthread_mutex_t mutex; /* held while files are written, so that spills cannot pile up */
    GPtrArray *spills;
    int64_t bytes;
    size_t tasks_ended;
};

typedef struct {
    BatchWriter base;
    PartitionWriterSpec spec;
    Spill *spill;
    GString *path, *scratch;
} PartitionWriter;

/* Groups of one partition that go into one set of files. */
typedef struct {
    const SpillGroup *const *groups;
    size_t count;
    json_t *files;
} Piece;

typedef struct {
    const PartitionWriterSpec *spec;
    GArray *pieces;
    Cancel cancel;
    pthread_mutex_t mutex; /* guards the error, and what the spec points to */
    GError *error;
} Drain;

PartitionPool *partition_pool_new(const Partitioning *partitioning, int64_t spill_bytes)
{
    PartitionPool *pool = g_new(PartitionPool, 1);

    *pool = (PartitionPool){.partitioning = partitioning,
                            .spill_bytes = spill_bytes,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .spills = g_ptr_array_new_with_free_func((GDestroyNotify)spill_free)};
    return pool;
}

void partition_pool_free(PartitionPool *pool)
{
    if (pool)
        g_ptr_array_unref(pool->spills);
    g_free(pool);
}

static bool stop_at_fault(void *context, const Batch *batch, const Fault *fault, GError **error)
{
    const Piece *piece = context;
    g_autofree char *row = origin_name_row(NULL, batch, fault->row);
    g_autofree char *place = g_strdup_printf("%s of %s", row, piece->groups[0]->partition);

    return import_fail_at_fault(fault, batch->schema, place, error);
}

static bool try_piece(Drain *drain, Piece *piece, GError **error)
{
    const Partitioning *partitioning = drain->spec->pool->partitioning;
    const Schema *stored = partitioning->stored;
    g_autoptr(json_t) files = json_array();
    g_autofree Loss *losses = g_new0(Loss, stored->count);
    FileSetSpec spec = drain->spec->files;
    int64_t bytes = 0;
    size_t index;
    json_t *file;

    for (size_t i = 0; i < stored->count; i++)
        losses[i].allowed = drain->spec->losses[partitioning->stored_columns[i]].allowed;
    spec.schema = stored;
    spec.cancel = &drain->cancel;
    spec.files = files;
    spec.bytes_written = &bytes;

    g_autoptr(BatchReader) reader = spill_read(piece->groups, piece->count, stored);
    g_autoptr(BatchWriter) writer = file_set_new(&spec, error);
    if (!writer ||
        !pump_run(&(Pump){reader, writer, spec.cancel, losses, stop_at_fault, NULL, piece}, error))
        return false;
    json_array_foreach (files, index, file)
        json_object_set_new(file, "partition", json_string(piece->groups[0]->partition));
    piece->files = g_steal_pointer(&files);

    LOCK(&drain->mutex);
    *drain->spec->files.bytes_written += bytes;
    for (size_t i = 0; i < stored->count; i++)
        drain->spec->losses[partitioning->stored_columns[i]].changed += losses[i].changed;
    return true;
}

static void write_piece(void *context, size_t index)
{
    Drain *drain = context;
    Piece *piece = &g_array_index(drain->pieces, Piece, index);
    g_autoptr(GError) cause = NULL;

    for (size_t retries = 0; cancel_check(&drain->cancel, &cause); retries++)
        if (try_piece(drain, piece, &cause) ||
            !import_await_retry(piece->groups[0]->partition, retries, &drain->cancel, &cause))
            break;

    LOCK(&drain->mutex);
    if (cause && !drain->error) {
        drain->error = g_steal_pointer(&cause);
        cancel_request(&drain->cancel);
    }
}

static int compare_groups(const void *a, const void *b)
{
    return strcmp((*(const SpillGroup *const *)a)->partition,
                  (*(const SpillGroup *const *)b)->partition);
}

static GArray *cut_into_pieces(const GPtrArray *sorted_groups)
{
    const SpillGroup *const *groups = (const SpillGroup *const *)sorted_groups->pdata;
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(Piece));

    for (size_t first = 0, end = 0; first < sorted_groups->len; first = end) {
        for (int64_t bytes = 0; end < sorted_groups->len && bytes < PIECE_BYTES &&
                                compare_groups(&groups[first], &groups[end]) == 0;
             end++)
            bytes += groups[end]->bytes;
        g_array_append_val(pieces, ((Piece){groups + first, end - first, NULL}));
    }
    return pieces;
}

static bool check_partition_count(size_t count, GError **error)
{
    return count <= MAX_PARTITIONS ||
           fail(error, LADLE_ERROR_TOO_LARGE,
                "partition_by gives more than %d partitions; use a column with fewer values, or "
                "day(column) or month(column) of a timestamp",
                MAX_PARTITIONS);
}

static size_t writing_threads(const GArray *pieces)
{
    for (guint i = 0; i < pieces->len; i++) {
        const Piece *piece = &g_array_index(pieces, Piece, i);
        int64_t bytes = 0;

        for (size_t k = 0; k < piece->count; k++)
            bytes += piece->groups[k]->bytes;
        if (bytes > SMALL_BYTES)
            return WRITING_THREADS;
    }
    return SMALL_WRITING_THREADS;
}

static bool write_spills(const PartitionWriterSpec *spec, Spill *const *spills, size_t count,
                         GError **error)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new();

    for (size_t i = 0; i < count; i++)
        g_ptr_array_extend(groups, (GPtrArray *)spill_groups(spills[i]), NULL, NULL);
    g_ptr_array_sort(groups, compare_groups);

    g_autoptr(GArray) pieces = cut_into_pieces(groups);
    Drain drain = {spec, pieces, {.parent = spec->files.cancel}, PTHREAD_MUTEX_INITIALIZER, NULL};
    if (!check_partition_count(pieces->len, error))
        return false;
    crew_run(&(Crew){pieces->len, writing_threads(pieces), write_piece, NULL, &drain});
    for (guint i = 0; i < pieces->len; i++) {
        g_autoptr(json_t) files = g_array_index(pieces, Piece, i).files;
        json_array_extend(spec->files.files, files);
    }
    if (drain.error)
        g_propagate_error(error, drain.error);
    return !drain.error;
}

/* A task that fills a pool by itself keeps its files, so that it can still be tried again. */
static bool write_own_spill(PartitionWriter *self, GError **error)
{
    g_autoptr(Spill) spill = self->spill;

    self->spill = spill_new();
    LOCK(&self->spec.pool->mutex);
    return spill_finish(spill, error) && write_spills(&self->spec, &spill, 1, error);
}

static bool write_batch(BatchWriter *base, Batch *batch, GError **error)
{
    PartitionWriter *self = (PartitionWriter *)base;
    const PartitionPool *pool = self->spec.pool;
    const Partitioning *partitioning = pool->partitioning;

    for (size_t row = 0; row < batch->rows; row++) {
        if (!partitioning_path(partitioning, batch, row, self->path, self->scratch))
            continue;

        GString *packed = spill_start_row(self->spill);
        for (size_t i = 0; i < partitioning->stored->count; i++)
            value_pack(packed, &batch->columns[partitioning->stored_columns[i]], row);
        if (!spill_end_row(self->spill, self->path->str, error))
            return false;
    }
    return check_partition_count(spill_groups(self->spill)->len, error) &&
           (spill_bytes(self->spill) < pool->spill_bytes || write_own_spill(self, error));
}

static bool finish(BatchWriter *base, GError **error)
{
    PartitionWriter *self = (PartitionWriter *)base;
    PartitionPool *pool = self->spec.pool;

    if (!spill_finish(self->spill, error))
        return false;

    LOCK(&pool->mutex);
    *self->spec.handed_over = true;
    pool->bytes += spill_bytes(self->spill);
    g_ptr_array_add(pool->spills, g_steal_pointer(&self->spill));
    if (++pool->tasks_ended < self->spec.task_count && pool->bytes < pool->spill_bytes &&
        pool->spills->len < MAX_SPILLS)
        return true;

    bool written =
        write_spills(&self->spec, (Spill *const *)pool->spills->pdata, pool->spills->len, error);
    g_ptr_array_set_size(pool->spills, 0);
    pool->bytes = 0;
    return written;
}

static void writer_free(BatchWriter *base)
{
    PartitionWriter *self = (PartitionWriter *)base;

    spill_free(self->spill);
    g_string_free(self->path, TRUE);
    g_string_free(self->scratch, TRUE);
    g_free(self);
}

BatchWriter *partition_writer_new(const PartitionWriterSpec *spec, GError **error)
{
    /* Only a writer of the format can say whether it holds special values. */
    g_autoptr(GString) unused = g_string_new(NULL);
    BufferSink sink = buffer_sink(unused);
    g_autoptr(BatchWriter) probe = spec->files.format->open_writer(
        &sink.sink, spec->pool->partitioning->stored, spec->files.options, error);

    if (!probe)
        return NULL;

    PartitionWriter *self = g_new(PartitionWriter, 1);
    *self = (PartitionWriter){
        .base = {spec->files.schema, probe->holds_special, write_batch, finish, writer_free},
        .spec = *spec,
        .spill = spill_new(),
        .path = g_string_new(NULL),
        .scratch = g_string_new(NULL),
    };
    return &self->base;
}

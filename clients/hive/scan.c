/* Reads through HiveServer2. Each selection is one statement, which sees one moment of a
 * transactional table; Hive has no snapshot that several statements could share. */
#include "clients/hive/driver.h"
#include "clients/hive/reader.h"
#include "clients/hive/session.h"
#include "clients/hive/zone.h"
#include "clients/relational/selection.h"
#include "core/threads.h"

typedef struct {
    Snapshot snapshot;
    Session *session;
    GPtrArray *selections;
    pthread_mutex_t mutex; /* guards `taken` */
    pthread_cond_t freed;
    bool taken; /* the session's spare slot, by a reader */
} HiveSnapshot;

typedef struct {
    BatchReader reader;
    HiveSnapshot *snapshot;
    Session *session;
    BatchReader *rows;
} Reader;

static bool describe(Session *session, Selection *selection, GError **error)
{
    SqlSelection *state = selection->driver_state = g_new0(SqlSelection, 1);

    selection->estimated_rows = selection->bytes = -1;
    if (!sql_selection_init(state, &hive_dialect, selection, error))
        return false;
    if (!hive_only_reads(selection->query ?: "") || !hive_only_reads(selection->where ?: ""))
        return fail(error, LADLE_ERROR_INVALID,
                    "only a query that has no variables and writes nothing can be read");

    g_autofree char *from = g_strconcat(" FROM ", state->from, NULL);
    return (state->all = hive_describe_query(session, from, error)) &&
           sql_selection_pick(state, selection, error);
}

static Snapshot *open_snapshot(Session *session, Selection *const *selections, size_t count,
                               bool row_security, GError **error)
{
    HiveSnapshot *self = g_new(HiveSnapshot, 1);

    *self = (HiveSnapshot){
        .snapshot = {json_pack("{s:s}", "product", "hive"), .joinable = true},
        .session = session,
        .selections = g_ptr_array_new(),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .freed = PTHREAD_COND_INITIALIZER,
    };
    for (size_t i = 0; i < count; i++) {
        g_ptr_array_add(self->selections, selections[i]);
        describe(session, selections[i], &selections[i]->error);
    }
    return &self->snapshot;
}

static json_t *split(Snapshot *snapshot, const Selection *selection, size_t count,
                     const Cancel *cancel, GError **error)
{
    return json_pack("[{}]");
}

static bool read_batch(BatchReader *base, Batch *batch, GError **error)
{
    BatchReader *rows = ((Reader *)base)->rows;

    return rows->read(rows, batch, error);
}

static void free_reader(BatchReader *base)
{
    Reader *reader = (Reader *)base;
    HiveSnapshot *snapshot = reader->snapshot;

    batch_reader_free(reader->rows);
    g_clear_pointer(&reader->session, hive_disconnect);
    g_free(reader);

    LOCK(&snapshot->mutex);
    snapshot->taken = false;
    pthread_cond_signal(&snapshot->freed);
}

static bool take_slot(HiveSnapshot *self, const Cancel *cancel, GError **error)
{
    LOCK(&self->mutex);

    while (self->taken) {
        if (!cancel_check(cancel, error))
            return false;
        condition_wait(&self->freed, &self->mutex, CANCEL_POLL_MS);
    }
    self->taken = true;
    return true;
}

static BatchReader *select_rows(Session *session, const Selection *selection, GError **error)
{
    const SqlSelection *state = selection->driver_state;
    g_autofree char *sql = sql_selection_select(selection, NULL, NULL);
    g_autoptr(HiveTable) table = NULL;

    if (!selection->query && !hive_table_describe(session, state->from, &table, error))
        return NULL;
    /* A preview shows what the server does. */
    if (!selection->limit && !hive_check_zone(session, selection->columns_read, NULL, error))
        return NULL;
    return hive_read(session, sql, selection->columns_read, table, error);
}

static BatchReader *read_range(Snapshot *snapshot, const Selection *selection, const json_t *range,
                               const Cancel *cancel, GError **error)
{
    HiveSnapshot *self = (HiveSnapshot *)snapshot;

    if (!take_slot(self, cancel, error))
        return NULL;

    Reader *reader = g_new(Reader, 1);
    g_autoptr(BatchReader) base = &reader->reader;
    *reader = (Reader){
        .reader = {selection->columns_read, read_batch, free_reader},
        .snapshot = self,
        .session = hive_connect(self->session->database,
                                ((HiveSession *)self->session)->url->database, cancel, error),
    };
    if (reader->session)
        reader->rows = select_rows(reader->session, selection, error);
    return reader->rows ? g_steal_pointer(&base) : NULL;
}

static bool watch(Snapshot *snapshot, GError **error)
{
    return true;
}

static void close_snapshot(Snapshot *snapshot)
{
    HiveSnapshot *self = (HiveSnapshot *)snapshot;

    for (guint i = 0; i < self->selections->len; i++) {
        Selection *selection = self->selections->pdata[i];

        sql_selection_clear(selection->driver_state);
        g_clear_pointer(&selection->driver_state, g_free);
        g_clear_pointer(&selection->columns_read, schema_free);
        g_clear_error(&selection->error);
    }
    g_ptr_array_unref(self->selections);
    json_decref(snapshot->description);
    g_free(self);
}

const ScanOps hive_scan_ops = {.open = open_snapshot,
                               .split = split,
                               .read = read_range,
                               .watch = watch,
                               .close = close_snapshot};

/* Either the session alone reads, and one more connection watches; or the session watches, and the
 * readers are opened with the snapshot. No reader can join later. */
#include "clients/mysql/definition.h"
#include "clients/mysql/driver.h"
#include "clients/mysql/log_moment.h"
#include "clients/mysql/moment.h"
#include "clients/mysql/rows.h"
#include "clients/mysql/selection.h"
#include "clients/mysql/split.h"
#include "clients/relational/split.h"
#include "core/log.h"

/* Less than this is read before more connections would pay for the pause that they need. */
#define SHARED_BYTES (32 << 20)
#define WATCH_PAUSE (G_TIME_SPAN_SECOND / 2)
/* The watch takes at most one part in this many of the time. */
#define WATCH_SHARE 20
/* Tables are described in groups. For each, the server goes through all names of the schema. */
#define MOST_GROUPS 16
#define SMALLEST_GROUP 100

typedef struct {
    Snapshot snapshot;
    MySession *coordinator;
    const Cancel *cancel; /* its own, which a reader replaces */
    GPtrArray *selections;
    MySources sources;
    SessionPool *pool;
    char *why_alone;
    BinlogPlace log_place; /* if the coordinator follows the log; of offset 0 until it is known */

    MySession *watcher; /* opened when it is first needed, unless it is the coordinator */
    bool may_watch;
    gint64 watch_at;
    gint64 stalling_since; /* when another session was first seen waiting for our locks, or 0 */
} MySnapshot;

typedef struct {
    BatchReader base;
    SessionPool *pool;
    Session *session;
    MyRows *rows;
} RangeReader;

typedef enum {
    TRY_DONE,
    TRY_AGAIN,
    TRY_FAILED
} Try;

static void forget_selection(void *item)
{
    Selection *selection = item;

    my_selection_clear(selection);
    g_clear_error(&selection->error);
}

/* The names of the tables among `count` selections from `first`, by schema. */
static json_t *list_tables(const MySnapshot *self, guint first, guint count)
{
    json_t *schemas = json_object();

    for (guint i = first; i < MIN(first + count, self->selections->len); i++) {
        const Selection *selection = self->selections->pdata[i];

        if (selection->query)
            continue;
        if (!json_object_get(schemas, selection->schema))
            json_object_set_new(schemas, selection->schema, json_array());
        json_array_append_new(json_object_get(schemas, selection->schema),
                              json_string(selection->table));
    }
    return schemas;
}

static bool find_sources(MySnapshot *self, GError **error)
{
    g_autoptr(json_t) schemas = list_tables(self, 0, self->selections->len);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const char *schema;
    json_t *tables;

    json_object_foreach (schemas, schema, tables)
        if (!my_sources_add_tables(&self->sources, self->coordinator, schema, tables, error))
            return false;
    for (guint i = 0; i < 2 * self->selections->len; i++) {
        const Selection *selection = self->selections->pdata[i / 2];
        const char *sql = i % 2 ? selection->where : selection->query;

        if (sql && g_hash_table_add(seen, (char *)sql) &&
            !my_sources_add_sql(&self->sources, self->coordinator, sql, error))
            return false;
    }
    return true;
}

static bool is_worth_sharing(const MySnapshot *self)
{
    const Selection *first = self->selections->len ? self->selections->pdata[0] : NULL;
    int64_t total = 0;
    const char *name;
    json_t *bytes;

    if (self->coordinator->sql.session.readers < 2 || !first ||
        (self->selections->len == 1 && first->query && !first->split_by))
        return false;
    for (guint i = 0; i < self->selections->len; i++) {
        const Selection *selection = self->selections->pdata[i];

        if (selection->ranges > 1 || selection->split_by)
            return true;
    }
    json_object_foreach (self->sources.tables, name, bytes)
        total += MAX(json_integer_value(bytes), 0);
    return total >= SHARED_BYTES;
}

/* The connections whose transactions now see one moment. */
static GPtrArray *begin_readers(MySnapshot *self, GError **error)
{
    MySession *my = self->coordinator;
    Session *session = &my->sql.session;
    bool must_pause = false;

    if (self->sources.without_transactions)
        self->why_alone = g_strdup_printf("%s, which has no snapshots, so it is read as it is when "
                                          "its turn comes",
                                          self->sources.without_transactions);
    if (my->follows_log && !my_log_needs_pause(my, &must_pause, error))
        return NULL;

    bool shares = !self->why_alone && is_worth_sharing(self);
    if (shares || must_pause) {
        g_autoptr(GPtrArray) readers =
            pool_fill(self->pool, shares ? (size_t)session->readers : 1, error);

        for (guint i = 0; readers && i < readers->len; i++)
            if (!my_prepare_reading(readers->pdata[i], 1, error))
                return NULL;
        if (readers && must_pause) {
            self->watcher = my;
            return my_log_begin_paused(my, &self->sources, readers, &self->log_place, error)
                       ? g_steal_pointer(&readers)
                       : NULL;
        }
        if (!readers || (readers->len > 1 && !my_begin_together(my, &self->sources, readers,
                                                                &self->why_alone, NULL, error)))
            return NULL;
        if (readers->len > 1 && !self->why_alone) {
            self->watcher = my;
            return g_steal_pointer(&readers);
        }
        pool_shrink(self->pool, 0);
    }
    if (!my_prepare_reading(my, 1, error) || !my_begin_reading(my, error))
        return NULL;
    pool_lend(self->pool);

    GPtrArray *alone = g_ptr_array_new();
    g_ptr_array_add(alone, my);
    return alone;
}

/* A table that was locked, or made anew after the moment, is worth another try. */
static Try judge(GError **cause, bool patient, GError **error)
{
    if (my_is_fatal(*cause)) {
        g_propagate_error(error, g_steal_pointer(cause));
        return TRY_FAILED;
    }
    return patient && error_is(*cause, LADLE_ERROR_CONFLICT) ? TRY_AGAIN : TRY_DONE;
}

static Try pin_tables(MySnapshot *self, MySession *reader, bool patient, GError **error)
{
    g_autoptr(GError) cause = NULL;

    return my_sources_pin(&self->sources, reader, patient, &cause) ? TRY_DONE
                                                                   : judge(&cause, patient, error);
}

/* The definitions of the tables among `count` selections from `first`, by schema and name. */
static json_t *read_definitions(const MySnapshot *self, MySession *reader, guint first, guint count,
                                GError **error)
{
    g_autoptr(json_t) schemas = list_tables(self, first, count);
    const char *schema;
    json_t *tables;

    json_object_foreach (schemas, schema, tables)
        if (json_object_set_new(schemas, schema,
                                my_definitions_read(reader, schema, tables, error)) != 0)
            return NULL;
    return g_steal_pointer(&schemas);
}

static Try describe_selections(MySnapshot *self, MySession *reader, bool patient, GError **error)
{
    guint group = MAX(self->selections->len / MOST_GROUPS, SMALLEST_GROUP);
    g_autoptr(json_t) known = NULL;
    Try outcome = TRY_DONE;

    for (guint i = 0; outcome == TRY_DONE && i < self->selections->len; i++) {
        Selection *selection = self->selections->pdata[i];

        /* Only then are they all pinned. */
        if (patient && i % group == 0) {
            json_decref(known);
            if (!(known = read_definitions(self, reader, i, group, error)))
                return TRY_FAILED;
        }

        json_t *definition =
            selection->query
                ? NULL
                : json_object_get(json_object_get(known, selection->schema), selection->table);
        forget_selection(selection);
        if (!my_selection_describe_known(reader, &self->coordinator->dialect, selection, definition,
                                         &selection->error))
            outcome = judge(&selection->error, patient, error);
        if (error_is(selection->error, LADLE_ERROR_CONFLICT))
            g_prefix_error(
                &selection->error,
                "another session keeps it locked; run it again when that one has ended: ");
    }
    return outcome;
}

/* Rather than wait for one table while holding others, it lets go of all and starts again. */
static Try fix_moment(MySnapshot *self, bool patient, GError **error)
{
    MySession *my = self->coordinator;

    g_clear_pointer(&self->why_alone, g_free);
    self->watcher = NULL;
    self->log_place.offset = 0;
    pool_free(self->pool);
    self->pool = pool_new(&my->sql.session, my->database, NULL, NULL);

    g_autoptr(GPtrArray) readers = begin_readers(self, error);
    bool placed = readers && (!my->follows_log || self->log_place.offset ||
                              my_log_find_place(readers->pdata[0], &self->log_place, error));
    Try outcome = placed ? TRY_DONE : TRY_FAILED;
    for (guint i = 0; outcome == TRY_DONE && i < readers->len; i++)
        outcome = pin_tables(self, readers->pdata[i], patient, error);
    if (outcome != TRY_DONE)
        return outcome;

    g_autofree char *now = timestamp_now();
    json_decref(self->snapshot.description);
    self->snapshot.description = json_pack("{s:s?, s:i, s:s}", "database", my->database,
                                           "connections", (int)readers->len, "taken_at", now);
    if (my->follows_log)
        json_object_set_new(self->snapshot.description, "binlog",
                            binlog_place_to_json(&self->log_place));
    self->snapshot.why_alone = self->why_alone;
    return describe_selections(self, readers->pdata[0], patient, error);
}

static void drop_watcher(MySnapshot *self)
{
    if (self->watcher && self->watcher != self->coordinator)
        my_disconnect(&self->watcher->sql.session);
    self->watcher = NULL;
}

static void snapshot_close(Snapshot *snapshot)
{
    MySnapshot *self = (MySnapshot *)snapshot;

    drop_watcher(self);
    pool_free(self->pool);
    g_ptr_array_unref(self->selections);
    my_sources_clear(&self->sources);
    json_decref(snapshot->description);
    g_free(self->why_alone);
    g_free(self);
}

/* So that a wait for a locked table does not pause the application's commits again and again. */
static bool await_tables(MySnapshot *self, gint64 deadline, GError **error)
{
    MySession *my = self->coordinator;
    const char *locked = "";

    g_clear_pointer(&self->pool, pool_free);
    if (!my_run(my, error, "ROLLBACK"))
        return false;
    while (locked && g_get_monotonic_time() < deadline)
        if (!cancel_sleep(my->sql.session.cancel, CANCEL_POLL_MS, error) ||
            !my_sources_find_queue(&self->sources, my, &locked, error))
            return false;
    return true;
}

static Snapshot *snapshot_open(Session *session, Selection *const *selections, size_t count,
                               bool row_security, GError **error)
{
    MySnapshot *self = g_new0(MySnapshot, 1);
    gint64 deadline =
        g_get_monotonic_time() + G_TIME_SPAN_SECOND * session_patience_seconds(session);

    self->coordinator = my_session(session);
    self->cancel = session->cancel;
    self->may_watch = session->slots > 1;
    self->selections = g_ptr_array_new_with_free_func(forget_selection);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(self->selections, selections[i]);

    Try outcome = find_sources(self, error) ? fix_moment(self, true, error) : TRY_FAILED;
    while (outcome == TRY_AGAIN && await_tables(self, deadline, error))
        outcome = fix_moment(self, g_get_monotonic_time() < deadline, error);
    self->watch_at = g_get_monotonic_time() + WATCH_PAUSE;
    if (outcome == TRY_DONE)
        return &self->snapshot;
    snapshot_close(&self->snapshot);
    return NULL;
}

static json_t *snapshot_split(Snapshot *snapshot, const Selection *selection, size_t count,
                              const Cancel *cancel, GError **error)
{
    SessionPool *pool = ((MySnapshot *)snapshot)->pool;

    if (!sql_split_needs_query(selection, count))
        return sql_split(NULL, selection, count, error);

    Session *session = pool_take(pool, cancel, error);
    json_t *ranges = session ? my_split(my_session(session), selection, count, error) : NULL;
    if (session)
        pool_give_back(pool, session, ranges != NULL);
    return ranges;
}

static bool read_range(BatchReader *base, Batch *batch, GError **error)
{
    return my_rows_read(((RangeReader *)base)->rows, batch, error);
}

static void free_range(BatchReader *base)
{
    RangeReader *reader = (RangeReader *)base;

    pool_give_back(reader->pool, reader->session, my_rows_close(reader->rows));
    g_free(reader);
}

static BatchReader *snapshot_read(Snapshot *snapshot, const Selection *selection,
                                  const json_t *range, const Cancel *cancel, GError **error)
{
    SessionPool *pool = ((MySnapshot *)snapshot)->pool;
    Session *session = pool_take(pool, cancel, error);

    if (!session)
        return NULL;

    MySession *my = my_session(session);
    g_autofree char *sql = my_selection_select(my, selection, range);
    RangeReader reader = {{selection->columns_read, read_range, free_range},
                          pool,
                          session,
                          my_rows_open(my, sql, error)};
    if (reader.rows)
        return g_memdup2(&reader, sizeof reader);
    pool_give_back(pool, session, my_is_sound(my));
    return NULL;
}

/* A statement that waits for our locks makes the application's reads queue up behind it. */
static bool snapshot_watch(Snapshot *snapshot, GError **error)
{
    MySnapshot *self = (MySnapshot *)snapshot;
    int yield_seconds = self->coordinator->sql.session.database->settings.yield_seconds;
    gint64 start = g_get_monotonic_time();
    const char *table = NULL;

    if (!self->may_watch || start < self->watch_at)
        return true;
    /* The readers need no watcher, so they go on where the server has no connection for one. */
    self->watcher = self->watcher ?: my_connect_beside(self->coordinator, self->cancel, NULL);
    if (self->watcher && !my_sources_find_queue(&self->sources, self->watcher, &table, NULL))
        drop_watcher(self);

    gint64 now = g_get_monotonic_time();
    self->watch_at =
        now + CLAMP(table ? 0 : (now - start) * WATCH_SHARE, WATCH_PAUSE, 4 * WATCH_PAUSE);
    self->stalling_since = table ? self->stalling_since ?: start : 0;
    if (!table || now - self->stalling_since < yield_seconds * G_TIME_SPAN_SECOND)
        return true;
    return fail(error, LADLE_ERROR_CONFLICT,
                "gave way to a session that had waited %d s to lock %s and was holding up other "
                "sessions. Run it again, or raise the connection's yield_seconds",
                yield_seconds, table);
}

SessionPool *my_snapshot_readers(Snapshot *snapshot)
{
    return ((MySnapshot *)snapshot)->pool;
}

const ScanOps my_scan_ops = {.open = snapshot_open,
                             .split = snapshot_split,
                             .read = snapshot_read,
                             .watch = snapshot_watch,
                             .close = snapshot_close};

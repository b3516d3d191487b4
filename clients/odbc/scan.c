/* Where the database can name a moment, other connections read it. Elsewhere the session reads all
 * by itself, in one transaction. */
#include "clients/odbc/scan.h"

#include "clients/odbc/connect.h"
#include "clients/odbc/reader.h"
#include "clients/relational/script.h"
#include "clients/relational/split.h"

#define WATCH_PAUSE (G_TIME_SPAN_SECOND / 2)
#define PROBED_AT_ONCE 100

typedef struct {
    Snapshot snapshot;
    OdbcSession *coordinator;
    GPtrArray *selections;
    SessionPool *pool;
    bool row_security;
    char *moment; /* NULL if the coordinator reads */

    bool locks;           /* writers wait for the coordinator */
    char *holder;         /* the coordinator's name; NULL if waiters cannot be seen */
    OdbcSession *witness; /* looks for them while the coordinator reads */
    gint64 watch_at, stalling_since;
} OdbcSnapshot;

bool odbc_begin_reading(OdbcSession *session, GError **error)
{
    return odbc_begin(session, "reading", NULL, error);
}

/* Asks for the strictest isolation that a driver of no known dialect has. */
static void isolate(OdbcSession *session)
{
    SQLUINTEGER levels = 0;

    SQLGetInfo(session->link, SQL_TXN_ISOLATION_OPTION, &levels, sizeof levels, NULL);
    for (SQLULEN level = SQL_TXN_SERIALIZABLE; level >= SQL_TXN_READ_COMMITTED; level /= 2)
        if (levels & level && SQL_SUCCEEDED(SQLSetConnectAttr(session->link, SQL_ATTR_TXN_ISOLATION,
                                                              (SQLPOINTER)level, 0)))
            return;
}

/* The query that starts the coordinator's transaction. */
static const char *choose_start(OdbcSession *session, bool shared, GError **error)
{
    g_autoptr(json_t) snapshots = odbc_ask(session, "has_snapshots", NULL, error);

    if (!snapshots)
        return NULL;
    if (session->dialect == &odbc_generic)
        isolate(session);
    if (odbc_dialect_has(session->dialect, "locking"))
        return json_array_size(snapshots) > 0 ? "snapshot" : "locking";
    return shared && odbc_dialect_has(session->dialect, "coordinating") ? "coordinating"
                                                                        : "reading";
}

static void forget_selection(void *item)
{
    Selection *selection = item;

    odbc_selection_clear(selection);
    g_clear_error(&selection->error);
}

static bool begin_anew(OdbcSnapshot *self, const char *start, GError **error)
{
    OdbcSession *session = self->coordinator;

    return odbc_rollback(session, error) && odbc_begin(session, start, NULL, error) &&
           (self->row_security || odbc_do(session, "all_rows", NULL, error));
}

/* An error may spoil the transaction, so those that are left are then described in a new one. */
static bool describe_all(OdbcSnapshot *self, const char *start, GError **error)
{
    for (bool again = true; again;) {
        again = false;
        if (!begin_anew(self, start, error))
            return false;
        for (guint i = 0; i < self->selections->len; i++) {
            Selection *selection = self->selections->pdata[i];

            if (selection->error)
                continue;
            odbc_selection_clear(selection);
            if (odbc_selection_describe(self->coordinator, selection, &selection->error))
                continue;
            if (!odbc_survives(selection->error)) {
                g_propagate_error(error, g_steal_pointer(&selection->error));
                return false;
            }
            if (!(again = begin_anew(self, start, error)))
                return false;
        }
    }
    return odbc_selections_estimate(self->coordinator, self->selections, error);
}

/* A clause after each table's name does not reach the tables of users' own SQL. */
static bool reads_only_tables(const OdbcSnapshot *self)
{
    for (guint i = 0; i < self->selections->len; i++) {
        const Selection *selection = self->selections->pdata[i];

        if (selection->query ||
            (selection->where &&
             statement_has_word(selection->where, self->coordinator->spelling.syntax,
                                WORDS("SELECT"))))
            return false;
    }
    return true;
}

static bool pin_selections(OdbcSnapshot *self, const char *moment, GError **error)
{
    OdbcSession *session = self->coordinator;
    g_autofree char *clause = odbc_dialect_sql(session->dialect, "as_of", WORDS(moment));

    for (guint i = 0; clause && i < self->selections->len; i++) {
        const Selection *selection = self->selections->pdata[i];
        SqlSelection *state = selection->driver_state;

        if (selection->error)
            continue;

        g_autofree char *plain = state->from;
        state->from = g_strconcat(plain, " ", clause, NULL);
        if (!odbc_selection_try(session, selection, error))
            return false;
    }
    return true;
}

/* Leaves `moment` NULL if the server will not share one. */
static bool share_moment(OdbcSnapshot *self, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) rows = odbc_ask(self->coordinator, "moment", NULL, &cause);
    const char *moment = sql_cell(rows, 0, 0);

    if (moment && pin_selections(self, moment, &cause))
        self->moment = g_strdup(moment);
    if (odbc_survives(cause))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static bool join(Session *base, void *context, GError **error)
{
    const OdbcSnapshot *self = context;
    OdbcSession *session = odbc_session(base);

    return odbc_begin(session, "joining", WORDS(self->moment), error) &&
           (self->row_security || odbc_do(session, "all_rows", NULL, error));
}

static bool fix_moment(OdbcSnapshot *self, GError **error)
{
    OdbcSession *session = self->coordinator;
    Session *base = &session->sql.session;
    bool shared = base->slots > 1 && odbc_dialect_has(session->dialect, "moment") &&
                  (!odbc_dialect_has(session->dialect, "as_of") || reads_only_tables(self));
    const char *start = choose_start(session, shared, error);

    if (!start || !describe_all(self, start, error) || (shared && !share_moment(self, error)))
        return false;
    if (shared && !self->moment &&
        !((start = choose_start(session, false, error)) && describe_all(self, start, error)))
        return false;

    g_autoptr(json_t) holder = odbc_ask(session, "session", NULL, error);
    if (odbc_dialect_has(session->dialect, "waiter"))
        self->holder = g_strdup(sql_cell(holder, 0, 0));
    self->locks = g_str_equal(start, "locking");
    self->pool = pool_new(base, session->database_name, self->moment ? join : NULL, self);
    if (!self->moment)
        pool_lend(self->pool);
    self->snapshot = (Snapshot){
        .description = json_pack("{s:s, s:s*, s:s}", "dialect", session->dialect->name, "id",
                                 self->moment, "by",
                                 self->locks                         ? "locks"
                                 : session->dialect == &odbc_generic ? "isolation"
                                                                     : "snapshot"),
        .joinable = self->moment != NULL,
        .why_alone = self->moment ? NULL : session->dialect->why_alone,
    };
    return holder != NULL;
}

static void snapshot_close(Snapshot *snapshot)
{
    OdbcSnapshot *self = (OdbcSnapshot *)snapshot;

    if (self->witness)
        odbc_disconnect(&self->witness->sql.session);
    pool_free(self->pool);
    odbc_rollback(self->coordinator, NULL);
    g_ptr_array_unref(self->selections);
    json_decref(snapshot->description);
    g_free(self->moment);
    g_free(self->holder);
    g_free(self);
}

static Snapshot *snapshot_open(Session *session, Selection *const *selections, size_t count,
                               bool row_security, GError **error)
{
    OdbcSnapshot *self = g_new0(OdbcSnapshot, 1);

    self->coordinator = odbc_session(session);
    self->row_security = row_security;
    self->selections = g_ptr_array_new_with_free_func(forget_selection);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(self->selections, selections[i]);
    if (fix_moment(self, error))
        return &self->snapshot;
    snapshot_close(&self->snapshot);
    return NULL;
}

static json_t *snapshot_split(Snapshot *snapshot, const Selection *selection, size_t count,
                              const Cancel *cancel, GError **error)
{
    OdbcSnapshot *self = (OdbcSnapshot *)snapshot;

    if (!self->moment || !sql_split_needs_query(selection, count))
        return sql_split(NULL, selection, 1, error);

    Session *session = pool_take(self->pool, cancel, error);
    json_t *ranges = session ? sql_split(session, selection, count, error) : NULL;
    if (session)
        pool_give_back(self->pool, session, ranges != NULL);
    return ranges;
}

static BatchReader *snapshot_read(Snapshot *snapshot, const Selection *selection,
                                  const json_t *range, const Cancel *cancel, GError **error)
{
    SessionPool *pool = ((OdbcSnapshot *)snapshot)->pool;
    Session *session = pool_take(pool, cancel, error);

    return session ? odbc_reader_new(odbc_session(session), pool, selection, range, error) : NULL;
}

/* Whoever waits to lock a whole table has all later readers wait behind it, the witness too. */
static bool find_queue(OdbcSnapshot *self)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) sql = g_string_new(NULL);
    bool clear = odbc_do(self->witness, "probing", NULL, &cause) &&
                 odbc_begin_reading(self->witness, &cause);

    for (guint i = 0; clear && i < self->selections->len; i++) {
        const Selection *selection = self->selections->pdata[i];

        if (!selection->error) {
            g_string_append(sql, sql->len ? " UNION ALL SELECT 1" : "SELECT 1");
            sql_selection_append_source(sql, selection->driver_state);
            g_string_append(sql, " AND 1 = 0");
        }
        if (sql->len > 0 && (i % PROBED_AT_ONCE == 0 || i + 1 == self->selections->len)) {
            clear = odbc_run(self->witness, sql->str, &cause);
            g_string_truncate(sql, 0);
        }
    }
    odbc_rollback(self->witness, NULL);
    return error_is(cause, LADLE_ERROR_CONFLICT);
}

/* Only a coordinator that holds the snapshot for others is missed when it is gone. */
static bool find_waiter(OdbcSnapshot *self, bool *waits, GError **error)
{
    OdbcSession *coordinator = self->coordinator;
    bool holds = self->moment && odbc_dialect_has(coordinator->dialect, "joining");

    if (!self->moment && !self->witness)
        self->witness = odbc_session(odbc_connect(coordinator->sql.session.database,
                                                  coordinator->database_name, NULL, NULL));

    if (self->witness && odbc_dialect_has(coordinator->dialect, "probing")) {
        *waits = find_queue(self);
        return true;
    }

    OdbcSession *asked = self->moment ? coordinator : self->witness;
    g_autoptr(json_t) rows =
        asked ? odbc_ask(asked, "waiter", WORDS(self->holder), holds ? error : NULL) : NULL;
    *waits = json_array_size(rows) > 0;
    if (!rows && !holds)
        g_clear_pointer(&self->holder, g_free);
    return rows || !holds || fail_within(error, "the snapshot ended early: ");
}

static bool snapshot_watch(Snapshot *snapshot, GError **error)
{
    OdbcSnapshot *self = (OdbcSnapshot *)snapshot;
    int yield_seconds = self->coordinator->sql.session.database->settings.yield_seconds;
    gint64 now = g_get_monotonic_time();
    bool waits = false;

    /* A short run needs no witness. */
    self->watch_at = self->watch_at ?: now + WATCH_PAUSE;
    if (!self->moment && now < self->watch_at)
        return true;
    if (self->holder && !find_waiter(self, &waits, error))
        return false;
    /* With many tables, it takes at most a twentieth of the time. */
    gint64 end = g_get_monotonic_time();
    self->watch_at = end + CLAMP(waits ? 0 : 20 * (end - now), WATCH_PAUSE, 4 * WATCH_PAUSE);

    bool blind = self->locks && !self->holder;
    self->stalling_since = waits || blind ? self->stalling_since ?: now : 0;
    if (!self->stalling_since || now - self->stalling_since < yield_seconds * G_TIME_SPAN_SECOND)
        return true;
    if (blind)
        return fail(error, LADLE_ERROR_CONFLICT,
                    "gave way after %d s, since its locks keep writers out and it cannot see "
                    "whether any are waiting. %s; or, if nobody writes, raise the connection's "
                    "yield_seconds",
                    yield_seconds, self->coordinator->dialect->to_see_waiters);
    return fail(error, LADLE_ERROR_CONFLICT,
                "gave way to another session, which had waited %d s for its locks. Run it again, "
                "or raise the connection's yield_seconds",
                yield_seconds);
}

const ScanOps odbc_scan_ops = {snapshot_open, snapshot_split, snapshot_read, snapshot_watch,
                               snapshot_close};

/* Streams the slot from the tables' positions to the run's snapshot. */
#include "clients/postgres/log.h"
#include "clients/postgres/pgoutput.h"
#include "clients/postgres/replication.h"
#include "clients/postgres/scan.h"
#include "clients/postgres/selection.h"

#define BINARY_SINCE 140000

/* The transactions that a snapshot sees. */
typedef struct {
    uint64_t end;   /* of the WAL, just after it was taken */
    uint32_t xmax;  /* the first that it does not */
    GArray *unseen; /* of uint32_t: those before xmax that were open */
} Moment;

typedef struct {
    PgOutputTable output;
    PgOutputColumn *columns;
    uint64_t from;
    Moment saved;
} Follower;

typedef struct {
    LogCapture *capture;
    GArray *followers;
    PgOutput *output;
    PgStreamSpec spec;
    Moment now;
    uint64_t first_unseen; /* where the next run must start */
    bool in_transaction;
    bool all_take; /* every follower takes the transaction, and will take all that `now` sees */
} Reading;

/* From "xmin:xmax:xid,xid". The log names a transaction by its low 32 bits. */
static Moment moment_parse(const char *text, uint64_t end)
{
    g_auto(GStrv) parts = g_strsplit_set(text, ":,", -1);
    Moment moment = {end, 0, g_array_new(FALSE, FALSE, sizeof(uint32_t))};

    for (size_t i = 1; parts[0] && parts[i] && *parts[i]; i++) {
        uint32_t xid = (uint32_t)g_ascii_strtoull(parts[i], NULL, 10);

        if (i == 1)
            moment.xmax = xid;
        else
            g_array_append_val(moment.unseen, xid);
    }
    return moment;
}

static bool moment_sees(const Moment *moment, const PgOutputEvent *begin)
{
    if (begin->commit_lsn >= moment->end || (int32_t)(begin->xid - moment->xmax) >= 0)
        return false;
    for (guint i = 0; i < moment->unseen->len; i++)
        if (g_array_index(moment->unseen, uint32_t, i) == begin->xid)
            return false;
    return true;
}

static void follower_clear(void *item)
{
    Follower *follower = item;

    g_free(follower->columns);
    g_array_unref(follower->saved.unseen);
}

static void reading_clear(Reading *reading)
{
    pg_output_free(reading->output);
    g_array_unref(reading->followers);
    g_clear_pointer(&reading->now.unseen, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static void begin_transaction(Reading *self, const PgOutputEvent *begin)
{
    bool seen = moment_sees(&self->now, begin);

    if (!seen)
        self->first_unseen = MIN(self->first_unseen, begin->commit_lsn);
    if (seen && self->all_take)
        return;
    self->all_take = seen;
    for (guint i = 0; i < self->followers->len; i++) {
        Follower *follower = &g_array_index(self->followers, Follower, i);

        follower->output.takes_transaction =
            seen && begin->commit_lsn >= follower->from && !moment_sees(&follower->saved, begin);
        self->all_take &= begin->commit_lsn >= follower->saved.end;
    }
}

static bool take_message(void *context, Slice message, uint64_t reached, bool *enough,
                         GError **error)
{
    Reading *self = context;
    PgOutputEvent event;

    if (!message.data) {
        *enough = !self->in_transaction && reached >= self->now.end;
        return true;
    }
    if (!pg_output_decode(self->output, message, &event, error))
        return false;
    if (event.step == PG_OUTPUT_OTHER)
        return true;
    self->in_transaction = event.step == PG_OUTPUT_BEGIN;
    if (self->in_transaction && !(*enough = event.commit_lsn >= self->now.end))
        begin_transaction(self, &event);
    return true;
}

static bool names_include(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (g_str_equal(json_string_value(json_array_get(names, i)), name))
            return true;
    return false;
}

static size_t count_key_among(const LogTable *table, const json_t *names)
{
    size_t count = 0;

    for (size_t i = 0; i < table->key_count; i++)
        count += names_include(names, table->selection->columns_read->fields[table->key[i]].name);
    return count;
}

/* Notes the indexes that keep the key unique. Unless one of them has done so since the last run,
 * two rows may have shared a key, and then its last change does not decide its row. */
static void note_guards(LogTable *table)
{
    json_t *guards = json_array();
    bool lasted = false;
    const char *id;
    json_t *columns;

    json_object_foreach (json_object_get(table->notes, "keys"), id, columns) {
        if (count_key_among(table, columns) < json_array_size(columns))
            continue;
        json_array_append_new(guards, json_string(id));
        lasted |= names_include(json_object_get(table->position, "guards"), id);
    }
    table->unique = json_array_size(guards) > 0;
    if (table->wanted && table->merges && !lasted && !table->reload)
        table->reload = g_strdup("the unique index of its key was replaced");
    json_object_set_new(table->notes, "guards", guards);
}

static bool check_key(LogTable *table, GError **error)
{
    size_t index;
    json_t *item;

    json_array_foreach (json_object_get(table->notes, "members"), index, item)
        if (!json_get_boolean(item, "full", false) &&
            (table->key_count == 0 ||
             count_key_among(table, json_object_get(item, "identity")) < table->key_count))
            return fail(error, LADLE_ERROR_INVALID,
                        "the log names a row of %s by its replica identity, which lacks a column "
                        "of the key; import the identity's columns and use them as the key, or "
                        "set REPLICA IDENTITY FULL",
                        json_get_string(item, "name", ""));
    note_guards(table);
    return table->unique || !table->merges ||
           fail(error, LADLE_ERROR_INVALID,
                "merging from the log needs a key with a unique index that is not deferrable, on "
                "columns that are NOT NULL; add one, set \"incremental.merge\" to false, or use "
                "the method diff");
}

/* What was published before the snapshot must be what the snapshot holds. */
static bool check_layout(PgSession *pg, const LogCapture *capture, LogTable *table, GError **error)
{
    g_autoptr(json_t) now = pg_log_table(pg, capture, table, error);
    const json_t *layout = json_object_get(now, "layout");

    if (!now)
        return false;
    if (!json_equal(layout, json_object_get(table->notes, "layout")))
        return fail(error, LADLE_ERROR_CONFLICT,
                    "its partitions or its publication changed as the run began; run it again");
    json_object_update(table->notes, now);
    if (table->wanted && !json_equal(layout, json_object_get(table->position, "layout")))
        table->reload = g_strdup("its partitions or its publication changed");
    return true;
}

static void add_follower(Reading *self, LogTable *table)
{
    const Schema *schema = table->selection->columns_read;
    const PgSelection *state = table->selection->driver_state;
    const json_t *types = json_object_get(table->notes, "types");
    Follower follower = {
        .columns = g_new(PgOutputColumn, schema->count + 1),
        .from = pg_lsn_parse(json_get_string(table->position, "lsn", NULL)),
        .saved = moment_parse(json_get_string(table->position, "transactions", ""),
                              pg_lsn_parse(json_get_string(table->position, "end", NULL))),
    };

    follower.output = (PgOutputTable){
        table, follower.columns, json_get_boolean(state->layout, "has_children", false), false};
    for (size_t i = 0; i < schema->count; i++) {
        const PgType *type = &state->types[state->sql.picked[i]];

        follower.columns[i] = (PgOutputColumn){json_get_integer(types, schema->fields[i].name, 0),
                                               type->wire, type->delimiter};
        /* The choice is one for all columns, and only the server can give its own text. */
        self->spec.binary &= pg_selection_is_binary(table->selection, i);
    }
    g_array_append_val(self->followers, follower);
}

static void follow_members(PgOutput *output, PgOutputTable *table)
{
    const json_t *members = json_object_get(table->table->notes, "members");
    g_autofree Oid *oids = g_new(Oid, json_array_size(members) + 1);

    for (size_t i = 0; i < json_array_size(members); i++)
        oids[i] = json_get_integer(json_array_get(members, i), "oid", 0);
    pg_output_follow(output, table, oids, json_array_size(members));
}

static bool stream(Reading *self, PgSession *pg, const char *transactions, GError **error)
{
    if (!pg_replication_find_end(pg, &self->first_unseen, error))
        return false;
    self->now = moment_parse(transactions, self->first_unseen);
    self->output = pg_output_new(self->spec.binary);
    for (guint i = 0; i < self->followers->len; i++) {
        Follower *follower = &g_array_index(self->followers, Follower, i);

        if (follower->saved.end > self->now.end)
            return fail(error, LADLE_ERROR_NOT_FOUND,
                        "the server's log ends before the saved position, as after a restore");
        self->spec.from = i ? MIN(self->spec.from, follower->from) : follower->from;
        follow_members(self->output, &follower->output);
    }
    return pg_prepare_for_bulk(pg, error) && pg_replication_start(pg, &self->spec, error) &&
           pg_replication_follow(pg, take_message, self, error) &&
           pg_output_flush(self->output, error);
}

static bool read_log(Reading *self, PgSession *worker, const char *transactions, GError **error)
{
    LogCapture *capture = self->capture;
    bool any = false;

    for (size_t i = 0; i < capture->count; i++) {
        LogTable *table = capture->tables[i];

        if (table->error || !check_layout(worker, capture, table, &table->error) ||
            !check_key(table, &table->error))
            continue;
        any = true;
        if (table->wanted && !table->reload)
            add_follower(self, table);
    }
    if (!any)
        return true;

    Session *link = pg_connect_replication(worker->session.database, PQdb(worker->link),
                                           worker->session.cancel, error);
    g_autofree char *slot = link ? pg_slot_for_link(pg_session(link), capture, error) : NULL;

    self->spec.slot = slot;

    bool streamed = slot && stream(self, pg_session(link), transactions, error);
    g_clear_pointer(&link, pg_disconnect);

    /* A slot that is further on streams from where it is, without a word. */
    g_autoptr(json_t) server = pg_log_server(worker, capture, streamed ? error : NULL);
    if (server)
        pg_log_check_positions(capture, server);
    return streamed && server;
}

bool pg_log_read(const Session *session, Snapshot *snapshot, LogCapture *capture,
                 const Cancel *cancel, GError **error)
{
    const char *transactions = json_get_string(snapshot->description, "transactions", "");
    SessionPool *workers = pg_snapshot_workers(snapshot);
    PgSession *worker = pg_session(pool_take(workers, cancel, error));

    if (!worker)
        return false;

    g_auto(Reading) reading = {capture, g_array_new(FALSE, FALSE, sizeof(Follower)),
                               .spec = {NULL, pg_log_publication(capture), 0,
                                        PQserverVersion(worker->link) >= BINARY_SINCE}};
    g_array_set_clear_func(reading.followers, follower_clear);

    bool read = read_log(&reading, worker, transactions, error);
    pool_give_back(workers, &worker->session,
                   read && PQtransactionStatus(worker->link) == PQTRANS_INTRANS);
    for (size_t i = 0; read && i < capture->count; i++) {
        LogTable *table = capture->tables[i];

        if (!table->error)
            table->next = json_pack("{s:s, s:s, s:s, s:s, s:O, s:O, s:O}", "lsn",
                                    pg_lsn_text(reading.first_unseen).text, "end",
                                    pg_lsn_text(reading.now.end).text, "transactions", transactions,
                                    "publication", pg_log_publication(capture), "table",
                                    json_object_get(table->notes, "table"), "layout",
                                    json_object_get(table->notes, "layout"), "guards",
                                    json_object_get(table->notes, "guards"));
    }
    return read;
}

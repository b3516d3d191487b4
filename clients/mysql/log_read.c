/* Streams the binary log from the tables' positions to the run's snapshot. */
#include "clients/mysql/driver.h"
#include "clients/mysql/log.h"

#define END_OF_LOG 0xfe
#define DUMP_WITHOUT_WAITING 1
#define EVENTS_PER_CANCEL_CHECK 256

/* With no server id, the request displaces no replica. */
static bool request_dump(MySession *link, const BinlogPlace *from, GError **error)
{
    char request[10 + sizeof from->file];
    char *name = store_le32(
        store_le16(store_le32(request, (uint32_t)from->offset), DUMP_WITHOUT_WAITING), 0);
    size_t size = (size_t)(stpcpy(name, from->file) - request);

    return my_run(link, error,
                  "SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', "
                  "@mariadb_slave_capability = 4") &&
           (link->link->methods->db_command(my_link(link), COM_BINLOG_DUMP, request, size, true,
                                            NULL) == 0 ||
            my_fail(link, error));
}

static bool has_reached(const Binlog *log, const BinlogPlace *end)
{
    return binlog_reached(log) && binlog_place_compare(binlog_reached(log), end) >= 0;
}

static bool fail_dump(MySession *link, const BinlogPlace *from, GError **error)
{
    GError *cause = NULL;

    my_fail(link, &cause);
    if (link->last_error == ER_MASTER_FATAL_ERROR_READING_BINLOG) {
        cause->code = LADLE_ERROR_NOT_FOUND;
        g_prefix_error(&cause,
                       "the server cannot send its binary log from %s:%" G_GUINT64_FORMAT ": ",
                       from->file, from->offset);
    }
    g_propagate_error(error, cause);
    return false;
}

/* Until `end`, or the end of what the server will send. */
static bool take_events(MySession *link, Binlog *log, const BinlogPlace *end, GError **error)
{
    BinlogPlace from = *binlog_restart(log);

    if (!request_dump(link, &from, error))
        return false;
    for (unsigned count = 1; !has_reached(log, end); count++) {
        size_t size = mysql_net_read_packet(my_link(link));

        if (size == packet_error)
            return fail_dump(link, &from, error);

        const char *packet = (const char *)link->link->net.read_pos;
        if (size == 0 || (uint8_t)packet[0] == END_OF_LOG)
            return true;
        if (!binlog_decode(log, (Slice){packet + 1, size - 1}, error))
            return false;
        if (count % EVENTS_PER_CANCEL_CHECK == 0) {
            link->in_bulk = true;
            if (!cancel_check(link->sql.session.cancel, error))
                return false;
        }
    }
    return true;
}

/* The server closes a connection that it has refused the log. */
static void advise_on_denial(const MySession *my, const Cancel *cancel, GError **error)
{
    MySession *other =
        error && error_is(*error, LADLE_ERROR_DENIED) ? my_connect_beside(my, cancel, NULL) : NULL;

    if (other) {
        my_log_advise_grant(other, "REPLICATION SLAVE", "*.*", error);
        my_disconnect(&other->sql.session);
    }
}

bool my_log_stream(const MySession *my, Binlog *log, const BinlogPlace *end, const Cancel *cancel,
                   GError **error)
{
    gint64 patience = G_TIME_SPAN_SECOND * session_patience_seconds(&my->sql.session);

    /* MySQL holds back what it has not yet synced. */
    for (gint64 deadline = 0;;) {
        MySession *link = my_connect_beside(my, cancel, error);

        if (!link)
            return false;

        bool taken = g_str_equal(link->server, my->server)
                         ? take_events(link, log, end, error)
                         : fail(error, LADLE_ERROR_CONFLICT,
                                "the URL leads to several servers, and each has a log of its own");
        link->unfinished = link->in_bulk = false;
        my_disconnect(&link->sql.session);
        if (!taken) {
            advise_on_denial(my, cancel, error);
            return false;
        }
        if (has_reached(log, end))
            break;
        deadline = deadline ?: g_get_monotonic_time() + patience;
        if (g_get_monotonic_time() >= deadline)
            return fail(error, LADLE_ERROR_UNAVAILABLE,
                        "the server did not send its binary log up to the snapshot");
        if (!cancel_sleep(cancel, CANCEL_POLL_MS, error))
            return false;
    }
    if (binlog_place_compare(binlog_reached(log), end) != 0)
        return fail(error, LADLE_ERROR_NOT_FOUND,
                    "the server's binary log does not lead from the saved position to the "
                    "snapshot, as after a restore");
    return binlog_flush(log, error);
}

typedef struct {
    const MySession *coordinator;
    const Cancel *cancel;
    const json_t *end;
    json_t *server; /* a row: what tells it from others, and whether it folds names */
    GPtrArray *tables;
} Reading;

static void reading_clear(Reading *reading)
{
    json_decref(reading->server);
    g_ptr_array_unref(reading->tables);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static bool check_position(const Reading *self, const MyLogTable *described, GError **error)
{
    LogTable *table = described->binlog.table;
    const json_t *position = table->position;

    if (!table->wanted)
        return true;
    if (g_strcmp0(json_get_string(position, "server", NULL), sql_cell(self->server, 0, 0)) != 0)
        return fail(error, LADLE_ERROR_NOT_FOUND,
                    "the server is not the one of the last run, as after a failover");
    if (g_strcmp0(json_get_string(position, "unlogged", NULL), sql_cell(self->server, 0, 2)) != 0)
        table->reload = g_strdup("the server applied another's changes without logging them");
    else if (!g_str_equal(json_get_string(position, "layout", ""), described->layout))
        table->reload = g_strdup("its columns or its foreign keys changed");
    return true;
}

static bool describe_tables(Reading *self, MySession *my, const LogCapture *capture, GError **error)
{
    self->server =
        my_query(my,
                 my->is_mariadb ? "SELECT @@GLOBAL.server_id, @@lower_case_table_names, "
                                  "IF(@@log_slave_updates, NULL, NULLIF(@@gtid_slave_pos, ''))"
                                : "SELECT @@server_uuid, @@lower_case_table_names",
                 error);
    for (size_t i = 0; self->server && i < capture->count; i++) {
        LogTable *table = capture->tables[i];
        MyLogTable *described = table->error ? NULL : my_log_table_new(my, table, &table->error);

        if (described) {
            g_ptr_array_add(self->tables, described);
            check_position(self, described, &table->error);
        }
    }
    return self->server != NULL;
}

static const json_t *start_of(const Reading *self, const LogTable *table)
{
    return table->wanted && !table->reload ? json_object_get(table->position, "binlog") : self->end;
}

/* Tables are mostly at one position. One that fell behind, perhaps too far, is read apart. */
static void read_from(const Reading *self, const json_t *start)
{
    g_autoptr(Binlog) log = binlog_new(start, sql_cell_integer(self->server, 0, 1, 0));
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    BinlogPlace end = binlog_place_from_json(self->end);

    for (guint i = 0; i < self->tables->len; i++) {
        MyLogTable *described = self->tables->pdata[i];
        const LogTable *table = described->binlog.table;

        if (table->error || table->next || !json_equal(start_of(self, table), start))
            continue;
        g_ptr_array_add(members, described);
        binlog_follow(log, &described->binlog);
    }

    g_autoptr(json_t) reached = my_log_stream(self->coordinator, log, &end, self->cancel, &error)
                                    ? binlog_position(log)
                                    : NULL;
    for (guint i = 0; i < members->len; i++) {
        const MyLogTable *described = members->pdata[i];
        LogTable *table = described->binlog.table;

        if (reached)
            table->next = json_pack("{s:O, s:s?, s:s, s:s*}", "binlog", reached, "server",
                                    sql_cell(self->server, 0, 0), "layout", described->layout,
                                    "unlogged", sql_cell(self->server, 0, 2));
        else
            g_set_error(&table->error, LADLE_ERROR, error->code, "%s%s", error->message,
                        error_is(error, LADLE_ERROR_DATA)
                            ? ". To go on past it, reload the table once with \"mode\":\"replace\""
                            : "");
    }
}

bool my_log_read(const Session *session, Snapshot *snapshot, LogCapture *capture,
                 const Cancel *cancel, GError **error)
{
    g_auto(Reading) reading = {(const MySession *)session, cancel,
                               json_object_get(snapshot->description, "binlog"),
                               .tables = g_ptr_array_new_with_free_func(my_log_table_free)};
    SessionPool *readers = my_snapshot_readers(snapshot);
    Session *reader = pool_take(readers, cancel, error);

    if (!reader)
        return false;

    bool described = describe_tables(&reading, my_session(reader), capture, error);
    pool_give_back(readers, reader, my_is_sound(my_session(reader)));
    for (guint i = 0; described && i < reading.tables->len; i++) {
        LogTable *table = ((MyLogTable *)reading.tables->pdata[i])->binlog.table;

        if (!table->error && !start_of(&reading, table))
            g_set_error(&table->error, LADLE_ERROR, LADLE_ERROR_NOT_FOUND,
                        "the saved position is not one of a binary log");
        if (!table->error && !table->next)
            read_from(&reading, start_of(&reading, table));
    }
    return described;
}

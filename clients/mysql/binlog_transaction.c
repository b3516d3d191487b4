/* Only committed transactions are logged, so rows are given as they come. XA is the exception: its
 * rows are logged when it is prepared, and wait here for the word that commits them. */
#include "clients/mysql/binlog_state.h"
#include "clients/mysql/binlog_statement.h"

#define MAX_HELD_BYTES ((size_t)64 << 20)
#define FLAG_USES_TEMPORARY_TABLE 0x04

/* An XA transaction that has not ended. */
struct Prepared {
    BinlogPlace start;
    char *xid;
    GString *events; /* those that matter, each an Event and its body */
    bool overflowed;
};

static Prepared *prepared_new(void)
{
    Prepared *prepared = g_new0(Prepared, 1);

    prepared->events = g_string_new(NULL);
    return prepared;
}

static void prepared_free(void *item)
{
    Prepared *prepared = item;

    g_string_free(prepared->events, TRUE);
    g_free(prepared->xid);
    g_free(prepared);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prepared, prepared_free)

void binlog_xa_begin(Binlog *log, const json_t *position)
{
    size_t index;
    json_t *xid;

    log->prepared = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, prepared_free);
    json_array_foreach (json_object_get(position, "xa_elsewhere"), index, xid) {
        Prepared *prepared = prepared_new();

        prepared->xid = g_strdup(json_string_value(xid) ?: "");
        g_hash_table_replace(log->prepared, prepared->xid, prepared);
    }
}

void binlog_xa_end(Binlog *log)
{
    g_clear_pointer(&log->preparing, prepared_free);
    g_hash_table_unref(log->prepared);
}

void binlog_xa_save(const Binlog *log, json_t *position)
{
    g_autoptr(json_t) elsewhere = json_array();
    const BinlogPlace *earliest = NULL;
    GHashTableIter iterator;
    void *item;

    for (g_hash_table_iter_init(&iterator, log->prepared);
         g_hash_table_iter_next(&iterator, NULL, &item);) {
        const Prepared *prepared = item;

        if (prepared->overflowed)
            continue;
        if (prepared->events->len == 0)
            json_array_append_new(elsewhere, json_lenient_string(prepared->xid));
        else if (!earliest || binlog_place_compare(&prepared->start, earliest) < 0)
            earliest = &prepared->start;
    }
    if (earliest)
        json_object_set_new(position, "xa_start", binlog_place_to_json(earliest));
    if (json_array_size(elsewhere) > 0)
        json_object_set(position, "xa_elsewhere", elsewhere);
}

void binlog_start_preparing(Binlog *log)
{
    if (log->preparing)
        return;
    log->preparing = prepared_new();
    log->preparing->start = log->place;
    log->preparing->start.offset = log->transaction_start;
}

static void hold(Binlog *log, const Event *event)
{
    Prepared *prepared = log->preparing;
    size_t size = sizeof *event + event->body.size;

    if ((prepared->overflowed |= log->held_bytes + size > MAX_HELD_BYTES))
        return;
    bytes_append(prepared->events, event, sizeof *event);
    bytes_append(prepared->events, event->body.data, event->body.size);
    log->held_bytes += size;
}

/* Takes `ended`, which is NULL if the part of the log that was read does not have it. */
static bool end_prepared(Binlog *log, Prepared *ended, bool commits, GError **error)
{
    g_autoptr(Prepared) prepared = ended;

    log->held_bytes -= prepared ? prepared->events->len : 0;
    if (!commits || log->is_early)
        return true;
    if (!prepared || prepared->overflowed) {
        binlog_rows_reload_all(log->rows,
                               "an XA transaction was committed that was too large to hold, or "
                               "prepared before the table was read");
        return true;
    }
    for (size_t at = 0; at < prepared->events->len;) {
        Event event;

        memcpy(&event, prepared->events->str + at, sizeof event);
        event.body.data = prepared->events->str + at + sizeof event;
        at += sizeof event + event.body.size;
        if (!binlog_take_change(log, &event, error))
            return false;
    }
    return true;
}

static Prepared *steal_prepared(Binlog *log, const char *xid)
{
    Prepared *prepared = g_hash_table_lookup(log->prepared, xid);

    g_hash_table_steal(log->prepared, xid);
    return prepared;
}

static bool take_prepare(Binlog *log, Slice body, GError **error)
{
    if (!log->preparing || !log->preparing->xid || body.size == 0)
        return binlog_fail_damaged(error);

    Prepared *prepared = g_steal_pointer(&log->preparing);
    bool in_one_phase = body.data[0];
    if (in_one_phase)
        return end_prepared(log, prepared, true, error);
    end_prepared(log, steal_prepared(log, prepared->xid), false, NULL);
    g_hash_table_insert(log->prepared, prepared->xid, prepared);
    return true;
}

static void reload_for_statement(Binlog *log)
{
    binlog_rows_reload_all(log->rows, "a session logged a write as a statement, not as rows; see "
                                      "that binlog_format is ROW in all sessions");
}

static bool take_definition(Binlog *log, const char *schema, bool truncates, GError **error)
{
    /* Its names may be in another character set. */
    if (!g_utf8_validate_len(log->sql->str, log->sql->len, NULL)) {
        binlog_rows_reload_all(log->rows, "a statement that is not in UTF-8 altered some table");
        return true;
    }

    g_autoptr(GPtrArray) names = binlog_statement_names(log->sql->str, schema);
    for (guint i = 0; i < names->len; i += 2)
        if (!binlog_rows_redefine(log->rows, names->pdata[i], names->pdata[i + 1],
                                  truncates && names->len == 2, error))
            return false;
    return true;
}

static bool take_query(Binlog *log, const Event *event, GError **error)
{
    Cursor cursor = cursor_over(event->body);
    char schema[UINT8_MAX + 1] = "";
    const char *xid = "";

    /* The thread and the seconds; later the error, the session's settings, and a NUL. */
    cursor_take(&cursor, 8);

    size_t schema_size = cursor_byte(&cursor);
    cursor_take(&cursor, 2);
    cursor_take(&cursor, binlog_take_number(&cursor, 2));

    Slice name = cursor_take(&cursor, schema_size);
    memcpy(schema, name.data, name.size);
    cursor_byte(&cursor);
    if (cursor.failed)
        return binlog_fail_damaged(error);
    if (binlog_event_types[event->type].kind == EVENT_COMPRESSED_QUERY &&
        !binlog_rows_inflate(log->rows, &cursor, error))
        return false;
    g_string_append_len(g_string_truncate(log->sql, 0), cursor.at, (gssize)cursor_left(&cursor));

    StatementKind kind = binlog_statement_kind(log->sql->str, &xid);
    switch (kind) {
    case STATEMENT_HARMLESS:
        return true;
    case STATEMENT_XA_START:
    case STATEMENT_XA_END:
        if (kind == STATEMENT_XA_END && !log->preparing)
            return binlog_fail_damaged(error);
        binlog_start_preparing(log);
        g_free(log->preparing->xid);
        log->preparing->xid = g_strdup(xid);
        return true;
    case STATEMENT_XA_COMMIT:
    case STATEMENT_XA_ROLLBACK:
        return log->preparing ? binlog_fail_damaged(error)
                              : end_prepared(log, steal_prepared(log, xid),
                                             kind == STATEMENT_XA_COMMIT, error);
    default:
        break;
    }
    if (log->preparing)
        hold(log, event);
    else if (log->is_early)
        return true;
    else if (kind == STATEMENT_ROLLBACK)
        binlog_rows_roll_back(log->rows);
    else if (kind == STATEMENT_WRITE)
        reload_for_statement(log);
    else
        return take_definition(
            log, schema, kind == STATEMENT_TRUNCATE && !(event->flags & FLAG_USES_TEMPORARY_TABLE),
            error);
    return true;
}

bool binlog_take_change(Binlog *log, const Event *event, GError **error)
{
    EventKind kind = binlog_event_types[event->type].kind;
    bool applies = !log->preparing && !log->is_early;
    bool matters = true;

    switch (kind) {
    case EVENT_IDLE:
    case EVENT_HEARTBEAT:
        return true;
    case EVENT_QUERY:
    case EVENT_COMPRESSED_QUERY:
        return take_query(log, event, error);
    case EVENT_XA_PREPARE:
        return take_prepare(log, event->body, error);
    case EVENT_MAP:
        if (!binlog_rows_map(log->rows, event->body, applies, &matters, error))
            return false;
        break;
    case EVENT_ROWS:
        if (!binlog_rows_change(log->rows, binlog_event_types[event->type].form, event->body,
                                applies, &matters, error))
            return false;
        break;
    case EVENT_LOAD:
        if (applies)
            reload_for_statement(log);
        break;
    case EVENT_INCIDENT:
        if (applies)
            binlog_rows_reload_all(log->rows, "the server noted that its log lacks changes");
        break;
    default:
        return fail(error, LADLE_ERROR_DATA, "Ladle does not know its type, %u", event->type);
    }
    if (log->preparing && matters)
        hold(log, event);
    return true;
}

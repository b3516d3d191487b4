#include "clients/mysql/binlog_follower.h"

Follower *binlog_follower_new(const BinlogTable *table)
{
    const Selection *selection = table->table->selection;
    Follower *follower = g_new(Follower, 1);

    *follower = (Follower){table->table, table->columns,
                           .in_key = g_new0(bool, selection->columns_read->count),
                           .scratch = g_string_new(NULL)};
    for (size_t i = 0; i < table->table->key_count; i++)
        follower->in_key[table->table->key[i]] = true;
    return follower;
}

void binlog_follower_free(Follower *follower)
{
    g_string_free(follower->scratch, TRUE);
    g_clear_pointer(&follower->batch, batch_free);
    g_free(follower->in_key);
    g_free(follower->kinds);
    g_free(follower->missing);
    g_free(follower);
}

bool binlog_follower_flush(Follower *follower, GError **error)
{
    Batch *batch = follower->batch;

    if (!batch || batch->rows == 0)
        return true;

    LogChanges changes = {batch, follower->kinds, follower->any_missing ? follower->missing : NULL};
    bool taken = follower->table->take(follower->table, &changes, error);
    if (follower->any_missing)
        memset(follower->missing, false, batch->rows * batch->schema->count);
    follower->any_missing = false;
    follower->bytes = 0;
    batch_clear(batch);
    return taken;
}

/* For the two rows of an update. */
static bool make_room(Follower *follower, GError **error)
{
    if (G_UNLIKELY(!follower->batch)) {
        const Schema *schema = follower->table->selection->columns_read;

        follower->batch = batch_new(schema);
        batch_reserve(follower->batch, 2);
        follower->kinds = g_malloc(follower->batch->row_limit);
        follower->missing = g_malloc0_n(follower->batch->row_limit, schema->count);
    }
    follower->touched = true;
    return (follower->batch->rows + 2 <= follower->batch->row_limit &&
            follower->bytes < BATCH_BYTES) ||
           binlog_follower_flush(follower, error);
}

static void add_row(Follower *follower, const CellShape *shapes, LogKind kind, const Slice *cells,
                    const Slice *unchanged)
{
    Batch *batch = follower->batch;
    size_t width = batch->schema->count;
    bool key_only = (kind == LOG_BEFORE || kind == LOG_DELETE) && follower->table->key_count > 0;

    for (size_t i = 0; i < width; i++) {
        const BinlogColumn *column = &follower->columns[i];
        Slice cell = !cells || (key_only && !follower->in_key[i]) ? (Slice){NULL, 0}
                                                                  : cells[column->ordinal];

        if (cell.size == ABSENT && unchanged)
            cell = unchanged[column->ordinal];
        if (cell.data && cell_append(&batch->columns[i], column, &shapes[column->ordinal], cell,
                                     follower->scratch)) {
            follower->bytes += batch->columns[i].storage == STORAGE_BYTES ? cell.size : 0;
            continue;
        }
        column_append_null(&batch->columns[i]);
        /* The log may have NULL for a virtual column that the server did not compute. */
        if (cell.data || cell.size == ABSENT || (column->unreadable && cells && !key_only))
            follower->any_missing = follower->missing[batch->rows * width + i] = true;
    }
    follower->kinds[batch->rows++] = (uint8_t)kind;
}

bool binlog_follower_take(Follower *follower, const CellShape *shapes, RowsAction action,
                          const Slice *first, const Slice *second, GError **error)
{
    const LogTable *table = follower->table;

    if (!make_room(follower, error))
        return false;
    if (action != ROWS_UPDATE) {
        add_row(follower, shapes, action == ROWS_INSERT ? LOG_INSERT : LOG_DELETE, first, NULL);
        return true;
    }

    bool moves = table->key_count == 0;
    for (size_t i = 0; i < table->key_count; i++)
        moves |= cell_has_changed(first, second, follower->columns[table->key[i]].ordinal);
    if (moves)
        add_row(follower, shapes, LOG_BEFORE, first, NULL);
    add_row(follower, shapes, LOG_UPDATE, second, first);
    return true;
}

bool binlog_follower_truncate(Follower *follower, GError **error)
{
    if (!make_room(follower, error))
        return false;
    add_row(follower, NULL, LOG_TRUNCATE, NULL, NULL);
    return true;
}

/* Takes a driver's changes into the backlog. There, a change is an insert, an update or a delete of
 * one key: an update that moves a row to another key has become a delete and an insert. */
#include "engine/sync/log_feed.h"

static bool reload(LogFeed *feed, const char *reason, bool expected)
{
    if (!feed->table.reload) {
        feed->table.reload = g_strdup(reason);
        feed->expected = expected;
    }
    return true;
}

/* Counts the values with a fault in: should one still be the row's, the snapshot reports it. */
static bool *gather_missing(const LogChanges *changes)
{
    const Batch *batch = changes->rows;
    size_t width = batch->schema->count;

    if (batch->faults->len == 0)
        return g_memdup2(changes->missing, batch->rows * width);

    bool *missing = changes->missing ? g_memdup2(changes->missing, batch->rows * width)
                                     : g_new0(bool, batch->rows *width);
    for (guint i = 0; i < batch->faults->len; i++) {
        const Fault *fault = &g_array_index(batch->faults, Fault, i);

        if (fault->column < 0)
            memset(missing + fault->row * width, true, width);
        else
            missing[fault->row * width + (size_t)fault->column] = true;
    }
    return missing;
}

static bool lacks_key(const LogTable *table, const bool *missing)
{
    for (size_t i = 0; i < table->key_count; i++)
        if (missing[table->key[i]])
            return true;
    return false;
}

static bool take(LogTable *table, const LogChanges *changes, GError **error)
{
    LogFeed *feed = (LogFeed *)((char *)table - offsetof(LogFeed, table));
    const Batch *batch = changes->rows;
    size_t width = batch->schema->count;
    g_autofree bool *missing = gather_missing(changes);
    g_autofree uint8_t *kinds = g_memdup2(changes->kinds, batch->rows);
    g_autofree KeyHash *hashes = g_new0(KeyHash, batch->rows);
    g_autoptr(GString) scratch = g_string_new(NULL);

    if (table->reload || batch->rows == 0)
        return true;
    for (size_t row = 0; row < batch->rows; row++) {
        const bool *lacks = missing ? missing + row * width : NULL;
        bool is_new = kinds[row] == LOG_INSERT || kinds[row] == LOG_UPDATE;

        if (kinds[row] == LOG_TRUNCATE && table->merges)
            return reload(feed, "it was truncated", true);
        if (kinds[row] == LOG_TRUNCATE)
            continue;
        if (lacks && lacks_key(table, lacks))
            return reload(feed, "the log lacks the key of a changed row", false);
        feed->has_missing |= lacks && is_new && memchr(lacks, true, width);
        if (table->key_count > 0)
            hashes[row] = key_hash(batch, row, table->key, table->key_count, scratch);
        if (row == 0 || kinds[row - 1] != LOG_BEFORE)
            continue;
        if (table->key_count > 0 && memcmp(&hashes[row - 1], &hashes[row], sizeof *hashes) == 0) {
            kinds[row - 1] = BACKLOG_NOTHING;
        } else {
            kinds[row - 1] = LOG_DELETE;
            kinds[row] = LOG_INSERT;
        }
    }
    for (size_t row = 0; row < batch->rows; row++)
        feed->gained += (kinds[row] == LOG_INSERT) - (kinds[row] == LOG_DELETE);
    if (table->merges && (feed->has_missing || feed->filters) && !feed->fetches)
        return reload(feed, "the log lacks values, which cannot be read by the key", true);
    return backlog_add(&feed->backlog, &(LogChanges){changes->rows, kinds, missing}, hashes, error);
}

void log_intake_begin(LogFeed *feed, Temporary *file)
{
    const SyncContext *context = feed->context;

    feed->backlog.file = file;
    feed->table.key = context->key;
    feed->table.key_count = context->key_count;
    feed->table.merges = !json_is_false(json_object_get(context->options, "merge"));
    feed->table.wanted = context->position;
    feed->table.take = take;
    feed->fetches = feed->ops->fetch && context->key_count > 0;
    for (size_t i = 0; i < context->key_count; i++)
        feed->fetches &= !context->table->columns->fields[context->key[i]].type.list;
}

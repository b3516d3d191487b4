#include "engine/import/origin.h"
#include "engine/packed_value.h"
#include "engine/sync/diff_feed.h"
#include "engine/sync/diff_state.h"

typedef struct {
    BatchReader base;
    const DiffFeed *feed;
    DiffShard *shard;
    const Cancel *cancel;
    StateReader *old_state; /* NULL if the changes are whole, and have been given already */
    StateWriter *new_state; /* NULL at the end */
    size_t next_bucket, end_bucket;
    int64_t rows;
    bool changed;

    /* Of the current bucket: first its entries are gone through, then its keys, for deletes. */
    Tally *tally;
    InventoryBucket *entries;
    size_t next_key;
} ShardReader;

/* Whether a key from the state is one that value_unpack can take. */
static bool key_is_sound(const SyncContext *context, Slice key)
{
    const char *at = key.data;

    for (size_t i = 0; at && i < context->key_count; i++)
        at = value_skip(at, key.data + key.size,
                        context->table->columns->fields[context->key[i]].type);
    return at == key.data + key.size;
}

static void append_key(const SyncContext *context, Batch *batch, const char *key)
{
    for (size_t i = 0; i < context->key_count; i++)
        key = value_unpack(key, &batch->columns[context->key[i]]);
    for (size_t i = 0; i < context->table->columns->count; i++)
        if (batch->columns[i].count == batch->rows)
            column_append_null(&batch->columns[i]);
}

static bool fail_at_key(const SyncContext *context, Slice key, const char *problem, GError **error)
{
    g_autoptr(Batch) batch = batch_new(context->table->columns);

    append_key(context, batch, key.data);

    g_autofree char *row = origin_name_row(NULL, batch, 0);
    return fail(error, LADLE_ERROR_DATA, "%s %s", row, problem);
}

static bool take_entry(ShardReader *self, Batch *batch, size_t *bytes, GError **error)
{
    const SyncContext *context = self->feed->context;
    InventoryEntry entry;

    if (!inventory_bucket_next(self->entries, &entry, error))
        return false;
    if (entry.key.size == 0) {
        g_clear_pointer(&self->entries, inventory_bucket_free);
        return state_write_bucket(self->new_state, self->tally, self->old_state, error);
    }

    const KeyTally *key = tally_add(self->tally, SIDE_TABLE, entry.key, entry.hash);
    self->rows++;
    if (key->rows[SIDE_TABLE] > 1)
        return fail_at_key(context, entry.key,
                           "is not the only one with its key; set incremental.key to columns that "
                           "are unique",
                           error);
    if (!self->old_state || (key->rows[SIDE_FILES] && key->hashes[SIDE_FILES] == entry.hash))
        return true;
    if (entry.row.size == 0)
        return fail_at_key(context, entry.key,
                           "has the hash of another; import again with the mode replace", error);
    for (size_t i = 0; i < context->table->columns->count; i++)
        entry.row.data = value_unpack(entry.row.data, &batch->columns[i]);
    change_end_row(batch, key->rows[SIDE_FILES] ? CHANGE_UPDATE : CHANGE_INSERT, -1);
    *bytes += entry.row.size;
    return true;
}

static bool take_key(ShardReader *self, Batch *batch, size_t *bytes, GError **error)
{
    const KeyTally *key = &self->tally->keys[self->next_key++];
    Slice packed = tally_key(self->tally, key);

    if (key->rows[SIDE_TABLE] > 0)
        return true;
    if (!key_is_sound(self->feed->context, packed))
        return fail(error, LADLE_ERROR_DATA,
                    "its row hashes are damaged; import again with the mode replace");
    append_key(self->feed->context, batch, packed.data);
    change_end_row(batch, CHANGE_DELETE, -1);
    *bytes += packed.size;
    return true;
}

static bool start_bucket(ShardReader *self, GError **error)
{
    tally_clear(self->tally);
    self->next_key = 0;
    self->entries = inventory_open_bucket(self->feed->inventory, self->next_bucket++);
    return cancel_check(self->cancel, error) &&
           (!self->old_state || state_read_bucket(self->old_state, self->tally, error));
}

static bool end_shard(ShardReader *self, GError **error)
{
    bool keeps_file = self->old_state && !self->changed;

    json_decref(self->shard->new_file);
    self->shard->new_file = keeps_file ? NULL : state_writer_finish(self->new_state, error);
    self->shard->rows = self->rows;
    g_clear_pointer(&self->new_state, state_writer_free);
    return keeps_file || self->shard->new_file;
}

static bool read_changes(BatchReader *base, Batch *batch, GError **error)
{
    ShardReader *self = (ShardReader *)base;
    bool going = true;

    for (size_t bytes = 0; going && self->new_state && batch_has_room(batch, bytes);) {
        if (self->entries)
            going = take_entry(self, batch, &bytes, error);
        else if (self->next_key < self->tally->count)
            going = take_key(self, batch, &bytes, error);
        else if (self->next_bucket < self->end_bucket)
            going = start_bucket(self, error);
        else
            going = end_shard(self, error);
        self->changed |= batch->rows > 0;
    }
    return going;
}

static void reader_free(BatchReader *base)
{
    ShardReader *self = (ShardReader *)base;

    state_reader_free(self->old_state);
    state_writer_free(self->new_state);
    inventory_bucket_free(self->entries);
    tally_free(self->tally);
    g_free(self);
}

BatchReader *diff_read_shard(DiffFeed *feed, size_t index, const Cancel *cancel, GError **error)
{
    ShardReader *self = g_new(ShardReader, 1);
    g_autoptr(BatchReader) base = &self->base;
    size_t buckets = INVENTORY_BUCKETS / feed->shard_count;

    *self = (ShardReader){.base = {feed->context->changes, read_changes, reader_free},
                          .feed = feed,
                          .shard = &feed->shards[index],
                          .cancel = cancel,
                          .next_bucket = index * buckets,
                          .end_bucket = (index + 1) * buckets,
                          .tally = tally_new()};
    if (self->shard->old_file &&
        !(self->old_state = state_reader_open(feed->context, self->shard->old_file, cancel, error)))
        return NULL;
    self->new_state = state_writer_open(feed->context, cancel, error);
    return self->new_state ? g_steal_pointer(&base) : NULL;
}

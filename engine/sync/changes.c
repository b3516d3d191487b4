/* Reads a method's changes as the rows to write, and notes their keys on the way. */
#include "core/value_text.h"
#include "engine/dataset/reader.h"
#include "engine/sync/old_rows.h"
#include "engine/sync/state.h"

#define OWN_RANGE "refresh"

static const char *const operations[] = {"insert", "update", "upsert", "delete", "truncate"};

typedef struct {
    BatchReader base;
    Sync *sync;
    Lot *lot;
    BatchReader *changes; /* the method's; NULL for a range of the core's own */
    bool truncation;      /* is still to be given */
    Batch *own;           /* what `changes` reads into, if its columns are not ours */
    size_t *places;
    Batch *keys;
    KeyRange *span; /* of one batch */
} ChangeReader;

static void append_change(Column *columns, const char *operation, int64_t position)
{
    column_append_bytes(&columns[0], operation, strlen(operation));
    column_append_integer(&columns[1], position);
}

static Column *change_columns(const Batch *batch)
{
    return &batch->columns[batch->schema->count - 2];
}

void change_end_row(Batch *batch, ChangeKind kind, int64_t position)
{
    append_change(change_columns(batch), operations[kind], position);
    batch->rows++;
}

static bool is_delete(const Batch *changes, size_t row)
{
    return *column_bytes(change_columns(changes), row).data == *operations[CHANGE_DELETE];
}

bool sync_scan(const SyncContext *context, const Selection *selection,
               bool (*take)(void *taker, const Batch *batch, GError **error), void *taker,
               GError **error)
{
    const ScanOps *scan = context->scan;
    g_autoptr(json_t) ranges = scan->split(context->snapshot, selection, 1, context->cancel, error);
    g_autoptr(BatchReader) reader =
        ranges ? scan->read(context->snapshot, selection, json_array_get(ranges, 0),
                            context->cancel, error)
               : NULL;
    g_autoptr(Batch) batch = reader ? batch_new(reader->schema) : NULL;

    for (; reader && reader->read(reader, batch, error); batch_clear(batch)) {
        if (batch->rows == 0)
            return true;
        if (!take(taker, batch, error))
            return false;
    }
    return false;
}

/* Databases count in different types. */
static bool take_counts(void *counts, const Batch *batch, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < COUNTS; i++) {
        value_append_text(g_string_truncate(text, 0), &batch->columns[i], 0);
        ((int64_t *)counts)[i] = g_ascii_strtoll(g_string_truncate(text, text->len)->str, NULL, 10);
    }
    return true;
}

bool sync_count(const SyncContext *context, const Selection *selection, int64_t counts[COUNTS],
                GError **error)
{
    return sync_scan(context, selection, take_counts, counts, error);
}

json_t *sync_own_range(bool truncation)
{
    return json_pack("{s:s}", OWN_RANGE, truncation ? "truncate" : "nothing");
}

Lot sync_total(const Sync *sync)
{
    GHashTableIter iterator;
    Lot total = {0};
    void *lot;

    for (g_hash_table_iter_init(&iterator, sync->lots);
         g_hash_table_iter_next(&iterator, NULL, &lot);) {
        total.rows += ((Lot *)lot)->rows;
        total.deletes += ((Lot *)lot)->deletes;
        total.key_sum += ((Lot *)lot)->key_sum;
    }
    return total;
}

static void touch_spans(ChangeReader *self)
{
    const Batch *keys = self->keys;
    bool has_null = memchr(keys->columns[0].valid, 0, keys->rows);
    GHashTableIter iterator;
    void *item;

    key_range_add(self->span, keys);
    for (g_hash_table_iter_init(&iterator, self->sync->spans);
         g_hash_table_iter_next(&iterator, NULL, &item);) {
        KeySpan *span = item;

        if (!span->touched && (has_null || (key_range_overlaps(span->range, self->span) &&
                                            key_range_holds_any(span->range, keys))))
            span->touched = true;
    }
    json_decref(key_range_take(self->span));
}

/* The result is NULL for a batch of plain rows. */
static bool *flag_deletes(const ChangeReader *self, const Batch *batch)
{
    bool *deleted =
        batch->schema->count == self->sync->changes->count ? g_new(bool, batch->rows) : NULL;

    for (size_t row = 0; deleted && row < batch->rows; row++)
        deleted[row] = is_delete(batch, row);
    return deleted;
}

static bool note_changes(ChangeReader *self, const Batch *batch, GError **error)
{
    Sync *sync = self->sync;
    g_autofree bool *deleted = flag_deletes(self, batch);

    self->lot->rows += (int64_t)batch->rows;
    for (size_t row = 0; deleted && row < batch->rows; row++)
        self->lot->deletes += deleted[row];
    if (!sync->keys || batch->rows == 0)
        return true;
    key_batch_fill(self->keys, batch, sync->context.key);
    if (sync->feed->sums_keys)
        self->lot->key_sum += key_batch_sum(self->keys, deleted, false);
    touch_spans(self);
    return key_set_add(sync->keys, self->keys, self->lot->number, error);
}

/* From changes to plain rows. A batch with a fault ends the run, and keeps its rows' numbers. */
static bool read_without_deletes(ChangeReader *self, Batch *batch, GError **error)
{
    Batch *own = self->own;
    size_t count = batch->schema->count;

    do {
        int64_t deletes = self->lot->deletes;

        batch_clear(own);
        own->row_limit = MIN(own->row_limit, batch->row_limit);
        memcpy(own->losses, batch->losses, count * sizeof *own->losses);
        if (!self->changes->read(self->changes, own, error) || !note_changes(self, own, error))
            return false;
        memcpy(batch->losses, own->losses, count * sizeof *own->losses);
        if (deletes == self->lot->deletes || own->faults->len > 0) {
            GArray *faults = own->faults;

            own->faults = batch->faults;
            batch->faults = faults;
            for (size_t i = 0; i < count; i++)
                column_swap_values(&batch->columns[i], &own->columns[i]);
            batch->rows = own->rows;
        } else {
            g_autofree bool *deleted = flag_deletes(self, own);

            batch_append_unflagged(batch, own, deleted);
        }
    } while (batch->rows == 0 && own->rows > 0);
    return true;
}

static bool read_trail(ChangeReader *self, Batch *batch, GError **error)
{
    const Sync *sync = self->sync;
    Column *added = change_columns(batch);
    int64_t generation = sync->manifest ? sync->manifest->generation + 1 : 1;

    if (self->truncation) {
        self->truncation = false;
        for (Column *column = batch->columns; column < added; column++)
            column_append_null(column);
        append_change(added, operations[CHANGE_TRUNCATE], -1);
        batch->rows = 1;
    } else if (self->changes &&
               !(self->own ? read_some_columns(self->changes, self->own, self->places, batch, error)
                           : self->changes->read(self->changes, batch, error))) {
        return false;
    }
    for (Column *missing = added - 1; missing->count < batch->rows;)
        column_append_null(missing);
    while (added->count < batch->rows)
        append_change(added, operations[sync->method->plain_kind], -1);
    for (size_t row = 0; row < batch->rows; row++)
        if (added[1].integers[row] < 0)
            added[1].integers[row] = sync->feed->first_position ?: generation;
    return note_changes(self, batch, error);
}

static bool read_batch(BatchReader *base, Batch *batch, GError **error)
{
    ChangeReader *self = (ChangeReader *)base;

    if (self->sync->keeping == KEEP_CHANGES)
        return read_trail(self, batch, error);
    if (self->own)
        return read_without_deletes(self, batch, error);
    return !self->changes ||
           (self->changes->read(self->changes, batch, error) && note_changes(self, batch, error));
}

static void free_reader(BatchReader *base)
{
    ChangeReader *self = (ChangeReader *)base;

    batch_free(self->own);
    batch_reader_free(self->changes);
    g_free(self->places);
    batch_free(self->keys);
    key_range_free(self->span);
    g_free(self);
}

/* What an earlier attempt at the range has read no longer counts. */
static Lot *start_lot(Sync *sync, const json_t *range)
{
    LOCK(&sync->mutex);
    const Lot *earlier = g_hash_table_lookup(sync->lots, range);
    Lot *lot = g_new0(Lot, 1);

    if (earlier && sync->keys)
        key_set_withdraw(sync->keys, earlier->number);
    lot->number = ++sync->lot_count;
    g_hash_table_insert(sync->lots, json_incref((json_t *)range), lot);
    return lot;
}

BatchReader *sync_read(Origin *origin, const ImportTable *table, const json_t *range,
                       const Cancel *cancel, GError **error)
{
    Sync *sync = (Sync *)origin;
    const char *own = json_get_string(range, OWN_RANGE, NULL);
    BatchReader *changes = own ? NULL : sync->feed->read(sync->feed, range, cancel, error);

    if (!own && !changes)
        return NULL;

    const Schema *schema = sync->keeping == KEEP_CHANGES ? sync->changes : table->columns;
    ChangeReader *self = g_new(ChangeReader, 1);
    *self = (ChangeReader){
        .base = {schema, read_batch, free_reader},
        .sync = sync,
        .lot = start_lot(sync, range),
        .changes = changes,
        .truncation = g_strcmp0(own, "truncate") == 0,
        .own =
            changes && changes->schema->count != schema->count ? batch_new(changes->schema) : NULL,
        .places = g_new(size_t, schema->count),
        .keys = batch_new(sync->key_schema),
        .span = key_range_new(sync->key_schema),
    };
    for (size_t i = 0; i < schema->count; i++)
        self->places[i] = i;
    return &self->base;
}

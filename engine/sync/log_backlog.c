/* A block is its hashes, its kinds, its missing flags if it has any, and each column's arrays as
 * they are in memory. */
#include "engine/sync/log_backlog.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "engine/packed_value.h"

KeyHash key_hash(const Batch *rows, size_t row, const size_t *key, size_t key_count,
                 GString *scratch)
{
    scratch->len = 0;
    for (size_t i = 0; i < key_count; i++)
        value_pack(scratch, &rows->columns[key[i]], row);

    XXH128_hash_t hash = XXH3_128bits(scratch->str, scratch->len);
    return (KeyHash){hash.high64, hash.low64};
}

void backlog_clear(Backlog *backlog)
{
    g_array_unref(backlog->blocks);
    g_free(backlog->superseded);
}

static size_t values_size(const Column *column)
{
    switch (column->storage) {
    case STORAGE_FLOAT:
        return column->count * sizeof(float);
    case STORAGE_DECIMAL:
        return column->count * sizeof(int128);
    case STORAGE_BYTES:
    case STORAGE_LIST:
        return (column->count + 1) * sizeof(size_t);
    default:
        return column->count * sizeof(int64_t);
    }
}

static void put_column(GString *out, const Column *column)
{
    bytes_append(out, &column->has_special, sizeof(bool));
    bytes_append(out, column->valid, column->count);
    bytes_append(out, column->integers, values_size(column));
    if (column->bytes)
        bytes_append(out, column->bytes->str, column->offsets[column->count]);
    if (column->elements)
        put_column(out, column->elements);
}

static const char *take_column(const char *at, Column *column, size_t count)
{
    column_reserve(column, count);
    column->count = count;
    column->has_special = *at++;
    memcpy(column->valid, at, count);
    memcpy(column->integers, at + count, values_size(column));
    at += count + values_size(column);
    if (column->elements)
        return take_column(at, column->elements, column->offsets[count]);
    if (!column->bytes)
        return at;
    bytes_append(column->bytes, at, column->offsets[count]);
    return at + column->offsets[count];
}

bool backlog_add(Backlog *backlog, const LogChanges *changes, const KeyHash *hashes, GError **error)
{
    const Batch *batch = changes->rows;
    g_autoptr(GString) out = g_string_sized_new(2 * BATCH_BYTES);
    bool has_missing = changes->missing;

    bytes_append(out, hashes, batch->rows * sizeof *hashes);
    bytes_append(out, changes->kinds, batch->rows);
    bytes_append(out, &has_missing, sizeof has_missing);
    if (has_missing)
        bytes_append(out, changes->missing, batch->rows * batch->schema->count);
    for (size_t i = 0; i < batch->schema->count; i++)
        put_column(out, &batch->columns[i]);

    BacklogBlock block = {backlog->file->size, out->len, batch->rows, backlog->count};
    g_array_append_val(backlog->blocks, block);
    backlog->count += block.rows;
    backlog->bytes += block.bytes;
    return temporary_append(backlog->file, out->str, out->len, error);
}

bool backlog_load(const Backlog *backlog, const BacklogBlock *block, GString *buffer,
                  LogChanges *changes, GError **error)
{
    Batch *batch = changes->rows;

    buffer->len = 0;
    if (!temporary_read(backlog->file, block->offset, bytes_reserve(buffer, block->bytes),
                        block->bytes, error))
        return false;

    const char *at = buffer->str + block->rows * sizeof(KeyHash);
    changes->kinds = (const uint8_t *)at;
    at += block->rows + 1;
    changes->missing = at[-1] ? (const bool *)at : NULL;
    at += changes->missing ? block->rows * batch->schema->count : 0;
    batch_clear(batch);
    for (size_t i = 0; i < batch->schema->count; i++)
        at = take_column(at, &batch->columns[i], block->rows);
    batch->rows = block->rows;
    return true;
}

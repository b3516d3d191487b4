/* Finds the last change of each key. The hashes are dealt into shares, each of which then fits a
 * table of fixed size, so time is linear and memory small however many changes there are. */
#include "engine/sync/log_backlog.h"

#define SHARE_CHANGES ((uint64_t)1 << 17)
#define SLOTS (2 * SHARE_CHANGES)
#define CHUNK_ENTRIES 256
/* Of an entry's `tagged`: the change's number plus one, under more bits of the hash. */
#define NUMBER_BITS 36
#define NUMBER_MASK (((uint64_t)1 << NUMBER_BITS) - 1)

typedef struct {
    uint64_t hash, tagged;
} Entry;

/* Its entries are in the order of the changes: the chunks in the file, and then those here. */
typedef struct {
    GArray *chunks; /* of offsets */
    size_t count;
    Entry entries[CHUNK_ENTRIES];
} Share;

static bool deal_block(Backlog *backlog, const BacklogBlock *block, Share *shares,
                       size_t share_count, GError **error)
{
    g_autofree KeyHash *hashes = g_new(KeyHash, block->rows);

    if (!temporary_read(backlog->file, block->offset, hashes, block->rows * sizeof *hashes, error))
        return false;
    for (size_t row = 0; row < block->rows; row++) {
        KeyHash hash = hashes[row];
        Share *share = &shares[(hash.low & UINT32_MAX) * share_count >> 32];

        if (!hash.high && !hash.low)
            continue;
        share->entries[share->count++] =
            (Entry){hash.high, (hash.low & ~NUMBER_MASK) | (block->first + row + 1)};
        if (share->count < CHUNK_ENTRIES)
            continue;
        g_array_append_val(share->chunks, backlog->file->size);
        if (!temporary_append(backlog->file, share->entries, sizeof share->entries, error))
            return false;
        share->count = 0;
    }
    return true;
}

static void enter(Backlog *backlog, Entry *slots, uint64_t mask, const Entry *entries, size_t count)
{
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&slots[entries[i].hash & mask]);
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        Entry *slot = &slots[entry->hash & mask];

        while (slot->tagged &&
               (slot->hash != entry->hash || (slot->tagged ^ entry->tagged) > NUMBER_MASK))
            slot = &slots[(slot - slots + 1) & mask];
        if (slot->tagged) {
            uint64_t earlier = (slot->tagged & NUMBER_MASK) - 1;
            backlog->superseded[earlier / 8] |= 1 << earlier % 8;
        }
        *slot = *entry;
    }
}

static bool settle_share(Backlog *backlog, const Share *share, Entry *slots, uint64_t slot_count,
                         GError **error)
{
    Entry chunk[CHUNK_ENTRIES];

    memset(slots, 0, slot_count * sizeof *slots);
    for (guint i = 0; i < share->chunks->len; i++) {
        if (!temporary_read(backlog->file, g_array_index(share->chunks, int64_t, i), chunk,
                            sizeof chunk, error))
            return false;
        enter(backlog, slots, slot_count - 1, chunk, CHUNK_ENTRIES);
    }
    enter(backlog, slots, slot_count - 1, share->entries, share->count);
    return true;
}

bool backlog_find_latest(Backlog *backlog, const Cancel *cancel, GError **error)
{
    size_t share_count = backlog->count / SHARE_CHANGES + 1;
    uint64_t slot_count = MIN(SLOTS, (uint64_t)2 << g_bit_storage(backlog->count));
    g_autofree Share *shares = g_new0(Share, share_count);
    g_autofree Entry *slots = g_new(Entry, slot_count);
    bool found = true;

    backlog->superseded = g_malloc0(backlog->count / 8 + 1);
    for (size_t i = 0; i < share_count; i++)
        shares[i].chunks = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (guint i = 0; found && i < backlog->blocks->len; i++)
        found = cancel_check(cancel, error) &&
                deal_block(backlog, &g_array_index(backlog->blocks, BacklogBlock, i), shares,
                           share_count, error);
    for (size_t i = 0; i < share_count; i++) {
        found = found && cancel_check(cancel, error) &&
                settle_share(backlog, &shares[i], slots, slot_count, error);
        g_array_unref(shares[i].chunks);
    }
    return found;
}

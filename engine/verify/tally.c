#include "engine/verify/tally.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_SLOTS 64

/* The slot of a key, or the empty one where it belongs. */
static uint32_t *find_slot(const Tally *tally, Slice key, uint32_t key_hash)
{
    for (size_t at = key_hash;; at++) {
        uint32_t *slot = &tally->slots[at & (tally->slot_count - 1)];
        const KeyTally *found = *slot ? &tally->keys[*slot - 1] : NULL;

        if (!found || (found->key_hash == key_hash && found->key_size == key.size &&
                       memcmp(tally_key(tally, found).data, key.data, key.size) == 0))
            return slot;
    }
}

static void resize(Tally *tally, size_t slot_count)
{
    g_free(tally->slots);
    tally->slots = g_new0(uint32_t, slot_count);
    tally->slot_count = slot_count;
    tally->keys = g_renew(KeyTally, tally->keys, slot_count / 2);
    for (size_t i = 0; i < tally->count; i++)
        *find_slot(tally, tally_key(tally, &tally->keys[i]), tally->keys[i].key_hash) = i + 1;
}

Tally *tally_new(void)
{
    Tally *tally = g_new0(Tally, 1);

    tally->key_bytes = g_string_new(NULL);
    resize(tally, FIRST_SLOTS);
    return tally;
}

void tally_free(Tally *tally)
{
    if (!tally)
        return;
    g_free(tally->keys);
    g_free(tally->slots);
    g_string_free(tally->key_bytes, TRUE);
    g_free(tally);
}

void tally_clear(Tally *tally)
{
    tally->count = tally->key_bytes->len = 0;
    memset(tally->slots, 0, tally->slot_count * sizeof *tally->slots);
}

const KeyTally *tally_add(Tally *tally, Side side, Slice key, uint64_t hash)
{
    if (tally->count == tally->slot_count / 2)
        resize(tally, 2 * tally->slot_count);

    uint32_t key_hash = (uint32_t)XXH3_64bits(key.data, key.size);
    uint32_t *slot = find_slot(tally, key, key_hash);
    if (!*slot) {
        tally->keys[tally->count] = (KeyTally){
            .key_start = tally->key_bytes->len, .key_size = key.size, .key_hash = key_hash};
        bytes_append(tally->key_bytes, key.data, key.size);
        *slot = ++tally->count;
    }

    KeyTally *found = &tally->keys[*slot - 1];
    found->rows[side]++;
    found->hashes[side] += hash;
    return found;
}

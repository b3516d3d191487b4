#include "formats/columnar/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAX_ENTRIES 32768
#define MAX_ENTRY_BYTES (1024 * 1024)
#define FIRST_VERDICT_ENTRIES 512
#define FIRST_TABLE_BITS 8
/* A sparse table makes collisions, and so mispredicted branches, rare. */
#define SLOTS_PER_ENTRY 4
#define LONGEST_EXACT_KEY 7
#define MAX_WINDOW_PER_ENTRY 128
#define MIN_WINDOW_MISSES 256

struct Dictionary {
    Storage storage;
    size_t count;
    uint64_t lookups;
    bool hopeless;
    int table_bits;
    uint32_t *table; /* an entry's number plus one, or 0; probed linearly */
    uint64_t *keys;  /* per entry: the value itself where it fits, else its hash */
    GString *slots;  /* as in Values; unused where the keys are the values */
    GString *bytes;

    /* Integers that lie close together, as dates do, are remembered by their distance from a start:
     * far less to keep in cache than the table. Zero stands for "ask the table". */
    uint16_t *window;
    uint64_t window_start, window_size;
    size_t window_misses;
};

static const size_t slot_sizes[] = {
    [STORAGE_INTEGER] = sizeof(int64_t), [STORAGE_FLOAT] = sizeof(float),
    [STORAGE_DOUBLE] = sizeof(double),   [STORAGE_DECIMAL] = sizeof(int128),
    [STORAGE_BYTES] = sizeof(size_t),
};

static size_t home_of(uint64_t key, int table_bits)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - table_bits);
}

static size_t capacity(const Dictionary *dictionary)
{
    return ((size_t)1 << dictionary->table_bits) / SLOTS_PER_ENTRY;
}

static void resize(Dictionary *dictionary, int table_bits)
{
    size_t mask = ((size_t)1 << table_bits) - 1;

    g_free(dictionary->table);
    dictionary->table_bits = table_bits;
    dictionary->table = g_new0(uint32_t, mask + 1);
    dictionary->keys = g_renew(uint64_t, dictionary->keys, capacity(dictionary));
    for (size_t id = 0; id < dictionary->count; id++) {
        size_t at = home_of(dictionary->keys[id], table_bits);

        while (dictionary->table[at])
            at = (at + 1) & mask;
        dictionary->table[at] = (uint32_t)id + 1;
    }
}

Dictionary *dictionary_new(Storage storage)
{
    Dictionary *dictionary = g_new0(Dictionary, 1);
    const size_t start = 0;

    dictionary->storage = storage;
    dictionary->slots = g_string_new(NULL);
    dictionary->bytes = g_string_sized_new(BYTES_SLACK);
    if (storage == STORAGE_BYTES)
        bytes_append(dictionary->slots, &start, sizeof start);
    resize(dictionary, FIRST_TABLE_BITS);
    return dictionary;
}

void dictionary_free(Dictionary *dictionary)
{
    if (!dictionary)
        return;
    g_string_free(dictionary->slots, TRUE);
    g_string_free(dictionary->bytes, TRUE);
    g_free(dictionary->window);
    g_free(dictionary->keys);
    g_free(dictionary->table);
    g_free(dictionary);
}

Values dictionary_entries(const Dictionary *dictionary)
{
    bool in_keys = dictionary->storage == STORAGE_INTEGER || dictionary->storage == STORAGE_DOUBLE;

    return (Values){
        .storage = dictionary->storage,
        .count = dictionary->count,
        .slots = in_keys ? (const void *)dictionary->keys : dictionary->slots->str,
        .bytes = dictionary->bytes->str,
    };
}

Values dictionary_entry(const Dictionary *dictionary, uint32_t id)
{
    Values entry = dictionary_entries(dictionary);

    entry.slots = (const char *)entry.slots + id * slot_sizes[entry.storage];
    entry.count = 1;
    return entry;
}

/* Drawing n values from N equally likely ones gives about n * n / 2N repeats, so few repeats
 * foretell a large dictionary long before it is built. */
static bool foretells_too_many(const Dictionary *dictionary, uint64_t lookups)
{
    uint64_t count = dictionary->count;

    return count >= MAX_ENTRIES ||
           (count >= FIRST_VERDICT_ENTRIES && lookups - count < count * count / (4 * MAX_ENTRIES));
}

static G_GNUC_NO_INLINE uint32_t insert(Dictionary *dictionary, size_t at, uint64_t key,
                                        const Values *values, size_t index)
{
    size_t id = dictionary->count++;

    dictionary->table[at] = (uint32_t)id + 1;
    dictionary->keys[id] = key;
    if (values->storage == STORAGE_BYTES) {
        Slice bytes = values_bytes(values, index);

        bytes_append(dictionary->bytes, bytes.data, bytes.size);
        bytes_append(dictionary->slots, &dictionary->bytes->len, sizeof(size_t));
        dictionary->hopeless |= dictionary->bytes->len > MAX_ENTRY_BYTES;
    } else if (values->storage == STORAGE_FLOAT) {
        bytes_append(dictionary->slots, &values->floats[index], sizeof(float));
    } else if (values->storage == STORAGE_DECIMAL) {
        bytes_append(dictionary->slots, &values->decimals[index], sizeof(int128));
    }
    if (dictionary->count == capacity(dictionary)) {
        dictionary->hopeless |= foretells_too_many(dictionary, dictionary->lookups + index + 1);
        resize(dictionary, dictionary->table_bits + 1);
    }
    return (uint32_t)id;
}

/* The lowest byte tells a short string's length, and is all ones in the hash of a long one. */
static inline uint64_t key_of_bytes(Slice bytes)
{
    if (bytes.size <= LONGEST_EXACT_KEY)
        return bytes_prefix(bytes) | bytes.size;
    return XXH3_64bits(bytes.data, bytes.size) | 0xff;
}

static inline uint64_t key_of(const Values *values, size_t index, Storage storage)
{
    switch (storage) {
    case STORAGE_BYTES:
        return key_of_bytes(values_bytes(values, index));
    case STORAGE_DECIMAL:
        return XXH3_64bits(&values->decimals[index], sizeof(int128));
    case STORAGE_FLOAT:
        return load_le32(&values->floats[index]);
    default:
        return (uint64_t)values->integers[index];
    }
}

/* For an entry that has the value's key. */
static inline bool entry_equals(const Dictionary *dictionary, uint32_t id, const Values *values,
                                size_t index, Storage storage)
{
    const Values entries = {.slots = dictionary->slots->str, .bytes = dictionary->bytes->str};

    if (storage == STORAGE_DECIMAL)
        return entries.decimals[id] == values->decimals[index];
    if (storage != STORAGE_BYTES)
        return true;

    Slice value = values_bytes(values, index);
    if (value.size <= LONGEST_EXACT_KEY)
        return true;
    Slice entry = values_bytes(&entries, id);
    return entry.size == value.size && memcmp(entry.data, value.data, value.size) == 0;
}

/* Inlined once per storage, so that each gets a loop of its own. */
static inline __attribute__((always_inline)) uint32_t
find(Dictionary *dictionary, const Values *values, size_t index, Storage storage)
{
    uint64_t key = key_of(values, index, storage);
    size_t at = home_of(key, dictionary->table_bits);

    for (;; at = (at + 1) & (((size_t)1 << dictionary->table_bits) - 1)) {
        uint32_t id = dictionary->table[at];

        if (G_UNLIKELY(id-- == 0))
            return insert(dictionary, at, key, values, index);
        if (G_LIKELY(dictionary->keys[id] == key) &&
            entry_equals(dictionary, id, values, index, storage))
            return id;
    }
}

static void move_window(Dictionary *dictionary)
{
    Values entries = dictionary_entries(dictionary);
    Bounds bounds = {0};

    bounds_add(&bounds, &entries);
    g_clear_pointer(&dictionary->window, g_free);
    dictionary->window_size = dictionary->window_misses = 0;
    if (bounds.max - bounds.min >= MIN(entries.count * MAX_WINDOW_PER_ENTRY, MAX_ENTRIES))
        return;

    uint64_t span = (uint64_t)(bounds.max - bounds.min) + 1;
    dictionary->window_start = (uint64_t)bounds.min - span / 8;
    dictionary->window_size = span + span / 4;
    dictionary->window = g_new0(uint16_t, dictionary->window_size);
}

static void find_integers(Dictionary *dictionary, const Values *values, uint32_t *ids)
{
    if (dictionary->window_misses > MAX(MIN_WINDOW_MISSES, 2 * dictionary->count))
        move_window(dictionary);

    const Values from = *values;
    const uint64_t start = dictionary->window_start, size = dictionary->window_size;
    uint16_t *window = dictionary->window;
    for (size_t i = 0; i < from.count; i++) {
        uint64_t at = (uint64_t)from.integers[i] - start;

        if (at < size && window[at]) {
            ids[i] = window[at] - 1U;
            continue;
        }
        ids[i] = find(dictionary, values, i, STORAGE_INTEGER);
        if (at >= size)
            dictionary->window_misses++;
        else if (ids[i] < UINT16_MAX)
            window[at] = (uint16_t)(ids[i] + 1);
    }
}

void dictionary_add(Dictionary *dictionary, const Values *values, GString *ids)
{
    uint32_t *out = (void *)bytes_reserve(ids, values->count * sizeof *out);

    switch (values->storage) {
    case STORAGE_BYTES:
        for (size_t i = 0; i < values->count; i++)
            out[i] = find(dictionary, values, i, STORAGE_BYTES);
        break;
    case STORAGE_DECIMAL:
        for (size_t i = 0; i < values->count; i++)
            out[i] = find(dictionary, values, i, STORAGE_DECIMAL);
        break;
    case STORAGE_FLOAT:
        for (size_t i = 0; i < values->count; i++)
            out[i] = find(dictionary, values, i, STORAGE_FLOAT);
        break;
    case STORAGE_DOUBLE:
        for (size_t i = 0; i < values->count; i++)
            out[i] = find(dictionary, values, i, STORAGE_DOUBLE);
        break;
    default:
        find_integers(dictionary, values, out);
    }
    ids->len += values->count * sizeof *out;
    dictionary->lookups += values->count;
}

bool dictionary_spurns(const Values *values)
{
    if (values->storage != STORAGE_BYTES || values_byte_count(values) <= MAX_ENTRY_BYTES)
        return false;
    for (size_t i = 0; i < values->count; i++)
        if (values_bytes(values, i).size > MAX_ENTRY_BYTES)
            return true;
    return false;
}

bool dictionary_is_hopeless(const Dictionary *dictionary)
{
    return dictionary->hopeless;
}

size_t dictionary_memory(const Dictionary *dictionary)
{
    return capacity(dictionary) * (SLOTS_PER_ENTRY * sizeof(uint32_t) + sizeof(uint64_t)) +
           dictionary->window_size * sizeof(uint16_t) + dictionary->slots->allocated_len +
           dictionary->bytes->allocated_len;
}

void dictionary_bound(const Dictionary *dictionary, const uint32_t *ids, size_t count,
                      Bounds *bounds)
{
    g_autofree uint8_t *used = g_malloc0(dictionary->count + 1);

    for (size_t i = 0; i < count; i++)
        used[ids[i]] = 1;
    for (uint32_t id = 0; id < dictionary->count; id++) {
        if (!used[id])
            continue;

        Values run = dictionary_entry(dictionary, id);
        while (used[++id])
            run.count++;
        bounds_add(bounds, &run);
    }
}

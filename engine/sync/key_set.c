#include "engine/sync/key_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/convert.h"
#include "core/temporary.h"
#include "core/threads.h"
#include "core/value_text.h"
#include "engine/sync/old_rows.h"

/* Spilled runs are joined one such share of the hashes at a time. */
#define SHARE_BITS 10
#define SHARES (1 << SHARE_BITS)
#define FEW_ENTRIES 16
#define MAX_INDEX_BITS 22
/* A filter of 32 bits for each key, and 32 MiB at most, answers for most keys that are absent. */
#define MAX_FILTER_BITS 28

typedef struct {
    uint64_t high;
    uint32_t low, lot;
} Entry;

typedef struct {
    uint64_t starts[SHARES + 1]; /* in entries from the file's start */
} SpilledRun;

struct KeySet {
    pthread_mutex_t mutex;
    size_t memory_keys;
    GArray *entries; /* those in memory; once sealed, all of them in order, unless spilled */
    GHashTable *withdrawn;
    GArray *runs;
    Temporary file;

    /* Once sealed. */
    int index_bits, filter_bits;
    uint64_t *index; /* for each value of a hash's first bits, where its entries start */
    uint64_t *filter;
    uint64_t base; /* where the sealed entries start in the file */
};

Schema *key_schema_new(const Schema *schema, const size_t *indexes, size_t count)
{
    Schema *keys = schema_new(NULL);

    for (size_t i = 0; i < count; i++)
        schema_add_copy(keys, &schema->fields[indexes[i]])->key_position = (int)i + 1;
    return keys;
}

void key_batch_fill(Batch *keys, const Batch *rows, const size_t *indexes)
{
    batch_clear(keys);
    for (size_t i = 0; i < keys->schema->count; i++) {
        const Column *from = &rows->columns[indexes ? indexes[i] : i];

        /* Whoever writes the rows reports what does not fit. */
        keys->losses[i].allowed = true;
        if (!type_equal(from->type, keys->columns[i].type))
            column_convert(&keys->columns[i], from, true);
        else
            column_append_run(&keys->columns[i], from, 0, rows->rows);
    }
    keys->rows = rows->rows;
}

static void append_value(GString *bytes, const Column *column, size_t row)
{
    size_t start = bytes->len;

    if (column->valid[row] && column->storage == STORAGE_INTEGER)
        bytes_append(bytes, &column->integers[row], sizeof *column->integers);
    else if (column->valid[row] && column->storage == STORAGE_BYTES)
        bytes_append(bytes, column_bytes(column, row).data, column_bytes(column, row).size);
    else if (column->valid[row])
        value_append_text(bytes, column, row);

    /* With its length after each value, no two keys are spelt alike. */
    uint32_t length = column->valid[row] ? (uint32_t)(bytes->len - start) : UINT32_MAX;
    bytes_append(bytes, &length, sizeof length);
}

static Entry hash_row(const Batch *keys, size_t row, GString *bytes)
{
    bytes->len = 0;
    for (size_t i = 0; i < keys->schema->count; i++)
        append_value(bytes, &keys->columns[i], row);

    XXH128_hash_t hash = XXH3_128bits(bytes->str, bytes->len);
    return (Entry){hash.high64, (uint32_t)hash.low64, 0};
}

uint64_t key_batch_sum(const Batch *keys, const bool *flags, bool wanted)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    uint64_t sum = 0;

    for (size_t row = 0; row < keys->rows; row++)
        if (!flags || flags[row] == wanted)
            sum += hash_row(keys, row, bytes).high;
    return sum;
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;

    if (a->high != b->high)
        return a->high < b->high ? -1 : 1;
    return (a->low > b->low) - (a->low < b->low);
}

static size_t first_bits(const Entry *entry, int bits)
{
    return entry->high >> (64 - bits);
}

KeySet *key_set_new(size_t memory_keys)
{
    KeySet *set = g_new(KeySet, 1);

    *set = (KeySet){.mutex = PTHREAD_MUTEX_INITIALIZER,
                    .memory_keys = memory_keys,
                    .entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
                    .withdrawn = g_hash_table_new(NULL, NULL),
                    .runs = g_array_new(FALSE, FALSE, sizeof(SpilledRun)),
                    .file = TEMPORARY_EMPTY};
    return set;
}

void key_set_free(KeySet *set)
{
    if (!set)
        return;
    temporary_close(&set->file);
    g_array_unref(set->entries);
    g_hash_table_unref(set->withdrawn);
    g_array_unref(set->runs);
    g_free(set->index);
    g_free(set->filter);
    g_free(set);
}

static uint64_t file_entries(const KeySet *set)
{
    return (uint64_t)set->file.size / sizeof(Entry);
}

/* Moves the entries in memory to the end of the file. */
static bool write_entries(KeySet *set, GError **error)
{
    bool written =
        temporary_append(&set->file, set->entries->data, set->entries->len * sizeof(Entry), error);

    g_array_set_size(set->entries, 0);
    return written;
}

static bool read_entries(const KeySet *set, uint64_t first, uint64_t end, GArray *onto,
                         GError **error)
{
    guint before = onto->len;

    g_array_set_size(onto, before + (guint)(end - first));
    return first == end || temporary_read(&set->file, (int64_t)(first * sizeof(Entry)),
                                          &g_array_index(onto, Entry, before),
                                          (end - first) * sizeof(Entry), error);
}

/* Orders entries by the `bits` of their hashes after the first `skipped`, and notes where each
 * value of those starts. No swap waits for the one before it, so the misses of the cache overlap.
 */
static void group_by_bits(Entry *entries, size_t count, int skipped, int bits, uint64_t *starts)
{
    size_t groups = (size_t)1 << bits;
    uint64_t next[SHARES];

    memset(starts, 0, (groups + 1) * sizeof *starts);
    for (size_t i = 0; i < count; i++)
        starts[(entries[i].high << skipped >> (64 - bits)) + 1]++;
    for (size_t group = 0; group < groups; group++)
        starts[group + 1] += next[group] = starts[group];
    for (size_t placed = 0; placed < count;) {
        for (size_t group = 0; group < groups; group++) {
            for (uint64_t here = next[group]; here < starts[group + 1]; here++, placed++) {
                Entry entry = entries[here];
                uint64_t place = next[entry.high << skipped >> (64 - bits)]++;

                entries[here] = entries[place];
                entries[place] = entry;
            }
        }
    }
}

/* Hashes are spread evenly, so two groupings leave next to nothing to compare. */
static void sort_entries(Entry *entries, size_t count, int skipped)
{
    int bits = MIN((int)g_bit_storage(count) - 2, SHARE_BITS);
    uint64_t starts[SHARES + 1];

    if (count > FEW_ENTRIES && skipped + bits <= 64) {
        group_by_bits(entries, count, skipped, bits, starts);
        for (size_t group = 0; group < (size_t)1 << bits; group++)
            sort_entries(entries + starts[group], starts[group + 1] - starts[group],
                         skipped + bits);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        size_t place = i;

        for (; place > 0 && compare_entries(&entry, &entries[place - 1]) < 0; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
}

static bool spill(KeySet *set, GError **error)
{
    SpilledRun run;

    group_by_bits((Entry *)set->entries->data, set->entries->len, 0, SHARE_BITS, run.starts);
    for (size_t share = 0; share <= SHARES; share++)
        run.starts[share] += file_entries(set);
    g_array_append_val(set->runs, run);
    return write_entries(set, error);
}

bool key_set_add(KeySet *set, const Batch *keys, uint32_t lot, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autofree Entry *entries = g_new(Entry, keys->rows);

    for (size_t row = 0; row < keys->rows; row++) {
        entries[row] = hash_row(keys, row, bytes);
        entries[row].lot = lot;
    }

    LOCK(&set->mutex);
    if (set->entries->len && set->entries->len + keys->rows > set->memory_keys &&
        !spill(set, error))
        return false;
    g_array_append_vals(set->entries, entries, (guint)keys->rows);
    return true;
}

void key_set_withdraw(KeySet *set, uint32_t lot)
{
    LOCK(&set->mutex);

    g_hash_table_add(set->withdrawn, GUINT_TO_POINTER(lot));
}

/* Sorts the entries in memory, drops the withdrawn and the repeated, and indexes the others. */
static void settle_entries(KeySet *set, size_t *repeats)
{
    Entry *entries = (Entry *)set->entries->data;
    bool withdraws = g_hash_table_size(set->withdrawn) > 0;
    guint kept = 0;

    sort_entries(entries, set->entries->len, 0);
    for (guint i = 0; i < set->entries->len; i++) {
        size_t bit = first_bits(&entries[i], set->filter_bits);

        if (withdraws && g_hash_table_contains(set->withdrawn, GUINT_TO_POINTER(entries[i].lot)))
            continue;
        if (kept > 0 && compare_entries(&entries[kept - 1], &entries[i]) == 0) {
            ++*repeats;
            continue;
        }
        set->filter[bit / 64] |= (uint64_t)1 << bit % 64;
        set->index[first_bits(&entries[i], set->index_bits) + 1]++;
        entries[kept++] = entries[i];
    }
    g_array_set_size(set->entries, kept);
}

bool key_set_seal(KeySet *set, size_t *repeats, GError **error)
{
    int bits = (int)g_bit_storage(file_entries(set) + set->entries->len);

    *repeats = 0;
    if (set->runs->len > 0 && !spill(set, error))
        return false;
    set->index_bits = CLAMP(bits - 2, 1, MAX_INDEX_BITS);
    set->filter_bits = MIN(bits + 5, MAX_FILTER_BITS);
    set->index = g_new0(uint64_t, ((size_t)1 << set->index_bits) + 1);
    set->filter = g_new0(uint64_t, (size_t)1 << (set->filter_bits - 6));
    set->base = file_entries(set);
    if (set->runs->len == 0)
        settle_entries(set, repeats);
    for (size_t share = 0; set->runs->len > 0 && share < SHARES; share++) {
        for (guint i = 0; i < set->runs->len; i++) {
            const uint64_t *starts = g_array_index(set->runs, SpilledRun, i).starts;
            if (!read_entries(set, starts[share], starts[share + 1], set->entries, error))
                return false;
        }
        settle_entries(set, repeats);
        if (!write_entries(set, error))
            return false;
    }
    for (size_t i = 0; i < (size_t)1 << set->index_bits; i++)
        set->index[i + 1] += set->index[i];
    return true;
}

gssize key_set_find(const KeySet *set, const Batch *keys, bool *found, GError **error)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GArray) loaded = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autofree Entry *sought = g_new(Entry, keys->rows);
    gssize count = 0;

    /* In a pass of their own, the misses of the cache overlap. */
    for (size_t row = 0; row < keys->rows; row++) {
        sought[row] = hash_row(keys, row, bytes);
        __builtin_prefetch(&set->filter[first_bits(&sought[row], set->filter_bits) / 64]);
        __builtin_prefetch(&set->index[first_bits(&sought[row], set->index_bits)]);
    }
    for (size_t row = 0; set->runs->len == 0 && set->entries->len > 0 && row < keys->rows; row++)
        __builtin_prefetch(&g_array_index(set->entries, Entry,
                                          set->index[first_bits(&sought[row], set->index_bits)]));
    for (size_t row = 0; row < keys->rows; row++) {
        Entry entry = sought[row];
        size_t bit = first_bits(&entry, set->filter_bits);

        found[row] = false;
        if (!(set->filter[bit / 64] >> bit % 64 & 1))
            continue;

        const uint64_t *bounds = &set->index[first_bits(&entry, set->index_bits)];
        if (set->runs->len > 0 && !read_entries(set, set->base + bounds[0], set->base + bounds[1],
                                                g_array_set_size(loaded, 0), error))
            return -1;

        const Entry *near =
            set->runs->len > 0 ? (Entry *)loaded->data : (Entry *)set->entries->data + bounds[0];
        found[row] = bsearch(&entry, near, bounds[1] - bounds[0], sizeof entry, compare_entries);
        count += found[row];
    }
    return count;
}

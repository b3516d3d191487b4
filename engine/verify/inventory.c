/* Each bucket gathers its entries in a small tray. A full tray goes to a temporary file as a chunk,
 * which points to the bucket's chunk before it. */
#include "engine/verify/inventory.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/format.h"
#include "core/temporary.h"
#include "core/threads.h"
#include "engine/packed_value.h"
#include "wire/compression.h"

/* No multiple of a page, so that the trays do not compete for the same lines of the cache. */
#define TRAY_BYTES 4032
#define CACHE_LINE_BYTES ((size_t)64)
#define OUTPUT_BYTES (128 * 1024)

typedef struct __attribute__((packed)) {
    uint64_t hash;
    uint32_t page;
    uint32_t key_size, row_size;
} EntryHeader;

/* Also the start of the bucket's next chunk. Keys and hashes are not worth compressing; rows are.
 */
typedef struct {
    int64_t offset;
    uint32_t size;       /* 0 if there is no chunk */
    uint32_t plain_size; /* 0 unless it is compressed */
} Chunk;

/* What one thread at a time writes to. */
typedef struct {
    Temporary file;
    Chunk last[INVENTORY_BUCKETS];
    /* Until the inventory is finished. */
    struct Desk {
        GString *entry, *output;
        Codec *codec;
        uint16_t filled[INVENTORY_BUCKETS];
        bool has_rows[INVENTORY_BUCKETS];
        char trays[INVENTORY_BUCKETS][TRAY_BYTES];
    } * desk;
} Shelf;

/* Pages take turns with the shelves, so there are no more of them than threads. The entries of a
 * failed attempt therefore stay, and are passed over when read. */
struct Inventory {
    const size_t *key;
    size_t key_count;
    pthread_mutex_t mutex; /* guards the rest */
    GPtrArray *shelves, *idle_shelves;
    GArray *latest;    /* of uint32_t: per range, the number of its latest page, from 1 */
    GArray *withdrawn; /* of bool, by a page's number */
};

struct InventoryPage {
    Inventory *inventory;
    Shelf *shelf;
    uint32_t number;
};

struct InventoryBucket {
    const Inventory *inventory;
    size_t index;
    guint shelves_begun;
    Chunk next;
    GString *stored, *plain;
    Codec *codec;
    Slice entries;
};

static Shelf *shelf_new(void)
{
    Shelf *shelf = g_new0(Shelf, 1);
    struct Desk *desk = shelf->desk = g_new(struct Desk, 1);

    shelf->file = TEMPORARY_EMPTY;
    memset(desk, 0, offsetof(struct Desk, trays));
    desk->entry = g_string_new(NULL);
    desk->output = g_string_new(NULL);
    desk->codec = codec_new(CODEC_LZ4);
    return shelf;
}

static void desk_free(struct Desk *desk)
{
    g_string_free(desk->entry, TRUE);
    g_string_free(desk->output, TRUE);
    codec_free(desk->codec);
    g_free(desk);
}

static void shelf_free(void *item)
{
    Shelf *shelf = item;

    g_clear_pointer(&shelf->desk, desk_free);
    temporary_close(&shelf->file);
    g_free(shelf);
}

Inventory *inventory_new(const size_t *key, size_t key_count)
{
    Inventory *inventory = g_new(Inventory, 1);

    *inventory =
        (Inventory){.key = key,
                    .key_count = key_count,
                    .mutex = PTHREAD_MUTEX_INITIALIZER,
                    .shelves = g_ptr_array_new_with_free_func(shelf_free),
                    .idle_shelves = g_ptr_array_new(),
                    .latest = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
                    .withdrawn = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(bool)), 1)};
    return inventory;
}

void inventory_free(Inventory *inventory)
{
    if (!inventory)
        return;
    g_ptr_array_unref(inventory->shelves);
    g_ptr_array_unref(inventory->idle_shelves);
    g_array_unref(inventory->latest);
    g_array_unref(inventory->withdrawn);
    g_free(inventory);
}

InventoryPage *inventory_open_page(Inventory *inventory, size_t range)
{
    InventoryPage *page = g_new(InventoryPage, 1);
    LOCK(&inventory->mutex);

    if (inventory->idle_shelves->len == 0) {
        Shelf *shelf = shelf_new();

        g_ptr_array_add(inventory->shelves, shelf);
        g_ptr_array_add(inventory->idle_shelves, shelf);
    }
    *page = (InventoryPage){inventory, g_ptr_array_steal_index_fast(inventory->idle_shelves, 0),
                            inventory->withdrawn->len};
    g_array_set_size(inventory->withdrawn, page->number + 1);
    g_array_set_size(inventory->latest, MAX(inventory->latest->len, range + 1));

    uint32_t *latest = &g_array_index(inventory->latest, uint32_t, range);
    g_array_index(inventory->withdrawn, bool, *latest) = true;
    *latest = page->number;
    return page;
}

/* What cannot be written stays, since chunks point to it. */
static bool write_output(Shelf *shelf, GError **error)
{
    GString *output = shelf->desk->output;

    if (!temporary_append(&shelf->file, output->str, output->len, error))
        return false;
    output->len = 0;
    return true;
}

static void add_chunk(Shelf *shelf, size_t bucket, Slice entries, bool has_rows)
{
    GString *output = shelf->desk->output;
    size_t start = output->len;

    bytes_append(output, &shelf->last[bucket], sizeof(Chunk));
    if (has_rows)
        codec_compress(shelf->desk->codec, entries, output);
    else
        bytes_append(output, entries.data, entries.size);
    shelf->last[bucket] = (Chunk){shelf->file.size + (int64_t)start, output->len - start,
                                  has_rows ? entries.size : 0};
}

static void empty_tray(Shelf *shelf, size_t bucket)
{
    struct Desk *desk = shelf->desk;

    if (desk->filled[bucket] > 0)
        add_chunk(shelf, bucket, (Slice){desk->trays[bucket], desk->filled[bucket]},
                  desk->has_rows[bucket]);
    desk->filled[bucket] = 0;
    desk->has_rows[bucket] = false;
}

bool inventory_page_add(InventoryPage *page, const Batch *batch, size_t row, uint64_t hash,
                        bool keep_row, GError **error)
{
    const Inventory *inventory = page->inventory;
    struct Desk *desk = page->shelf->desk;
    GString *entry = desk->entry;
    EntryHeader header = {.hash = hash, .page = page->number};

    entry->len = 0;
    bytes_commit(entry, bytes_reserve(entry, sizeof header) + sizeof header);
    for (size_t i = 0; i < inventory->key_count; i++)
        value_pack(entry, &batch->columns[inventory->key[i]], row);
    if (inventory->key_count == 0)
        bytes_append(entry, &hash, sizeof hash);
    header.key_size = entry->len - sizeof header;
    for (size_t i = 0; keep_row && i < batch->schema->count; i++)
        value_pack(entry, &batch->columns[i], row);
    if (entry->len > MAX_RECORD_BYTES)
        return fail(error, LADLE_ERROR_TOO_LARGE, "a row is larger than 1 GiB");
    header.row_size = entry->len - sizeof header - header.key_size;
    memcpy(entry->str, &header, sizeof header);

    size_t bucket =
        (XXH3_64bits(entry->str + sizeof header, header.key_size) >> 32) % INVENTORY_BUCKETS;
    if (entry->len > TRAY_BYTES) {
        add_chunk(page->shelf, bucket, (Slice){entry->str, entry->len}, keep_row);
    } else {
        if (desk->filled[bucket] + entry->len > TRAY_BYTES)
            empty_tray(page->shelf, bucket);
        memcpy(desk->trays[bucket] + desk->filled[bucket], entry->str, entry->len);
        desk->filled[bucket] += entry->len;
        desk->has_rows[bucket] |= keep_row;
        /* By its next turn, the place for the tray's next entry is then in the cache. */
        __builtin_prefetch(desk->trays[bucket] + desk->filled[bucket] + CACHE_LINE_BYTES, 1);
        __builtin_prefetch(desk->trays[bucket] + desk->filled[bucket] + 2 * CACHE_LINE_BYTES, 1);
    }
    return desk->output->len < OUTPUT_BYTES || write_output(page->shelf, error);
}

void inventory_page_close(InventoryPage *page)
{
    if (!page)
        return;

    LOCK(&page->inventory->mutex);
    g_ptr_array_add(page->inventory->idle_shelves, page->shelf);
    g_free(page);
}

bool inventory_finish(Inventory *inventory, GError **error)
{
    for (guint i = 0; i < inventory->shelves->len; i++) {
        Shelf *shelf = inventory->shelves->pdata[i];

        for (size_t bucket = 0; bucket < INVENTORY_BUCKETS; bucket++)
            empty_tray(shelf, bucket);
        if (!write_output(shelf, error))
            return false;
        g_clear_pointer(&shelf->desk, desk_free);
    }
    return true;
}

InventoryBucket *inventory_open_bucket(const Inventory *inventory, size_t index)
{
    InventoryBucket *bucket = g_new(InventoryBucket, 1);

    *bucket = (InventoryBucket){inventory, index, .stored = g_string_new(NULL),
                                .plain = g_string_new(NULL), .codec = codec_new(CODEC_LZ4)};
    return bucket;
}

void inventory_bucket_free(InventoryBucket *bucket)
{
    if (!bucket)
        return;
    g_string_free(bucket->stored, TRUE);
    g_string_free(bucket->plain, TRUE);
    codec_free(bucket->codec);
    g_free(bucket);
}

/* Leaves `entries` empty at the end. */
static bool read_chunk(InventoryBucket *bucket, GError **error)
{
    const GPtrArray *shelves = bucket->inventory->shelves;

    while (bucket->next.size == 0 && bucket->shelves_begun < shelves->len)
        bucket->next = ((Shelf *)shelves->pdata[bucket->shelves_begun++])->last[bucket->index];

    Chunk chunk = bucket->next;
    if (chunk.size == 0)
        return true;

    const Shelf *shelf = shelves->pdata[bucket->shelves_begun - 1];
    char *stored = bytes_reserve(bucket->stored, chunk.size);
    if (!temporary_read(&shelf->file, chunk.offset, stored, chunk.size, error))
        return false;
    memcpy(&bucket->next, stored, sizeof(Chunk));
    bucket->entries = (Slice){stored + sizeof(Chunk), chunk.size - sizeof(Chunk)};
    if (chunk.plain_size == 0)
        return true;
    bucket->plain->len = 0;

    bool read =
        codec_decompress(bucket->codec, bucket->entries, chunk.plain_size, bucket->plain, error);
    bucket->entries = (Slice){bucket->plain->str, bucket->plain->len};
    return read;
}

bool inventory_bucket_next(InventoryBucket *bucket, InventoryEntry *entry, GError **error)
{
    Slice *entries = &bucket->entries;
    EntryHeader header;

    do {
        *entry = (InventoryEntry){0};
        if (entries->size == 0 && !read_chunk(bucket, error))
            return false;
        if (entries->size == 0)
            return true;
        memcpy(&header, entries->data, sizeof header);

        const char *key = entries->data + sizeof header;
        size_t size = sizeof header + header.key_size + header.row_size;
        *entry = (InventoryEntry){
            header.hash, {key, header.key_size}, {key + header.key_size, header.row_size}};
        *entries = (Slice){entries->data + size, entries->size - size};
    } while (g_array_index(bucket->inventory->withdrawn, bool, header.page));
    return true;
}

#include "engine/partition/spill.h"

#include "core/format.h"
#include "core/temporary.h"
#include "engine/packed_value.h"
#include "wire/compression.h"

#define MEMORY_BYTES (4 << 20)
#define CHUNK_BYTES (128 * 1024)
#define NO_ROW UINT32_MAX
#define NO_CHUNK (-1)

typedef struct {
    uint32_t next, size;
} RowHeader;

typedef struct {
    int64_t previous;
    uint32_t packed_size, plain_size;
} ChunkHeader;

struct Spill {
    Temporary file;
    GPtrArray *groups;
    GHashTable *by_partition;
    GString *rows, *chunk, *output;
    uint32_t row_start;
    Codec *codec;
};

typedef struct {
    const SpillGroup *const *groups, *const *end;
    const Temporary *file;
    GArray *offsets; /* of the chunks left in the group, the next one last */
    Codec *codec;
    GString *packed, *plain;
} SpillChunks;

typedef struct {
    BatchReader base;
    SpillChunks *chunks;
    Slice rows;
} SpillReader;

static void group_free(void *data)
{
    SpillGroup *group = data;

    g_free((char *)group->partition);
    g_free(group);
}

Spill *spill_new(void)
{
    Spill *spill = g_new(Spill, 1);

    *spill = (Spill){.file = TEMPORARY_EMPTY,
                     .groups = g_ptr_array_new_with_free_func(group_free),
                     .by_partition = g_hash_table_new(g_str_hash, g_str_equal),
                     .rows = g_string_new(NULL),
                     .chunk = g_string_new(NULL),
                     .output = g_string_new(NULL),
                     .codec = codec_new(CODEC_LZ4)};
    return spill;
}

static void release_memory(Spill *spill)
{
    if (!spill->codec)
        return;
    g_clear_pointer(&spill->codec, codec_free);
    g_string_free(spill->rows, TRUE);
    g_string_free(spill->chunk, TRUE);
    g_string_free(spill->output, TRUE);
}

void spill_free(Spill *spill)
{
    if (!spill)
        return;
    temporary_close(&spill->file);
    release_memory(spill);
    g_hash_table_unref(spill->by_partition);
    g_ptr_array_unref(spill->groups);
    g_free(spill);
}

static bool write_output(Spill *spill, GError **error)
{
    GString *output = spill->output;

    if (!temporary_append(&spill->file, output->str, output->len, error))
        return false;
    output->len = 0;
    return true;
}

/* Moves the group's first rows from memory to the output. */
static void pack_chunk(Spill *spill, SpillGroup *group)
{
    GString *chunk = spill->chunk, *output = spill->output;
    size_t start = output->len;
    RowHeader row;

    for (chunk->len = 0; group->first_row != NO_ROW && chunk->len < CHUNK_BYTES;
         group->first_row = row.next) {
        memcpy(&row, spill->rows->str + group->first_row, sizeof row);
        bytes_append(chunk, spill->rows->str + group->first_row + sizeof row, row.size);
    }

    ChunkHeader header = {.previous = group->last_chunk, .plain_size = chunk->len};
    bytes_append(output, &header, sizeof header);
    codec_compress(spill->codec, (Slice){chunk->str, chunk->len}, output);
    header.packed_size = output->len - start - sizeof header;
    memcpy(output->str + start, &header, sizeof header);
    group->last_chunk = spill->file.size + (int64_t)start;
    group->bytes += (int64_t)(output->len - start);
}

static bool flush(Spill *spill, GError **error)
{
    for (guint i = 0; i < spill->groups->len; i++) {
        SpillGroup *group = spill->groups->pdata[i];

        while (group->first_row != NO_ROW) {
            pack_chunk(spill, group);
            if (spill->output->len >= CHUNK_BYTES && !write_output(spill, error))
                return false;
        }
    }
    spill->rows->len = 0;
    return write_output(spill, error);
}

static SpillGroup *find_group(Spill *spill, const char *partition)
{
    SpillGroup *group = g_hash_table_lookup(spill->by_partition, partition);

    if (!group) {
        group = g_new(SpillGroup, 1);
        *group = (SpillGroup){spill, g_strdup(partition), 0, NO_CHUNK, NO_ROW, NO_ROW};
        g_ptr_array_add(spill->groups, group);
        g_hash_table_insert(spill->by_partition, (char *)group->partition, group);
    }
    return group;
}

GString *spill_start_row(Spill *spill)
{
    GString *rows = spill->rows;

    spill->row_start = rows->len;
    bytes_commit(rows, bytes_reserve(rows, sizeof(RowHeader)) + sizeof(RowHeader));
    return rows;
}

bool spill_end_row(Spill *spill, const char *partition, GError **error)
{
    SpillGroup *group = find_group(spill, partition);
    GString *rows = spill->rows;
    uint32_t start = spill->row_start;

    if (rows->len - start > MAX_RECORD_BYTES)
        return fail(error, LADLE_ERROR_TOO_LARGE, "a row is larger than 1 GiB");

    RowHeader header = {NO_ROW, rows->len - start - sizeof header};
    memcpy(rows->str + start, &header, sizeof header);
    if (group->first_row == NO_ROW)
        group->first_row = start;
    else
        memcpy(rows->str + group->last_row + offsetof(RowHeader, next), &start, sizeof start);
    group->last_row = start;
    return rows->len < MEMORY_BYTES || flush(spill, error);
}

bool spill_finish(Spill *spill, GError **error)
{
    if (!flush(spill, error))
        return false;
    release_memory(spill);
    return true;
}

int64_t spill_bytes(const Spill *spill)
{
    return spill->file.size;
}

const GPtrArray *spill_groups(const Spill *spill)
{
    return spill->groups;
}

static SpillChunks *spill_chunks_new(const SpillGroup *const *groups, size_t count)
{
    SpillChunks *chunks = g_new(SpillChunks, 1);

    *chunks = (SpillChunks){.groups = groups,
                            .end = count ? groups + count : groups,
                            .offsets = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                            .codec = codec_new(CODEC_LZ4),
                            .packed = g_string_new(NULL),
                            .plain = g_string_new(NULL)};
    return chunks;
}

static void spill_chunks_free(SpillChunks *chunks)
{
    if (!chunks)
        return;
    g_array_unref(chunks->offsets);
    codec_free(chunks->codec);
    g_string_free(chunks->packed, TRUE);
    g_string_free(chunks->plain, TRUE);
    g_free(chunks);
}

static bool start_group(SpillChunks *chunks, const SpillGroup *group, GError **error)
{
    ChunkHeader header;

    chunks->file = &group->spill->file;
    for (int64_t offset = group->last_chunk; offset != NO_CHUNK; offset = header.previous) {
        g_array_append_val(chunks->offsets, offset);
        if (!temporary_read(chunks->file, offset, &header, sizeof header, error))
            return false;
    }
    return true;
}

/* Gives some whole rows, with BYTES_SLACK to spare, until the next call; none at the end. */
static bool spill_chunks_next(SpillChunks *chunks, Slice *rows, GError **error)
{
    GArray *offsets = chunks->offsets;
    ChunkHeader header;

    *rows = (Slice){"", 0};
    if (offsets->len == 0 && chunks->groups == chunks->end)
        return true;
    if (offsets->len == 0 && !start_group(chunks, *chunks->groups++, error))
        return false;

    int64_t offset = g_array_index(offsets, int64_t, offsets->len - 1);
    g_array_set_size(offsets, offsets->len - 1);
    chunks->plain->len = 0;
    if (!temporary_read(chunks->file, offset, &header, sizeof header, error) ||
        !temporary_read(chunks->file, offset + (int64_t)sizeof header,
                        bytes_reserve(chunks->packed, header.packed_size), header.packed_size,
                        error) ||
        !codec_decompress(chunks->codec, (Slice){chunks->packed->str, header.packed_size},
                          header.plain_size, chunks->plain, error))
        return false;
    *rows = (Slice){chunks->plain->str, chunks->plain->len};
    return true;
}

static bool read_batch(BatchReader *base, Batch *batch, GError **error)
{
    SpillReader *reader = (SpillReader *)base;
    Slice *rows = &reader->rows;

    for (size_t bytes = 0; batch_has_room(batch, bytes); batch->rows++) {
        if (rows->size == 0 && !spill_chunks_next(reader->chunks, rows, error))
            return false;
        if (rows->size == 0)
            break;

        const char *start = rows->data;
        for (size_t i = 0; i < batch->schema->count; i++)
            rows->data = value_unpack(rows->data, &batch->columns[i]);
        rows->size -= (size_t)(rows->data - start);
        bytes += (size_t)(rows->data - start);
    }
    return true;
}

static void reader_free(BatchReader *base)
{
    spill_chunks_free(((SpillReader *)base)->chunks);
    g_free(base);
}

BatchReader *spill_read(const SpillGroup *const *groups, size_t count, const Schema *schema)
{
    SpillReader *reader = g_new(SpillReader, 1);

    *reader =
        (SpillReader){{schema, read_batch, reader_free}, spill_chunks_new(groups, count), {0}};
    return &reader->base;
}

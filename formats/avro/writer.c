#include "formats/avro/writer.h"

#include <avro.h>
#include <libdeflate.h>

#include "core/zone.h"
#include "formats/avro/container.h"
#include "formats/avro/encode.h"
#include "formats/avro/schema.h"

/* Snappy works in pieces of 64 KiB. A block ends a little before the second is full. */
#define BLOCK_BYTES (116 * 1024)
#define WRITE_BYTES (128 * 1024)
/* Snappy is at its slowest on bytes that hardly repeat. After a block that it shrank by less than
 * an eighth, this many are stored as they are before it is tried again. */
#define BLOCKS_STORED 15

typedef struct {
    BatchWriter base;
    Sink *sink;
    AvroMapping mapping;
    CodecKind codec_kind;
    Codec *codec;
    char sync[AVRO_SYNC_BYTES];
    GString *block, *packed;
    size_t block_rows;
    int blocks_to_store;
    GString *output; /* not yet given to the sink */
} AvroWriter;

static void append_long(GString *out, int64_t value)
{
    bytes_commit(out, avro_put_long(bytes_reserve(out, AVRO_LONG_BYTES), value));
}

static void append_bytes(GString *out, const char *data, size_t size)
{
    append_long(out, (int64_t)size);
    bytes_append(out, data, size);
}

static void append_header(AvroWriter *writer, const char *schema_text, const char *codec)
{
    /* Without the last two, Trino shifts timestamps to its own zone, and Hive old dates. */
    const char *entries[][2] = {{"avro.schema", schema_text},
                                {"avro.codec", codec},
                                {"writer.time.zone", "UTC"},
                                {"writer.proleptic", "true"}};

    bytes_append(writer->output, AVRO_MAGIC, AVRO_MAGIC_BYTES);
    append_long(writer->output, G_N_ELEMENTS(entries));
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        for (size_t part = 0; part < 2; part++)
            append_bytes(writer->output, entries[i][part], strlen(entries[i][part]));
    append_long(writer->output, 0);
    bytes_append(writer->output, writer->sync, AVRO_SYNC_BYTES);
}

static bool flush(AvroWriter *writer, GError **error)
{
    size_t size = writer->output->len;

    writer->output->len = 0;
    return size == 0 || writer->sink->write(writer->sink, writer->output->str, size, error);
}

/* A large part goes to the sink from where it is. */
static bool put_part(AvroWriter *writer, Slice part, GError **error)
{
    if (part.size >= 2 * WRITE_BYTES)
        return flush(writer, error) &&
               writer->sink->write(writer->sink, part.data, part.size, error);
    bytes_append(writer->output, part.data, part.size);
    return true;
}

/* Fills `packed`, and gives the bytes that follow it as they are. */
static Slice pack(AvroWriter *writer, Slice plain)
{
    if (writer->codec_kind == CODEC_NONE)
        return plain;
    if (writer->blocks_to_store > 0 && plain.size > 0) {
        writer->blocks_to_store--;
        snappy_start_stored(plain.size, writer->packed);
        return plain;
    }
    codec_compress(writer->codec, plain, writer->packed);
    if (writer->codec_kind == CODEC_SNAPPY && writer->packed->len > plain.size - plain.size / 8)
        writer->blocks_to_store = BLOCKS_STORED;
    return (Slice){"", 0};
}

static bool end_block(AvroWriter *writer, GError **error)
{
    Slice plain = {writer->block->str, writer->block->len};
    GString *packed = writer->packed;
    char crc[4];
    size_t crc_size = writer->codec_kind == CODEC_SNAPPY ? sizeof crc : 0;

    if (plain.size > MAX_RECORD_BYTES)
        return fail(error, LADLE_ERROR_TOO_LARGE,
                    "a row is larger than the 1 GiB that an Avro block may hold; leave its largest "
                    "column out with \"columns\"");

    Slice stored = pack(writer, plain);
    store_be32(crc, crc_size ? libdeflate_crc32(0, plain.data, plain.size) : 0);
    append_long(writer->output, (int64_t)writer->block_rows);
    append_long(writer->output, (int64_t)(packed->len + stored.size + crc_size));
    if (!put_part(writer, (Slice){packed->str, packed->len}, error) ||
        !put_part(writer, stored, error))
        return false;
    bytes_append(writer->output, crc, crc_size);
    bytes_append(writer->output, writer->sync, AVRO_SYNC_BYTES);
    bytes_release(writer->block);
    bytes_release(packed);
    writer->block_rows = 0;
    return writer->output->len < WRITE_BYTES || flush(writer, error);
}

static bool write_batch(BatchWriter *base, Batch *batch, GError **error)
{
    AvroWriter *writer = (AvroWriter *)base;

    for (size_t first = 0; first < batch->rows; first += AVRO_ENCODE_ROWS) {
        size_t count = MIN(batch->rows - first, AVRO_ENCODE_ROWS);

        writer->block_rows += avro_encode_rows(batch, first, count, writer->mapping, writer->block);
        if (writer->block->len >= BLOCK_BYTES && !end_block(writer, error))
            return false;
    }
    return true;
}

static bool finish(BatchWriter *base, GError **error)
{
    AvroWriter *writer = (AvroWriter *)base;

    return (writer->block_rows == 0 || end_block(writer, error)) && flush(writer, error);
}

static void writer_free(BatchWriter *base)
{
    AvroWriter *writer = (AvroWriter *)base;

    g_clear_pointer(&writer->mapping.zone, g_time_zone_unref);
    codec_free(writer->codec);
    g_string_free(writer->block, TRUE);
    g_string_free(writer->packed, TRUE);
    g_string_free(writer->output, TRUE);
    g_free(writer);
}

bool avro_prepare(const Schema *schema, const FormatOptions *options, json_t **text, GError **error)
{
    g_autofree char *schema_text = avro_schema_text(schema, options);
    g_autoptr(GTimeZone) zone = NULL;
    avro_schema_t parsed;

    if (!zone_from_option(options->text, &zone, error))
        return false;
    if (avro_schema_from_json_length(schema_text, strlen(schema_text), &parsed) != 0)
        return fail(error, LADLE_ERROR_INVALID, "the columns make no valid Avro schema: %s",
                    avro_strerror());
    avro_schema_decref(parsed);
    if (zone && avro_uses_sqoop_mapping(options))
        *text = json_pack("{s:O}", "time_zone", json_object_get(options->text, "time_zone"));
    return true;
}

BatchWriter *avro_open_writer(Sink *sink, const Schema *schema, const FormatOptions *options,
                              GError **error)
{
    const AvroCodec *codec =
        avro_codec_named(options->compression ? options->compression : "snappy");
    g_autofree char *schema_text = avro_schema_text(schema, options);
    AvroMapping mapping = {.sqoop = avro_uses_sqoop_mapping(options)};

    if (!zone_from_option(options->text, &mapping.zone, error))
        return NULL;

    AvroWriter *writer = g_new(AvroWriter, 1);
    *writer = (AvroWriter){
        .base = {.schema = schema, .write = write_batch, .finish = finish, .free = writer_free},
        .sink = sink,
        .mapping = mapping,
        .codec_kind = codec->kind,
        .codec = codec_new(codec->kind),
        .block = g_string_new(NULL),
        .packed = g_string_new(NULL),
        .output = g_string_new(NULL),
    };
    for (size_t at = 0; at < AVRO_SYNC_BYTES; at += 4)
        store_le32(writer->sync + at, g_random_int());
    append_header(writer, schema_text, codec->header_name);
    return &writer->base;
}

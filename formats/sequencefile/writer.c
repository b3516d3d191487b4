#include "formats/sequencefile/container.h"
#include "formats/sequencefile/java_class.h"
#include "formats/sequencefile/record.h"

/* Both as in the Hadoop that Sqoop runs on. */
#define SYNC_INTERVAL 2000
#define BLOCK_BYTES 1000000
#define FLUSH_BYTES (64 * 1024)

typedef struct {
    BatchWriter writer;
    Sink *sink;
    RecordShape shape;
    Codec *codec; /* NULL if records stand alone */
    char mark[WRITABLE_MARK_BYTES];
    GString *out, *scratch;
    GString *parts[BLOCK_PARTS];
    int64_t flushed, last_sync;
    int64_t next_key, block_records;
} Writer;

static void append_sync(Writer *writer)
{
    writable_append_int(writer->out, SYNC_ESCAPE);
    bytes_append(writer->out, writer->mark, sizeof writer->mark);
    writer->last_sync = writer->flushed + (int64_t)writer->out->len;
}

static void append_record(Writer *writer, const Batch *batch, size_t row)
{
    GString *out = writer->out;

    if (writer->flushed + (int64_t)out->len >= writer->last_sync + SYNC_INTERVAL)
        append_sync(writer);

    size_t start = out->len;
    writable_append_int(out, 0);
    writable_append_int(out, SEQUENCE_KEY_BYTES);

    size_t key_start = out->len;
    writable_append_long(out, writer->next_key++);
    record_encode(&writer->shape, batch, row, writer->scratch, out);
    store_be32(out->str + start, (uint32_t)(out->len - key_start));
}

static void end_block(Writer *writer)
{
    if (writer->block_records == 0)
        return;
    append_sync(writer);
    writable_append_vlong(writer->out, writer->block_records);
    for (size_t i = 0; i < BLOCK_PARTS; i++) {
        GString *part = writer->parts[i];

        writer->scratch->len = 0;
        codec_compress(writer->codec, (Slice){part->str, part->len}, writer->scratch);
        bytes_release(part);
        writable_append_text(writer->out, (Slice){writer->scratch->str, writer->scratch->len});
        bytes_release(writer->scratch);
    }
    writer->block_records = 0;
}

static void add_to_block(Writer *writer, const Batch *batch, size_t row)
{
    GString **parts = writer->parts;
    size_t start = parts[VALUES]->len;

    writable_append_vlong(parts[KEY_SIZES], SEQUENCE_KEY_BYTES);
    writable_append_long(parts[KEYS], writer->next_key++);
    record_encode(&writer->shape, batch, row, writer->scratch, parts[VALUES]);
    writable_append_vlong(parts[VALUE_SIZES], (int64_t)(parts[VALUES]->len - start));
    writer->block_records++;
}

static bool flush(Writer *writer, GError **error)
{
    size_t size = writer->out->len;
    bool written = size == 0 || writer->sink->write(writer->sink, writer->out->str, size, error);

    writer->flushed += (int64_t)size;
    bytes_release(writer->out);
    return written;
}

static bool writer_write(BatchWriter *base, Batch *batch, GError **error)
{
    Writer *writer = (Writer *)base;

    for (size_t row = 0; row < batch->rows; row++) {
        if (writer->codec)
            add_to_block(writer, batch, row);
        else
            append_record(writer, batch, row);
        if (writer->parts[VALUES]->len + writer->out->len > MAX_RECORD_BYTES)
            return fail(error, LADLE_ERROR_TOO_LARGE,
                        "a row is larger than the limit of 1 GiB. Set inline_lob_limit to store "
                        "its large values apart");
        if (writer->parts[KEYS]->len + writer->parts[VALUES]->len >= BLOCK_BYTES)
            end_block(writer);
    }
    return writer->out->len < FLUSH_BYTES || flush(writer, error);
}

static bool writer_finish(BatchWriter *base, GError **error)
{
    end_block((Writer *)base);
    return flush((Writer *)base, error);
}

static void writer_free(BatchWriter *base)
{
    Writer *writer = (Writer *)base;

    record_shape_clear(&writer->shape);
    codec_free(writer->codec);
    for (size_t i = 0; i < BLOCK_PARTS; i++)
        g_string_free(writer->parts[i], TRUE);
    g_string_free(writer->out, TRUE);
    g_string_free(writer->scratch, TRUE);
    g_free(writer);
}

static void append_header(Writer *writer, const char *value_class, const char *codec_class)
{
    GString *out = writer->out;

    bytes_append(out, SEQUENCE_MAGIC, SEQUENCE_MAGIC_BYTES);
    writable_append_text(out, slice_of(SEQUENCE_KEY_CLASS));
    writable_append_text(out, slice_of(value_class));
    bytes_append(out, codec_class ? "\1\1" : "\0", 2); /* compressed, and in blocks */
    if (codec_class)
        writable_append_text(out, slice_of(codec_class));
    writable_append_int(out, 0); /* no metadata */
    bytes_append(out, writer->mark, sizeof writer->mark);
}

BatchWriter *sequence_writer_open(Sink *sink, const Schema *schema, const FormatOptions *options,
                                  GError **error)
{
    const SequenceCodec *codec = sequence_codecs;
    g_autofree char *value_class = java_class_name(schema, options);
    Writer *writer = g_new(Writer, 1);
    g_autoptr(BatchWriter) base = &writer->writer;

    while (codec->name && g_strcmp0(codec->name, options->compression) != 0)
        codec++;
    *writer = (Writer){
        .writer = {schema, false, writer_write, writer_finish, writer_free},
        .sink = sink,
        .codec = codec->name ? codec_new(codec->kind) : NULL,
        .out = g_string_new(NULL),
        .scratch = g_string_new(NULL),
    };
    for (size_t i = 0; i < BLOCK_PARTS; i++)
        writer->parts[i] = g_string_new(NULL);
    if (!record_shape_init(&writer->shape, schema, writes_as_sqoop(options), options->text, error))
        return NULL;
    writable_make_mark(writer->mark);
    append_header(writer, value_class, codec->java_class);
    return g_steal_pointer(&base);
}

#include "engine/sync/diff_state.h"

#include "wire/compression.h"

#define ROW_HEADER_BYTES 12
#define IO_BYTES (128 * 1024)

struct StateReader {
    char *path;
    InputFile *file;
    Source *source;
    Codec *codec;
    GString *packed, *plain;
    size_t packed_size; /* of the last bucket */
};

struct StateWriter {
    Upload *upload;
    Codec *codec;
    GString *plain, *output;
};

StateReader *state_reader_open(const SyncContext *context, const json_t *file, const Cancel *cancel,
                               GError **error)
{
    g_autofree char *name = store_clean_path(json_get_string(file, "name", ""), error);

    if (!name)
        return NULL;

    g_autoptr(StateReader) reader = g_new(StateReader, 1);
    *reader = (StateReader){.path = store_join(context->table->target, name),
                            .codec = codec_new(CODEC_ZSTD),
                            .packed = g_string_new(NULL),
                            .plain = g_string_new(NULL)};
    reader->file = store_input(context->store, reader->path,
                               MAX(json_get_integer(file, "bytes", 0), 0), cancel);
    reader->source = reader->file->open(reader->file, 0, reader->file->size, error);
    return reader->source ? g_steal_pointer(&reader) : NULL;
}

void state_reader_free(StateReader *reader)
{
    if (!reader)
        return;
    source_free(reader->source);
    input_file_free(reader->file);
    codec_free(reader->codec);
    g_string_free(reader->packed, TRUE);
    g_string_free(reader->plain, TRUE);
    g_free(reader->path);
    g_free(reader);
}

static bool fail_damaged(const StateReader *reader, GError **error)
{
    return fail(error, LADLE_ERROR_DATA, "%s is damaged", reader->path);
}

static bool read_packed(StateReader *reader, size_t size, GError **error)
{
    if (size > (size_t)reader->file->size)
        return fail_damaged(reader, error);

    gssize count = source_fill(reader->source, bytes_reserve(reader->packed, size), size, error);
    return count >= 0 && ((size_t)count == size || fail_damaged(reader, error));
}

bool state_read_bucket(StateReader *reader, Tally *tally, GError **error)
{
    GString *plain = reader->plain;

    if (!read_packed(reader, 4, error))
        return false;

    size_t size = reader->packed_size = load_le32(reader->packed->str);
    plain->len = 0;
    if (!read_packed(reader, size, error))
        return false;
    if (size > 0 && !codec_decompress(reader->codec, (Slice){reader->packed->str, size}, INT32_MAX,
                                      plain, NULL))
        return fail_damaged(reader, error);
    for (size_t at = 0; at < plain->len;) {
        const char *row = plain->str + at;
        Slice key = {row + ROW_HEADER_BYTES, load_le32(row + 8)};

        at += ROW_HEADER_BYTES + key.size;
        if (at > plain->len)
            return fail_damaged(reader, error);
        tally_add(tally, SIDE_FILES, key, load_le64(row));
    }
    return true;
}

StateWriter *state_writer_open(const SyncContext *context, const Cancel *cancel, GError **error)
{
    Upload *upload = publication_upload(context->publication, cancel, error);

    if (!upload)
        return NULL;

    StateWriter *writer = g_new(StateWriter, 1);
    *writer = (StateWriter){upload, codec_new(CODEC_ZSTD), g_string_new(NULL), g_string_new(NULL)};
    return writer;
}

void state_writer_free(StateWriter *writer)
{
    if (!writer)
        return;
    upload_free(writer->upload);
    codec_free(writer->codec);
    g_string_free(writer->plain, TRUE);
    g_string_free(writer->output, TRUE);
    g_free(writer);
}

static bool flush(StateWriter *writer, GError **error)
{
    Sink *sink = upload_sink(writer->upload);
    size_t size = writer->output->len;

    writer->output->len = 0;
    return sink->write(sink, writer->output->str, size, error);
}

static bool is_unchanged(const Tally *tally)
{
    for (const KeyTally *key = tally->keys; key < tally->keys + tally->count; key++)
        if (key->rows[SIDE_TABLE] != key->rows[SIDE_FILES] ||
            key->hashes[SIDE_TABLE] != key->hashes[SIDE_FILES])
            return false;
    return true;
}

static void pack_bucket(StateWriter *writer, const Tally *tally)
{
    GString *plain = writer->plain;

    plain->len = 0;
    for (const KeyTally *key = tally->keys; key < tally->keys + tally->count; key++) {
        if (key->rows[SIDE_TABLE] == 0)
            continue;

        char *at = bytes_reserve(plain, ROW_HEADER_BYTES + key->key_size);
        at = store_le32(store_le64(at, key->hashes[SIDE_TABLE]), key->key_size);
        bytes_commit(plain, bytes_copy_padded(at, tally_key(tally, key).data, key->key_size));
    }
    if (plain->len > 0)
        codec_compress(writer->codec, (Slice){plain->str, plain->len}, writer->output);
}

bool state_write_bucket(StateWriter *writer, const Tally *tally, const StateReader *old,
                        GError **error)
{
    GString *output = writer->output;

    bytes_commit(output, bytes_reserve(output, 4) + 4);

    size_t start = output->len;
    if (old && is_unchanged(tally))
        bytes_append(output, old->packed->str, old->packed_size);
    else
        pack_bucket(writer, tally);
    store_le32(output->str + start - 4, output->len - start);
    return output->len < IO_BYTES || flush(writer, error);
}

json_t *state_writer_finish(StateWriter *writer, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    json_t *file = flush(writer, error) ? upload_finish(writer->upload, error) : NULL;

    if (file)
        json_object_set_new(file, "name", json_sprintf(SYNC_STATE_DIRECTORY "/diff-%s", id));
    return file;
}

#include "engine/import/file_set.h"

#include "engine/import/key_range.h"
#include "engine/import/lob_output.h"
#include "engine/verify/read_back.h"

typedef struct {
    BatchWriter writer;
    Sink sink; /* counts what goes to the upload */
    FileSetSpec spec;
    KeyRange *keys;
    ReadBack *check; /* or NULL */
    /* The file being written, if any. */
    BatchWriter *encoder;
    GString *head;  /* what that writes before any row */
    Upload *upload; /* from the first row on */
    int64_t rows, bytes;
} FileSet;

static bool write_bytes(Sink *sink, const void *data, size_t size, GError **error)
{
    FileSet *self = (FileSet *)((char *)sink - offsetof(FileSet, sink));

    if (!self->upload) {
        g_string_append_len(self->head, data, (gssize)size);
        return true;
    }

    Sink *upload = upload_sink(self->upload);
    self->bytes += (int64_t)size;
    *self->spec.bytes_written += (int64_t)size;
    return upload->write(upload, data, size, error);
}

static bool start_file(FileSet *self, GError **error)
{
    const FileSetSpec *spec = &self->spec;

    self->rows = self->bytes = 0;
    g_string_truncate(self->head, 0);
    self->encoder = spec->format->open_writer(&self->sink, spec->schema, spec->options, error);
    return self->encoder != NULL;
}

static bool need_upload(FileSet *self, GError **error)
{
    const FileSetSpec *spec = &self->spec;

    if (self->upload)
        return true;
    self->upload = publication_upload_part(spec->publication, spec->max_file_bytes ? 0 : spec->part,
                                           spec->cancel, error);
    return self->upload && write_bytes(&self->sink, self->head->str, self->head->len, error);
}

static void drop_file(FileSet *self)
{
    g_clear_pointer(&self->encoder, batch_writer_free);
    g_clear_pointer(&self->upload, upload_free);
}

static bool finish_file(BatchWriter *writer, GError **error)
{
    FileSet *self = (FileSet *)writer;

    if (!self->encoder || (!self->upload && self->spec.skips_empty))
        return true;

    json_t *file = need_upload(self, error) && self->encoder->finish(self->encoder, error)
                       ? upload_finish(self->upload, error)
                       : NULL;
    if (!file)
        return false;
    json_object_update_new(file, json_pack("{s:I, s:o*}", "rows", (json_int_t)self->rows,
                                           "key_range", key_range_take(self->keys)));
    json_array_append_new(self->spec.files, file);
    drop_file(self);

    g_autoptr(InputFile) staged =
        self->check ? publication_input(self->spec.publication, file, self->spec.cancel) : NULL;
    return !staged || read_back_compare(self->check, staged, error);
}

static bool write_batch(BatchWriter *writer, Batch *batch, GError **error)
{
    FileSet *self = (FileSet *)writer;

    if ((!self->encoder && !start_file(self, error)) || !need_upload(self, error) ||
        !(self->check ? read_back_write(self->check, self->encoder, batch, error)
                      : self->encoder->write(self->encoder, batch, error)))
        return false;
    self->rows += (int64_t)batch->rows;
    key_range_add(self->keys, batch);
    return !self->spec.max_file_bytes || self->bytes < self->spec.max_file_bytes ||
           finish_file(writer, error);
}

static void free_set(BatchWriter *writer)
{
    FileSet *self = (FileSet *)writer;

    drop_file(self);
    read_back_free(self->check);
    key_range_free(self->keys);
    g_string_free(self->head, TRUE);
    g_free(self);
}

BatchWriter *file_set_new(const FileSetSpec *spec, GError **error)
{
    FileSet *self = g_new(FileSet, 1);
    g_autoptr(BatchWriter) writer = &self->writer;

    *self = (FileSet){
        .writer = {spec->schema, false, write_batch, finish_file, free_set},
        .sink = {write_bytes},
        .spec = *spec,
        .head = g_string_new(NULL),
        .keys = key_range_new(spec->schema),
    };
    if (publication_spec(spec->publication)->verify)
        self->check = read_back_new(spec->format, spec->options, spec->schema);
    if (!start_file(self, error))
        return NULL;
    writer->holds_special = self->encoder->holds_special;
    return spec->inline_lob_limit ? lob_output_new(g_steal_pointer(&writer), spec)
                                  : g_steal_pointer(&writer);
}

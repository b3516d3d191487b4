#include "clients/postgres/copy_reader.h"

#include "clients/postgres/direct.h"
#include "clients/postgres/image.h"
#include "clients/postgres/split.h"

/* Offered to libpq for each row; a longer one comes in several pieces. */
#define PIECE_BYTES (64 * 1024)
/* From this size on, throughput matters more than the latency of the last rows. */
#define BULK_AFTER_BYTES (1 << 20)
#define TRAILER 0xffff
/* A row starts with its number of fields, and the first one's length. */
#define IMAGE_AT 6

typedef struct {
    size_t start, end;
} Span;

typedef struct {
    BatchReader reader;
    PgSession *pg;
    SessionPool *pool;
    PgWire *wires;
    GString *buffer;    /* the rows of one batch */
    Span *spans;        /* of each row in it */
    size_t batch_bytes; /* when to stop filling it */
    size_t field_count;
    PgCursor *cursors;
    /* In direct mode, the first field is an image of `image_count` columns. */
    size_t image_count;
    bool *in_image;
    PgImages images;
    size_t row_capacity;
    size_t received; /* bytes */
    bool started, ended;
} CopyReader;

static bool fail_malformed(GError **error)
{
    return fail(error, LADLE_ERROR_FAILED, "the server sent malformed COPY data");
}

/* Whether the bytes hold all the fields of a row. */
static bool row_is_whole(const char *row, size_t size)
{
    size_t at = 2;

    for (int left = (int16_t)load_be16(row); left > 0 && at <= size; left--)
        at += 4 + (size_t)MAX((int32_t)load_be32(row + at), 0);
    return at <= size;
}

/* Appends the server's next message, which is one row, and sets `ended` after the last.
 * PQgetCopyData would allocate each row; this call copies it straight into the buffer. */
static bool receive_row(CopyReader *self, GError **error)
{
    GString *buffer = self->buffer;
    size_t start = buffer->len + (self->started ? 0 : PG_COPY_HEADER_BYTES);

    for (;;) {
        int size = PQgetlineAsync(self->pg->link, bytes_reserve(buffer, PIECE_BYTES), PIECE_BYTES);

        if (G_LIKELY(size > 0)) {
            buffer->len += size;
            if (G_LIKELY(size < PIECE_BYTES) ||
                row_is_whole(buffer->str + start, buffer->len - start))
                return true;
        } else if (size < 0) {
            /* An error can follow any number of rows. */
            g_autoptr(PGresult) result = pg_finish(self->pg, error);
            self->ended = result && PQresultStatus(result) == PGRES_COMMAND_OK;
            return self->ended || (result && pg_fail(self->pg, NULL, error));
        } else if (!(self->received > BULK_AFTER_BYTES ? pg_await_bulk : pg_await_input)(self->pg,
                                                                                         error)) {
            return false;
        }
    }
}

static bool receive_rows(CopyReader *self, Batch *batch, GError **error)
{
    GString *buffer = self->buffer;

    while (!self->ended && batch->rows < batch->row_limit && buffer->len < self->batch_bytes) {
        if (self->image_count) {
            bytes_reserve(buffer, 8);
            buffer->len += (PG_IMAGE_SKEW - IMAGE_AT - buffer->len) % 8;
        }

        size_t start = buffer->len;
        if (!receive_row(self, error))
            return false;
        if (self->ended)
            break;
        if (G_UNLIKELY(!self->started)) {
            if (buffer->len - start < PG_COPY_HEADER_BYTES ||
                memcmp(buffer->str + start, PG_COPY_HEADER, PG_COPY_HEADER_BYTES) != 0)
                return fail_malformed(error);
            g_string_erase(buffer, (gssize)start, PG_COPY_HEADER_BYTES);
            self->started = true;
        }

        size_t fields = load_be16(buffer->str + start);
        if (G_LIKELY(fields == self->field_count))
            self->spans[batch->rows++] = (Span){start, buffer->len};
        else if (fields != TRAILER)
            return fail_malformed(error);
    }
    self->received += buffer->len;
    return true;
}

static bool open_rows(CopyReader *self, size_t count)
{
    const char *rows = self->buffer->str;

    self->images.next = self->images.expanded = 0;
    for (size_t row = 0; row < count; row++) {
        const char *start = rows + self->spans[row].start;
        PgCursor *cursor = &self->cursors[row];

        *cursor = (PgCursor){start + 2, rows + self->spans[row].end};
        if (!self->image_count)
            continue;

        Slice image = {start + IMAGE_AT, load_be32(cursor->at)};
        cursor->at = image.data + image.size;
        if (cursor->at > cursor->end ||
            !pg_image_open(&self->images, row, image, self->image_count))
            return false;
    }
    return true;
}

static bool decode_rows(CopyReader *self, Batch *batch)
{
    if (!open_rows(self, batch->rows))
        return false;
    for (size_t i = 0; i < batch->schema->count; i++) {
        Column *column = &batch->columns[i];

        if (self->in_image[i]
                ? !pg_decode_image_column(column, self->wires[i], &self->images, batch->rows)
                : !pg_decode_column(column, self->wires[i], self->cursors, batch->rows))
            return false;
    }
    for (size_t row = 0; self->image_count && row < batch->rows; row++)
        if (self->images.rows[row].at != self->images.rows[row].end)
            return false;
    return true;
}

static bool read_batch(BatchReader *reader, Batch *batch, GError **error)
{
    CopyReader *self = (CopyReader *)reader;

    if (self->row_capacity < batch->row_limit) {
        self->row_capacity = batch->row_limit;
        self->spans = g_renew(Span, self->spans, batch->row_limit);
        self->cursors = g_renew(PgCursor, self->cursors, batch->row_limit);
        self->images.rows = g_renew(PgCursor, self->images.rows, batch->row_limit);
        self->images.present = g_renew(const uint8_t *, self->images.present, batch->row_limit);
    }
    if (!receive_rows(self, batch, error))
        return false;
    if (!decode_rows(self, batch))
        return fail_malformed(error);

    /* Where values arrive compressed, fewer bytes fill a batch. */
    size_t received = self->buffer->len + 1;
    self->batch_bytes = MAX(batch->byte_limit * received / (received + self->images.expanded), 1);
    bytes_release(self->buffer);
    bytes_release(self->images.scratch);
    return true;
}

static void reader_free(BatchReader *reader)
{
    CopyReader *self = (CopyReader *)reader;

    pool_give_back(self->pool, &self->pg->session, self->ended);
    g_string_free(self->buffer, TRUE);
    g_free(self->wires);
    g_free(self->spans);
    g_free(self->in_image);
    g_free(self->images.rows);
    g_free(self->images.present);
    g_string_free(self->images.scratch, TRUE);
    g_free(self->cursors);
    g_free(self);
}

/* An image lists its columns, since that of a whole row would show dropped ones too. */
static void append_fields(CopyReader *self, GString *sql, const Selection *selection,
                          const json_t *snapshot)
{
    bool direct = !pg_direct_obstacle(snapshot, selection);
    g_autoptr(GString) image = g_string_new(NULL);
    g_autoptr(GString) beside = g_string_new(NULL);

    for (size_t i = 0; i < selection->columns_read->count; i++) {
        self->in_image[i] = direct && pg_direct_holds(snapshot, selection, i);

        GString *list = self->in_image[i] ? image : beside;
        g_string_append(list, list->len ? ", " : "");
        self->wires[i] = pg_selection_append_column(list, selection, i);
        self->image_count += self->in_image[i];
    }
    self->field_count = selection->columns_read->count - self->image_count + direct;
    if (direct)
        g_string_append_printf(sql, "ladle.row_image(ROW(%s))%s", image->str,
                               beside->len ? ", " : "");
    g_string_append(sql, beside->str);
}

BatchReader *pg_copy_reader_new(PgSession *pg, const Selection *selection, const json_t *range,
                                const json_t *snapshot, SessionPool *pool, GError **error)
{
    CopyReader *self = g_new(CopyReader, 1);
    g_autoptr(BatchReader) reader = &self->reader;
    g_autoptr(GString) sql = g_string_new("COPY (SELECT ");

    *self = (CopyReader){
        .reader = {selection->columns_read, read_batch, reader_free},
        .pg = pg,
        .pool = pool,
        .wires = g_new(PgWire, selection->columns_read->count + 1),
        .buffer = g_string_new(NULL),
        .batch_bytes = BATCH_BYTES,
        .in_image = g_new(bool, selection->columns_read->count + 1),
        .images.scratch = g_string_new(NULL),
    };
    append_fields(self, sql, selection, snapshot);
    /* Until a batch has shown how far the values expand. */
    if (self->image_count)
        self->batch_bytes /= 64;
    pg_selection_append_source(sql, selection, "");
    pg_range_append(sql, selection, range);
    if (selection->limit)
        g_string_append_printf(sql, " LIMIT %" G_GINT64_FORMAT, selection->limit);
    g_string_append(sql, ") TO STDOUT (FORMAT binary)");
    if (selection->bytes > 8 * BULK_AFTER_BYTES && !selection->limit &&
        !pg_prepare_for_bulk(pg, error))
        return NULL;

    g_autoptr(PGresult) result = pg_query(pg, sql->str, NULL, error);
    return result ? g_steal_pointer(&reader) : NULL;
}

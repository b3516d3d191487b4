/* A range of an object. A cut download resumes where it broke, in the same version of the object.
 */
#include "clients/s3/objects.h"
#include "wire/http_retry.h"

#define RESUME_PATIENCE_MS 2000

typedef struct {
    Source source;
    S3 *s3;
    char *path, *etag;
    int64_t offset, left;
    const Cancel *cancel;
    HttpExchange *exchange;
} Reader;

static bool request_rest(Reader *reader, GError **error)
{
    g_autofree char *span = g_strdup_printf("%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT,
                                            reader->offset, reader->offset + reader->left - 1);
    g_autofree char *range = g_strconcat("bytes=", span, NULL);
    g_autofree char *expected = g_strconcat("bytes ", span, "/", NULL);
    S3Call call = {"read", "GET", reader->path, .headers = {"Range", range},
                   .cancel = reader->cancel};
    g_autoptr(HttpExchange) exchange = s3_send(reader->s3, &call, error);

    if (!exchange)
        return false;

    g_autofree char *etag = g_strdup(http_header(exchange, "ETag") ?: "");
    if (reader->etag && !g_str_equal(etag, reader->etag))
        return fail(error, LADLE_ERROR_CONFLICT, "%s was replaced while it was read; try again",
                    reader->path);

    const char *given = http_header(exchange, "Content-Range");
    if (given ? !g_str_has_prefix(given, expected) : reader->offset > 0)
        return fail(error, LADLE_ERROR_DATA, "%s does not hold the bytes %s; it has been changed",
                    reader->path, span);
    reader->etag = reader->etag ?: g_steal_pointer(&etag);
    reader->exchange = g_steal_pointer(&exchange);
    return true;
}

static gssize reader_read(Source *source, void *data, size_t size, GError **error)
{
    Reader *reader = (Reader *)source;
    HttpRetry retry = {.patience_ms = RESUME_PATIENCE_MS};
    g_autoptr(GError) cause = NULL;

    if (reader->left == 0 || size == 0)
        return 0;
    do {
        if (!reader->exchange && !request_rest(reader, error))
            return -1;

        gssize count = http_read(reader->exchange, data, MIN(size, (size_t)reader->left), &cause);
        if (count > 0) {
            reader->offset += count;
            reader->left -= count;
            return count;
        }
        if (count == 0)
            g_set_error(&cause, LADLE_ERROR, LADLE_ERROR_DATA, "it ends early");
        g_clear_pointer(&reader->exchange, http_free);
    } while (http_retry(&retry, &cause, reader->cancel));
    g_propagate_prefixed_error(error, g_steal_pointer(&cause), "cannot read %s: ", reader->path);
    return -1;
}

static void reader_free(Source *source)
{
    Reader *reader = (Reader *)source;

    http_free(reader->exchange);
    g_free(reader->path);
    g_free(reader->etag);
    g_free(reader);
}

Source *s3_read(Store *store, const char *path, int64_t offset, int64_t length,
                const Cancel *cancel, GError **error)
{
    Reader *reader = g_new(Reader, 1);

    *reader = (Reader){.source = {reader_read, reader_free},
                       .s3 = (S3 *)store,
                       .path = g_strdup(path),
                       .offset = offset,
                       .left = length,
                       .cancel = cancel};
    if (length == 0 || request_rest(reader, error))
        return &reader->source;
    reader_free(&reader->source);
    return NULL;
}

GString *s3_read_all(Store *store, const char *path, size_t limit, GError **error)
{
    g_autofree char *etag = NULL;

    return s3_fetch((S3 *)store, &(S3Call){"read", "GET", path, .reply_limit = limit}, &etag,
                    error);
}

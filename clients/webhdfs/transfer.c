/* Streams files to and from DataNodes. */
#include "clients/webhdfs/checksum.h"
#include "clients/webhdfs/rename.h"
#include "wire/http_retry.h"

/* A file up to this size is held back, and sent once it is whole. */
#define SMALL_BYTES ((size_t)128 << 10)
#define USUAL_BLOCK_BYTES (128 << 20)

typedef struct {
    Source source;
    Webhdfs *hdfs;
    char *path;
    int64_t offset, left;
    const Cancel *cancel;
    HttpExchange *exchange; /* or NULL */
    int64_t version;        /* see check_unchanged; 0 until known */
} Reader;

typedef struct {
    FileWriter writer;
    Webhdfs *hdfs;
    char *path;
    Call call;
    GString *held;          /* its start */
    HttpExchange *exchange; /* NULL until that is sent */
    HdfsChecksum *checksum;
} Writer;

static bool reader_connect(Reader *reader, GError **error)
{
    g_autofree char *offset = g_strdup_printf("%" G_GINT64_FORMAT, reader->offset);
    g_autofree char *length = g_strdup_printf("%" G_GINT64_FORMAT, reader->left);
    Call call = {"read",
                 "GET",
                 "OPEN",
                 reader->path,
                 {"offset", offset, "length", length},
                 .cancel = reader->cancel};

    reader->exchange = webhdfs_transfer(reader->hdfs, &call, false, error);
    return reader->exchange &&
           webhdfs_expect(reader->hdfs, &call, reader->exchange, 200, NULL, error);
}

/* Reading goes on by name, which must not join the halves of two files. */
static bool check_unchanged(Reader *reader, GError **error)
{
    g_autoptr(json_t) status = webhdfs_status(reader->hdfs, reader->path, reader->cancel, error);
    int64_t version = json_get_integer(status, "fileId", 0);

    if (!status)
        return false;
    if (json_get_integer(status, "length", 0) < reader->offset + reader->left ||
        (reader->version && reader->version != version))
        return fail(error, LADLE_ERROR_DATA, "%s was replaced or became shorter while it was read",
                    reader->path);
    reader->version = version;
    return true;
}

/* With no room to read into, it only connects. */
static gssize read_once(Reader *reader, void *data, size_t size, GError **error)
{
    if (!reader->exchange && !(check_unchanged(reader, error) && reader_connect(reader, error)))
        return -1;
    if (size == 0)
        return 0;

    gssize count = http_read(reader->exchange, data, size, error);
    if (count == 0)
        g_set_error(error, LADLE_ERROR, LADLE_ERROR_UNAVAILABLE, "the DataNode stopped early");
    if (count <= 0)
        g_prefix_error(error, "cannot read %s in HDFS: ", reader->path);
    return count > 0 ? count : -1;
}

static gssize reader_read(Source *source, void *data, size_t size, GError **error)
{
    Reader *reader = (Reader *)source;
    HttpRetry retry = {.patience_ms = WEBHDFS_PATIENCE_MS};
    GError *cause = NULL;

    if (reader->left == 0)
        return 0;
    do {
        gssize count = read_once(reader, data, MIN(size, (size_t)reader->left), &cause);

        if (count >= 0) {
            reader->offset += count;
            reader->left -= count;
            return count;
        }
        http_free(g_steal_pointer(&reader->exchange));
    } while (http_retry(&retry, &cause, reader->cancel));
    g_propagate_error(error, cause);
    return -1;
}

static void reader_free(Source *source)
{
    http_free(((Reader *)source)->exchange);
    g_free(((Reader *)source)->path);
    g_free(source);
}

Source *webhdfs_read(Store *store, const char *path, int64_t offset, int64_t length,
                     const Cancel *cancel, GError **error)
{
    Reader *reader = g_new(Reader, 1);

    *reader = (Reader){.source = {reader_read, reader_free},
                       .hdfs = (Webhdfs *)store,
                       .path = g_strdup(path),
                       .offset = offset,
                       .left = length,
                       .cancel = cancel};
    if (reader_read(&reader->source, NULL, 0, error) == 0)
        return &reader->source;
    reader_free(&reader->source);
    return NULL;
}

/* One OPEN reads one version of the file, so nothing has to be compared. */
GString *webhdfs_read_all(Store *store, const char *path, size_t limit, GError **error)
{
    Call call = {"read", "GET", "OPEN", path, .cancel = NULL};

    return webhdfs_fetch((Webhdfs *)store, &call, limit, error);
}

/* The NameNode sends uploads to a DataNode even in safe mode. A stream cannot be repeated here, so
 * the wait comes before the caller hears of the failure and tries again. */
static bool await_stored(Writer *writer, GError *cause, GError **error)
{
    g_autofree char *directory = store_parent(writer->path);
    GError *problem = NULL;

    if (webhdfs_expect(writer->hdfs, &writer->call, writer->exchange, 201, cause, &problem))
        return true;
    if (error_is(problem, LADLE_ERROR_UNAVAILABLE))
        webhdfs_try_renaming(writer->hdfs, directory, writer->call.cancel, NULL);
    g_propagate_error(error, problem);
    return false;
}

/* The checksum depends on it. Servers before Hadoop 2.9 do not tell, and get the usual one. */
static int64_t block_bytes(Webhdfs *hdfs, const Cancel *cancel)
{
    if (hdfs->block_bytes == 0) {
        Call call = {"describe", "GET", "GETSERVERDEFAULTS", "", .cancel = cancel};
        g_autoptr(json_t) reply = webhdfs_call(hdfs, &call, NULL);
        int64_t told = json_get_integer(json_object_get(reply, "FsServerDefaults"), "blockSize", 0);

        hdfs->block_bytes = told > 0 ? told : USUAL_BLOCK_BYTES;
    }
    return hdfs->block_bytes;
}

static bool send_piece(Writer *writer, const void *data, size_t size, GError **error)
{
    GError *cause = NULL;

    hdfs_checksum_add(writer->checksum, data, size);
    return http_send(writer->exchange, data, size, &cause) || await_stored(writer, cause, error);
}

/* Starts the request, with what is held. */
static bool start_upload(Writer *writer, int64_t block, bool overwrite, GError **error)
{
    Webhdfs *hdfs = writer->hdfs;
    g_autofree char *parent = store_parent(writer->path);
    FileInfo info;

    /* A late upload must not bring back a staging that has been removed. */
    writer->call = (Call){"write",
                          "PUT",
                          "CREATE",
                          writer->path,
                          {"overwrite", overwrite ? "true" : "false", "createparent", "false",
                           "permission", hdfs->file_permission, "replication", hdfs->replication,
                           "blocksize", hdfs->block_size},
                          .cancel = writer->call.cancel};
    /* HttpFS makes parents whatever it is told. */
    if (hdfs->renames == RENAMES_PLAIN && !store_stat(&hdfs->fs.store, parent, &info, error))
        return false;
    g_clear_pointer(&writer->exchange, http_free);
    g_clear_pointer(&writer->checksum, hdfs_checksum_free);
    writer->checksum = hdfs_checksum_new(block);
    writer->exchange = webhdfs_transfer(hdfs, &writer->call, true, error);
    return writer->exchange && send_piece(writer, writer->held->str, writer->held->len, error);
}

static bool writer_write(Sink *sink, const void *data, size_t size, GError **error)
{
    Writer *writer = (Writer *)sink;

    if (!writer->exchange && writer->held->len + size <= SMALL_BYTES) {
        g_string_append_len(writer->held, data, (gssize)size);
        return true;
    }
    return (writer->exchange ||
            start_upload(writer, block_bytes(writer->hdfs, writer->call.cancel), false, error)) &&
           send_piece(writer, data, size, error);
}

static bool try_small(Writer *writer, bool alone, GError **error)
{
    Webhdfs *hdfs = writer->hdfs;

    (alone ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&hdfs->small_uploads);
    bool stored = start_upload(writer, hdfs->block_bytes ?: USUAL_BLOCK_BYTES, alone, error) &&
                  await_stored(writer, NULL, error);
    pthread_rwlock_unlock(&hdfs->small_uploads);
    return stored;
}

/* A quota counts a whole block for each open file, so many at once may not fit where one does. */
static bool send_small(Writer *writer, GError **error)
{
    g_autoptr(GError) cause = NULL;

    return try_small(writer, false, &cause) ||
           (error_forgive(&cause, LADLE_ERROR_NO_SPACE, error) && try_small(writer, true, error));
}

static bool compare_checksums(Writer *writer, ChecksumMatch *match, GError **error)
{
    Call call = {"check", "GET", "GETFILECHECKSUM", writer->path, .cancel = writer->call.cancel};
    g_autoptr(json_t) reply = webhdfs_call(writer->hdfs, &call, error);

    if (reply)
        *match = hdfs_checksum_compare(writer->checksum, json_object_get(reply, "FileChecksum"));
    return reply != NULL;
}

/* A DataNode closes a cut upload like any other, so nothing is taken on trust. Where checksums are
 * usually the same, that one request proves the length too. */
static bool check_stored(Writer *writer, int64_t bytes, GError **error)
{
    Webhdfs *hdfs = writer->hdfs;
    ChecksumMatch match = CHECKSUM_OTHER_KIND;
    bool compared = bytes > 0 && !hdfs->other_checksums && compare_checksums(writer, &match, NULL);

    if (match == CHECKSUM_SAME)
        return true;

    g_autoptr(json_t) status = webhdfs_status(hdfs, writer->path, writer->call.cancel, error);
    int64_t stored = json_get_integer(status, "length", -1);
    if (!status)
        return false;
    if (stored != bytes)
        return fail(error, LADLE_ERROR_UNAVAILABLE,
                    "HDFS has %" G_GINT64_FORMAT " of the %" G_GINT64_FORMAT " bytes of %s", stored,
                    bytes, writer->path);

    bool applies = hdfs_checksum_applies(writer->checksum, status);
    if (applies && !compared && !compare_checksums(writer, &match, error))
        return false;
    if (bytes > 0)
        hdfs->other_checksums = !applies || match == CHECKSUM_OTHER_KIND;
    return !applies || match != CHECKSUM_DIFFERENT ||
           fail(error, LADLE_ERROR_UNAVAILABLE,
                "%s was damaged on its way to HDFS: its checksum differs; check the network",
                writer->path);
}

static bool writer_finish(FileWriter *file, int64_t bytes, GError **error)
{
    Writer *writer = (Writer *)file;

    if (!(writer->exchange ? await_stored(writer, NULL, error) : send_small(writer, error)))
        return false;
    http_free(g_steal_pointer(&writer->exchange));
    return check_stored(writer, bytes, error);
}

static void writer_free(FileWriter *file)
{
    Writer *writer = (Writer *)file;

    http_free(writer->exchange);
    g_clear_pointer(&writer->checksum, hdfs_checksum_free);
    g_string_free(writer->held, TRUE);
    g_free(writer->path);
    g_free(writer);
}

FileWriter *webhdfs_create(Filesystem *fs, const char *path, const Cancel *cancel, GError **error)
{
    Writer *writer = g_new(Writer, 1);

    *writer = (Writer){.writer = {{writer_write}, writer_finish, writer_free},
                       .hdfs = (Webhdfs *)fs,
                       .path = g_strdup(path),
                       .call.cancel = cancel,
                       .held = g_string_new(NULL)};
    return &writer->writer;
}

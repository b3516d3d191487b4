/* Reading and writing the files of a local store. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "clients/local/place.h"
#include "core/disk.h"

/* The disk starts on each piece of this size as it is written, so that little is left to sync. */
#define WRITE_BACK_BYTES ((int64_t)4 << 20)
/* For more paths than this, one sync of the whole file system is quicker. */
#define MAX_SINGLE_SYNCS 200

typedef struct {
    Source source;
    char *path;
    int descriptor;
    int64_t offset, left;
    const Cancel *cancel;
} Reader;

typedef struct {
    FileWriter writer;
    LocalStore *store;
    char *path;
    int descriptor;
    int64_t written, written_back;
    bool finished;
    const Cancel *cancel;
} Writer;

static gssize reader_read(Source *source, void *data, size_t size, GError **error)
{
    Reader *reader = (Reader *)source;

    size = MIN(size, (size_t)reader->left);
    if (size == 0)
        return 0;
    if (!cancel_check(reader->cancel, error))
        return -1;

    ssize_t count = TEMP_FAILURE_RETRY(pread(reader->descriptor, data, size, reader->offset));
    if (count <= 0) {
        if (count < 0)
            local_fail("read", reader->path, error);
        else
            g_set_error(error, LADLE_ERROR, LADLE_ERROR_DATA,
                        "%s became shorter while it was being read", reader->path);
        return -1;
    }
    reader->offset += count;
    reader->left -= count;
    return count;
}

static void reader_free(Source *source)
{
    close(((Reader *)source)->descriptor);
    g_free(((Reader *)source)->path);
    g_free(source);
}

Source *local_read(Store *store, const char *path, int64_t offset, int64_t length,
                   const Cancel *cancel, GError **error)
{
    /* Opening a named pipe would block. */
    int descriptor = local_open((LocalStore *)store, path, O_RDONLY | O_NONBLOCK);

    if (descriptor < 0) {
        local_fail("read", path, error);
        return NULL;
    }

    Reader *reader = g_new(Reader, 1);
    *reader =
        (Reader){{reader_read, reader_free}, g_strdup(path), descriptor, offset, length, cancel};
    return &reader->source;
}

GString *local_read_all(Store *store, const char *path, size_t limit, GError **error)
{
    g_auto(Descriptor) file = local_open((LocalStore *)store, path, O_RDONLY | O_NONBLOCK);
    g_autoptr(GString) text = g_string_new(NULL);
    struct stat status;
    gssize size = -1;

    if (file >= 0 && fstat(file, &status) == 0) {
        if ((size_t)status.st_size > limit || S_ISDIR(status.st_mode))
            return fail_null(error,
                             S_ISDIR(status.st_mode) ? LADLE_ERROR_DATA : LADLE_ERROR_TOO_LARGE,
                             "%s is not a file of at most %zu bytes", path, limit);
        g_string_set_size(text, (size_t)status.st_size);
        size = disk_read(file, 0, text->str, text->len);
    }
    if (size >= 0)
        return g_string_truncate(g_steal_pointer(&text), (size_t)size);
    local_fail("read", path, error);
    return NULL;
}

static void start_write_back(Writer *writer, int64_t end)
{
    sync_file_range(writer->descriptor, writer->written_back, end - writer->written_back,
                    SYNC_FILE_RANGE_WRITE);
    /* What has reached the disk gives its pages back. Reusing those is quicker than taking cold
     * ones, and a large file does not push everything else out of the cache. */
    if (writer->written_back)
        posix_fadvise(writer->descriptor, 0, writer->written_back, POSIX_FADV_DONTNEED);
    writer->written_back = end;
}

static bool writer_write(Sink *sink, const void *data, size_t size, GError **error)
{
    Writer *writer = (Writer *)sink;

    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(write(writer->descriptor, (const char *)data + done, size - done));
        if (count < 0)
            return local_fail("write", writer->path, error);
        done += (size_t)count;
    }
    writer->written += (int64_t)size;
    if (writer->written - writer->written_back >= WRITE_BACK_BYTES)
        start_write_back(writer, writer->written - writer->written % WRITE_BACK_BYTES);
    return cancel_check(writer->cancel, error);
}

static bool writer_finish(FileWriter *file, int64_t bytes, GError **error)
{
    Writer *writer = (Writer *)file;
    struct stat status;

    /* Small files are left for the commit, which can write many of them together. */
    if (bytes > WRITE_BACK_BYTES / 8)
        start_write_back(writer, bytes);
    if (fstat(writer->descriptor, &status) != 0 || close(g_steal_fd(&writer->descriptor)) != 0)
        return local_fail("write", writer->path, error);
    writer->finished = status.st_size == bytes;
    return writer->finished || fail(error, LADLE_ERROR_FAILED,
                                    "%s was changed while it was being written", writer->path);
}

static void writer_free(FileWriter *file)
{
    Writer *writer = (Writer *)file;

    if (writer->descriptor >= 0)
        close(writer->descriptor);
    if (!writer->finished)
        writer->store->fs.driver->remove(&writer->store->fs, writer->path, true, NULL);
    g_free(writer->path);
    g_free(writer);
}

FileWriter *local_create(Filesystem *fs, const char *path, const Cancel *cancel, GError **error)
{
    int descriptor = local_open((LocalStore *)fs, path, O_WRONLY | O_CREAT | O_EXCL);

    if (descriptor < 0) {
        local_fail("create", path, error);
        return NULL;
    }

    Writer *writer = g_new(Writer, 1);
    *writer = (Writer){.writer = {{writer_write}, writer_finish, writer_free},
                       .store = (LocalStore *)fs,
                       .path = g_strdup(path),
                       .descriptor = descriptor,
                       .cancel = cancel};
    return &writer->writer;
}

typedef enum {
    SYNC_START,
    SYNC_WAIT,
    SYNC_FILE_SYSTEM
} SyncKind;

static bool sync_path(LocalStore *store, const char *path, SyncKind kind, GHashTable *devices,
                      GError **error)
{
    g_auto(Descriptor) descriptor = local_open(store, path, O_RDONLY | O_NONBLOCK);
    struct stat status;

    /* A directory above the target may let us pass but not read. */
    if (descriptor < 0)
        return errno == ENOENT || errno == EACCES || local_fail("sync", path, error);
    if (kind == SYNC_START) {
        sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        return true;
    }
    if (kind == SYNC_FILE_SYSTEM && fstat(descriptor, &status) == 0)
        return !g_hash_table_add(devices, GSIZE_TO_POINTER(status.st_dev)) ||
               syncfs(descriptor) == 0 || local_fail("sync", path, error);
    /* Some file systems cannot sync a directory. */
    return fsync(descriptor) == 0 || errno == EINVAL || local_fail("sync", path, error);
}

static bool sync_paths(LocalStore *store, GHashTable *paths, SyncKind kind, GError **error)
{
    g_autoptr(GHashTable) devices = g_hash_table_new(NULL, NULL);
    GHashTableIter iterator;
    void *path;

    for (g_hash_table_iter_init(&iterator, paths); g_hash_table_iter_next(&iterator, &path, NULL);)
        if (!sync_path(store, path, kind, devices, error))
            return false;
    return true;
}

bool local_sync(Filesystem *fs, GHashTable *paths, GError **error)
{
    LocalStore *store = (LocalStore *)fs;

    if (g_hash_table_size(paths) > MAX_SINGLE_SYNCS)
        return sync_paths(store, paths, SYNC_FILE_SYSTEM, error);
    /* With all blocks allocated first, one commit of the journal serves every file. */
    return sync_paths(store, paths, SYNC_START, error) &&
           sync_paths(store, paths, SYNC_WAIT, error);
}

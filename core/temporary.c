#include "core/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/disk.h"

bool temporary_fail(GError **error)
{
    return disk_fail("use a temporary file in TMPDIR,", g_get_tmp_dir(), error);
}

bool temporary_open(Temporary *file, GError **error)
{
    if (file->descriptor >= 0)
        return true;

    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "ladle-XXXXXX", NULL);
    file->descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    return (file->descriptor >= 0 && unlink(path) == 0) || temporary_fail(error);
}

void temporary_close(Temporary *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    *file = TEMPORARY_EMPTY;
}

bool temporary_append(Temporary *file, const void *data, size_t size, GError **error)
{
    if (size > 0 && !temporary_open(file, error))
        return false;
    if (!disk_write(file->descriptor, file->size, data, size))
        return temporary_fail(error);
    file->size += (int64_t)size;
    return true;
}

bool temporary_read(const Temporary *file, int64_t offset, void *data, size_t size, GError **error)
{
    errno = EIO; /* for a file that ends early */
    return disk_read(file->descriptor, offset, data, size) == (gssize)size || temporary_fail(error);
}

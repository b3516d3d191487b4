#include "core/bytes.h"

#include <sys/mman.h>
#include <unistd.h>

/* From this size on, glibc always gives a buffer a mapping of its own. */
#define HUGE_BYTES ((size_t)32 << 20)

/* Faulting a huge buffer in by small pages costs several times what filling it does. */
void bytes_grow(GString *buffer, size_t size)
{
    size_t length = buffer->len;

    g_string_set_size(buffer, length + size + BYTES_SLACK);
    buffer->len = length;
    if (buffer->allocated_len >= HUGE_BYTES) {
        size_t skew = (uintptr_t)buffer->str % (size_t)getpagesize();

        madvise(buffer->str - skew, buffer->allocated_len + skew, MADV_HUGEPAGE);
    }
}

void bytes_release(GString *buffer)
{
    buffer->len = 0;
    if (G_UNLIKELY(buffer->allocated_len >= HUGE_BYTES)) {
        buffer->allocated_len = 2 * BYTES_SLACK;
        buffer->str = g_realloc(buffer->str, buffer->allocated_len);
    }
}

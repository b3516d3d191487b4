/* GString as the byte buffer of hot loops, and integers in either byte order. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

/* Spare bytes after what bytes_reserve promises, so that short values move in one fixed copy. */
#define BYTES_SLACK 32

typedef struct {
    const char *data;
    size_t size;
} Slice;

static inline Slice slice_of(const char *text)
{
    return (Slice){text, strlen(text)};
}

static inline bool slice_equal(Slice a, Slice b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

/* The slow half of bytes_reserve. */
void bytes_grow(GString *buffer, size_t size);

/* Empties a buffer, and gives back its memory if a huge value has made it grow. */
void bytes_release(GString *buffer);

/* Makes room for `size` more bytes and returns where they go. Finish with bytes_commit. */
static inline char *bytes_reserve(GString *buffer, size_t size)
{
    if (G_UNLIKELY(buffer->allocated_len - buffer->len <= size + BYTES_SLACK))
        bytes_grow(buffer, size);
    return buffer->str + buffer->len;
}

/* Ends the buffer at `end`. Unlike GLib's own calls, it writes no NUL after it. */
static inline void bytes_commit(GString *buffer, const char *end)
{
    buffer->len = (size_t)(end - buffer->str);
}

static inline void bytes_append(GString *buffer, const void *data, size_t size)
{
    memcpy(bytes_reserve(buffer, size), data, size);
    buffer->len += size;
}

/* Copies between two places that both have BYTES_SLACK to spare; returns the end of the copy. */
static inline char *bytes_copy_padded(char *to, const char *from, size_t size)
{
    if (G_LIKELY(size <= BYTES_SLACK))
        memcpy(to, from, BYTES_SLACK);
    else
        memcpy(to, from, size);
    return to + size;
}

/* load_be16 to load_le64, and store_be16 to store_le64, which return the end of what they wrote. */
#define DEFINE_BYTE_ORDER(order, ORDER, bits)                                                      \
    static inline uint##bits##_t load_##order##bits(const void *from)                              \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        memcpy(&value, from, sizeof value);                                                        \
        return GUINT##bits##_FROM_##ORDER(value);                                                  \
    }                                                                                              \
    static inline char *store_##order##bits(void *to, uint##bits##_t value)                        \
    {                                                                                              \
        value = GUINT##bits##_TO_##ORDER(value);                                                   \
        memcpy(to, &value, sizeof value);                                                          \
        return (char *)to + sizeof value;                                                          \
    }

DEFINE_BYTE_ORDER(be, BE, 16)
DEFINE_BYTE_ORDER(be, BE, 32)
DEFINE_BYTE_ORDER(be, BE, 64)
DEFINE_BYTE_ORDER(le, LE, 16)
DEFINE_BYTE_ORDER(le, LE, 32)
DEFINE_BYTE_ORDER(le, LE, 64)

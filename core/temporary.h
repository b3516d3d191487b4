/* A file in $TMPDIR that has no name, so that it goes with the process. */
#pragma once

#include <stdint.h>

#include "core/error.h"

typedef struct {
    int descriptor; /* -1 until it is needed */
    int64_t size;
} Temporary;

#define TEMPORARY_EMPTY ((Temporary){-1, 0})

/* Makes the file, unless that is done. */
bool temporary_open(Temporary *file, GError **error);

/* Leaves it empty. */
void temporary_close(Temporary *file);

/* Opens it if need be. For one thread at a time. */
bool temporary_append(Temporary *file, const void *data, size_t size, GError **error);

/* Bytes that were appended, from any thread. */
bool temporary_read(const Temporary *file, int64_t offset, void *data, size_t size, GError **error);

/* Fails with errno's words, and how to use another directory. */
bool temporary_fail(GError **error);

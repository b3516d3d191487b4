/* Reaches paths below the root so that no symbolic link is ever followed. */
#pragma once

#include <unistd.h>

#include "clients/filesystem/filesystem.h"

typedef struct {
    Filesystem fs;
    char *root; /* absolute */
} LocalStore;

typedef int Descriptor;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Descriptor, close, -1)

/* Sets the error from errno, and yields false. */
bool local_fail(const char *action, const char *path, GError **error);

/* Each gives a descriptor, or -1 with errno set; a link on the way is ELOOP. */

/* Opens the directory that holds `path`, and points to the name within it. */
int local_open_parent(const LocalStore *store, const char *path, const char **name);
int local_open(const LocalStore *store, const char *path, int flags);

/* Sets errno likewise. */
bool local_make_directories(const LocalStore *store, const char *path);

/* In file.c. */
Source *local_read(Store *store, const char *path, int64_t offset, int64_t length,
                   const Cancel *cancel, GError **error);
GString *local_read_all(Store *store, const char *path, size_t limit, GError **error);
FileWriter *local_create(Filesystem *fs, const char *path, const Cancel *cancel, GError **error);
bool local_sync(Filesystem *fs, GHashTable *paths, GError **error);

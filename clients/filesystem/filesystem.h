/* The protocol of clients/staging for stores that have directories and an atomic rename.
 *
 * A staging's mark is a directory in it that is renamed, and its own time is the heartbeat. The
 * claim is a directory with the attempt's name in it, renamed into place.
 *
 * Every rename and removal has an attempt's unique name at one end. So a process that was paused,
 * and wakes after others have finished or revoked its work, can no longer change anything. */
#pragma once

#include "clients/staging/protocol.h"

typedef struct Filesystem Filesystem;

/* Paths are plain. A missing source, or a missing parent of a new name, is LADLE_ERROR_NOT_FOUND;
 * something in the way is LADLE_ERROR_CONFLICT. */
typedef struct {
    /* Makes parents too, and accepts a directory that exists. */
    bool (*make_directory)(Filesystem *fs, const char *path, GError **error);
    FileWriter *(*create)(Filesystem *fs, const char *path, const Cancel *cancel, GError **error);
    /* Atomic. Only a file is ever given with `overwrite`, which is LADLE_ERROR_INVALID if a file is
     * there and cannot be replaced in one step. */
    bool (*rename)(Filesystem *fs, const char *from, const char *to, bool overwrite,
                   GError **error);
    /* May be NULL, if rename will do. Moves `from` to the free name `to` in a staging, unless
     * `witness` is gone, which is LADLE_ERROR_CONFLICT. However late it arrives, it never moves
     * what has taken the place of `from` since. */
    bool (*set_aside)(Filesystem *fs, const char *from, const char *to, const char *witness,
                      GError **error);
    /* May be NULL. Comes before a staging is made in `directory`, and may wait for the store. */
    bool (*check_writing)(Filesystem *fs, const char *directory, const Cancel *cancel,
                          GError **error);
    /* May be NULL. Swaps two directories at once; LADLE_ERROR_INVALID if that cannot be done here.
     * Needs FileInfo.id. */
    bool (*exchange)(Filesystem *fs, const char *a, const char *b, GError **error);
    /* Accepts a path that is gone. Without `recursive`, it is a directory that must be empty. */
    bool (*remove)(Filesystem *fs, const char *path, bool recursive, GError **error);
    /* Sets a directory's time to now. */
    bool (*touch)(Filesystem *fs, const char *path, GError **error);
    /* Gives `path` the permissions, ACLs, group and, if allowed, owner of `model`. Fails with
     * LADLE_ERROR_DENIED if we may not change the model's contents. */
    bool (*imitate)(Filesystem *fs, const char *path, const char *model, GError **error);
    /* May be NULL, if all is durable at once. Makes durable those of a set of paths that exist. */
    bool (*sync)(Filesystem *fs, GHashTable *paths, GError **error);
    bool removes_atomically; /* whether a recursive removal is one step */
    size_t concurrency;      /* as in Store */
} FilesystemDriver;

/* The first member of the driver's own struct. */
struct Filesystem {
    union {
        Store store;
        StagedStore staged;
    };
    const FilesystemDriver *driver;
};

/* For after store_init, and before the struct is freed. */
void filesystem_init(Filesystem *fs, const FilesystemDriver *driver);
void filesystem_clear(Filesystem *fs);

FileWriter *filesystem_create(Staging *staging, const char *name, const char *destination,
                              const Cancel *cancel, GError **error);
bool filesystem_put(Staging *staging, const char *staged, bool overwrite, GError **error);

/* The part of a StoreDriver that these supply. */
#define FILESYSTEM_PUBLISHING STAGED_PUBLISHING, .create = filesystem_create, .put = filesystem_put

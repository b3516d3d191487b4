/* Finds the files of a dataset. Private to this folder. */
#pragma once

#include <stdatomic.h>

#include "engine/publish/manifest.h"

typedef struct {
    char *path; /* below the store's root */
    int64_t bytes;
    const char *checksum; /* borrowed from the manifest; or NULL */
    InputFile *input;     /* shared by all who read the file, so that their bytes add up */
    atomic_size_t ended_splits;
} DatasetEntry;

typedef struct {
    Store *store;
    const Cancel *cancel;
    GArray *entries;  /* of DatasetEntry, by path */
    GHashTable *lobs; /* from a path to the DatasetEntry of each that the manifest lists in _lob/ */
    Manifest
        *manifest; /* of the path, or of the table that it is a file or partition of; or NULL */
    char *root;    /* below which directories stand for columns */
} DatasetFiles;

/* Takes a plain path. Clear `files` whether or not this succeeds. */
bool dataset_files_find(DatasetFiles *files, Store *store, const char *path, const Cancel *cancel,
                        GError **error);
void dataset_files_clear(DatasetFiles *files);

/* Fails if the file has a checksum, and other bytes. Reads those that nobody has read yet. */
bool dataset_files_check(const DatasetFiles *files, const DatasetEntry *entry, GError **error);

/* A path within the root, relative to it. */
static inline const char *dataset_files_relative(const DatasetFiles *files, const char *path)
{
    return path + strlen(files->root) + (files->root[0] != '\0');
}

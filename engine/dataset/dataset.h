/* A request's `source`, a directory or one file in a store, opened for reading.
 *
 * Names that start with "_" or "." and files of no bytes are passed over. Directories named
 * "column=value" give their files that column; other directories are refused. */
#pragma once

#include "core/format.h"
#include "core/store.h"

#define DEFAULT_SPLIT_BYTES ((int64_t)32 << 20)

/* Borrowed, for as long as the dataset lives. All but the first two may be NULL or 0. */
typedef struct {
    Store *store;
    const char *path;          /* as the user gave it */
    const char *format;        /* else the manifest's, else each file's is detected */
    const json_t *text;        /* goes over the manifest's */
    const Schema *destination; /* see FormatOptions; partition columns are left out of it here */
    int64_t split_bytes;
    const Cancel *cancel;
    /* For files of Hive's, in place of a manifest. These two are copied. */
    const Schema *columns, *partitions;
} DatasetSpec;

/* Safe to use from several threads. It keeps a name and a size per file, and nothing open. */
typedef struct Dataset {
    char *path; /* in its plain form */
    size_t file_count;
    int64_t bytes;
    int64_t rows;         /* as the manifest has it, or -1 */
    const Format *format; /* the spec's or the manifest's; or NULL */
    Schema *written;      /* the manifest's columns, then its partition columns; or NULL */
    json_t *snapshot;     /* that the manifest says the rows are from; or NULL */
} Dataset;

/* One file, with its header or footer read. Files of one dataset may differ in all of this. */
typedef struct DataFile {
    const char *path; /* below the store's root */
    size_t index;     /* in the dataset */
    const Format *format;
    /* The file's `own_columns`, then those from its path. The latter always have names, and are
     * strings unless the manifest has their types. */
    Schema *schema;
    size_t own_columns;
    bool named, typed; /* of its own columns: see FileLayout */
    size_t split_count;
} DataFile;

/* Lists the files. Fails with LADLE_ERROR_NOT_FOUND if nothing is there, and with
 * LADLE_ERROR_DATA if they are not those of the directory's manifest or are Hive ACID deltas. A
 * directory may hold no file. */
Dataset *dataset_open(const DatasetSpec *spec, GError **error);

/* After every file of it. */
void dataset_free(Dataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_free)

/* Files are in the order of their paths. */
const char *dataset_file_path(const Dataset *dataset, size_t index);
int64_t dataset_file_bytes(const Dataset *dataset, size_t index);

/* Errors of this, and of the file's readers, name the file. */
DataFile *dataset_open_file(Dataset *dataset, size_t index, GError **error);

/* Hands each split of each file out once, in order, to whichever thread asks. Gives a reference in
 * `file`, or NULL at the end. */
bool dataset_next_split(Dataset *dataset, DataFile **file, size_t *split, GError **error);

/* Fails if the file's bytes are not those that the manifest has the checksum of. Reads what no
 * reader has read yet. Whoever passes a file's rows on calls this, or dataset_end_split. */
bool dataset_check_file(const Dataset *dataset, size_t index, GError **error);

/* Notes that a split has been read, and checks the file after its last. */
bool dataset_end_split(const Dataset *dataset, DataFile *file, GError **error);

DataFile *data_file_ref(DataFile *file);
void data_file_unref(DataFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataFile, data_file_unref)

/* As Format.open_reader, with picks that index DataFile.schema; NULL picks every column as it is.
 * The reader holds a reference to the file. */
BatchReader *data_file_read(DataFile *file, size_t split, const ColumnPick *picks, size_t count,
                            GError **error);

/* Adds a file's columns to those of the files before it, by name, and widens the types that differ.
 * Gives each column's index in `merged`; free with g_free. */
size_t *dataset_merge_columns(Schema *merged, const Schema *file);

/* Words for one of Batch.positions: "sales/a.csv, line 17". May be slow, and read the file. */
char *data_file_place(const DataFile *file, int64_t position);

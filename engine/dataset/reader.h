/* The insides of reading a dataset's files. */
#pragma once

#include <stdatomic.h>

#include "engine/dataset/dataset.h"
#include "engine/dataset/lob_input.h"

typedef struct {
    DataFile base;
    atomic_int references;
    InputFile *input; /* the dataset's */
    FormatOptions options;
    Schema *destination;
    FileLayout *layout;
    Schema *partitions;       /* the columns that come from its path */
    Batch *partition_values;  /* their one row */
    const DatasetFiles *lobs; /* NULL if its rows refer to none */
} OpenFile;

/* Reads into `own`, a batch of the reader's schema, and moves each of its columns to its place in
 * the empty `batch`, converting it if need be. The other columns there are left to the caller. */
bool read_some_columns(BatchReader *reader, Batch *own, const size_t *places, Batch *batch,
                       GError **error);

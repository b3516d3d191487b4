/* Puts the values of a directory's _lob/ back into the rows that refer to them. */
#pragma once

#include "core/rows.h"
#include "engine/dataset/files.h"

/* Takes over `rows`. At their end, it checks the files that it read against the manifest. */
BatchReader *lob_input_new(BatchReader *rows, const DatasetFiles *files);

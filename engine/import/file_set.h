/* A writer of staged files: one, or a new one each time max_file_bytes is passed. */
#pragma once

#include "engine/publish/publish.h"

/* All of it is borrowed. */
typedef struct {
    Publication *publication;
    const Format *format;
    const FormatOptions *options;
    const Schema *schema;
    int64_t max_file_bytes;         /* or 0 */
    const json_t *inline_lob_limit; /* or NULL */
    const Cancel *cancel;
    json_t *files;          /* gets each finished file, as publication_add_files takes it */
    int64_t *bytes_written; /* is added to as they go out */
    size_t part;            /* as for publication_upload_part */
    bool skips_empty;       /* or else, with no rows, it still writes one file */
} FileSetSpec;

BatchWriter *file_set_new(const FileSetSpec *spec, GError **error);

/* Follows a log by its name, through renames, copies with truncation and compression.
 *
 * A file is known by its bytes, since inodes are reused and a copy has another. Rotated files are
 * read in the order in which they were last written. */
#pragma once

#include "cli/tail_charset.h"
#include "core/json.h"

typedef struct Follower Follower;

/* Goes on from what follower_place gave or, with NULL, from the start of the present file. A
 * rotated file is left only after `settle_ms` without a write. `charset` is that of files
 * without a byte-order mark. */
Follower *follower_new(const char *path, const json_t *place, int settle_ms, LogCharset charset);
void follower_free(Follower *log);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_free)

/* What has been read so far. */
json_t *follower_place(const Follower *log);

typedef enum {
    READ_LINES,    /* whole ones, each with its end */
    READ_OVERLONG, /* a piece of a line that is too long for a record */
    READ_GARBLED,  /* a line that is not in the log's character set */
    READ_SETTLING, /* nothing, until a rotated file has been quiet for long enough */
    READ_NOTHING,
    READ_FAILED,
} LogRead;

/* Sets `text` to what follows the place, and moves that past it. Never waits. */
LogRead follower_read(Follower *log, GString *text, GError **error);

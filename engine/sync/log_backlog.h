/* The changes that a run has read from a database's log, waiting in a temporary file. Memory holds
 * a bit for each change, and an entry for each block of them. */
#pragma once

#include "core/database_log.h"
#include "core/temporary.h"

typedef struct {
    uint64_t high, low;
} KeyHash;

KeyHash key_hash(const Batch *rows, size_t row, const size_t *key, size_t key_count,
                 GString *scratch);

/* In place of a LogKind, for a row that says nothing. */
#define BACKLOG_NOTHING 0xff

typedef struct {
    int64_t offset; /* of its rows' KeyHash, which the rest follows */
    size_t bytes, rows;
    uint64_t first; /* the number of its first change, from 0 */
} BacklogBlock;

/* The changes of one table. It is ready once `file` and `blocks` are set. */
typedef struct {
    Temporary *file; /* shared by the tables of a capture */
    GArray *blocks;
    uint64_t count;
    uint64_t bytes;
    uint8_t *superseded; /* from backlog_find_latest, a bit per change; or NULL */
} Backlog;

void backlog_clear(Backlog *backlog);

/* `hashes` has one per row; zeros for a row without a key. */
bool backlog_add(Backlog *backlog, const LogChanges *changes, const KeyHash *hashes,
                 GError **error);

/* Sets `changes` to a block, whose values go into changes->rows and whose kinds into `buffer`. */
bool backlog_load(const Backlog *backlog, const BacklogBlock *block, GString *buffer,
                  LogChanges *changes, GError **error);

/* In log_latest.c: marks each change that a later one of its key supersedes. */
bool backlog_find_latest(Backlog *backlog, const Cancel *cancel, GError **error);

static inline bool backlog_is_superseded(const Backlog *backlog, uint64_t change)
{
    return backlog->superseded && (backlog->superseded[change / 8] >> change % 8 & 1);
}

/* The keys and row hashes that a `diff` refresh leaves in its target for the next one.
 *
 * Each file holds a run of the inventory's buckets: for each, a length and that much zstd data, in
 * which every row is its hash, the length of its key, and the key. */
#pragma once

#include "engine/sync/method.h"
#include "engine/verify/tally.h"

typedef struct StateReader StateReader;

/* `file` is {"name","bytes"}. */
StateReader *state_reader_open(const SyncContext *context, const json_t *file, const Cancel *cancel,
                               GError **error);
void state_reader_free(StateReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StateReader, state_reader_free)

/* Adds the rows of the next bucket, as SIDE_FILES. */
bool state_read_bucket(StateReader *reader, Tally *tally, GError **error);

typedef struct StateWriter StateWriter;

StateWriter *state_writer_open(const SyncContext *context, const Cancel *cancel, GError **error);
/* Abandons the file unless it was finished. */
void state_writer_free(StateWriter *writer);

/* Makes the next bucket of the keys that have rows on SIDE_TABLE. `old` is NULL, or has just read
 * this bucket, whose bytes are kept if nothing in it has changed. */
bool state_write_bucket(StateWriter *writer, const Tally *tally, const StateReader *old,
                        GError **error);

/* Gives the file as ChangeFeed.finish adds it. */
json_t *state_writer_finish(StateWriter *writer, GError **error);

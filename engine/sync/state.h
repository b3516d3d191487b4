/* What the files of a refresh's core share. */
#pragma once

#include "core/threads.h"
#include "engine/import/key_range.h"
#include "engine/publish/manifest.h"
#include "engine/sync/key_set.h"
#include "engine/sync/sync.h"

typedef enum {
    KEEP_CURRENT, /* one row per key */
    KEEP_CHANGES, /* every change, with _op and _position */
    KEEP_ROWS,    /* rows without a key, which only ever arrive */
} Keeping;

/* The span of the key in one of the target's files, and whether a change falls within it. */
typedef struct {
    KeyRange *range;
    atomic_bool touched;
} KeySpan;

/* One attempt at reading a range. */
typedef struct {
    uint32_t number;
    int64_t rows, deletes;
    uint64_t key_sum; /* of the rows that are no deletes, if the feed `sums_keys` */
} Lot;

struct Sync {
    Origin origin;
    SyncContext context;
    ImportTable *table;
    const SyncMethod *method;
    ChangeFeed *feed;

    bool exists;        /* the target, and it is not to be replaced */
    Manifest *manifest; /* that this refresh builds on; or NULL */
    json_t *record;     /* the next manifest's "incremental" */
    bool resumes;       /* from the manifest's position */
    bool drifted;       /* the columns differ from the manifest's */
    bool whole;         /* see ChangeFeed */

    Keeping keeping;
    GArray *key;
    bool key_is_primary;
    Schema *key_schema; /* in the written types */
    Schema *changes;
    KeySet *keys;      /* of the changes, if they are needed; or NULL */
    GHashTable *spans; /* from a file's name to its KeySpan, if it has one */

    pthread_mutex_t mutex; /* guards the next two */
    GHashTable *lots;      /* from a range to its latest Lot */
    uint32_t lot_count;

    json_t *state_files; /* as ChangeFeed.finish gave them */
    json_t *removed;     /* the names of the target's files that give way */
    size_t files_rewritten;
    Lot displaced; /* the rows that left those files */
    bool has_news;
    bool merged; /* nothing reads the target's old files any more */
};

/* The "incremental" of the manifest that this refresh builds on; or NULL. */
static inline const json_t *sync_saved_record(const Sync *sync)
{
    return sync->manifest ? json_object_get(sync->manifest->json, "incremental") : NULL;
}

/* In plan.c. Takes `fields`: what a position depends on. They join the record, and must be as they
 * were. */
bool sync_record_terms(Sync *sync, json_t *fields, GError **error);

/* In changes.c. */
BatchReader *sync_read(Origin *origin, const ImportTable *table, const json_t *range,
                       const Cancel *cancel, GError **error);
/* Ranges of the core's own: one with no rows, and one with the row that says "truncate". */
json_t *sync_own_range(bool truncation);
Lot sync_total(const Sync *sync);

/* In rewrite.c: leaves the changed keys out of the target's files, brings them to the present
 * columns and joins small ones. Adds the names of those that give way to `removed`. */
bool sync_rewrite(Sync *sync, size_t threads, const Cancel *cancel, json_t *removed,
                  GError **error);

/* The columns that the files hold. */
static inline const Schema *sync_stored(const Sync *sync)
{
    return sync->table->partitioning ? sync->table->partitioning->stored : sync->table->written;
}

/* A way to find what has changed in a table since a saved position. registry.c lists them.
 *
 * A method only gives changes and the next position. Merging, files, schema drift, and publishing
 * the position with its data, on the generation that it was read from, are done for it. */
#pragma once

#include "core/database.h"
#include "engine/import/table.h"
#include "engine/run.h"

/* The directory of a target that holds methods' own files. */
#define SYNC_STATE_DIRECTORY "_sync"

#define RELOAD_ADVICE "run it once with \"mode\":\"replace\" to reload the table"

typedef enum {
    CHANGE_INSERT,
    CHANGE_UPDATE,
    CHANGE_UPSERT,   /* one of the two */
    CHANGE_DELETE,   /* only the key's columns count */
    CHANGE_TRUNCATE, /* in an audit trail only; no column counts */
} ChangeKind;

/* One refresh of one table. It and all in it are borrowed, and outlive the feed. */
typedef struct {
    const json_t *options; /* the request's `incremental` */
    const ImportTable *table;
    Store *store;
    Database *database;
    /* The snapshot's. A method may use it in `open` only, and must leave it idle. */
    Session *session;
    /* The table or query as the request has it, which a method must not change. */
    const Selection *selection;
    /* What the last run's feed gave, if it had this method and source; or NULL, and then the
     * changes are all rows (or those after the options' "last_value"). */
    const json_t *position;
    const Cancel *cancel;

    /* From ChangeFeed.begin on. */
    const ScanOps *scan;
    Snapshot *snapshot;

    /* From ChangeFeed.split on, when the types of table->columns are final. By then they are so in
     * all the run's tables that have not failed. */
    bool planned;
    /* Every row is wanted as a change, whatever the position and "last_value" say, since the
     * table's columns have changed. `position` has then become NULL. */
    bool reread;
    const size_t *key;        /* indexes in table->columns; from "key", else the primary key */
    size_t key_count;         /* may be 0, unless the method needs a key */
    const Schema *key_schema; /* those columns, in the types that are written */
    /* table->columns, then "_op" and "_position": see change_end_row. The audit trail of a method
     * that `may_lack_values` has "_missing" before those two. */
    const Schema *changes;
    int64_t rows_held;        /* in a target that has one for each key; else -1 */
    Publication *publication; /* for uploads of the method's own; NULL in a dry run */
    Run *run;                 /* for warnings; NULL in a dry run */
} SyncContext;

/* What a refresh is about to do to the rows in its target. */
typedef struct {
    int64_t deletes;     /* among the changes */
    bool merged;         /* the files keep one row for each key; only then is the rest set */
    int64_t rows_before; /* -1 if unknown */
    /* What the files gain, less what they lose: the rows, and key_batch_sum of their keys. */
    int64_t rows;
    uint64_t key_sum;
} MergeBalance;

/* The first member of the method's own struct. Slots marked "optional" may be NULL. */
typedef struct ChangeFeed ChangeFeed;
struct ChangeFeed {
    /* Set by `open`: further Selection that the snapshot is to hold, such as the table with a
     * narrower `where`, or a shadow table; or NULL. Their errors fail the table. Those of their
     * columns that have the name of one of the table's are given its type before `split`. */
    GPtrArray *selections;
    /* Set by `split` at the latest: the changes are all of the table's rows, and any others are
     * gone, as after TRUNCATE. Taken as true if the method sees deletes and has no position. */
    bool whole;
    /* Set by `split`: every row is read, although the files keep their others. */
    bool rereads;
    /* Set by `open`: `check` needs MergeBalance.key_sum. */
    bool sums_keys;
    /* Set by `split`, for progress; -1 or 0 if unknown. */
    int64_t estimated_rows;
    /* If not 0, the "_position" of a change that gives none, in place of the generation. */
    int64_t first_position;
    /* From SyncMethod.join on: the name of what the database keeps for it; or NULL. */
    const char *capture;

    /* Optional. Called as soon as the moment is fixed. */
    bool (*begin)(ChangeFeed *feed, GError **error);
    /* A list of ranges as plain JSON, which may be empty; `count` would suit the whole table.
     * Together they hold each key at most once. Called in dry runs too. */
    json_t *(*split)(ChangeFeed *feed, size_t count, GError **error);
    /* Called from several threads, for the ranges in order, and again for one whose attempt
     * failed. The reader has the types of SyncContext.changes; or only those of table->columns,
     * and then each row is the method's `plain_kind`. */
    BatchReader *(*read)(ChangeFeed *feed, const json_t *range, const Cancel *cancel,
                         GError **error);
    /* Optional. Called once those are all read: more ranges, for what shows only then, such as
     * the keys that were not seen. */
    json_t *(*split_rest)(ChangeFeed *feed, GError **error);
    /* After all ranges, with the snapshot still open: the next position, as a JSON object. Adds to
     * `files` the method's files for the next generation: what upload_finish gave, with a "name"
     * in SYNC_STATE_DIRECTORY that has not been used before, or only the "name" of one to keep.
     * Others there are deleted. With no change and an equal position, nothing is published. */
    json_t *(*finish)(ChangeFeed *feed, json_t *files, GError **error);
    /* Optional. Called last before there is something to publish, which a failure prevents. */
    bool (*check)(ChangeFeed *feed, const MergeBalance *balance, GError **error);
    /* Optional. Called once the target holds that position, with the session and the snapshot
     * closed. A failure is only a warning, and a crash may skip the call. */
    bool (*published)(ChangeFeed *feed, GError **error);
    /* After the snapshot is closed. */
    void (*free)(ChangeFeed *feed);
};

typedef struct {
    const char *name;
    bool needs_key, needs_column; /* "column" and "last_value" are refused without the latter */
    bool sees_deletes;
    bool sees_alter; /* it compares values, and so finds those that no write has changed */
    bool may_lack_values;
    ChangeKind plain_kind;
    /* Called before the moment is fixed, so the table's columns are not known yet. */
    ChangeFeed *(*open)(const SyncContext *context, GError **error);
    /* Optional. Called next, once, with all the run's feeds of this method. `all_opened` is false
     * if one of the run's tables failed before that. A feed gives its error in `begin`. */
    void (*join)(ChangeFeed *const *feeds, size_t count, bool dry_run, bool all_opened);
} SyncMethod;

extern const SyncMethod *const sync_methods[]; /* ends with NULL */

/* Gives `take` each batch of one of the snapshot's selections, none of which is empty. */
bool sync_scan(const SyncContext *context, const Selection *selection,
               bool (*take)(void *taker, const Batch *batch, GError **error), void *taker,
               GError **error);

/* The columns of ChangeOps.count. */
enum {
    ALL_ROWS,
    FROM_START,
    FROM_NEXT,
    COUNTS
};

/* Reads a selection whose query is from ChangeOps.count. */
bool sync_count(const SyncContext *context, const Selection *selection, int64_t counts[COUNTS],
                GError **error);

/* Ends a row of a batch of SyncContext.changes whose other columns have their value, and counts
 * it. `position` orders the changes of one key over all runs; -1 stands for the generation. */
void change_end_row(Batch *batch, ChangeKind kind, int64_t position);

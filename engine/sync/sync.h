/* One refresh of one table: an import whose rows are a method's changes, and whose files join, or
 * are merged with, those in the target. Its functions are listed in the order of their calls. */
#pragma once

#include "engine/import/task.h"
#include "engine/sync/method.h"

typedef struct Sync Sync;

/* Before the snapshot: reads the target's position and opens the method. Adds the further
 * Selection that the snapshot must hold to `selections`. The arguments outlive the refresh. */
Sync *sync_open(ImportTable *table, Store *store, Session *session, const Selection *selection,
                GPtrArray *selections, GError **error);
void sync_free(Sync *sync);

/* Puts the snapshot's session in the place of the one that it was opened on. */
void sync_use_session(Sync *sync, Session *session);

/* Once all of a run's ImportTable have been through sync_open, if they are refreshes. */
void syncs_join(const GPtrArray *tables, bool dry_run);

/* The name of what the database keeps for the refresh; or NULL. */
const char *sync_capture(const Sync *sync);

/* Once the moment is fixed. */
bool sync_begin(Sync *sync, const ScanOps *scan, Snapshot *snapshot, GError **error);

/* Once table->written has its types: settles the key, and adds the columns of an audit trail. */
bool sync_shape(Sync *sync, GError **error);

/* Once the table is planned: refuses drift that cannot be carried, and completes the spec. */
bool sync_prepare(Sync *sync, PublicationSpec *spec, GError **error);

/* Once all tables are prepared: the ranges to read from sync_origin; at least one. `publication`
 * and `run` may be NULL. */
json_t *sync_split(Sync *sync, Publication *publication, Run *run, size_t count,
                   const Cancel *cancel, GError **error);

/* Has only `read` and `locate`. */
Origin *sync_origin(Sync *sync);

/* Once those ranges are read, with the snapshot open: reads the method's last ones, as `model`
 * read the others, and takes the next position. */
bool sync_finish_reading(Sync *sync, const ImportTask *model, GError **error);

/* Rewrites the target's files that must change, and tells the publication all but the files of
 * the first ranges. */
bool sync_merge(Sync *sync, size_t threads, const Cancel *cancel, GError **error);

/* Whether there is anything to publish. */
bool sync_has_news(const Sync *sync);

/* After publishing, or finding nothing new: tells the method, and adds to the report. */
void sync_published(Sync *sync, RunTable *report);

/* Files go missing under a refresh that another run overtakes. Takes the cause of a failure, and
 * gives one that says so, or the same. */
GError *sync_explain(const Sync *sync, GError *cause);

/* The file size at which a refresh starts another; small files keep merges cheap. */
int64_t sync_file_bytes(const Sync *sync);

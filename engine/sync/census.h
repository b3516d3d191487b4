/* What shows the changes that a growing column hides: rows that appear below its floor, and rows
 * that leave a join or a view with no write to them.
 *
 * The server counts the rows in each run's snapshot. In a position, "census" is {"below","rows",
 * "keys"}: the rows below the floor, all rows, and the sum of their keys' hashes. Keys are read
 * only from a source that is not plain (ChangeOps.is_plain). Elsewhere a row that is gone was
 * deleted, which these methods pass over, so as many deletes can hide a missed row. */
#pragma once

#include "engine/sync/watermark_floor.h"

typedef struct Census Census;

/* Before the snapshot. Adds what that must hold to `selections`. */
Census *census_new(const SyncContext *context, const Floor *floor, bool appends,
                   GPtrArray *selections);
void census_free(Census *census);

/* Whether census_check needs the sums of keys. */
bool census_reads_keys(const Census *census);

/* Before any row is read. Sets `missed` if rows have appeared below the floor that reading all rows
 * again would merge; fails if that cannot mend it. */
bool census_take(Census *census, bool *missed, GError **error);

/* The next position's "census". `rows` were read: all, or those from the floor on. */
json_t *census_finish(Census *census, int64_t rows, bool all);

/* As ChangeFeed.check. */
bool census_check(const Census *census, const MergeBalance *balance, GError **error);

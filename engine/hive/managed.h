/* A managed table, which mirrors the external one over its landing directory. Its properties say
 * which directory that is, and what was last loaded from it. */
#pragma once

#include "engine/hive/definition.h"
#include "engine/publish/manifest.h"

/* Refuses a table that a load would take something from: its rows came from elsewhere, someone has
 * written to it since the last load, or the directory has gone. Call it before that changes. */
bool managed_check(Session *session, const Definition *managed, const HiveTable *table,
                   GError **error);

/* Before a load, and any change of the columns: checks the table again, unless it is to be
 * replaced, and notes that what is written from now on is Ladle's. The table need not exist. */
bool managed_begin(Session *session, const Definition *managed, const Manifest *manifest,
                   bool replaces, GError **error);

/* Brings the rows to those of the manifest. Repeating it, after any failure, gives the same rows.
 * Returns "nothing", "insert", "merge" or "overwrite"; or NULL. */
const char *managed_load(Session *session, const Definition *managed, const Definition *landing,
                         const Manifest *manifest, GError **error);

/* Sets `found` if a query on the table, whose name is quoted, gives any row. */
bool hive_has_rows(Session *session, const char *table, bool *found, GError **error);

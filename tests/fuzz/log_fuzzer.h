/* What the fuzz targets of the databases' logs share. */
#pragma once

#include "core/database_log.h"

/* A LogTable's `take`. It aborts unless the changes are well formed. */
bool check_changes(LogTable *table, const LogChanges *changes, GError **error);

/* Opens the refreshes of a run, before its snapshot. */
#pragma once

#include "core/database.h"
#include "engine/import/origin.h"

/* Gives each table with "incremental" its `sync` or its error. Each table's `origin_state` is its
 * Selection. Gives all that the snapshot must hold: those, each followed by its refresh's own. */
GPtrArray *refreshes_open(Origin *origin, Store *store, Session *session);

/* The rows of a query, in batches. */
#pragma once

#include "clients/hive/table.h"

/* The columns of "SELECT *" with this " FROM ..." after it. */
Schema *hive_describe_query(Session *session, const char *from, GError **error);

/* Runs a query that has those columns, which are copied. A row's position is its number, from 1.
 * `table` is the one whose columns it selects, or NULL. The session outlives the reader, and does
 * nothing else meanwhile. */
BatchReader *hive_read(Session *session, const char *sql, const Schema *columns,
                       const HiveTable *table, GError **error);

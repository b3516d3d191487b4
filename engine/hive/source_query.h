/* The rows of a Hive table, read through HiveServer2. */
#pragma once

#include "clients/hive/table.h"
#include "engine/dataset/dataset.h"

/* `name` is quoted, and `where` may be NULL. Takes the session and the table. */
Dataset *hive_query_dataset(Session *session, const char *name, HiveTable *table, const char *where,
                            GError **error);

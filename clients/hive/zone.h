/* Hive's timestamps are wall clocks. Spark's are instants: it shows them in its session's zone, and
 * reads those of ORC, Avro and text in its JVM's. So they pass unchanged only in UTC. */
#pragma once

#include "core/database.h"

/* Fails with LADLE_ERROR_INVALID if the server is Spark, and would shift one of the columns.
 * `format` is that of files which both it and Ladle handle, or NULL for a query's rows. */
bool hive_check_zone(Session *session, const Schema *columns, const char *format, GError **error);

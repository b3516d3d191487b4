/* What the columns of a PostgreSQL table can hold. */
#pragma once

#include "clients/postgres/load_table.h"
#include "clients/relational/limits.h"

/* Of a column's values, or of its elements. Borrows from the table. */
Limits pg_limits(const PgLoadTable *table, size_t column);

/* Whether the column rounds in a way that the limits miss, as numeric(50,10) does. */
bool pg_only_server_can_check(const PgLoadTable *table, size_t column);

/* Where the column is a string to us, or an array that may come as one, sets what the server reads
 * in it: a number, or dates. */
void pg_mark_text(const PgLoadTable *table, size_t column, Type *native);

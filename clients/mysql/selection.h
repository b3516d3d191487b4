/* A Selection as MySQL reads it. Its driver_state is an SqlSelection. */
#pragma once

#include "clients/mysql/connection.h"
#include "clients/relational/selection.h"

/* Sets the session up for the next, and to wait that long for a table that is locked. */
bool my_prepare_reading(MySession *my, int lock_seconds, GError **error);

/* Starts a read-only transaction that sees this moment. */
bool my_begin_reading(MySession *my, GError **error);

/* Takes the locks that reading needs, until the transaction ends, and sets all of the selection but
 * its error. It borrows `dialect`. */
bool my_selection_describe(MySession *my, const SqlDialect *dialect, Selection *selection,
                           GError **error);

/* Frees what my_selection_describe set, in whole or in part. */

/* The same for a table that my_definitions_read has given, or else with NULL. */
bool my_selection_describe_known(MySession *my, const SqlDialect *dialect, Selection *selection,
                                 json_t *known, GError **error);
void my_selection_clear(Selection *selection);

/* The query of one range, for my_rows_read. */
char *my_selection_select(const MySession *my, const Selection *selection, const json_t *range);

/* A Selection on an ODBC connection. */
#pragma once

#include "clients/odbc/columns.h"
#include "clients/relational/selection.h"

typedef struct {
    SqlSelection sql;
    OdbcColumn *columns; /* of `all` */
} OdbcSelection;

/* Sets all but the selection's error and its size. The session is in a transaction that will be
 * rolled back. */
bool odbc_selection_describe(OdbcSession *session, Selection *selection, GError **error);

/* Sets the sizes of a list of selections. */
bool odbc_selections_estimate(OdbcSession *session, const GPtrArray *selections, GError **error);
void odbc_selection_clear(Selection *selection);

/* Has the server try the selection without reading a row, which takes its locks. */
bool odbc_selection_try(OdbcSession *session, const Selection *selection, GError **error);

/* The SELECT of a range, which may be NULL. The generic dialect leaves the limit to the reader. */
char *odbc_selection_select(const Selection *selection, const OdbcDialect *dialect,
                            const json_t *range);

/* Refuses SQL by which a query could commit. */
bool odbc_check_words(const OdbcSession *session, const char *text, GError **error);

/* The dialect's "loop" over the same rows. */
char *odbc_selection_loop(const Selection *selection, const OdbcDialect *dialect,
                          const json_t *range);

/* The dialect's "result_bytes" of the same rows. */
char *odbc_selection_measure(const Selection *selection, const OdbcDialect *dialect,
                             const json_t *range);

/* A Selection as SQL. */
#pragma once

#include "clients/postgres/types.h"
#include "clients/relational/selection.h"

/* What Selection.driver_state points to. */
typedef struct {
    SqlSelection sql;
    PgType *types;       /* of sql.all */
    const char *key;     /* the column to split by, unless it is split by pages; or NULL */
    json_t *layout;      /* a table's storage, from sql/postgres/layout.sql; NULL for a query */
    PGresult *described; /* the columns of sql.all, until it is locked */
    json_t *catalogued;  /* the same, from the catalog */
} PgSelection;

/* Takes the locks that reading needs, until the transaction ends, and sets all of the selection
 * but its error. `layout` is that of an earlier description, to be read alike; or NULL. */
bool pg_selection_describe(PgSession *pg, Selection *selection, json_t *layout, GError **error);

/* The same, but it neither plans the statement nor checks the rights, and keeps `described`. */
bool pg_selection_look(PgSession *pg, Selection *selection, GError **error);

/* As pg_selection_describe, for several in the same three round trips. One that fails fails all. */
bool pg_selections_describe(PgSession *pg, Selection *const *selections, size_t count,
                            GError **error);

/* Whether the tables without an error still have the partitions and children that they were
 * described with. */
bool pg_selections_are_unchanged(PgSession *pg, Selection *const *selections, size_t count,
                                 bool *unchanged, GError **error);

/* Frees what pg_selection_describe set, in whole or in part. */
void pg_selection_clear(Selection *selection);

/* Appends " FROM ... WHERE ...", to which conditions can be added with AND. `sample` is a
 * TABLESAMPLE clause, or "". */
void pg_selection_append_source(GString *sql, const Selection *selection, const char *sample);

/* Whether a column of the selection is read in its own binary form, not as its text. */
bool pg_selection_is_binary(const Selection *selection, size_t column);

/* Appends a column, cast if need be, and gives the wire by which it will arrive. */
PgWire pg_selection_append_column(GString *sql, const Selection *selection, size_t column);

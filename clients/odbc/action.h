/* A prepared statement that runs once for each row of a parcel, with arrays of parameters. */
#pragma once

#include "clients/odbc/load_table.h"

typedef enum {
    ACTION_INSERT,
    ACTION_UPDATE,
    ACTION_INSERT_MISSING, /* only in a dialect that has a query for it */
    ACTION_FIND,           /* takes its place in the others; for action_find */
} ActionKind;

/* The table's columns that a parcel's rows have, in their order. */
typedef struct {
    size_t *columns;
    size_t count;
} Layout;

typedef struct Action Action;

/* All arguments outlive it. With `singly`, it sends no arrays of parameters. */
Action *action_new(OdbcSession *session, const LoadSpec *spec, const Layout *layout,
                   ActionKind kind, bool singly, GError **error);
void action_free(Action *action);

/* Adds to `affected` the rows that the server counts. After an error, sets `culprit` to the row of
 * the parcel that was refused if the driver tells. */
bool action_run(Action *action, const Parcel *parcel, size_t first, size_t count, int64_t *affected,
                size_t *culprit, GError **error);

/* Sets `found`, counted from `first`, for the rows whose key the table has; of equal keys, perhaps
 * only for the first. */
bool action_find(Action *action, const Parcel *parcel, size_t first, size_t count, bool *found,
                 GError **error);

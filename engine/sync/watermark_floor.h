/* The value of a growing column below which every row is known to have been delivered.
 *
 * A transaction may commit a low value long after higher ones. So the highest value becomes the
 * floor only once all transactions that were open when it was seen have ended, before a snapshot.
 * Until then it is pending. In a position: {"floor", "pending": {"value","writers"}}.
 *
 * Where the database does not show its transactions, none is taken to last longer than the
 * request's overlap or, without one, an hour. A pending value then has "since", in Unix time. */
#pragma once

#include "core/database_changes.h"
#include "engine/sync/method.h"

/* A value of the column, in the units in which batches store it. */
typedef struct {
    bool set;
    int128 value;
} Level;

typedef struct {
    Watermark mark;
    Schema *schema; /* one column of the mark's type */
    Level start;    /* of this run's rows */
    char *where;    /* that selects them; NULL without a start */
    /* Where "last_value" started a new directory: no row below it is ever wanted. */
    Level least;
    char *least_where; /* that selects the others, or NULL */
    /* The key and the column of those of them that may have left the filter, and must go. */
    Selection left;
    char *left_sql; /* that it borrows; NULL if there is nothing to look for */
    json_t *left_columns;
    Level resting;        /* Watermark.resting */
    bool ahead;           /* the column's sequence is past every value */
    bool hidden_sequence; /* there is one, and its next number cannot be read */
    bool topped;          /* it is hidden, and the table has the highest value so far */
    bool lost_highest;    /* the last run was `topped`, and that value is gone */
    Level next;           /* the floor after this run */
    json_t *pending;      /* or NULL */
} Floor;

/* Before the snapshot. If `appends`, rows at the request's "last_value" count as delivered, and
 * none leaves. */
Floor *floor_find(const SyncContext *context, bool appends, GError **error);
void floor_free(Floor *floor);

/* Not set for NULL, infinity and NaN. */
Level level_at(const Column *column, size_t row);

/* JSON's null if it is not set. */
json_t *level_to_json(const Floor *floor, Level level);

/* Not set unless the text is a value of the column. */
Level level_parse(const Floor *floor, const char *text);

static inline Level level_max(Level a, Level b)
{
    return !a.set || (b.set && b.value > a.value) ? b : a;
}

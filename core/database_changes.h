/* What a database tells of its changes, for refreshes. Every call leaves the session idle. */
#pragma once

#include "core/database.h"

/* A look at a column that grows, taken before a snapshot. A value below `highest` that is not yet
 * visible can only come from one of the `writers`. */
typedef struct {
    Field field;     /* the column, with a type that is whole, decimal, date or timestamp */
    char *highest;   /* as text; NULL if no row has a value at or above the floor */
    json_t *writers; /* a list of the transactions that were open just after it was read */
    /* Set by `inspect` or `survey`: why the open transactions cannot be seen, like "the account
     * lacks PROCESS"; or NULL. Refreshes then overlap, and `writers` is not used. */
    char *blind;
    /* For dates and timestamps, as text: no transaction that starts later gives a lower value by
     * the server's clock; and, unless that is NULL, none of the writers does either. */
    char *clock, *writers_clock;
    bool assigned; /* by the database, as far as it shows */
    /* Where only updates set the column: the value that new rows get, as text, and the condition
     * that a row has it. Else NULL. */
    char *resting, *is_resting;
    char *doubt;     /* why values may appear out of order all the same; or NULL */
    Schema *columns; /* of the selection */
    /* If a sequence fills the column, {"type","sequence","table"}; else NULL. The last two change
     * when that object's storage is made anew, as by a restart or by TRUNCATE. All may be absent.
     */
    json_t *numbering;
    char *next_number; /* as text: the least that such a sequence will give; NULL if unknown */
} Watermark;

void watermark_clear(Watermark *mark);

static inline bool json_differ_in(const json_t *before, const json_t *now, const char *name)
{
    return !json_equal(json_object_get(before, name), json_object_get(now, name));
}

/* A table that triggers fill with the keys of changed rows. Queries are for Selection. */
typedef struct {
    json_t *key;   /* the names of its columns */
    char *version; /* differs if the triggers may have been off since; or NULL */
    /* One row or more: the round (string), whether the table was truncated (boolean), and the
     * first and last of a run of the entries' numbers (int64). All but the first may be NULL. */
    char *summary_query;
    char *changed_where; /* the table's rows that have an entry */
    char *deleted_query; /* the keys of entries that have no row, under the table's names */
} Shadow;

void shadow_clear(Shadow *shadow);

typedef struct {
    int64_t first, last;
} EntryRun;

/* A driver may leave out `history` with `altered`, `still_open` if it is always blind, and the last
 * three. */
typedef struct ChangeOps {
    /* An object to keep for the next call: the state of the table's definition. */
    json_t *(*history)(Session *session, const Selection *selection, GError **error);
    /* Whether, between two of those, old rows may have got other values in the column with no
     * write. `replaced` is the answer if another table has taken the name. */
    bool (*altered)(const json_t *before, const json_t *now, const char *column, bool replaced);

    /* Finds a column of the selection, and sets the mark's field and all from `assigned` on. */
    bool (*inspect)(Session *session, const Selection *selection, const char *column,
                    Watermark *mark, GError **error);
    /* The selection's condition, narrowed to rows whose column is NULL, resting or at least
     * `floor`, if that is given. With `excluded`, those of them that the selection's `where` leaves
     * out. */
    char *(*narrow)(Session *session, const Selection *selection, const Watermark *mark,
                    const char *floor, bool excluded);
    /* A query of the key and the column of the rows that `narrow` would give but for
     * the selection's filter, that of its query too, and whose key no row within the filter has.
     * NULL if it has no filter that can be taken off. */
    char *(*leavers)(Session *session, const Selection *selection, const Schema *key,
                     const Watermark *mark, const char *floor);
    /* A query for one row of three counts: the selection's rows, and those that `narrow` gives for
     * each of two floors. */
    char *(*count)(Session *session, const Selection *selection, const Watermark *mark,
                   const char *floor, const char *other_floor);
    /* Whether it is known to give rows of one base table, chosen by their own values alone,
     * and not by the clock. */
    bool (*is_plain)(Session *session, const Selection *selection);
    /* Sets the rest of the mark. Never writes. */
    bool (*survey)(Session *session, const Selection *selection, bool row_security, Watermark *mark,
                   GError **error);
    /* Those of the writers that may not have ended. */
    json_t *(*still_open)(Session *session, const json_t *writers, GError **error);

    /* The script that gives a table a new, empty shadow in place of any other. `key` lists exact
     * names; with NULL, the script only removes the shadow. */
    char *(*shadow_script)(Session *session, const char *schema, const char *table,
                           const json_t *key, GError **error);
    /* Fails with LADLE_ERROR_NOT_FOUND unless the selection's table has a shadow that is whole. */
    bool (*find_shadow)(Session *session, const Selection *selection, Shadow *shadow,
                        GError **error);
    /* If the shadow is still in the round `from`, deletes those entries and starts the round `to`.
     */
    bool (*prune)(Session *session, const Selection *selection, const EntryRun *runs, size_t count,
                  const char *from, const char *to, GError **error);

    /* Whether several sessions may survey at once, and not take each other for writers. */
    bool side_by_side;
} ChangeOps;

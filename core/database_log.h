/* A database's own log of committed changes, for the refresh method `log`.
 *
 * Every run takes an ordinary snapshot, and is given exactly the transactions that lie between a
 * table's saved position and that snapshot. So the files always equal the table at one moment, and
 * whatever the log lacks can be read from the snapshot instead: a value, by its row's key, or all
 * rows. The engine spools the changes, keeps the last of each key, applies `where` and merges. */
#pragma once

#include "core/database.h"

typedef enum {
    LOG_INSERT,
    /* The row as it was, just before its LOG_UPDATE and in the same batch. It may be left out if
     * the table has a key that did not change. */
    LOG_BEFORE,
    LOG_UPDATE,
    LOG_DELETE,
    LOG_TRUNCATE, /* of the whole table; its row is all NULL */
} LogKind;

/* Changes of one table, in the order in which they were made. */
typedef struct {
    /* Of selection->columns_read, with the values that a scan gives. Of LOG_BEFORE and LOG_DELETE
     * only the key counts, if there is one. A value with a Fault counts as missing. */
    Batch *rows;
    const uint8_t *kinds; /* a LogKind per row */
    /* NULL, or at [row * columns + column] whether the log lacks that value, which is then NULL. */
    const bool *missing;
} LogChanges;

typedef struct LogTable LogTable;
struct LogTable {
    const Selection *selection; /* a table, which is described only by the time of `read` */
    /* As the last run's `next`; or NULL, and then all rows are read from the snapshot. */
    const json_t *position;

    /* For `read`. */
    const size_t *key; /* indexes in selection->columns_read */
    size_t key_count;  /* 0 only if not `merges` */
    /* The last change of a key decides its row. The driver refuses the table unless the database
     * keeps that key unique at every step, and logs it for each update and delete. */
    bool merges;
    /* Whether to call `take`; false if all rows are read anyway. */
    bool wanted;
    /* Keeps no pointer into the changes. A transaction may span any number of calls. */
    bool (*take)(LogTable *table, const LogChanges *changes, GError **error);

    /* Set by the driver, and freed by the engine. */
    json_t *notes; /* the driver's own, from `prepare` to `read` */
    GError *error; /* why this table cannot be captured; it is then passed over */
    /* Why the log does not tell all that became of the rows, as in "a partition was attached".
     * They are then all read from the snapshot, and no more changes need be given. */
    char *reload;
    bool unique;  /* by `read`: the key is as `merges` demands */
    json_t *next; /* by `read`: the snapshot's place in the log, as an object */
};

/* Tables of one database that are read from the log together. */
typedef struct {
    /* "ladle_" and hexadecimal digits; the same in all runs. It names what the server keeps for the
     * capture, if anything. */
    const char *name;
    const json_t *options; /* the request's `incremental` */
    LogTable *const *tables;
    size_t count;
    bool dry_run;  /* nothing may be changed on the server, and `read` will not be called */
    bool afresh;   /* no position of an earlier run will be used again */
    bool complete; /* no other table will be read under this name */
    bool created;  /* set by `prepare` if it made something that `drop` removes */
    /* Set by `prepare`, and freed by the engine with the driver's `disconnect`: a connection with
     * which the server forgets the capture, unless `keep` has been called. Or NULL. */
    Session *holder;
} LogCapture;

/* A position that the log no longer reaches fails its table with LADLE_ERROR_NOT_FOUND, to which
 * the engine adds how to reload. A call that fails as a whole fails all tables. */
typedef struct LogOps {
    /* Before the snapshot is opened on this session, which it leaves idle. Checks the server's
     * settings, the rights and each table, and sees to it that the log holds all that a snapshot
     * taken from now on does not. It commits only on a writable connection. */
    bool (*prepare)(Session *session, LogCapture *capture, GError **error);
    /* Sets `next` of each table that has no error, and gives the wanted ones their changes.
     * Whatever is not understood is an error, and never skipped. `session` is the snapshot's, and
     * in use by another thread: it serves only to tell the database. */
    bool (*read)(const Session *session, Snapshot *snapshot, LogCapture *capture,
                 const Cancel *cancel, GError **error);
    /* As ScanOps.read, for those of the selection's rows that have one of these keys, of which none
     * is NULL or a list. The fields of `keys` are copies of the selection's. If it is NULL, a table
     * with a missing value or a `where` is read whole whenever it has changed. */
    BatchReader *(*fetch)(Snapshot *snapshot, const Selection *selection, const Batch *keys,
                          const Cancel *cancel, GError **error);
    /* {"pending_bytes"}: about how much has been logged since a table's position. */
    json_t *(*measure)(Session *session, const json_t *position, GError **error);

    /* The rest are NULL where the server keeps nothing for a capture, and lets its log expire. */

    /* Just before a capture with a `holder` is first published. */
    bool (*keep)(const LogCapture *capture, GError **error);
    /* Lets the server forget what lies before all of these positions, a list, which are durable. */
    bool (*confirm)(Session *session, const char *name, const json_t *positions, GError **error);
    /* The captures of all the server's databases:
     * [{"name","database","active","lost","retained_bytes","pending_bytes"}]. */
    json_t *(*list)(Session *session, GError **error);
    /* Removes all that `prepare` made in the session's database, if it is there. */
    bool (*drop)(Session *session, const char *name, GError **error);

    bool skippable; /* a session can keep its writes out of the log */
} LogOps;

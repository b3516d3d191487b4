/* What the files of the method log share. */
#pragma once

#include "engine/sync/log_backlog.h"
#include "engine/sync/method.h"

typedef struct Capture Capture;

/* A position is {"capture","tables","sequence","log"}: the capture's name, how many tables share
 * it, the last _position of an audit trail, and the driver's own position. Where the log
 * is skippable, "counted" is the Unix time when the files last had as many rows as the table. */
typedef struct {
    ChangeFeed feed;
    const SyncContext *context;
    const LogOps *ops;
    json_t *saved; /* the target's position, even if it is to be replaced; or NULL */
    Capture *capture;
    LogTable table;
    Selection counting; /* has a query if a count is due */

    /* From `split` on. */
    Backlog backlog;
    int64_t gained;   /* its inserts, less its deletes */
    bool filters;     /* only the database can say whether a row belongs in the files */
    bool fetches;     /* rows can be read from the snapshot by their keys */
    bool has_missing; /* some change lacks a value */
    bool expected;    /* the reload is no surprise, and needs no warning */
    bool finished;
} LogFeed;

/* In log_capture.c: SyncMethod.join. */
void captures_join(ChangeFeed *const *feeds, size_t count, bool dry_run, bool all_opened);
void capture_leave(LogFeed *feed);

/* Fails with the table's error, if it has one. */
bool capture_check(const LogFeed *feed, GError **error);

/* The first call reads the log for all of the capture's tables. Gives this table's error. */
bool capture_read(LogFeed *feed, GError **error);

/* Once a table's rows are read, has the server keep the capture; the first call serves all. */
bool capture_keep(LogFeed *feed, GError **error);

/* Once the tables are published; the first call serves all. */
bool capture_confirm(LogFeed *feed, GError **error);

/* How many tables its position is to name. */
size_t capture_size(const Capture *capture);

/* In log_intake.c: makes feed->table ready for LogOps.read. */
void log_intake_begin(LogFeed *feed, Temporary *file);

/* In log_reader.c: the changes of the blocks from `first` up to `end`. */
BatchReader *log_reader_new(const LogFeed *feed, size_t first, size_t end, const Cancel *cancel);

/* Gathers the changes of one table into batches. Private to binlog*.c. */
#pragma once

#include "clients/mysql/binlog_rows.h"

/* The size of a cell that a row's image leaves out. Such a cell has no data, and nor has NULL. */
#define ABSENT SIZE_MAX

typedef struct {
    LogTable *table;
    const BinlogColumn *columns;
    bool *in_key; /* per column */
    bool touched; /* by the transaction */
    Batch *batch; /* made for the first change, as are the next two */
    uint8_t *kinds;
    bool *missing;
    bool any_missing;
    size_t bytes;
    GString *scratch;
} Follower;

Follower *binlog_follower_new(const BinlogTable *table);
void binlog_follower_free(Follower *follower);

/* Takes the cells of all the table's columns: those of a row, and for an update its new ones. */
bool binlog_follower_take(Follower *follower, const CellShape *shapes, RowsAction action,
                          const Slice *first, const Slice *second, GError **error);
bool binlog_follower_truncate(Follower *follower, GError **error);

/* Hands the table the changes that are held. */
bool binlog_follower_flush(Follower *follower, GError **error);

/* What an update's second image leaves out has stayed as it was. */
static inline bool cell_has_changed(const Slice *before, const Slice *after, size_t ordinal)
{
    Slice old = before[ordinal], new = after[ordinal];

    return new.size != ABSENT &&
           (old.data && new.data ? !slice_equal(old, new) : old.data || new.data || old.size);
}

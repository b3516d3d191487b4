/* One row in Sqoop's layout: a cell of text, as Java prints it, for each value that is not NULL. */
#pragma once

#include "engine/hbase/outlet.h"

typedef struct {
    Hbase__Row row; /* borrows from the batch and from here, until the next row */
    bool blurred;   /* other values could give its key */
    bool has_null;

    const HbaseOutlet *outlet;
    bool adds_key;
    Hbase__Cell *cells; /* per column, and then the outlet's mark */
    GString *key, *text;
} Cells;

void cells_init(Cells *cells, const HbaseOutlet *outlet);
void cells_clear(Cells *cells);

/* Returns false, having added a fault to the batch, for a row that can have no key. */
bool cells_fill(Cells *cells, const Batch *batch, size_t row);

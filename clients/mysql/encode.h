/* Rows as the lines of LOAD DATA, or as "(...)," for INSERT, with bytes in hex. */
#pragma once

#include "clients/mysql/export.h"
#include "clients/mysql/load_table.h"

typedef struct {
    int index;
    size_t *columns;
    size_t count;
    bool as_lines;
    bool staged; /* each row starts with the index, its part and its position */
} MyLayout;

RowEncoder *my_encoder_new(const MyExport *export, const MyLoadTable *table,
                           const MyLayout *layout);

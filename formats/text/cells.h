/* Turns the fields of one column of a delimited file into values. */
#pragma once

#include "formats/text/layout.h"
#include "formats/text/value.h"

typedef struct {
    const DelimitedLayout *layout;
    size_t index; /* of the field in a record */
    ValueStyle style;
    Slice null;
    char short_null[8];      /* its start, padded with zeros */
    bool needs_thought[256]; /* by a field's first byte: whether it may be more than a value */
} CellReader;

void cell_reader_init(CellReader *reader, const DelimitedLayout *layout, size_t index, Type type,
                      Evidence file);

/* Appends `count` values, from cells that lie `stride` apart, and that it may unescape. */
void cell_reader_append(const CellReader *reader, Cell *cells, size_t count, size_t stride,
                        Column *column);

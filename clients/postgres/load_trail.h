/* Where each row of a COPY came from, for when its parcel is gone. */
#pragma once

#include "core/database_load.h"

typedef struct {
    GArray *stretches; /* one for each run of rows that follow each other in the input */
    size_t rows, bytes;
} Trail;

Trail *trail_new(void);
void trail_free(Trail *trail);
void trail_clear(Trail *trail);

void trail_add(Trail *trail, const Parcel *parcel);

/* Rows count from 0. False if there is no such row. */
bool trail_find(const Trail *trail, size_t row, RowOrigin *origin);

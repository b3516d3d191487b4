#include "clients/postgres/load_trail.h"

typedef struct {
    size_t first_row;
    RowOrigin origin; /* of that row */
} Stretch;

Trail *trail_new(void)
{
    return g_memdup2(&(Trail){.stretches = g_array_new(FALSE, FALSE, sizeof(Stretch))},
                     sizeof(Trail));
}

void trail_free(Trail *trail)
{
    g_array_unref(trail->stretches);
    g_free(trail);
}

void trail_clear(Trail *trail)
{
    *trail = (Trail){.stretches = g_array_set_size(trail->stretches, 0)};
}

void trail_add(Trail *trail, const Parcel *parcel)
{
    const ParcelRow *rows = (const ParcelRow *)parcel->rows->data;

    for (guint i = 0; i < parcel->rows->len; i++) {
        if (i > 0 && rows[i].origin.part == rows[i - 1].origin.part &&
            rows[i].origin.position == rows[i - 1].origin.position + 1)
            continue;

        Stretch stretch = {trail->rows + i, rows[i].origin};
        g_array_append_val(trail->stretches, stretch);
    }
    trail->rows += parcel->rows->len;
    trail->bytes += parcel->data->len;
}

bool trail_find(const Trail *trail, size_t row, RowOrigin *origin)
{
    if (row >= trail->rows)
        return false;

    const Stretch *stretch = &g_array_index(trail->stretches, Stretch, trail->stretches->len - 1);
    while (stretch->first_row > row)
        stretch--;
    *origin = stretch->origin;
    origin->position += (int64_t)(row - stretch->first_row);
    return true;
}

#include "clients/mysql/split.h"

#include <math.h>

#include "clients/relational/split.h"

#define LARGE_TABLE_ROWS 500000
#define PROBES 32
#define PROBE_ROWS 500
/* How far the probes may differ from each other, and their sum from the table's estimate. */
#define EVENNESS 1.3

/* Sets `even` if keys are about as dense at each of some places as the table's size implies. */
static bool probe(MySession *my, const Selection *selection, const char *key, int64_t least,
                  double width, bool *even, GError **error)
{
    const SqlSelection *state = selection->driver_state;
    g_autoptr(GString) sql = g_string_new(NULL);
    int64_t starts[PROBES];
    double thinnest = INFINITY, densest = 0, sum = 0;

    for (int i = 0; i < PROBES; i++) {
        /* At uneven distances, which no pattern in the keys follows. */
        starts[i] = least + (int64_t)(width * (i + 0.9 * fmod(i * M_SQRT2, 1)) / PROBES);
        g_string_append_printf(
            sql,
            "%s (SELECT %s FROM %s WHERE %s >= %" G_GINT64_FORMAT " ORDER BY %s LIMIT 1 OFFSET %d)",
            i ? "," : "SELECT", key, state->from, key, starts[i], key, PROBE_ROWS);
    }

    g_autoptr(json_t) found = my_query(my, sql->str, error);
    for (size_t i = 0; i < PROBES; i++) {
        if (!sql_cell(found, 0, i))
            return found != NULL;

        double density =
            PROBE_ROWS / ((double)sql_cell_integer(found, 0, i, 0) - (double)starts[i] + 0.5);
        thinnest = MIN(thinnest, density);
        densest = MAX(densest, density);
        sum += density * width / PROBES;
    }

    double rows = (double)selection->estimated_rows;
    *even = densest <= thinnest * EVENNESS && sum < rows * EVENNESS && rows < sum * EVENNESS;
    return true;
}

json_t *my_split(MySession *my, const Selection *selection, size_t count, GError **error)
{
    const SqlSelection *state = selection->driver_state;
    const Field *first = &state->all->fields[g_array_index(state->key, size_t, 0)];

    if (selection->estimated_rows < LARGE_TABLE_ROWS || first->key_position != 1 ||
        first->type.kind < TYPE_INT8 || first->type.kind > TYPE_INT64)
        return sql_split(&my->sql.session, selection, count, error);

    g_autofree char *key = my_name(NULL, first->name);
    g_autofree char *sql =
        g_strdup_printf("SELECT MIN(%s), MAX(%s) FROM %s", key, key, state->from);
    g_autoptr(json_t) ends = my_query(my, sql, error);
    int64_t least = sql_cell_integer(ends, 0, 0, 0);
    double width = (double)sql_cell_integer(ends, 0, 1, 0) - (double)least;
    bool even = false;

    /* A double counts exactly up to 2^53. */
    if (!ends || (width > (double)count && width < 0x1p53 &&
                  !probe(my, selection, key, least, width, &even, error)))
        return NULL;
    if (!even)
        return sql_split(&my->sql.session, selection, count, error);

    g_autoptr(json_t) bounds = json_array();
    for (size_t i = 1; i < count; i++)
        json_array_append_new(
            bounds,
            json_pack("[o]", json_sprintf("%" G_GINT64_FORMAT,
                                          least + (int64_t)(width * (double)i / (double)count))));
    return sql_ranges_between(bounds, "key");
}

/* Finds what PostgreSQL would change within the text of a value: in arrays, composites and ranges,
 * at any depth. The native client and ODBC's dialect share it. */
#pragma once

#include "core/decimal.h"
#include "core/json.h"

typedef struct PgShape PgShape;

/* The shape of each column, from the result of sql/postgres/load_shapes.sql. An entry is NULL if
 * the server keeps whatever it takes. */
GPtrArray *pg_shapes_new(const json_t *parts, size_t columns);

/* Of an array's elements. */
const PgShape *pg_shape_element(const PgShape *array);

/* FIT_CUT if the server would only drop digits that are too fine. It is left to refuse text that
 * is malformed. `fix` may be NULL; on FIT_NONE it may get advice. */
Fit pg_shape_fit(const PgShape *shape, Slice text, const char **fix);

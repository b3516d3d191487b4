/* What PostgreSQL would change in the text of a value that has no parts. See pg_shape.h. */
#pragma once

#include "core/decimal.h"
#include "core/json.h"
#include "core/scanner.h"

typedef struct PgScalar PgScalar;
struct PgScalar {
    Fit (*fit)(const PgScalar *type, Slice text); /* NULL if the server keeps all that it takes */
    int modifier;                                 /* for money, its scale */
    const char *fix;                              /* may be NULL; advice on FIT_NONE */
};

/* From an entry of sql/postgres/load_shapes.sql. */
PgScalar pg_scalar_of(const json_t *facts);

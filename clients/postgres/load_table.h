/* The table of a load: what the catalog says of it, and its creation. */
#pragma once

#include "clients/postgres/types.h"
#include "clients/relational/pg_shape.h"
#include "core/database_load.h"

typedef struct {
    LoadTable table;
    char *name; /* quoted, with its schema */
    PgType *types;
    GPtrArray *shapes;
    json_t *facts; /* see sql/postgres/load_table.sql */
} PgLoadTable;

/* The entry of a column in facts.columns. */
static inline const json_t *pg_column_facts(const PgLoadTable *table, size_t column)
{
    return json_array_get(json_object_get(table->facts, "columns"), column);
}

/* Appends the quoted names of some columns, each after `prefix`, with commas between. */
void pg_append_columns(GString *sql, const PgLoadTable *table, const size_t *columns, size_t count,
                       const char *prefix);

/* For LoadOps. */
LoadTable *pg_load_describe(Session *session, const char *schema, const char *name, GError **error);
bool pg_load_check(const LoadTable *table, LoadMode mode, GError **error);
bool pg_load_create_table(Session *session, const char *schema, const char *name,
                          const Schema *columns, GError **error);

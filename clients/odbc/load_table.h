/* A table as a place for rows. The functions are those of LoadOps. */
#pragma once

#include "clients/odbc/columns.h"
#include "core/database_load.h"

/* A Parameter's size that is bound as 0. */
#define SIZE_UNLIMITED ((SQLULEN)-1)

/* How the values of a column are bound. */
typedef struct {
    SQLSMALLINT c_type, sql_type;
    SQLULEN size; /* 0 for that of the longest value */
    SQLSMALLINT digits;
} Parameter;

typedef struct {
    LoadTable table;
    const OdbcDialect *dialect;
    char *schema;
    char *name; /* as SQL, with the schema */
    OdbcColumn *columns;
    Parameter *parameters;
    GPtrArray *shapes;  /* for PostgreSQL; else NULL */
    char *obstacles[2]; /* to any load, and to a replace; or NULL */
} OdbcTable;

bool odbc_create_table(Session *session, const char *schema, const char *name,
                       const Schema *columns, GError **error);
LoadTable *odbc_describe_table(Session *session, const char *schema, const char *name,
                               GError **error);
bool odbc_check_table(const LoadTable *table, LoadMode mode, GError **error);

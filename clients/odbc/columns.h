/* The columns of a result or a table, and their types. */
#pragma once

#include "clients/odbc/session.h"

typedef enum {
    ORIGIN_GIVEN,
    ORIGIN_DEFAULT,
    ORIGIN_IDENTITY,
    ORIGIN_COMPUTED,
    ORIGIN_PERIOD, /* computed too */
} ColumnOrigin;

/* What there is to know of a column beside its Field. */
typedef struct {
    TypeRule rule; /* with the traits and the digits that follow from the declaration */
    SQLSMALLINT sql_type;
    int64_t length; /* of a string or binary, at most; 0 if it has no bound */
    int precision;  /* of a number, or 0 */
    int scale;      /* the digits kept after the point, or -1 for all */
    ColumnOrigin origin;
    char charset[24]; /* empty for Unicode */
} OdbcColumn;

static inline bool odbc_reads_day_number(const OdbcColumn *column, Type wanted)
{
    return column->rule.traits & TRAIT_DAY_NUMBER && wanted.kind == TYPE_DATE;
}

/* Of a statement that has run. Sets `columns`, which the caller frees. They will be read as they
 * are, not as their rules say. */
Schema *odbc_result_columns(OdbcStatement *statement, OdbcColumn **columns, GError **error);

/* Of `from`, which is the table of that schema and name, or a query if the name is NULL. */
Schema *odbc_source_columns(OdbcSession *session, const char *from, const char *schema,
                            const char *table, OdbcColumn **columns, GError **error);

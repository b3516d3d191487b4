/* What the catalog says of tables. A definition is an object with the rows that sql/mysql's
 * "columns", "primary_key" and "size" give for one table. */
#pragma once

#include "clients/mysql/types.h"

/* The columns of sql/mysql/columns.sql. */
enum {
    MY_COLUMN_NAME,
    MY_COLUMN_TYPE,
    MY_COLUMN_NULLABLE,
    MY_COLUMN_COLLATION,
    MY_COLUMN_CHARSET,
    MY_COLUMN_EXTRA,
    MY_COLUMN_DEFAULT,
    MY_COLUMN_GENERATION,
    MY_COLUMN_INDEXED,
    MY_COLUMN_COMMENT,
    MY_COLUMN_IS_JSON, /* NULL, until a definition makes it true */
};

/* The columns of a table or view that the account has a right to, invisible ones too, with not_null
 * and key_position. Unless `facts` is NULL, sets it to one row of the above for each. */
Schema *my_table_schema(MySession *my, const char *schema, const char *table, json_t **facts,
                        GError **error);

/* Those rows alone. */
json_t *my_column_facts(MySession *my, const char *schema, const char *table, GError **error);

json_t *my_definition_read(MySession *my, const char *schema, const char *table, GError **error);

/* The definitions of a list of tables, by their names, in a few round trips. It has only tables
 * whose columns the account may all read, and not each of those. */
json_t *my_definitions_read(MySession *my, const char *schema, const json_t *tables,
                            GError **error);

/* As my_table_schema. */
Schema *my_definition_schema(const MySession *my, const char *schema, const char *table,
                             const json_t *definition, GError **error);

/* Whether one of the facts of a column has that text in it. */
static inline bool my_fact_has(const json_t *facts, size_t column, size_t fact, const char *text)
{
    return strstr(sql_cell(facts, column, fact) ?: "", text) != NULL;
}

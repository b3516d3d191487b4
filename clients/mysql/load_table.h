/* A table as a place for rows. */
#pragma once

#include "clients/mysql/definition.h"
#include "clients/mysql/sources.h"
#include "core/database_load.h"

typedef struct {
    char *name;
    char *child, *parent;                      /* quoted */
    GPtrArray *child_columns, *parent_columns; /* of names */
} MyForeignKey;

typedef struct {
    LoadTable table;
    char *schema, *name;
    json_t *facts;           /* of my_table_schema */
    MySources sources;       /* the table, and those behind a view */
    GPtrArray *foreign_keys; /* of MyForeignKey: its own */
    bool may_insert, may_update, may_delete;
    bool is_mariadb;
    unsigned long version;
} MyLoadTable;

/* For LoadOps. */
LoadTable *my_load_describe(Session *session, const char *schema, const char *name, GError **error);
bool my_load_check(const LoadTable *table, LoadMode mode, GError **error);

/* Of MyForeignKey: those that refer to the table, from the tables that the account can see. */
GPtrArray *my_load_referrers(MySession *my, const MyLoadTable *table, GError **error);

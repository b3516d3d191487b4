/* The tables that SQL may read, as far as the catalog shows. A word that only happens to be a
 * table's name counts too. */
#pragma once

#include "clients/mysql/connection.h"

/* Zeroed, it is ready for use. */
typedef struct {
    /* By their quoted names, each with its bytes, or -1 for a view. */
    json_t *tables;
    char *without_transactions; /* "`shop`.`log` is a table of MyISAM", for one such; or NULL */
    bool calls_function;        /* a stored one, which may read or write anything */
} MySources;

void my_sources_clear(MySources *sources);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MySources, my_sources_clear)

/* These go on through the definitions of views. */
bool my_sources_add_table(MySources *sources, MySession *my, const char *schema, const char *table,
                          GError **error);
bool my_sources_add_tables(MySources *sources, MySession *my, const char *schema,
                           const json_t *tables, GError **error);
bool my_sources_add_sql(MySources *sources, MySession *my, const char *sql, GError **error);

/* Keeps the tables' definitions as they are until the session's transaction ends. Fails only if
 * the session is lost or, if `patient`, with LADLE_ERROR_CONFLICT for a table that is locked or
 * newer than the snapshot. */
bool my_sources_pin(const MySources *sources, MySession *my, bool patient, GError **error);

/* Sets `waited_for` to a table that others cannot even read, because a statement waits to have it
 * alone; or to NULL. Takes up to two seconds, on a session that holds no lock. */
bool my_sources_find_queue(const MySources *sources, MySession *my, const char **waited_for,
                           GError **error);

/* An HBase column family as the outlet of an import. */
#pragma once

#include "engine/hbase/request.h"
#include "engine/import/outlet.h"
#include "engine/sync/key_set.h"

typedef struct {
    Outlet base;
    json_t *request;
    HbaseFamily *family;
    Store *store;    /* in which the family may have a position */
    json_t *refresh; /* see hbase_outlet_new */

    /* Once it is planned. */
    const Schema *written;
    size_t column_count; /* without those of changes */
    GArray *key;
    GPtrArray *cell_names; /* per column */
    GHashTable *columns;   /* from those to the index plus one */
    bool keys_can_blur;    /* two values of the key's columns can give one row key */
    bool *in_key;          /* per column */
    /* Per column, those of a primary key that the row key lacks, if the row that they name in HBase
     * may be one that this run does not see; or NULL. */
    bool *names_owner;
    char *mark; /* the name of the cell OWN_ROW_QUALIFIER, if rows get it; or NULL */
    bool was_empty;
    bool replaces; /* all rows and columns that were not written are to go */
    KeySet *keys;  /* that were written; NULL if nobody will ask */
    Schema *key_schema;

    atomic_bool reloads; /* marked rows that were not written are to go */
    _Atomic uint32_t lots;
} HbaseOutlet;

/* With `refresh`, the "incremental" of their manifest, the rows are changes: at most one for each
 * key, in any order, with "_op" and "_position" as their last columns. Without it, it takes the
 * family. */
Outlet *hbase_outlet_new(const json_t *request, HbaseFamily *family, Store *store,
                         const json_t *refresh);

/* The column that a cell is of, or -1. */
gssize hbase_outlet_column(const HbaseOutlet *outlet, const Hbase__Cell *cell);

/* Words for reports, as in "hbase:default:emps/cf". */
char *hbase_outlet_name(const HbaseFamily *family);

/* Fails unless the family exists or may be created, which is done unless `dry`. */
bool hbase_prepare_family(const json_t *request, const HbaseFamily *family, bool dry, bool *empty,
                          const Cancel *cancel, GError **error);

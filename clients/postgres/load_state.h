/* What the parts of a load share: load.c opens and ends it, load_copy.c sends the rows, and
 * load_stage.c moves those that cannot go straight into the table. */
#pragma once

#include "clients/postgres/load_table.h"
#include "clients/postgres/load_trail.h"
#include "core/threads.h"

/* The stage has the target's columns, after these of its own. It is temporary unless shared. */
#define STAGE_NAME "ladle_stage"
#define STAGE_LAYOUT "\"ladle layout\""
#define STAGE_PART "\"ladle part\""
#define STAGE_POSITION "\"ladle position\""
#define STAGE_ROW "\"ladle row\""
/* Starts the name of the stage's check that a value is kept exactly; the column's index follows. */
#define STAGE_CHECK "ladle exact "

typedef struct {
    size_t *columns;
    size_t count;
    bool text;  /* else binary */
    int64_t id; /* in STAGE_LAYOUT; the same in every load of the table */
} PgLayout;

typedef struct {
    Load load;
    PgSession *pg;
    const LoadSpec *spec;
    const PgLoadTable *table;
    char *backend; /* its process id */

    bool staged, shared;
    char *stage, *stage_name; /* quoted with its schema, and bare */
    bool deletes_late; /* replace: in the statement that inserts, so that keys into it stay valid */
    bool guarded;      /* attempts have a savepoint */
    GString *preamble; /* what was run before the first row */
    PGresult *refusal; /* of the last attempt that was refused */
    bool refusal_is_shared; /* by several rows, so its detail may be of another */
    LoadCounts counts;

    const PgLayout *copying; /* of the COPY that is open for more parcels; or NULL */
    Trail *copied;           /* its rows */

    pthread_mutex_t mutex; /* guards `layouts` */
    GPtrArray *layouts;
} PgLoad;

/* Gives the index of that layout, which it adds if it is new. */
int pg_load_add_layout(PgLoad *load, const size_t *columns, size_t count, bool text);

/* A layout never changes. */
const PgLayout *pg_load_layout(PgLoad *load, int index);

/* Starts one statement of ours as an attempt. */
bool pg_attempt_start(PgLoad *load, const char *sql, GError **error);

/* Waits for the attempt to end, or to start its COPY. `result` may be NULL. */
Attempt pg_attempt_end(PgLoad *load, PGresult **result, GError **error);

/* What the last refusal says of its place in a COPY, from the line number on; or NULL. */
const char *pg_refusal_context(const PgLoad *load);

/* Tells LoadSpec.on_refusal that the last refusal was because of this row. */
bool pg_load_refuse(PgLoad *load, RowOrigin origin, GError **error);

/* For Load. */
bool pg_load_send(Load *load, const Parcel *parcel, GError **error);

/* Ends the COPY that pg_load_send may have left open. It comes before any other statement. */
bool pg_load_flush(PgLoad *load, GError **error);

/* Appends the statement that creates the stage. */
bool pg_stage_declare(PgLoad *load, GString *sql, GError **error);

/* Moves the stage's rows into the table, as the mode says. */
bool pg_stage_apply(PgLoad *load, GError **error);

/* Rows on their way into a table. Any number of encoders turn batches into parcels, side by side;
 * one thread at a time sends those in one transaction:
 *
 *   begin, [create_table], describe, open, send..., finish, ticket, commit
 *
 * After an error the session is good only for closing, which rolls back. */
#pragma once

#include "core/database.h"

typedef enum {
    LOAD_INSERT,
    LOAD_UPDATE,
    LOAD_UPSERT,
    LOAD_REPLACE,
} LoadMode;

/* A table as a place for rows. The first member of the driver's own struct. */
typedef struct LoadTable LoadTable;
struct LoadTable {
    Schema *columns;       /* with native types */
    bool *computed;        /* per column: the database computes it, and takes no value */
    bool refers_to_itself; /* so a row may need one that comes later */
    void (*free)(LoadTable *table);
};

/* Where a row came from. Parts are numbered in the order of the input. */
typedef struct {
    int64_t part, position;
} RowOrigin;

typedef struct {
    size_t end; /* in Parcel.data */
    RowOrigin origin;
} ParcelRow;

/* Encoded rows. Those of one layout, which stands for a list of columns, can be joined. */
typedef struct {
    int layout;
    GString *data;
    GArray *rows; /* of ParcelRow */
} Parcel;

Parcel *parcel_new(void);
void parcel_free(Parcel *parcel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Parcel, parcel_free)

void parcel_clear(Parcel *parcel);

/* Moves all rows to the end of a parcel that is empty or has the same layout. */
void parcel_move(Parcel *to, Parcel *from);

/* The bytes of `count` rows, at least one. */
Slice parcel_bytes(const Parcel *parcel, size_t first, size_t count);

/* A row that the database has refused. */
typedef struct {
    RowOrigin origin;
    const char *column; /* or NULL */
    const char *reason;
} Refusal;

/* Borrowed, for as long as the load lives. */
typedef struct {
    const LoadTable *table;
    LoadMode mode;
    const size_t *key; /* the columns that update and upsert match by; in every layout */
    size_t key_count;
    const Loss *losses; /* per column of the table */

    /* Called by send and finish. Returning true leaves the row out and goes on, which it may do
     * only if `tolerant`. */
    bool (*on_refusal)(void *context, const Refusal *refusal, GError **error);
    bool tolerant;
    void (*on_warning)(void *context, const char *message);
    /* Values of a column that the database changed where loss is allowed. */
    void (*on_loss)(void *context, size_t column, uint64_t count);
    void *context;

    /* The rows go through the stage that StageOps.create made for this run; or NULL. */
    const char *stage_schema, *stage_run;
    bool only_fills; /* it ends with StageOps.hand_in, and never touches the table */
} LoadSpec;

static inline bool load_has_key(const LoadSpec *spec, size_t column)
{
    for (size_t i = 0; i < spec->key_count; i++)
        if (spec->key[i] == column)
            return true;
    return false;
}

/* What became of the rows that were sent and not refused. Of those with one key, update and upsert
 * take the last, in the order of parts and then of sending; it supersedes the others. */
typedef struct {
    int64_t inserted, updated, superseded;
    int64_t deleted; /* rows of the table, by replace */
} LoadCounts;

/* For one thread at a time. The first member of the driver's own struct. */
typedef struct RowEncoder RowEncoder;
struct RowEncoder {
    Schema *schema; /* of the batches that it takes, special values included */
    /* Fills an empty parcel. A value that the table would round, cut or misread is a loss or, with
     * its row left out, a Fault in the batch. */
    void (*encode)(RowEncoder *encoder, Batch *batch, int64_t part, Parcel *parcel);
    void (*free)(RowEncoder *encoder);
};

/* The first member of the driver's own struct. */
typedef struct Load Load;
struct Load {
    /* For these columns of the table, whose values have the types `offered`. Safe to call from
     * several threads, and while rows are being sent. */
    RowEncoder *(*open_encoder)(Load *load, const size_t *columns, const Type *offered,
                                size_t count);
    bool (*send)(Load *load, const Parcel *parcel, GError **error);
    /* Does all that is left but the commit. */
    bool (*finish)(Load *load, LoadCounts *counts, GError **error);
    /* May be NULL. Whether another program is waiting for the load's locks. Safe to call while rows
     * are being sent. */
    bool (*stalls_others)(Load *load, Session *witness, bool *stalls, GError **error);
    void (*free)(Load *load);
};

typedef enum {
    OUTCOME_COMMITTED,
    OUTCOME_ROLLED_BACK,
    OUTCOME_UNKNOWN, /* see the error; after LADLE_ERROR_UNAVAILABLE it is worth asking again */
} Outcome;

/* A table that loads on many hosts fill, and that one more load then applies and drops. */
typedef struct {
    /* Outside a transaction. It is in use until the session closes. */
    bool (*create)(Session *session, const LoadSpec *spec, const char *schema, const char *run_id,
                   GError **error);
    /* Commits what was sent as the share of that number, unless another attempt at it has. Gives a
     * receipt, as plain JSON. */
    json_t *(*hand_in)(Load *load, size_t share, GError **error);
    /* In place of sending: takes the shares of a list of receipts, which are `rows` in all. */
    bool (*adopt)(Load *load, const json_t *receipts, int64_t rows, GError **error);
    /* Drops the role's stages that are no longer in use, and that of `run_id`, which may be NULL.
     */
    bool (*sweep)(Session *session, const char *run_id, GError **error);
} StageOps;

typedef struct LoadOps {
    bool (*begin)(Session *session, GError **error);
    /* Columns get their source_type where that is one of this database's, and the primary key
     * follows key_position. Of another database's types, only "varchar(n)" arrives here. */
    bool (*create_table)(Session *session, const char *schema, const char *name,
                         const Schema *columns, GError **error);
    /* Takes exact names. Inside a transaction, the description stays true to its end. */
    LoadTable *(*describe)(Session *session, const char *schema, const char *name, GError **error);
    /* Refuses a load that the role has no right to, or that would change other tables' rows. */
    bool (*check)(const LoadTable *table, LoadMode mode, GError **error);
    Load *(*open)(Session *session, const LoadSpec *spec, GError **error);

    /* Plain JSON by which `outcome` knows the transaction, even after the server has crashed.
     * `witness` is another session, outside any transaction. May be NULL, with `outcome`: a commit
     * whose answer is lost then fails the export, which says so and is not repeated by itself. */
    json_t *(*ticket)(Session *session, Session *witness, GError **error);
    /* After an error, only `outcome` tells what happened. */
    bool (*commit)(Session *session, GError **error);
    /* Ends the transaction if it is still open, and tells how it ended. */
    Outcome (*outcome)(Session *witness, const json_t *ticket, GError **error);
    const StageOps *stage; /* may be NULL */
} LoadOps;

#define DEFINE_LOAD_CLEANUP(Type, name)                                                            \
    static inline void name(Type *object) /* NOLINT(bugprone-macro-parentheses) */                 \
    {                                                                                              \
        if (object)                                                                                \
            object->free(object);                                                                  \
    }                                                                                              \
    G_DEFINE_AUTOPTR_CLEANUP_FUNC(Type, name)

DEFINE_LOAD_CLEANUP(LoadTable, load_table_free)
DEFINE_LOAD_CLEANUP(RowEncoder, row_encoder_free)
DEFINE_LOAD_CLEANUP(Load, load_free)

/* For drivers: finds the rows that a database refuses, where it takes or refuses many at once. */

typedef enum {
    ATTEMPT_TAKEN,
    ATTEMPT_REFUSED, /* because of some row, and undone */
    ATTEMPT_FAILED,
} Attempt;

typedef struct {
    /* Tries rows from `first`. On a refusal it sets `culprit`, counted from `first`, if it can. */
    Attempt (*attempt)(void *context, size_t first, size_t count, size_t *culprit, GError **error);
    /* The last attempt was refused because of this row. */
    bool (*refuse)(void *context, size_t row, GError **error);
    void *context;
} Sieve;

/* Has each of `count` rows taken or refused, in order, in about as many attempts per refusal as the
 * logarithm of the distance between two. */
bool sieve_rows(const Sieve *sieve, size_t count, GError **error);

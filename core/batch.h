/* Rows on their way from a reader to a writer: typed columns, small enough to stay in cache. */
#pragma once

#include "core/bytes.h"
#include "core/calendar.h"
#include "core/schema.h"

/* The size of a batch, unless it has hundreds of columns. One row may be any size. */
#define BATCH_BYTES (128 * 1024)

/* Values that databases and text have, and binary formats do not; see Column.has_special.
 * The first two are for dates and timestamps. The time 24:00:00 is special too, as are the zero
 * dates of core/calendar.h. */
#define INSTANT_INFINITY INT64_MAX
#define INSTANT_MINUS_INFINITY INT64_MIN
#define DECIMAL_NAN ((int128)((uint128)1 << 127))

/* The member of Column that holds a type's values. */
typedef enum {
    STORAGE_INTEGER, /* boolean (0 or 1), int8 to int64, date, time, timestamp, timestamptz */
    STORAGE_FLOAT,
    STORAGE_DOUBLE,
    STORAGE_DECIMAL,
    STORAGE_BYTES, /* string and binary: `offsets` into `bytes` */
    STORAGE_LIST,  /* `offsets` into `elements` */
} Storage;

typedef struct Batch Batch;

/* Each row has a slot, NULL or not. The slot of a NULL holds zero, or an empty range. */
typedef struct Column {
    size_t count, capacity;
    uint8_t *valid; /* 1, or 0 for NULL */
    union {
        int64_t *integers;
        float *floats;
        double *doubles;
        int128 *decimals;
        size_t *offsets; /* count + 1 of them */
    };
    GString *bytes; /* has BYTES_SLACK to spare */
    struct Column *elements;
    Storage storage;
    Type type;
    /* Whoever appends a special value sets this. The pump lets such values reach only a writer
     * that holds them. */
    bool has_special;

    Batch *batch;
    size_t index; /* in the batch; a list's elements share it */
} Column;

/* A value or a whole record that cannot be delivered as it is. */
typedef struct {
    size_t row;
    gssize column; /* -1 for the whole record */
    char *value;   /* as text, shortened; NULL for the whole record */
    char *reason;  /* after the value: "which int32 cannot hold"; else "has 2 fields, not 3" */
    char *fix;     /* a sentence; NULL if another type or allow_loss is the fix */
} Fault;

/* What allow_loss permits in a column, and how often that was used. */
typedef struct {
    bool allowed;
    uint64_t changed;
} Loss;

struct Batch {
    const Schema *schema;
    Column *columns;
    size_t rows;
    size_t row_limit;  /* each column has room for this many rows from the start */
    size_t byte_limit; /* a reader ends it once its strings and lists pass this size */
    /* Per row, where a file's reader found it, in the form that Format.locate takes. */
    int64_t *positions;
    Loss *losses;   /* per column */
    GArray *faults; /* of Fault; the pump settles them */
};

Storage type_storage(Type type);

/* The schema must outlive the batch. */
Batch *batch_new(const Schema *schema);
void batch_free(Batch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

/* Raises row_limit to at least `rows`. */
void batch_reserve(Batch *batch, size_t rows);

/* Empties the rows and the faults, and keeps the memory and the losses. */
void batch_clear(Batch *batch);

/* Whether a reader that has put about `bytes` of variable-sized values in may add a row. */
static inline bool batch_has_room(const Batch *batch, size_t bytes)
{
    return batch->rows < batch->row_limit && bytes < batch->byte_limit;
}

/* Appends a row of another batch with the same types, and its position. Needs room. */
void batch_append_row(Batch *batch, const Batch *from, size_t row);

/* Ends a record that is malformed as a whole: fills the columns that it did not reach with NULL,
 * counts the row and records the fault, which allow_loss does not excuse. */
void batch_reject_record(Batch *batch, const char *fix, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Counts one changed value and returns true, if allow_loss covers the column. */
static inline bool column_accept_loss(const Column *column)
{
    Loss *loss = &column->batch->losses[column->index];

    loss->changed += loss->allowed;
    return loss->allowed;
}

/* Records a fault in a row of the batch, after column_accept_loss refused. */
void column_add_fault(const Column *column, size_t row, Slice value, const char *reason,
                      const char *fix);

/* For the row being appended, whose value (given as text) the column's type cannot hold exactly:
 * counts the loss, or records a fault. The caller appends NULL or the value with digits cut. */
void column_report_loss(const Column *column, Slice value);

/* The same, once that value has been appended. */
void column_report_last_loss(const Column *column, Slice value);

/* A column outside the batch, which reports its losses as the batch's column `index` does. */
Column *column_new(Batch *batch, size_t index, Type type);
void column_free(Column *column);

/* Makes room for `count` more values, for those who fill the arrays directly. */
void column_reserve(Column *column, size_t count);

/* Exchanges the values of two columns of one type, without copying them. */
void column_swap_values(Column *a, Column *b);

/* Drops the values from `count` on. */
void column_truncate(Column *column, size_t count);

/* Appends one value, NULL or not, of a column with the same storage. */
void column_append_from(Column *column, const Column *from, size_t row);

static inline size_t column_next_slot(Column *column)
{
    if (G_UNLIKELY(column->count == column->capacity))
        column_reserve(column, 1);

    size_t slot = column->count++;
    column->valid[slot] = 1;
    return slot;
}

static inline void column_append_null(Column *column)
{
    size_t slot = column_next_slot(column);

    column->valid[slot] = 0;
    if (column->storage >= STORAGE_BYTES)
        column->offsets[slot + 1] = column->offsets[slot];
    else if (column->storage == STORAGE_DECIMAL)
        column->decimals[slot] = 0;
    else if (column->storage == STORAGE_FLOAT)
        column->floats[slot] = 0;
    else
        column->integers[slot] = 0;
}

static inline void column_append_integer(Column *column, int64_t value)
{
    size_t slot = column_next_slot(column);
    column->integers[slot] = value;
}

static inline void column_append_float(Column *column, float value)
{
    size_t slot = column_next_slot(column);
    column->floats[slot] = value;
}

static inline void column_append_double(Column *column, double value)
{
    size_t slot = column_next_slot(column);
    column->doubles[slot] = value;
}

static inline void column_append_decimal(Column *column, int128 value)
{
    size_t slot = column_next_slot(column);
    column->decimals[slot] = value;
}

/* Makes one value of all that was added to `bytes` since the last one. */
static inline void column_end_bytes(Column *column)
{
    size_t slot = column_next_slot(column);

    bytes_reserve(column->bytes, 0);
    column->offsets[slot + 1] = column->bytes->len;
}

static inline void column_append_bytes(Column *column, const void *data, size_t size)
{
    size_t slot = column_next_slot(column);

    bytes_append(column->bytes, data, size);
    column->offsets[slot + 1] = column->bytes->len;
}

/* Makes one list of all that was appended to `elements` since the last one. */
static inline void column_end_list(Column *column)
{
    size_t slot = column_next_slot(column);
    column->offsets[slot + 1] = column->elements->count;
}

static inline Slice column_bytes(const Column *column, size_t row)
{
    return (Slice){column->bytes->str + column->offsets[row],
                   column->offsets[row + 1] - column->offsets[row]};
}

/* For a column that is not a list. */
static inline bool value_is_special(const Column *column, size_t row)
{
    switch (column->type.kind) {
    case TYPE_DECIMAL:
        return column->decimals[row] == DECIMAL_NAN;
    case TYPE_TIME:
        return column->integers[row] == MICROS_PER_DAY;
    case TYPE_DATE:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return column->integers[row] == INSTANT_INFINITY || column->integers[row] < ZERO_DATES_END;
    default:
        return false;
    }
}

/* Whether the column, or its elements, may hold a special value. */
static inline bool column_has_special(const Column *column)
{
    return column->has_special || (column->elements && column->elements->has_special);
}

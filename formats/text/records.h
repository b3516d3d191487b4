/* Cuts a stream of delimited text into records and their fields. */
#pragma once

#include "formats/text/dialect.h"

/* A field without its quotes, in the buffer of its Records, with BYTES_SLACK after it. */
typedef struct {
    char *data;
    uint32_t size;
    bool quoted;
    bool escaped; /* cell_unescape has work to do */
} Cell;

typedef enum {
    DEFECT_NONE,
    DEFECT_OPEN_QUOTE,  /* the text ends inside quotes */
    DEFECT_AFTER_QUOTE, /* something follows a closing quote */
    DEFECT_OPEN_ESCAPE, /* the text ends with the escape */
} Defect;

typedef struct {
    size_t count;  /* of fields, even those for which there was no room */
    size_t filled; /* the same, without the empty ones at the end */
    int64_t line;
    Defect defect;
} Record;

typedef enum {
    CUT_RECORD,
    CUT_NEEDS_MORE, /* call records_refill, then try again */
    CUT_END,
} Cut;

typedef struct {
    const Dialect *dialect;
    Source *source;
    GString *storage;          /* of `buffer` */
    char *buffer, *next, *end; /* a line end is kept at `end`, to stop searches */
    size_t capacity;
    size_t max_record_bytes;
    bool drained;          /* the source has no more */
    int64_t buffer_offset; /* in the text */
    int64_t stop_offset;   /* records that start here or later are another reader's */
    int64_t line;          /* of the next record */
} Records;

/* Takes over the source, whose first byte is at `offset` in the text. The dialect is borrowed. */
Records *records_new(const Dialect *dialect, Source *source, int64_t offset,
                     size_t max_record_bytes);
void records_free(Records *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Records, records_free)

/* Where the next record starts. */
static inline int64_t records_offset(const Records *records)
{
    return records->buffer_offset + (records->next - records->buffer);
}

/* Gives the next record, and as many of its fields as `room` allows. */
Cut records_cut(Records *records, Cell *cells, size_t room, Record *record);

/* Reads more, after which earlier cells are invalid. Fails with LADLE_ERROR_TOO_LARGE, in words
 * that follow the record's place, if the next record is past the limit. */
bool records_refill(Records *records, GError **error);

/* Passes over the records before stop_offset, without counting their lines. */
bool records_skip(Records *records, GError **error);

/* Takes the escapes and doubled quotes out, in place. */
void cell_unescape(Cell *cell, const Dialect *dialect);

static inline Slice cell_text(const Cell *cell)
{
    return (Slice){cell->data, cell->size};
}

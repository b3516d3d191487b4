/* One file of a spool, which becomes one publication: a header, then a frame for each request.
 *
 * Numbers are in the machine's byte order. A frame's header has its own checksum, seeded by the
 * file's name, so that after damage the next frame can be found, and no sender's bytes pass for
 * one. The file "acknowledged" beside it says how much of the newest one is durable. */
#pragma once

#include "core/rows.h"
#include "engine/stream/receipts.h"

#define SEGMENT_SUFFIX ".spool"
#define SEGMENT_DAMAGED_SUFFIX ".damaged"
#define SEGMENT_FRAME_OVERHEAD 72

typedef struct {
    char *path;
    char *id;        /* its name without the suffix: sorts by age, and is the id of its run */
    uint64_t layout; /* see StreamShape */
    int64_t created; /* microseconds from 1970 */
    int64_t bytes;   /* that are durable */
    int64_t records;
    bool in_doubt; /* it may have been published */
    bool damaged;  /* reading it met unsound bytes, which may have been acknowledged */

    /* While it is written. */
    int descriptor;
    int note_descriptor; /* of "acknowledged" */
    int64_t written;
} Segment;

/* The file exists from the first write. */
Segment *segment_new(const char *directory, uint64_t number, uint64_t layout);
void segment_free(Segment *segment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Segment, segment_free)

bool segment_write(Segment *segment, const Receipt *receipt, Slice rows, GError **error);

/* Makes the frames that were written durable; the caller then raises `bytes` to `written`. */
bool segment_sync(Segment *segment, GError **error);

/* Takes back all that is not durable. Until it succeeds, nothing more may be written. */
bool segment_roll_back(Segment *segment, GError **error);

void segment_close(Segment *segment);

/* Reads a file that an earlier process left, adds its receipts, and makes it durable. If that
 * process may have been writing it, an end that is known not to have been acknowledged is cut off.
 */
Segment *segment_recover(const char *directory, const char *name, bool newest, Receipts *receipts,
                         GError **error);

/* Gives the rows of every sound frame, and sets `damaged` if there are others. */
BatchReader *segment_read(Segment *segment, const Schema *schema, GError **error);

/* Deletes it durably. One that is damaged is kept, as NAME.damaged. */
bool segment_remove(Segment *segment, GError **error);

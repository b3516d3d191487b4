/* Rows set aside on local disk, grouped by partition. The file has no name, so that it goes with
 * the process. One thread writes it; once it is flushed, any number may read. */
#pragma once

#include "core/rows.h"

typedef struct Spill Spill;

/* One partition's rows in one spill. */
typedef struct {
    const Spill *spill;
    const char *partition;        /* the spill's */
    int64_t bytes;                /* on disk */
    int64_t last_chunk;           /* each chunk points to the one before it */
    uint32_t first_row, last_row; /* of those still in memory, which are chained too */
} SpillGroup;

Spill *spill_new(void);
void spill_free(Spill *spill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spill, spill_free)

/* Gives the buffer to append a row to, of at least one byte. */
GString *spill_start_row(Spill *spill);
bool spill_end_row(Spill *spill, const char *partition, GError **error);

/* Writes out what is in memory, and frees that memory. */
bool spill_finish(Spill *spill, GError **error);

int64_t spill_bytes(const Spill *spill);

/* Of SpillGroup. Borrowed. */
const GPtrArray *spill_groups(const Spill *spill);

/* Reads the rows of some groups in order, if value_pack made them of the schema's columns. The
 * groups outlive it. */
BatchReader *spill_read(const SpillGroup *const *groups, size_t count, const Schema *schema);

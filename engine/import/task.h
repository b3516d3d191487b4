/* One range of one table, from its origin into staged files. */
#pragma once

#include <semaphore.h>

#include "engine/import/origin.h"
#include "engine/run.h"

typedef struct {
    Origin *origin;
    const ImportTable *table;
    const json_t *range;
    Publication *publication;
    RunTable *report;
    const Cancel *cancel;
    size_t part; /* the range's place among the table's, from 1; or 0 */
    /* May be NULL. Limits how many tasks read at once: each attempt takes a turn, but for the first
     * if the caller `has_turn` already, and gives it back. */
    sem_t *turns;
    bool has_turn;
    bool yields_early; /* gives it back once the rows are read, before the store has the file */
} ImportTask;

/* Gives the finished files, as publication_add_files takes them. When a connection or an upload is
 * lost, it starts the range again, a few times. */
json_t *import_task_run(const ImportTask *task, GError **error);

/* If `*cause` is worth another try after that many, waits, clears it and returns true. Otherwise
 * it stays, or becomes the cancellation. */
bool import_await_retry(const char *what, size_t retries, const Cancel *cancel, GError **cause);

/* Sets the error for a fault in the row at `place`, and returns false. */
bool import_fail_at_fault(const Fault *fault, const Schema *schema, const char *place,
                          GError **error);

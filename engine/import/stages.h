/* What the stages of an import share: planning.c, reading.c, and run.c, which publishes. */
#pragma once

#include "engine/import/task.h"
#include "engine/yarn/import.h"

typedef struct {
    ImportTable *table;
    Cancel cancel;
    RunTable *report;
    PublicationSpec spec;
    Publication *publication;
    json_t *hive; /* from hive_import_note */
} Part;

typedef struct {
    Part *part;
    size_t range;
    json_t *files;
} Task;

typedef struct {
    Origin *origin;
    Store *store;
    Run *run; /* NULL for a dry run */
    bool continues, on_yarn;
    YarnJob *job;
    size_t workers;       /* how many threads read the origin at once */
    size_t store_threads; /* for work that mostly waits for the store */
    Cancel cancel;
    Part *parts;
    size_t part_count;
    GArray *tasks;
    sem_t turns; /* one for each worker: see ImportTask */
    atomic_size_t next_task, large_tasks_left;
    pthread_mutex_t mutex; /* guards `error`, and those of the tables */
    GError *error;         /* what ended the whole run */
} Import;

void import_init(Import *import, Origin *origin, Store *store, const json_t *request,
                 const Cancel *cancel);
void import_clear(Import *import);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)

/* Whether its time goes to round trips, so that many such can be worked on in little memory. */
bool part_is_small(const Part *part);

/* Ends the whole run. Takes `cause`. The mutex is held. */
void import_abort(Import *import, GError *cause);

/* Takes `cause`, which is NULL if the table has its error already. */
void import_fail_part(Import *import, Part *part, GError *cause);

/* Gives the reason why a stage did not end well, and yields false. */
bool import_take_error(Import *import, GError **error);

/* Ends the run if its origin is no longer as it was. */
void import_watch(void *context);

/* Runs numbered jobs under that watch. It and the stages tell whether the run goes on. */
bool import_stage(Import *import, size_t jobs, size_t threads, void (*work)(void *, size_t));

bool import_describe_all(Import *import);
bool import_plan_all(Import *import);
bool import_read_all(Import *import);

/* The captures that jobs hold in their databases, which keep their logs for them. */
#pragma once

#include "jobs/queue.h"

/* From the name of each capture that a job has last used, to those jobs' names. */
json_t *job_captures(State *state, GError **error);

/* Drops the job's captures that no other job uses. */
bool job_drop_captures(State *state, Queue *queue, const json_t *job, GError **error);

/* Refuses a new definition under which the job would no longer use a capture that only it holds. */
bool job_keeps_captures(State *state, const char *name, const json_t *definition, GError **error);

/* As captures_list, but only of the connections where a run has read the log or that have been
 * watched, until one is found to have no capture. */
json_t *watched_captures(State *state, const Resources *resources, GError **error);
bool watch_connection(State *state, const char *name, GError **error);

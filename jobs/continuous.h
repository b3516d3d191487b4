/* Jobs whose schedule is {"continuous":true,"flush_seconds","flush_bytes"}. Each flush is an
 * ordinary run. */
#pragma once

#include "jobs/queue.h"

bool job_is_continuous(const json_t *job);

/* Refuses a continuous schedule for anything but a refresh by the method log. */
bool continuous_check(const json_t *definition, GError **error);

/* Pauses a continuous job whose last two runs have found its position or all its tables gone. */
bool continuous_settle(State *state, Queue *queue, const json_t *run, GError **error);

/* Starts the runs that are due, until it is cancelled. */
void continuous_watch(State *state, Queue *queue, const Cancel *cancel);

/* A process that outlives a coordinator which is killed, and closes its job's mailbox. Without it,
 * the mappers would go on with their tasks until someone next works on the target. */
#pragma once

#include "core/error.h"
#include "core/json.h"

#define WATCHDOG_COMMAND "yarn-watchdog"

typedef struct Watchdog Watchdog;

/* `grant` is access_grant's, and `target` the mailbox's. */
Watchdog *watchdog_start(const json_t *grant, const char *target, GError **error);

/* Ends it before it has done anything. */
void watchdog_free(Watchdog *watchdog);

int yarn_watchdog_main(void);

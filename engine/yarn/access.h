/* What lets a mapper reach the run's database and store: the settings as they have worked out on
 * the coordinator's host, with the files that they name. All of it is secret. */
#pragma once

#include "engine/resources.h"

/* Refuses those that no mapper could use. Contacts nothing. */
bool access_check_reach(const Database *database, const Store *store, GError **error);

/* `directory` is private, for files that are needed for a moment. */
json_t *access_grant(Session *session, Store *store, const char *directory, GError **error);

/* Ends what was issued for the grant alone. */
void access_revoke(Store *store, const json_t *grant);

/* The one connection and the one store. Their files stay in memory, to the end of the process. */
Resources *access_use(const json_t *grant, GError **error);

/* For a child process: this one's, without the variables that hold Ladle's and libpq's secrets. */
GStrv access_environment(void);

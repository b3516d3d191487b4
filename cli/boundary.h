/* Sqoop's --boundary-query, which also leaves out the rows beyond its bounds. */
#pragma once

#include "cli/backend.h"

/* Narrows the request's `where` or `query` to those bounds, if the flag was given. `saved` says
 * that a service will run the request later. */
bool boundary_apply(Backend *backend, json_t *request, bool saved, GError **error);

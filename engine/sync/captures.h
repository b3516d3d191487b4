/* What databases keep for the method log, seen from outside a run. */
#pragma once

#include "engine/resources.h"

/* Whether an import refreshes one of its tables by the method log. */
bool request_reads_log(const json_t *request);

/* A copy of the request without those of its "tables" that were captured and no longer exist, with
 * a warning for each. NULL if that is none of them, or all. */
json_t *request_without_dropped(Session *session, Store *store, const json_t *request,
                                json_t *warnings);

/* Of one connection, or of all if it is NULL: {"captures":[LogOps.list's entries, each with its
 * "connection"],"errors":[{"connection","error"}]}. A server has a few seconds to answer. */
json_t *captures_list(const Resources *resources, const char *connection, GError **error);

/* The same of these connections, each a Database. */
json_t *captures_list_of(const GPtrArray *databases);

/* `request` has the "connection" and the "database". A name that the server does not list is
 * LADLE_ERROR_NOT_FOUND, once what else is left of it in that database has been removed. */
bool captures_drop(const Resources *resources, const json_t *request, const char *name,
                   const Cancel *cancel, GError **error);

/* For each [request, a table's position] of the list, about how many bytes its database has logged
 * since; 0 where that cannot be learnt within a few seconds. */
int64_t *captures_measure(const Resources *resources, const json_t *pairs, const Cancel *cancel);

/* An import's `incremental` field. */
#pragma once

#include "core/options.h"
#include "engine/sync/method.h"

/* For "merge", from within Ladle only: the changes are those of a merge, at most one for each key,
 * but are stored as an audit trail is, for another to apply. The manifest's "incremental" then
 * also has the source's "primary_key", and the next option. */
#define MERGE_ELSEWHERE "elsewhere"
/* An option beside that: the changes start with a truncation, although the directory is new. */
#define REPLACES_ELSEWHERE "replaces"

extern const Option incremental_options[];

/* Checks the fields of one table's request that concern refreshing and merging. */
bool sync_request_check(const json_t *request, GError **error);

/* The method that `incremental` names. */
const SyncMethod *sync_request_method(const json_t *incremental, GError **error);

/* The indexes in `schema` of the columns that `names`, a name or a list, gives, or else of the
 * primary key. `option` is for messages. */
GArray *sync_request_key(const json_t *names, const Schema *schema, const char *option,
                         GError **error);

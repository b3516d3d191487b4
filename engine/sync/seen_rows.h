/* Hashes of the rows at or above a floor that have been delivered. There are few unless a
 * transaction has stayed open for long; then there may be one per row, so they are kept in
 * temporary files. In a target they are one file of little-endian hashes, in no order. */
#pragma once

#include "core/temporary.h"
#include "engine/sync/method.h"

/* What the last run left. Each hash counts as often as it was there. */
typedef struct SeenRows SeenRows;

SeenRows *seen_rows_load(const SyncContext *context, const char *name, int64_t count,
                         const Cancel *cancel, GError **error);
void seen_rows_free(SeenRows *seen);

/* Whether it is there; if so, it then counts once less. */
bool seen_rows_take(SeenRows *seen, uint64_t hash);

/* What a run leaves. Zeroed, it is empty. */
typedef struct {
    Temporary file;
    GString *latest; /* those that are not in the file yet */
    int64_t count;
    uint64_t sum; /* of the hashes, to tell whether two lists differ */
} HashList;

bool hash_list_add(HashList *list, uint64_t hash, GError **error);
void hash_list_clear(HashList *list);

/* Gives what upload_finish does. */
json_t *hash_lists_upload(const HashList *lists, size_t count, const SyncContext *context,
                          GError **error);

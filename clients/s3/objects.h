/* Single objects and listings, and the directories that their keys suggest. */
#pragma once

#include "clients/s3/call.h"

/* For a condition: that there is no such object. */
#define S3_ABSENT "*"

/* Fails with LADLE_ERROR_NOT_FOUND, as for a directory. */
HttpExchange *s3_head(S3 *s3, const char *path, GError **error);

/* Leaves `etag` NULL if there is no such object. */
bool s3_etag(S3 *s3, const char *path, char **etag, GError **error);

/* A record of our own. Leaves both NULL if there is none. */
bool s3_get_json(S3 *s3, const char *path, json_t **value, char **etag, GError **error);

/* `condition` is the ETag that the object must have, S3_ABSENT or NULL. If it does not hold, that
 * is LADLE_ERROR_CONFLICT, as it may also be when a reply was lost and the object is ours. */
bool s3_put_json(S3 *s3, const char *path, const json_t *value, const char *condition,
                 GError **error);

/* Accepts an object that is gone and, given `etag`, spares one that has another. */
bool s3_delete(S3 *s3, const char *path, const char *etag, GError **error);

/* The same, but it sends nothing once the object `witness` is gone. */
bool s3_delete_while(S3 *s3, const char *path, const char *etag, const char *witness,
                     GError **error);

/* Makes a call, which leaves its first header free, on a condition as above. */
json_t *s3_call_if(S3 *s3, S3Call *call, const char *condition, GError **error);

/* Learns, once, what conditions the server honours, and refuses one that honours too few. `path` is
 * for a small object, which the caller removes. */
bool s3_probe(S3 *s3, const char *path, GError **error);

/* Every object below a directory: from its name there, which for a directory's marker is empty or
 * ends in a slash, to {"bytes","etag"}. */
json_t *s3_walk(S3 *s3, const char *path, GError **error);

/* The slots of a StoreDriver. */
bool s3_stat(Store *store, const char *path, FileInfo *info, GError **error);
GPtrArray *s3_list(Store *store, const char *path, const char *after, size_t limit, GError **error);
Source *s3_read(Store *store, const char *path, int64_t offset, int64_t length,
                const Cancel *cancel, GError **error);
GString *s3_read_all(Store *store, const char *path, size_t limit, GError **error);

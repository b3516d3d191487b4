/* One signed request to S3, repeated while that may help. */
#pragma once

#include <pthread.h>

#include "clients/s3/account.h"
#include "clients/staging/protocol.h"
#include "wire/http.h"

typedef struct {
    StagedStore staged;
    HttpClient *http;
    char *root; /* a plain path within the bucket */
    S3Settings settings;
    pthread_mutex_t mutex;    /* guards the next two */
    Site site;                /* whose region a reply may correct */
    Credentials *credentials; /* once found */
    /* Held while the server is probed, and around the conditions that we check in its place. */
    pthread_mutex_t condition_mutex;
    atomic_bool probed, deletes_conditionally;
} S3;

static inline S3 *s3_of(const Attempt *attempt)
{
    return (S3 *)attempt->staging.store;
}

/* All of it is borrowed. */
typedef struct {
    const char *action; /* a verb, for messages */
    const char *method;
    const char *path;           /* below the store's root */
    const char *parameters[13]; /* as sigv4_query takes them */
    const char *headers[5];     /* the same */
    bool on_bucket;             /* `path` is only for messages */
    const void *body;
    size_t body_size;
    size_t reply_limit; /* in bytes, in place of the usual one; or 0 */
    const Cancel *cancel;
    /* Or NULL. An object that must be there just before each try, or it is LADLE_ERROR_NOT_FOUND.
     */
    const char *witness;
    /* Set by the call. */
    int status;
    bool repeated; /* the server may have acted on it more than once */
} S3Call;

/* The key of a path, which may end in a slash. */
char *s3_key(const S3 *s3, const char *path);

/* What the keys below a directory start with. */
char *s3_prefix(const S3 *s3, const char *path);

/* Fails with LADLE_ERROR_INVALID if the server might take the path for another. */
bool s3_check_path(const S3 *s3, const char *path, GError **error);

/* Gives a successful reply whose body is yet to be read. A missing object or upload is
 * LADLE_ERROR_NOT_FOUND, and a condition that does not hold LADLE_ERROR_CONFLICT. */
HttpExchange *s3_send(S3 *s3, S3Call *call, GError **error);

/* The same, giving the reply's XML as s3_xml_parse does, with the header ETag as its "ETag" if it
 * has none. It also finds the errors that come after a status of 200. */
json_t *s3_call(S3 *s3, S3Call *call, GError **error);

/* The same, giving the body as it is, and the ETag. */
GString *s3_fetch(S3 *s3, S3Call *call, char **etag, GError **error);

/* One WebHDFS operation: its URL, its retries, and its way from NameNode to NameNode. */
#pragma once

#include <pthread.h>

#include "clients/filesystem/filesystem.h"
#include "wire/http.h"

/* How long a call goes on trying a server that does not answer. */
#define WEBHDFS_PATIENCE_MS 2000

/* With a file's id after it, a path that leads to that file wherever it is. */
#define WEBHDFS_INODES "/.reserved/.inodes/"

typedef struct Identity Identity;

typedef struct {
    Filesystem fs;
    HttpClient *http;
    Identity *identity;
    json_t *site;  /* Hadoop's settings, or NULL */
    GStrv servers; /* each NameNode's "http://HOST:PORT" */
    unsigned server_count;
    char *nameservice; /* or NULL */
    char *prefix;      /* up to and with "/webhdfs/v1" */
    char *root;        /* absolute, with no slash at the end: "" for all of HDFS */
    int wait_ms;       /* for a failover, or the end of safe mode */

    char file_permission[4], directory_permission[4];
    char *replication, *block_size; /* NULL leaves them to the server */

    atomic_uint active;             /* which of the servers to ask first */
    _Atomic gint64 gave_up_at;      /* when a call last stopped waiting; monotonic */
    _Atomic int64_t block_bytes;    /* of new files; 0 until asked */
    atomic_bool lacks_batches;      /* LISTSTATUS_BATCH came with Hadoop 2.8 */
    atomic_bool other_checksums;    /* some file's was not of the kind that we can compute */
    pthread_rwlock_t small_uploads; /* see send_small */
    atomic_int renames;             /* one of Renames */
} Webhdfs;

typedef enum {
    RENAMES_UNKNOWN,
    RENAMES_EXACT,
    RENAMES_PLAIN /* the server is HttpFS */
} Renames;

typedef enum {
    REFUSAL_OTHER,
    REFUSAL_MISSING, /* the path does not exist, and no file is in its way */
    REFUSAL_ABSENT,  /* the NameNode did not answer */
    REFUSAL_STANDBY,
    REFUSAL_BUSY, /* it is starting, or in safe mode */
} Refusal;

typedef struct {
    const char *action; /* for messages: "list" */
    const char *method, *op;
    const char *path;           /* from the store's root, or from HDFS's if it starts with "/" */
    const char *parameters[11]; /* names and values in turn, up to a NULL name; NULL is not sent */
    const Cancel *cancel;
    const char *subject; /* for messages, in place of the path; or NULL */
    bool repeated;       /* set if an earlier try may have taken effect */
    Refusal refusal;     /* of the last try */
} Call;

char *webhdfs_absolute(const Webhdfs *hdfs, const char *path);

void webhdfs_add_parameter(GString *url, const char *name, const char *value);

/* Gives the JSON reply, or an empty object. A redirect to a DataNode is followed. */
json_t *webhdfs_call(Webhdfs *hdfs, Call *call, GError **error);

/* The same, giving the body as it is. */
GString *webhdfs_fetch(Webhdfs *hdfs, Call *call, size_t limit, GError **error);

/* Asks the NameNode, and starts the request to the DataNode that it names. HttpFS sends a
 * file at once.  */
HttpExchange *webhdfs_transfer(Webhdfs *hdfs, Call *call, bool has_body, GError **error);

/* Waits for a DataNode's reply, and fails unless it has this status. `cause` is NULL, or why
 * sending failed; it is taken, and reported unless the DataNode gave a reason. */
bool webhdfs_expect(const Webhdfs *hdfs, Call *call, HttpExchange *exchange, int status,
                    GError *cause, GError **error);

/* A path's FileStatus object. */
json_t *webhdfs_status(Webhdfs *hdfs, const char *path, const Cancel *cancel, GError **error);

/* In delegation.c. The store's token in a file, or LADLE_ERROR_NOT_FOUND. In a file that is `meant`
 * for the store, a lone token of HDFS counts whichever server it names. */
char *webhdfs_token_find(const Webhdfs *hdfs, const char *path, bool meant, GError **error);

/* In transfer.c. */
Source *webhdfs_read(Store *store, const char *path, int64_t offset, int64_t length,
                     const Cancel *cancel, GError **error);
GString *webhdfs_read_all(Store *store, const char *path, size_t limit, GError **error);
FileWriter *webhdfs_create(Filesystem *fs, const char *path, const Cancel *cancel, GError **error);

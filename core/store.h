/* A place for files: HDFS, S3 or a local directory. clients/store_registry.c lists the kinds. */
#pragma once

#include "core/cancel.h"
#include "core/json.h"
#include "core/security.h"
#include "core/stream.h"

/* Each may be NULL or 0. */
typedef struct {
    char *hadoop_conf;           /* the directory of core-site.xml and hdfs-site.xml */
    char *gateway;               /* the path before /webhdfs/v1, as in "/gateway/default" */
    char *delegation_token_file; /* in Hadoop's format */
    char *permission;            /* of new files, in octal */
    char *block_size;            /* in bytes, or as in "256m" */
    char *namenodes;             /* HOST:PORT,... in place of the URL's */
    int replication;
    int wait_seconds; /* for a failover, or the end of safe mode */
    json_t *site;     /* Hadoop's settings, in place of those in hadoop_conf */
} HdfsSettings;

/* Each may be NULL or false. What is not set comes from AWS's variables and files. */
typedef struct {
    char *endpoint, *region, *profile;
    char *addressing; /* "path" or "virtual" */
    char *access_key_id, *secret_access_key, *session_token;
    bool single_writer; /* one process publishes here, so the server need not honour conditions */
} S3Settings;

typedef struct {
    char *name;
    char *url;
    char *user;
    char *types; /* the default type profile of imports, or NULL */
    char *password, *password_file;
    SecuritySettings security;
    HdfsSettings hdfs;
    S3Settings s3;
} StoreSettings;

/* Safe to use from several threads. Paths are relative to its root, which is "". */
typedef struct Store {
    const struct StoreDriver *driver;
    const char *kind;       /* "local", "webhdfs", "s3" */
    StoreSettings settings; /* without the password, `hdfs` and `s3` */
    size_t concurrency;     /* on how many directories it pays to work at once */
    bool deletes_late;      /* a delete that is held up can take a later file of the same bytes */
} Store;

typedef struct {
    char *name; /* within its directory */
    bool is_directory;
    int64_t bytes;
    int64_t modified; /* milliseconds from 1970; 0 where a store has none */
    uint64_t id;      /* stays with it through renames; 0 where a store has none */
} FileInfo;

/* Names that start with this are the stores' own: no path of a user's may hold one. */
#define STORE_RESERVED_PREFIX ".ladle-"

/* The hidden place where one attempt gathers files for one target. */
typedef struct Staging Staging;

/* A file being written. */
typedef struct Upload Upload;

/* A user's path in its plain form: no "." or empty parts and no slash at either end. Fails with
 * LADLE_ERROR_INVALID on "..", a URL, and names that a store cannot have. */
char *store_clean_path(const char *path, GError **error);

/* Joins two plain paths, of which either may be "". */
char *store_join(const char *directory, const char *name);

/* The directory that holds a plain path; "" for the root and what is directly in it. */
char *store_parent(const char *path);

/* Whether store_clean_path would leave it as it is. */
bool store_path_is_plain(const char *path);

void store_free(Store *store);

/* Whether the store answers. */
bool store_ping(Store *store, GError **error);

/* Fills all but the name. Fails with LADLE_ERROR_NOT_FOUND. */
bool store_stat(Store *store, const char *path, FileInfo *info, GError **error);

/* Up to `limit` (0: all) FileInfo of a directory, sorted by name, after `after` if not NULL. For
 * `limit` and `after`, a store may put names that are not ASCII first. */
GPtrArray *store_list(Store *store, const char *path, const char *after, size_t limit,
                      GError **error);

/* For reading a file whose size is known. Contacts nothing yet. */
InputFile *store_input(Store *store, const char *path, int64_t size, const Cancel *cancel);

/* Reads a range of the very file that store_stat described. If another has taken its name since,
 * that is LADLE_ERROR_CONFLICT, and worth STORE_OPEN_TRIES tries. */
#define STORE_OPEN_TRIES 10
Source *store_open(Store *store, const char *path, const FileInfo *info, int64_t offset,
                   int64_t length, const Cancel *cancel, GError **error);

/* All of one version of a file, in the fewest requests. Fails with LADLE_ERROR_NOT_FOUND, and with
 * LADLE_ERROR_TOO_LARGE past `limit` bytes. */
GString *store_read_all(Store *store, const char *path, size_t limit, GError **error);

/* The same, but it is LADLE_ERROR_DATA unless the file is a JSON object within the limit. */
json_t *store_read_json(Store *store, const char *path, int64_t limit, GError **error);

/* Finishes the commits that others left unfinished on `target`, and removes the staging of owners
 * that are dead or silent, and that of `dead_run`, which may be NULL. */
bool store_recover(Store *store, const char *target, const char *dead_run, GError **error);

/* Opens a staging, and shows others that its owner lives until it is freed. What is uploaded to it
 * is no easier to read than if it were in the target, which is not the root. */
Staging *store_stage(Store *store, const char *target, const char *run_id, const Cancel *cancel,
                     GError **error);

/* Removes the staging, unless a commit has come to depend on it. */
void staging_free(Staging *staging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Staging, staging_free)

/* Plain JSON, with no secret in it, by which another process finds the staging. */
json_t *staging_describe(const Staging *staging);

/* Another's staging, from any process or host, for uploads and staging_path alone. What
 * upload_finish returns there is good for the owner's commit, and uploads that the commit does not
 * name go with the staging. staging_free leaves it in place. Contacts nothing. */
Staging *store_attach(Store *store, const json_t *description, GError **error);

/* Starts a file under a fresh name. Safe to call from several threads. */
Upload *staging_upload(Staging *staging, const Cancel *cancel, GError **error);

/* The same, for a file that will not be read back and is meant for `destination`, a path in the
 * target ("" for staging_put). A store that cannot rename may bind it to that path, to spare a
 * copy. Then upload_finish also gives "name", and the file can be published under no other. */
Upload *staging_upload_to(Staging *staging, const char *destination, const Cancel *cancel,
                          GError **error);

/* Where store_input finds a finished upload. */
char *staging_path(Staging *staging, const char *staged);

/* Makes one finished upload the target itself, at once and durably. Without `overwrite`, a file
 * that is there is LADLE_ERROR_CONFLICT. */
bool staging_put(Staging *staging, const char *staged, bool overwrite, GError **error);

/* Says how the target of stagings[index] is to change. It is called while nobody else can publish
 * there, perhaps for several indexes at once. Paths are relative to the target, which is "":
 *
 *   "fresh":   true if the target does not exist
 *   "clear":   [PATH], where what is there gives way to the new files below that path, if any
 *   "files":   [{"staged","name"}], under names that are free or cleared
 *   "records": {NAME: TEXT}, small files that go in last, in order, over any that are there */
typedef json_t *(*ChangePlanner)(void *context, size_t index, GError **error);

/* Changes all the targets, durably, or none. If it fails past the point of no return, the error
 * says so and store_recover finishes the work. */
bool store_commit(Store *store, Staging *const *stagings, size_t count, ChangePlanner planner,
                  void *context, GError **error);

Sink *upload_sink(Upload *upload);

#define STORE_CHECKSUM_FORMAT "crc32:%08x"

/* Returns {"staged","bytes","checksum"} once the stored file matches what was written. It is
 * durable by the time that it is published. */
json_t *upload_finish(Upload *upload, GError **error);

/* Abandons the upload unless it was finished. */
void upload_free(Upload *upload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upload, upload_free)

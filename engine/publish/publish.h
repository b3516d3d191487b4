/* Turns finished files into the next generation of a target directory, all or nothing. */
#pragma once

#include "core/format.h"
#include "engine/publish/manifest.h"

typedef enum {
    MODE_CREATE,
    MODE_REPLACE,
    MODE_APPEND,
    MODE_REPLACE_PARTITIONS
} PublishMode;

/* Borrowed, for as long as the publication lives. */
typedef struct {
    const char *target; /* below the store's root */
    PublishMode mode;
    const char *run_id;
    bool verify; /* whoever writes a file of rows is to read it back */
    const Format *format;
    const FormatOptions *options;    /* with the `text` that Format.prepare gave */
    const Schema *schema;            /* of the files */
    const Schema *partitions;        /* the columns in the directories' names; or NULL */
    const json_t *source, *snapshot; /* for the manifest */
    const json_t *records;           /* further small files, as {NAME: TEXT}; or NULL */
    bool evolves; /* the caller brings the files that stay to `schema`, if theirs differs */
    /* For an append: the target's manifest, if the caller has just recovered the target and read
     * that. The store is then left alone until there is something to upload or to commit. */
    const Manifest *found;
} PublicationSpec;

typedef struct Publication Publication;

/* Refuses what could not be published as the target stands. Changes nothing. With no `schema` in
 * the spec, it checks only what the mode allows. */
bool publication_check(Store *store, const PublicationSpec *spec, GError **error);

/* Finishes what others left unfinished on the target, checks as above and opens the staging. */
Publication *publication_begin(Store *store, const PublicationSpec *spec, const Cancel *cancel,
                               GError **error);

/* Plain JSON by which another process attaches, to upload files and for nothing else. */
json_t *publication_describe(const Publication *publication);
Publication *publication_attach(Store *store, const PublicationSpec *spec,
                                const json_t *description, GError **error);

/* Removes the staging, unless a commit has come to depend on it. */
void publication_free(Publication *publication);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Publication, publication_free)

/* Starts a staged file under a fresh name. Safe to call from several threads. */
Upload *publication_upload(Publication *publication, const Cancel *cancel, GError **error);

/* The same, for the only file of the table's `part`th range, counting from 1; 0 for any other file.
 * Its name can then be known at once, which spares a store without renames a copy. */
Upload *publication_upload_part(Publication *publication, size_t part, const Cancel *cancel,
                                GError **error);

const PublicationSpec *publication_spec(const Publication *publication);

/* For reading a staged file, given what upload_finish gave. */
InputFile *publication_input(Publication *publication, const json_t *file, const Cancel *cancel);

/* Adds files, in the order of their part numbers; staged files that are never added are dropped.
 * Each is what upload_finish gave, {"staged","bytes","checksum"}, with "rows" and perhaps
 * "key_range":{"column","min","max"}, "partition" (a relative directory) or "name" (a path in the
 * target, for a file that holds no rows of its own, or that upload_finish has named). */
void publication_add_files(Publication *publication, const json_t *files);

/* Makes it a refresh, which is published only on top of `base` (NULL: no manifest). The manifest
 * gets `incremental`, and an append takes away the files named in `removed`. Until the commit,
 * `base` must live and the other two may change. */
void publication_revise(Publication *publication, const Manifest *base, json_t *incremental,
                        json_t *removed);

/* Fails with LADLE_ERROR_CONFLICT if a refresh's target has moved on from its base. */
bool publication_check_base(const Publication *publication, GError **error);

/* Publishes the targets of one run, of which none is or lies within another. Once the first is
 * claimed, all will be finished, here or by publications_recover. After LADLE_ERROR_FAILED, the new
 * data may be committed. */
bool publications_commit(Publication *const *publications, size_t count, GError **error);

/* After the commit: the added files as the manifest lists them, each with its "name". Borrowed. */
const json_t *publication_files(const Publication *publication);

/* Settles a run whose process is dead, given the list of its targets: finishes publishing if that
 * had begun, and removes its staging. Gives an object from each target that the run published to
 * its files, as above; empty if the run published nothing. */
json_t *publications_recover(Store *store, const char *run_id, const json_t *targets,
                             GError **error);

/* Readies a change, and carries it out. A step is {"action","key",...}, where "key" is what follows
 * the target's own: "" or "/NAME". It has an "etag" to remove, or else an upload's other fields. */
#include "clients/s3/publishing.h"

/* The server copies several at once. */
#define COPY_PART_BYTES ((int64_t)64 << 20)

#define PUBLISH "publish"
#define REMOVE "remove"
#define RECORD "record"

/* One part of an upload, from a staged object or from a text. */
typedef struct {
    json_t *upload;
    size_t number;
    char *source;
    int64_t offset, length;
    const char *text;
    json_t *etag;
} Piece;

typedef struct {
    Attempt *attempt;
    json_t *staged; /* the objects in the staging's UPLOADS */
    json_t *fresh;  /* uploads that are yet to begin */
    GArray *pieces; /* of those */
} Arrangement;

static void piece_clear(void *piece)
{
    g_free(((Piece *)piece)->source);
    json_decref(((Piece *)piece)->etag);
}

static void arrangement_clear(Arrangement *arrangement)
{
    json_decref(arrangement->staged);
    json_decref(arrangement->fresh);
    g_array_unref(arrangement->pieces);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arrangement, arrangement_clear)

static bool arrangement_init(Arrangement *arrangement, Attempt *attempt, GError **error)
{
    g_autofree char *uploads = store_join(attempt->directory, UPLOADS);

    *arrangement = (Arrangement){attempt, s3_walk(s3_of(attempt), uploads, error), json_array(),
                                 g_array_new(FALSE, FALSE, sizeof(Piece))};
    g_array_set_clear_func(arrangement->pieces, piece_clear);
    return arrangement->staged != NULL;
}

/* The upload that a writer left to be completed, once it is seen to be still whole. */
static json_t *bound_upload(Attempt *attempt, const char *staged, const char *path, GError **error)
{
    g_autofree char *note_path = multipart_note_path(attempt, staged);
    g_autofree char *etag = NULL;
    g_autoptr(json_t) note = NULL;
    size_t parts = 0;
    int64_t bytes;

    if (!s3_get_json(s3_of(attempt), note_path, &note, &etag, error))
        return NULL;

    json_t *upload = json_array_get(json_object_get(note, "uploads"), 0);
    if (g_str_equal(json_get_string(upload, "path", ""), path) &&
        !multipart_measure(s3_of(attempt), upload, &parts, &bytes, error))
        return NULL;
    if (parts == 0 || parts != json_array_size(json_object_get(upload, "parts")))
        return fail_null(error, LADLE_ERROR_NOT_FOUND, "the upload of %s is gone", path);
    return json_incref(upload);
}

static json_t *plan_text(Arrangement *arrangement, const char *text, const char *path)
{
    Piece piece = {multipart_new(path), 1, .text = text};

    json_array_append(arrangement->fresh, piece.upload);
    g_array_append_val(arrangement->pieces, piece);
    return piece.upload;
}

/* The upload that will put a staged file at `path`. Its parts are there after fill_uploads. */
static json_t *plan_file(Arrangement *arrangement, const char *staged, const char *path,
                         GError **error)
{
    int64_t bytes = json_get_integer(json_object_get(arrangement->staged, staged), "bytes", -1);

    if (bytes < 0)
        return bound_upload(arrangement->attempt, staged, path, error);
    if (bytes == 0)
        return plan_text(arrangement, "", path);

    json_t *upload = multipart_new(path);
    json_array_append(arrangement->fresh, upload);
    for (int64_t offset = 0; offset < bytes; offset += COPY_PART_BYTES) {
        Piece piece = {upload, (size_t)(offset / COPY_PART_BYTES) + 1,
                       staged_path(&arrangement->attempt->staging, staged), offset,
                       .length =
                           bytes > COPY_PART_BYTES ? MIN(COPY_PART_BYTES, bytes - offset) : 0};

        g_array_append_val(arrangement->pieces, piece);
    }
    return upload;
}

static bool send_piece(void *context, size_t index, GError **error)
{
    const Arrangement *arrangement = context;
    const Attempt *attempt = arrangement->attempt;
    Piece *piece = &g_array_index(arrangement->pieces, Piece, index);

    piece->etag = piece->text
                      ? multipart_send(s3_of(attempt), piece->upload, piece->number, piece->text,
                                       strlen(piece->text), attempt->cancel, error)
                      : multipart_copy(s3_of(attempt), piece->upload, piece->number, piece->source,
                                       piece->offset, piece->length, attempt->cancel, error);
    return piece->etag != NULL;
}

static bool fill_uploads(Arrangement *arrangement, GError **error)
{
    Attempt *attempt = arrangement->attempt;
    g_autofree char *note = g_uuid_string_random();

    if (!multipart_begin(attempt, note, arrangement->fresh, attempt->cancel, error) ||
        !attempt_try(attempt, arrangement->pieces->len, send_piece, arrangement, error))
        return false;
    for (guint i = 0; i < arrangement->pieces->len; i++) {
        const Piece *piece = &g_array_index(arrangement->pieces, Piece, i);

        json_array_append(json_object_get(piece->upload, "parts"), piece->etag);
    }
    return true;
}

bool s3_put(Staging *staging, const char *staged, bool overwrite, GError **error)
{
    Attempt *attempt = (Attempt *)staging;
    g_auto(Arrangement) arrangement;
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) upload = arrangement_init(&arrangement, attempt, error)
                                   ? plan_file(&arrangement, staged, staging->target, error)
                                   : NULL;

    if (!upload || !fill_uploads(&arrangement, error))
        return false;
    return multipart_complete(s3_of(attempt), upload, overwrite ? NULL : S3_ABSENT, &cause) ||
           (error_forgive(&cause, LADLE_ERROR_CONFLICT, error) &&
            fail(error, LADLE_ERROR_CONFLICT, "%s already exists", staging->target));
}

/* Some servers resolve "..", which S3 takes as it stands. */
bool s3_step_is_sound(const json_t *step)
{
    const char *key = json_get_string(step, "key", "..");

    return (!*key || *key == '/') && !strstr(key, "/../") && !g_str_has_suffix(key, "/..");
}

static bool add_removal(Attempt *attempt, const char *key, const char *etag, GError **error)
{
    json_t *step = json_pack("{s:s, s:s, s:s}", "action", REMOVE, "key", key, "etag", etag);

    json_array_append_new(json_object_get(attempt->intent, "steps"), step);
    if (!s3_step_is_sound(step))
        return fail(error, LADLE_ERROR_CONFLICT, "the key %s%s holds \"..\"; delete it first",
                    attempt->staging.target, key);
    return s3_check_path(s3_of(attempt), key, error);
}

static bool is_cleared(GHashTable *cleared, const char *name)
{
    g_autofree char *above = g_strdup(name);

    for (char *slash; !g_hash_table_contains(cleared, above); *slash = '\0')
        if (!(slash = strrchr(above, '/')))
            return g_hash_table_contains(cleared, "");
    return true;
}

/* `kept` has the names that new files take, and the markers of the directories above those. */
static bool plan_removals(Attempt *attempt, const json_t *clear, GHashTable *kept, GError **error)
{
    const char *target = attempt->staging.target;
    g_autoptr(GHashTable) cleared = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(json_t) objects = s3_walk(s3_of(attempt), target, error);
    g_autofree char *etag = NULL;
    const char *name;
    json_t *item;
    size_t index;

    json_array_foreach (clear, index, item)
        g_hash_table_add(cleared, (char *)json_string_value(item));
    json_object_foreach (objects, name, item) {
        g_autofree char *key = g_strconcat("/", name, NULL);

        if (is_cleared(cleared, name) && !g_hash_table_contains(kept, name) &&
            !add_removal(attempt, key, json_get_string(item, "etag", ""), error))
            return false;
    }
    /* The target itself may be a file. */
    return objects &&
           (g_hash_table_size(kept) > 0 || (s3_etag(s3_of(attempt), target, &etag, error) &&
                                            (!etag || add_removal(attempt, "", etag, error))));
}

/* Takes `upload`, whose fields the step shares from now on. */
static void add_upload(json_t *steps, const char *action, const char *name, json_t *upload,
                       GHashTable *kept)
{
    json_object_update_new(
        upload, json_pack("{s:s, s:o}", "action", action, "key", json_sprintf("/%s", name)));
    json_array_append_new(steps, upload);
    g_hash_table_add(kept, g_strdup(name));
    g_hash_table_add(kept, g_strdup(""));
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        g_hash_table_add(kept, g_strndup(name, (size_t)(slash - name) + 1));
}

/* Before the claim, so that others may have changed its key since. */
static bool began_early(const json_t *upload)
{
    return json_object_get(upload, "occupant") != NULL;
}

bool s3_intent_write(Attempt *attempt, const json_t *change, GError **error)
{
    g_autoptr(GHashTable) kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *intent_path = store_join(attempt->directory, INTENT);
    json_t *steps = json_object_get(attempt->intent, "steps");
    const json_t *clear = json_object_get(change, "clear");
    g_auto(Arrangement) arrangement;
    const char *name;
    json_t *item;
    size_t index;

    if (!arrangement_init(&arrangement, attempt, error))
        return false;
    json_array_foreach (json_object_get(change, "files"), index, item) {
        name = json_get_string(item, "name", "");

        g_autofree char *path = store_join(attempt->staging.target, name);
        json_t *upload = plan_file(&arrangement, json_get_string(item, "staged", ""), path, error);
        if (!upload)
            return false;
        add_upload(steps, PUBLISH, name, upload, kept);
        if (began_early(upload) && !multipart_check_occupant(s3_of(attempt), upload, error))
            return false;
    }
    json_object_foreach (json_object_get(change, "records"), name, item) {
        g_autofree char *path = store_join(attempt->staging.target, name);

        add_upload(steps, RECORD, name, plan_text(&arrangement, json_string_value(item), path),
                   kept);
    }
    return fill_uploads(&arrangement, error) &&
           (json_array_size(clear) == 0 || json_get_boolean(change, "fresh", false) ||
            plan_removals(attempt, clear, kept, error)) &&
           s3_put_json(s3_of(attempt), intent_path, attempt->intent, NULL, error);
}

typedef struct {
    Attempt *attempt;
    const char *intent_path, *action;
    atomic_bool overtaken; /* others have finished the intent */
} Phase;

static bool check_overtaken(Phase *phase, GError **error)
{
    g_autofree char *etag = NULL;

    if (!s3_etag(s3_of(phase->attempt), phase->intent_path, &etag, error))
        return false;
    if (!etag)
        phase->overtaken = true;
    return true;
}

static bool run_step(void *context, size_t index, GError **error)
{
    Phase *phase = context;
    Attempt *attempt = phase->attempt;
    json_t *step = json_array_get(json_object_get(attempt->intent, "steps"), index);
    g_autoptr(GError) cause = NULL;

    if (phase->overtaken || !g_str_equal(json_get_string(step, "action", ""), phase->action))
        return true;

    g_autofree char *path =
        g_strconcat(attempt->staging.target, json_get_string(step, "key", ""), NULL);
    /* The ETag alone would not tell the old file from a later run's with the same bytes. */
    if (g_str_equal(phase->action, REMOVE))
        return s3_delete_while(s3_of(attempt), path, json_get_string(step, "etag", ""),
                               phase->intent_path, error);

    json_object_set_new(step, "path", json_string(path));
    if (multipart_complete(s3_of(attempt), step, NULL, &cause) &&
        (!began_early(step) || multipart_check_effect(s3_of(attempt), step, &cause))) {
        /* Spares the staging's removal a request to abort it. */
        json_object_set_new(step, "completed", json_true());
        return true;
    }
    return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error) && check_overtaken(phase, error) &&
           (phase->overtaken || fail(error, LADLE_ERROR_DATA,
                                     "the upload of %s is lost, to a bucket's lifecycle rule or to "
                                     "another writer of that key; "
                                     "delete %s/ and replace the table",
                                     path, attempt->control));
}

bool s3_intent_carry_out(Attempt *attempt, GError **error)
{
    size_t count = json_array_size(json_object_get(attempt->intent, "steps"));
    g_autofree char *intent_path = store_join(attempt->directory, INTENT);
    Phase phase = {attempt, intent_path, PUBLISH, false};

    if (!attempt_try(attempt, count, run_step, &phase, error))
        return false;
    phase.action = REMOVE;
    if (!attempt_try(attempt, count, run_step, &phase, error))
        return false;
    phase.action = RECORD;
    return crew_try(count, 1, run_step, &phase, error);
}

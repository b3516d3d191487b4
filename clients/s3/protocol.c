/* Marks, heartbeats and claims as conditional writes, and the removal of a staging. */
#include "clients/s3/publishing.h"

#define STATE "state"
#define PROBE "probe"
#define RECORD_VERSION 1
#define SWAP_TRIES 20

/* A small object of ours as it was read; `value` is NULL if there was none. */
typedef struct {
    char *path, *etag;
    json_t *value;
} Record;

static void record_clear(Record *record)
{
    g_free(record->path);
    g_free(record->etag);
    json_decref(record->value);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Record, record_clear)

static bool record_read(S3 *s3, const char *directory, const char *name, Record *record,
                        GError **error)
{
    record->path = store_join(directory, name);
    return s3_get_json(s3, record->path, &record->value, &record->etag, error) &&
           (json_get_integer(record->value, "version", RECORD_VERSION) == RECORD_VERSION ||
            fail(error, LADLE_ERROR_DATA, "%s was written by a newer Ladle", record->path));
}

static bool record_has(const Record *record, const char *key, const char *value)
{
    return g_str_equal(json_get_string(record->value, key, ""), value);
}

static bool write_state(S3 *s3, const char *path, const char *mark, const char *condition,
                        GError **error)
{
    g_autoptr(json_t) state = json_pack("{s:i, s:s, s:I}", "version", RECORD_VERSION, "mark", mark,
                                        "seen", (json_int_t)(g_get_real_time() / 1000));

    return s3_put_json(s3, path, state, condition, error);
}

static bool fail_as_gone(const char *directory, GError **error)
{
    return fail(error, LADLE_ERROR_NOT_FOUND, "%s has been settled", directory);
}

/* S3 would keep both a file and a directory of one name, and Hadoop then sees only the file. */
static bool check_way(S3 *s3, const char *target, GError **error)
{
    g_autofree char *above = g_strdup(target);

    for (char *slash; (slash = strrchr(above, '/'));) {
        g_autofree char *etag = NULL;

        *slash = '\0';
        if (!s3_etag(s3, above, &etag, error))
            return false;
        if (etag)
            return fail(error, LADLE_ERROR_CONFLICT, "cannot write %s: the file %s is in the way",
                        target, above);
    }
    return true;
}

static bool open_staging(Attempt *attempt, GError **error)
{
    S3 *s3 = s3_of(attempt);
    g_autofree char *state = store_join(attempt->directory, STATE);
    g_autofree char *probe = store_join(attempt->directory, PROBE);

    if (check_way(s3, attempt->staging.target, error))
        return write_state(s3, state, MARK_OPEN, NULL, error) && s3_probe(s3, probe, error);
    attempt->retired = true;
    return false;
}

static bool touch(Store *store, const char *directory, GError **error)
{
    g_auto(Record) state = {0};

    return record_read((S3 *)store, directory, STATE, &state, error) &&
           (!state.value ||
            write_state((S3 *)store, state.path, json_get_string(state.value, "mark", ""),
                        state.etag, error));
}

static bool last_seen(Attempt *attempt, int64_t *milliseconds, GError **error)
{
    g_auto(Record) state = {0};

    if (!record_read(s3_of(attempt), attempt->directory, STATE, &state, error))
        return false;
    *milliseconds = json_get_integer(state.value, "seen", 0);
    return state.value || fail_as_gone(attempt->directory, error);
}

static GPtrArray *survey(Store *store, const char *target, const char *control, GError **error)
{
    S3 *s3 = (S3 *)store;
    g_autoptr(GPtrArray) entries = store_list(store, control, NULL, 0, error);
    g_autoptr(GPtrArray) stagings = file_list_new();

    if (!entries)
        return NULL;
    /* Clearing up depends on what the server honours, which opening a staging finds out. */
    if (!s3->probed && !s3->settings.single_writer) {
        g_autoptr(Staging) own = store_stage(store, target, "setup", NULL, error);

        if (!own)
            return NULL;
    }
    for (guint i = 0; i < entries->len; i++) {
        const FileInfo *entry = entries->pdata[i];
        g_autofree char *directory = store_join(control, entry->name);
        g_auto(Record) state = {0};

        if (!entry->is_directory)
            continue;
        if (!record_read(s3, directory, STATE, &state, error))
            return NULL;
        file_list_add(stagings, entry->name,
                      (FileInfo){.modified = json_get_integer(state.value, "seen", 0)});
    }
    return g_steal_pointer(&stagings);
}

/* A heartbeat may come in between, or our own write whose reply was lost. */
static bool move_mark(Attempt *attempt, const char *mark, GError **error)
{
    for (int tries = 0; tries < SWAP_TRIES; tries++) {
        g_auto(Record) state = {0};
        g_autoptr(GError) cause = NULL;

        if (!record_read(s3_of(attempt), attempt->directory, STATE, &state, error))
            return false;
        if (!record_has(&state, "mark", MARK_OPEN))
            return record_has(&state, "mark", mark) || fail_as_gone(attempt->directory, error);
        if (write_state(s3_of(attempt), state.path, mark, state.etag, &cause))
            return true;
        if (!error_forgive(&cause, LADLE_ERROR_CONFLICT, error))
            return false;
    }
    return fail(error, LADLE_ERROR_FAILED,
                "cannot write in %s: the server refuses the ETags that it gives; check that no "
                "proxy changes them",
                attempt->directory);
}

static bool has_mark(Attempt *attempt, const char *mark, bool *has, GError **error)
{
    g_auto(Record) state = {0};

    if (!record_read(s3_of(attempt), attempt->directory, STATE, &state, error))
        return false;
    *has = record_has(&state, "mark", mark);
    return true;
}

/* The attempt's name also makes the ETag one that no other claim has. */
static bool write_claim(Attempt *attempt, const char *path, const char *role, const char *condition,
                        GError **error)
{
    g_autoptr(json_t) claim =
        json_pack("{s:i, s:s}", "version", RECORD_VERSION, role, attempt->staging.name);

    return s3_put_json(s3_of(attempt), path, claim, condition, error);
}

static bool take_claim(Attempt *attempt, GError **error)
{
    g_autofree char *path = store_join(attempt->control, CLAIM);
    g_autoptr(GError) cause = NULL;
    g_auto(Record) claim = {0};

    if (!attempt->claimed && write_claim(attempt, path, "holder", S3_ABSENT, &cause))
        return true;
    if ((cause && !error_forgive(&cause, LADLE_ERROR_CONFLICT, error)) ||
        !record_read(s3_of(attempt), attempt->control, CLAIM, &claim, error))
        return false;
    if (json_object_get(claim.value, "holder"))
        return record_has(&claim, "holder", attempt->staging.name) ||
               fail(error, LADLE_ERROR_CONFLICT, "%s is taken", path);
    return write_claim(attempt, path, "holder", claim.etag ?: S3_ABSENT, error);
}

static bool find_holder(Store *store, const char *control, char **name, GError **error)
{
    g_auto(Record) claim = {0};

    if (!record_read((S3 *)store, control, CLAIM, &claim, error))
        return false;
    *name = g_strdup(json_get_string(claim.value, "holder", NULL));
    return !*name || (**name && store_path_is_plain(*name)) ||
           fail(error, LADLE_ERROR_DATA, "%s is damaged; delete it", claim.path);
}

/* A late delete that the server does not check could take the next holder's claim. There, the
 * claim stays, and says that it is free. */
static bool release_claim(Attempt *attempt, GError **error)
{
    S3 *s3 = s3_of(attempt);
    g_autoptr(GError) cause = NULL;
    g_auto(Record) claim = {0};

    if (!record_read(s3, attempt->control, CLAIM, &claim, error))
        return false;
    if (!record_has(&claim, "holder", attempt->staging.name))
        return true;
    if (s3->deletes_conditionally || s3->settings.single_writer)
        return s3_delete(s3, claim.path, claim.etag, error);
    return write_claim(attempt, claim.path, "released_by", claim.etag, &cause) ||
           error_forgive(&cause, LADLE_ERROR_CONFLICT, error);
}

typedef struct {
    Attempt *attempt;
    GPtrArray *names;  /* of the staging's objects */
    GHashTable *ended; /* the ids of uploads that are known to be completed */
} Removal;

static bool abort_noted(const Removal *removal, const char *name, GError **error)
{
    S3 *s3 = s3_of(removal->attempt);
    g_auto(Record) note = {0};
    json_t *upload;
    size_t index;

    if (!record_read(s3, removal->attempt->directory, name, &note, error))
        return false;
    json_array_foreach (json_object_get(note.value, "uploads"), index, upload) {
        if (g_hash_table_contains(removal->ended, json_get_string(upload, "id", "")))
            json_object_del(upload, "id");
        if (!multipart_abort(removal->attempt, upload, error))
            return false;
    }
    return true;
}

static bool remove_object(void *context, size_t index, GError **error)
{
    const Removal *removal = context;
    const char *name = removal->names->pdata[index];
    g_autofree char *path = g_strconcat(removal->attempt->directory, "/", name, NULL);

    return (!g_str_has_prefix(name, NOTES "/") || abort_noted(removal, name, error)) &&
           s3_delete(s3_of(removal->attempt), path, NULL, error);
}

/* The intent goes before the claim, so that a late helper finds out before it removes anything of
 * the next generation. The state goes last, so that all else can be found again after a crash. */
static bool retire(Attempt *attempt, GError **error)
{
    S3 *s3 = s3_of(attempt);
    g_autoptr(json_t) objects = s3_walk(s3, attempt->directory, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) ended = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree char *state = store_join(attempt->directory, STATE);
    Removal removal = {attempt, names, ended};
    const char *name;
    json_t *item;
    size_t index;

    json_array_foreach (json_object_get(attempt->intent, "steps"), index, item)
        if (json_get_boolean(item, "completed", false))
            g_hash_table_add(ended, (char *)json_get_string(item, "id", ""));
    json_object_foreach (objects, name, item)
        if (!g_str_equal(name, STATE))
            g_ptr_array_add(names, (char *)name);
    return objects && attempt_try(attempt, names->len, remove_object, &removal, error) &&
           (!attempt->claimed || release_claim(attempt, error)) &&
           (!json_object_get(objects, STATE) || s3_delete(s3, state, NULL, error));
}

const Protocol s3_protocol = {
    .open = open_staging,
    .touch = touch,
    .last_seen = last_seen,
    .survey = survey,
    .mark = move_mark,
    .has_mark = has_mark,
    .claim = take_claim,
    .holder = find_holder,
    .prepare = s3_intent_write,
    .is_sound = s3_step_is_sound,
    .carry_out = s3_intent_carry_out,
    .retire = retire,
};

#include "clients/staging/attempt.h"

#include "clients/staging/owner.h"
#include "core/log.h"

/* Leaves room for the prefix within the 255 bytes of a name. */
#define MAX_PLAIN_NAME 240
#define MAX_INTENT_BYTES ((int64_t)256 << 20)
/* For one attempt. Beside many others, it gets a thread for every so many of its requests. */
#define MAX_THREADS 12
#define JOBS_PER_THREAD 8

typedef struct {
    Attempt *const *attempts;
    AttemptFunction function;
    void *context;
} Sweep;

char *control_directory(const char *target)
{
    g_autofree char *parent = store_parent(target);
    const char *name = target + strlen(parent) + (*parent != '\0');
    g_autofree char *digest = strlen(name) > MAX_PLAIN_NAME
                                  ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1)
                                  : NULL;
    g_autofree char *hidden = g_strconcat(STORE_RESERVED_PREFIX, digest ? digest : name, NULL);

    return store_join(parent, hidden);
}

Attempt *attempt_new(Store *store, const char *target, const char *name)
{
    Attempt *attempt = g_new(Attempt, 1);
    char *control = control_directory(target);

    *attempt = (Attempt){
        .staging = {store, g_strdup(target), g_strdup(name)},
        .protocol = ((StagedStore *)store)->protocol,
        .control = control,
        .directory = store_join(control, name),
        .among = 1,
        .claimed = true,
    };
    return attempt;
}

Attempt *attempt_described(Store *store, const json_t *description)
{
    return attempt_new(store, json_get_string(description, "target", ""),
                       json_get_string(description, "attempt", ""));
}

void attempt_free(Attempt *attempt)
{
    if (!attempt)
        return;
    g_free(attempt->staging.target);
    g_free(attempt->staging.name);
    g_free(attempt->control);
    g_free(attempt->directory);
    json_decref(attempt->intent);
    g_clear_pointer(&attempt->unsynced, g_hash_table_unref);
    g_free(attempt);
}

bool attempt_mark(Attempt *attempt, const char *mark, GError **error)
{
    attempt->shared = true;
    return attempt->protocol->mark(attempt, mark, error);
}

bool attempt_retire(Attempt *attempt, GError **error)
{
    attempt->retired = attempt->protocol->retire(attempt, error);
    return attempt->retired;
}

static bool is_sound(const Protocol *protocol, const json_t *intent)
{
    const json_t *item;
    size_t index;

    json_array_foreach (json_object_get(intent, "members"), index, item)
        if (!staging_description_is_sound(item))
            return false;
    json_array_foreach (json_object_get(intent, "steps"), index, item)
        if (!protocol->is_sound(item))
            return false;
    return json_get_integer(intent, "version", 0) == INTENT_VERSION &&
           staging_description_is_sound(json_object_get(intent, "leader"));
}

bool attempt_read_intent(Attempt *attempt, GError **error)
{
    g_autofree char *path = store_join(attempt->directory, INTENT);
    g_autoptr(GError) cause = NULL;

    if (attempt->intent)
        return true;

    g_autoptr(json_t) intent =
        store_read_json(attempt->staging.store, path, MAX_INTENT_BYTES, &cause);
    if (!intent)
        return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
    if (!is_sound(attempt->protocol, intent))
        return fail(error, LADLE_ERROR_DATA, "%s is damaged, or was written by a newer Ladle",
                    path);
    attempt->intent = g_steal_pointer(&intent);
    return true;
}

bool attempts_sync(Attempt *const *attempts, size_t count, Milestone reached, GError **error)
{
    const Protocol *protocol = attempts[0]->protocol;

    return !protocol->sync || protocol->sync(attempts, count, reached, error);
}

static bool sweep_one(void *context, size_t index, GError **error)
{
    const Sweep *sweep = context;

    return sweep->function(sweep->attempts[index], sweep->context, error);
}

bool attempts_each(Attempt *const *attempts, size_t count, AttemptFunction function, void *context,
                   GError **error)
{
    Sweep sweep = {attempts, function, context};

    for (size_t i = 0; i < count; i++)
        attempts[i]->among = count;
    return count == 0 ||
           crew_try(count, attempts[0]->staging.store->concurrency, sweep_one, &sweep, error);
}

bool attempt_try(const Attempt *attempt, size_t jobs, CrewJob work, void *context, GError **error)
{
    size_t concurrency = attempt->staging.store->concurrency;
    size_t wanted = MAX(concurrency / attempt->among, jobs / JOBS_PER_THREAD);

    return crew_try(jobs, MIN(wanted, MIN(concurrency / 2, MAX_THREADS)), work, context, error);
}

Staging *staged_open(Store *store, const char *target, const char *run_id, const Cancel *cancel,
                     GError **error)
{
    g_autofree char *control = control_directory(target);
    g_autofree char *name = owner_begin(store, control, run_id);
    Attempt *attempt = attempt_new(store, target, name);

    attempt->cancel = cancel;
    attempt->claimed = false;
    if (attempt->protocol->open(attempt, error))
        return &attempt->staging;
    staged_close(&attempt->staging);
    return NULL;
}

Staging *staged_attach(Store *store, const char *target, const char *name)
{
    Attempt *attempt = attempt_new(store, target, name);

    attempt->attached = true;
    return &attempt->staging;
}

void staged_close(Staging *staging)
{
    g_autoptr(Attempt) attempt = (Attempt *)staging;
    g_autoptr(GError) error = NULL;

    if (attempt->attached)
        return;
    if (!attempt->retired && !(attempt->shared ? attempt_settle(attempt, true, &error)
                                               : attempt_retire(attempt, &error)))
        log_event(LOG_WARNING, "%s is left for the next run on %s to clear up: %s",
                  attempt->directory, staging->target, error->message);
    owner_end(staging->store, attempt->control, attempt->staging.name);
}

char *staged_path(Staging *staging, const char *staged)
{
    return g_strjoin("/", ((Attempt *)staging)->directory, UPLOADS, staged, NULL);
}

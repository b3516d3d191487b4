/* Carries out an intent. Each step does nothing if it has been done, or if the staging is gone. */
#include "clients/filesystem/intent.h"

/* How often to look for a directory that other helpers keep taking. */
#define SWAP_TRIES 10

typedef struct {
    Attempt *attempt;
    Filesystem *fs;
    const char *from, *to;
    const char *old; /* where what is at `to` goes; being taken, it stops a second go */
    uint64_t id;
    const char *witness; /* exists for as long as the step may be still to do */
} Step;

/* Tells in `found` whether `from` was still there. */
static bool move(const Step *step, const char *from, bool overwrite, bool *found, GError **error)
{
    Filesystem *fs = step->fs;
    g_autofree char *parent = store_parent(step->to);

    for (int tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;

        *found = true;
        if (fs->driver->rename(fs, from, step->to, overwrite, &cause))
            return true;
        if (!filesystem_probe(fs, from, NULL, found, error))
            return false;
        if (!*found)
            return true;
        if (tries > 1 || !error_is(cause, LADLE_ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return false;
        }
        if (!fs->driver->make_directory(fs, parent, error))
            return false;
    }
}

static bool set_aside(const Step *step, GError **error)
{
    Filesystem *fs = step->fs;
    g_autoptr(GError) cause = NULL;
    bool staged;

    if (fs->driver->set_aside
            ? fs->driver->set_aside(fs, step->to, step->old, step->witness, &cause)
            : fs->driver->rename(fs, step->to, step->old, false, &cause))
        return true;
    if (!error_is(cause, LADLE_ERROR_NOT_FOUND))
        return error_forgive(&cause, LADLE_ERROR_CONFLICT, error);
    /* If someone deleted it, its place is taken all the same, or its successor could land there. */
    g_clear_error(&cause);
    return filesystem_probe(fs, step->attempt->directory, NULL, &staged, error) &&
           (!staged || fs->driver->make_directory(fs, step->old, &cause) ||
            error_forgive(&cause, LADLE_ERROR_CONFLICT, error));
}

/* Where in the staging another helper has put the new directory; NULL if nowhere. */
static bool find_taken(const Step *step, char **path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) entries =
        store_list(&step->fs->store, step->attempt->directory, NULL, 0, &cause);

    *path = NULL;
    if (!entries)
        return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
    for (guint i = 0; i < entries->len && !*path; i++) {
        const FileInfo *entry = entries->pdata[i];
        if (entry->id == step->id)
            *path = store_join(step->attempt->directory, entry->name);
    }
    return true;
}

static bool holds_successor(const Step *step, const char *path, bool *holds, GError **error)
{
    FileInfo info;

    if (!filesystem_probe(step->fs, path, &info, holds, error))
        return false;
    *holds = *holds && info.id == step->id;
    return true;
}

/* A second exchange would undo the first. So a helper first moves the directory to a name of its
 * own, which takes it from any other helper, and then looks whether it still is the new one. */
static bool try_exchange(const Step *step, const char *from, bool *done, GError **error)
{
    Filesystem *fs = step->fs;
    g_autofree char *name = g_uuid_string_random();
    g_autofree char *own = store_join(step->attempt->directory, name);
    g_autoptr(GError) cause = NULL;
    bool held;

    if (!fs->driver->rename(fs, from, own, false, &cause))
        return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
    if (!holds_successor(step, own, &held, error))
        return false;
    if (!held || (*done = fs->driver->exchange(fs, own, step->to, &cause)))
        return true;
    if (error_is(cause, LADLE_ERROR_INVALID))
        return set_aside(step, error) && move(step, own, false, done, error);
    return error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error) &&
           move(step, own, false, done, error);
}

static bool swap(const Step *step, GError **error)
{
    bool done = false;

    if (!step->fs->driver->exchange)
        return set_aside(step, error) && move(step, step->from, false, &done, error);
    if (!try_exchange(step, step->from, &done, error))
        return false;
    for (int tries = 1; !done; tries++) {
        g_autofree char *taken = NULL;

        if (!holds_successor(step, step->to, &done, error) ||
            (!done && !find_taken(step, &taken, error)))
            return false;
        /* Nowhere to be found: it was published, and has since been replaced or deleted. */
        if (!taken && tries >= SWAP_TRIES)
            break;
        if (taken && !try_exchange(step, taken, &done, error))
            return false;
    }
    return true;
}

static bool replace_file(const Step *step, GError **error)
{
    g_autoptr(GError) cause = NULL;
    bool found;

    return move(step, step->from, true, &found, &cause) ||
           (error_forgive(&cause, LADLE_ERROR_INVALID, error) && set_aside(step, error) &&
            move(step, step->from, false, &found, error));
}

/* Steps of an intent that do not depend on each other. */
typedef struct {
    Attempt *attempt;
    const json_t *steps;
    size_t first;
} Stretch;

static bool run_step(void *context, size_t offset, GError **error)
{
    const Stretch *stretch = context;
    Attempt *attempt = stretch->attempt;
    const json_t *item = json_array_get(stretch->steps, stretch->first + offset);
    g_autofree char *from = store_join(attempt->directory, json_get_string(item, "from", ""));
    g_autofree char *to = store_join(attempt->staging.target, json_get_string(item, "to", ""));
    g_autofree char *old =
        g_strdup_printf("%s/old-%zu", attempt->directory, stretch->first + offset);
    g_autofree char *intent = store_join(attempt->directory, INTENT);
    const char *action = json_get_string(item, "action", "");
    Step step = {attempt,
                 filesystem_of(attempt),
                 from,
                 to,
                 old,
                 (uint64_t)json_get_integer(item, "id", 0),
                 g_str_equal(action, "drop") ? intent : from};
    bool found;

    if (g_str_equal(action, "swap"))
        return swap(&step, error);
    if (g_str_equal(action, "drop"))
        return set_aside(&step, error);
    if (g_str_equal(action, "overwrite"))
        return replace_file(&step, error);
    return move(&step, from, false, &found, error);
}

/* New files come before old ones go, and the records last, one by one. */
static bool go_together(const json_t *step, const json_t *next)
{
    const char *action = json_get_string(step, "action", "");

    return !g_str_equal(action, "overwrite") &&
           g_str_equal(action, json_get_string(next, "action", "overwrite"));
}

bool intent_carry_out(Attempt *attempt, GError **error)
{
    Stretch stretch = {attempt, json_object_get(attempt->intent, "steps"), 0};

    for (size_t end = 1; end <= json_array_size(stretch.steps); end++) {
        if (go_together(json_array_get(stretch.steps, end - 1), json_array_get(stretch.steps, end)))
            continue;
        if (!attempt_try(attempt, end - stretch.first, run_step, &stretch, error))
            return false;
        stretch.first = end;
    }
    return true;
}

void intent_changed_directories(const Attempt *attempt, GHashTable *set)
{
    const json_t *item;
    size_t index;

    json_array_foreach (json_object_get(attempt->intent, "steps"), index, item) {
        g_autofree char *to = store_join(attempt->staging.target, json_get_string(item, "to", ""));
        g_autofree char *parent = store_parent(to);

        sync_set_add(set, parent, "");
    }
}

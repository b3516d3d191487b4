/* Writing an intent. steps.c carries it out. */
#include "clients/filesystem/intent.h"

#include "wire/http_retry.h"

/* A try may wait out safe mode or a failover before it fails, so the first few are not timed. */
#define UNTIMED_TRIES 3
#define RECORD_PATIENCE_MS 2000

/* What is to get another name in the staging: an upload, or a text that is yet to be one. */
typedef struct {
    const char *staged, *text;
    char *name;
} Move;

/* Planned without a request. Then each list in turn is worked off, several items at once. */
typedef struct {
    Attempt *attempt;
    bool fresh;
    /* From each cleared path to the directory of the staging that takes its place, or NULL. */
    GHashTable *successors;
    GHashTable *known; /* the directories of the staging that exist or are on a list */
    json_t *steps;
    GPtrArray *succeeding;  /* the steps that put a successor in place */
    GPtrArray *directories; /* to be made within those */
    GArray *moves;
} Arrangement;

/* Uploads a small file, and gives its staged name. */
static char *stage_text(Attempt *attempt, const char *text, GError **error)
{
    HttpRetry retry = {0};
    GError *cause = NULL;
    int tries = 0;

    do {
        g_autoptr(Upload) upload = staging_upload(&attempt->staging, attempt->cancel, &cause);
        Sink *sink = upload ? upload_sink(upload) : NULL;
        g_autoptr(json_t) file = sink && sink->write(sink, text, strlen(text), &cause)
                                     ? upload_finish(upload, &cause)
                                     : NULL;

        if (file)
            return g_strdup(json_get_string(file, "staged", NULL));
        if (++tries <= UNTIMED_TRIES)
            retry = (HttpRetry){.patience_ms = RECORD_PATIENCE_MS};
    } while (http_retry(&retry, &cause, attempt->cancel));
    g_propagate_error(error, cause);
    return NULL;
}

static bool make_directory(const Attempt *attempt, const char *name, GError **error)
{
    g_autofree char *path = store_join(attempt->directory, name);

    return filesystem_of(attempt)->driver->make_directory(filesystem_of(attempt), path, error);
}

/* Turns the step into a swap if there is a directory to give way. */
static bool make_successor(void *context, size_t index, GError **error)
{
    const Arrangement *arrangement = context;
    const Attempt *attempt = arrangement->attempt;
    Filesystem *fs = filesystem_of(attempt);
    json_t *step = arrangement->succeeding->pdata[index];
    const char *name = json_get_string(step, "from", "");
    g_autofree char *path = store_join(attempt->directory, name);
    g_autofree char *old = store_join(attempt->staging.target, json_get_string(step, "to", ""));
    FileInfo info = {0};
    bool exists = false;

    if (!make_directory(attempt, name, error) ||
        (!arrangement->fresh && !filesystem_probe(fs, old, NULL, &exists, error)))
        return false;
    if (!exists)
        return true;
    if (!fs->driver->imitate(fs, path, old, error) ||
        (fs->driver->exchange && !store_stat(&fs->store, path, &info, error)))
        return false;
    json_object_update_new(step,
                           json_pack("{s:s, s:I}", "action", "swap", "id", (json_int_t)info.id));
    return true;
}

static bool make_listed_directory(void *context, size_t index, GError **error)
{
    const Arrangement *arrangement = context;

    return make_directory(arrangement->attempt, arrangement->directories->pdata[index], error);
}

/* Moving an upload also proves that it is still there. */
static bool make_move(void *context, size_t index, GError **error)
{
    const Arrangement *arrangement = context;
    Attempt *attempt = arrangement->attempt;
    const Move *move = &g_array_index(arrangement->moves, Move, index);
    g_autofree char *staged =
        move->text ? stage_text(attempt, move->text, error) : g_strdup(move->staged);

    if (!staged)
        return false;

    g_autofree char *from = staged_path(&attempt->staging, staged);
    g_autofree char *to = store_join(attempt->directory, move->name);
    return filesystem_of(attempt)->driver->rename(filesystem_of(attempt), from, to, false, error);
}

static json_t *add_step(Arrangement *arrangement, const char *action, const char *from,
                        const char *to)
{
    json_t *step =
        json_pack("{s:s, s:s, s:s, s:i}", "action", action, "from", from, "to", to, "id", 0);

    json_array_append_new(arrangement->steps, step);
    return step;
}

/* Takes the move's name. */
static void add_move(Arrangement *arrangement, Move move)
{
    char *parent = store_parent(move.name);

    sync_set_add(arrangement->attempt->unsynced, arrangement->attempt->directory, move.name);
    g_array_append_val(arrangement->moves, move);
    if (g_hash_table_add(arrangement->known, parent))
        g_ptr_array_add(arrangement->directories, g_strdup(parent));
}

/* The cleared path that `name` lies below, or NULL. */
static char *cleared_above(GHashTable *cleared, const char *name)
{
    char *above = store_parent(name);

    while (!g_hash_table_contains(cleared, above)) {
        g_autofree char *below = above;
        if (!*below)
            return NULL;
        above = store_parent(below);
    }
    return above;
}

/* The directory that takes the place of a cleared one. */
static const char *successor_of(Arrangement *arrangement, const char *cleared)
{
    char *name = g_hash_table_lookup(arrangement->successors, cleared);

    if (name)
        return name;
    /* Within the uploads' directory, it inherits what it would in the target. */
    name = g_strdup_printf("%snew-%zu", *cleared ? UPLOADS "/" : "",
                           json_array_size(arrangement->steps));
    g_hash_table_insert(arrangement->successors, g_strdup(cleared), name);
    g_hash_table_add(arrangement->known, g_strdup(name));
    g_ptr_array_add(arrangement->succeeding, add_step(arrangement, "move", name, cleared));
    return name;
}

/* `name` is in the target. */
static void place(Arrangement *arrangement, Move move, const char *name, const char *action)
{
    g_autofree char *cleared = cleared_above(arrangement->successors, name);

    if (cleared) {
        move.name = store_join(successor_of(arrangement, cleared),
                               name + strlen(cleared) + (*cleared != '\0'));
    } else {
        move.name = g_strdup_printf(UPLOADS "/ready-%u", arrangement->moves->len);
        add_step(arrangement, action, move.name, name);
    }
    add_move(arrangement, move);
}

static void arrange(Arrangement *arrangement, const json_t *change)
{
    const json_t *clear = arrangement->fresh ? NULL : json_object_get(change, "clear");
    const char *name;
    json_t *item;
    size_t index;

    if (arrangement->fresh)
        g_hash_table_insert(arrangement->successors, g_strdup(""), NULL);
    json_array_foreach (clear, index, item)
        g_hash_table_insert(arrangement->successors, g_strdup(json_string_value(item)), NULL);
    json_array_foreach (json_object_get(change, "files"), index, item)
        place(arrangement, (Move){.staged = json_get_string(item, "staged", NULL)},
              json_get_string(item, "name", NULL), json_get_string(item, "action", "move"));
    /* What is cleared gives way just before the records that say so, unless they go in it. */
    json_array_foreach (clear, index, item)
        if ((*json_string_value(item) || !json_object_get(change, "records")) &&
            !g_hash_table_lookup(arrangement->successors, json_string_value(item)))
            add_step(arrangement, "drop", "", json_string_value(item));
    json_object_foreach (json_object_get(change, "records"), name, item)
        place(arrangement, (Move){.text = json_string_value(item)}, name, "overwrite");
}

static void move_clear(void *move)
{
    g_free(((Move *)move)->name);
}

bool intent_write(Attempt *attempt, const json_t *change, GError **error)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) successors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) succeeding = g_ptr_array_new();
    g_autoptr(GPtrArray) directories = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(Move));
    Arrangement arrangement = {attempt,
                               json_get_boolean(change, "fresh", false),
                               successors,
                               known,
                               json_object_get(attempt->intent, "steps"),
                               succeeding,
                               directories,
                               moves};

    g_array_set_clear_func(moves, move_clear);
    g_hash_table_add(known, g_strdup(""));
    g_hash_table_add(known, g_strdup(UPLOADS));
    attempt->unsynced = sync_set_new();
    arrange(&arrangement, change);
    if (!attempt_try(attempt, succeeding->len, make_successor, &arrangement, error) ||
        !attempt_try(attempt, directories->len, make_listed_directory, &arrangement, error))
        return false;

    /* Nobody acts on the intent until the mark has moved, so it need not come last. */
    g_autofree char *text = json_dumps(attempt->intent, JSON_COMPACT);
    add_move(&arrangement, (Move){.text = text, .name = g_strdup(INTENT)});
    return attempt_try(attempt, moves->len, make_move, &arrangement, error);
}

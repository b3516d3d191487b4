#include "clients/staging/owner.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "core/threads.h"

#define HEARTBEAT_MS (60 * 1000)
#define SILENCE_MS (15 * 60 * 1000)

/* An attempt's name is these, joined by "_". */
enum {
    PART_MACHINE,
    PART_PROCESS,
    PART_RANDOM,
    PART_RUN,
    PART_COUNT
};

typedef struct Heartbeat {
    StagedStore *store;
    GHashTable *paths;
    pthread_cond_t wake;
    pthread_t thread;
    bool started, stopping;
} Heartbeat;

/* Guards these, and every Heartbeat. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *own_attempts;
static char *machine; /* the same for processes that share process ids */

static void learn_machine(void)
{
    if (machine)
        return;

    g_autofree char *boot = NULL;
    g_autofree char *space = g_file_read_link("/proc/self/ns/pid", NULL);
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &boot, NULL, NULL);
    g_autofree char *identity =
        boot && space ? g_strconcat(boot, space, NULL) : g_uuid_string_random();

    machine = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    machine[12] = '\0';
    own_attempts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Waits for the next beat, and gives the paths to touch; NULL once stopped. */
static GStrv await_beat(Heartbeat *heartbeat)
{
    LOCK(&mutex);

    if (!heartbeat->stopping)
        condition_wait(&heartbeat->wake, &mutex, HEARTBEAT_MS);
    if (heartbeat->stopping)
        return NULL;

    g_autofree void **paths = g_hash_table_get_keys_as_array(heartbeat->paths, NULL);
    return g_strdupv((char **)paths);
}

typedef struct {
    StagedStore *store;
    GStrv paths;
} Beat;

/* Only a store that is away ends the beat. */
static bool touch_one(void *context, size_t index, GError **error)
{
    const Beat *beat = context;
    g_autoptr(GError) cause = NULL;

    beat->store->protocol->touch(&beat->store->store, beat->paths[index], &cause);
    if (!error_is(cause, LADLE_ERROR_UNAVAILABLE))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

static void *keep_beating(void *argument)
{
    Heartbeat *heartbeat = argument;
    Beat beat = {heartbeat->store, NULL};

    for (; (beat.paths = await_beat(heartbeat)); g_strfreev(beat.paths))
        crew_try(g_strv_length(beat.paths), beat.store->store.concurrency, touch_one, &beat, NULL);
    return NULL;
}

void staged_store_init(StagedStore *store, const Protocol *protocol, size_t concurrency)
{
    store->protocol = protocol;
    store->store.concurrency = concurrency;
    store->heartbeat = g_new(Heartbeat, 1);
    *store->heartbeat = (Heartbeat){
        .store = store,
        .paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .wake = PTHREAD_COND_INITIALIZER,
    };
}

void staged_store_clear(StagedStore *store)
{
    Heartbeat *heartbeat = store->heartbeat;

    pthread_mutex_lock(&mutex);
    heartbeat->stopping = true;
    pthread_cond_signal(&heartbeat->wake);
    pthread_mutex_unlock(&mutex);
    if (heartbeat->started)
        pthread_join(heartbeat->thread, NULL);
    g_hash_table_unref(heartbeat->paths);
    g_free(heartbeat);
}

char *owner_begin(Store *store, const char *control, const char *run_id)
{
    Heartbeat *heartbeat = ((StagedStore *)store)->heartbeat;
    LOCK(&mutex);

    learn_machine();
    char *attempt = g_strdup_printf("%s_%d_%08x%08x_%s", machine, (int)getpid(), g_random_int(),
                                    g_random_int(), run_id);
    g_hash_table_add(own_attempts, g_strdup(attempt));
    g_hash_table_add(heartbeat->paths, store_join(control, attempt));
    if (!heartbeat->started)
        heartbeat->thread = thread_start(keep_beating, heartbeat);
    heartbeat->started = true;
    return attempt;
}

void owner_end(Store *store, const char *control, const char *attempt)
{
    g_autofree char *path = store_join(control, attempt);
    LOCK(&mutex);

    g_hash_table_remove(own_attempts, attempt);
    g_hash_table_remove(((StagedStore *)store)->heartbeat->paths, path);
}

bool owner_is_gone(const FileInfo *staging, const char *dead_run)
{
    g_auto(GStrv) parts = g_strsplit(staging->name, "_", PART_COUNT);
    bool silent = g_get_real_time() / 1000 - staging->modified > SILENCE_MS;
    gint64 process;
    LOCK(&mutex);

    learn_machine();
    if (g_hash_table_contains(own_attempts, staging->name))
        return false;
    if (silent || g_strv_length(parts) != PART_COUNT)
        return silent;
    if (g_strcmp0(parts[PART_RUN], dead_run) == 0)
        return true;
    return g_str_equal(parts[PART_MACHINE], machine) &&
           g_ascii_string_to_signed(parts[PART_PROCESS], 10, 1, INT_MAX, &process, NULL) &&
           (process == getpid() || (kill((pid_t)process, 0) != 0 && errno == ESRCH));
}

#include "core/database.h"

#include "core/threads.h"

#define DEFAULT_MAX_CONNECTIONS 16
#define DEFAULT_YIELD_SECONDS 5
#define SLOT_WAIT (10 * G_TIME_SPAN_SECOND)

typedef struct ConnectionSlots {
    pthread_mutex_t mutex;
    pthread_cond_t freed;
    int free;
} ConnectionSlots;

Database *database_new(const DatabaseDriver *driver, const ConnectionSettings *settings,
                       GError **error)
{
    if (settings->max_connections < 0 || settings->max_connections == 1)
        return fail_null(error, LADLE_ERROR_INVALID,
                         "max_connections must be at least 2: one holds the snapshot, one reads");
    if (!security_settings_check(&settings->security, error) ||
        !driver->check_settings(settings, error))
        return NULL;

    Database *database = g_new(Database, 1);
    database->driver = driver;
    database->settings = (ConnectionSettings){
        .name = g_strdup(settings->name),
        .url = g_strdup(settings->url),
        .user = g_strdup(settings->user),
        .password = g_strdup(settings->password),
        .password_file = g_strdup(settings->password_file),
        .writable = settings->writable,
        .max_connections = settings->max_connections ?: DEFAULT_MAX_CONNECTIONS,
        .yield_seconds = settings->yield_seconds ?: DEFAULT_YIELD_SECONDS,
        .security = security_settings_copy(&settings->security),
    };
    database->slots = g_new(ConnectionSlots, 1);
    *database->slots = (ConnectionSlots){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                         database->settings.max_connections};
    return database;
}

void database_free(Database *database)
{
    if (!database)
        return;
    g_free(database->settings.name);
    g_free(database->settings.url);
    g_free(database->settings.user);
    g_free(database->settings.password);
    g_free(database->settings.password_file);
    security_settings_clear(&database->settings.security);
    g_free(database->slots);
    g_free(database);
}

bool database_password(const Database *database, char **password, GError **error)
{
    const ConnectionSettings *settings = &database->settings;

    return security_password(settings->password, settings->password_file, password, error) ||
           fail_within(error, "connection %s: ", settings->name);
}

static bool take_slots(Database *database, int count, const Cancel *cancel, GError **error)
{
    ConnectionSlots *slots = database->slots;
    gint64 deadline = g_get_monotonic_time() + SLOT_WAIT;
    LOCK(&slots->mutex);

    while (slots->free < count) {
        if (!cancel_check(cancel, error))
            return false;
        if (!cancel && g_get_monotonic_time() > deadline)
            return fail(error, LADLE_ERROR_UNAVAILABLE,
                        "all %d connections to %s are in use; try again, or raise max_connections",
                        database->settings.max_connections, database->settings.name);
        condition_wait(&slots->freed, &slots->mutex, CANCEL_POLL_MS);
    }
    slots->free -= count;
    return true;
}

static void return_slots(Database *database, int count)
{
    LOCK(&database->slots->mutex);

    database->slots->free += count;
    pthread_cond_broadcast(&database->slots->freed);
}

/* They may be meant, so they are kept; but nobody sees them in a file. */
static void point_out_blanks(const Database *database, GError **error)
{
    g_autofree char *password = NULL;

    if (error && error_is(*error, LADLE_ERROR_DENIED) &&
        database_password(database, &password, NULL) &&
        g_regex_match_simple("^[ \t]|[ \t]$", password ?: "", G_REGEX_RAW, 0))
        g_prefix_error(error, "the password starts or ends with a blank: ");
}

Session *session_open(Database *database, const char *name, int slots, const Cancel *cancel,
                      GError **error)
{
    if (!take_slots(database, slots, cancel, error))
        return NULL;

    Session *session = database->driver->connect(database, name, cancel, error);
    if (!session) {
        return_slots(database, slots);
        point_out_blanks(database, error);
        return NULL;
    }
    session->slots = slots;
    return session;
}

void session_close(Session *session)
{
    if (!session)
        return;

    Database *database = session->database;
    int slots = session->slots;
    database->driver->disconnect(session);
    return_slots(database, slots);
}

bool session_try_slot(Session *session)
{
    ConnectionSlots *slots = session->database->slots;
    /* One stays free for catalog requests and health checks, unless there are very few. */
    int kept = session->database->settings.max_connections > 4;
    LOCK(&slots->mutex);

    if (slots->free <= kept)
        return false;
    slots->free--;
    session->slots++;
    return true;
}

bool database_is_busy(Database *database)
{
    LOCK(&database->slots->mutex);

    return database->slots->free == 0;
}

/* The tables of a run that share one reading of the log, and what the server keeps for them. */
#include "core/log.h"
#include "core/threads.h"
#include "engine/import/request.h"
#include "engine/sync/log_feed.h"

#define NAME_DIGITS 20

struct Capture {
    LogCapture log;
    char *name;
    GPtrArray *feeds;
    GPtrArray *tables; /* of their LogTable */
    size_t size;       /* the most tables that are known to share it */
    size_t members;    /* the feeds that have not left */
    bool finished;     /* one of those that left may have been published */
    Temporary file;
    pthread_mutex_t mutex; /* held while the log is read, or the capture kept */
    bool read, kept, confirmed;
};

static const char *saved_name(const LogFeed *feed)
{
    return json_get_string(feed->saved, "capture", NULL);
}

static const char *publication_of(const LogFeed *feed)
{
    return json_get_string(feed->context->options, "publication", "");
}

/* The same for the same request, so that a first run that died leaves nothing behind the next. */
static char *name_after_targets(LogFeed *const *feeds, size_t count, const char *publication)
{
    const Store *store = feeds[0]->context->store;
    g_autoptr(GString) text = g_string_new(store->settings.url);

    g_string_append_printf(text, "\n%s\n%s", publication,
                           g_str_equal(store->kind, "local") ? g_get_host_name() : "");
    for (size_t i = 0; i < count; i++) {
        const ImportTable *table = feeds[i]->context->table;
        g_autofree char *source = json_dumps(table->source, JSON_SORT_KEYS);

        g_string_append_printf(text, "\n%s\n%s", table->target, source);
    }

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return g_strdup_printf("ladle_%.*s", NAME_DIGITS, digest);
}

/* A table that is new joins the capture of the others. */
static char *choose_name(LogFeed *const *feeds, size_t count, const LogFeed *feed)
{
    if (saved_name(feed))
        return g_strdup(saved_name(feed));
    for (size_t i = 0; i < count; i++)
        if (saved_name(feeds[i]) && g_str_equal(publication_of(feeds[i]), publication_of(feed)))
            return g_strdup(saved_name(feeds[i]));
    return name_after_targets(feeds, count, publication_of(feed));
}

static Capture *capture_new(const char *name, const LogFeed *first)
{
    Capture *capture = g_new(Capture, 1);

    *capture = (Capture){.name = g_strdup(name),
                         .feeds = g_ptr_array_new(),
                         .tables = g_ptr_array_new(),
                         .file = TEMPORARY_EMPTY,
                         .mutex = PTHREAD_MUTEX_INITIALIZER};
    capture->log = (LogCapture){.name = capture->name, .options = first->context->options};
    return capture;
}

/* Takes `cause`. */
static void fail_all(Capture *capture, GError *cause)
{
    for (size_t i = 0; i < capture->log.count; i++)
        if (!capture->log.tables[i]->error)
            capture->log.tables[i]->error = g_error_copy(cause);
    g_error_free(cause);
}

static void prepare(Capture *capture, bool dry_run, bool all_opened)
{
    const LogFeed *first = capture->feeds->pdata[0];
    LogCapture *log = &capture->log;
    bool resumes = false, replaces = true;
    GError *cause = NULL;

    for (guint i = 0; i < capture->feeds->len; i++) {
        const LogFeed *feed = capture->feeds->pdata[i];

        resumes |= feed->table.position != NULL;
        replaces &= import_request_mode(feed->context->table->request) == MODE_REPLACE;
        capture->size = MAX(capture->size, (size_t)json_get_integer(feed->saved, "tables", 0));
    }
    log->tables = (LogTable *const *)capture->tables->pdata;
    log->count = capture->members = capture->tables->len;
    log->dry_run = dry_run;
    /* Reloading some of the tables must not cost the others their positions. */
    log->afresh = all_opened && replaces && log->count >= capture->size;
    log->complete = all_opened && (resumes || log->afresh);
    capture->size = log->complete ? log->count : MAX(capture->size, log->count);
    if (!first->ops->prepare(first->context->session, log, &cause))
        fail_all(capture, cause);
}

void captures_join(ChangeFeed *const *bases, size_t count, bool dry_run, bool all_opened)
{
    LogFeed *const *feeds = (LogFeed *const *)bases;
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) captures = g_ptr_array_new();
    g_autofree char *name = NULL;

    for (size_t i = 0; i < count; i++) {
        LogFeed *feed = feeds[i];

        if (i == 0 || saved_name(feed) || saved_name(feeds[i - 1]) ||
            !g_str_equal(publication_of(feed), publication_of(feeds[i - 1]))) {
            g_free(name);
            name = choose_name(feeds, count, feed);
        }
        if (!(feed->capture = g_hash_table_lookup(named, name))) {
            g_ptr_array_add(captures, feed->capture = capture_new(name, feed));
            g_hash_table_insert(named, feed->capture->name, feed->capture);
        }
        g_ptr_array_add(feed->capture->feeds, feed);
        g_ptr_array_add(feed->capture->tables, &feed->table);
    }
    for (guint i = 0; i < captures->len; i++)
        prepare(captures->pdata[i], dry_run, all_opened);
    for (size_t i = 0; i < count; i++)
        if (!feeds[i]->table.error || feeds[i]->saved)
            feeds[i]->feed.capture = feeds[i]->capture->name;
}

static Session *open_session(const LogFeed *feed, GError **error)
{
    return session_open(feed->context->database,
                        json_get_string(feed->context->table->request, "database", NULL), 1, NULL,
                        error);
}

/* What a first run made and cannot have published a position for would only hold the log back. */
static void undo(const Capture *capture, const LogFeed *feed)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Session) session = open_session(feed, &error);

    if (!session || !feed->ops->drop(session, capture->name, &error))
        log_event(LOG_WARNING, "the capture %s of a failed run is left on the server: %s",
                  capture->name, error->message);
}

void capture_leave(LogFeed *feed)
{
    Capture *capture = feed->capture;

    if (!capture)
        return;
    capture->finished |= feed->finished;
    if (--capture->members > 0)
        return;
    g_clear_pointer(&capture->log.holder, feed->context->database->driver->disconnect);
    if (capture->log.created && !capture->finished)
        undo(capture, feed);
    temporary_close(&capture->file);
    g_ptr_array_unref(capture->feeds);
    g_ptr_array_unref(capture->tables);
    g_free(capture->name);
    g_free(capture);
}

size_t capture_size(const Capture *capture)
{
    return capture->size;
}

static void read_log(Capture *capture, const LogFeed *caller)
{
    const SyncContext *context = caller->context;
    GError *cause = NULL;

    for (guint i = 0; i < capture->feeds->len; i++) {
        LogFeed *feed = capture->feeds->pdata[i];

        if (feed->context->planned)
            log_intake_begin(feed, &capture->file);
        else if (!feed->table.error)
            g_set_error(&feed->table.error, LADLE_ERROR, LADLE_ERROR_CANCELLED, "it has failed");
    }
    if (!caller->ops->read(context->session, context->snapshot, &capture->log, context->cancel,
                           &cause))
        fail_all(capture, cause);
}

bool capture_check(const LogFeed *feed, GError **error)
{
    const GError *cause = feed->table.error;

    return !cause ||
           fail(error, cause->code, "%s%s", cause->message,
                error_is(cause, LADLE_ERROR_NOT_FOUND) && feed->table.position
                    ? ", so the log no longer has all changes since the last run; " RELOAD_ADVICE
                    : "");
}

bool capture_read(LogFeed *feed, GError **error)
{
    Capture *capture = feed->capture;
    const LogTable *table = &feed->table;
    /* Finding the latest changes writes to the shared file too. */
    LOCK(&capture->mutex);

    if (!capture->read && !capture->log.dry_run && !table->error) {
        capture->read = true;
        read_log(capture, feed);
    }
    if (!capture_check(feed, error))
        return false;
    return table->reload || feed->backlog.count == 0 || !(table->merges || feed->has_missing) ||
           backlog_find_latest(&feed->backlog, feed->context->cancel, error);
}

bool capture_keep(LogFeed *feed, GError **error)
{
    Capture *capture = feed->capture;
    GError *cause = NULL;
    LOCK(&capture->mutex);

    if (capture->log.holder && !(capture->kept = feed->ops->keep(&capture->log, &cause)))
        fail_all(capture, cause);
    g_clear_pointer(&capture->log.holder, feed->context->database->driver->disconnect);
    return capture_check(feed, error);
}

bool capture_confirm(LogFeed *feed, GError **error)
{
    Capture *capture = feed->capture;
    g_autoptr(json_t) positions = json_array();

    if (capture->confirmed || !feed->ops->confirm)
        return true;
    capture->confirmed = true;
    if (capture->kept)
        run_warn(feed->context->run,
                 "from now on the server keeps its log for the capture %s, which fills its disk "
                 "unless this import is repeated; to stop, delete its job or run `ladle captures "
                 "--drop %s`",
                 capture->name, capture->name);
    if (!capture->log.complete || capture->kept)
        return true;
    for (guint i = 0; i < capture->feeds->len; i++) {
        const LogFeed *member = capture->feeds->pdata[i];

        /* A table that failed still needs the log from where it was, unless that is gone. */
        if (!member->context->table->error)
            json_array_append(positions, member->table.next);
        else if (!error_is(member->table.error, LADLE_ERROR_NOT_FOUND))
            json_array_append(positions, json_object_get(member->saved, "log"));
    }

    g_autoptr(Session) session = open_session(feed, error);
    return (session && feed->ops->confirm(session, capture->name, positions, error)) ||
           fail_within(error, "the server keeps its log until the next run: ");
}

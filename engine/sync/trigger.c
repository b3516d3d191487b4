/* A run reads the rows whose keys are in the shadow, and deletes exactly the entries that it saw
 * once they are published. That starts a new round of the shadow. A position is
 * {"round","previous","version"}: the shadow is in the one, or in the other if the entries were not
 * deleted. Any other round means that entries went elsewhere, and then all rows are read. */
#include "engine/sync/trigger.h"

#include "core/database_changes.h"
#include "engine/sync/deletions.h"

/* Below this, one range serves all changes. */
#define ENTRIES_PER_RANGE 250000

enum {
    SUMMARY_ROUND,
    SUMMARY_TRUNCATED,
    SUMMARY_FIRST,
    SUMMARY_LAST
};

typedef struct {
    ChangeFeed feed;
    const SyncContext *context;
    Shadow shadow;
    Selection summary, changed, deleted;

    /* From `split` on. */
    char *round, *next_round;
    GArray *runs; /* of EntryRun */
} TriggerFeed;

static BatchReader *read_range(ChangeFeed *base, const json_t *range, const Cancel *cancel,
                               GError **error)
{
    TriggerFeed *feed = (TriggerFeed *)base;
    const SyncContext *context = feed->context;
    const json_t *deleted = json_object_get(range, "deleted");
    const Selection *selection = deleted       ? &feed->deleted
                                 : base->whole ? context->selection
                                               : &feed->changed;
    BatchReader *reader = context->scan->read(
        context->snapshot, selection, deleted ?: json_object_get(range, "rows"), cancel, error);

    return reader && deleted ? deletions_new(context, reader) : reader;
}

static bool add_ranges(TriggerFeed *feed, json_t *ranges, const Selection *selection,
                       const char *kind, size_t count, GError **error)
{
    const SyncContext *context = feed->context;
    g_autoptr(json_t) parts =
        context->scan->split(context->snapshot, selection, count, context->cancel, error);

    for (size_t i = 0; i < json_array_size(parts); i++)
        json_array_append_new(ranges, json_pack("{s:O}", kind, json_array_get(parts, i)));
    return parts != NULL;
}

static bool take_summary(void *taker, const Batch *batch, GError **error)
{
    TriggerFeed *feed = taker;
    const Column *columns = batch->columns;

    if (!feed->round)
        feed->round = g_strndup(columns[SUMMARY_ROUND].bytes->str,
                                column_bytes(&columns[SUMMARY_ROUND], 0).size);
    for (size_t row = 0; row < batch->rows && columns[SUMMARY_FIRST].valid[row]; row++) {
        EntryRun run = {columns[SUMMARY_FIRST].integers[row], columns[SUMMARY_LAST].integers[row]};

        feed->feed.whole |= columns[SUMMARY_TRUNCATED].integers[row];
        feed->feed.estimated_rows += run.last - run.first + 1;
        g_array_append_val(feed->runs, run);
    }
    return true;
}

static bool check_key(const TriggerFeed *feed, GError **error)
{
    const SyncContext *context = feed->context;
    const Schema *shadowed = feed->deleted.columns_read;
    bool same = context->key_count == shadowed->count;

    for (size_t i = 0; i < context->key_count; i++)
        same &= schema_find(shadowed, context->table->columns->fields[context->key[i]].name) >= 0;

    g_autofree char *names = json_dumps(feed->shadow.key, JSON_COMPACT);
    return same || fail(error, LADLE_ERROR_INVALID,
                        "its triggers record the key %s; give that in \"incremental.key\"", names);
}

static json_t *split(ChangeFeed *base, size_t count, GError **error)
{
    TriggerFeed *feed = (TriggerFeed *)base;
    const SyncContext *context = feed->context;
    const json_t *position = context->position;
    g_autoptr(json_t) ranges = json_array();

    if (!check_key(feed, error) || !sync_scan(context, &feed->summary, take_summary, feed, error))
        return NULL;
    if (!feed->round)
        return fail_null(error, LADLE_ERROR_CONFLICT,
                         "its shadow table is damaged; install its triggers again");

    const char *version = feed->shadow.version;
    bool follows = (g_str_equal(feed->round, json_get_string(position, "round", "")) ||
                    g_str_equal(feed->round, json_get_string(position, "previous", ""))) &&
                   !g_strcmp0(version, json_get_string(position, "version", version));
    if (position && !follows && context->run)
        run_warn(context->run,
                 "all rows of %s were read, since its triggers were installed again or disabled "
                 "for a time, or another "
                 "directory has taken their changes",
                 context->table->label);
    base->whole |= !follows;
    if (!base->whole && feed->runs->len == 0)
        return g_steal_pointer(&ranges);

    feed->next_round = g_uuid_string_random();
    if (base->whole) {
        base->estimated_rows = context->selection->estimated_rows;
        return add_ranges(feed, ranges, context->selection, "rows", count, error)
                   ? g_steal_pointer(&ranges)
                   : NULL;
    }
    count = MIN(count, (size_t)base->estimated_rows / ENTRIES_PER_RANGE + 1);
    return add_ranges(feed, ranges, &feed->changed, "rows", count, error) &&
                   add_ranges(feed, ranges, &feed->deleted, "deleted", 1, error)
               ? g_steal_pointer(&ranges)
               : NULL;
}

static json_t *finish(ChangeFeed *base, json_t *files, GError **error)
{
    TriggerFeed *feed = (TriggerFeed *)base;
    json_t *position = feed->next_round ? json_pack("{s:s, s:s}", "round", feed->next_round,
                                                    "previous", feed->round)
                                        : json_deep_copy(feed->context->position);

    if (feed->shadow.version)
        json_object_set_new(position, "version", json_string(feed->shadow.version));
    return position;
}

static bool prune(ChangeFeed *base, GError **error)
{
    TriggerFeed *feed = (TriggerFeed *)base;
    const SyncContext *context = feed->context;

    if (!feed->next_round)
        return true;

    g_autoptr(Session) session =
        session_open(context->database, json_get_string(context->table->request, "database", NULL),
                     1, NULL, error);
    return (session && context->database->driver->changes->prune(
                           session, context->selection, (const EntryRun *)feed->runs->data,
                           feed->runs->len, feed->round, feed->next_round, error)) ||
           fail_within(error, "its shadow table keeps the changes, which will be read again: ");
}

static void feed_free(ChangeFeed *base)
{
    TriggerFeed *feed = (TriggerFeed *)base;

    g_ptr_array_unref(base->selections);
    g_array_unref(feed->runs);
    shadow_clear(&feed->shadow);
    g_free(feed->round);
    g_free(feed->next_round);
    g_free(feed);
}

static bool find_shadow(const SyncContext *context, Shadow *shadow, GError **error)
{
    const Database *database = context->database;
    g_autoptr(GError) cause = NULL;

    if (!database->driver->changes || !database->driver->changes->find_shadow ||
        context->selection->query)
        return fail(error, LADLE_ERROR_INVALID, "the method trigger is not for %s; use diff",
                    context->selection->query ? "a query" : database->driver->kind);
    if (!database->settings.writable)
        return fail(error, LADLE_ERROR_DENIED,
                    "the method trigger deletes the changes that it has read, and connection %s is "
                    "not writable; set writable = true for it, or use diff",
                    database->settings.name);
    if (database->driver->changes->find_shadow(context->session, context->selection, shadow,
                                               &cause))
        return true;
    return fail(error, cause->code, "%s%s", cause->message,
                error_is(cause, LADLE_ERROR_NOT_FOUND)
                    ? "; install them with POST /triggers/install or `ladle triggers`"
                    : "");
}

static ChangeFeed *open_feed(const SyncContext *context, GError **error)
{
    TriggerFeed *feed = g_new(TriggerFeed, 1);

    *feed = (TriggerFeed){
        .feed = {g_ptr_array_new(), .split = split, .read = read_range, .finish = finish,
                 .published = prune, .free = feed_free},
        .context = context,
        .changed = *context->selection,
        .runs = g_array_new(FALSE, FALSE, sizeof(EntryRun)),
    };
    if (!find_shadow(context, &feed->shadow, error)) {
        feed_free(&feed->feed);
        return NULL;
    }
    feed->summary.query = feed->shadow.summary_query;
    feed->changed.where = feed->shadow.changed_where;
    feed->deleted.query = feed->shadow.deleted_query;
    g_ptr_array_add(feed->feed.selections, &feed->summary);
    g_ptr_array_add(feed->feed.selections, &feed->changed);
    g_ptr_array_add(feed->feed.selections, &feed->deleted);
    return &feed->feed;
}

const SyncMethod trigger_method = {"trigger", .needs_key = true, .sees_deletes = true,
                                   .plain_kind = CHANGE_UPSERT, .open = open_feed};

#include "engine/sync/log.h"

#include "core/database_changes.h"
#include "engine/import/request.h"
#include "engine/sync/log_feed.h"

/* Below this many bytes of the backlog, changes are not worth a worker and a file of their own. */
#define RANGE_BYTES ((uint64_t)32 << 20)
#define MAX_RANGES 8
/* Under a day, so that every run of a nightly job counts. */
#define COUNT_EVERY_SECONDS (20 * 3600)

static bool begin(ChangeFeed *base, GError **error)
{
    return capture_check((LogFeed *)base, error);
}

static json_t *split_blocks(const LogFeed *feed)
{
    const json_t *request = feed->context->table->request;
    size_t blocks = feed->backlog.blocks->len;
    size_t count = MIN(feed->backlog.bytes / RANGE_BYTES + 1,
                       (size_t)json_get_integer(request, "parallelism", MAX_RANGES));
    json_t *ranges = json_array();

    count = MIN(count, blocks);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(ranges,
                              json_pack("{s:[I, I]}", "blocks", (json_int_t)(blocks * i / count),
                                        (json_int_t)(blocks * (i + 1) / count)));
    return ranges;
}

static int64_t unix_time(void)
{
    return g_get_real_time() / G_USEC_PER_SEC;
}

/* A scan of the table would cost more than most runs do. */
static void plan_count(LogFeed *feed)
{
    const SyncContext *context = feed->context;

    if (!feed->ops->skippable || !context->position || feed->filters ||
        json_is_false(json_object_get(context->options, "merge")) ||
        unix_time() - json_get_integer(context->position, "counted", 0) < COUNT_EVERY_SECONDS)
        return;
    feed->counting.query = context->database->driver->changes->count(
        context->session, context->selection, &(Watermark){.field.not_null = true}, NULL, NULL);
    feed->feed.selections = g_ptr_array_new();
    g_ptr_array_add(feed->feed.selections, &feed->counting);
}

static bool check_count(LogFeed *feed, GError **error)
{
    const SyncContext *context = feed->context;
    int64_t counts[COUNTS] = {0};

    if (!feed->counting.query || !context->run || !context->position || feed->table.reload ||
        context->rows_held < 0)
        return true;
    if (!sync_count(context, &feed->counting, counts, error))
        return false;
    if (counts[ALL_ROWS] != context->rows_held + feed->gained)
        feed->table.reload =
            g_strdup("it has gained or lost rows that are not in the log, as with sql_log_bin = 0");
    return true;
}

static json_t *split(ChangeFeed *base, size_t count, GError **error)
{
    LogFeed *feed = (LogFeed *)base;
    const SyncContext *context = feed->context;

    if (!capture_read(feed, error) || !check_count(feed, error))
        return NULL;
    base->whole = !context->position || feed->table.reload;
    base->estimated_rows =
        base->whole ? context->selection->estimated_rows : (int64_t)feed->backlog.count;
    if (feed->table.reload && !feed->expected && context->run)
        run_warn(context->run, "all rows of %s were read, since %s", context->table->label,
                 feed->table.reload);
    return base->whole ? context->scan->split(context->snapshot, context->selection, count,
                                              context->cancel, error)
                       : split_blocks(feed);
}

static BatchReader *read_range(ChangeFeed *base, const json_t *range, const Cancel *cancel,
                               GError **error)
{
    const LogFeed *feed = (LogFeed *)base;
    const SyncContext *context = feed->context;
    const json_t *blocks = json_object_get(range, "blocks");

    if (base->whole)
        return context->scan->read(context->snapshot, context->selection, range, cancel, error);
    return log_reader_new(feed, json_integer_value(json_array_get(blocks, 0)),
                          json_integer_value(json_array_get(blocks, 1)), cancel);
}

static json_t *finish(ChangeFeed *base, json_t *files, GError **error)
{
    LogFeed *feed = (LogFeed *)base;
    int64_t numbered = base->whole ? 1 : (int64_t)feed->backlog.count;

    feed->finished = true;
    if (!capture_keep(feed, error))
        return NULL;

    json_t *position =
        json_pack("{s:s, s:I, s:I, s:O}", "capture", base->capture, "tables",
                  (json_int_t)capture_size(feed->capture), "sequence",
                  (json_int_t)(base->first_position + numbered - 1), "log", feed->table.next);
    if (feed->ops->skippable)
        json_object_set_new(
            position, "counted",
            json_integer(base->whole || feed->counting.query
                             ? unix_time()
                             : json_get_integer(feed->context->position, "counted", 0)));
    return position;
}

static bool confirm(ChangeFeed *base, GError **error)
{
    return capture_confirm((LogFeed *)base, error);
}

static void feed_free(ChangeFeed *base)
{
    LogFeed *feed = (LogFeed *)base;

    capture_leave(feed);
    g_clear_pointer(&base->selections, g_ptr_array_unref);
    g_free((char *)feed->counting.query);
    backlog_clear(&feed->backlog);
    json_decref(feed->saved);
    json_decref(feed->table.notes);
    json_decref(feed->table.next);
    g_clear_error(&feed->table.error);
    g_free(feed->table.reload);
    g_free(feed);
}

/* A reload takes over the capture of the files that it replaces, which would otherwise be left to
 * hold the log back. It replaces a damaged manifest too. */
static bool find_replaced(const SyncContext *context, json_t **position, GError **error)
{
    g_autoptr(Manifest) manifest = NULL;
    GError *cause = NULL;

    if (!manifest_read(context->store, context->table->target, &manifest, &cause))
        return error_forgive(&cause, LADLE_ERROR_DATA, error);

    const json_t *record = manifest ? json_object_get(manifest->json, "incremental") : NULL;
    if (json_equal(json_object_get(record, "source"), context->table->source) &&
        g_str_equal(json_get_string(record, "method", ""), log_method.name))
        *position = json_deep_copy(json_object_get(record, "position"));
    return true;
}

static ChangeFeed *open_feed(const SyncContext *context, GError **error)
{
    const DatabaseDriver *driver = context->database->driver;
    const json_t *request = context->table->request;
    bool filters = context->selection->where || json_get_boolean(request, "row_security", false);
    json_t *saved = NULL;

    if (!driver->log || context->selection->query)
        return fail_null(error, LADLE_ERROR_INVALID, "the method log is not for %s; use diff",
                         context->selection->query ? "a query" : driver->kind);
    if (filters && json_is_false(json_object_get(context->options, "merge")))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "an audit trail from the log has every change, so it takes neither "
                         "\"where\" nor \"row_security\"; leave that out, or merge");
    if (import_request_mode(request) == MODE_REPLACE && !find_replaced(context, &saved, error))
        return NULL;

    LogFeed *feed = g_new(LogFeed, 1);
    *feed = (LogFeed){
        .feed = {.first_position = json_get_integer(context->position, "sequence", 0) + 1,
                 .begin = begin,
                 .split = split,
                 .read = read_range,
                 .finish = finish,
                 .published = confirm,
                 .free = feed_free},
        .context = context,
        .ops = driver->log,
        .saved = saved ?: json_deep_copy(context->position),
        .table = {.selection = context->selection,
                  .position = json_object_get(context->position, "log")},
        .backlog = {.blocks = g_array_new(FALSE, FALSE, sizeof(BacklogBlock))},
        .filters = filters,
    };
    plan_count(feed);
    return &feed->feed;
}

const SyncMethod log_method = {"log",
                               .sees_deletes = true,
                               .may_lack_values = true,
                               .plain_kind = CHANGE_UPSERT,
                               .open = open_feed,
                               .join = captures_join};

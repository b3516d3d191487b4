/* Each run reads the rows at or above the floor, and those without a value, and drops the ones that
 * were delivered before. Beside the floor, a position has "last_value", the highest so far;
 * "least"; "numbering", "ahead" and "topped", of the column's sequence; "census"; and "seen":
 * {"name","count","sum","of"}, the file of seen_rows.h and the types that were hashed. */
#include "engine/sync/watermark.h"

#include "core/convert.h"
#include "engine/sync/census.h"
#include "engine/sync/deletions.h"
#include "engine/sync/seen_rows.h"
#include "engine/sync/watermark_floor.h"
#include "engine/verify/row_hash.h"

/* What the latest attempt at a range has read. */
typedef struct {
    Level highest;
    int64_t rows; /* within the filter, whether they were delivered before or not */
} Reach;

typedef struct {
    ChangeFeed feed;
    const SyncContext *context;
    bool appends;
    Floor *floor;
    Census *census; /* or NULL */
    Selection narrowed;
    Selection from_least; /* for reading every row again */

    /* From `split` on. */
    const Selection *chosen;
    const json_t *seen;  /* of the last position; or NULL */
    GArray *hashed;      /* of size_t: the columns that tell a delivered row */
    size_t seen_columns; /* how many of those, from the first, `seen` has hashed */
    size_t range_count;
    HashList *lists; /* per range, as is the next */
    Reach *reaches;
} WatermarkFeed;

typedef struct {
    BatchReader base;
    const WatermarkFeed *feed;
    BatchReader *rows;
    bool left; /* they are those outside the filter */
    size_t column;
    SeenRows *seen; /* or NULL */
    HashList *list;
    Reach *reach;
    Batch *levels; /* the column in its own type, where it is read as another */
    Batch *kept;
    GArray *hashes;
} WindowReader;

static const uint64_t *hash_rows(WindowReader *reader, const Batch *batch, size_t columns)
{
    const GArray *hashed = reader->feed->hashed;
    uint64_t *rows = (uint64_t *)g_array_set_size(reader->hashes, 2 * batch->rows)->data;
    uint64_t *values = rows + batch->rows;

    memset(rows, 0, batch->rows * sizeof *rows);
    for (size_t i = 0; i < (reader->left ? batch->schema->count : columns); i++) {
        column_hash(&batch->columns[reader->left ? i : g_array_index(hashed, size_t, i)], values);
        for (size_t row = 0; row < batch->rows; row++)
            rows[row] = hash_mix(rows[row] + values[row] + reader->left);
    }
    return rows;
}

static const Column *levels_of(WindowReader *reader, const Batch *batch)
{
    const Column *column = &batch->columns[reader->column];

    if (type_equal(column->type, reader->levels->columns->type))
        return column;
    batch_clear(reader->levels);
    column_convert(reader->levels->columns, column, true);
    return reader->levels->columns;
}

/* Lists the rows that the next run will read again, and sets `hashes` if it needed them. */
static bool note_window(WindowReader *reader, const Batch *batch, const uint64_t **hashes,
                        GError **error)
{
    const Column *levels = levels_of(reader, batch);
    Level floor = reader->feed->floor->next, resting = reader->feed->floor->resting;

    reader->reach->rows += reader->left ? 0 : (int64_t)batch->rows;
    for (size_t row = 0; row < batch->rows; row++) {
        Level level = level_at(levels, row);

        reader->reach->highest = level_max(reader->reach->highest, level);
        if (level.set && floor.set && level.value < floor.value &&
            !(resting.set && level.value == resting.value))
            continue;
        *hashes = *hashes ?: hash_rows(reader, batch, reader->feed->hashed->len);
        if (!hash_list_add(reader->list, (*hashes)[row], error))
            return false;
    }
    return true;
}

static void drop_seen(WindowReader *reader, Batch *batch, const uint64_t *hashes)
{
    Batch *kept = reader->kept;

    batch_clear(kept);
    batch_reserve(kept, batch->row_limit);
    for (size_t row = 0; row < batch->rows; row++)
        if (!seen_rows_take(reader->seen, hashes[row]))
            batch_append_row(kept, batch, row);
    for (size_t i = 0; i < batch->schema->count; i++)
        column_swap_values(&batch->columns[i], &kept->columns[i]);
    batch->rows = kept->rows;
}

static bool read_window(BatchReader *base, Batch *batch, GError **error)
{
    WindowReader *reader = (WindowReader *)base;
    const WatermarkFeed *feed = reader->feed;

    do {
        const uint64_t *hashes = NULL;

        if (!reader->rows->read(reader->rows, batch, error))
            return false;
        /* A fault ends an import, and must keep its row. */
        if (batch->rows == 0 || batch->faults->len > 0)
            return true;
        if (!note_window(reader, batch, &hashes, error))
            return false;
        if (reader->seen && (!hashes || feed->seen_columns != feed->hashed->len))
            hashes = hash_rows(reader, batch, feed->seen_columns);
        if (reader->seen)
            drop_seen(reader, batch, hashes);
    } while (batch->rows == 0);
    return true;
}

static void reader_free(BatchReader *base)
{
    WindowReader *reader = (WindowReader *)base;

    g_array_unref(reader->hashes);
    batch_free(reader->kept);
    batch_free(reader->levels);
    seen_rows_free(reader->seen);
    batch_reader_free(reader->rows);
    g_free(reader);
}

static BatchReader *read_range(ChangeFeed *base, const json_t *range, const Cancel *cancel,
                               GError **error)
{
    WatermarkFeed *feed = (WatermarkFeed *)base;
    const SyncContext *context = feed->context;
    size_t index = (size_t)json_get_integer(range, "index", 0);
    bool left = json_get_boolean(range, "left", false);
    const Selection *selection = left ? &feed->floor->left : feed->chosen;
    WindowReader *reader = g_new(WindowReader, 1);
    g_autoptr(BatchReader) owner = &reader->base;

    *reader = (WindowReader){
        .base = {selection->columns_read, read_window, reader_free},
        .feed = feed,
        .left = left,
        .column = (size_t)schema_find(selection->columns_read, feed->floor->mark.field.name),
        .list = &feed->lists[index],
        .reach = &feed->reaches[index],
        .levels = batch_new(feed->floor->schema),
        .kept = batch_new(selection->columns_read),
        .hashes = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
    };
    hash_list_clear(reader->list);
    reader->reach->rows = 0;
    if (feed->seen &&
        !(reader->seen = seen_rows_load(context, json_get_string(feed->seen, "name", ""),
                                        json_get_integer(feed->seen, "count", 0), cancel, error)))
        return NULL;
    reader->rows = context->scan->read(context->snapshot, selection, json_object_get(range, "rows"),
                                       cancel, error);
    if (!reader->rows)
        return NULL;
    return left ? deletions_new(context, g_steal_pointer(&owner)) : g_steal_pointer(&owner);
}

/* An appended row is known by its key, so that a later update does not deliver it again. */
static void choose_hashed(WatermarkFeed *feed)
{
    const SyncContext *context = feed->context;

    if (feed->appends)
        g_array_append_vals(feed->hashed, context->key, context->key_count);
    for (size_t i = 0; !(feed->appends && context->key_count) && i < context->table->columns->count;
         i++)
        g_array_append_val(feed->hashed, i);
    /* Another key than the primary may be shared by a new row, which must not be dropped. */
    for (size_t i = 0; feed->appends && context->key_count && i < context->table->columns->count;
         i++) {
        bool hashed = false;

        for (size_t j = 0; j < context->key_count; j++)
            hashed |= context->key[j] == i;
        if (!hashed && context->table->columns->fields[i].key_position)
            g_array_append_val(feed->hashed, i);
    }
}

/* Differs for two lists of types in which one value has two hashes. */
static char *hashed_types(const WatermarkFeed *feed, size_t columns)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < columns; i++) {
        Type type =
            feed->context->table->columns->fields[g_array_index(feed->hashed, size_t, i)].type;
        int kind = type.kind <= TYPE_INT64   ? TYPE_INT64
                   : type.kind == TYPE_FLOAT ? TYPE_DOUBLE
                                             : type.kind;

        g_string_append_printf(text, "%c%.0d", 'a' + kind, type.scale);
    }
    return g_string_free(text, FALSE);
}

static bool seen_has_hashed(WatermarkFeed *feed, size_t columns)
{
    g_autofree char *types = hashed_types(feed, feed->seen_columns = columns);

    return g_str_equal(types, json_get_string(feed->seen, "of", ""));
}

/* A position may know appended rows by their key alone, as it does before there is a primary key.
 */
static bool match_seen(WatermarkFeed *feed)
{
    size_t key_count = feed->context->key_count;

    return seen_has_hashed(feed, feed->hashed->len) ||
           (feed->appends && key_count && seen_has_hashed(feed, key_count));
}

static bool add_ranges(WatermarkFeed *feed, json_t *ranges, const Selection *selection,
                       size_t count, GError **error)
{
    const SyncContext *context = feed->context;
    g_autoptr(json_t) parts =
        context->scan->split(context->snapshot, selection, count, context->cancel, error);

    for (size_t i = 0; i < json_array_size(parts); i++)
        json_array_append_new(ranges, json_pack("{s:I, s:O, s:b}", "index",
                                                (json_int_t)json_array_size(ranges), "rows",
                                                json_array_get(parts, i), "left",
                                                selection == &feed->floor->left));
    return parts != NULL;
}

static void warn_of_limits(const Floor *floor, const SyncContext *context)
{
    const Watermark *mark = &floor->mark;
    bool overlaps = json_object_get(context->options, "overlap");

    if (!mark->assigned && !overlaps)
        run_warn(
            context->run,
            "the database does not assign \"%s\" of %s, so a row may come with a lower value than "
            "an earlier one; \"incremental.overlap\" and the method diff allow for that",
            mark->field.name, context->table->label);
    if (mark->blind && !overlaps)
        run_warn(context->run,
                 "open transactions cannot be seen (%s), so refreshes of %s overlap by an hour; "
                 "\"incremental.overlap\" allows for transactions that take longer",
                 mark->blind, context->table->label);
}

static json_t *split(ChangeFeed *base, size_t count, GError **error)
{
    WatermarkFeed *feed = (WatermarkFeed *)base;
    const SyncContext *context = feed->context;
    const Watermark *mark = &feed->floor->mark;

    if (feed->census && context->run && !census_take(feed->census, &base->rereads, error))
        return NULL;

    bool all = context->reread || base->rereads;
    const Selection *wanted = all ? &feed->from_least : &feed->narrowed;
    feed->chosen = wanted->where ? wanted : context->selection;
    feed->seen = all ? NULL : json_object_get(context->position, "seen");
    choose_hashed(feed);
    if (schema_find(context->table->columns, mark->field.name) < 0 ||
        (feed->seen && !match_seen(feed)))
        return fail_null(error, LADLE_ERROR_CONFLICT,
                         "its columns have changed so that delivered rows can no longer be told "
                         "from new ones; reload with the mode replace");
    if (context->run && !context->position)
        warn_of_limits(feed->floor, context);

    /* One range lets an index find the few rows of a refresh, and counts equal rows in one place.
     */
    g_autoptr(json_t) ranges = json_array();
    if (!add_ranges(feed, ranges, feed->chosen, context->position && !all ? 1 : count, error) ||
        (feed->floor->left_sql && !add_ranges(feed, ranges, &feed->floor->left, 1, error)))
        return NULL;
    base->estimated_rows = feed->chosen->estimated_rows;
    feed->range_count = json_array_size(ranges);
    feed->lists = g_new0(HashList, feed->range_count);
    feed->reaches = g_new0(Reach, feed->range_count);
    return g_steal_pointer(&ranges);
}

/* Adds "seen" to the position and its file to `files`, unless there are no such rows. */
static bool record_seen(WatermarkFeed *feed, json_t *position, json_t *files, GError **error)
{
    HashList total = {0};

    for (size_t i = 0; i < feed->range_count; i++) {
        total.count += feed->lists[i].count;
        total.sum += feed->lists[i].sum;
    }
    if (total.count == 0)
        return true;

    g_autofree char *sum = g_strdup_printf("%016" G_GINT64_MODIFIER "x", total.sum);
    if (json_get_integer(feed->seen, "count", 0) == total.count &&
        g_str_equal(json_get_string(feed->seen, "sum", ""), sum)) {
        json_object_set_new(position, "seen", json_deep_copy(feed->seen));
        json_array_append_new(files,
                              json_pack("{s:O}", "name", json_object_get(feed->seen, "name")));
        return true;
    }

    json_t *file = hash_lists_upload(feed->lists, feed->range_count, feed->context, error);
    g_autofree char *name =
        g_strconcat(SYNC_STATE_DIRECTORY "/seen-", run_id(feed->context->run), NULL);
    g_autofree char *types = hashed_types(feed, feed->hashed->len);
    if (!file)
        return false;
    json_object_set_new(file, "name", json_string(name));
    json_array_append_new(files, file);
    json_object_set_new(position, "seen",
                        json_pack("{s:s, s:I, s:s, s:s}", "name", name, "count",
                                  (json_int_t)total.count, "sum", sum, "of", types));
    return true;
}

static json_t *finish(ChangeFeed *base, json_t *files, GError **error)
{
    WatermarkFeed *feed = (WatermarkFeed *)base;
    const Floor *floor = feed->floor;
    const json_t *before = feed->context->position;
    Level highest = before ? level_parse(floor, json_get_string(before, "last_value", NULL))
                           : (Level){floor->start.set, floor->start.value - feed->appends};
    int64_t rows = 0;

    for (size_t i = 0; i < feed->range_count; i++) {
        highest = level_max(highest, feed->reaches[i].highest);
        rows += feed->reaches[i].rows;
    }

    g_autoptr(json_t) position =
        json_pack("{s:o, s:o, s:O*, s:O*}", "last_value", level_to_json(floor, highest), "floor",
                  level_to_json(floor, floor->next), "pending", floor->pending, "numbering",
                  floor->mark.numbering);
    if (floor->least.set)
        json_object_set_new(position, "least", level_to_json(floor, floor->least));
    if (floor->ahead)
        json_object_set_new(position, "ahead", json_true());
    if (floor->topped)
        json_object_set_new(position, "topped", json_true());
    if (feed->census)
        json_object_set_new(position, "census", census_finish(feed->census, rows, base->rereads));
    return record_seen(feed, position, files, error) ? g_steal_pointer(&position) : NULL;
}

static bool check(ChangeFeed *base, const MergeBalance *balance, GError **error)
{
    return census_check(((WatermarkFeed *)base)->census, balance, error);
}

static void feed_free(ChangeFeed *base)
{
    WatermarkFeed *feed = (WatermarkFeed *)base;

    for (size_t i = 0; i < feed->range_count; i++)
        hash_list_clear(&feed->lists[i]);
    g_free(feed->lists);
    g_free(feed->reaches);
    census_free(feed->census);
    g_array_unref(feed->hashed);
    g_ptr_array_unref(base->selections);
    floor_free(feed->floor);
    g_free(feed);
}

static ChangeFeed *open_feed(const SyncContext *context, bool appends, GError **error)
{
    Floor *floor = floor_find(context, appends, error);

    if (!floor)
        return NULL;

    WatermarkFeed *feed = g_new(WatermarkFeed, 1);
    *feed = (WatermarkFeed){
        .feed = {g_ptr_array_new(), .split = split, .read = read_range, .finish = finish,
                 .free = feed_free},
        .context = context,
        .appends = appends,
        .floor = floor,
        .narrowed = *context->selection,
        .from_least = *context->selection,
        .hashed = g_array_new(FALSE, FALSE, sizeof(size_t)),
    };
    feed->narrowed.where = floor->where;
    if (floor->where)
        g_ptr_array_add(feed->feed.selections, &feed->narrowed);
    feed->from_least.where = floor->least_where;
    if (floor->least_where)
        g_ptr_array_add(feed->feed.selections, &feed->from_least);
    if (floor->left_sql)
        g_ptr_array_add(feed->feed.selections, &floor->left);
    if (json_get_boolean(context->options, "check", true)) {
        feed->census = census_new(context, floor, appends, feed->feed.selections);
        feed->feed.sums_keys = census_reads_keys(feed->census);
        feed->feed.check = check;
    }
    return &feed->feed;
}

static ChangeFeed *open_append(const SyncContext *context, GError **error)
{
    return open_feed(context, true, error);
}

static ChangeFeed *open_lastmodified(const SyncContext *context, GError **error)
{
    return open_feed(context, false, error);
}

const SyncMethod append_method = {"append", .needs_column = true, .plain_kind = CHANGE_INSERT,
                                  .open = open_append};
const SyncMethod lastmodified_method = {"lastmodified", .needs_column = true,
                                        .plain_kind = CHANGE_UPSERT, .open = open_lastmodified};

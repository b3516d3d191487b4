#include "engine/sync/census.h"

#include "engine/sync/key_set.h"
#include "engine/sync/request.h"

#define ACCEPT_ADVICE "one run with \"incremental.check\" set to false accepts the difference"

struct Census {
    const SyncContext *context;
    const Floor *floor;
    const json_t *saved; /* of the last position; or NULL */
    bool appends;
    bool strict; /* a row that is gone may not have been deleted */
    Selection counting, keys;
    json_t *key_names; /* NULL unless keys are read */

    int64_t counts[COUNTS];
    uint64_t key_sum;
    /* The count fits the rows that were read. Without a snapshot, writes can come between. */
    bool steady;
};

static json_t *name_key(const SyncContext *context, const Schema *columns)
{
    g_autoptr(GArray) key =
        sync_request_key(json_object_get(context->options, "key"), columns, "key", NULL);
    json_t *names = key && key->len ? json_array() : NULL;

    for (guint i = 0; names && i < key->len; i++)
        json_array_append_new(names,
                              json_string(columns->fields[g_array_index(key, size_t, i)].name));
    return names;
}

Census *census_new(const SyncContext *context, const Floor *floor, bool appends,
                   GPtrArray *selections)
{
    const ChangeOps *ops = context->database->driver->changes;
    const json_t *merge = json_object_get(context->options, "merge");
    g_autoptr(json_t) start = level_to_json(floor, floor->start);
    g_autoptr(json_t) next = level_to_json(floor, floor->next);
    Census *census = g_new(Census, 1);

    *census = (Census){context, floor, json_object_get(context->position, "census"), appends,
                       .keys = *context->selection};
    census->strict = !appends && !json_is_false(merge) &&
                     (json_get_boolean(context->table->request, "row_security", false) ||
                      !ops->is_plain(context->session, context->selection));
    census->keys.where = floor->least_where ?: context->selection->where;
    census->counting.query = ops->count(context->session, &census->keys, &floor->mark,
                                        json_string_value(start), json_string_value(next));
    g_ptr_array_add(selections, &census->counting);
    if (census->strict && !json_is_string(merge))
        census->keys.columns = census->key_names = name_key(context, floor->mark.columns);
    if (census->key_names)
        g_ptr_array_add(selections, &census->keys);
    return census;
}

void census_free(Census *census)
{
    if (!census)
        return;
    g_free((char *)census->counting.query);
    json_decref(census->key_names);
    g_free(census);
}

bool census_reads_keys(const Census *census)
{
    return census->key_names;
}

static bool take_keys(void *context, const Batch *batch, GError **error)
{
    Census *census = context;
    g_autoptr(Batch) keys = batch_new(census->context->key_schema);

    key_batch_fill(keys, batch, NULL);
    census->key_sum += key_batch_sum(keys, NULL, false);
    return true;
}

/* Only a sequence that cannot be read may have been set back without a sign. Its numbers are then
 * used again, so merging would put new rows in the place of old ones. */
static bool check_hidden_sequence(const Census *census, int64_t missed, GError **error)
{
    const SyncContext *context = census->context;
    const Floor *floor = census->floor;

    return !floor->hidden_sequence || context->selection->where || context->selection->query ||
           !(missed > 0 || (floor->lost_highest && census->counts[ALL_ROWS] > 0)) ||
           fail(error, LADLE_ERROR_CONFLICT,
                "%s, as after setting its sequence back, and the role may not read that sequence "
                "to tell. GRANT SELECT on the sequence of \"%s\", and run it again",
                missed > 0 ? "rows have appeared below the position" : "its highest rows are gone",
                floor->mark.field.name);
}

bool census_take(Census *census, bool *missed, GError **error)
{
    const SyncContext *context = census->context;

    if (!sync_count(context, &census->counting, census->counts, error) ||
        (census->key_names && !sync_scan(context, &census->keys, take_keys, census, error)))
        return fail_within(error, "cannot count its rows for \"incremental.check\": ");

    int64_t below = census->counts[ALL_ROWS] - census->counts[FROM_START];
    int64_t more = below - json_get_integer(census->saved, "below", below);
    if (!check_hidden_sequence(census, more, error))
        return false;
    *missed = more > 0;
    if (!*missed)
        return true;
    if (!context->key_count || json_is_false(json_object_get(context->options, "merge")))
        return fail(error, LADLE_ERROR_CONFLICT,
                    "%" G_GINT64_FORMAT " rows have appeared whose \"%s\" is below the position, "
                    "and only a merge by a key could add them without repeating others. Set "
                    "\"incremental.overlap\" or use the method diff, and " RELOAD_ADVICE
                    "; " ACCEPT_ADVICE,
                    more, census->floor->mark.field.name);
    run_warn(context->run,
             "all rows of %s were read, since %" G_GINT64_FORMAT " had appeared whose \"%s\" is "
             "below the position; \"incremental.overlap\" or the method diff would find such rows",
             context->table->label, more, census->floor->mark.field.name);
    return true;
}

json_t *census_finish(Census *census, int64_t rows, bool all)
{
    const int64_t *counts = census->counts;
    json_t *record =
        json_pack("{s:I}", "below", (json_int_t)(counts[ALL_ROWS] - counts[FROM_NEXT]));

    census->steady = rows == counts[all ? ALL_ROWS : FROM_START];
    if (census->steady)
        json_object_set_new(record, "rows", json_integer(counts[ALL_ROWS]));
    if (census->steady && census->key_names)
        json_object_set_new(record, "keys",
                            json_sprintf("%016" G_GINT64_MODIFIER "x", census->key_sum));
    return record;
}

static bool fail_strict(const Census *census, GError **error)
{
    return fail(
        error, LADLE_ERROR_CONFLICT,
        "rows have left it or entered it with no new \"%s\", by a delete, a join, a view, a "
        "subquery or the clock, and lastmodified cannot follow that. Use the method diff, "
        "and " RELOAD_ADVICE "; " ACCEPT_ADVICE,
        census->floor->mark.field.name);
}

bool census_check(const Census *census, const MergeBalance *balance, GError **error)
{
    const SyncContext *context = census->context;
    const char *keys = json_get_string(census->saved, "keys", NULL);
    int64_t before = json_get_integer(census->saved, "rows", -1), now = census->counts[ALL_ROWS];

    if (before < 0 || !census->steady)
        return true;
    if (!balance->merged)
        return !census->strict || now >= before - balance->deletes || fail_strict(census, error);
    /* A key of another type may have another hash. */
    if (keys && census->key_names && !context->reread &&
        g_ascii_strtoull(keys, NULL, 16) + balance->key_sum != census->key_sum)
        return fail_strict(census, error);

    /* A row that comes back with the key of one that was deleted adds none to the files. */
    int64_t kept = balance->rows_before < 0 ? INT64_MAX : MAX(balance->rows_before - before, 0);
    int64_t gone = before + balance->rows - now;
    if (-gone > kept)
        return fail(error, LADLE_ERROR_CONFLICT,
                    "it has %" G_GINT64_FORMAT " rows that the files lack, since their \"%s\" is "
                    "below the position. Set \"incremental.overlap\" or use the method diff, "
                    "and " RELOAD_ADVICE "; " ACCEPT_ADVICE,
                    -gone - kept, census->floor->mark.field.name);
    if (gone > 0 && census->strict)
        return fail_strict(census, error);
    if (gone > 0 && !census->appends)
        run_warn(context->run,
                 "%" G_GINT64_FORMAT
                 " rows that were deleted from %s stay in the files; the methods "
                 "diff, trigger and log remove such rows",
                 gone, context->table->label);
    return true;
}

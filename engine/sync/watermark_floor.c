#include "engine/sync/watermark_floor.h"

#include "core/scalar_parse.h"
#include "core/value_parse.h"
#include "core/value_text.h"
#include "engine/import/request.h"
#include "engine/sync/key_set.h"
#include "engine/sync/request.h"

/* Without a floor, every row must be remembered, so a first run waits a little for the writers. */
#define FIRST_WAIT_MS 500
#define WAIT_STEP_MS 20
#define LONGEST_UNSEEN_SECONDS 3600
/* No wall clock is further behind UTC. */
#define WESTMOST_SECONDS (12 * 3600)

Level level_at(const Column *column, size_t row)
{
    if (!column->valid[row] || value_is_special(column, row))
        return (Level){0};
    return (Level){true, column->storage == STORAGE_DECIMAL ? column->decimals[row]
                                                            : column->integers[row]};
}

Level level_parse(const Floor *floor, const char *text)
{
    g_autoptr(Batch) scratch = batch_new(floor->schema);
    Column *column = scratch->columns;

    if (!text || value_parse(column, (Slice){text, strlen(text)}) == FIT_NONE)
        return (Level){0};
    return level_at(column, 0);
}

static bool level_fits(Level level, Type type)
{
    if (type.kind == TYPE_DECIMAL)
        return decimal_fits(level.value, type.precision);
    return integer_fits(level.value, type.kind == TYPE_DATE  ? TYPE_INT32
                                     : type.kind > TYPE_DATE ? TYPE_INT64
                                                             : type.kind);
}

json_t *level_to_json(const Floor *floor, Level level)
{
    g_autoptr(Batch) scratch = batch_new(floor->schema);
    Column *column = scratch->columns;
    char text[TEXT_PUT_BYTES];

    if (!level.set)
        return json_null();
    if (column->storage == STORAGE_DECIMAL)
        column_append_decimal(column, level.value);
    else
        column_append_integer(column, (int64_t)level.value);
    return json_stringn(text, (size_t)(text_put_value(text, column, 0) - text));
}

static Level level_min(Level a, Level b)
{
    return !a.set || !b.set ? (Level){0} : a.value < b.value ? a : b;
}

static bool find_start(Floor *floor, const SyncContext *context, bool appends, GError **error)
{
    const json_t *given = json_object_get(context->options, "last_value");

    if (context->position) {
        floor->start = level_parse(floor, json_get_string(context->position, "floor", NULL));
        return floor->start.set || !json_get_string(context->position, "floor", NULL) ||
               fail(error, LADLE_ERROR_CONFLICT,
                    "the saved position is no value of \"%s\" any more; reload with the mode "
                    "replace",
                    floor->mark.field.name);
    }
    if (!given)
        return true;

    g_autofree char *text = json_is_string(given) ? g_strdup(json_string_value(given))
                                                  : json_dumps(given, JSON_ENCODE_ANY);
    /* MySQL's users start from a zero date, which is before every value. */
    if (floor->mark.field.type.kind >= TYPE_DATE && g_str_has_prefix(text, "0000-00-00"))
        return true;
    floor->start = level_parse(floor, text);
    floor->start.value += appends;
    return (floor->start.set && level_fits(floor->start, floor->mark.field.type)) ||
           fail(error, LADLE_ERROR_INVALID,
                "\"incremental.last_value\" is \"%s\", which is no value to go on from for \"%s\" "
                "(%s)",
                text, floor->mark.field.name, type_name(floor->mark.field.type).text);
}

/* A directory that another program has filled holds the rows below "last_value" too. */
static bool find_least(Floor *floor, const SyncContext *context, GError **error)
{
    const char *saved = json_get_string(context->position, "least", NULL);
    g_autoptr(GError) cause = NULL;

    floor->least = level_parse(floor, saved);
    if (context->position || !floor->start.set)
        return true;

    bool joins = import_request_mode(context->table->request) == MODE_APPEND;
    g_autoptr(GPtrArray) entries =
        joins ? store_list(context->store, context->table->target, NULL, 1, &cause) : NULL;
    if (!entries || entries->len == 0)
        floor->least = floor->start;
    return !cause || error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error);
}

/* `overlap` is in the column's own units, or in seconds. */
static Level less(const Floor *floor, Level level, int128 overlap)
{
    Type type = floor->mark.field.type;

    if (type.kind == TYPE_DATE)
        overlap = (overlap + 86399) / 86400;
    else if (type.kind > TYPE_DATE)
        overlap *= MICROS_PER_SECOND;
    else if (decimal_shift(&overlap, type.scale, DECIMAL_MAX_PRECISION - 1) == FIT_NONE)
        return (Level){0};
    level.value -= overlap;
    level.set &= level_fits(level, type);
    return level;
}

static Level less_overlap(const Floor *floor, const SyncContext *context, Level level)
{
    return less(floor, level, json_get_integer(context->options, "overlap", 0));
}

/* Raises the floor to `level` if the writers have ended; else makes that pending, if nothing is. */
static bool raise_after(Floor *floor, const SyncContext *context, Level level,
                        const json_t *writers, int wait_ms, GError **error)
{
    const ChangeOps *ops = context->database->driver->changes;
    g_autoptr(json_t) open = json_incref((json_t *)writers);

    if (!level.set || (floor->next.set && level.value <= floor->next.value))
        return true;
    for (int waited = 0; waited <= wait_ms && json_array_size(open) > 0; waited += WAIT_STEP_MS) {
        g_autoptr(json_t) before = g_steal_pointer(&open);

        if ((waited > 0 && !cancel_sleep(context->cancel, WAIT_STEP_MS, error)) ||
            !(open = ops->still_open(context->session, before, error)))
            return false;
    }
    if (json_array_size(open) == 0)
        floor->next = level;
    else if (!floor->pending)
        floor->pending =
            json_pack("{s:o, s:O}", "value", level_to_json(floor, level), "writers", open);
    return true;
}

/* The server's clock in the column's units; or, if it does not say, the earliest that ours allows.
 */
static Level read_clock(const Floor *floor)
{
    TypeKind kind = floor->mark.field.type.kind;
    int64_t now =
        g_get_real_time() - (kind == TYPE_TIMESTAMPTZ ? 0 : WESTMOST_SECONDS * MICROS_PER_SECOND);

    if (floor->mark.clock || kind < TYPE_DATE)
        return level_parse(floor, floor->mark.clock);
    return (Level){true, kind == TYPE_DATE ? now / MICROS_PER_DAY : now};
}

/* For a database that does not show its transactions. */
static void raise_by_time(Floor *floor, const SyncContext *context, Level highest)
{
    json_t *pending = json_object_get(context->position, "pending");
    Level waiting = level_parse(floor, json_get_string(pending, "value", NULL));
    int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    int64_t since = json_get_integer(pending, "since", 0);

    if (json_object_get(context->options, "overlap")) {
        floor->next = level_max(floor->start, less_overlap(floor, context, highest));
    } else if (floor->mark.field.type.kind >= TYPE_DATE) {
        Level settled = less(floor, read_clock(floor), LONGEST_UNSEEN_SECONDS);

        floor->next = level_max(floor->start, level_min(highest, settled));
    } else if (since && now - since < LONGEST_UNSEEN_SECONDS) {
        floor->next = floor->start;
        floor->pending = json_incref(pending);
    } else {
        floor->next = since ? level_max(floor->start, waiting) : floor->start;
        if (highest.set && (!floor->next.set || highest.value > floor->next.value))
            floor->pending = json_pack("{s:o, s:I}", "value", level_to_json(floor, highest),
                                       "since", (json_int_t)now);
    }
}

static bool find_next(Floor *floor, const SyncContext *context, GError **error)
{
    const Watermark *mark = &floor->mark;
    const json_t *pending = json_object_get(context->position, "pending");
    Level highest = level_parse(floor, mark->highest);

    /* A value from the future, or infinity, says nothing of those that are still to come. */
    if (!g_strcmp0(mark->highest, "infinity"))
        highest = read_clock(floor);
    else if (mark->field.type.kind >= TYPE_DATE)
        highest = level_min(highest, read_clock(floor));
    if (mark->blind) {
        raise_by_time(floor, context, highest);
        return true;
    }
    if (!json_object_get(pending, "writers"))
        pending = NULL;

    Level proven = level_min(highest, level_parse(floor, mark->writers_clock));
    floor->next = level_max(floor->start, less_overlap(floor, context, proven));
    return raise_after(floor, context, level_parse(floor, json_get_string(pending, "value", NULL)),
                       json_object_get(pending, "writers"), 0, error) &&
           raise_after(floor, context, less_overlap(floor, context, highest), mark->writers,
                       floor->next.set ? 0 : FIRST_WAIT_MS, error);
}

/* Any ALTER SEQUENCE makes its storage anew, so that alone proves no restart. Nor does a sequence
 * that has always been behind, as it is where the application gives the values. */
static bool check_numbering(Floor *floor, const SyncContext *context, GError **error)
{
    const json_t *before = json_object_get(context->position, "numbering");
    const json_t *now = floor->mark.numbering;
    Level last = level_parse(floor, json_get_string(context->position, "last_value", NULL));
    Level highest = level_parse(floor, floor->mark.highest);
    Level next = level_parse(floor, floor->mark.next_number);
    bool reaches_last = highest.set && (!last.set || highest.value >= last.value);

    floor->hidden_sequence = now && !next.set;
    floor->topped = floor->hidden_sequence && reaches_last;
    floor->lost_highest = json_get_boolean(context->position, "topped", false) && !reaches_last;

    bool set_back = (json_get_boolean(context->position, "ahead", false) || floor->lost_highest) &&
                    next.set && next.value <= last.value;
    bool made_anew =
        before && now && !json_differ_in(before, now, "type") &&
        json_differ_in(before, now, "sequence") &&
        (json_differ_in(before, now, "table") || !highest.set || highest.value < last.value);

    highest = level_max(highest, last);
    floor->ahead = next.set && highest.set && next.value > highest.value;
    if (!last.set || (!set_back && !made_anew))
        return true;
    return fail(
        error, LADLE_ERROR_CONFLICT,
        "the sequence of \"%s\" was restarted, set back or made anew, so new rows may have values "
        "below the position in %s, and be missed. Choose another directory, or reload with "
        "the mode replace",
        floor->mark.field.name, context->table->target);
}

/* Rows outside `where` are all that it takes to find, if no row within can have their key. */
static bool is_primary(const Schema *columns, const GArray *key)
{
    g_autoptr(GArray) primary = sync_request_key(NULL, columns, NULL, NULL);
    bool same = key->len == primary->len;

    for (guint i = 0; i < key->len; i++)
        same &= columns->fields[g_array_index(key, size_t, i)].key_position > 0;
    return same;
}

/* Only the key and the column, since the filter may be there to keep out values that cannot be
 * read. A key that is wrong is refused later. */
static void select_left(Floor *floor, const SyncContext *context, const char *start)
{
    const ChangeOps *ops = context->database->driver->changes;
    const Selection *selection = context->selection;
    const Watermark *mark = &floor->mark;
    g_autoptr(GArray) key =
        sync_request_key(json_object_get(context->options, "key"), mark->columns, "key", NULL);

    if (!key || key->len == 0)
        return;

    g_autoptr(Schema) named = key_schema_new(mark->columns, (size_t *)key->data, key->len);
    if (selection->query || !is_primary(mark->columns, key)) {
        floor->left.query = floor->left_sql =
            ops->leavers(context->session, selection, named, mark, start);
    } else if (selection->where) {
        floor->left = *selection;
        floor->left.columns = floor->left_columns = json_pack("[s]", mark->field.name);
        floor->left.where = floor->left_sql =
            ops->narrow(context->session, selection, mark, start, true);
        for (size_t i = 0; i < named->count; i++)
            if (!g_str_equal(named->fields[i].name, mark->field.name))
                json_array_append_new(floor->left_columns, json_string(named->fields[i].name));
    }
}

static bool find_floor(Floor *floor, const SyncContext *context, bool appends, GError **error)
{
    const ChangeOps *ops = context->database->driver->changes;
    Watermark *mark = &floor->mark;
    Selection surveyed = *context->selection;

    if (!ops)
        return fail(error, LADLE_ERROR_INVALID, "%s has no such method; use diff",
                    context->database->driver->kind);
    if (!ops->inspect(context->session, context->selection,
                      json_get_string(context->options, "column", ""), mark, error))
        return false;
    if (mark->doubt && !json_object_get(context->options, "overlap"))
        return fail(error, LADLE_ERROR_INVALID,
                    "rows could be missed, since %s. Use the method diff, or set "
                    "\"incremental.overlap\" to how far back \"%s\" can appear",
                    mark->doubt, mark->field.name);

    schema_add(floor->schema, mark->field.name, mark->field.type);
    if (!find_start(floor, context, appends, error) || !find_least(floor, context, error))
        return false;

    /* When a default changes, only a merge can take the rows that have it for a second time. */
    bool upserts = !appends && !json_is_false(json_object_get(context->options, "merge"));
    if (upserts)
        floor->resting = level_parse(floor, mark->resting);
    if (!floor->resting.set)
        g_clear_pointer(&mark->is_resting, g_free);

    g_autoptr(json_t) least = level_to_json(floor, floor->least);
    g_autoptr(json_t) start = level_to_json(floor, floor->start);
    const char *text = json_string_value(start);
    if (text)
        floor->where = ops->narrow(context->session, context->selection, mark, text, false);
    if (floor->least.set)
        floor->least_where = ops->narrow(context->session, context->selection, mark,
                                         json_string_value(least), false);
    if (upserts)
        select_left(floor, context, text);
    /* The floor must then rise with the rows outside the filter too. */
    if (floor->left_sql)
        surveyed.where = NULL;
    if (!text && !context->position)
        g_clear_pointer(&floor->left_sql, g_free);

    g_autofree char *window = ops->narrow(context->session, &surveyed, mark, text, false);
    surveyed.where = window;
    return ops->survey(context->session, &surveyed,
                       json_get_boolean(context->table->request, "row_security", false), mark,
                       error) &&
           check_numbering(floor, context, error) && find_next(floor, context, error);
}

Floor *floor_find(const SyncContext *context, bool appends, GError **error)
{
    Floor *floor = g_new0(Floor, 1);

    floor->schema = schema_new(NULL);
    if (find_floor(floor, context, appends, error))
        return floor;
    floor_free(floor);
    return NULL;
}

void floor_free(Floor *floor)
{
    if (!floor)
        return;
    json_decref(floor->pending);
    g_free(floor->where);
    g_free(floor->least_where);
    g_free(floor->left_sql);
    json_decref(floor->left_columns);
    schema_free(floor->schema);
    watermark_clear(&floor->mark);
    g_free(floor);
}

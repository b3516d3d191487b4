#include "clients/odbc/changes.h"

#include "clients/odbc/scan.h"
#include "clients/odbc/selection.h"
#include "clients/odbc/shadow.h"
#include "clients/relational/watermark.h"
#include "core/scalar_parse.h"
#include "core/value_text.h"

/* A cache of open transactions is renewed once nobody has read it for 100 ms. */
#define CACHE_PAUSE_MS 110
#define CACHE_TRIES 30

/* Users' SQL runs only in here, and is rolled back. */
static bool begin_looking(OdbcSession *session, const Selection *selection, Selection *copy,
                          GError **error)
{
    *copy = selection_as_asked(selection);
    return odbc_begin_reading(session, error) && odbc_selection_describe(session, copy, error);
}

static bool end_looking(OdbcSession *session, Selection *copy, bool succeeded, GError **error)
{
    odbc_selection_clear(copy);
    return odbc_rollback(session, succeeded ? error : NULL) && succeeded;
}

static bool is_number(const SqlSelection *state, size_t column)
{
    return ((const OdbcSelection *)state)->columns[column].rule.traits & TRAIT_NUMBER;
}

static bool inspect_column(OdbcSession *session, const Selection *selection, const char *name,
                           Watermark *mark, GError **error)
{
    const OdbcSelection *state = selection->driver_state;
    gssize index = sql_watermark_column(selection, name, is_number, mark, error);

    if (index < 0)
        return false;
    mark->assigned = selection->query || state->columns[index].origin != ORIGIN_GIVEN;
    if (state->columns[index].origin != ORIGIN_IDENTITY)
        return true;

    const char *const *names =
        WORDS(selection->schema ?: "", selection->table, state->sql.from, mark->field.name);
    g_autoptr(json_t) doubt = odbc_ask(session, "doubt", names, error);
    g_autoptr(json_t) next = doubt ? odbc_ask(session, "next_number", names, error) : NULL;
    mark->doubt = g_strdup(sql_cell(doubt, 0, 0));
    mark->next_number = g_strdup(sql_cell(next, 0, 0));
    return next != NULL;
}

static bool inspect(Session *base, const Selection *selection, const char *column, Watermark *mark,
                    GError **error)
{
    OdbcSession *session = odbc_session(base);
    Selection copy;
    bool seen = begin_looking(session, selection, &copy, error) &&
                inspect_column(session, &copy, column, mark, error);

    return end_looking(session, &copy, seen, error);
}

/* The rows of "writers". Where that may be old, it must show our own query. */
static json_t *list_writers(OdbcSession *session, const char *scale, GError **error)
{
    if (!session->dialect->caches_writers)
        return odbc_ask(session, "writers", WORDS("", scale), error);
    for (int tries = 0; tries < CACHE_TRIES; tries++) {
        g_autofree char *token = g_uuid_string_random();
        g_autoptr(json_t) rows = odbc_begin_reading(session, error)
                                     ? odbc_ask(session, "writers", WORDS(token, scale), error)
                                     : NULL;

        if (!odbc_rollback(session, rows ? error : NULL) || !rows)
            return NULL;
        for (size_t i = 0; i < json_array_size(rows); i++) {
            if (!g_strcmp0(sql_cell(rows, i, 0), token)) {
                json_array_remove(rows, i);
                return g_steal_pointer(&rows);
            }
        }
        if (!cancel_sleep(session->sql.session.cancel, CACHE_PAUSE_MS + 10 * tries, error))
            return NULL;
    }
    return fail_null(error, LADLE_ERROR_CONFLICT, "the server's list of them is never fresh");
}

static char *spell_clock(int64_t micros, TypeKind kind)
{
    char text[TEXT_PUT_BYTES];

    *text_put_timestamp(text, micros, kind == TYPE_TIMESTAMPTZ) = '\0';
    return g_strdup(text);
}

/* `clock` was read before the writers were, and their ages only grow. */
static void set_clocks(Watermark *mark, const json_t *clock, const json_t *writers)
{
    TypeKind kind = mark->field.type.kind;
    int64_t utc, wall, oldest = 0;

    if (parse_integer_type(slice_of(sql_cell(clock, 0, 0) ?: ""), TYPE_TIMESTAMP, &utc) ==
            FIT_NONE ||
        parse_integer_type(slice_of(sql_cell(clock, 0, 1) ?: ""), TYPE_TIMESTAMP, &wall) ==
            FIT_NONE)
        return;

    /* A column without a zone may hold either. A transaction takes its time a little before it
     * shows. */
    int64_t now = (kind == TYPE_TIMESTAMPTZ ? utc : MIN(utc, wall)) - MICROS_PER_SECOND;
    mark->clock = spell_clock(now, kind);
    for (size_t i = 0; i < json_array_size(writers); i++) {
        if (!sql_cell(writers, i, 1))
            return;
        oldest = MAX(oldest, sql_cell_integer(writers, i, 1, 0));
    }
    if (writers)
        mark->writers_clock = spell_clock(now - oldest * MICROS_PER_SECOND, kind);
}

/* Gives NULL with no error if they cannot be seen. */
static json_t *see_writers(OdbcSession *session, bool is_time, Watermark *mark, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) blind = odbc_ask(session, "blind", NULL, &cause);
    const char *why = odbc_dialect_has(session->dialect, "writers")
                          ? sql_cell(blind, 0, 0)
                          : "the database does not show its open transactions";
    json_t *writers =
        blind && !why ? list_writers(session, is_time ? "time" : "number", &cause) : NULL;

    if (!odbc_survives(cause))
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (!writers)
        mark->blind = why ? g_strdup(why)
                          : g_strconcat("open transactions cannot be seen: ", cause->message, NULL);
    return writers;
}

static bool survey(Session *base, const Selection *selection, bool row_security, Watermark *mark,
                   GError **error)
{
    OdbcSession *session = odbc_session(base);
    bool is_time = mark->field.type.kind >= TYPE_DATE;
    Selection copy;
    bool seen = begin_looking(session, selection, &copy, error) &&
                sql_watermark_highest(base, &copy, mark, error);

    if (!end_looking(session, &copy, seen, error))
        return false;

    g_autoptr(json_t) clock = is_time ? odbc_ask(session, "clock", NULL, error) : json_array();
    g_autoptr(json_t) writers = clock ? see_writers(session, is_time, mark, error) : NULL;
    set_clocks(mark, clock, writers);
    mark->writers = json_array();
    for (size_t i = 0; i < json_array_size(writers); i++)
        json_array_append_new(mark->writers, json_string(sql_cell(writers, i, 0) ?: ""));
    return writers || mark->blind;
}

static json_t *still_open(Session *session, const json_t *writers, GError **error)
{
    g_autoptr(json_t) now = json_array_size(writers)
                                ? list_writers(odbc_session(session), "time", error)
                                : json_array();
    json_t *open = now ? json_array() : NULL;

    for (size_t i = 0; now && i < json_array_size(writers); i++) {
        json_t *writer = json_array_get(writers, i);
        size_t row = 0;

        while (row < json_array_size(now) &&
               g_strcmp0(sql_cell(now, row, 0), json_string_value(writer)) != 0)
            row++;
        if (row < json_array_size(now))
            json_array_append(open, writer);
    }
    return open;
}

const ChangeOps odbc_change_ops = {
    .inspect = inspect,
    .narrow = sql_watermark_narrow,
    .leavers = sql_watermark_leavers,
    .count = sql_watermark_count,
    .is_plain = sql_watermark_is_plain,
    .survey = survey,
    .still_open = still_open,
    .shadow_script = odbc_shadow_script,
    .find_shadow = odbc_find_shadow,
    .prune = odbc_prune_shadow,
};

/* Tables and queries of one database, read from one snapshot. */
#include "core/value_text.h"
#include "engine/import/origin.h"
#include "engine/import/refreshes.h"
#include "engine/import/table_list.h"
#include "engine/sync/captures.h"
#include "engine/sync/sync.h"

/* A row without a key is named by this many of its first columns. */
#define NAMING_COLUMNS 3
#define NAMING_VALUE_BYTES 60

typedef struct {
    Origin origin;
    const ScanOps *scan;
    Session *session;
    Store *store;
    bool row_security;
    Selection *selections; /* per table */
    GPtrArray *queries;    /* the texts that they borrow */
    Snapshot *snapshot;
} DatabaseOrigin;

/* Sqoop's placeholder for a range; ours goes around the query instead. */
static const char *without_placeholder(DatabaseOrigin *self, const char *query)
{
    GString *text = g_string_new(query);

    g_string_replace(text, "$CONDITIONS", "(1 = 1)", 0);
    g_ptr_array_add(self->queries, text->str);
    return g_string_free(text, FALSE);
}

static bool would_read_side_by_side(const Origin *origin)
{
    size_t ranges = 0;

    for (guint i = 0; origin->workers > 1 && i < origin->tables->len; i++) {
        const ImportTable *table = origin->tables->pdata[i];
        const Selection *selection = table->origin_state;

        ranges += selection->query && !selection->split_by
                      ? 1
                      : import_table_range_count(table, origin->workers);
    }
    return ranges > 1;
}

static DirectMode direct_mode(const json_t *request)
{
    const json_t *direct = json_object_get(request, "direct");

    return !direct ? DIRECT_IF_IT_PAYS : json_is_true(direct) ? DIRECT_ALWAYS : DIRECT_NEVER;
}

static Selection selection_of(DatabaseOrigin *self, const ImportTable *table)
{
    const char *query = json_get_string(table->source, "query", NULL);

    return (Selection){
        .schema = json_get_string(table->source, "schema", NULL),
        .table = json_get_string(table->source, "table", NULL),
        .query = query ? without_placeholder(self, query) : NULL,
        .columns = json_object_get(table->request, "columns"),
        .where = json_get_string(table->request, "where", NULL),
        .direct = direct_mode(table->request),
        .split_by = json_get_string(table->request, "split_by", NULL),
        .ranges = json_get_integer(table->request, "parallelism", 0),
    };
}

static bool describe(Origin *origin, GError **error)
{
    DatabaseOrigin *self = (DatabaseOrigin *)origin;
    guint count = origin->tables->len;

    self->selections = g_new(Selection, count);
    for (guint i = 0; i < count; i++) {
        ImportTable *table = origin->tables->pdata[i];

        self->selections[i] = selection_of(self, table);
        table->origin_state = &self->selections[i];
    }

    g_autoptr(GPtrArray) selections = refreshes_open(origin, self->store, self->session);
    self->session->readers = (int)origin->workers;
    syncs_join(origin->tables, origin->dry_run);
    self->snapshot = self->scan->open(self->session, (Selection **)selections->pdata,
                                      selections->len, self->row_security, error);
    if (!self->snapshot)
        return false;
    origin->snapshot = json_copy(self->snapshot->description) ?: json_object();
    json_object_set_new(origin->snapshot, "product", json_string(session_product(self->session)));
    for (guint i = 0; i < count; i++) {
        ImportTable *table = origin->tables->pdata[i];
        const Selection *selection = &self->selections[i];
        GError *cause = NULL;

        if (selection->error) {
            import_table_fail(table, g_error_copy(selection->error));
            continue;
        }
        table->columns = selection->columns_read;
        table->estimated_rows = selection->estimated_rows;
        table->bytes = selection->bytes;
        if (table->sync && !sync_begin(table->sync, self->scan, self->snapshot, &cause))
            import_table_fail(table, cause);
    }
    if (self->snapshot->why_alone && would_read_side_by_side(origin))
        json_array_append_new(
            origin->warnings,
            json_sprintf("one connection reads all, so that it is of one moment: %s",
                         self->snapshot->why_alone));
    return true;
}

static json_t *split(Origin *origin, const ImportTable *table, size_t count, const Cancel *cancel,
                     GError **error)
{
    DatabaseOrigin *self = (DatabaseOrigin *)origin;

    return self->scan->split(self->snapshot, table->origin_state,
                             self->snapshot->why_alone ? 1 : count, cancel, error);
}

static BatchReader *read_range(Origin *origin, const ImportTable *table, const json_t *range,
                               const Cancel *cancel, GError **error)
{
    DatabaseOrigin *self = (DatabaseOrigin *)origin;

    return self->scan->read(self->snapshot, table->origin_state, range, cancel, error);
}

char *origin_name_row(BatchReader *reader, const Batch *batch, size_t row)
{
    const Schema *schema = batch->schema;
    g_autoptr(GString) place = g_string_new(NULL);
    bool keyed = false;
    int named = 0;

    for (size_t i = 0; i < schema->count; i++)
        keyed |= schema->fields[i].key_position > 0;
    for (size_t i = 0; i < schema->count; i++) {
        if (!batch->columns[i].valid[row] ||
            (keyed ? !schema->fields[i].key_position : named == NAMING_COLUMNS))
            continue;
        g_string_append_printf(place, "%s%s=", named++ ? ", " : "the row with ",
                               schema->fields[i].name);

        size_t start = place->len;
        value_append_text(place, &batch->columns[i], row);
        if (place->len > start + NAMING_VALUE_BYTES) {
            const char *cut = g_utf8_prev_char(place->str + start + NAMING_VALUE_BYTES + 1);

            g_string_append(g_string_truncate(place, (size_t)(cut - place->str)), "...");
        }
    }
    return named ? g_utf8_make_valid(place->str, (gssize)place->len) : g_strdup("a row");
}

static json_t *explain(const Origin *origin, const ImportTable *table)
{
    const DatabaseOrigin *self = (const DatabaseOrigin *)origin;
    const DatabaseDriver *driver = self->session->database->driver;

    return driver->explain ? driver->explain(self->snapshot, table->origin_state) : NULL;
}

static bool watch(Origin *origin, GError **error)
{
    DatabaseOrigin *self = (DatabaseOrigin *)origin;

    return self->scan->watch(self->snapshot, error);
}

static void release(Origin *origin)
{
    DatabaseOrigin *self = (DatabaseOrigin *)origin;

    g_clear_pointer(&self->snapshot, self->scan->close);
    g_clear_pointer(&self->session, session_close);
}

static void free_origin(Origin *origin)
{
    DatabaseOrigin *self = (DatabaseOrigin *)origin;

    release(origin);
    for (guint i = 0; origin->tables && i < origin->tables->len; i++)
        sync_free(((ImportTable *)origin->tables->pdata[i])->sync);
    g_clear_pointer(&origin->tables, g_ptr_array_unref);
    json_decref(origin->warnings);
    json_decref(origin->snapshot);
    g_ptr_array_unref(self->queries);
    g_free(self->selections);
    g_free(self);
}

/* Connects. */
static Origin *origin_new(const Resources *resources, const json_t *request, const Cancel *cancel,
                          GError **error)
{
    Database *database =
        resources_database(resources, json_get_string(request, "connection", NULL), error);

    if (!database)
        return NULL;
    if (!database->driver->scan || !database->driver->catalog)
        return fail_null(error, LADLE_ERROR_INVALID,
                         "connection %s is to %s, from which Ladle cannot import",
                         database->settings.name, database->driver->kind);
    if (!cancel && database_is_busy(database))
        return fail_null(error, LADLE_ERROR_UNAVAILABLE, "all connections to %s are in use",
                         database->settings.name);

    DatabaseOrigin *self = g_new(DatabaseOrigin, 1);
    g_autoptr(Origin) origin = &self->origin;
    *self = (DatabaseOrigin){
        .origin = {NULL, json_array(), NULL, 0, describe, split, read_range, origin_name_row, watch,
                   release, free_origin, .explain = explain},
        .scan = database->driver->scan,
        .session = session_open(database, json_get_string(request, "database", NULL),
                                cancel ? 2 : 1, cancel, error),
        .store = resources_store(resources, json_get_string(request, "store", NULL), NULL),
        .row_security = json_get_boolean(request, "row_security", false),
        .queries = g_ptr_array_new_with_free_func(g_free),
    };
    return self->session ? g_steal_pointer(&origin) : NULL;
}

Origin *database_origin_open(const Resources *resources, const json_t *request,
                             const Cancel *cancel, GError **error)
{
    g_autoptr(Origin) origin = origin_new(resources, request, cancel, error);
    DatabaseOrigin *self = (DatabaseOrigin *)origin;

    if (!origin)
        return NULL;
    origin->tables = table_list_resolve(self->session, request, origin->warnings, error);

    g_autoptr(json_t) rest = origin->tables ? NULL
                                            : request_without_dropped(self->session, self->store,
                                                                      request, origin->warnings);
    if (rest) {
        g_clear_error(error);
        origin->tables = table_list_resolve(self->session, rest, origin->warnings, error);
    }
    return origin->tables ? g_steal_pointer(&origin) : NULL;
}

Session *database_origin_session(const Origin *origin)
{
    return ((const DatabaseOrigin *)origin)->session;
}

json_t *database_origin_share(const Origin *origin, const ImportTable *table)
{
    const DatabaseOrigin *self = (const DatabaseOrigin *)origin;

    return self->session->database->driver->share(self->snapshot, table->origin_state);
}

Origin *database_origin_join(const Resources *resources, ImportTable *table, const json_t *shared,
                             const Cancel *cancel, GError **error)
{
    g_autoptr(Origin) origin = origin_new(resources, table->request, cancel, error);
    DatabaseOrigin *self = (DatabaseOrigin *)origin;

    if (!origin) {
        import_table_free(table);
        return NULL;
    }
    origin->tables = g_ptr_array_new_with_free_func((GDestroyNotify)import_table_free);
    g_ptr_array_add(origin->tables, table);
    table->origin_state = self->selections = g_new(Selection, 1);
    *self->selections = selection_of(self, table);
    if (!(self->snapshot = self->session->database->driver->join(self->session, self->selections,
                                                                 shared, error)))
        return NULL;
    table->columns = self->selections->columns_read;
    return g_steal_pointer(&origin);
}

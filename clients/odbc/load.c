/* An upsert updates, then inserts the rest. Unlike one MERGE, that tells how many rows were new. */
#include "clients/odbc/load.h"

#include "clients/odbc/action.h"
#include "clients/odbc/encode.h"
#include "clients/odbc/latest.h"
#include "clients/relational/innodb.h"

typedef struct {
    Layout layout;
    Action *actions[ACTION_FIND + 1]; /* prepared when first needed */
} Shape;

typedef struct {
    Load load;
    OdbcSession *session;
    const LoadSpec *spec;
    const OdbcTable *table;
    char *holder;   /* what names the session to others, or NULL */
    Latest *latest; /* for update and upsert */
    bool by_arrays; /* those can count what an array of rows did */
    bool singly;    /* the server takes no arrays of parameters */
    bool guarded;   /* attempts have a savepoint */
    bool identity_on;
    LoadCounts counts;

    /* Of the parcel that is being applied. */
    const Parcel *parcel;
    Shape *shape;
    GError *refusal;
    size_t culprit;

    pthread_mutex_t mutex; /* guards `shapes` */
    GPtrArray *shapes;
} OdbcLoad;

static void shape_free(void *item)
{
    Shape *shape = item;

    for (size_t i = 0; i < G_N_ELEMENTS(shape->actions); i++)
        action_free(shape->actions[i]);
    g_free(shape->layout.columns);
    g_free(shape);
}

static Shape *shape_at(OdbcLoad *load, int index)
{
    LOCK(&load->mutex);

    return load->shapes->pdata[index];
}

static RowEncoder *open_encoder(Load *base, const size_t *columns, const Type *offered,
                                size_t count)
{
    OdbcLoad *load = (OdbcLoad *)base;
    guint index = 0;
    LOCK(&load->mutex);

    for (; index < load->shapes->len; index++) {
        const Layout *layout = load->shapes->pdata[index];

        if (layout->count == count &&
            memcmp(layout->columns, columns, count * sizeof *columns) == 0)
            break;
    }
    if (index == load->shapes->len) {
        Shape shape = {.layout = {g_memdup2(columns, count * sizeof *columns), count}};

        g_ptr_array_add(load->shapes, g_memdup2(&shape, sizeof shape));
    }
    return odbc_encoder_new(load->table, columns, count, (int)index);
}

static Action *action_for(OdbcLoad *load, ActionKind kind, GError **error)
{
    Action **action = &load->shape->actions[kind];

    if (!*action)
        *action =
            action_new(load->session, load->spec, &load->shape->layout, kind, load->singly, error);
    return *action;
}

static bool act(OdbcLoad *load, ActionKind kind, size_t first, size_t count, int64_t *affected,
                GError **error)
{
    Action *action = action_for(load, kind, error);

    return action &&
           action_run(action, load->parcel, first, count, affected, &load->culprit, error);
}

/* For a dialect that has no query for ACTION_INSERT_MISSING. Where keys are equal to the server, or
 * another session adds one, it refuses the rows, which are then tried apart. */
static bool insert_unmatched(OdbcLoad *load, size_t first, size_t count, LoadCounts *counts,
                             GError **error)
{
    counts->inserted = (int64_t)count - counts->updated;
    if (counts->updated == 0)
        return act(load, ACTION_INSERT, first, count, NULL, error);

    Action *find = action_for(load, ACTION_FIND, error);
    Action *insert = find ? action_for(load, ACTION_INSERT, error) : NULL;
    g_autofree bool *found = g_new0(bool, count);
    g_autoptr(Parcel) rest = parcel_new();
    if (!insert || !action_find(find, load->parcel, first, count, found, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        Slice row = parcel_bytes(load->parcel, first + i, 1);

        if (found[i])
            continue;
        bytes_append(rest->data, row.data, row.size);
        g_array_append_vals(rest->rows, &(ParcelRow){.end = rest->data->len}, 1);
    }
    if (rest->rows->len != counts->inserted)
        return fail(error, LADLE_ERROR_DATA, "its key is that of another record");
    return action_run(insert, rest, 0, rest->rows->len, NULL, &(size_t){0}, error);
}

static bool merge_array(OdbcLoad *load, size_t first, size_t count, LoadCounts *counts,
                        GError **error)
{
    if (!act(load, ACTION_UPDATE, first, count, &counts->updated, error))
        return false;
    counts->updated = MIN(counts->updated, (int64_t)count);
    if (load->spec->mode == LOAD_UPDATE ||
        (counts->updated == (int64_t)count && !load->session->dialect->counts_triggers))
        return true;
    if (!odbc_dialect_has(load->session->dialect, "insert_missing") &&
        !odbc_dialect_has(load->session->dialect, "merge_missing"))
        return insert_unmatched(load, first, count, counts, error);
    if (!act(load, ACTION_INSERT_MISSING, first, count, &counts->inserted, error))
        return false;
    counts->inserted = MIN(counts->inserted, (int64_t)count);

    /* Two new keys may be equal to the server, as "a" and "A" can. The later row must win. */
    bool collided = counts->updated + counts->inserted < (int64_t)count;
    counts->updated = (int64_t)count - counts->inserted;
    return !collided || act(load, ACTION_UPDATE, first, count, &(int64_t){0}, error);
}

static bool merge_row(OdbcLoad *load, size_t row, LoadCounts *counts, GError **error)
{
    if (!act(load, ACTION_UPDATE, row, 1, &counts->updated, error))
        return false;
    counts->inserted = load->spec->mode == LOAD_UPSERT && counts->updated == 0;
    return !counts->inserted || act(load, ACTION_INSERT, row, 1, NULL, error);
}

static bool apply_rows(OdbcLoad *load, size_t first, size_t count, LoadCounts *counts,
                       GError **error)
{
    if (!load->latest) {
        counts->inserted = (int64_t)count;
        return act(load, ACTION_INSERT, first, count, NULL, error);
    }
    if (load->by_arrays)
        return merge_array(load, first, count, counts, error);
    for (size_t row = first; row < first + count; row++) {
        LoadCounts one = {0};

        if (!(load->session->dialect->counts_triggers ? merge_array(load, row, 1, &one, error)
                                                      : merge_row(load, row, &one, error)))
            return false;
        counts->updated += one.updated > 0;
        counts->inserted += one.inserted;
    }
    return true;
}

static Attempt attempt(void *context, size_t first, size_t count, size_t *culprit, GError **error)
{
    OdbcLoad *load = context;
    OdbcSession *session = load->session;
    LoadCounts counts = {0};

    g_clear_error(&load->refusal);
    load->culprit = SIZE_MAX;
    if (!odbc_do(session, "savepoint", NULL, error))
        return ATTEMPT_FAILED;
    if (apply_rows(load, first, count, &counts, &load->refusal)) {
        load->counts.inserted += counts.inserted;
        load->counts.updated += counts.updated;
        return odbc_do(session, "release", NULL, error) ? ATTEMPT_TAKEN : ATTEMPT_FAILED;
    }
    /* A refusal that has ended the transaction takes the savepoint with it. */
    if (!error_is(load->refusal, LADLE_ERROR_DATA) || !odbc_do(session, "undo", NULL, NULL) ||
        !odbc_do(session, "release", NULL, NULL)) {
        g_propagate_error(error, g_steal_pointer(&load->refusal));
        return ATTEMPT_FAILED;
    }
    *culprit = load->culprit == SIZE_MAX ? SIZE_MAX : load->culprit - first;
    /* A driver may blame the first of several rows that it sent together. */
    if (count > 1 && *culprit == 0)
        *culprit = SIZE_MAX;
    return ATTEMPT_REFUSED;
}

static bool refuse(void *context, size_t row, GError **error)
{
    OdbcLoad *load = context;
    Refusal refusal = {g_array_index(load->parcel->rows, ParcelRow, row).origin, NULL,
                       load->refusal->message};

    return load->spec->on_refusal(load->spec->context, &refusal, error);
}

/* Without savepoints, only a statement of one row is sure to be undone as a whole. */
static bool apply_unguarded(OdbcLoad *load, GError **error)
{
    size_t rows = load->parcel->rows->len;
    size_t step = load->spec->tolerant ? 1 : rows;

    for (size_t first = 0; first < rows; first += step) {
        Attempt result = attempt(load, first, step, &(size_t){0}, error);

        if (result == ATTEMPT_REFUSED && load->culprit == SIZE_MAX)
            return fail(error, LADLE_ERROR_DATA, "%s. Set max_errors to have the record named",
                        load->refusal->message);
        if (result == ATTEMPT_FAILED ||
            (result == ATTEMPT_REFUSED && !refuse(load, load->culprit, error)))
            return false;
    }
    return true;
}

static gssize identity_in(const OdbcLoad *load, const Layout *layout, size_t from)
{
    for (size_t i = from; i < layout->count; i++)
        if (load->table->columns[layout->columns[i]].origin == ORIGIN_IDENTITY)
            return (gssize)i;
    return -1;
}

static bool switch_identity(OdbcLoad *load, bool on, GError **error)
{
    bool was_on = load->identity_on;

    load->identity_on = on;
    return on == was_on || odbc_do(load->session, on ? "identity_on" : "identity_off",
                                   WORDS(load->table->name), error);
}

static bool apply(OdbcLoad *load, const Parcel *parcel, GError **error)
{
    load->parcel = parcel;
    load->shape = shape_at(load, parcel->layout);
    return switch_identity(load,
                           load->spec->mode != LOAD_UPDATE &&
                               identity_in(load, &load->shape->layout, 0) >= 0,
                           error) &&
           (load->guarded ? sieve_rows(&(Sieve){attempt, refuse, load}, parcel->rows->len, error)
                          : apply_unguarded(load, error));
}

/* Sets `key` to the row's, in an order that all layouts share. False if it has a NULL. */
static bool find_key(const LoadSpec *spec, const Layout *layout, const char *row, GString *key)
{
    key->len = 0;
    for (size_t k = 0; k < spec->key_count; k++) {
        const char *next = row;

        for (size_t i = 0; layout->columns[i] != spec->key[k]; i++)
            odbc_take_value(&next);

        const char *start = next;
        if (!odbc_take_value(&next).data)
            return false;
        bytes_append(key, start, (size_t)(next - start));
    }
    return true;
}

static bool send(Load *base, const Parcel *parcel, GError **error)
{
    OdbcLoad *load = (OdbcLoad *)base;

    if (!load->latest)
        return apply(load, parcel, error);

    const Layout *layout = &shape_at(load, parcel->layout)->layout;
    g_autoptr(GString) key = g_string_new(NULL);
    for (guint i = 0; i < parcel->rows->len; i++) {
        Slice row = parcel_bytes(parcel, i, 1);
        bool keyed = find_key(load->spec, layout, row.data, key);

        if (!latest_add(load->latest, (Slice){keyed ? key->str : NULL, key->len}, parcel->layout,
                        g_array_index(parcel->rows, ParcelRow, i).origin, row, error))
            return false;
    }
    return true;
}

static bool apply_latest(OdbcLoad *load, GError **error)
{
    g_autoptr(Parcel) parcel = parcel_new();

    do {
        parcel_clear(parcel);
        if (!latest_take(load->latest, parcel, error) ||
            (parcel->rows->len > 0 && !apply(load, parcel, error)))
            return false;
    } while (parcel->rows->len > 0);
    load->counts.superseded = latest_superseded(load->latest);
    return true;
}

/* Moves a column's numbering past the values that were loaded, or the next INSERT would collide. */
static bool advance(OdbcLoad *load, const char *column, GError **error)
{
    OdbcSession *session = load->session;
    g_autofree char *quoted = sql_table_name(&session->spelling, NULL, column);
    g_autofree char *warning = g_strdup_printf(
        "the numbering of \"%s\" was not moved, and may now repeat loaded values", column);
    bool moved = !session->dialect->keeps_numbering;

    if (odbc_dialect_has(session->dialect, "advance")) {
        if (!odbc_do(session, "savepoint", NULL, error))
            return false;
        moved = odbc_do(session, "advance", WORDS(load->table->name, quoted, column), NULL);
        if (!moved && !odbc_do(session, "undo", NULL, error))
            return false;
    }
    if (!moved)
        load->spec->on_warning(load->spec->context, warning);
    return true;
}

static bool advance_all(OdbcLoad *load, GError **error)
{
    const Schema *fields = load->spec->table->columns;
    g_autofree bool *done = g_new0(bool, fields->count + 1);

    for (guint s = 0; s < load->shapes->len; s++) {
        const Layout *layout = load->shapes->pdata[s];

        for (gssize i = -1; (i = identity_in(load, layout, (size_t)(i + 1))) >= 0;) {
            size_t column = layout->columns[i];

            if (!done[column] && !advance(load, fields->fields[column].name, error))
                return false;
            done[column] = true;
        }
    }
    return true;
}

static bool finish(Load *base, LoadCounts *counts, GError **error)
{
    OdbcLoad *load = (OdbcLoad *)base;
    /* After a refusal, some databases only pretend to commit. */
    g_autofree char *probe = g_strdup_printf("SELECT 1 FROM %s WHERE 1 = 0", load->table->name);

    if ((load->latest && !apply_latest(load, error)) || !switch_identity(load, false, error) ||
        (load->counts.inserted > 0 && !advance_all(load, error)))
        return false;
    *counts = load->counts;
    return load->guarded || odbc_run(load->session, probe, error);
}

static bool stalls_others(Load *base, Session *witness, bool *stalls, GError **error)
{
    const char *holder = ((OdbcLoad *)base)->holder;
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) rows = odbc_ask(odbc_session(witness), "waiter", WORDS(holder), &cause);

    *stalls = json_array_size(rows) > 0;
    return odbc_survives(cause) || fail(error, cause->code, "%s", cause->message);
}

static void free_load(Load *base)
{
    OdbcLoad *load = (OdbcLoad *)base;

    g_ptr_array_unref(load->shapes);
    latest_free(load->latest);
    g_clear_error(&load->refusal);
    g_free(load->holder);
    g_free(load);
}

/* With another key, one record may match several rows, and their sum would hide one that has none.
 */
static bool matches_by_primary_key(const LoadSpec *spec)
{
    g_autoptr(GArray) primary = sql_primary_key(spec->table->columns);

    for (guint i = 0; i < primary->len; i++)
        if (!load_has_key(spec, g_array_index(primary, size_t, i)))
            return false;
    return primary->len > 0;
}

/* DELETE, unlike TRUNCATE, can be rolled back everywhere. */
static bool delete_rows(OdbcLoad *load, GError **error)
{
    g_autofree char *sql = g_strconcat("DELETE FROM ", load->table->name, NULL);

    if (load->session->dialect == &odbc_mariadb)
        return innodb_delete_rows(&load->session->sql.session, load->table->schema,
                                  load->table->table.columns->name, &load->counts.deleted, error);
    return odbc_change(load->session, sql, &load->counts.deleted, error);
}

static Load *open_load(Session *base, const LoadSpec *spec, GError **error)
{
    OdbcSession *session = odbc_session(base);
    const OdbcTable *table = (const OdbcTable *)spec->table;
    g_autoptr(json_t) holder = odbc_ask(session, "session", NULL, error);
    g_autoptr(json_t) no_arrays = holder ? odbc_ask(session, "no_arrays", NULL, error) : NULL;
    bool singly = json_array_size(no_arrays) > 0;
    g_autoptr(json_t) row_by_row =
        no_arrays && spec->key_count > 0
            ? odbc_ask(session, "row_by_row", WORDS(table->schema, spec->table->columns->name),
                       error)
        : no_arrays ? json_array()
                    : NULL;
    bool watched = sql_cell(holder, 0, 0) && odbc_dialect_has(session->dialect, "waiter");
    OdbcLoad *load = g_new(OdbcLoad, 1);
    g_autoptr(Load) result = &load->load;

    *load = (OdbcLoad){
        .load = {open_encoder, send, finish, watched ? stalls_others : NULL, free_load},
        .session = session,
        .spec = spec,
        .table = table,
        .holder = g_strdup(sql_cell(holder, 0, 0)),
        .by_arrays = session->is_own_driver && session->dialect->counts_arrays && !singly &&
                     matches_by_primary_key(spec) && json_array_size(row_by_row) == 0,
        .singly = singly,
        .guarded = odbc_dialect_has(session->dialect, "savepoint"),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .shapes = g_ptr_array_new_with_free_func(shape_free),
    };
    if (!row_by_row || (spec->key_count > 0 && !(load->latest = latest_new(error))) ||
        (spec->mode != LOAD_INSERT &&
         !odbc_do(session, "taking_turn", WORDS(load->table->name), error)) ||
        (spec->mode == LOAD_REPLACE && !delete_rows(load, error)))
        return NULL;
    return g_steal_pointer(&result);
}

static bool begin(Session *session, GError **error)
{
    return odbc_begin(odbc_session(session), "loading", NULL, error);
}

static bool commit(Session *base, GError **error)
{
    OdbcSession *session = odbc_session(base);

    /* If its answer is lost, the table may hold the rows. */
    g_clear_pointer(&session->provisional, g_free);
    return odbc_commit(session, error);
}

const LoadOps odbc_load_ops = {
    .begin = begin,
    .create_table = odbc_create_table,
    .describe = odbc_describe_table,
    .check = odbc_check_table,
    .open = open_load,
    .commit = commit,
};

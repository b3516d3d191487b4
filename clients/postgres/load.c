#include "clients/postgres/load.h"

#include <xxhash.h>

#include "clients/postgres/encode.h"
#include "clients/postgres/encode_limits.h"
#include "clients/postgres/load_commit.h"
#include "clients/postgres/load_shared.h"

/* The first half of the key of advisory locks: "Ladl". The table is the second. */
#define LOCK_CLASS "1281451116"

const PgLayout *pg_load_layout(PgLoad *load, int index)
{
    LOCK(&load->mutex);

    return load->layouts->pdata[index];
}

static void layout_free(void *item)
{
    g_free(((PgLayout *)item)->columns);
    g_free(item);
}

int pg_load_add_layout(PgLoad *load, const size_t *columns, size_t count, bool text)
{
    LOCK(&load->mutex);

    for (guint i = 0; i < load->layouts->len; i++) {
        const PgLayout *layout = load->layouts->pdata[i];

        if (layout->text == text && layout->count == count &&
            memcmp(layout->columns, columns, count * sizeof *columns) == 0)
            return (int)i;
    }

    PgLayout layout = {g_memdup2(columns, count * sizeof *columns), count, text,
                       (int64_t)(XXH64(columns, count * sizeof *columns, text) >> 1)};
    g_ptr_array_add(load->layouts, g_memdup2(&layout, sizeof layout));
    return (int)load->layouts->len - 1;
}

static RowEncoder *open_encoder(Load *base, const size_t *columns, const Type *offered,
                                size_t count)
{
    PgLoad *load = (PgLoad *)base;
    PgForm form = pg_copy_form(load->table, columns, offered, count);

    /* A stage's rows are applied layout by layout, which a table with rules does not take. */
    if (form == PG_FORM_EITHER && load->staged)
        form = PG_FORM_TEXT;
    return pg_encoder_new(
        load->table, columns, offered, count,
        form == PG_FORM_TEXT ? -1 : pg_load_add_layout(load, columns, count, false),
        form == PG_FORM_BINARY ? -1 : pg_load_add_layout(load, columns, count, true));
}

/* Has other loads of the table, and nothing else, wait for this one's end. */
static void append_turn(GString *sql, const PgLoad *load)
{
    g_string_append_printf(sql, "SELECT pg_catalog.pg_advisory_xact_lock(" LOCK_CLASS ", %d);",
                           (int32_t)json_get_integer(load->table->facts, "oid", 0));
}

static bool was_given(const PgLoad *load, size_t column)
{
    for (guint i = 0; i < load->layouts->len; i++) {
        const PgLayout *layout = load->layouts->pdata[i];

        for (size_t j = 0; j < layout->count; j++)
            if (layout->columns[j] == column)
                return true;
    }
    return false;
}

/* Moves a column's sequence past the values that were loaded, or the next INSERT would collide. */
static void append_advance(GString *sql, const PgLoad *load, size_t column)
{
    const json_t *facts = pg_column_facts(load->table, column);
    const char *sequence = json_get_string(facts, "sequence", NULL);

    if (!sequence || !was_given(load, column))
        return;
    if (!json_get_boolean(facts, "may_advance", false)) {
        g_autofree char *message = g_strdup_printf(
            "the role may not read and set the sequence %s, which may now repeat loaded values",
            sequence);
        load->spec->on_warning(load->spec->context, message);
        return;
    }
    append_turn(sql, load);
    g_string_append(sql, "SELECT pg_catalog.setval(seqrelid, highest) FROM pg_catalog.pg_sequence");
    pg_append_columns(sql, load->table, &column, 1, ", (SELECT max(");
    g_string_append_printf(sql,
                           ") AS highest FROM %s) t, %s s WHERE highest <= seqmax AND highest > "
                           "s.last_value - (NOT s.is_called)::int AND seqrelid = regclass",
                           load->table->name, sequence);
    pg_append_literal(sql, sequence);
    g_string_append_c(sql, ';');
}

static bool finish(Load *base, LoadCounts *counts, GError **error)
{
    PgLoad *load = (PgLoad *)base;
    g_autoptr(GString) sql = g_string_new("SET CONSTRAINTS ALL IMMEDIATE;");

    if (!pg_load_flush(load, error) || (load->staged && !pg_stage_apply(load, error)))
        return false;
    for (size_t i = 0; load->counts.inserted > 0 && i < load->table->table.columns->count; i++)
        append_advance(sql, load, i);
    if (load->shared)
        pg_stage_append_drop(load, sql);
    *counts = load->counts;
    return pg_script(load->pg, sql->str, error);
}

static bool stalls_others(Load *base, Session *witness, bool *stalls, GError **error)
{
    g_autoptr(json_t) answer = pg_query_json(pg_session(witness), "load_stalls",
                                             PG_PARAMETERS(((PgLoad *)base)->backend), error);

    *stalls = json_is_true(answer);
    return answer != NULL;
}

static void free_load(Load *base)
{
    PgLoad *load = (PgLoad *)base;

    g_ptr_array_unref(load->layouts);
    g_string_free(load->preamble, TRUE);
    PQclear(load->refusal);
    trail_free(load->copied);
    g_free(load->backend);
    g_free(load->stage);
    g_free(load->stage_name);
    g_free(load);
}

static bool needs_stage(const PgLoad *load)
{
    const PgLoadTable *table = load->table;

    for (size_t i = 0; i < table->table.columns->count; i++)
        if (!table->table.computed[i] && pg_only_server_can_check(table, i))
            return true;
    return load->shared || load->spec->key_count > 0 || load->deletes_late ||
           table->table.refers_to_itself || !json_get_boolean(table->facts, "takes_copy", false);
}

/* Runs what comes before the rows. DELETE, unlike TRUNCATE, leaves the old rows to their readers.
 */
static bool run_preamble(PgLoad *load, GError **error)
{
    GString *sql = load->preamble;
    LoadMode mode = load->spec->only_fills ? LOAD_INSERT : load->spec->mode;
    size_t index;
    json_t *key;

    if (mode != LOAD_INSERT)
        append_turn(sql, load);
    /* At the commit, nothing would tell which row a key refuses. */
    json_array_foreach (json_object_get(load->table->facts, "foreign_keys"), index, key)
        if (json_get_string(key, "deferred", NULL))
            g_string_append_printf(sql, "SET CONSTRAINTS %s IMMEDIATE;",
                                   json_get_string(key, "deferred", NULL));
    if (load->staged && !load->shared && !pg_stage_declare(load, sql, error))
        return false;
    if (sql->len > 0 && !pg_script(load->pg, sql->str, error))
        return false;
    if (mode != LOAD_REPLACE || load->deletes_late)
        return true;

    size_t start = sql->len;
    g_string_append_printf(sql, "DELETE FROM %s", load->table->name);

    g_autoptr(PGresult) deleted = pg_query(load->pg, sql->str + start, NULL, error);
    if (deleted)
        load->counts.deleted = g_ascii_strtoll(PQcmdTuples(deleted), NULL, 10);
    return deleted != NULL;
}

static Load *open_load(Session *session, const LoadSpec *spec, GError **error)
{
    const PgLoadTable *table = (const PgLoadTable *)spec->table;
    g_autoptr(PGresult) backend =
        pg_query(pg_session(session), "SELECT pg_catalog.pg_backend_pid()", NULL, error);

    if (!backend)
        return NULL;

    PgLoad *load = g_new(PgLoad, 1);
    *load = (PgLoad){
        .load = {open_encoder, pg_load_send, finish, stalls_others, free_load},
        .pg = pg_session(session),
        .spec = spec,
        .table = table,
        .backend = g_strdup(PQgetvalue(backend, 0, 0)),
        .deletes_late =
            spec->mode == LOAD_REPLACE && json_get_boolean(table->facts, "referenced", false),
        .shared = spec->stage_run != NULL,
        .guarded = spec->tolerant,
        .preamble = g_string_new(NULL),
        .copied = trail_new(),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .layouts = g_ptr_array_new_with_free_func(layout_free),
    };
    load->staged = needs_stage(load);
    pg_stage_name(load, spec->stage_schema, spec->stage_run);

    g_autoptr(Load) base = &load->load;
    return run_preamble(load, error) ? g_steal_pointer(&base) : NULL;
}

static bool begin(Session *session, GError **error)
{
    /* So that a load which has waited for its turn sees what the one before it did. */
    return pg_script(pg_session(session), "BEGIN ISOLATION LEVEL READ COMMITTED", error);
}

const LoadOps pg_load_ops = {
    .begin = begin,
    .create_table = pg_load_create_table,
    .describe = pg_load_describe,
    .check = pg_load_check,
    .open = open_load,
    .ticket = pg_load_ticket,
    .commit = pg_load_commit,
    .outcome = pg_load_outcome,
    .stage = &pg_stage_ops,
};

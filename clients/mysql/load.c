#include "clients/mysql/driver.h"
#include "clients/mysql/encode.h"
#include "clients/mysql/load_state.h"
#include "clients/relational/innodb.h"

#define TURN_WAIT_SECONDS 604800

const MyLayout *my_load_layout(MyLoad *load, int index)
{
    LOCK(&load->mutex);

    return load->layouts->pdata[index];
}

static void layout_free(void *item)
{
    g_free(((MyLayout *)item)->columns);
    g_free(item);
}

/* LOAD DATA may fill a column that it is not given, and that has no default, with zero or nothing
 * and not warn of it. A view can hide such a column. */
static bool may_fill_gaps(const MyLoad *load, const size_t *columns, size_t count)
{
    const MyLoadTable *table = load->table;

    for (size_t i = 0; i < table->table.columns->count; i++) {
        bool given = table->table.computed[i] || sql_cell(table->facts, i, MY_COLUMN_DEFAULT) ||
                     my_fact_has(table->facts, i, MY_COLUMN_EXTRA, "auto_increment");

        for (size_t j = 0; j < count; j++)
            given |= columns[j] == i;
        if (!given && table->table.columns->fields[i].not_null)
            return true;
    }
    return json_get_integer(table->sources.tables, load->name, 0) < 0;
}

static const MyLayout *find_layout(MyLoad *load, const size_t *columns, size_t count)
{
    LOCK(&load->mutex);

    for (guint i = 0; i < load->layouts->len; i++) {
        const MyLayout *layout = load->layouts->pdata[i];

        if (layout->count == count &&
            memcmp(layout->columns, columns, count * sizeof *columns) == 0)
            return layout;
    }

    MyLayout *layout = g_new(MyLayout, 1);
    *layout = (MyLayout){
        (int)load->layouts->len,
        g_memdup2(columns, count * sizeof *columns),
        count,
        .as_lines =
            load->my->export->by_infile && (load->stage || !may_fill_gaps(load, columns, count)),
        .staged = load->stage != NULL,
    };
    g_ptr_array_add(load->layouts, layout);
    return layout;
}

static RowEncoder *open_encoder(Load *base, const size_t *columns, const Type *offered,
                                size_t count)
{
    MyLoad *load = (MyLoad *)base;

    return my_encoder_new(load->my->export, load->table, find_layout(load, columns, count));
}

static bool delete_unchecked(MyLoad *load, GError **error)
{
    if (!my_run(load->my, error, "SET foreign_key_checks = 0") ||
        !my_run(load->my, error, "DELETE FROM %s", load->name))
        return false;
    load->counts.deleted = (int64_t)mysql_affected_rows(load->my->link);
    return true;
}

static bool finish(Load *base, LoadCounts *counts, GError **error)
{
    MyLoad *load = (MyLoad *)base;

    if (load->unchecked && !((load->spec->mode != LOAD_REPLACE || delete_unchecked(load, error)) &&
                             my_keys_refuse_orphans(load, error)))
        return false;
    load->refused = 0;
    if ((load->stage && !my_stage_apply(load, error)) ||
        (load->unchecked && !my_keys_verify(load, error)))
        return false;
    *counts = load->counts;
    return true;
}

/* Needs PROCESS, and on MySQL the right to read performance_schema; without, it says no. */
static bool holds_wanted_rows(const MyLoad *load, MySession *witness)
{
    g_autoptr(json_t) waits =
        my_query(witness, "SHOW GLOBAL STATUS LIKE 'Innodb_row_lock_current_waits'", NULL);

    if (sql_cell_integer(waits, 0, 1, 0) == 0)
        return false;

    g_autofree char *sql = g_strdup_printf(
        "SELECT 1 FROM information_schema.innodb_trx JOIN %s = trx_id WHERE trx_mysql_thread_id = "
        "%s LIMIT 1",
        witness->is_mariadb
            ? "information_schema.innodb_lock_waits ON blocking_trx_id"
            : "performance_schema.data_lock_waits ON blocking_engine_transaction_id",
        load->thread);
    g_autoptr(json_t) ours = my_query(witness, sql, NULL);
    return json_array_size(ours) > 0;
}

static bool stalls_others(Load *base, Session *witness, bool *stalls, GError **error)
{
    MyLoad *load = (MyLoad *)base;
    const char *wanted = NULL;

    *stalls = holds_wanted_rows(load, my_session(witness));
    if (!*stalls &&
        !my_sources_find_queue(&load->table->sources, my_session(witness), &wanted, error))
        return false;
    *stalls |= wanted != NULL;
    return true;
}

static void free_load(Load *base)
{
    MyLoad *load = (MyLoad *)base;

    g_clear_pointer(&load->referrers, g_ptr_array_unref);
    g_ptr_array_unref(load->layouts);
    g_free(load->refusal);
    g_free(load->thread);
    g_free(load->helper);
    g_free(load->stage);
    g_free(load->name);
    g_free(load);
}

/* Has other loads of the table, and nothing else, wait for the end of this session. */
static bool take_turn(MyLoad *load, GError **error)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA1, load->name, -1);

    return my_run(load->my, error, "DO GET_LOCK('" MY_OWN_PREFIX "%s', %d)", sum,
                  TURN_WAIT_SECONDS);
}

/* Runs what comes before the rows. DELETE, unlike TRUNCATE, is part of the transaction. */
static bool prepare(MyLoad *load, GError **error)
{
    LoadMode mode = load->spec->mode;
    Session *session = &load->my->sql.session;
    const char *schema = load->table->schema;
    const char *name = my_export_present_name(load->my, load->table->name);

    if ((mode != LOAD_INSERT && !take_turn(load, error)) ||
        (mode == LOAD_REPLACE &&
         !(load->referrers = my_load_referrers(load->my, load->table, error))))
        return false;
    load->unchecked = (load->table->table.refers_to_itself && mode != LOAD_UPDATE) ||
                      (load->referrers && load->referrers->len > 0);
    if (load->unchecked || load->spec->key_count > 0)
        return (mode != LOAD_REPLACE ||
                innodb_check_referrers(session, schema, name, NULL, error)) &&
               my_stage_create(load, error);
    return mode != LOAD_REPLACE ||
           innodb_delete_rows(session, schema, name, &load->counts.deleted, error);
}

static Load *open_load(Session *session, const LoadSpec *spec, GError **error)
{
    const MyLoadTable *table = (const MyLoadTable *)spec->table;
    MySession *my = my_session(session);
    MyLoad *load = g_new(MyLoad, 1);
    g_autoptr(Load) base = &load->load;

    *load = (MyLoad){
        .load = {open_encoder, my_load_send, finish, stalls_others, free_load},
        .my = my,
        .spec = spec,
        .table = table,
        .name = my_name(table->schema, my_export_present_name(my, table->name)),
        .thread = g_strdup(my->thread),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .layouts = g_ptr_array_new_with_free_func(layout_free),
    };
    my->export->schema = my->export->schema ?: g_strdup(table->schema);
    return prepare(load, error) ? g_steal_pointer(&base) : NULL;
}

const LoadOps my_load_ops = {
    .begin = my_export_begin,
    .create_table = my_export_create_table,
    .describe = my_load_describe,
    .check = my_load_check,
    .open = open_load,
    .ticket = my_export_ticket,
    .commit = my_export_commit,
    .outcome = my_export_outcome,
};

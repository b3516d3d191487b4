#include "clients/mysql/export.h"

#include "clients/mysql/new_table.h"

#define NEW_PREFIX MY_OWN_PREFIX "new_"
#define COMMITS MY_OWN_PREFIX "commits"
/* How long a commit is remembered. An id starts with its time, in ten digits. */
#define MEMORY_SECONDS (90L * 86400)
#define END_WAIT_MS 10000
#define END_POLL_MS 20
#define DROP_WAIT_SECONDS 30
/* The offsets that both servers take. */
#define MAX_OFFSET_SECONDS (13L * 3600)
#define STATEMENT_MARGIN 1024

static char *random_id(void)
{
    g_autofree char *uuid = g_uuid_string_random();

    return g_strdup(g_strdelimit(uuid, "-", '_'));
}

static bool drop_table(MySession *my, const char *schema, const char *name, GError **error)
{
    g_autofree char *quoted = my_name(schema, name);

    return my_run(my, error, "SET lock_wait_timeout = %d", DROP_WAIT_SECONDS) &&
           my_run(my, error, "DROP TABLE IF EXISTS %s", quoted);
}

static void end_export(Session *session)
{
    MySession *my = my_session(session);
    MyExport *export = my->export;
    MySession *other = export->new_table ? my_connect_beside(my, NULL, NULL) : NULL;

    if (other) {
        drop_table(other, export->schema, export->name, NULL);
        my_disconnect(&other->sql.session);
    }
    g_free(export->name);
    g_free(export->schema);
    g_free(export->new_table);
    g_free(export);
}

static bool set_up(MySession *my, GError **error)
{
    g_autoptr(json_t) server = my_query(my,
                                        "SELECT TIMESTAMPDIFF(SECOND, UTC_TIMESTAMP(), NOW()), "
                                        "@@local_infile + 0, @@max_allowed_packet",
                                        error);
    g_autofree char *id = random_id();
    int64_t east = sql_cell_integer(server, 0, 0, 0);
    int minutes = ABS(east) < MAX_OFFSET_SECONDS ? (int)(east / 60) : 0;

    if (!server)
        return false;
    my->export = g_new(MyExport, 1);
    my->on_close = end_export;
    *my->export = (MyExport){
        .name = g_strconcat(NEW_PREFIX, id, NULL),
        .micros_east = minutes * 60L * G_USEC_PER_SEC,
        .by_infile = my->url->local_infile && sql_cell_integer(server, 0, 1, 0),
        .max_statement = (size_t)sql_cell_integer(server, 0, 2, 0) - STATEMENT_MARGIN,
    };
    return my_run(
               my, error,
               "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', "
               "time_zone = '%c%02d:%02d', sql_notes = 1, "
               "sql_safe_updates = 0",
               minutes < 0 ? '-' : '+', ABS(minutes) / 60, ABS(minutes) % 60) &&
           my_read_settings(my, error) && my_prepare_writing(my, error) &&
           my_run(my, error, "DO GET_LOCK('%s', 0)", my->export->name);
}

bool my_export_begin(Session *session, GError **error)
{
    MySession *my = my_session(session);

    return my->export || set_up(my, error);
}

const char *my_export_present_name(const MySession *my, const char *name)
{
    return my->export && !g_strcmp0(my->export->new_table, name) ? my->export->name : name;
}

/* Those of exports that were killed. */
static bool drop_abandoned_tables(MySession *my, const char *schema, GError **error)
{
    g_autoptr(json_t) rows =
        my_ask(my,
               "SELECT table_name FROM information_schema.tables WHERE "
               "table_schema = $1 AND LOCATE($2, table_name) = 1 AND "
               "table_comment = CONCAT($3, table_name) AND IS_FREE_LOCK(table_name)",
               WORDS(schema, NEW_PREFIX, MY_NEW_TABLE_COMMENT), error);

    for (size_t i = 0; i < json_array_size(rows); i++)
        drop_table(my, schema, sql_cell(rows, i, 0), NULL);
    return rows != NULL;
}

static bool rename_table(MySession *my, const char *schema, const char *to, GError **error)
{
    g_autofree char *hidden = my_name(schema, my->export->name);
    g_autofree char *shown = my_name(schema, to);

    return my_run(my, error, "RENAME TABLE %s TO %s", hidden, shown);
}

bool my_export_create_table(Session *session, const char *schema, const char *name,
                            const Schema *columns, GError **error)
{
    MySession *my = my_session(session);
    MyExport *export = my->export;
    g_autofree char *sql = my_new_table_statement(my, schema, name, export->name, columns, error);
    g_autoptr(GError) cause = NULL;

    if (!sql || !drop_abandoned_tables(my, schema, error))
        return false;
    /* There is nothing to rename yet, but the server looks at the rights first. */
    if (!rename_table(my, schema, name, &cause) && error_is(cause, LADLE_ERROR_DENIED))
        return fail(error, LADLE_ERROR_DENIED,
                    "create_table fills the table under another name, and needs CREATE, INSERT, "
                    "ALTER and DROP in the database: %s",
                    cause->message);
    export->schema = g_strdup(schema);
    export->new_table = g_strdup(name);
    return my_run(my, error, "%s", sql);
}

/* Sets `recorded` unless the account may not keep or read the table of commits. */
static bool record_commit(MySession *my, MySession *witness, const char *id, bool *recorded,
                          GError **error)
{
    g_autofree char *commits = my_name(my->export->schema, COMMITS);
    g_autoptr(GError) cause = NULL;

    *recorded =
        (my_run(witness, NULL, "SELECT id FROM %s LIMIT 0", commits) ||
         (my_run(witness, &cause,
                 "CREATE TABLE IF NOT EXISTS %s (id VARBINARY(64) PRIMARY KEY) ENGINE = InnoDB "
                 "COMMENT = 'Tells Ladle whether an export has committed'",
                 commits))) &&
        my_run(my, &cause, "INSERT INTO %s VALUES ('%s')", commits, id);
    if (!*recorded)
        return error_forgive(&cause, LADLE_ERROR_DENIED, error);

    /* A DELETE of a range would wait for the row after it. */
    g_autofree char *sql =
        g_strdup_printf("SELECT HEX(id) FROM %s WHERE id < '%010" G_GINT64_FORMAT "' LIMIT 10",
                        commits, g_get_real_time() / G_USEC_PER_SEC - 2 * MEMORY_SECONDS);
    g_autoptr(json_t) old = my_query(witness, sql, NULL);
    for (size_t i = 0; i < json_array_size(old); i++)
        my_run(witness, NULL, "DELETE FROM %s WHERE id = X'%s'", commits, sql_cell(old, i, 0));
    return true;
}

json_t *my_export_ticket(Session *session, Session *witness, GError **error)
{
    MySession *my = my_session(session);
    const MyExport *export = my->export;
    g_autofree char *random = random_id();
    g_autofree char *id =
        g_strdup_printf("%010" G_GINT64_FORMAT "_%s", g_get_real_time() / G_USEC_PER_SEC, random);
    bool recorded = false;

    if (!export->new_table && !record_commit(my, my_session(witness), id, &recorded, error))
        return NULL;
    return json_pack("{s:s, s:s, s:s, s:s*, s:s*}", "server", my->server, "lock", export->name,
                     "schema", export->schema, "new_table", export->new_table, "id",
                     recorded ? id : NULL);
}

bool my_export_commit(Session *session, GError **error)
{
    MySession *my = my_session(session);
    MyExport *export = my->export;

    if (!my_run(my, error, "COMMIT") ||
        (export->new_table && !rename_table(my, export->schema, export->new_table, error)))
        return false;
    g_clear_pointer(&export->new_table, g_free);
    return true;
}

/* The server may not have noticed that its client is gone. It frees the lock last of all. */
static bool end_session(MySession *witness, const char *lock, GError **error)
{
    for (int waited = 0; waited < END_WAIT_MS; waited += END_POLL_MS) {
        g_autoptr(json_t) holder = my_ask(witness, "SELECT IS_USED_LOCK($1)", WORDS(lock), error);

        if (!sql_cell(holder, 0, 0))
            return holder != NULL;
        my_run(witness, NULL, "KILL %" G_GINT64_FORMAT, sql_cell_integer(holder, 0, 0, 0));
        if (!cancel_sleep(witness->sql.session.cancel, END_POLL_MS, error))
            return false;
    }
    return fail(error, LADLE_ERROR_UNAVAILABLE, "its transaction has not ended yet");
}

/* A row if the export has committed. */
static json_t *find_proof(MySession *witness, const json_t *ticket, GError **error)
{
    const char *schema = json_get_string(ticket, "schema", "");
    const char *new_table = json_get_string(ticket, "new_table", NULL);
    const char *id = json_get_string(ticket, "id", NULL);

    if (new_table)
        return my_ask(
            witness,
            "SELECT 1 FROM information_schema.tables WHERE table_schema = $1 AND "
            "table_name = $2 AND table_comment = CONCAT($3, $4)",
            WORDS(schema, new_table, MY_NEW_TABLE_COMMENT, json_get_string(ticket, "lock", "")),
            error);
    if (!id)
        return fail_null(error, LADLE_ERROR_FAILED,
                         "the server does not remember commits, and the account may not keep the "
                         "table " COMMITS ", which would");
    if (g_get_real_time() / G_USEC_PER_SEC - g_ascii_strtoll(id, NULL, 10) > MEMORY_SECONDS)
        return fail_null(error, LADLE_ERROR_FAILED, "it is too long ago");

    g_autofree char *commits = my_name(schema, COMMITS);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT 1 FROM %s WHERE id = ", commits);
    sql_append_literal(sql, &witness->dialect, id);
    return my_query(witness, sql->str, error);
}

Outcome my_export_outcome(Session *session, const json_t *ticket, GError **error)
{
    MySession *witness = my_session(session);
    const char *lock = json_get_string(ticket, "lock", "");
    g_autoptr(json_t) proof =
        end_session(witness, lock, error) ? find_proof(witness, ticket, error) : NULL;

    if (!proof)
        return OUTCOME_UNKNOWN;
    if (json_array_size(proof) > 0)
        return OUTCOME_COMMITTED;
    if (!g_str_equal(witness->server, json_get_string(ticket, "server", ""))) {
        g_set_error(error, LADLE_ERROR, LADLE_ERROR_FAILED,
                    "the URL now leads to another server, which may not have got the rows yet");
        return OUTCOME_UNKNOWN;
    }
    if (json_object_get(ticket, "new_table"))
        drop_table(witness, json_get_string(ticket, "schema", ""), lock, NULL);
    return OUTCOME_ROLLED_BACK;
}

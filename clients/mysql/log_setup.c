/* Checks the server, the rights and the tables. Nothing is changed. */
#include "clients/mysql/log.h"

#define MYSQL_RENAMED_STATUS 80200

enum {
    STATUS_FILE,
    STATUS_OFFSET,
    STATUS_ONLY,
    STATUS_IGNORED
};

bool my_log_advise_grant(MySession *my, const char *rights, const char *object, GError **error)
{
    if (!error || !error_is(*error, LADLE_ERROR_DENIED))
        return false;

    g_autoptr(GError) cause = g_steal_pointer(error);
    g_autoptr(json_t) row = my_query(my, "SELECT CURRENT_USER()", NULL);
    g_autofree char *account = g_strdup(sql_cell(row, 0, 0) ?: "");
    char *at = strrchr(account, '@');

    if (at)
        *at = '\0';
    return fail(error, LADLE_ERROR_DENIED, "%s. Run GRANT %s ON %s TO '%s'@'%s'", cause->message,
                rights, object, account, at ? at + 1 : "%");
}

json_t *my_log_status(MySession *my, BinlogPlace *end, GError **error)
{
    bool renamed = !my->is_mariadb && my->version >= MYSQL_RENAMED_STATUS;
    json_t *status = my_query(my, renamed ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS", error);

    if (!status)
        my_log_advise_grant(my, "REPLICATION CLIENT, REPLICATION SLAVE", "*.*", error);
    g_strlcpy(end->file, sql_cell(status, 0, STATUS_FILE) ?: "", sizeof end->file);
    end->offset = (uint64_t)sql_cell_integer(status, 0, STATUS_OFFSET, 0);
    return status;
}

/* Whether the server applies another's changes without logging them. */
static bool check_replica(MySession *my, GError **error)
{
    g_autoptr(json_t) sources =
        my_query(my,
                 my->is_mariadb         ? "SHOW GLOBAL STATUS WHERE (variable_name, value) NOT IN "
                                          "(('Slaves_running', '0'), ('wsrep_connected', 'OFF')) AND "
                                          "variable_name IN ('Slaves_running', 'wsrep_connected')"
                 : my->version >= 80022 ? "SHOW REPLICA STATUS"
                                        : "SHOW SLAVE STATUS",
                 error);

    if (!sources)
        return my_log_advise_grant(my, "REPLICATION CLIENT", "*.*", error);
    return json_array_size(sources) == 0 ||
           fail(error, LADLE_ERROR_INVALID,
                "the server is a replica that does not log what it applies; add log_slave_updates "
                "to its options and restart it, or connect to the primary");
}

static bool check_server(MySession *my, GError **error)
{
    g_autoptr(json_t) row = my_query(
        my, "SELECT @@GLOBAL.log_bin, @@GLOBAL.binlog_format, @@GLOBAL.log_slave_updates", error);

    if (!row)
        return false;
    if (!sql_cell_integer(row, 0, 0, 0))
        return fail(
            error, LADLE_ERROR_INVALID,
            "the server keeps no binary log; add log_bin, server_id=1 and binlog_format=ROW "
            "to its options, and restart it");
    if (g_strcmp0(sql_cell(row, 0, 1), "ROW") != 0)
        return fail(error, LADLE_ERROR_INVALID,
                    "the server's binlog_format is %s; run SET %s binlog_format = 'ROW'%s, and "
                    "have the sessions that write reconnect",
                    sql_cell(row, 0, 1) ?: "", my->is_mariadb ? "GLOBAL" : "PERSIST",
                    my->is_mariadb ? ", add that to its options" : "");
    return sql_cell_integer(row, 0, 2, 0) || check_replica(my, error);
}

static bool lists(const char *list, const char *name)
{
    g_auto(GStrv) names = g_strsplit(list, ",", 0);

    return g_strv_contains((const char *const *)names, name);
}

static bool check_table(MySession *my, const json_t *status, const Selection *selection,
                        GError **error)
{
    const char *only = sql_cell(status, 0, STATUS_ONLY) ?: "";
    g_autofree char *name = my_name(selection->schema, selection->table);

    if (*only ? !lists(only, selection->schema)
              : lists(sql_cell(status, 0, STATUS_IGNORED) ?: "", selection->schema))
        return fail(error, LADLE_ERROR_INVALID,
                    "the server does not log the database %s; change its option %s, and restart it",
                    selection->schema, *only ? "binlog_do_db" : "binlog_ignore_db");

    g_autoptr(json_t) row =
        my_ask_file(my, "log_table", WORDS(selection->schema, selection->table), error);
    if (json_array_size(row) == 0)
        return row != NULL;
    if (g_strcmp0(sql_cell(row, 0, 0), "BASE TABLE") != 0)
        return fail(error, LADLE_ERROR_INVALID,
                    "the method log is for plain tables, and the type of %s is %s; use diff", name,
                    sql_cell(row, 0, 0) ?: "");
    if (g_strcmp0(sql_cell(row, 0, 1), "InnoDB") != 0)
        return fail(error, LADLE_ERROR_INVALID,
                    "the method log is for InnoDB, and %s is a table of %s; run ALTER TABLE %s "
                    "ENGINE = InnoDB, or use diff",
                    name, sql_cell(row, 0, 1) ?: "", name);
    return sql_cell_integer(row, 0, 2, 0) == 0 ||
           fail(error, LADLE_ERROR_INVALID,
                "%s has times in an old format, which the log does not describe; run ALTER TABLE "
                "%s FORCE",
                name, name);
}

static bool check_streaming(MySession *my, const BinlogPlace *end, GError **error)
{
    g_autoptr(json_t) position = binlog_place_to_json(end);
    g_autoptr(Binlog) log = binlog_new(position, false);

    return my_log_stream(my, log, end, my->sql.session.cancel, error);
}

bool my_log_prepare(Session *session, LogCapture *capture, GError **error)
{
    MySession *my = my_session(session);
    BinlogPlace end;

    if (json_object_get(capture->options, "publication"))
        return fail(error, LADLE_ERROR_INVALID,
                    "\"publication\" is only for PostgreSQL; leave it out");

    g_autoptr(json_t) status = check_server(my, error) ? my_log_status(my, &end, error) : NULL;

    /* A real run reads the log before it reads a row. */
    if (!status || (capture->dry_run && !check_streaming(my, &end, error)))
        return false;
    for (size_t i = 0; i < capture->count; i++) {
        LogTable *table = capture->tables[i];

        if (!table->error && check_table(my, status, table->selection, &table->error))
            my->follows_log = true;
    }
    return true;
}

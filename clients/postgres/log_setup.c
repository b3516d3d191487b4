/* Checks the server and the tables, and makes and removes the publication. */
#include "clients/postgres/log.h"
#include "clients/postgres/replication.h"
#include "core/database_changes.h"

#define OLDEST_SERVER 130000
#define SENDS_GENERATED_SINCE 180000

json_t *pg_log_server(PgSession *pg, const LogCapture *capture, GError **error)
{
    return pg_query_json(pg, "log_server",
                         PG_PARAMETERS(capture->name, pg_log_publication(capture)), error);
}

json_t *pg_log_table(PgSession *pg, const LogCapture *capture, const LogTable *table,
                     GError **error)
{
    g_autofree char *name = pg_table_name(table->selection->schema, table->selection->table);

    return pg_query_json(pg, "log_table", PG_PARAMETERS(name, pg_log_publication(capture)), error);
}

static bool has(const json_t *server, const char *object)
{
    return json_is_object(json_object_get(server, object));
}

static bool makes_publication(const LogCapture *capture)
{
    return g_str_equal(pg_log_publication(capture), capture->name);
}

static bool check_server(PgSession *pg, const LogCapture *capture, const json_t *server,
                         GError **error)
{
    const char *name = pg->session.database->settings.name;
    const char *role = json_get_string(server, "role", "");

    if (!g_str_equal(json_get_string(server, "wal_level", ""), "logical"))
        return fail(error, LADLE_ERROR_INVALID,
                    "%s has wal_level = %s; run ALTER SYSTEM SET wal_level = logical and restart "
                    "it, or use the method diff",
                    name, json_get_string(server, "wal_level", ""));
    if (json_get_boolean(server, "standby", false))
        return fail(error, LADLE_ERROR_INVALID, "%s is a standby; the method log needs its primary",
                    name);
    if (!json_get_boolean(server, "replicates", false))
        return fail(error, LADLE_ERROR_DENIED,
                    "the role %s may not read the log; run ALTER ROLE %s REPLICATION", role, role);
    if (has(server, "publication"))
        return json_get_boolean(json_object_get(server, "publication"), "whole", false) ||
               fail(error, LADLE_ERROR_INVALID,
                    "the publication %s leaves out some kinds of change; it must publish insert, "
                    "update, delete and truncate",
                    pg_log_publication(capture));
    return makes_publication(capture) ||
           fail(error, LADLE_ERROR_INVALID,
                "there is no publication \"%s\" in this database; create it, or leave "
                "\"incremental.publication\" out",
                pg_log_publication(capture));
}

static const char *why_lost(const LogCapture *capture, const json_t *server, const LogTable *table)
{
    const json_t *position = table->position;
    const json_t *slot = json_object_get(server, "slot");

    if (!json_is_object(slot))
        return "is gone";
    if (json_get_boolean(slot, "lost", false))
        return "has lost WAL, which max_slot_wal_keep_size limits";
    if (!has(server, "publication") ||
        !g_str_equal(json_get_string(position, "publication", ""), pg_log_publication(capture)))
        return "no longer has its publication";
    /* Another table of that name is read whole, and needs nothing from the log. */
    if (json_object_get(position, "table") && table->notes &&
        json_differ_in(position, table->notes, "table"))
        return NULL;
    if (pg_lsn_parse(json_get_string(slot, "confirmed", NULL)) >
        pg_lsn_parse(json_get_string(position, "lsn", NULL)))
        return "was made anew, or has moved on without this table";
    return NULL;
}

bool pg_log_check_positions(const LogCapture *capture, const json_t *server)
{
    bool reached = true;

    for (size_t i = 0; i < capture->count; i++) {
        LogTable *table = capture->tables[i];
        const char *reason = table->position ? why_lost(capture, server, table) : NULL;

        if (reason && !table->error)
            g_set_error(&table->error, LADLE_ERROR, LADLE_ERROR_NOT_FOUND,
                        "the replication slot %s %s", capture->name, reason);
        reached &= !reason;
    }
    return reached;
}

static bool may_publish(const PgSession *pg, const LogCapture *capture)
{
    return makes_publication(capture) && pg->session.database->settings.writable;
}

/* The server refuses each UPDATE and DELETE of a published table whose rows it cannot name. */
static bool check_identity(const json_t *member, GError **error)
{
    const char *name = json_get_string(member, "name", "");

    if (!json_get_boolean(member, "full", false) &&
        !json_is_array(json_object_get(member, "identity")))
        return fail(error, LADLE_ERROR_INVALID,
                    "%s has no replica identity, so publishing it would make its updates and "
                    "deletes fail; give it a primary key that is not deferrable, or run ALTER "
                    "TABLE %s REPLICA IDENTITY FULL",
                    name, name);
    return !json_get_boolean(member, "unsent", false) ||
           fail(error, LADLE_ERROR_INVALID,
                "the replica identity of %s has a generated column that the log leaves out, so "
                "publishing it would make its updates and deletes fail; give it an identity "
                "without one, or for a stored column set publish_generated_columns = stored on "
                "the publication",
                name);
}

static bool check_member(const Database *database, const LogCapture *capture, const json_t *server,
                         const json_t *member, GError **error)
{
    const char *name = json_get_string(member, "name", "");

    if (!json_get_boolean(member, "logged", false))
        return fail(error, LADLE_ERROR_INVALID,
                    "%s is a view, or a foreign or unlogged table, whose changes are not in the "
                    "log; use the method diff",
                    name);
    if (!check_identity(member, error))
        return false;
    if (json_get_boolean(member, "published", false))
        return true;
    if (!makes_publication(capture))
        return fail(error, LADLE_ERROR_INVALID,
                    "%s is not in the publication %s; add it with ALTER PUBLICATION", name,
                    pg_log_publication(capture));
    if (!database->settings.writable || !json_get_boolean(member, "owned", false))
        return fail(error, LADLE_ERROR_DENIED,
                    "Ladle cannot publish %s, since %s. Or have its owner run CREATE PUBLICATION "
                    "lake FOR TABLE %s, and set \"incremental.publication\" to \"lake\"",
                    name,
                    database->settings.writable
                        ? "the role does not own it; connect as its owner"
                        : "the connection is not writable; set writable = true for it",
                    name);
    return has(server, "publication") || json_get_boolean(server, "creates", false) ||
           fail(error, LADLE_ERROR_DENIED,
                "the role may not create a publication; run GRANT CREATE ON DATABASE %s TO %s, or "
                "name one in \"incremental.publication\"",
                json_get_string(server, "database", ""), json_get_string(server, "role", ""));
}

static bool read_notes(PgSession *pg, const LogCapture *capture, LogTable *table, GError **error)
{
    json_decref(table->notes);
    return (table->notes = pg_log_table(pg, capture, table, error));
}

static bool check_table(PgSession *pg, const LogCapture *capture, const json_t *server,
                        LogTable *table, GError **error)
{
    size_t index;
    json_t *member;

    if (!read_notes(pg, capture, table, error))
        return false;
    if (json_get_boolean(table->notes, "inherited", false))
        return fail(error, LADLE_ERROR_INVALID,
                    "other tables inherit from it, and no key spans them; capture those by their "
                    "own names, or use the method diff");
    if (json_get_boolean(table->notes, "narrowed", false))
        return fail(error, LADLE_ERROR_INVALID,
                    "the publication %s has a row filter, a column list or "
                    "publish_via_partition_root for it; use one without",
                    pg_log_publication(capture));
    json_array_foreach (json_object_get(table->notes, "members"), index, member)
        if (!check_member(pg->session.database, capture, server, member, error))
            return false;
    return true;
}

/* Runs "`before` name `after`" and commits, without queueing behind other locks for long. */
static bool change_publication(PgSession *pg, const char *before, const char *name,
                               const char *after, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);

    g_string_printf(sql, "SET LOCAL lock_timeout = '%ds'; %s ",
                    pg->session.database->settings.yield_seconds, before);
    pg_append_name(sql, name);
    g_string_append_printf(sql, " %s", after);
    return pg_script(pg, sql->str, error) ||
           fail_within(error, "cannot change the publication %s: ", name);
}

/* Partitions are published one by one: through their parent, a later one without a replica
 * identity would be published too. */
static bool publish(PgSession *pg, const LogCapture *capture, const json_t *server, LogTable *table,
                    GError **error)
{
    g_autoptr(GString) change = g_string_new(NULL);
    size_t index;
    json_t *member;

    /* Another entry of the request may have published it since it was checked. */
    if (!check_table(pg, capture, server, table, error))
        return false;
    json_array_foreach (json_object_get(table->notes, "members"), index, member)
        if (!json_get_boolean(member, "published", false))
            g_string_append_printf(change, "%s ONLY %s", change->len ? "," : "ADD TABLE",
                                   json_get_string(member, "name", ""));
    return change->len == 0 ||
           (change_publication(pg, "ALTER PUBLICATION", capture->name, change->str, error) &&
            read_notes(pg, capture, table, error));
}

/* Gives the application back the updates and deletes of a table that has lost its identity. */
static bool unpublish_unidentified(PgSession *pg, const LogCapture *capture, LogTable *table,
                                   GError **error)
{
    g_autoptr(GString) change = g_string_new(NULL);
    size_t index;
    json_t *member;

    /* A table that cannot even be looked at has its own error. */
    if (!read_notes(pg, capture, table, NULL))
        return true;
    json_array_foreach (json_object_get(table->notes, "members"), index, member)
        if (json_get_boolean(member, "published", false) && !check_identity(member, NULL))
            g_string_append_printf(change, "%s ONLY %s", change->len ? "," : "DROP TABLE",
                                   json_get_string(member, "name", ""));
    return change->len == 0 ||
           change_publication(pg, "ALTER PUBLICATION", capture->name, change->str, error);
}

static bool unpublish_others(PgSession *pg, const LogCapture *capture, const json_t *server,
                             GError **error)
{
    g_autoptr(json_t) others =
        json_copy(json_object_get(json_object_get(server, "publication"), "tables"));
    g_autoptr(GString) change = g_string_new(NULL);
    const char *oid;
    size_t index;
    json_t *item;

    for (size_t i = 0; i < capture->count; i++) {
        if (!capture->tables[i]->notes)
            return true;
        json_array_foreach (json_object_get(capture->tables[i]->notes, "members"), index, item) {
            g_autofree char *own = g_strdup_printf("%lld", json_get_integer(item, "oid", 0));
            json_object_del(others, own);
        }
    }
    json_object_foreach (others, oid, item)
        g_string_append_printf(change, "%s ONLY %s", change->len ? "," : "DROP TABLE",
                               json_string_value(item));
    return change->len == 0 ||
           change_publication(pg, "ALTER PUBLICATION", capture->name, change->str, error);
}

bool pg_log_drop(Session *session, const char *name, GError **error)
{
    PgSession *pg = pg_session(session);

    return pg_slot_drop(pg, name, error) &&
           (!session->database->settings.writable ||
            change_publication(pg, "DROP PUBLICATION IF EXISTS", name, "", error));
}

/* A slot cannot decode WAL that is older than its publication, so that is made first. */
static bool set_up(PgSession *pg, LogCapture *capture, const json_t *server, GError **error)
{
    bool anew = capture->afresh || !has(server, "slot") || !has(server, "publication") ||
                json_get_boolean(json_object_get(server, "slot"), "lost", false);
    bool publishes = may_publish(pg, capture);
    const char *options = PQserverVersion(pg->link) >= SENDS_GENERATED_SINCE
                              ? "WITH (publish_generated_columns = stored)"
                              : "";
    bool joins = anew;

    if (!publishes && !has(server, "publication"))
        return fail(error, LADLE_ERROR_DENIED,
                    "the connection is not writable; set writable = true for it, or name a "
                    "publication in \"incremental.publication\"");
    if (anew && !pg_slot_drop(pg, capture->name, error))
        return false;
    /* What a run shares with another first run is not its own to remove. */
    capture->created = anew && !json_get_boolean(server, "starting", false);
    if (!has(server, "publication") &&
        !change_publication(pg, "CREATE PUBLICATION", capture->name, options, error))
        return false;
    if (publishes && capture->complete && !unpublish_others(pg, capture, server, error))
        return false;
    for (size_t i = 0; i < capture->count; i++) {
        LogTable *table = capture->tables[i];

        if (!table->error && (!publishes || publish(pg, capture, server, table, &table->error)))
            joins |= !json_equal(json_object_get(table->position, "layout"),
                                 json_object_get(table->notes, "layout"));
    }
    return (!anew || pg_slot_create(pg, capture, error)) && (!joins || pg_await_writers(pg, error));
}

static bool check_and_set_up(PgSession *pg, LogCapture *capture, GError **error)
{
    g_autoptr(json_t) server = pg_log_server(pg, capture, error);
    bool any = false;

    if (!server || !check_server(pg, capture, server, error))
        return false;
    for (size_t i = 0; i < capture->count; i++)
        check_table(pg, capture, server, capture->tables[i], &capture->tables[i]->error);
    pg_log_check_positions(capture, server);
    for (size_t i = 0; i < capture->count; i++) {
        LogTable *table = capture->tables[i];

        any |= !table->error;
        if (table->error && may_publish(pg, capture) && !capture->dry_run &&
            !unpublish_unidentified(pg, capture, table, error))
            return false;
    }
    return !any || capture->dry_run || set_up(pg, capture, server, error);
}

bool pg_log_prepare(Session *session, LogCapture *capture, GError **error)
{
    PgSession *pg = pg_session(session);

    if (PQserverVersion(pg->link) < OLDEST_SERVER)
        return fail(error, LADLE_ERROR_INVALID,
                    "the method log needs PostgreSQL 13 or later; use trigger or diff");

    /* Of two first runs, the second must find the publication that the first has made. */
    g_autoptr(PGresult) locked =
        pg_query(pg, "SELECT pg_catalog.pg_advisory_lock(pg_catalog.hashtextextended($1, 0))",
                 PG_PARAMETERS(capture->name), error);
    bool ready = locked && check_and_set_up(pg, capture, error);
    return locked &&
           pg_script(pg, "SELECT pg_catalog.pg_advisory_unlock_all()", ready ? error : NULL) &&
           ready;
}

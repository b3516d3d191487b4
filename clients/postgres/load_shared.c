/* Its maker holds an advisory lock for as long as it lives. A second table lists the shares that
 * are in it, by a key that lets only one attempt at each commit. */
#include "clients/postgres/load_shared.h"

/* The first half of that lock's key. The hash of the stage's name is the second. */
#define LOCK_CLASS "1281451117"
#define MARK "Rows of a Ladle export on their way; removed when it has ended"
#define SHARES_SUFFIX "_shares"

static char *name_of(const char *run_id)
{
    return g_strdelimit(g_strconcat(STAGE_NAME "_", run_id, NULL), "-", '_');
}

void pg_stage_name(PgLoad *load, const char *schema, const char *run_id)
{
    load->stage_name = run_id ? name_of(run_id) : g_strdup(STAGE_NAME);
    load->stage = pg_table_name(run_id ? schema : "pg_temp", load->stage_name);
}

/* `stage` is quoted. */
static char *shares_of(const char *stage)
{
    return g_strdup_printf("%.*s" SHARES_SUFFIX "\"", (int)strlen(stage) - 1, stage);
}

static void append_drop(GString *sql, const char *stage)
{
    g_autofree char *shares = shares_of(stage);

    g_string_append_printf(sql, "DROP TABLE IF EXISTS %s, %s;", stage, shares);
}

void pg_stage_append_drop(const PgLoad *load, GString *sql)
{
    append_drop(sql, load->stage);
}

/* The schema's default privileges may show others what the target hides from them. */
static bool keep_private(PgSession *pg, const char *stage, GError **error)
{
    g_autoptr(PGresult) grantees = pg_query(
        pg,
        "SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END FROM "
        "pg_catalog.pg_class, pg_catalog.aclexplode(relacl) WHERE oid = $1::regclass AND grantee "
        "<> relowner",
        PG_PARAMETERS(stage), error);
    g_autoptr(GString) sql = g_string_new(NULL);

    for (int i = 0; grantees && i < PQntuples(grantees); i++)
        g_string_append_printf(sql, "REVOKE ALL ON %s FROM %s;", stage, PQgetvalue(grantees, i, 0));
    return grantees && (sql->len == 0 || pg_script(pg, sql->str, error));
}

static bool sweep(Session *session, const char *run_id, GError **error)
{
    PgSession *pg = pg_session(session);
    g_autofree char *own = run_id ? name_of(run_id) : g_strdup("");
    g_autoptr(PGresult) stages = pg_query(
        pg,
        "SELECT nspname, relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON "
        "n.oid = relnamespace WHERE CASE WHEN relname LIKE '" STAGE_NAME "%' AND relowner = "
        "(SELECT oid FROM pg_catalog.pg_roles WHERE rolname = current_user) AND "
        "pg_catalog.obj_description(c.oid, 'pg_class') = '" MARK "' THEN relname = $1 OR "
        "pg_catalog.pg_try_advisory_xact_lock_shared(" LOCK_CLASS
        ", pg_catalog.hashtext(relname)) END",
        PG_PARAMETERS(own), error);

    for (int i = 0; stages && i < PQntuples(stages); i++) {
        bool is_own = g_str_equal(PQgetvalue(stages, i, 1), own);
        g_autofree char *stage = pg_table_name(PQgetvalue(stages, i, 0), PQgetvalue(stages, i, 1));
        g_autoptr(GString) sql = g_string_new(NULL);

        g_string_printf(sql, "SET LOCAL lock_timeout = '%ds';",
                        is_own ? session_patience_seconds(session) : 1);
        append_drop(sql, stage);
        /* Another's that is still being filled goes with the last of those who fill it. */
        if (!pg_script(pg, sql->str, is_own ? error : NULL) && is_own)
            return fail_within(error, "cannot drop %s: ", stage);
    }
    return stages != NULL;
}

static bool create(Session *session, const LoadSpec *spec, const char *schema, const char *run_id,
                   GError **error)
{
    PgLoad load = {.pg = pg_session(session),
                   .spec = spec,
                   .table = (const PgLoadTable *)spec->table,
                   .shared = true};

    pg_stage_name(&load, schema, run_id);

    g_autofree char *name = load.stage_name;
    g_autofree char *stage = load.stage;
    g_autofree char *shares = shares_of(stage);
    g_autoptr(GString) sql = g_string_new(NULL);

    g_string_printf(sql,
                    "BEGIN; SELECT pg_catalog.pg_advisory_lock(" LOCK_CLASS
                    ", pg_catalog.hashtext('%s')); CREATE UNLOGGED TABLE %s (share bigint PRIMARY "
                    "KEY);",
                    name, shares);
    if (!sweep(session, NULL, error) || !pg_stage_declare(&load, sql, error))
        return false;
    g_string_append_printf(sql, "COMMENT ON TABLE %s IS '" MARK "'", stage);
    return (pg_script(load.pg, sql->str, error) && keep_private(load.pg, stage, error) &&
            pg_script(load.pg, "COMMIT", error)) ||
           fail_within(error, "cannot create a staging table in the schema %s: ", schema);
}

static json_t *hand_in(Load *base, size_t share, GError **error)
{
    PgLoad *load = (PgLoad *)base;
    g_autofree char *shares = shares_of(load->stage);
    g_autofree char *sql =
        g_strdup_printf("INSERT INTO %s VALUES (%zu) ON CONFLICT DO NOTHING", shares, share);
    g_autoptr(PGresult) noted =
        pg_load_flush(load, error) ? pg_query(load->pg, sql, NULL, error) : NULL;

    if (!noted ||
        !pg_script(load->pg, g_str_equal(PQcmdTuples(noted), "1") ? "COMMIT" : "ROLLBACK", error))
        return NULL;

    json_t *layouts = json_array();
    for (guint i = 0; i < load->layouts->len; i++) {
        const PgLayout *layout = load->layouts->pdata[i];
        json_t *columns = json_array();

        for (size_t j = 0; j < layout->count; j++)
            json_array_append_new(columns, json_integer((json_int_t)layout->columns[j]));
        json_array_append_new(layouts,
                              json_pack("{s:o, s:b}", "columns", columns, "text", layout->text));
    }
    return layouts;
}

static void add_layout(PgLoad *load, const json_t *layout)
{
    const json_t *listed = json_object_get(layout, "columns");
    g_autofree size_t *columns = g_new(size_t, json_array_size(listed) + 1);

    for (size_t i = 0; i < json_array_size(listed); i++)
        columns[i] = json_integer_value(json_array_get(listed, i));
    pg_load_add_layout(load, columns, json_array_size(listed),
                       json_get_boolean(layout, "text", false));
}

static bool adopt(Load *base, const json_t *receipts, int64_t rows, GError **error)
{
    PgLoad *load = (PgLoad *)base;
    g_autofree char *sql = g_strconcat("SELECT count(*) FROM ", load->stage, NULL);
    g_autoptr(PGresult) staged = pg_query(load->pg, sql, NULL, error);
    size_t i, j;
    json_t *receipt, *layout;

    json_array_foreach (receipts, i, receipt)
        json_array_foreach (receipt, j, layout)
            add_layout(load, layout);
    return staged && (g_ascii_strtoll(PQgetvalue(staged, 0, 0), NULL, 10) == rows ||
                      fail(error, LADLE_ERROR_CONFLICT,
                           "the staging table holds %s rows where %" G_GINT64_FORMAT
                           " were loaded; run it again",
                           PQgetvalue(staged, 0, 0), rows));
}

const StageOps pg_stage_ops = {create, hand_in, adopt, sweep};

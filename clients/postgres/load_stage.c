#include "clients/postgres/encode_limits.h"
#include "clients/postgres/load_merge.h"

#define FOREIGN_KEY_VIOLATION "23503"

static int64_t number_at(const PGresult *result, int row, int column)
{
    return g_ascii_strtoll(PQgetvalue(result, row, column), NULL, 10);
}

static const char *declared_type(const PgLoad *load, size_t column)
{
    return json_get_string(pg_column_facts(load->table, column), "type", "text");
}

/* Appends the condition that the table's column would keep the staged value. */
static void append_is_kept(GString *sql, const PgLoad *load, size_t column)
{
    pg_append_columns(sql, load->table, &column, 1, "");
    pg_append_columns(sql, load->table, &column, 1, " = CAST(");
    g_string_append_printf(sql, " AS %s)", declared_type(load, column));
}

/* A column without the modifier by which the table's rounds, and with a check in its place. */
static bool append_checked_type(GString *sql, const PgLoad *load, size_t column, GError **error)
{
    const PgType *type = &load->table->types[column];
    g_autofree char *oid = g_strdup_printf("%u", type->oid);
    g_autoptr(PGresult) name =
        pg_query(load->pg, "SELECT pg_catalog.format_type($1, -1)", PG_PARAMETERS(oid), error);

    if (!name)
        return false;
    g_string_append_printf(sql, "%s%s CONSTRAINT \"" STAGE_CHECK "%zu\" CHECK ((",
                           PQgetvalue(name, 0, 0), type->element_oid ? "[]" : "", column);
    append_is_kept(sql, load, column);
    /* Even where loss is allowed, the cast finds a value that is too large while it has a line. */
    g_string_append(sql, load->spec->losses[column].allowed ? ")::int >= 0)" : "))");
    return true;
}

bool pg_stage_declare(PgLoad *load, GString *sql, GError **error)
{
    g_string_append_printf(sql,
                           "CREATE %s TABLE %s (" STAGE_LAYOUT " bigint, " STAGE_PART
                           " bigint, " STAGE_POSITION " bigint, " STAGE_ROW
                           " bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000)",
                           load->shared ? "UNLOGGED" : "TEMPORARY", load->stage);
    for (size_t i = 0; i < load->table->table.columns->count; i++) {
        if (load->table->table.computed[i])
            continue;
        pg_append_columns(sql, load->table, &i, 1, ", ");
        g_string_append_c(sql, ' ');
        if (!pg_only_server_can_check(load->table, i))
            g_string_append(sql, declared_type(load, i));
        else if (!append_checked_type(sql, load, i, error))
            return false;
    }
    g_string_append(sql, load->shared ? ");" : ") ON COMMIT DROP;");
    return true;
}

static bool count_losses(PgLoad *load, GError **error)
{
    const Schema *columns = load->table->table.columns;

    for (size_t i = 0; i < columns->count; i++) {
        if (!load->spec->losses[i].allowed || load->table->table.computed[i] ||
            !pg_only_server_can_check(load->table, i))
            continue;

        g_autoptr(GString) sql = g_string_new(NULL);
        g_string_printf(sql, "SELECT count(*) FROM %s WHERE NOT ", load->stage);
        append_is_kept(sql, load, i);

        g_autoptr(PGresult) result = pg_query(load->pg, sql->str, NULL, error);
        if (!result)
            return false;
        load->spec->on_loss(load->spec->context, i, (uint64_t)number_at(result, 0, 0));
    }
    return true;
}

static bool drop_superseded(PgLoad *load, GError **error)
{
    g_autoptr(GString) key = g_string_new(NULL);

    if (load->spec->key_count == 0)
        return true;
    pg_append_columns(key, load->table, load->spec->key, load->spec->key_count, "");

    g_autofree char *sql = g_strdup_printf(
        "DELETE FROM %s WHERE " STAGE_ROW " IN (SELECT " STAGE_ROW " FROM (SELECT " STAGE_ROW
        ", row_number() OVER (PARTITION BY %s ORDER BY " STAGE_PART " DESC, " STAGE_ROW
        " DESC) AS age FROM %s WHERE num_nulls(%s) = 0) ranked WHERE age > 1)",
        load->stage, key->str, load->stage, key->str);
    g_autofree char *analyze = g_strconcat("ANALYZE ", load->stage, NULL);
    g_autoptr(PGresult) result = NULL;
    if (!pg_script(load->pg, analyze, error) || !(result = pg_query(load->pg, sql, NULL, error)))
        return false;
    load->counts.superseded = g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
    return true;
}

static Attempt attempt_merge(PgLoad *load, size_t first, size_t last, GError **error)
{
    g_autofree char *sql = pg_merge_statement(load, first, last);
    g_autoptr(PGresult) result = NULL;
    Attempt attempt =
        pg_attempt_start(load, sql, error) ? pg_attempt_end(load, &result, error) : ATTEMPT_FAILED;

    if (attempt == ATTEMPT_TAKEN && PQnfields(result) == 0) {
        load->counts.inserted += g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
    } else if (attempt == ATTEMPT_TAKEN) {
        load->counts.inserted += number_at(result, 0, 0);
        load->counts.deleted += number_at(result, 0, 1);
        load->counts.updated += number_at(result, 0, 2);
    }
    return attempt;
}

/* Refuses the staged rows `s` that meet a condition. With none, no row is to blame. */
static bool refuse_where(PgLoad *load, const char *condition, GError **error)
{
    g_autofree char *sql = g_strdup_printf(
        "WITH gone AS (DELETE FROM %s s WHERE %s RETURNING " STAGE_PART ", " STAGE_POSITION
        ", " STAGE_ROW ") SELECT * FROM gone ORDER BY 1, 3 LIMIT %d",
        load->stage, condition, load->spec->tolerant ? INT32_MAX : 1);
    g_autoptr(PGresult) rows = pg_query(load->pg, sql, NULL, error);

    if (!rows)
        return false;
    for (int i = 0; i < PQntuples(rows); i++)
        if (!pg_load_refuse(load, (RowOrigin){number_at(rows, i, 0), number_at(rows, i, 1)}, error))
            return false;
    return PQntuples(rows) > 0 || pg_fail(load->pg, load->refusal, error);
}

static bool refuse_number(PgLoad *load, size_t number, GError **error)
{
    g_autofree char *condition = g_strdup_printf(STAGE_ROW " = %zu", number);

    return refuse_where(load, condition, error);
}

static Attempt attempt_range(void *context, size_t first, size_t count, size_t *culprit,
                             GError **error)
{
    PgLoad *load = context;
    Attempt attempt = attempt_merge(load, first + 1, first + count, error);
    g_autofree char *index = g_strdup_printf(
        "CREATE INDEX IF NOT EXISTS %s_rows ON %s (" STAGE_ROW ")", load->stage_name, load->stage);

    if (attempt == ATTEMPT_REFUSED && !pg_script(load->pg, index, error))
        return ATTEMPT_FAILED;
    return attempt;
}

static bool refuse_in_range(void *context, size_t row, GError **error)
{
    return refuse_number(context, row + 1, error);
}

static bool violates_foreign_key(const PgLoad *load)
{
    return !g_strcmp0(PQresultErrorField(load->refusal, PG_DIAG_SQLSTATE), FOREIGN_KEY_VIOLATION);
}

/* Refuses the rows whose parent, by the key that was violated, will not be there. */
static bool refuse_orphans(PgLoad *load, GError **error)
{
    const char *violated = PQresultErrorField(load->refusal, PG_DIAG_CONSTRAINT_NAME);
    size_t index;
    json_t *key;

    json_array_foreach (json_object_get(load->table->facts, "foreign_keys"), index, key) {
        const char *matches = json_get_string(key, "matches", "");
        bool to_itself = json_get_boolean(key, "to_itself", false);

        if (g_strcmp0(json_get_string(key, "name", NULL), violated) != 0)
            continue;

        g_autoptr(GString) orphan = g_string_new(json_get_string(key, "is_set", ""));
        if (to_itself)
            g_string_append_printf(orphan, " AND NOT EXISTS (SELECT FROM %s p WHERE %s)",
                                   load->stage, matches);
        if (!to_itself || !load->deletes_late)
            g_string_append_printf(orphan, " AND NOT EXISTS (SELECT FROM %s p WHERE %s)",
                                   json_get_string(key, "parent", ""), matches);
        load->refusal_is_shared = load->spec->tolerant;

        bool refused = refuse_where(load, orphan->str, error);
        load->refusal_is_shared = false;
        return refused;
    }
    return pg_fail(load->pg, load->refusal, error);
}

/* Tries some rows, and undoes them. Foreign keys are checked last, so rows that only they refuse
 * count as taken. Otherwise `refusal` is replaced. */
static Attempt probe(PgLoad *load, size_t first, size_t last, PGresult **refusal, GError **error)
{
    LoadCounts counts = load->counts;
    Attempt attempt = attempt_merge(load, first, last, error);

    load->counts = counts;
    if (attempt == ATTEMPT_FAILED || !pg_script(load->pg, "ROLLBACK TO ladle_search", error))
        return ATTEMPT_FAILED;
    if (attempt == ATTEMPT_TAKEN || violates_foreign_key(load))
        return ATTEMPT_TAKEN;
    PQclear(*refusal);
    *refusal = g_steal_pointer(&load->refusal);
    return ATTEMPT_REFUSED;
}

/* Finds the shortest start of the stage that is refused. */
static bool refuse_first_bad_row(PgLoad *load, size_t last, GError **error)
{
    g_autoptr(PGresult) refusal = g_steal_pointer(&load->refusal);
    Attempt attempt = ATTEMPT_REFUSED;

    if (!pg_script(load->pg, "SAVEPOINT ladle_search", error))
        return false;
    for (size_t sound = 0; last - sound > 1;) {
        size_t middle = sound + (last - sound) / 2;

        if ((attempt = probe(load, 1, middle, &refusal, error)) == ATTEMPT_FAILED)
            return false;
        *(attempt == ATTEMPT_TAKEN ? &sound : &last) = middle;
    }
    /* A foreign key can hide the error of an AFTER trigger, and then the search ends at the wrong
     * row. So an error from inside a function must come from that row alone too. */
    attempt = PQresultErrorField(refusal, PG_DIAG_CONTEXT)
                  ? probe(load, last, last, &refusal, error)
                  : ATTEMPT_REFUSED;
    if (attempt != ATTEMPT_REFUSED)
        return attempt == ATTEMPT_TAKEN && pg_fail(load->pg, refusal, error);
    PQclear(load->refusal);
    load->refusal = g_steal_pointer(&refusal);
    return pg_script(load->pg, "RELEASE ladle_search", error) && refuse_number(load, last, error);
}

static bool apply_at_once(PgLoad *load, size_t last, GError **error)
{
    for (;;) {
        Attempt attempt = attempt_merge(load, 1, last, error);

        if (attempt != ATTEMPT_REFUSED)
            return attempt == ATTEMPT_TAKEN;
        if (!(violates_foreign_key(load) ? refuse_orphans(load, error)
                                         : refuse_first_bad_row(load, last, error)))
            return false;
    }
}

bool pg_stage_apply(PgLoad *load, GError **error)
{
    g_autofree char *sql = g_strconcat("SELECT max(" STAGE_ROW ") FROM ", load->stage, NULL);
    g_autoptr(PGresult) extent = NULL;

    if (!count_losses(load, error) || !drop_superseded(load, error) ||
        !(extent = pg_query(load->pg, sql, NULL, error)))
        return false;

    size_t last = (size_t)number_at(extent, 0, 0);
    load->guarded = true;
    if (load->table->table.refers_to_itself || load->deletes_late)
        return apply_at_once(load, last, error);
    return sieve_rows(&(Sieve){attempt_range, refuse_in_range, load}, last, error);
}

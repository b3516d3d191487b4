/* A table's shadow lies beside it, with the one row of NAME_round.
 *
 * TRUNCATE and bulk loads fire no trigger. So each entry says whether a row came or went, and the
 * round has the number of rows before them. Where the table has another number, the summary says
 * "truncated" in a run whose number is UNSEEN less the difference. */
#include "clients/odbc/shadow.h"

#include "clients/odbc/catalog.h"
#include "clients/odbc/columns.h"

#define UNSEEN "-100000000000000000"
/* Oracle takes at most 1000 in a list. */
#define DELETED_AT_ONCE 900

typedef struct {
    OdbcSession *session;
    const char *schema, *name; /* the table's */
    char *own;                 /* needs no quotes, and leaves room for a suffix */
    char *owner;               /* this and the rest as SQL */
    char *table, *shadow, *round;
} Names;

static Names names_of(Session *base, const char *schema, const char *name)
{
    OdbcSession *session = odbc_session(base);
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, name, -1);
    g_autofree char *plain = g_ascii_strdown(name, -1);
    char *own = g_strdup_printf(SHADOW_PREFIX "%.24s_%.12s",
                                g_strcanon(plain, G_CSET_a_2_z G_CSET_DIGITS, '_'), sum);
    char *owner = sql_table_name(&session->spelling, NULL, schema);

    return (Names){session,
                   schema,
                   name,
                   own,
                   owner,
                   sql_table_name(&session->spelling, schema, name),
                   g_strconcat(owner, ".", own, NULL),
                   g_strconcat(owner, ".", own, "_round", NULL)};
}

static void names_clear(Names *names)
{
    g_free(names->own);
    g_free(names->owner);
    g_free(names->table);
    g_free(names->shadow);
    g_free(names->round);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Names, names_clear)

/* The rows of "shadow_objects". */
static json_t *find_objects(const Names *names, GError **error)
{
    OdbcSession *session = names->session;

    if (!odbc_dialect_has(session->dialect, "shadow_install"))
        return fail_null(error, LADLE_ERROR_INVALID,
                         "the method trigger is not for ODBC's generic dialect; use diff");
    return odbc_ask(session, "shadow_objects", WORDS(names->schema, names->own, names->owner),
                    error);
}

/* The key's columns as they are now. */
static Schema *key_columns(const Names *names, const json_t *key, GError **error)
{
    g_autofree OdbcColumn *columns = NULL;
    g_autoptr(Schema) all = odbc_source_columns(names->session, names->table, names->schema,
                                                names->name, &columns, error);
    g_autoptr(json_t) obstacles =
        all ? odbc_ask(names->session, "shadow_obstacle", WORDS(names->schema, names->name), error)
            : NULL;
    g_autoptr(Schema) picked = schema_new(NULL);

    if (!obstacles)
        return NULL;
    if (sql_cell(obstacles, 0, 0))
        return fail_null(error, LADLE_ERROR_INVALID, "%s; use the method diff",
                         sql_cell(obstacles, 0, 0));
    for (size_t i = 0; i < json_array_size(key); i++) {
        const char *name = json_string_value(json_array_get(key, i)) ?: "";
        gssize index = schema_find(all, name);

        if (index < 0)
            return fail_null(error, LADLE_ERROR_NOT_FOUND,
                             "its triggers' key column \"%s\" is gone", name);
        schema_add_copy(picked, &all->fields[index]);
    }
    return g_steal_pointer(&picked);
}

/* What the shadow depends on. */
static json_t *terms_of(const Schema *key)
{
    json_t *terms = json_pack("{s:[], s:[]}", "key", "types");

    for (size_t i = 0; i < key->count; i++) {
        json_array_append_new(json_object_get(terms, "key"), json_string(key->fields[i].name));
        json_array_append_new(json_object_get(terms, "types"),
                              json_string(key->fields[i].source_type));
    }
    return terms;
}

/* Lists the key by `form`, in which @1 is the name in the shadow, @2 that in the table, @3 the
 * type, and @4 and @5 those names as they are compared exactly. */
static char *list_key(const Names *names, const Schema *key, const char *form,
                      const char *separator)
{
    const OdbcSession *session = names->session;
    GString *list = g_string_new(NULL);

    for (size_t i = 0; i < key->count; i++) {
        const Field *field = &key->fields[i];
        g_autofree char *entry = g_strdup_printf("ladle_key_%zu", i + 1);
        g_autofree char *column = sql_table_name(&session->spelling, NULL, field->name);
        g_autofree char *exactly = field->type.kind == TYPE_STRING
                                       ? odbc_dialect_sql(session->dialect, "exactly", NULL)
                                       : NULL;
        g_autofree char *exact_entry = sql_fill(NULL, exactly ?: "@1", WORDS(entry));
        g_autofree char *exact_column = sql_fill(NULL, exactly ?: "@1", WORDS(column));
        g_autofree char *item = sql_fill(
            NULL, form, WORDS(entry, column, field->source_type, exact_entry, exact_column));

        g_string_append_printf(list, "%s%s", i ? separator : "", item);
    }
    return g_string_free(list, FALSE);
}

/* Each definition may commit, so the round's row comes last, and says that all is there. */
static void append_installation(GString *sql, const Names *names, const Schema *key)
{
    const OdbcDialect *dialect = names->session->dialect;
    g_autofree char *form = odbc_dialect_sql(dialect, "shadow_key", NULL);
    g_autofree char *declared = list_key(names, key, form ?: "@1 @3", ", ");
    g_autofree char *entries = list_key(names, key, "@1", ", ");
    g_autofree char *before =
        list_key(names, key, dialect == &odbc_oracle ? ":OLD.@2" : "OLD.@2", ", ");
    g_autofree char *after =
        list_key(names, key, dialect == &odbc_oracle ? ":NEW.@2" : "NEW.@2", ", ");
    g_autofree char *into = g_strdup_printf("INTO %s (ladle_change, %s)",
                                            dialect->dynamic ? names->own : names->shadow, entries);
    g_autofree char *bare = sql_table_name(&dialect->sql, NULL, names->name);
    g_autofree char *body = odbc_dialect_sql(dialect, "shadow_body", WORDS(into, before, after));
    g_autofree char *install = odbc_dialect_sql(
        dialect, "shadow_install",
        WORDS(names->table, names->shadow, names->own, declared, into, before, after, bare, body));
    g_autoptr(json_t) terms = terms_of(key);
    g_autofree char *text = json_dumps(terms, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_autofree char *round = g_uuid_string_random();
    g_autofree char *rest =
        sql_fill(&dialect->sql,
                 "CREATE TABLE @1 (ladle_round varchar(36), ladle_rows decimal(18), ladle_terms "
                 "varchar(3900));\nINSERT INTO @1 VALUES ($2, 0, $3);\n",
                 WORDS(names->round, round, text));

    g_string_append_printf(sql, "%s\n%s", install, rest);
}

char *odbc_shadow_script(Session *session, const char *schema, const char *table, const json_t *key,
                         GError **error)
{
    g_auto(Names) names = names_of(session, schema, table);
    g_autoptr(json_t) objects = find_objects(&names, error);
    g_autoptr(Schema) columns = objects && key ? key_columns(&names, key, error) : NULL;
    g_autofree char *seconds = g_strdup_printf("%d", session->database->settings.yield_seconds);

    if (!objects || (key && !columns))
        return NULL;

    /* While it waits for the table, so does everyone behind it. */
    g_autofree char *patience =
        odbc_dialect_sql(names.session->dialect, "shadow_patience", WORDS(seconds));
    GString *sql = g_string_append(g_string_new(patience), ";\n");
    for (size_t i = 0; i < json_array_size(objects); i++)
        g_string_append_printf(sql, "%s;\n", sql_cell(objects, i, 0));
    if (key)
        append_installation(sql, &names, columns);
    return g_string_free(sql, FALSE);
}

static char *write_summary(const Names *names)
{
    const OdbcDialect *dialect = names->session->dialect;
    g_autofree char *truncated = odbc_dialect_sql(dialect, "integer", WORDS("is_cut"));
    g_autofree char *first = odbc_dialect_sql(dialect, "integer", WORDS("low_entry"));
    g_autofree char *last = odbc_dialect_sql(dialect, "integer", WORDS("high_entry"));
    g_autofree char *place =
        odbc_dialect_sql(dialect, "integer", WORDS("ROW_NUMBER() OVER (ORDER BY ladle_entry)"));

    return sql_fill(
        NULL,
        "SELECT ladle_round, @4 AS ladle_truncated, @5 AS ladle_first, @6 AS ladle_last FROM @3 "
        "LEFT JOIN (SELECT 0 AS is_cut, MIN(ladle_entry) AS low_entry, MAX(ladle_entry) AS "
        "high_entry FROM (SELECT ladle_entry, ladle_entry - @7 AS gap FROM @2) entries GROUP BY "
        "gap "
        "UNION ALL SELECT 1, " UNSEEN " - unseen, " UNSEEN
        " - unseen FROM (SELECT (SELECT COUNT(*) "
        "FROM @1) - ladle_rows - (SELECT COALESCE(SUM(ladle_change), 0) FROM @2) AS unseen FROM "
        "@3) "
        "counted WHERE unseen <> 0) runs ON 1 = 1",
        WORDS(names->table, names->shadow, names->round, truncated, first, last, place));
}

static void write_queries(Shadow *shadow, const Selection *selection, const Names *names,
                          const Schema *key)
{
    g_autofree char *filter = g_strdup_printf("(%s\n)", selection->where ?: "1 = 1");
    g_autofree char *own = list_key(names, key, "@2", ", ");
    g_autofree char *entries = list_key(names, key, "@1", ", ");
    g_autofree char *renamed = list_key(names, key, "@1 AS @2", ", ");
    g_autofree char *equal = list_key(names, key, "@2 = @1", " AND ");
    /* Keys that are equal here but spelled apart, as a and A, are two keys in the files. */
    g_autofree char *same = list_key(names, key, "@2 = @1 AND @5 = @4", " AND ");
    g_autofree char *groups = list_key(names, key, "@1, @4", ", ");

    shadow->changed_where = names->session->dialect == &odbc_sqlserver
                                ? g_strdup_printf("EXISTS (SELECT 1 FROM %s WHERE %s) AND %s",
                                                  names->shadow, equal, filter)
                                : g_strdup_printf("(%s) IN (SELECT %s FROM %s) AND %s", own,
                                                  entries, names->shadow, filter);
    shadow->deleted_query = g_strdup_printf(
        "SELECT %s FROM %s WHERE NOT EXISTS (SELECT 1 FROM %s WHERE %s AND %s) GROUP BY %s",
        renamed, names->shadow, names->table, same, filter, groups);
    shadow->summary_query = write_summary(names);
}

/* As they were when the shadow was made. */
static json_t *read_terms(const Names *names, GError **error)
{
    g_autoptr(json_t) objects = find_objects(names, error);
    g_autofree char *install = odbc_dialect_sql(names->session->dialect, "shadow_install", NULL);
    g_autofree char *sql = g_strconcat("SELECT ladle_terms FROM ", names->round, NULL);
    int64_t missing = 2; /* the tables */

    if (!objects)
        return NULL;
    for (const char *next = install; (next = strstr(next, "CREATE TRIGGER")); next++)
        missing++;
    for (size_t i = 0; i < json_array_size(objects); i++)
        missing -= sql_cell_integer(objects, i, 1, 0);

    g_autoptr(json_t) round =
        missing ? json_array() : odbc_query(&names->session->sql.session, sql, error);
    return !round ? NULL
                  : json_loads(sql_cell(round, 0, 0) ?: "", 0, NULL)
                        ?: fail_null(error, LADLE_ERROR_NOT_FOUND,
                                     "it has no triggers of Ladle's, or they are disabled");
}

bool odbc_find_shadow(Session *session, const Selection *selection, Shadow *shadow, GError **error)
{
    g_auto(Names) names = names_of(session, selection->schema, selection->table);
    g_autoptr(json_t) terms = read_terms(&names, error);
    g_autoptr(Schema) key =
        terms ? key_columns(&names, json_object_get(terms, "key"), error) : NULL;
    g_autoptr(json_t) now = key ? terms_of(key) : NULL;

    if (!key)
        return false;
    if (!json_equal(terms, now))
        return fail(error, LADLE_ERROR_NOT_FOUND,
                    "its key has another type than when its triggers were installed");
    shadow->key = json_incref(json_object_get(terms, "key"));
    write_queries(shadow, selection, &names, key);
    return true;
}

/* By their numbers: a range might wait for an uncommitted entry at its end. Empties the list. */
static bool delete_entries(const Names *names, GString *list, int64_t *change, GError **error)
{
    const char *const *arguments = WORDS(names->shadow, list->str);
    g_autofree char *sum =
        sql_fill(NULL, "SELECT SUM(ladle_change) FROM @1 WHERE ladle_entry IN (0@2)", arguments);
    g_autofree char *delete =
        sql_fill(NULL, "DELETE FROM @1 WHERE ladle_entry IN (0@2)", arguments);
    g_autoptr(json_t) rows = odbc_query(&names->session->sql.session, sum, error);

    *change += sql_cell_integer(rows, 0, 0, 0);
    g_string_truncate(list, 0);
    return rows && odbc_run(names->session, delete, error);
}

bool odbc_prune_shadow(Session *base, const Selection *selection, const EntryRun *runs,
                       size_t count, const char *from, const char *to, GError **error)
{
    OdbcSession *session = odbc_session(base);
    g_auto(Names) names = names_of(base, selection->schema, selection->table);
    g_autofree char *turn =
        sql_fill(&session->spelling, "UPDATE @1 SET ladle_round = $2 WHERE ladle_round = $3",
                 WORDS(names.round, to, from));
    g_autoptr(GString) sql = g_string_new(NULL);
    int64_t turned, change = 0, listed = 0;

    if (!odbc_begin(session, "loading", NULL, error) || !odbc_change(session, turn, &turned, error))
        return false;
    if (turned == 0)
        return odbc_rollback(session, error);
    for (size_t i = 0; i < count; i++) {
        change += runs[i].first < 0 ? g_ascii_strtoll(UNSEEN, NULL, 10) - runs[i].first : 0;
        for (int64_t entry = runs[i].first; entry > 0 && entry <= runs[i].last; entry++) {
            g_string_append_printf(sql, ",%" G_GINT64_FORMAT, entry);
            if (++listed % DELETED_AT_ONCE == 0 && !delete_entries(&names, sql, &change, error))
                return false;
        }
    }
    if (!delete_entries(&names, sql, &change, error))
        return false;
    g_string_printf(sql, "UPDATE %s SET ladle_rows = ladle_rows + (%" G_GINT64_FORMAT ")",
                    names.round, change);
    return odbc_run(session, sql->str, error) && odbc_commit(session, error);
}

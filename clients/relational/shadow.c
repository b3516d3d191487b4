#include "clients/relational/shadow.h"

/* Oracle takes at most 1000 in a list. */
#define DELETED_AT_ONCE 900

char *sql_shadow_name(const char *prefix, int letters, const char *table, const char *identity)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    g_autofree char *plain = g_ascii_strdown(table, -1);

    return g_strdup_printf("%s%.*s_%.12s", prefix, letters,
                           g_strcanon(plain, G_CSET_a_2_z G_CSET_DIGITS, '_'), sum);
}

SqlShadow sql_shadow_of(Session *session, const ShadowLayout *layout, const char *schema,
                        const char *table)
{
    const SqlDialect *dialect = sql_session(session)->dialect;
    SqlShadow self = {
        session, layout, sql_shadow_name(layout->prefix, layout->letters, table, table),
        sql_table_name(dialect, NULL, schema), .table = sql_table_name(dialect, schema, table)};

    self.shadow = g_strconcat(self.owner, ".", self.own, NULL);
    self.round = g_strconcat(self.shadow, "_round", NULL);
    return self;
}

void sql_shadow_clear(SqlShadow *self)
{
    g_free(self->own);
    g_free(self->owner);
    g_free(self->table);
    g_free(self->shadow);
    g_free(self->round);
    g_free(self->integer);
    g_free(self->exactly);
}

Schema *sql_shadow_key(const Schema *all, const json_t *names, GError **error)
{
    g_autoptr(Schema) key = schema_new(NULL);

    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i)) ?: "";
        gssize index = schema_find(all, name);

        if (index < 0)
            return fail_null(error, LADLE_ERROR_NOT_FOUND,
                             "its triggers' key column \"%s\" is gone", name);
        schema_add_copy(key, &all->fields[index]);
    }
    return g_steal_pointer(&key);
}

char *sql_shadow_list(const SqlShadow *self, const Schema *key, const char *form,
                      const char *separator)
{
    GString *list = g_string_new(NULL);

    for (size_t i = 0; i < key->count; i++) {
        const Field *field = &key->fields[i];
        const char *exactly =
            field->type.kind == TYPE_STRING && self->exactly ? self->exactly : "@1";
        g_autofree char *entry = g_strdup_printf("ladle_key_%zu", i + 1);
        g_autofree char *column =
            sql_table_name(sql_session(self->session)->dialect, NULL, field->name);
        g_autofree char *exact_entry = sql_fill(NULL, exactly, WORDS(entry));
        g_autofree char *exact_column = sql_fill(NULL, exactly, WORDS(column));
        g_autofree char *item = sql_fill(
            NULL, form, WORDS(entry, column, field->source_type, exact_entry, exact_column));

        g_string_append_printf(list, "%s%s", i ? separator : "", item);
    }
    return g_string_free(list, FALSE);
}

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

void sql_shadow_append_round(GString *sql, const SqlShadow *self, const Schema *key)
{
    g_autoptr(json_t) terms = terms_of(key);
    g_autofree char *text = json_dumps(terms, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_autofree char *round = g_uuid_string_random();
    g_autofree char *insert =
        sql_fill(sql_session(self->session)->dialect, "INSERT INTO @1 VALUES ($2, 0, $3);\n",
                 WORDS(self->round, round, text));

    g_string_append(sql, insert);
}

json_t *sql_shadow_terms(const SqlShadow *self, bool whole, const char *excuse, GError **error)
{
    g_autoptr(json_t) round = whole ? sql_ask(self->session, "SELECT @1 FROM @2",
                                              WORDS(self->layout->terms, self->round), error)
                                    : json_array();

    if (!round)
        return NULL;
    return json_loads(sql_cell(round, 0, 0) ?: "", 0, NULL)
               ?: fail_null(error, LADLE_ERROR_NOT_FOUND, "it has no triggers of Ladle's, or %s",
                            excuse);
}

static char *write_summary(const SqlShadow *self)
{
    g_autofree char *unseen = g_strdup_printf("%" G_GINT64_FORMAT, self->layout->unseen);
    g_autofree char *place =
        sql_fill(NULL, self->integer, WORDS("ROW_NUMBER() OVER (ORDER BY ladle_entry)"));
    g_autofree char *runs = sql_fill(
        NULL,
        "SELECT 0 AS is_cut, MIN(ladle_entry) AS low_entry, MAX(ladle_entry) AS high_entry FROM "
        "(SELECT ladle_entry, ladle_entry - @4 AS gap FROM @2) entries GROUP BY gap UNION ALL "
        "SELECT 1, @5 - unseen, @5 - unseen FROM (SELECT (SELECT COUNT(*) FROM @1) - @6 - (SELECT "
        "COALESCE(SUM(ladle_change), 0) FROM @2) AS unseen FROM @3@7) counted WHERE unseen <> 0",
        WORDS(self->table, self->shadow, self->round, place, unseen, self->layout->rows,
              /* Or it would count the rows for each mention. */
              self->on_mysql ? " LIMIT 1" : ""));
    g_autofree char *truncated = sql_fill(NULL, self->integer, WORDS("is_cut"));
    g_autofree char *first = sql_fill(NULL, self->integer, WORDS("low_entry"));
    g_autofree char *last = sql_fill(NULL, self->integer, WORDS("high_entry"));

    return g_strdup_printf(
        "SELECT %s AS ladle_round, %s AS ladle_truncated, %s AS ladle_first, %s AS "
        "ladle_last FROM %s LEFT JOIN (%s) runs ON 1 = 1",
        self->layout->round, truncated, first, last, self->round, runs);
}

static char *write_changed(const SqlShadow *self, const Schema *key, const char *filter)
{
    g_autofree char *own = sql_shadow_list(self, key, "@2", ", ");
    g_autofree char *entries = sql_shadow_list(self, key, "@1", ", ");
    g_autofree char *equal = sql_shadow_list(self, key, "@2 = @1", " AND ");

    return self->no_row_values ? g_strdup_printf("EXISTS (SELECT 1 FROM %s WHERE %s) AND %s",
                                                 self->shadow, equal, filter)
                               : g_strdup_printf("(%s) IN (SELECT %s FROM %s) AND %s", own, entries,
                                                 self->shadow, filter);
}

/* Keys that are equal here but spelled apart, as a and A, are two keys in the files. MariaDB would
 * answer a subquery for one from what it remembers of the other. */
static char *write_deleted(const SqlShadow *self, const Schema *key, const char *filter)
{
    g_autofree char *renamed = sql_shadow_list(self, key, "@1 AS @2", ", ");
    g_autofree char *same = sql_shadow_list(self, key, "@2 = @1 AND @5 = @4", " AND ");
    g_autofree char *missing = sql_shadow_list(self, key, "@2 <=> NULL", " AND ");
    g_autofree char *groups = sql_shadow_list(self, key, "@1, @4", ", ");

    return sql_fill(
        NULL,
        self->on_mysql
            ? "SELECT @1 FROM @2 LEFT JOIN @3 ON @4 AND @5 WHERE @7 GROUP BY @6"
            : "SELECT @1 FROM @2 WHERE NOT EXISTS (SELECT 1 FROM @3 WHERE @4 AND @5) GROUP BY @6",
        WORDS(renamed, self->shadow, self->table, same, filter, groups, missing));
}

bool sql_shadow_describe(const SqlShadow *self, const Selection *selection, const json_t *terms,
                         const Schema *key, Shadow *shadow, GError **error)
{
    g_autoptr(json_t) now = terms_of(key);
    g_autofree char *filter = g_strdup_printf("(%s\n)", selection->where ?: "1 = 1");

    if (!json_equal(terms, now))
        return fail(error, LADLE_ERROR_NOT_FOUND,
                    "its key has another type than when its triggers were installed");
    shadow->key = json_incref(json_object_get(terms, "key"));
    shadow->changed_where = write_changed(self, key, filter);
    shadow->deleted_query = write_deleted(self, key, filter);
    shadow->summary_query = write_summary(self);
    return true;
}

char *sql_shadow_turn(const SqlShadow *self, const char *from, const char *to)
{
    return sql_fill(sql_session(self->session)->dialect, "UPDATE @1 SET @2 = $3 WHERE @2 = $4",
                    WORDS(self->round, self->layout->round, to, from));
}

/* By their numbers: a range might wait for an uncommitted entry at its end. Empties the list. */
static bool delete_entries(const SqlShadow *self, GString *list, int64_t *change, GError **error)
{
    g_autofree char *chosen =
        g_strdup_printf("FROM %s%s WHERE ladle_entry IN (0%s)", self->shadow,
                        self->on_mysql ? " FORCE INDEX (PRIMARY)" : "", list->str);
    g_autoptr(json_t) sum =
        sql_ask(self->session, "SELECT SUM(ladle_change) @1", WORDS(chosen), error);

    *change += sql_cell_integer(sum, 0, 0, 0);
    g_string_truncate(list, 0);
    return sum && sql_do(self->session, self->on_mysql ? "DELETE @2 @1" : "DELETE @1",
                         WORDS(chosen, self->shadow), error);
}

bool sql_shadow_prune(const SqlShadow *self, const EntryRun *runs, size_t count, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    int64_t change = 0, listed = 0;

    for (size_t i = 0; i < count; i++) {
        change += runs[i].first < 0 ? self->layout->unseen - runs[i].first : 0;
        for (int64_t entry = runs[i].first; entry > 0 && entry <= runs[i].last; entry++) {
            g_string_append_printf(list, ",%" G_GINT64_FORMAT, entry);
            if (++listed % DELETED_AT_ONCE == 0 && !delete_entries(self, list, &change, error))
                return false;
        }
    }
    if (!delete_entries(self, list, &change, error))
        return false;

    /* The limit satisfies sql_safe_updates. */
    g_autofree char *sum =
        g_strdup_printf("(%" G_GINT64_FORMAT ")%s", change, self->on_mysql ? " LIMIT 1" : "");
    return sql_do(self->session, "UPDATE @1 SET @2 = @2 + @3",
                  WORDS(self->round, self->layout->rows, sum), error);
}

/* The triggers are NAME_insert, NAME_update and NAME_delete. */
#include "clients/mysql/shadow.h"

#include "clients/mysql/definition.h"
#include "clients/mysql/sources.h"
#include "clients/relational/shadow.h"

/* As long as any string that an index takes whole. */
#define KEY_CHARACTERS 768
#define KEY_BYTES 3072

static const ShadowLayout layout = {MY_OWN_PREFIX, 30,      "round",
                                    "row_count",   "terms", -(INT64_C(1) << 60)};

/* @1 is the key before, and @2 after. */
static const struct {
    const char *event, *entries;
} triggers[] = {{"insert", "(NULL, 1, @2)"},
                {"update", "(NULL, 0, @1), (NULL, 0, @2)"},
                {"delete", "(NULL, -1, @1)"}};

static SqlShadow shadow_of(Session *session, const char *schema, const char *table)
{
    SqlShadow self = sql_shadow_of(session, &layout, schema, table);

    self.integer = g_strdup("CAST(@1 AS SIGNED)");
    self.exactly = g_strdup("HEX(@1)");
    self.on_mysql = true;
    return self;
}

/* Wide enough that the application's writes do not fail once it has widened its own column. */
static char *shadow_type(const Field *field, const char *collation)
{
    MyType type = my_type_parse(field->source_type);

    if (type.kind == MY_INTEGER)
        return g_strdup(type.is_unsigned ? "bigint unsigned" : "bigint");
    if (type.kind == MY_BINARY)
        return type.size > KEY_BYTES ? g_strdup("longblob")
                                     : g_strdup_printf("varbinary(%d)", KEY_BYTES);
    if (!collation || type.kind == MY_OTHER)
        return g_strdup(field->source_type);
    if (type.size > KEY_CHARACTERS && type.kind != MY_ENUM)
        return g_strdup_printf("longtext COLLATE %s", collation);
    return g_strdup_printf("varchar(%d) COLLATE %s", KEY_CHARACTERS, collation);
}

static bool check_table(const SqlShadow *self, const char *schema, const char *table,
                        GError **error)
{
    g_auto(MySources) sources = {0};
    g_autoptr(json_t) definition =
        my_sources_add_table(&sources, my_session(self->session), schema, table, error)
            ? sql_ask(self->session, "SHOW CREATE TABLE @1", WORDS(self->table), error)
            : NULL;

    if (!definition)
        return false;
    if (sources.without_transactions)
        return fail(error, LADLE_ERROR_INVALID,
                    "%s, which has no transactions; use the method diff",
                    sources.without_transactions);
    return !g_regex_match_simple(
               "^  CONSTRAINT .* FOREIGN KEY .* ON (UPDATE CASCADE|(UPDATE|DELETE) SET NULL)",
               sql_cell(definition, 0, 1) ?: "", G_REGEX_MULTILINE, 0) ||
           fail(error, LADLE_ERROR_INVALID,
                "a foreign key changes its rows by ON UPDATE CASCADE or SET NULL, which fires no "
                "trigger; use the method diff");
}

/* The key's columns, with their types in the shadow. */
static Schema *key_columns(const SqlShadow *self, const char *schema, const char *table,
                           const json_t *key, GError **error)
{
    g_autoptr(json_t) facts = NULL;
    g_autoptr(Schema) all =
        my_table_schema(my_session(self->session), schema, table, &facts, error);

    if (!all || !check_table(self, schema, table, error))
        return NULL;
    for (size_t i = 0; i < all->count; i++) {
        char *type = shadow_type(&all->fields[i], sql_cell(facts, i, MY_COLUMN_COLLATION));

        g_free(all->fields[i].source_type);
        all->fields[i].source_type = type;
    }
    return sql_shadow_key(all, key, error);
}

static void append_installation(GString *sql, const SqlShadow *self, const Schema *key)
{
    g_autofree char *declared = sql_shadow_list(self, key, "@1 @3 NULL", ",\n  ");
    g_autofree char *before = sql_shadow_list(self, key, "OLD.@2", ", ");
    g_autofree char *after = sql_shadow_list(self, key, "NEW.@2", ", ");

    g_string_append_printf(
        sql,
        "CREATE TABLE %s (ladle_entry bigint AUTO_INCREMENT PRIMARY KEY, ladle_change tinyint,\n"
        "  %s) ENGINE = InnoDB;\n"
        "CREATE TABLE %s (round char(36) PRIMARY KEY, row_count bigint, terms longtext)\n"
        "  ENGINE = InnoDB CHARACTER SET = utf8mb4;\n",
        self->shadow, declared, self->round);
    for (size_t i = 0; i < G_N_ELEMENTS(triggers); i++) {
        g_autofree char *entries = sql_fill(NULL, triggers[i].entries, WORDS(before, after));

        g_string_append_printf(
            sql, "CREATE TRIGGER %s_%s AFTER %s ON %s FOR EACH ROW\n  INSERT INTO %s VALUES %s;\n",
            self->shadow, triggers[i].event, triggers[i].event, self->table, self->shadow, entries);
    }
    sql_shadow_append_round(sql, self, key);
}

char *my_shadow_script(Session *session, const char *schema, const char *table, const json_t *key,
                       GError **error)
{
    g_auto(SqlShadow) self = shadow_of(session, schema, table);
    g_autoptr(Schema) columns = key ? key_columns(&self, schema, table, key, error) : NULL;

    if (key && !columns)
        return NULL;

    /* While it waits for the table, so does everyone behind it. */
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "SET lock_wait_timeout = %d;\nDROP TABLE IF EXISTS %s;\n",
                    session->database->settings.yield_seconds, self.round);
    for (size_t i = 0; i < G_N_ELEMENTS(triggers); i++)
        g_string_append_printf(sql, "DROP TRIGGER IF EXISTS %s_%s;\n", self.shadow,
                               triggers[i].event);
    g_string_append_printf(sql, "DROP TABLE IF EXISTS %s;\n", self.shadow);
    if (key)
        append_installation(sql, &self, columns);
    return g_string_free(sql, FALSE);
}

bool my_find_shadow(Session *session, const Selection *selection, Shadow *shadow, GError **error)
{
    g_auto(SqlShadow) self = shadow_of(session, selection->schema, selection->table);
    g_autoptr(json_t) found =
        sql_ask(session,
                "SELECT 1 FROM information_schema.triggers WHERE event_object_schema = $1 AND "
                "event_object_table = $2 AND LOCATE($3, trigger_name) = 1",
                WORDS(selection->schema, selection->table, self.own), error);
    g_autoptr(json_t) terms =
        found ? sql_shadow_terms(&self, json_array_size(found) == G_N_ELEMENTS(triggers),
                                 "the account lacks the right TRIGGER to see them", error)
              : NULL;
    g_autoptr(Schema) key = terms ? key_columns(&self, selection->schema, selection->table,
                                                json_object_get(terms, "key"), error)
                                  : NULL;

    return key && sql_shadow_describe(&self, selection, terms, key, shadow, error);
}

bool my_prune_shadow(Session *session, const Selection *selection, const EntryRun *runs,
                     size_t count, const char *from, const char *to, GError **error)
{
    MySession *my = my_session(session);
    g_auto(SqlShadow) self = shadow_of(session, selection->schema, selection->table);
    g_autofree char *turn = sql_shadow_turn(&self, from, to);

    if (!my_prepare_writing(my, error) || !my_run(my, error, "%s", turn))
        return false;
    if (mysql_affected_rows(my->link) == 0)
        return my_run(my, error, "ROLLBACK");
    return sql_shadow_prune(&self, runs, count, error) && my_run(my, error, "COMMIT");
}

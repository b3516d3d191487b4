#include "clients/mysql/load_table.h"

#include "clients/mysql/export.h"
#include "clients/mysql/rows.h"
#include "core/embedded.h"

enum {
    KEY_NAME,
    KEY_CHILD_SCHEMA,
    KEY_CHILD,
    KEY_CHILD_COLUMN,
    KEY_PARENT_SCHEMA,
    KEY_PARENT,
    KEY_PARENT_COLUMN,
    KEY_POSITION
};

static void foreign_key_free(void *item)
{
    MyForeignKey *key = item;

    g_free(key->name);
    g_free(key->child);
    g_free(key->parent);
    g_ptr_array_unref(key->child_columns);
    g_ptr_array_unref(key->parent_columns);
    g_free(key);
}

/* `side` is "" for the keys of the table, or "referenced_" for those to it. */
static GPtrArray *read_foreign_keys(MySession *my, const char *side, const char *schema,
                                    const char *name, GError **error)
{
    g_autofree char *sql = g_strdup_printf(
        "%s AND %stable_schema = $1 AND %stable_name = $2 ORDER BY 2, 3, 1, ordinal_position",
        embedded_text("sql/mysql/foreign_keys.sql"), side, side);
    g_autoptr(json_t) rows = my_ask(my, sql, WORDS(schema, name), error);
    GPtrArray *keys = rows ? g_ptr_array_new_with_free_func(foreign_key_free) : NULL;
    MyForeignKey *key = NULL;

    for (size_t i = 0; keys && i < json_array_size(rows); i++) {
        if (!key || sql_cell_integer(rows, i, KEY_POSITION, 0) == 1) {
            g_ptr_array_add(keys, key = g_new(MyForeignKey, 1));
            *key = (MyForeignKey){
                g_strdup(sql_cell(rows, i, KEY_NAME)),
                my_name(sql_cell(rows, i, KEY_CHILD_SCHEMA), sql_cell(rows, i, KEY_CHILD) ?: ""),
                my_name(sql_cell(rows, i, KEY_PARENT_SCHEMA), sql_cell(rows, i, KEY_PARENT) ?: ""),
                g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
        }
        g_ptr_array_add(key->child_columns, g_strdup(sql_cell(rows, i, KEY_CHILD_COLUMN) ?: ""));
        g_ptr_array_add(key->parent_columns, g_strdup(sql_cell(rows, i, KEY_PARENT_COLUMN) ?: ""));
    }
    return keys;
}

GPtrArray *my_load_referrers(MySession *my, const MyLoadTable *table, GError **error)
{
    return read_foreign_keys(my, "referenced_", table->schema, table->name, error);
}

static void table_free(LoadTable *base)
{
    MyLoadTable *table = (MyLoadTable *)base;

    schema_free(base->columns);
    g_free(base->computed);
    g_free(table->schema);
    g_free(table->name);
    json_decref(table->facts);
    my_sources_clear(&table->sources);
    g_clear_pointer(&table->foreign_keys, g_ptr_array_unref);
    g_free(table);
}

/* Parsing a statement checks the rights to it. */
static bool may(MySession *my, const char *verb, const char *table, const char *rest)
{
    g_autofree char *sql = g_strconcat(verb, " ", table, rest, NULL);
    g_autoptr(Schema) parsed = my_describe(my, sql, NULL);

    return parsed || my->last_error != ER_TABLEACCESS_DENIED_ERROR;
}

static void describe_columns(MyLoadTable *table)
{
    Schema *columns = table->table.columns;

    table->table.computed = g_new(bool, columns->count);
    for (size_t i = 0; i < columns->count; i++) {
        Field *field = &columns->fields[i];

        table->table.computed[i] = *(sql_cell(table->facts, i, MY_COLUMN_GENERATION) ?: "") != '\0';
        field->type.takes_boolean = g_str_equal(field->source_type, "tinyint(1)");
    }
    for (guint i = 0; i < table->foreign_keys->len; i++) {
        const MyForeignKey *key = table->foreign_keys->pdata[i];

        table->table.refers_to_itself |= g_str_equal(key->child, key->parent);
    }
}

LoadTable *my_load_describe(Session *session, const char *schema, const char *name, GError **error)
{
    MySession *my = my_session(session);
    const char *present = my_export_present_name(my, name);
    g_autofree char *quoted = my_name(schema, present);
    g_autoptr(GError) cause = NULL;
    MyLoadTable *table = g_new(MyLoadTable, 1);
    g_autoptr(LoadTable) base = &table->table;

    *table = (MyLoadTable){.table.free = table_free,
                           .schema = g_strdup(schema),
                           .name = g_strdup(name),
                           .is_mariadb = my->is_mariadb,
                           .version = my->version};
    /* In a transaction, reading takes the lock that keeps the columns as they are. */
    if ((my->export && !my_run(my, &cause, "SELECT 1 FROM %s LIMIT 0", quoted) &&
         !error_forgive(&cause, LADLE_ERROR_DENIED, error)) ||
        !(base->columns = my_table_schema(my, schema, present, &table->facts, error)) ||
        !my_sources_add_table(&table->sources, my, schema, present, error) ||
        !(table->foreign_keys = read_foreign_keys(my, "", schema, present, error)))
        return NULL;
    describe_columns(table);

    g_autofree char *first = my_name(NULL, base->columns->fields[0].name);
    g_autofree char *assignment = g_strdup_printf(" SET %s = NULL", first);
    table->may_insert = may(my, "INSERT INTO", quoted, assignment);
    table->may_update = may(my, "UPDATE", quoted, assignment);
    table->may_delete = may(my, "DELETE FROM", quoted, "");
    return g_steal_pointer(&base);
}

static bool require_right(bool has, const char *right, GError **error)
{
    return has || fail(error, LADLE_ERROR_DENIED,
                       "the account has no %s right on the table; grant it", right);
}

bool my_load_check(const LoadTable *base, LoadMode mode, GError **error)
{
    const MyLoadTable *table = (const MyLoadTable *)base;

    if (table->sources.without_transactions)
        return fail(
            error, LADLE_ERROR_INVALID,
            "%s, which cannot roll back, so a failed export would leave part of its rows. "
            "Change it with ALTER TABLE ... ENGINE = InnoDB, or export into a new table and "
            "copy from there",
            table->sources.without_transactions);
    return require_right(mode == LOAD_UPDATE || table->may_insert, "INSERT", error) &&
           require_right((mode != LOAD_UPDATE && mode != LOAD_UPSERT) || table->may_update,
                         "UPDATE", error) &&
           require_right(mode != LOAD_REPLACE || table->may_delete, "DELETE", error);
}

#include "clients/mysql/definition.h"

#include "clients/mysql/rows.h"

/* Of one statement. A join takes 61 tables. */
#define MOST_TABLES 50
#define MOST_COLUMNS 4000

static const char *const parts[] = {"columns", "primary_key", "size"};

static json_t *ask_of_one(MySession *my, const char *part, const char *schema, const char *table,
                          GError **error)
{
    g_autoptr(json_t) tables = json_pack("[s]", table);
    g_autofree char *list = my_list_literals(my, tables);

    return my_ask_file(my, part, WORDS(schema, list), error);
}

json_t *my_column_facts(MySession *my, const char *schema, const char *table, GError **error)
{
    return ask_of_one(my, "columns", schema, table, error);
}

/* MariaDB's JSON is a LONGTEXT with a check, which its catalog does not show to every account. So
 * such columns are selected, and their facts listed in `suspects`. */
static void select_suspects(GString *sql, const MySession *my, const char *table,
                            const json_t *definition, json_t *suspects)
{
    const json_t *facts = json_object_get(definition, "columns");

    for (size_t i = 0; my->is_mariadb && i < json_array_size(facts); i++) {
        if (g_strcmp0(sql_cell(facts, i, MY_COLUMN_TYPE), "longtext") != 0)
            continue;
        g_string_append_printf(sql, ", %s.", table);
        sql_append_name(sql, &my->dialect, sql_cell(facts, i, MY_COLUMN_NAME) ?: "");
        json_array_append(suspects, json_array_get(facts, i));
    }
}

/* Whether the server takes "SELECT 1", the suspects and the rest. It marks those that are JSON. */
static bool try_select(MySession *my, const char *selected, const char *rest,
                       const json_t *suspects)
{
    g_autofree char *sql = g_strconcat("SELECT 1", selected, rest, NULL);
    g_autoptr(Schema) described = my_describe(my, sql, NULL);

    for (size_t i = 0; described && i < json_array_size(suspects); i++)
        if (described->fields[i + 1].type.mark == MARK_JSON)
            json_array_set_new(json_array_get(suspects, i), MY_COLUMN_IS_JSON, json_true());
    return described != NULL;
}

static void find_json(MySession *my, const char *schema, const char *table,
                      const json_t *definition)
{
    g_autofree char *name = my_name(schema, table);
    g_autofree char *from = g_strconcat(" FROM ", name, NULL);
    g_autoptr(GString) selected = g_string_new(NULL);
    g_autoptr(json_t) suspects = json_array();

    select_suspects(selected, my, name, definition, suspects);
    if (selected->len == 0 || try_select(my, selected->str, from, suspects))
        return;
    /* The account may have a right to only some of them. */
    for (size_t i = 0; json_array_size(suspects) > 1 && i < json_array_size(suspects); i++) {
        g_autoptr(json_t) one = json_pack("[O]", json_array_get(suspects, i));

        sql_append_name(g_string_assign(selected, ", "), &my->dialect,
                        sql_cell(one, 0, MY_COLUMN_NAME) ?: "");
        try_select(my, selected->str, from, one);
    }
}

/* Of the first `count` parts. */
static json_t *read_one(MySession *my, const char *schema, const char *table, size_t count,
                        GError **error)
{
    g_autoptr(json_t) definition = json_object();

    for (size_t i = 0; i < count; i++)
        if (json_object_set_new(definition, parts[i],
                                ask_of_one(my, parts[i], schema, table, error)) != 0)
            return NULL;
    find_json(my, schema, table, definition);
    return g_steal_pointer(&definition);
}

json_t *my_definition_read(MySession *my, const char *schema, const char *table, GError **error)
{
    return read_one(my, schema, table, G_N_ELEMENTS(parts), error);
}

/* Each row ends with the name of its table. */
static bool add_part(MySession *my, const char *part, const char *schema, const char *list,
                     json_t *definitions, GError **error)
{
    g_autoptr(json_t) rows = my_ask_file(my, part, WORDS(schema, list), error);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const char *table = sql_cell(rows, i, json_array_size(row) - 1) ?: "";

        if (!json_object_get(definitions, table))
            json_object_set_new(definitions, table,
                                json_pack("{s:[], s:[], s:[]}", parts[0], parts[1], parts[2]));
        json_array_append(json_object_get(json_object_get(definitions, table), part), row);
    }
    return rows != NULL;
}

/* Adds the next definitions to `readable` if * can be selected from all of them. Gives the place
 * after them. */
static void *try_group(MySession *my, const char *schema, json_t *definitions, void *place,
                       json_t *readable)
{
    g_autoptr(json_t) group = json_object();
    g_autoptr(json_t) suspects = json_array();
    g_autoptr(GString) selected = g_string_new(NULL);
    g_autoptr(GString) stars = g_string_new(NULL);
    g_autoptr(GString) from = g_string_new(NULL);

    for (size_t columns = 0;
         place && json_object_size(group) < MOST_TABLES && columns < MOST_COLUMNS;
         place = json_object_iter_next(definitions, place)) {
        json_t *definition = json_object_iter_value(place);
        g_autofree char *name = my_name(schema, json_object_iter_key(place));

        select_suspects(selected, my, name, definition, suspects);
        g_string_append_printf(stars, ", %s.*", name);
        g_string_append_printf(from, "%s %s", from->len ? "," : " FROM", name);
        columns += json_array_size(json_object_get(definition, "columns"));
        json_object_set(group, json_object_iter_key(place), definition);
    }
    if (try_select(my, selected->str, g_string_append(stars, from->str)->str, suspects))
        json_object_update(readable, group);
    return place;
}

json_t *my_definitions_read(MySession *my, const char *schema, const json_t *tables, GError **error)
{
    g_autofree char *list = my_list_literals(my, tables);
    g_autoptr(json_t) definitions = json_object();

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!add_part(my, parts[i], schema, list, definitions, error))
            return NULL;

    json_t *readable = json_object();
    for (void *place = json_object_iter(definitions); place;)
        place = try_group(my, schema, definitions, place, readable);
    return readable;
}

Schema *my_definition_schema(const MySession *my, const char *schema, const char *table,
                             const json_t *definition, GError **error)
{
    const json_t *rows = json_object_get(definition, "columns");
    const json_t *key = json_object_get(definition, "primary_key");
    g_autofree char *quoted = my_name(schema, table);

    if (json_array_size(rows) == 0)
        return fail_null(error, LADLE_ERROR_NOT_FOUND,
                         "the table %s is gone, or the account has no right to its columns",
                         quoted);

    Schema *columns = schema_new(table);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = sql_cell(rows, i, MY_COLUMN_NAME) ?: "";
        bool is_json = json_is_true(json_array_get(json_array_get(rows, i), MY_COLUMN_IS_JSON));
        Field *field = my_schema_add(columns, my->url, name, is_json ? "json" : sql_cell(rows, i, MY_COLUMN_TYPE) ?: "");

        field->comment = g_strdup(sql_cell(rows, i, MY_COLUMN_COMMENT));
        field->not_null = my_fact_has(rows, i, MY_COLUMN_NULLABLE, "NO");
        for (size_t j = 0; j < json_array_size(key); j++)
            if (g_strcmp0(sql_cell(key, j, 0), name) == 0)
                field->key_position = (int)j + 1;
    }
    return columns;
}

Schema *my_table_schema(MySession *my, const char *schema, const char *table, json_t **facts,
                        GError **error)
{
    g_autoptr(json_t) definition = read_one(my, schema, table, G_N_ELEMENTS(parts) - 1, error);

    if (facts)
        *facts = json_incref(json_object_get(definition, "columns"));
    return definition ? my_definition_schema(my, schema, table, definition, error) : NULL;
}

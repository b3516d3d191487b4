/* Describes a table to the decoder. */
#include "clients/mysql/log.h"

/* The columns of sql/mysql/log_columns.sql. */
enum {
    FACT_NAME,
    FACT_ORDINAL,
    FACT_TYPE,
    FACT_CHARSET,
    FACT_VIRTUAL
};

static bool key_has(const LogTable *table, const char *column)
{
    for (size_t i = 0; i < table->key_count; i++)
        if (g_strcmp0(table->selection->columns_read->fields[table->key[i]].name, column) == 0)
            return true;
    return false;
}

static bool check_key(MySession *my, LogTable *table, GError **error)
{
    const Selection *selection = table->selection;
    g_autoptr(json_t) parts =
        my_ask_file(my, "log_keys", WORDS(selection->schema, selection->table), error);

    if (!parts)
        return false;
    for (size_t i = 0; i < json_array_size(parts); i++) {
        bool within = true;

        for (size_t j = 0; j < json_array_size(parts); j++)
            if (g_strcmp0(sql_cell(parts, i, 0), sql_cell(parts, j, 0)) == 0)
                within &= key_has(table, sql_cell(parts, j, 1)) &&
                          g_strcmp0(sql_cell(parts, j, 2), "YES") != 0;
        table->unique |= within;
    }
    return table->unique || !table->merges ||
           fail(error, LADLE_ERROR_INVALID,
                "merging from the log needs a key with a unique index, on columns that are NOT "
                "NULL; add one, set \"incremental.merge\" to false, or use the method diff");
}

/* The server spells each byte that stands alone: all of them, or those below 128, or none. */
static BinlogAlphabet *ask_alphabet(MySession *my, const char *charset, GError **error)
{
    g_autoptr(json_t) width = my_ask(
        my, "SELECT maxlen FROM information_schema.character_sets WHERE character_set_name = $1",
        WORDS(charset), error);
    int count = sql_cell_integer(width, 0, 0, 0) == 1 && !g_str_equal(charset, "ascii") ? 256 : 128;
    g_autoptr(GString) sql = g_string_new("SELECT CONVERT(CONVERT(X'");
    g_autofree char *name = my_name(NULL, charset);

    for (int byte = 0; byte < count; byte++)
        g_string_append_printf(sql, "%02x", byte);
    g_string_append_printf(sql, "' USING %s) USING utf8mb4)", name);

    g_autoptr(json_t) row = width ? my_query(my, sql->str, error) : NULL;
    if (!row)
        return NULL;

    const json_t *cell = json_array_get(json_array_get(row, 0), 0);
    const char *next = json_string_value(cell) ?: "";
    const char *end = next + json_string_length(cell);
    BinlogAlphabet *alphabet = g_new0(BinlogAlphabet, 1);
    int found = 0;
    for (; found < count && next < end; found++, next = g_utf8_next_char(next)) {
        alphabet->letters[found].size = (uint8_t)(g_utf8_next_char(next) - next);
        memcpy(alphabet->letters[found].bytes, next, alphabet->letters[found].size);
    }
    if (found < count || next < end)
        *alphabet = (BinlogAlphabet){0};
    return alphabet;
}

/* The catalog has "?" for a character past 16 bits, and bytes only as text. */
static void set_labels(BinlogColumn *column, const char *declared, const char *charset)
{
    column->labels = my_type_labels(declared);
    column->label_count = g_strv_length(column->labels);
    column->unreadable |= !charset || g_str_equal(charset, "binary") || strstr(declared, "\\0");
    for (char **label = column->labels; *label; label++)
        if (strchr(*label, '?'))
            **label = '\0';
}

static bool describe_column(MySession *my, const json_t *facts, const Field *field,
                            BinlogColumn *column, json_t *layout, GError **error)
{
    size_t row = 0;

    while (row < json_array_size(facts) && g_strcmp0(sql_cell(facts, row, FACT_NAME), field->name))
        row++;
    if (row == json_array_size(facts))
        return fail(error, LADLE_ERROR_CONFLICT, "its columns have changed; run it again");

    const char *charset = sql_cell(facts, row, FACT_CHARSET);
    json_array_append(layout, json_array_get(facts, row));
    column->ordinal = (size_t)sql_cell_integer(facts, row, FACT_ORDINAL, 1) - 1;
    column->type = my_type_parse(field->source_type);
    column->type.zero_as_null = my->url->zero_as_null;
    column->unreadable = sql_cell_integer(facts, row, FACT_VIRTUAL, 0) ||
                         g_str_equal(field->source_type, "year(2)") ||
                         (column->type.kind == MY_OTHER && column->type.native.mark != MARK_UUID);
    if (column->type.kind == MY_ENUM || column->type.kind == MY_SET)
        set_labels(column, field->source_type, charset);
    else if (charset && !g_str_has_prefix(charset, "utf8") && !g_str_equal(charset, "binary"))
        return (column->alphabet = ask_alphabet(my, charset, error)) != NULL;
    return true;
}

static void add_parents_to_layout(json_t *layout, const GPtrArray *parents)
{
    for (guint i = 0; i < parents->len; i++) {
        const BinlogParent *parent = parents->pdata[i];

        json_array_append_new(
            layout, json_pack("[s, s, b]", parent->schema, parent->name, parent->by_deletes));
        for (guint j = 0; j < parent->by_updates->len; j++)
            json_array_append_new(
                layout, json_integer((json_int_t)g_array_index(parent->by_updates, size_t, j)));
    }
}

static bool describe(MySession *my, MyLogTable *self, GError **error)
{
    const Selection *selection = self->binlog.table->selection;
    const Schema *schema = selection->columns_read;
    g_autoptr(json_t) facts =
        my_ask_file(my, "log_columns", WORDS(selection->schema, selection->table), error);
    g_autoptr(json_t) layout = json_array();

    for (size_t i = 0; facts && i < schema->count; i++)
        if (!describe_column(my, facts, &schema->fields[i], &self->binlog.columns[i], layout,
                             error))
            return false;
    if (!facts ||
        !(self->binlog.parents = my_log_parents(my, selection->schema, selection->table, error)))
        return false;
    add_parents_to_layout(layout, self->binlog.parents);

    g_autofree char *text = json_dumps(layout, JSON_COMPACT);
    self->layout = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return true;
}

MyLogTable *my_log_table_new(MySession *my, LogTable *table, GError **error)
{
    MyLogTable *self = g_new0(MyLogTable, 1);

    self->binlog.table = table;
    self->binlog.columns = g_new0(BinlogColumn, table->selection->columns_read->count);
    if (check_key(my, table, error) && describe(my, self, error))
        return self;
    my_log_table_free(self);
    return NULL;
}

void my_log_table_free(void *table)
{
    MyLogTable *self = table;

    for (size_t i = 0; i < self->binlog.table->selection->columns_read->count; i++) {
        g_strfreev(self->binlog.columns[i].labels);
        g_free(self->binlog.columns[i].alphabet);
    }
    g_clear_pointer(&self->binlog.parents, g_ptr_array_unref);
    g_free(self->binlog.columns);
    g_free(self->layout);
    g_free(self);
}

/* An upsert updates, then inserts the rest. Unlike ON DUPLICATE KEY, that matches by the key that
 * was asked for and by no other, needs no index, and takes no number from AUTO_INCREMENT for a row
 * that exists. */
#include "clients/mysql/load_state.h"

#define INDEX_PREFIX 64
#define REFUSED_AT_ONCE 10000
/* The server sorts by the start of a string, which is at least this many bytes. */
#define SORTED_BYTES 100
/* An UPDATE gathers its new values first, and takes twice as long once they pass tmp_table_size. */
#define GATHERED_BYTES (12 << 20)
#define FEWEST_UPDATED 2000

typedef struct {
    MyLoad *load;
    int layout;
    bool inserts;
    size_t before; /* the number before its rows */
} Step;

static const Field *field_at(const MyLoad *load, size_t column)
{
    return &load->table->table.columns->fields[column];
}

static bool is_long(const Field *field)
{
    MyType type = my_type_parse(field->source_type);

    return ((type.kind >= MY_CHAR && type.kind <= MY_TEXT) || type.kind == MY_BINARY) &&
           type.size > INDEX_PREFIX;
}

static bool has_index(const MyLoad *load)
{
    const LoadSpec *spec = load->spec;

    for (size_t i = 0; i < spec->key_count; i++)
        if (field_at(load, spec->key[i])->key_position == 1 ||
            my_fact_has(load->table->facts, spec->key[i], MY_COLUMN_INDEXED, "UNI"))
            return true;
    return false;
}

/* Where the table has none for the key, the join needs one here. */
static void append_index(GString *sql, const MyLoad *load)
{
    const LoadSpec *spec = load->spec;

    if (has_index(load))
        return;
    for (size_t i = 0; i < spec->key_count; i++) {
        g_string_append(sql, i ? ", " : ", KEY (");
        sql_append_name(sql, &load->my->dialect, field_at(load, spec->key[i])->name);
        g_string_append(
            sql, is_long(field_at(load, spec->key[i])) ? "(" G_STRINGIFY(INDEX_PREFIX) ")" : "");
    }
    g_string_append(sql, spec->key_count ? ")" : "");
}

bool my_stage_create(MyLoad *load, GError **error)
{
    const MyLoadTable *table = load->table;
    g_autoptr(GString) sql = g_string_new(NULL);

    load->stage = my_name(table->schema, MY_OWN_PREFIX "stage");
    load->helper = my_name(table->schema, MY_OWN_PREFIX "helper");
    for (size_t i = 0; i < table->table.columns->count; i++) {
        const char *collation = sql_cell(table->facts, i, MY_COLUMN_COLLATION);
        MyKind kind = my_type_parse(field_at(load, i)->source_type).kind;
        /* The catalog spells no label beyond the Basic Multilingual Plane. */
        bool labelled =
            (kind == MY_ENUM || kind == MY_SET) && strchr(field_at(load, i)->source_type, '?');

        if (table->table.computed[i])
            continue;
        sql_append_name(g_string_append(sql, ", "), &load->my->dialect, field_at(load, i)->name);
        g_string_append_printf(sql, " %s%s%s NULL",
                               labelled ? "text" : sql_cell(table->facts, i, MY_COLUMN_TYPE),
                               collation ? " COLLATE " : "", collation ?: "");
    }
    append_index(sql, load);
    return my_run(load->my, error,
                  "CREATE TEMPORARY TABLE %s (" STAGE_ROW
                  " bigint AUTO_INCREMENT PRIMARY KEY, " STAGE_MATCHED
                  " tinyint NOT NULL DEFAULT 0, " STAGE_LAYOUT " int, " STAGE_PART
                  " bigint, " STAGE_POSITION " bigint%s) ENGINE = InnoDB",
                  load->stage, sql->str) ||
           fail_within(error, "its rows go by way of a temporary table, which needs the right "
                              "CREATE TEMPORARY TABLES: ");
}

static bool drop_superseded(MyLoad *load, GError **error)
{
    const LoadSpec *spec = load->spec;
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) whole = g_string_new("1 = 1");

    for (size_t i = 0; i < spec->key_count; i++) {
        g_autofree char *name = my_name(NULL, field_at(load, spec->key[i])->name);

        g_string_append_printf(key, "%s%s", i ? ", " : "", name);
        if (is_long(field_at(load, spec->key[i])))
            g_string_append_printf(key, ", IF(LENGTH(%s) > %d, SHA2(%s, 256), '')", name,
                                   SORTED_BYTES, name);
        g_string_append_printf(whole, " AND %s IS NOT NULL", name);
    }
    if (!my_run(load->my, error,
                "CREATE TEMPORARY TABLE %s (number bigint PRIMARY KEY) ENGINE = InnoDB SELECT "
                "number FROM (SELECT " STAGE_ROW
                " AS number, ROW_NUMBER() OVER (PARTITION BY %s ORDER BY " STAGE_PART
                " DESC, " STAGE_ROW " DESC) AS age FROM %s WHERE %s) ranked WHERE age > 1",
                load->helper, key->str, load->stage, whole->str) ||
        !my_run(load->my, error, "DELETE %s FROM %s h JOIN %s ON " STAGE_ROW " = h.number",
                load->stage, load->helper, load->stage))
        return false;
    load->counts.superseded = (int64_t)mysql_affected_rows(load->my->link);
    return my_run(load->my, error, "DROP TEMPORARY TABLE %s", load->helper);
}

/* Without a layout, it only marks the staged rows that have a match. */
static void write_update(GString *sql, const MyLoad *load, const MyLayout *layout)
{
    g_string_printf(sql, "UPDATE %s s JOIN %s t", load->stage, load->name);
    for (size_t i = 0; i < load->spec->key_count; i++) {
        g_autofree char *name = my_name(NULL, field_at(load, load->spec->key[i])->name);

        g_string_append_printf(sql, " %s t.%s = s.%s", i ? "AND" : "ON", name, name);
    }
    g_string_append(sql, " SET s." STAGE_MATCHED " = 1");
    for (size_t i = 0; layout && i < layout->count; i++) {
        g_autofree char *name = my_name(NULL, field_at(load, layout->columns[i])->name);

        if (!load_has_key(load->spec, layout->columns[i]))
            g_string_append_printf(sql, ", t.%s = s.%s", name, name);
    }
}

static void write_insert(GString *sql, const MyLoad *load, const MyLayout *layout)
{
    g_autoptr(GString) names = g_string_new(NULL);

    sql_append_columns(names, &load->my->dialect, load->table->table.columns, layout->columns,
                       layout->count, "");
    g_string_printf(sql, "INSERT INTO %s (%s) SELECT %s FROM %s s", load->name, names->str,
                    names->str, load->stage);
}

/* The condition for the step's rows among `count` numbers after `first`. */
static char *step_condition(const Step *step, size_t first, size_t count)
{
    return g_strdup_printf(STAGE_ROW " BETWEEN %zu AND %zu AND " STAGE_LAYOUT
                                     " = %d AND " STAGE_MATCHED " = %d",
                           step->before + first + 1, step->before + first + count, step->layout,
                           !step->inserts && step->load->unchecked);
}

static Attempt attempt_step(void *context, size_t first, size_t count, size_t *culprit,
                            GError **error)
{
    const Step *step = context;
    MyLoad *load = step->load;
    g_autofree char *condition = step_condition(step, first, count);
    g_autofree char *probe =
        g_strdup_printf("SELECT 1 FROM %s WHERE %s LIMIT 1", load->stage, condition);
    g_autoptr(json_t) any = step->inserts ? my_query(load->my, probe, error) : json_pack("[[]]");
    g_autoptr(GString) sql = g_string_new(NULL);
    int64_t written = 0;

    /* An INSERT that leaves out a column with no default is refused even if it has no row. */
    if (json_array_size(any) == 0)
        return any ? ATTEMPT_TAKEN : ATTEMPT_FAILED;
    (step->inserts ? write_insert : write_update)(sql, load, my_load_layout(load, step->layout));
    g_string_append_printf(sql, " WHERE %s%s", condition,
                           step->inserts ? " ORDER BY " STAGE_ROW : "");

    Attempt attempt = my_load_attempt(load, (Slice){sql->str, sql->len}, &written, NULL, error);
    load->counts.inserted += attempt == ATTEMPT_TAKEN && step->inserts ? written : 0;
    return attempt;
}

bool my_stage_refuse(MyLoad *load, const char *condition, GError **error)
{
    g_autofree char *sql =
        g_strdup_printf("SELECT " STAGE_PART ", " STAGE_POSITION ", " STAGE_ROW
                        " FROM %s s WHERE %s ORDER BY 1, 3 LIMIT %d",
                        load->stage, condition, load->spec->tolerant ? REFUSED_AT_ONCE : 1);
    g_autoptr(json_t) rows = my_query(load->my, sql, error);

    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!my_load_refuse(
                load, (RowOrigin){sql_cell_integer(rows, i, 0, 0), sql_cell_integer(rows, i, 1, 0)},
                error) ||
            !my_run(load->my, error, "DELETE FROM %s WHERE " STAGE_ROW " = %" G_GINT64_FORMAT,
                    load->stage, sql_cell_integer(rows, i, 2, 0)))
            return false;
    return rows != NULL;
}

static bool refuse_in_step(void *context, size_t row, GError **error)
{
    const Step *step = context;
    g_autofree char *condition = step_condition(step, row, 1);

    return my_stage_refuse(step->load, condition, error);
}

static int64_t ask_stage(MyLoad *load, const char *aggregate, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT %s FROM %s", aggregate, load->stage);
    g_autoptr(json_t) answer = my_query(load->my, sql, error);

    return answer ? sql_cell_integer(answer, 0, 0, 0) : -1;
}

/* How many rows one UPDATE takes. Without an index, each would read the whole table. */
static size_t rows_per_update(const MyLoad *load, const MyLayout *layout)
{
    int64_t row_bytes = 64;

    for (size_t i = 0; i < layout->count; i++) {
        MyType type = my_type_parse(field_at(load, layout->columns[i])->source_type);

        row_bytes += type.kind < MY_CHAR || type.kind == MY_ENUM || type.kind == MY_SET ||
                             type.kind == MY_OTHER
                         ? 16
                         : type.size * (type.kind == MY_BINARY ? 1 : 4);
    }
    return has_index(load) && GATHERED_BYTES / row_bytes >= FEWEST_UPDATED
               ? (size_t)(GATHERED_BYTES / row_bytes)
               : SIZE_MAX;
}

static bool run_steps(MyLoad *load, bool inserts, GError **error)
{
    int64_t last = ask_stage(load, "MAX(" STAGE_ROW ")", error);
    bool ran = last >= 0 && (!load->unchecked ||
                             my_run(load->my, error, "SET foreign_key_checks = %d", !inserts));

    for (int i = 0; ran && i < (int)load->layouts->len; i++) {
        size_t most = inserts ? SIZE_MAX : rows_per_update(load, my_load_layout(load, i));
        Step step = {load, i, inserts, 0};

        for (size_t count; ran && (count = MIN((size_t)last - step.before, most)) > 0;
             step.before += count)
            ran = sieve_rows(&(Sieve){attempt_step, refuse_in_step, &step}, count, error);
    }
    return ran;
}

bool my_stage_apply(MyLoad *load, GError **error)
{
    g_autoptr(GString) mark = g_string_new(NULL);

    if (load->spec->key_count == 0)
        return run_steps(load, true, error);
    if (!drop_superseded(load, error))
        return false;
    /* An update is checked, and may need a row that is new. */
    write_update(mark, load, NULL);
    return (load->unchecked ? my_run(load->my, error, "%s", mark->str) &&
                                  run_steps(load, true, error) && run_steps(load, false, error)
                            : run_steps(load, false, error) && (load->spec->mode == LOAD_UPDATE ||
                                                                run_steps(load, true, error))) &&
           (load->counts.updated = ask_stage(load, "SUM(" STAGE_MATCHED ")", error)) >= 0;
}

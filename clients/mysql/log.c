#include "clients/mysql/log.h"

#include "clients/mysql/driver.h"
#include "clients/relational/selection.h"
#include "core/value_text.h"

static void append_hex(GString *sql, const char *prefix, Slice bytes)
{
    g_string_append(sql, prefix);
    bytes_commit(sql, text_put_hex(bytes_reserve(sql, 2 * bytes.size), bytes));
    g_string_append_c(sql, '\'');
}

/* Only the first two tests can use an index, and only the last tells two instants of one wall clock
 * apart. */
static void append_instant(GString *sql, const SqlDialect *dialect, const Field *field,
                           const char *text)
{
    sql_append_value(g_string_append(sql, " BETWEEN "), dialect, field, text);
    sql_append_value(g_string_append(sql, " - INTERVAL 1 DAY AND "), dialect, field, text);
    sql_append_text_of(g_string_append(sql, " + INTERVAL 1 DAY AND "), dialect, field);
    sql_append_value(g_string_append(sql, " = "), dialect, field, text);
}

/* `text` is the value as core/value_text.h writes it, whichever type its column has been given. */
static void append_equal(GString *sql, const SqlDialect *dialect, const Field *field, GString *text)
{
    MyType type = my_type_parse(field->source_type);

    sql_append_name(sql, dialect, field->name);
    if (type.kind == MY_TIMESTAMP && !g_str_has_prefix(text->str, "0000")) {
        append_instant(sql, dialect, field, text->str);
        return;
    }
    g_string_append(sql, " = ");
    if (type.native.kind == TYPE_FLOAT)
        g_string_append_printf(sql, "%.17e", (double)(float)g_ascii_strtod(text->str, NULL));
    else if (type.native.kind == TYPE_DOUBLE)
        g_string_append_printf(sql, "%.17e", g_ascii_strtod(text->str, NULL));
    else if (type.kind <= MY_DECIMAL)
        g_string_append(sql, text->str);
    else if (type.native.kind == TYPE_BINARY)
        g_string_append_printf(sql, "X'%s'", text->str + strlen("\\x"));
    else if (type.kind <= MY_TIME)
        sql_append_value(sql, dialect, field, text->str);
    else
        append_hex(sql, "_utf8mb4 X'", (Slice){text->str, text->len});
}

static BatchReader *fetch(Snapshot *snapshot, const Selection *selection, const Batch *keys,
                          const Cancel *cancel, GError **error)
{
    SqlSelection state = *(SqlSelection *)selection->driver_state;
    Selection narrowed = *selection;
    g_autoptr(GString) where = g_string_new(state.where ?: "true");
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t row = 0; row < keys->rows; row++) {
        g_string_append(where, row ? " OR " : " AND (");
        for (size_t i = 0; i < keys->schema->count; i++) {
            value_append_text(g_string_truncate(text, 0), &keys->columns[i], row);
            append_equal(g_string_append(where, i ? " AND " : ""), state.dialect,
                         &keys->schema->fields[i], g_string_truncate(text, text->len));
        }
    }
    state.where = g_string_append_c(where, ')')->str;
    narrowed.driver_state = &state;
    return my_scan_ops.read(snapshot, &narrowed, NULL, cancel, error);
}

static json_t *measure(Session *session, const json_t *position, GError **error)
{
    g_autoptr(json_t) files = my_query(my_session(session), "SHOW BINARY LOGS", error);
    BinlogPlace from = binlog_place_from_json(json_object_get(position, "binlog"));
    int64_t pending = 0;

    for (size_t i = json_array_size(files); i-- > 0;) {
        pending += sql_cell_integer(files, i, 1, 0);
        if (g_strcmp0(sql_cell(files, i, 0), from.file) == 0) {
            pending -= (int64_t)from.offset;
            break;
        }
    }
    return files ? json_pack("{s:I}", "pending_bytes", (json_int_t)MAX(pending, 0)) : NULL;
}

const LogOps my_log_ops = {.prepare = my_log_prepare,
                           .read = my_log_read,
                           .fetch = fetch,
                           .measure = measure,
                           .skippable = true};

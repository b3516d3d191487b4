/* Statements that the server may refuse because of one row, and what it says of that row. LOAD DATA
 * LOCAL cannot stop its client, so it only warns, and changes or skips the row. */
#include "clients/mysql/load_state.h"

#define SAVEPOINT "ladle_attempt"
#define MYSQL_ER_WARN_DEPRECATED_SYNTAX_NO_REPLACEMENT 1681

static bool is_harmless(int64_t warning)
{
    return warning == ER_BINLOG_UNSAFE_STATEMENT || warning == ER_WARN_DEPRECATED_SYNTAX ||
           warning == MYSQL_ER_WARN_DEPRECATED_SYNTAX_NO_REPLACEMENT;
}

/* Sets the load's `refusal` if a warning is one. */
static bool read_warnings(MyLoad *load, GError **error)
{
    unsigned count = mysql_warning_count(load->my->link);
    g_autoptr(json_t) warnings =
        count > 0 ? my_query(load->my, "SHOW WARNINGS", error) : json_array();

    for (size_t i = 0; !load->refusal && i < json_array_size(warnings); i++)
        if (!is_harmless(sql_cell_integer(warnings, i, 1, 0)))
            load->refusal = g_strdup(sql_cell(warnings, i, 2) ?: "the server would change a value");
    if (!load->refusal && count > json_array_size(warnings))
        load->refusal = g_strdup("the server has warnings that it does not show");
    return warnings != NULL;
}

/* Takes " at row 17" off the end. That may be a row of a trigger's statement, so the first row is
 * never blamed before it has been tried alone. */
static size_t take_row_number(char *refusal)
{
    char *place = g_strrstr(refusal, " at row ");
    guint64 number;

    if (!place ||
        !g_ascii_string_to_unsigned(place + strlen(" at row "), 10, 0, G_MAXINT, &number, NULL))
        return SIZE_MAX;
    *place = '\0';
    return MAX(number, 2) - 1;
}

Attempt my_load_attempt(MyLoad *load, Slice sql, int64_t *written, size_t *culprit, GError **error)
{
    MySession *my = load->my;
    g_autoptr(GError) cause = NULL;

    g_clear_pointer(&load->refusal, g_free);
    if (!my_run(my, error, "SAVEPOINT " SAVEPOINT))
        return ATTEMPT_FAILED;
    if (my_send(my, sql, &cause)) {
        *written = (int64_t)mysql_affected_rows(my->link);
        if (!read_warnings(load, error))
            return ATTEMPT_FAILED;
    } else if (error_is(cause, LADLE_ERROR_DATA)) {
        load->refusal = g_strdup(cause->message);
    } else {
        g_propagate_error(error, g_steal_pointer(&cause));
        return ATTEMPT_FAILED;
    }
    if (!load->refusal)
        return ATTEMPT_TAKEN;

    size_t row = take_row_number(load->refusal);
    if (culprit)
        *culprit = row;
    return my_run(my, error, "ROLLBACK TO " SAVEPOINT) ? ATTEMPT_REFUSED : ATTEMPT_FAILED;
}

/* The server writes "column 'name'", "Field 'name'" or "column `schema`.`table`.`name`". */
static const char *named_column(const MyLoad *load)
{
    const Schema *columns = load->table->table.columns;

    for (size_t i = 0; i < columns->count; i++) {
        const char *name = columns->fields[i].name;
        g_autofree char *as_column = g_strdup_printf("olumn '%s'", name);
        g_autofree char *as_field = g_strdup_printf("Field '%s'", name);
        g_autofree char *qualified = g_strdup_printf("`.`%s`", name);

        if (strstr(load->refusal, as_column) || g_str_has_prefix(load->refusal, as_field) ||
            g_str_has_suffix(load->refusal, qualified))
            return name;
    }
    return NULL;
}

bool my_load_refuse(MyLoad *load, RowOrigin origin, GError **error)
{
    load->refused++;
    return load->spec->on_refusal(load->spec->context,
                                  &(Refusal){origin, named_column(load), load->refusal}, error);
}

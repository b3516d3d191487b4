#include "clients/odbc/action.h"

#include "clients/odbc/encode.h"

/* Of the arrays of one execution, unless one row is larger. */
#define ARRAY_BYTES (1024 * 1024)
#define MOST_ARRAY_ROWS 8192
/* The server compares each row that it finds with half as many keys. */
#define FOUND_AT_ONCE 200
/* A driver may look for a terminator, and numbers must be aligned. */
#define SLOT_BYTES(size) (((size) + 2 + 7) & ~(size_t)7)

/* The array of one field of the layout. */
typedef struct {
    const Parameter *parameter;
    size_t longest, width;
    char *slots;
    SQLLEN *lengths;
} Array;

struct Action {
    OdbcStatement *statement;
    const Layout *layout;
    GArray *fields; /* of size_t: the field of each marker */
    Array *arrays;
    GString *buffer;
    bool singly;
    bool counts; /* the rows that it affects matter */
    SQLUSMALLINT statuses[MOST_ARRAY_ROWS];
};

typedef enum {
    FIELDS_ALL,
    FIELDS_KEY,
    FIELDS_REST,
} Fields;

/* Lists some fields by `form`, in which @1 is the name and @2 the value. */
static char *list_fields(Action *action, const LoadSpec *spec, Fields which, const char *form,
                         const char *separator)
{
    const OdbcTable *table = (const OdbcTable *)spec->table;
    const SqlDialect *spelling = &action->statement->session->spelling;
    GString *list = g_string_new(NULL);

    for (size_t i = 0; i < action->layout->count; i++) {
        size_t column = action->layout->columns[i];

        if (which != FIELDS_ALL && load_has_key(spec, column) != (which == FIELDS_KEY))
            continue;

        g_autofree char *name =
            sql_table_name(spelling, NULL, spec->table->columns->fields[column].name);
        const TypeRule *rule = &table->columns[column].rule;
        const char *value = which == FIELDS_KEY && rule->match ? rule->match : rule->write;
        g_autofree char *item = sql_fill(spelling, form, WORDS(name, value ?: "?"));
        g_string_append_printf(list, "%s%s", list->len ? separator : "", item);
        if (strstr(form, "@2"))
            g_array_append_val(action->fields, i);
    }
    return g_string_free(list, FALSE);
}

static char *write_update(Action *action, const LoadSpec *spec)
{
    /* With nothing to set, it still counts the rows that match. */
    bool only_key = action->layout->count == spec->key_count;
    g_autofree char *changes = list_fields(action, spec, only_key ? FIELDS_KEY : FIELDS_REST,
                                           only_key ? "@1 = @1" : "@1 = @2", ", ");
    g_autofree char *match = list_fields(action, spec, FIELDS_KEY, "@1 = @2", " AND ");

    return g_strdup_printf("UPDATE %s SET %s WHERE %s", ((const OdbcTable *)spec->table)->name,
                           changes, match);
}

static char *write_insert(Action *action, const LoadSpec *spec, bool if_missing)
{
    const OdbcTable *table = (const OdbcTable *)spec->table;
    bool merges = if_missing && odbc_dialect_has(table->dialect, "merge_missing");
    g_autofree char *names = list_fields(action, spec, FIELDS_ALL, "@1", ", ");
    g_autofree char *match =
        merges ? list_fields(action, spec, FIELDS_KEY, "t.@1 = @2", " AND ") : NULL;
    g_autofree char *values = list_fields(action, spec, FIELDS_ALL, "@2", ", ");

    if (!if_missing)
        return g_strdup_printf("INSERT INTO %s (%s)%s VALUES (%s)", table->name, names,
                               table->dialect->insert_clause ?: "", values);
    if (!merges)
        match = list_fields(action, spec, FIELDS_KEY, "t.@1 = @2", " AND ");
    return odbc_dialect_sql(table->dialect, merges ? "merge_missing" : "insert_missing",
                            WORDS(table->name, names, values, match));
}

/* Gives the number of each key that a row has, by the very comparisons of the UPDATE. */
static char *write_find(Action *action, const LoadSpec *spec)
{
    g_autofree char *match = list_fields(action, spec, FIELDS_KEY, "@1 = @2", " AND ");
    g_autoptr(GString) cases = g_string_new(NULL);
    g_autoptr(GString) any = g_string_new(NULL);

    for (int i = 0; i < FOUND_AT_ONCE; i++) {
        g_string_append_printf(cases, " WHEN %s THEN %d", match, i);
        g_string_append_printf(any, "%s%s", i ? " OR " : "", match);
    }
    return g_strdup_printf("SELECT CASE%s END FROM %s WHERE %s FOR UPDATE", cases->str,
                           ((const OdbcTable *)spec->table)->name, any->str);
}

Action *action_new(OdbcSession *session, const LoadSpec *spec, const Layout *layout,
                   ActionKind kind, bool singly, GError **error)
{
    OdbcStatement *statement = odbc_statement_new(session, error);

    if (!statement)
        return NULL;

    Action *action = g_new0(Action, 1);
    action->statement = statement;
    action->layout = layout;
    action->fields = g_array_new(FALSE, FALSE, sizeof(size_t));
    action->arrays = g_new0(Array, layout->count + 1);
    action->buffer = g_string_new(NULL);
    action->counts = kind != ACTION_INSERT;
    action->singly = singly;
    for (size_t i = 0; i < layout->count; i++) {
        action->arrays[i].parameter =
            &((const OdbcTable *)spec->table)->parameters[layout->columns[i]];
        /* sqliteodbc gives every blob of an array the length of the first. */
        action->singly |=
            session->dialect->dynamic && action->arrays[i].parameter->c_type == SQL_C_BINARY;
    }

    g_autofree char *sql = kind == ACTION_UPDATE ? write_update(action, spec)
                           : kind == ACTION_FIND
                               ? write_find(action, spec)
                               : write_insert(action, spec, kind == ACTION_INSERT_MISSING);
    SQLSetStmtAttr(statement->handle, SQL_ATTR_PARAM_STATUS_PTR, action->statuses, 0);
    if (odbc_prepare(statement, sql, error))
        return action;
    action_free(action);
    return NULL;
}

void action_free(Action *action)
{
    if (!action)
        return;
    odbc_statement_free(action->statement);
    g_array_unref(action->fields);
    g_string_free(action->buffer, TRUE);
    g_free(action->arrays);
    g_free(action);
}

/* How many of the rows fit the arrays together. Sets each array's `longest` to at least theirs. */
static size_t measure(Action *action, const char *next, size_t count)
{
    size_t fields = action->layout->count;
    size_t rows = 0;

    for (size_t i = 0; i < fields; i++)
        action->arrays[i].longest = 0;
    for (; rows < MIN(count, MOST_ARRAY_ROWS); rows++) {
        const char *probe = next;
        size_t row_bytes = 0;

        for (size_t i = 0; i < fields; i++) {
            size_t size = odbc_take_value(&probe).size;

            row_bytes += MAX(size, action->arrays[i].longest) + 2 * sizeof(SQLLEN);
        }
        if (rows > 0 && (rows + 1) * row_bytes > ARRAY_BYTES)
            break;
        for (size_t i = 0; i < fields; i++) {
            size_t size = odbc_take_value(&next).size;

            action->arrays[i].longest = MAX(size, action->arrays[i].longest);
        }
    }
    return rows;
}

static void fill_arrays(Action *action, const char *next, size_t rows)
{
    Array *end = action->arrays + action->layout->count;
    size_t total = 0;

    for (Array *array = action->arrays; array < end; array++) {
        SQLSMALLINT c_type = array->parameter->c_type;

        array->width = c_type == SQL_C_FLOAT ? sizeof(float)
                       : c_type == SQL_C_DOUBLE || c_type == SQL_C_SBIGINT
                           ? sizeof(int64_t)
                           : SLOT_BYTES(array->longest);
        total += SLOT_BYTES(rows * array->width) + rows * sizeof(SQLLEN);
    }

    char *place = memset(bytes_reserve(action->buffer, total), 0, total);
    for (Array *array = action->arrays; array < end; array++) {
        array->lengths = (SQLLEN *)place;
        array->slots = place + rows * sizeof(SQLLEN);
        place = array->slots + SLOT_BYTES(rows * array->width);
    }
    for (size_t row = 0; row < rows; row++) {
        for (Array *array = action->arrays; array < end; array++) {
            Slice value = odbc_take_value(&next);

            array->lengths[row] = value.data ? (SQLLEN)value.size : SQL_NULL_DATA;
            if (value.data)
                memcpy(array->slots + row * array->width, value.data, value.size);
        }
    }
}

/* Binds the markers from `first` on, one for each of `fields`, to the arrays from that row on. */
static bool bind_markers(Action *action, size_t first, size_t row, GError **error)
{
    OdbcStatement *statement = action->statement;
    SQLRETURN result = SQL_SUCCESS;

    for (guint i = 0; SQL_SUCCEEDED(result) && i < action->fields->len; i++) {
        const Array *array = &action->arrays[g_array_index(action->fields, size_t, i)];
        const Parameter *parameter = array->parameter;
        size_t longest = array->longest / (parameter->c_type == SQL_C_WCHAR ? 2 : 1);
        SQLULEN size = parameter->size == SIZE_UNLIMITED ? 0 : parameter->size ?: MAX(longest, 1);

        result = SQLBindParameter(statement->handle, first + i + 1, SQL_PARAM_INPUT,
                                  parameter->c_type, parameter->sql_type, size, parameter->digits,
                                  array->slots + row * array->width, (SQLLEN)array->width,
                                  array->lengths + row);
    }
    return odbc_check(statement, result, error);
}

static bool bind_arrays(Action *action, size_t rows, GError **error)
{
    SQLRETURN result =
        SQLSetStmtAttr(action->statement->handle, SQL_ATTR_PARAMSET_SIZE, (SQLPOINTER)rows, 0);

    if (result == SQL_SUCCESS_WITH_INFO)
        return fail(error, LADLE_ERROR_FAILED, "the ODBC driver takes no arrays of parameters");
    return odbc_check(action->statement, result, error) && bind_markers(action, 0, 0, error);
}

/* Some rows may have failed, or have been changed, although the call has succeeded. */
static bool check_rows(Action *action, SQLRETURN result, size_t rows, size_t *culprit,
                       GError **error)
{
    OdbcStatement *statement = action->statement;
    bool fine = odbc_check(statement, result, NULL);
    Diagnostic said;

    for (size_t row = 0; row < rows && *culprit == SIZE_MAX; row++)
        if (action->statuses[row] == SQL_PARAM_ERROR)
            *culprit = row;
    fine &= *culprit == SIZE_MAX;
    for (int record = 1;
         fine && result == SQL_SUCCESS_WITH_INFO &&
         odbc_diagnostic(statement->session, SQL_HANDLE_STMT, statement->handle, record, &said);
         record++) {
        fine = g_str_has_prefix(said.state, "0") && !g_str_equal(said.state, "01004") &&
               !g_str_equal(said.state, "01S07");
        g_free(said.message);
    }
    return fine || odbc_fail(statement->session, SQL_HANDLE_STMT, statement->handle, error);
}

/* A driver gives one result for the array, or one for each row. */
static bool execute(Action *action, size_t rows, int64_t *affected, size_t *culprit, GError **error)
{
    OdbcStatement *statement = action->statement;

    memset(action->statuses, 0, rows * sizeof *action->statuses);
    SQLRETURN result = ODBC_CALL(statement, SQLExecute);
    do {
        SQLLEN count = 0;

        if (!check_rows(action, result, rows, culprit, error))
            return false;
        if (action->counts && result != SQL_NO_DATA &&
            SQL_SUCCEEDED(SQLRowCount(statement->handle, &count)))
            *affected += MAX(count, 0);
    } while ((result = ODBC_CALL(statement, SQLMoreResults)) != SQL_NO_DATA);

    g_autoptr(json_t) errors =
        rows > 1 ? odbc_ask(statement->session, "array_errors", NULL, error) : json_array();
    return errors && (sql_cell_integer(errors, 0, 0, 0) == 0 ||
                      fail(error, LADLE_ERROR_DATA, "the server refuses one of %zu rows", rows));
}

bool action_run(Action *action, const Parcel *parcel, size_t first, size_t count, int64_t *affected,
                size_t *culprit, GError **error)
{
    const Cancel *cancel = action->statement->session->sql.session.cancel;

    for (size_t end = first + count; first < end;) {
        const char *data = parcel_bytes(parcel, first, 1).data;
        size_t rows = measure(action, data, action->singly ? 1 : end - first);
        size_t refused = SIZE_MAX;

        fill_arrays(action, data, rows);
        if (!cancel_check(cancel, error) || !bind_arrays(action, rows, error))
            return false;
        if (!execute(action, rows, affected, &refused, error)) {
            *culprit = rows == 1 ? first : refused == SIZE_MAX ? refused : first + refused;
            SQLFreeStmt(action->statement->handle, SQL_CLOSE);
            return false;
        }
        first += rows;
    }
    return true;
}

bool action_find(Action *action, const Parcel *parcel, size_t first, size_t count, bool *found,
                 GError **error)
{
    OdbcStatement *statement = action->statement;

    for (size_t done = 0, rows; done < count; done += rows) {
        const char *data = parcel_bytes(parcel, first + done, 1).data;

        rows = measure(action, data, MIN(count - done, FOUND_AT_ONCE));
        fill_arrays(action, data, rows);
        SQLFreeStmt(statement->handle, SQL_CLOSE);
        /* The last key fills the places that are left. */
        for (size_t i = 0; i < 2L * FOUND_AT_ONCE; i++)
            if (!bind_markers(action, i * action->fields->len, MIN(i % FOUND_AT_ONCE, rows - 1),
                              error))
                return false;

        g_autoptr(json_t) numbers = odbc_check(statement, ODBC_CALL(statement, SQLExecute), error)
                                        ? odbc_rows(statement, error)
                                        : NULL;
        if (!numbers)
            return false;
        for (size_t i = 0; i < json_array_size(numbers); i++)
            found[done + MIN((size_t)sql_cell_integer(numbers, i, 0, 0), rows - 1)] = true;
    }
    return true;
}

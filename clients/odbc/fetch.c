#include "clients/odbc/fetch.h"

#include "core/scalar_parse.h"
#include "core/value_parse.h"
#include "core/value_text.h"

#define BLOCK_BYTES (512 * 1024)
#define MOST_BLOCK_ROWS 1024
/* Any number, date or time as text. */
#define SCALAR_BYTES 72
/* A longer column is read as if it had no bound. */
#define LONGEST_BOUND 8000
/* What is bound of a value without a bound. */
#define START_BYTES 4096

typedef struct {
    Type native;
    SQLSMALLINT c_type;
    size_t width;    /* of a slot */
    size_t capacity; /* a slot less its terminator */
    bool unbounded;
    bool bound;
    bool bare_point; /* it is a number's text, which may lack the 0 of "0.5" */
    bool respelled;  /* wanted as a string, in our spelling and not the driver's */
    char *slots;
    SQLLEN *lengths;
} Binding;

struct Fetcher {
    OdbcStatement *statement;
    size_t count;
    Binding *bindings;
    bool bounded;
    SQLULEN fetched, next; /* rows of the block */
    SQLUSMALLINT *statuses;
    GString *whole, *text;
};

static SQLSMALLINT choose_c_type(const OdbcSession *session, const OdbcColumn *column, Type native,
                                 Type wanted)
{
    bool as_text = session->dialect->dynamic || column->rule.read;

    if (odbc_reads_day_number(column, wanted))
        return SQL_C_SBIGINT;
    if (native.kind == TYPE_BINARY && !session->dialect->dynamic)
        return SQL_C_BINARY;
    if (native.kind == TYPE_STRING && !(column->rule.traits & TRAIT_NUMBER))
        return session->narrow ? SQL_C_CHAR : SQL_C_WCHAR;
    /* Never SQL_C_FLOAT: MariaDB's driver takes the elements of such an array for 8 bytes apart. */
    if ((native.kind == TYPE_FLOAT || native.kind == TYPE_DOUBLE) && !as_text)
        return SQL_C_DOUBLE;
    if (native.kind >= TYPE_INT8 && native.kind <= TYPE_INT64 && native.kind == wanted.kind &&
        !as_text && column->rule.kind != TYPE_DECIMAL)
        return SQL_C_SBIGINT;
    return SQL_C_CHAR;
}

static Binding plan_binding(const OdbcSession *session, const OdbcColumn *column, Type native,
                            Type wanted)
{
    const TypeRule *rule = &column->rule;
    Binding binding = {
        .native = native,
        .c_type = choose_c_type(session, column, native, wanted),
        .capacity = SCALAR_BYTES - 1,
        .bare_point = wanted.kind == TYPE_STRING && !session->dialect->dynamic &&
                      (rule->traits & TRAIT_NUMBER || native.kind == TYPE_DECIMAL),
        .respelled = wanted.kind == TYPE_STRING &&
                     (native.kind == TYPE_BOOLEAN || native.kind == TYPE_FLOAT ||
                      native.kind == TYPE_DOUBLE || native.kind == TYPE_BINARY ||
                      (type_is_temporal(native) && !session->narrow)),
    };
    size_t terminator = binding.c_type == SQL_C_CHAR ? 1 : binding.c_type == SQL_C_WCHAR ? 2 : 0;

    if (binding.c_type == SQL_C_DOUBLE || binding.c_type == SQL_C_SBIGINT) {
        binding.capacity = sizeof(int64_t);
    } else if (rule->traits & TRAIT_NUMBER) {
        /* Such as 1e-130, written out. */
        binding.unbounded = !rule->digits || session->dialect->dynamic;
        binding.capacity = binding.unbounded ? START_BYTES : 2 * SCALAR_BYTES;
    } else if (native.kind >= TYPE_STRING ||
               (session->dialect->dynamic && wanted.kind == TYPE_STRING)) {
        binding.unbounded = column->length == 0 || column->length > LONGEST_BOUND;
        binding.capacity =
            binding.unbounded ? START_BYTES : (size_t)column->length * (terminator ? 4 : 1);
    }
    binding.width = binding.capacity + terminator;
    return binding;
}

static bool set_attribute(Fetcher *fetcher, SQLINTEGER name, SQLPOINTER value, GError **error)
{
    return odbc_check(fetcher->statement,
                      SQLSetStmtAttr(fetcher->statement->handle, name, value, 0), error);
}

/* SQLGetData is sure to work only in a block of one row, and after the last bound column. */
static bool bind(Fetcher *fetcher, size_t row_bytes, GError **error)
{
    OdbcStatement *statement = fetcher->statement;
    const OdbcSession *session = statement->session;
    size_t rows = fetcher->bounded ? CLAMP(BLOCK_BYTES / row_bytes, 1, MOST_BLOCK_ROWS) : 1;
    bool binds = true;

    fetcher->statuses = g_new0(SQLUSMALLINT, rows);
    if (!set_attribute(fetcher, SQL_ATTR_ROW_ARRAY_SIZE, (SQLPOINTER)rows, error) ||
        !set_attribute(fetcher, SQL_ATTR_ROWS_FETCHED_PTR, &fetcher->fetched, error) ||
        !set_attribute(fetcher, SQL_ATTR_ROW_STATUS_PTR, fetcher->statuses, error))
        return false;
    for (size_t i = 0; i < fetcher->count; i++) {
        Binding *binding = &fetcher->bindings[i];

        binds &= !binding->unbounded || (session->is_own_driver && session->dialect->rereads);
        binding->bound = binds;
        binding->slots = g_malloc(rows * binding->width + BYTES_SLACK);
        binding->lengths = g_new0(SQLLEN, rows);
        if (binds &&
            !odbc_check(statement,
                        SQLBindCol(statement->handle, i + 1, binding->c_type, binding->slots,
                                   (SQLLEN)binding->width, binding->lengths),
                        error))
            return false;
    }
    return true;
}

Fetcher *fetcher_new(OdbcStatement *statement, const Schema *natives, const OdbcColumn *columns,
                     const size_t *picked, const Schema *wanted, GError **error)
{
    g_autoptr(Fetcher) fetcher = g_new(Fetcher, 1);
    size_t row_bytes = 1;

    *fetcher = (Fetcher){
        .statement = statement,
        .count = wanted->count,
        .bindings = g_new(Binding, wanted->count + 1),
        .bounded = true,
        .whole = g_string_new(NULL),
        .text = g_string_new(NULL),
    };
    for (size_t i = 0; i < wanted->count; i++) {
        size_t index = picked ? picked[i] : i;

        fetcher->bindings[i] = plan_binding(statement->session, &columns[index],
                                            natives->fields[index].type, wanted->fields[i].type);
        fetcher->bounded &= !fetcher->bindings[i].unbounded;
        row_bytes += fetcher->bindings[i].width + sizeof(SQLLEN);
    }
    return bind(fetcher, row_bytes, error) ? g_steal_pointer(&fetcher) : NULL;
}

void fetcher_free(Fetcher *fetcher)
{
    if (!fetcher)
        return;
    SQLFreeStmt(fetcher->statement->handle, SQL_UNBIND);
    set_attribute(fetcher, SQL_ATTR_ROWS_FETCHED_PTR, NULL, NULL);
    set_attribute(fetcher, SQL_ATTR_ROW_STATUS_PTR, NULL, NULL);
    for (size_t i = 0; i < fetcher->count; i++) {
        g_free(fetcher->bindings[i].slots);
        g_free(fetcher->bindings[i].lengths);
    }
    g_string_free(fetcher->whole, TRUE);
    g_string_free(fetcher->text, TRUE);
    g_free(fetcher->statuses);
    g_free(fetcher->bindings);
    g_free(fetcher);
}

bool fetcher_is_bounded(const Fetcher *fetcher)
{
    return fetcher->bounded;
}

/* sqliteodbc gives a blob as X'00FF'. */
static Slice unhex(Slice text, GString *bytes)
{
    if (text.size < 3 || text.data[0] != 'X' || text.data[1] != '\'')
        return text;

    size_t size = (text.size - 3) / 2;
    g_string_set_size(bytes, size);
    for (size_t i = 0; i < size; i++)
        bytes->str[i] = (char)(g_ascii_xdigit_value(text.data[2 + 2 * i]) * 16 +
                               g_ascii_xdigit_value(text.data[3 + 2 * i]));
    return (Slice){bytes->str, size};
}

static void append_respelled(const Binding *binding, Column *column, Slice value)
{
    char *out = bytes_reserve(column->bytes, TEXT_PUT_BYTES + 2 * value.size);
    TypeKind kind = binding->native.kind;
    int64_t number;

    if (binding->c_type == SQL_C_DOUBLE && kind == TYPE_FLOAT) {
        out = text_put_float(out, (float)*(const double *)value.data);
    } else if (binding->c_type == SQL_C_DOUBLE) {
        out = text_put_double(out, *(const double *)value.data);
    } else if (kind == TYPE_BINARY) {
        out = mempcpy(out, "\\x", 2);
        for (size_t i = 0; i < 2 * value.size; i++)
            *out++ = "0123456789abcdef"[(uint8_t)value.data[i / 2] >> (i % 2 ? 0 : 4) & 15];
    } else if (type_storage(binding->native) == STORAGE_INTEGER &&
               parse_integer_type(value, kind, &number) == FIT_EXACT) {
        Column one = {.integers = &number, .type = binding->native};

        out = text_put_value(out, &one, 0);
    } else {
        value_parse_or_report(column, value);
        return;
    }
    bytes_commit(column->bytes, out);
    column_end_bytes(column);
}

static void append_integer(Column *column, int64_t value)
{
    char text[TEXT_PUT_BYTES];

    if (G_LIKELY(column->type.kind == TYPE_INT64 || integer_fits(value, column->type.kind)))
        column_append_integer(column, value);
    else
        value_parse_or_report(column,
                              (Slice){text, (size_t)(text_put_integer(text, value) - text)});
}

static void append_day_number(Column *column, int64_t number)
{
    CivilDate date = {number / 10000, (int)(number / 100 % 100), (int)(number % 100)};
    char text[TEXT_PUT_BYTES];

    if (G_LIKELY(date.year > 0 && civil_is_valid(date))) {
        column_append_integer(column, days_from_civil(date));
        return;
    }
    g_snprintf(text, sizeof text, "%04d-%02d-%02d", (int)date.year, date.month, date.day);
    value_parse_or_report(column, slice_of(text));
}

static void append_text(Fetcher *fetcher, const Binding *binding, Column *column, Slice text)
{
    size_t sign = text.size > 0 && text.data[0] == '-';

    if (binding->bare_point && text.size > sign && text.data[sign] == '.') {
        bytes_append(column->bytes, sign ? "-0" : "0", sign + 1);
        column_append_bytes(column, text.data + sign, text.size - sign);
    } else if (column->type.kind == TYPE_BINARY) {
        column_append_bytes(column, text.data, text.size);
    } else {
        value_parse_or_report(column, text);
    }
}

static void append_value(Fetcher *fetcher, const Binding *binding, Column *column, Slice value)
{
    const OdbcSession *session = fetcher->statement->session;

    if (binding->c_type == SQL_C_WCHAR) {
        fetcher->text->len = 0;
        if (!odbc_append_utf16(session, fetcher->text, value)) {
            column_report_loss(column, slice_of("text with half of a UTF-16 surrogate pair"));
            column_append_null(column);
            return;
        }
        value = (Slice){fetcher->text->str, fetcher->text->len};
    }
    if (session->dialect->dynamic && binding->native.kind >= TYPE_STRING)
        value = unhex(value, fetcher->text);

    if (binding->respelled)
        append_respelled(binding, column, value);
    else if (binding->c_type == SQL_C_SBIGINT && column->type.kind == TYPE_DATE)
        append_day_number(column, *(const int64_t *)value.data);
    else if (binding->c_type == SQL_C_SBIGINT)
        append_integer(column, *(const int64_t *)value.data);
    else if (binding->c_type == SQL_C_DOUBLE && binding->native.kind == TYPE_FLOAT)
        column_append_float(column, (float)*(const double *)value.data);
    else if (binding->c_type == SQL_C_DOUBLE)
        column_append_double(column, *(const double *)value.data);
    else
        append_text(fetcher, binding, column, value);
}

static bool append_whole(Fetcher *fetcher, Column *column, size_t *bytes, GError **error)
{
    const Binding *binding = &fetcher->bindings[column->index];
    GString *whole = fetcher->whole;
    bool null;

    if (!odbc_get_data(fetcher->statement, column->index, binding->c_type, whole, &null, error))
        return false;
    *bytes += whole->len;
    if (null)
        column_append_null(column);
    else
        append_value(fetcher, binding, column, (Slice){whole->str, whole->len});
    return true;
}

/* In one piece, of the length that the fetch gave: after a statement's first result, the SQLGetData
 * of MariaDB's driver gives the right bytes and a wrong length. */
static bool append_again(Fetcher *fetcher, Column *column, size_t length, size_t *bytes,
                         GError **error)
{
    const Binding *binding = &fetcher->bindings[column->index];
    OdbcStatement *statement = fetcher->statement;
    size_t room = length + binding->width - binding->capacity;
    char *place = bytes_reserve(g_string_truncate(fetcher->whole, 0), room);

    if (!odbc_check(statement,
                    ODBC_CALL(statement, SQLGetData, column->index + 1, binding->c_type, place,
                              (SQLLEN)room, &(SQLLEN){0}),
                    error))
        return false;
    *bytes += length;
    append_value(fetcher, binding, column, (Slice){place, length});
    return true;
}

/* Appends the next rows of the block. */
static bool append_rows(Fetcher *fetcher, Column *column, size_t rows, size_t *bytes,
                        GError **error)
{
    const Binding *binding = &fetcher->bindings[column->index];
    bool is_fixed = binding->c_type == SQL_C_SBIGINT || binding->c_type == SQL_C_DOUBLE;

    if (!binding->bound)
        return append_whole(fetcher, column, bytes, error);
    for (size_t row = fetcher->next; row < fetcher->next + rows; row++) {
        SQLLEN length = binding->lengths[row];
        Slice value = {binding->slots + row * binding->width,
                       is_fixed ? binding->capacity : (size_t)length};

        if (length == SQL_NULL_DATA) {
            column_append_null(column);
        } else if (G_LIKELY(value.size <= binding->capacity)) {
            *bytes += column->storage == STORAGE_BYTES ? value.size : 0;
            append_value(fetcher, binding, column, value);
        } else if (binding->unbounded && length > 0 &&
                   fetcher->statement->session->dialect->paging == PAGING_KEY) {
            return append_again(fetcher, column, (size_t)length, bytes, error);
        } else if (binding->unbounded) {
            return append_whole(fetcher, column, bytes, error);
        } else if (column->storage != STORAGE_BYTES) {
            column_report_loss(column, (Slice){value.data, binding->capacity});
            column_append_null(column);
        } else {
            const Field *field = &column->batch->schema->fields[column->index];

            return fail(error, LADLE_ERROR_DATA,
                        "the ODBC driver has cut a value of \"%s\" that is longer than its type, "
                        "%s; cast it to a longer one in a query",
                        field->name, field->source_type);
        }
    }
    return true;
}

/* A warning is an error, but for one about a value whose length shows that it was cut. */
static bool check_warnings(Fetcher *fetcher, GError **error)
{
    OdbcStatement *statement = fetcher->statement;
    bool explained = false;
    bool fine = true;
    Diagnostic said;

    for (size_t row = 0; row < fetcher->fetched; row++) {
        fine &= fetcher->statuses[row] != SQL_ROW_ERROR;
        for (size_t i = 0; i < fetcher->count; i++) {
            SQLLEN length = fetcher->bindings[i].lengths[row];

            explained |= length != SQL_NULL_DATA && (size_t)length > fetcher->bindings[i].capacity;
        }
    }
    for (int record = 1; fine && odbc_diagnostic(statement->session, SQL_HANDLE_STMT,
                                                 statement->handle, record, &said);
         record++) {
        fine =
            !g_str_equal(said.state, "01S07") && (explained || !g_str_equal(said.state, "01004"));
        g_free(said.message);
    }
    return fine || odbc_fail(statement->session, SQL_HANDLE_STMT, statement->handle, error);
}

static bool fetch_block(Fetcher *fetcher, GError **error)
{
    fetcher->next = fetcher->fetched = 0;

    SQLRETURN result = ODBC_CALL(fetcher->statement, SQLFetch);
    if (result == SQL_NO_DATA)
        fetcher->fetched = 0;
    return result == SQL_SUCCESS_WITH_INFO ? check_warnings(fetcher, error)
                                           : odbc_check(fetcher->statement, result, error);
}

bool fetcher_fill(Fetcher *fetcher, Batch *batch, size_t *bytes, bool *ended, GError **error)
{
    *ended = false;
    while (batch_has_room(batch, *bytes)) {
        if (fetcher->next == fetcher->fetched && !fetch_block(fetcher, error))
            return false;
        if ((*ended = fetcher->fetched == 0))
            break;

        size_t rows = MIN(fetcher->fetched - fetcher->next, batch->row_limit - batch->rows);
        for (size_t i = 0; i < fetcher->count; i++)
            if (!append_rows(fetcher, &batch->columns[i], rows, bytes, error))
                return false;
        fetcher->next += rows;
        batch->rows += rows;
    }
    return true;
}

#include "clients/odbc/columns.h"

#include "clients/odbc/catalog.h"
#include "core/jdbc.h"
#include "core/value_text.h"

/* SQL Server's own. */
#define SQL_SS_TIME2 (-154)
#define SQL_SS_TIMESTAMPOFFSET (-155)

/* What the driver or the catalog says. */
typedef struct {
    SQLSMALLINT sql_type;
    bool is_unsigned;
    SQLULEN size;
    SQLSMALLINT digits;
} Description;

static TypeRule rule_of_sql_type(const Description *about)
{
    switch (about->sql_type) {
    case SQL_BIT:
        return (TypeRule){.kind = TYPE_BOOLEAN};
    case SQL_TINYINT:
    case SQL_SMALLINT:
        return (TypeRule){.kind = about->is_unsigned ? TYPE_INT32 : TYPE_INT16};
    case SQL_INTEGER:
        return (TypeRule){.kind = about->is_unsigned ? TYPE_INT64 : TYPE_INT32};
    case SQL_BIGINT:
        return (TypeRule){.kind = about->is_unsigned ? TYPE_DECIMAL : TYPE_INT64, .precision = 20};
    case SQL_REAL:
        return (TypeRule){.kind = TYPE_FLOAT, TRAIT_NO_NAN};
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return (TypeRule){.kind = TYPE_DOUBLE, TRAIT_NO_NAN};
    case SQL_DECIMAL:
    case SQL_NUMERIC:
        return (TypeRule){.kind = TYPE_DECIMAL};
    case SQL_TYPE_DATE:
        return (TypeRule){.kind = TYPE_DATE};
    case SQL_TYPE_TIME:
        return (TypeRule){.kind = TYPE_TIME, .scale = MAX(about->digits, 0)};
    case SQL_TYPE_TIMESTAMP:
        return (TypeRule){.kind = TYPE_TIMESTAMP, .scale = MAX(about->digits, 0)};
    case SQL_CHAR:
    case SQL_WCHAR:
        return (TypeRule){.kind = TYPE_STRING, TRAIT_PLAIN | TRAIT_PADDED};
    case SQL_VARCHAR:
    case SQL_WVARCHAR:
        return (TypeRule){.kind = TYPE_STRING, TRAIT_PLAIN};
    case SQL_BINARY:
    case SQL_VARBINARY:
        return (TypeRule){.kind = TYPE_BINARY};
    case SQL_LONGVARBINARY:
        return (TypeRule){.kind = TYPE_BINARY, TRAIT_LONG};
    case SQL_GUID:
        return (TypeRule){.kind = TYPE_STRING, .mark = MARK_UUID};
    default:
        return (TypeRule){.kind = TYPE_STRING, TRAIT_LONG};
    }
}

static Type decimal_type(OdbcColumn *column, const DeclaredType *declared)
{
    TypeRule *rule = &column->rule;
    bool fixed = rule->precision > 0;
    int64_t precision = fixed ? rule->precision : declared->size;
    int scale = fixed ? rule->scale : declared->scale;

    column->scale = precision > 0 ? scale : -1;
    column->precision = (int)CLAMP(precision, 0, 1000);
    /* A negative scale, or one above the precision, widens it. */
    precision = precision > 0 ? MAX(precision, scale) - MIN(scale, 0) : 0;
    if (precision == 0 || precision > DECIMAL_MAX_PRECISION) {
        rule->traits |= TRAIT_NUMBER;
        return (Type){.kind = TYPE_STRING};
    }
    if (rule->traits & TRAIT_WHOLE && scale == 0 && precision <= 18)
        return (Type){.kind = precision <= 9 ? TYPE_INT32 : TYPE_INT64};
    return (Type){TYPE_DECIMAL, .precision = (uint8_t)precision, .scale = (uint8_t)MAX(scale, 0)};
}

/* The common ones have the same numbers in ODBC. */
static int jdbc_type(const Field *field, const OdbcColumn *column)
{
    static const int codes[] = {SQL_BIT,       SQL_TINYINT,        SQL_SMALLINT,
                                SQL_INTEGER,   SQL_BIGINT,         SQL_REAL,
                                SQL_DOUBLE,    SQL_NUMERIC,        SQL_TYPE_DATE,
                                SQL_TYPE_TIME, SQL_TYPE_TIMESTAMP, SQL_TYPE_TIMESTAMP,
                                SQL_VARCHAR,   SQL_BINARY};
    unsigned traits = column->rule.traits;

    if (column->rule.kind == TYPE_DECIMAL || traits & TRAIT_NUMBER)
        return SQL_NUMERIC;
    if (traits & TRAIT_PADDED)
        return SQL_CHAR;
    if (field->type.kind == TYPE_STRING && !(traits & (TRAIT_PLAIN | TRAIT_LONG)))
        return JDBC_OTHER;
    return codes[field->type.kind];
}

static bool has_fraction(const TypeRule *rule)
{
    return rule->kind == TYPE_TIME || rule->kind == TYPE_TIMESTAMP ||
           rule->kind == TYPE_TIMESTAMPTZ || rule->traits & TRAIT_FRACTION;
}

/* Sets the types from the field's source_type. */
static void settle_type(const OdbcDialect *dialect, const Description *about, Field *field,
                        OdbcColumn *column)
{
    DeclaredType declared = odbc_parse_type(field->source_type);
    const TypeRule *listed = odbc_find_rule(dialect, declared.name) ?: dialect->other_type;
    TypeRule *rule = &column->rule;

    *rule = listed ? *listed : rule_of_sql_type(about);
    column->sql_type = about->sql_type;
    column->scale = -1;
    field->type = (Type){rule->kind, .mark = rule->mark};
    if (rule->kind == TYPE_DECIMAL) {
        field->type = decimal_type(column, &declared);
    } else if (has_fraction(rule)) {
        column->scale = declared.size >= 0 && !dialect->dynamic ? (int)declared.size : rule->scale;
    } else if (rule->traits & TRAIT_SCALED && strchr(field->source_type, ',')) {
        column->scale = declared.scale;
    } else if (rule->traits & TRAIT_NUMBER && declared.size > 0) {
        /* Oracle's FLOAT(126) has 38 digits, and DECFLOAT(16) has 16. */
        rule->digits = rule->digits == 38 ? (uint8_t)((declared.size * 30103 + 99999) / 100000)
                                          : (uint8_t)declared.size;
    } else if (rule->kind >= TYPE_STRING && !(rule->traits & (TRAIT_LONG | TRAIT_UNSIZED)) &&
               !dialect->dynamic) {
        column->length = rule->mark == MARK_UUID ? 38 : MAX(declared.size, 0);
    }
    /* A period that has not ended has a nine in every digit. */
    if (column->origin == ORIGIN_PERIOD && rule->kind == TYPE_TIMESTAMP && column->scale > 6) {
        field->type.kind = rule->kind = TYPE_STRING;
        column->length = TEXT_PUT_BYTES;
    }
    field->jdbc_type = jdbc_type(field, column);
}

static char *text_attribute(OdbcStatement *statement, size_t index, SQLUSMALLINT attribute)
{
    SQLWCHAR text[1024] = {0};
    SQLSMALLINT size;

    if (statement->session->narrow) {
        SQLColAttribute(statement->handle, index + 1, attribute, text, sizeof text - 2, &size,
                        NULL);
        return g_utf8_make_valid((char *)text, -1);
    }
    SQLColAttributeW(statement->handle, index + 1, attribute, text, sizeof text - 2, &size, NULL);
    return g_utf16_to_utf8(text, -1, NULL, NULL, NULL) ?: g_strdup("");
}

/* The type as it might be declared. */
static char *declaration(const OdbcDialect *dialect, const char *name, const Description *about)
{
    TypeRule rule = rule_of_sql_type(about);
    const char *sign = about->is_unsigned && !strcasestr(name, "unsigned") ? " unsigned" : "";
    bool is_decimal = about->sql_type == SQL_DECIMAL || about->sql_type == SQL_NUMERIC;
    bool has_seconds = rule.kind == TYPE_TIME || rule.kind == TYPE_TIMESTAMP ||
                       about->sql_type == SQL_SS_TIME2 || about->sql_type == SQL_SS_TIMESTAMPOFFSET;

    if (strchr(name, '(') || dialect->dynamic)
        return g_strdup(name);
    if (is_decimal && about->size > 0 && about->size != (SQLULEN)dialect->vague_precision &&
        about->size <= 1000 && about->digits > -127)
        return g_strdup_printf("%s(%d,%d)", name, (int)about->size, about->digits);
    if (has_seconds && about->digits > 0)
        return g_strdup_printf("%s(%d)", name, about->digits);
    if (rule.kind >= TYPE_STRING && !rule.mark && !(rule.traits & TRAIT_LONG) && about->size > 0 &&
        about->size < INT32_MAX && about->size != (SQLULEN)dialect->vague_length)
        return g_strdup_printf("%s(%d)", name, (int)about->size);
    return g_strconcat(name, sign, NULL);
}

static bool describe_column(OdbcStatement *statement, size_t index, Schema *schema,
                            Description *about, GError **error)
{
    SQLSMALLINT nullable;
    SQLLEN is_unsigned = 0;

    if (!odbc_check(statement,
                    SQLDescribeCol(statement->handle, index + 1, (SQLCHAR[1024]){0}, 1024,
                                   &(SQLSMALLINT){0}, &about->sql_type, &about->size,
                                   &about->digits, &nullable),
                    error))
        return false;
    SQLColAttribute(statement->handle, index + 1, SQL_DESC_UNSIGNED, NULL, 0, NULL, &is_unsigned);
    about->is_unsigned = is_unsigned == SQL_TRUE &&
                         (about->sql_type == SQL_TINYINT || about->sql_type == SQL_SMALLINT ||
                          about->sql_type == SQL_INTEGER || about->sql_type == SQL_BIGINT);

    g_autofree char *name = text_attribute(statement, index, SQL_DESC_LABEL);
    g_autofree char *type = text_attribute(statement, index, SQL_DESC_TYPE_NAME);
    const OdbcDialect *dialect = statement->session->dialect;
    /* SQL Server's tinyint has no sign, and is not declared so. */
    Description named = *about;
    named.is_unsigned &= dialect != &odbc_sqlserver;
    schema_add(schema, name, (Type){0})->source_type = declaration(dialect, type, &named);
    return true;
}

static Schema *describe_result(OdbcStatement *statement, const char *table, Description **about,
                               GError **error)
{
    g_autoptr(Schema) schema = schema_new(table);
    SQLSMALLINT count = 0;

    if (!odbc_check(statement, SQLNumResultCols(statement->handle, &count), error))
        return NULL;
    *about = g_new0(Description, count + 1);
    for (size_t i = 0; i < (size_t)count; i++)
        if (!describe_column(statement, i, schema, &(*about)[i], error))
            return NULL;
    return g_steal_pointer(&schema);
}

Schema *odbc_result_columns(OdbcStatement *statement, OdbcColumn **columns, GError **error)
{
    const OdbcDialect *dialect = statement->session->dialect;
    g_autofree Description *about = NULL;
    Schema *schema = describe_result(statement, NULL, &about, error);

    *columns = schema ? g_new0(OdbcColumn, schema->count + 1) : NULL;
    for (size_t i = 0; schema && i < schema->count; i++) {
        Field *field = &schema->fields[i];

        settle_type(dialect, &about[i], field, &(*columns)[i]);
        (*columns)[i].rule.read = NULL;
        if (dialect->drops_zones && field->type.kind == TYPE_TIMESTAMPTZ)
            field->type.kind = TYPE_TIMESTAMP;
    }
    return schema;
}

/* `facts` is a row of the query "columns". */
static void apply_facts(const json_t *facts, size_t row, Field *field, OdbcColumn *column)
{
    static const char *const origins[] = {"", "default", "identity", "computed", "period"};

    if (sql_cell(facts, row, 1)) {
        g_free(field->source_type);
        field->source_type = g_strdup(sql_cell(facts, row, 1));
    }
    field->not_null = sql_cell_integer(facts, row, 2, 0);
    field->key_position = (int)sql_cell_integer(facts, row, 3, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++)
        if (!g_strcmp0(sql_cell(facts, row, 4), origins[i]))
            column->origin = (ColumnOrigin)i;
    if (*(sql_cell(facts, row, 6) ?: ""))
        field->comment = g_strdup(sql_cell(facts, row, 6));
    g_strlcpy(column->charset, sql_cell(facts, row, 5) ?: "", sizeof column->charset);
}

/* An expression has no type in SQLite, so it gets that of its value in the first row. */
static json_t *first_row_facts(OdbcSession *session, const char *from, const Schema *fields,
                               GError **error)
{
    g_autoptr(GString) sql = g_string_new("SELECT ");

    for (size_t i = 0; i < fields->count; i++) {
        g_string_append(sql, "typeof(");
        sql_append_name(sql, &session->spelling, fields->fields[i].name);
        g_string_append(sql, "), ");
    }
    g_string_append_printf(sql, "1 FROM %s LIMIT 1", from);

    g_autoptr(json_t) types = odbc_query(&session->sql.session, sql->str, error);
    json_t *facts = types ? json_array() : NULL;
    for (size_t i = 0; i < fields->count && json_array_size(types) > 0; i++)
        if (g_str_equal(fields->fields[i].source_type, "varchar"))
            json_array_append_new(facts,
                                  json_pack("[ss]", fields->fields[i].name, sql_cell(types, 0, i)));
    return facts;
}

static Schema *describe_list(OdbcSession *session, const char *list, const char *from,
                             const char *table, Description **about, GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT %s FROM %s WHERE 1 = 0", list, from);
    g_autoptr(OdbcStatement) statement = odbc_statement_new(session, error);

    g_clear_pointer(about, g_free);
    return statement && odbc_execute(statement, sql, error)
               ? describe_result(statement, table, about, error)
               : NULL;
}

static char *list_columns(const OdbcSession *session, const json_t *facts)
{
    GString *list = g_string_new(NULL);

    for (size_t row = 0; row < json_array_size(facts); row++)
        sql_append_name(g_string_append(list, row ? ", " : ""), &session->spelling,
                        sql_cell(facts, row, 0) ?: "");
    return g_string_free(list, FALSE);
}

Schema *odbc_source_columns(OdbcSession *session, const char *from, const char *schema,
                            const char *table, OdbcColumn **columns, GError **error)
{
    g_autofree Description *about = NULL;
    g_autoptr(Schema) fields = describe_list(session, "*", from, table, &about, error);

    if (!fields)
        return NULL;

    g_autoptr(json_t) facts = table ? odbc_column_facts(session, schema, table, error)
                              : session->dialect->dynamic
                                  ? first_row_facts(session, from, fields, error)
                                  : json_array();
    if (!facts)
        return NULL;
    if (session->dialect->hides_columns && json_array_size(facts) > fields->count) {
        g_autofree char *list = list_columns(session, facts);

        schema_free(fields);
        if (!(fields = describe_list(session, list, from, table, &about, error)))
            return NULL;
    }
    *columns = g_new0(OdbcColumn, fields->count + 1);
    for (size_t row = 0; row < json_array_size(facts); row++)
        for (size_t i = 0; i < fields->count; i++)
            if (!g_strcmp0(sql_cell(facts, row, 0), fields->fields[i].name))
                apply_facts(facts, row, &fields->fields[i], &(*columns)[i]);
    for (size_t i = 0; i < fields->count; i++)
        settle_type(session->dialect, &about[i], &fields->fields[i], &(*columns)[i]);
    return g_steal_pointer(&fields);
}

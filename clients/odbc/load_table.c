#include "clients/odbc/load_table.h"

#include "clients/odbc/catalog.h"
#include "clients/relational/pg_shape.h"
#include "core/embedded.h"

/* Of a key that would be a large object, which cannot have an index. */
#define KEY_CHARACTERS "255"
/* SQL Server's longest nvarchar(n). */
#define LONGEST_SHORT 4000

/* A name that needs no quotes gets the case that it would have without them. */
static char *fold(const OdbcDialect *dialect, const char *name)
{
    bool plain = name && g_ascii_isalpha(*name) &&
                 !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];

    return dialect->folds_upper && plain ? g_ascii_strup(name, -1) : g_strdup(name);
}

/* The driver's first type for the field, with @1 and @2 for what it takes in parentheses. */
static char *standard_type(OdbcSession *session, const Field *field, bool bounded, GError **error)
{
    static const SQLSMALLINT wanted[][3] = {
        [TYPE_BOOLEAN] = {SQL_BIT, SQL_SMALLINT},
        [TYPE_INT8] = {SQL_SMALLINT, SQL_INTEGER},
        [TYPE_INT16] = {SQL_SMALLINT, SQL_INTEGER},
        [TYPE_INT32] = {SQL_INTEGER, SQL_BIGINT},
        [TYPE_INT64] = {SQL_BIGINT},
        [TYPE_FLOAT] = {SQL_REAL, SQL_DOUBLE},
        [TYPE_DOUBLE] = {SQL_DOUBLE, SQL_FLOAT},
        [TYPE_DECIMAL] = {SQL_DECIMAL, SQL_NUMERIC},
        [TYPE_DATE] = {SQL_TYPE_DATE},
        [TYPE_TIME] = {SQL_TYPE_TIME},
        [TYPE_TIMESTAMP] = {SQL_TYPE_TIMESTAMP},
        [TYPE_TIMESTAMPTZ] = {SQL_TYPE_TIMESTAMP},
        [TYPE_STRING] = {SQL_WLONGVARCHAR, SQL_LONGVARCHAR},
        [TYPE_BINARY] = {SQL_LONGVARBINARY, SQL_VARBINARY},
    };
    TypeKind kind = field->type.list ? TYPE_STRING : field->type.kind;
    const SQLSMALLINT *codes =
        bounded ? (SQLSMALLINT[]){SQL_WVARCHAR, SQL_VARCHAR, 0} : wanted[kind];
    g_autoptr(OdbcStatement) statement = odbc_statement_new(session, error);

    for (; statement && *codes; codes++) {
        SQLFreeStmt(statement->handle, SQL_CLOSE);

        g_autoptr(json_t) rows = SQL_SUCCEEDED(SQLGetTypeInfo(statement->handle, *codes))
                                     ? odbc_rows(statement, NULL)
                                     : NULL;
        if (sql_cell(rows, 0, 0))
            return g_strconcat(sql_cell(rows, 0, 0),
                               bounded                ? "(@1)"
                               : kind == TYPE_DECIMAL ? "(@1,@2)"
                                                      : "",
                               NULL);
    }
    return statement ? fail_null(error, LADLE_ERROR_INVALID,
                                 "the ODBC driver lists no type for \"%s\" (%s); create the table "
                                 "yourself",
                                 field->name, type_name(field->type).text)
                     : NULL;
}

/* A source_type comes from a manifest, and must not bring other SQL with it. */
static bool is_own_type(const OdbcDialect *dialect, const char *declared)
{
    DeclaredType type = odbc_parse_type(declared ?: "");

    return declared && dialect != &odbc_generic && odbc_find_rule(dialect, type.name) &&
           g_regex_match_simple("^[\\w ]+(\\(\\d+(,-?\\d+| CHAR)?\\)[\\w ]*)?$", declared,
                                G_REGEX_DOLLAR_ENDONLY, 0) &&
           !g_str_equal(type.name, "varchar") && !g_str_has_suffix(type.name, "serial") &&
           !(dialect == &odbc_sqlserver && g_str_equal(type.name, "timestamp"));
}

static char *new_type(OdbcSession *session, const Field *field, GError **error)
{
    const OdbcDialect *dialect = session->dialect;
    Type type = field->type.list ? (Type){.kind = TYPE_STRING} : field->type;
    DeclaredType declared = odbc_parse_type(field->source_type ?: "");
    bool is_short = type.kind == TYPE_STRING && g_str_equal(declared.name, "varchar") &&
                    declared.size > 0 && declared.size <= dialect->longest_varchar;
    bool is_wide = type.kind == TYPE_DECIMAL && type.precision > dialect->longest_decimal;
    bool bounded = is_short || is_wide ||
                   (type.kind == TYPE_STRING && dialect->longest_varchar > 0 &&
                    (field->key_position || type.mark == MARK_UUID));
    /* SQL Server counts units of UTF-16, and a decimal may have a sign, a 0 and a point. */
    int64_t length = is_wide ? type.precision + 3 : declared.size;
    if (dialect == &odbc_sqlserver && is_short)
        length = MIN(2 * length, LONGEST_SHORT);

    g_autofree char *first = is_short || (is_wide && !dialect->dynamic)
                                 ? g_strdup_printf("%" G_GINT64_FORMAT, length)
                             : type.kind == TYPE_DECIMAL ? g_strdup_printf("%d", type.precision)
                                                         : g_strdup(KEY_CHARACTERS);
    g_autofree char *scale = g_strdup_printf("%d", type.scale);
    g_autofree char *form = dialect == &odbc_generic
                                ? standard_type(session, field, bounded, error)
                                : g_strdup(is_wide && dialect->dynamic ? "decimal_text(@1,@2)"
                                           : bounded                   ? dialect->new_varchar
                                                     : dialect->new_types[type.kind]);
    return form ? sql_fill(&session->spelling, form, WORDS(first, scale)) : NULL;
}

static bool spell_type(GString *sql, const Field *field, void *context, GError **error)
{
    OdbcSession *session = context;
    g_autofree char *type = is_own_type(session->dialect, field->source_type)
                                ? g_strdup(field->source_type)
                                : new_type(session, field, error);

    if (type)
        g_string_append_printf(sql, "%s%s", type, field->key_position ? " NOT NULL" : "");
    return type != NULL;
}

bool odbc_create_table(Session *base, const char *schema, const char *name, const Schema *columns,
                       GError **error)
{
    OdbcSession *session = odbc_session(base);
    g_autoptr(Schema) folded = schema_copy(columns);
    g_autofree char *owner = fold(session->dialect, schema);
    g_autofree char *table = fold(session->dialect, name);

    for (size_t i = 0; i < folded->count; i++) {
        g_autofree char *given = folded->fields[i].name;

        folded->fields[i].name = fold(session->dialect, given);
    }

    g_autofree char *sql =
        sql_create_table(&session->spelling, owner, table, folded, spell_type, session, error);
    if (!sql || !odbc_run(session, sql, error))
        return false;
    if (!session->ddl_commits)
        return true;
    session->provisional = sql_table_name(&session->spelling, owner, table);
    return odbc_do(session, "loading", NULL, error);
}

static Parameter plan_parameter(const OdbcSession *session, const OdbcColumn *column, Type type)
{
    bool typed = session->dialect->typed_parameters;
    bool is_long = column->length == 0 || column->length > LONGEST_SHORT;
    int fraction = MAX(column->scale, 0);

    if (is_long && type.kind >= TYPE_STRING && session->dialect->unlimited_parameters &&
        session->is_own_driver)
        return type.kind == TYPE_BINARY
                   ? (Parameter){SQL_C_BINARY, SQL_VARBINARY, SIZE_UNLIMITED, 0}
                   : (Parameter){SQL_C_WCHAR, SQL_WVARCHAR, SIZE_UNLIMITED, 0};
    if (type.kind == TYPE_BINARY)
        return (Parameter){SQL_C_BINARY, is_long ? SQL_LONGVARBINARY : SQL_VARBINARY,
                           is_long ? 0 : (SQLULEN)column->length, 0};
    if (type.kind == TYPE_STRING && session->narrow)
        return (Parameter){SQL_C_CHAR, SQL_VARCHAR, 0, 0};
    if (type.kind == TYPE_STRING && !type.number_as_text && !(column->rule.traits & TRAIT_FRACTION))
        return (Parameter){SQL_C_WCHAR, is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR,
                           is_long ? 0 : (SQLULEN)MIN(2 * column->length, LONGEST_SHORT), 0};
    if (type.kind == TYPE_FLOAT && !session->dialect->all_dates)
        return (Parameter){SQL_C_FLOAT, SQL_REAL, 7, 0};
    if (type.kind == TYPE_DOUBLE && !session->dialect->all_dates)
        return (Parameter){SQL_C_DOUBLE, SQL_DOUBLE, 15, 0};
    if (type.kind == TYPE_BOOLEAN && typed)
        return (Parameter){SQL_C_CHAR, SQL_BIT, 1, 0};
    if (type.kind >= TYPE_INT8 && type.kind <= TYPE_INT64 && column->rule.kind != TYPE_DECIMAL)
        return (Parameter){SQL_C_SBIGINT, SQL_BIGINT, 19, 0};
    if (type.kind == TYPE_DECIMAL && typed)
        return (Parameter){SQL_C_CHAR, SQL_DECIMAL, type.precision, type.scale};
    if (type_is_temporal(type) && typed) {
        SQLULEN whole = (SQLULEN[]){10, 8, 19, 26}[type.kind - TYPE_DATE];

        return (Parameter){SQL_C_CHAR, column->sql_type, whole + (fraction ? fraction + 1 : 0),
                           (SQLSMALLINT)fraction};
    }
    return (Parameter){SQL_C_CHAR, SQL_VARCHAR, 0, 0};
}

static void free_table(LoadTable *base)
{
    OdbcTable *table = (OdbcTable *)base;

    schema_free(base->columns);
    g_free(base->computed);
    g_free(table->schema);
    g_free(table->name);
    g_free(table->columns);
    g_free(table->parameters);
    g_clear_pointer(&table->shapes, g_ptr_array_unref);
    g_free(table->obstacles[0]);
    g_free(table->obstacles[1]);
    g_free(table);
}

static void plan_columns(const OdbcSession *session, OdbcTable *table)
{
    Schema *fields = table->table.columns;

    table->table.computed = g_new(bool, fields->count + 1);
    table->parameters = g_new(Parameter, fields->count + 1);
    for (size_t i = 0; i < fields->count; i++) {
        const OdbcColumn *column = &table->columns[i];
        Type *type = &fields->fields[i].type;
        /* Its type would let through what the column rounds. */
        bool is_rounded =
            type->kind == TYPE_DECIMAL &&
            (column->scale < 0 || (column->rule.digits && type->precision > column->rule.digits));

        if (is_rounded || column->rule.traits & TRAIT_NUMBER)
            *type = (Type){TYPE_STRING, .number_as_text = true};
        table->table.computed[i] = column->origin >= ORIGIN_COMPUTED;
        table->parameters[i] = plan_parameter(session, column, *type);
    }
}

static bool read_shapes(OdbcSession *session, OdbcTable *table, GError **error)
{
    /* Not every driver finds the first keyword after a comment. */
    const char *sql = strstr(embedded_text("sql/postgres/load_shapes.sql"), "\nWITH");
    g_autoptr(json_t) rows = sql_ask(&session->sql.session, sql, WORDS(table->name), error);

    if (!rows)
        return false;

    g_autoptr(json_t) parts = json_loads(sql_cell(rows, 0, 0), 0, NULL);
    table->shapes = pg_shapes_new(parts, table->table.columns->count);
    return parts || fail(error, LADLE_ERROR_FAILED, "the catalog gave no JSON");
}

static LoadTable *describe(OdbcSession *session, const char *schema, const char *name,
                           GError **error)
{
    OdbcTable *table = g_new0(OdbcTable, 1);
    g_autoptr(LoadTable) base = &table->table;

    base->free = free_table;
    table->dialect = session->dialect;
    table->schema = g_strdup(schema ?: "");
    table->name = sql_table_name(&session->spelling, schema, name);
    base->columns = odbc_source_columns(session, table->name, schema, name, &table->columns, error);
    if (!base->columns ||
        (table->dialect == &odbc_postgresql && !read_shapes(session, table, error)))
        return NULL;
    plan_columns(session, table);
    for (int replacing = 0; replacing < 2; replacing++) {
        g_autoptr(json_t) rows = odbc_load_obstacles(session, schema, name, replacing, error);

        if (!rows)
            return NULL;
        table->obstacles[replacing] = g_strdup(sql_cell(rows, 0, 0));
    }
    return g_steal_pointer(&base);
}

/* A table that was created here is still asked for by the name that the user gave. */
LoadTable *odbc_describe_table(Session *base, const char *schema, const char *name, GError **error)
{
    OdbcSession *session = odbc_session(base);
    g_autofree char *owner = fold(session->dialect, schema);
    g_autofree char *folded = fold(session->dialect, name);
    g_autoptr(GError) cause = NULL;
    LoadTable *table = describe(session, schema, name, &cause);

    if (!table && session->dialect->folds_upper && error_is(cause, LADLE_ERROR_NOT_FOUND))
        return describe(session, owner, folded, error);
    if (!table)
        g_propagate_error(error, g_steal_pointer(&cause));
    return table;
}

bool odbc_check_table(const LoadTable *base, LoadMode mode, GError **error)
{
    const OdbcTable *table = (const OdbcTable *)base;

    if (table->obstacles[0])
        return fail(error, LADLE_ERROR_INVALID,
                    "%s, so a failed export would leave some of its rows; use a table that can",
                    table->obstacles[0]);
    return mode != LOAD_REPLACE || !table->obstacles[1] ||
           fail(error, LADLE_ERROR_CONFLICT, "%s, by a foreign key; use the mode upsert",
                table->obstacles[1]);
}

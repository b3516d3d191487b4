#include "clients/postgres/types.h"

#include "clients/postgres/queue.h"
#include "core/jdbc.h"

typedef struct {
    Oid oid;
    PgWire wire;
    TypeKind kind;
    StringMark mark;
    int jdbc_type;
} Mapping;

static const Mapping mappings[] = {
    {16, PG_WIRE_BOOL, TYPE_BOOLEAN, MARK_NONE, JDBC_BIT},
    {17, PG_WIRE_BYTES, TYPE_BINARY, MARK_NONE, JDBC_BINARY},
    {18, PG_WIRE_NONE, TYPE_STRING, MARK_NONE, JDBC_CHAR},     /* "char" */
    {19, PG_WIRE_BYTES, TYPE_STRING, MARK_NONE, JDBC_VARCHAR}, /* name */
    {20, PG_WIRE_INT8, TYPE_INT64, MARK_NONE, JDBC_BIGINT},
    {21, PG_WIRE_INT2, TYPE_INT16, MARK_NONE, JDBC_SMALLINT},
    {23, PG_WIRE_INT4, TYPE_INT32, MARK_NONE, JDBC_INTEGER},
    {25, PG_WIRE_BYTES, TYPE_STRING, MARK_NONE, JDBC_VARCHAR}, /* text */
    {26, PG_WIRE_OID, TYPE_INT64, MARK_NONE, JDBC_BIGINT},
    {114, PG_WIRE_BYTES, TYPE_STRING, MARK_JSON, JDBC_OTHER},
    {700, PG_WIRE_FLOAT4, TYPE_FLOAT, MARK_NONE, JDBC_REAL},
    {701, PG_WIRE_FLOAT8, TYPE_DOUBLE, MARK_NONE, JDBC_DOUBLE},
    {1042, PG_WIRE_BYTES, TYPE_STRING, MARK_NONE, JDBC_CHAR},
    {1043, PG_WIRE_BYTES, TYPE_STRING, MARK_NONE, JDBC_VARCHAR},
    {1082, PG_WIRE_DATE, TYPE_DATE, MARK_NONE, JDBC_DATE},
    {1083, PG_WIRE_TIME, TYPE_TIME, MARK_NONE, JDBC_TIME},
    {1114, PG_WIRE_TIMESTAMP, TYPE_TIMESTAMP, MARK_NONE, JDBC_TIMESTAMP},
    {1184, PG_WIRE_TIMESTAMP, TYPE_TIMESTAMPTZ, MARK_NONE, JDBC_TIMESTAMP},
    {1700, PG_WIRE_NUMERIC, TYPE_DECIMAL, MARK_NONE, JDBC_NUMERIC},
    {2950, PG_WIRE_UUID, TYPE_STRING, MARK_UUID, JDBC_OTHER},
    {3802, PG_WIRE_JSONB, TYPE_STRING, MARK_JSON, JDBC_OTHER},
};
static const Mapping enum_mapping = {0, PG_WIRE_BYTES, TYPE_STRING, MARK_NONE, JDBC_VARCHAR};
static const Mapping text_mapping = {0, PG_WIRE_NONE, TYPE_STRING, MARK_NONE, JDBC_OTHER};

static const Mapping *mapping_of(Oid oid, bool is_enum)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mappings); i++)
        if (mappings[i].oid == oid)
            return &mappings[i];
    return is_enum ? &enum_mapping : &text_mapping;
}

/* False if no decimal holds every value of the numeric. Its scale may be negative, or above its
 * precision. */
static bool fit_decimal(int modifier, Type *type)
{
    int precision = ((modifier - 4) >> 16) & 0xffff;
    int scale = (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400;
    int digits = scale < 0 ? precision - scale : MAX(precision, scale);

    if (modifier < 4 || digits > DECIMAL_MAX_PRECISION)
        return false;
    type->precision = digits;
    type->scale = MAX(scale, 0);
    return true;
}

static void add_field(Schema *schema, const char *name, const json_t *column, PgType *pg_type)
{
    *pg_type = (PgType){
        .oid = json_get_integer(column, "oid", 0),
        .modifier = (int)json_get_integer(column, "modifier", -1),
        .element_oid = json_get_integer(column, "element_oid", 0),
        .is_enum = json_get_boolean(column, "enum", false),
        .delimiter = json_get_string(column, "delimiter", ",")[0],
    };

    const Mapping *mapping = mapping_of(pg_type->oid, pg_type->is_enum);
    Type type = {.kind = mapping->kind, .mark = mapping->mark};
    bool nested = pg_type->element_oid && json_get_integer(column, "dimensions", 0) > 1;

    pg_type->wire = mapping->wire;
    if (nested || (type.kind == TYPE_DECIMAL && !fit_decimal(pg_type->modifier, &type))) {
        type = (Type){.kind = TYPE_STRING};
        pg_type->wire = PG_WIRE_NONE;
    }
    type.list = pg_type->element_oid && !nested;

    Field *field = schema_add(schema, name, type);
    field->source_type = g_strdup(json_get_string(column, "source_type", NULL));
    field->comment = g_strdup(json_get_string(column, "comment", NULL));
    field->jdbc_type = pg_type->element_oid ? JDBC_ARRAY : mapping->jdbc_type;
    field->not_null = json_get_boolean(column, "not_null", false);
    field->key_position = (int)json_get_integer(column, "key_position", 0);
}

/* [[type, modifier, table, column number], ...] */
static char *describe_columns(const PGresult *result)
{
    g_autoptr(json_t) columns = json_array();

    for (int i = 0; i < PQnfields(result); i++)
        json_array_append_new(columns,
                              json_pack("[IiIi]", (json_int_t)PQftype(result, i), PQfmod(result, i),
                                        (json_int_t)PQftable(result, i), PQftablecol(result, i)));
    return json_dumps(columns, JSON_COMPACT);
}

void pg_queue_columns(PgSession *pg, const PGresult *result, bool of_table, json_t **columns)
{
    g_autofree char *described = describe_columns(result);

    pg_queue_json(pg, "columns", PG_PARAMETERS(described, of_table ? "true" : "false"), columns);
}

Schema *pg_columns_schema(const PGresult *result, const json_t *columns, PgType **types)
{
    Schema *schema = schema_new(NULL);

    schema->comment = g_strdup(json_get_string(json_array_get(columns, 0), "table_comment", NULL));
    *types = g_new0(PgType, PQnfields(result) + 1);
    for (int i = 0; i < PQnfields(result); i++)
        add_field(schema, PQfname(result, i), json_array_get(columns, i), &(*types)[i]);
    return schema;
}

Schema *pg_result_schema(PgSession *pg, const PGresult *result, const char *table, PgType **types,
                         GError **error)
{
    g_autoptr(json_t) columns = NULL;

    pg_queue_columns(pg, result, table != NULL, &columns);
    return pg_queue_run(pg, error) ? pg_columns_schema(result, columns, types) : NULL;
}

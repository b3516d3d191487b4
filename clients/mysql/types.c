#include "clients/mysql/types.h"

#include "core/jdbc.h"

#define BINARY_CHARSET 63
#define UTF8_CHARACTER_BYTES 4
#define MYSQL_VECTOR 242

#define SPATIAL(name)                                                                              \
    {                                                                                              \
        name, MY_GEOMETRY, TYPE_BINARY, JDBC_BINARY, UINT32_MAX                                    \
    }

/* Without a size, that is in the parentheses. */
static const struct {
    const char *name;
    MyKind kind;
    TypeKind native;
    int jdbc_type;
    int64_t size;
} mappings[] = {
    {"tinyint", MY_INTEGER, TYPE_INT8, JDBC_TINYINT, 8},
    {"smallint", MY_INTEGER, TYPE_INT16, JDBC_SMALLINT, 16},
    {"mediumint", MY_INTEGER, TYPE_INT32, JDBC_INTEGER, 24},
    {"int", MY_INTEGER, TYPE_INT32, JDBC_INTEGER, 32},
    {"bigint", MY_INTEGER, TYPE_INT64, JDBC_BIGINT, 64},
    {"year", MY_YEAR, TYPE_INT16, JDBC_SMALLINT, 16},
    {"bit", MY_BIT, TYPE_INT64, JDBC_BIGINT, 0},
    {"float", MY_REAL, TYPE_FLOAT, JDBC_REAL, 0},
    {"double", MY_REAL, TYPE_DOUBLE, JDBC_DOUBLE, 0},
    {"decimal", MY_DECIMAL, TYPE_DECIMAL, JDBC_DECIMAL, 0},
    {"date", MY_DATE, TYPE_DATE, JDBC_DATE, 0},
    {"datetime", MY_DATETIME, TYPE_TIMESTAMP, JDBC_TIMESTAMP, 0},
    {"timestamp", MY_TIMESTAMP, TYPE_TIMESTAMPTZ, JDBC_TIMESTAMP, 0},
    /* A length of time, from -838 to 838 hours. */
    {"time", MY_TIME, TYPE_STRING, JDBC_TIME, 0},
    {"char", MY_CHAR, TYPE_STRING, JDBC_CHAR, 0},
    {"varchar", MY_VARCHAR, TYPE_STRING, JDBC_VARCHAR, 0},
    {"tinytext", MY_TEXT, TYPE_STRING, JDBC_VARCHAR, 0xff},
    {"text", MY_TEXT, TYPE_STRING, JDBC_LONGVARCHAR, 0xffff},
    {"mediumtext", MY_TEXT, TYPE_STRING, JDBC_LONGVARCHAR, 0xffffff},
    {"longtext", MY_TEXT, TYPE_STRING, JDBC_LONGVARCHAR, UINT32_MAX},
    {"enum", MY_ENUM, TYPE_STRING, JDBC_CHAR, UINT32_MAX},
    {"set", MY_SET, TYPE_STRING, JDBC_CHAR, UINT32_MAX},
    {"json", MY_JSON, TYPE_STRING, JDBC_LONGVARCHAR, UINT32_MAX},
    {"binary", MY_BINARY, TYPE_BINARY, JDBC_BINARY, 0},
    {"varbinary", MY_BINARY, TYPE_BINARY, JDBC_VARBINARY, 0},
    {"tinyblob", MY_BINARY, TYPE_BINARY, JDBC_VARBINARY, 0xff},
    {"blob", MY_BINARY, TYPE_BINARY, JDBC_LONGVARBINARY, 0xffff},
    {"mediumblob", MY_BINARY, TYPE_BINARY, JDBC_LONGVARBINARY, 0xffffff},
    {"longblob", MY_BINARY, TYPE_BINARY, JDBC_LONGVARBINARY, UINT32_MAX},
    SPATIAL("geometry"),
    SPATIAL("point"),
    SPATIAL("linestring"),
    SPATIAL("polygon"),
    SPATIAL("multipoint"),
    SPATIAL("multilinestring"),
    SPATIAL("multipolygon"),
    SPATIAL("geometrycollection"),
    SPATIAL("geomcollection"),
    SPATIAL("vector"),
};

/* Where the sign, the size or the scale calls for another type than the name does. */
static void refine(MyType *type)
{
    const Type all_unsigned = {.kind = TYPE_DECIMAL, .precision = 20};

    if (type->kind == MY_BIT && type->size <= 1) {
        type->native.kind = TYPE_BOOLEAN;
        type->jdbc_type = JDBC_BIT;
    } else if (type->kind <= MY_BIT && type->is_unsigned && type->size == 64) {
        type->native = all_unsigned;
        type->jdbc_type = JDBC_DECIMAL;
    } else if (type->kind == MY_INTEGER && type->is_unsigned && type->size != 24) {
        type->native.kind++;
        type->jdbc_type = type->size == 32   ? JDBC_BIGINT
                          : type->size == 16 ? JDBC_INTEGER
                                             : JDBC_SMALLINT;
    } else if (type->kind == MY_DECIMAL && type->size > DECIMAL_MAX_PRECISION) {
        type->native = (Type){.kind = TYPE_STRING, .number_as_text = true};
    } else if (type->kind == MY_DECIMAL) {
        type->native.precision = (uint8_t)MAX(type->size, 1);
        type->native.scale = (uint8_t)MIN(type->scale, type->native.precision);
    } else if (type->kind == MY_JSON) {
        type->native.mark = MARK_JSON;
    }
}

MyType my_type_parse(const char *declared)
{
    MyType type = {MY_OTHER, {.kind = TYPE_STRING}, JDBC_VARCHAR, .size = UINT32_MAX};
    size_t length = declared ? strcspn(declared, "( ") : 0;

    if (g_strcmp0(declared, "uuid") == 0)
        type.native.mark = MARK_UUID;
    for (size_t i = 0; length > 0 && i < G_N_ELEMENTS(mappings); i++) {
        if (!slice_equal((Slice){declared, length}, slice_of(mappings[i].name)))
            continue;

        char *end = (char *)declared + length;
        int64_t first = *end == '(' ? g_ascii_strtoll(end + 1, &end, 10) : 0;
        int64_t second = *end == ',' ? g_ascii_strtoll(end + 1, NULL, 10) : -1;
        MyKind kind = mappings[i].kind;

        type = (MyType){
            kind,
            {.kind = mappings[i].native},
            mappings[i].jdbc_type,
            .is_unsigned = kind == MY_BIT || (kind <= MY_DECIMAL && strstr(declared, " unsigned")),
            .is_padded = g_str_equal(mappings[i].name, "binary"),
            .size = mappings[i].size ?: MAX(first, 0),
            .scale = (int)(kind == MY_REAL      ? CLAMP(second, -1, 30)
                           : kind == MY_DECIMAL ? CLAMP(second, 0, 38)
                                                : CLAMP(first, 0, 6)),
        };
        refine(&type);
    }
    return type;
}

static char unescape(char letter)
{
    return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == '0' ? '\0' : letter;
}

GStrv my_type_labels(const char *declared)
{
    g_autoptr(GStrvBuilder) labels = g_strv_builder_new();
    g_autoptr(GString) label = g_string_new(NULL);

    for (const char *next = strchr(declared, '\''); next;
         next = *next ? strchr(next + 1, '\'') : NULL) {
        g_string_truncate(label, 0);
        for (next++; *next && (*next != '\'' || next[1] == '\''); next++) {
            bool escaped = (*next == '\\' || *next == '\'') && next[1];

            next += escaped;
            g_string_append_c(label, escaped ? unescape(*next) : *next);
        }
        g_strv_builder_add(labels, label->str);
    }
    return g_strv_builder_end(labels);
}

Field *my_schema_add(Schema *schema, const MyUrl *url, const char *name, const char *declared)
{
    MyType type = my_type_parse(declared);
    Field *field = schema_add(schema, name, type.native);
    bool is_flag = url->tiny_as_bit && g_str_equal(declared, "tinyint(1)");

    field->source_type = g_strdup(declared);
    field->jdbc_type = is_flag ? JDBC_BIT : type.jdbc_type;
    return field;
}

/* What only MariaDB says of a column: "json", "uuid", "inet6", "point". NULL if nothing. */
static char *extended_name(const MYSQL_FIELD *field)
{
    MARIADB_CONST_STRING name = {0};

    mariadb_field_attr(&name, field, MARIADB_FIELD_ATTR_FORMAT_NAME);
    if (name.length == 0)
        mariadb_field_attr(&name, field, MARIADB_FIELD_ATTR_DATA_TYPE_NAME);
    return name.length > 0 ? g_utf8_make_valid(name.str, (gssize)name.length) : NULL;
}

static char *declare_string(const MYSQL_FIELD *field)
{
    bool binary = field->charsetnr == BINARY_CHARSET && field->type != MYSQL_TYPE_NULL;
    unsigned long size = field->length / (binary ? 1 : UTF8_CHARACTER_BYTES);

    if (field->flags & (ENUM_FLAG | SET_FLAG))
        return g_strdup(field->flags & ENUM_FLAG ? "enum" : "set");
    if (field->type == MYSQL_TYPE_STRING)
        return g_strdup_printf("%s(%lu)", binary ? "binary" : "char", size);
    if (field->type < MYSQL_TYPE_TINY_BLOB || field->type > MYSQL_TYPE_BLOB)
        return g_strdup_printf("%s(%lu)", binary ? "varbinary" : "varchar", size);
    return g_strconcat(size <= 0xffff     ? ""
                       : size <= 0xffffff ? "medium"
                                          : "long",
                       binary ? "blob" : "text", NULL);
}

static char *declare(const MYSQL_FIELD *field)
{
    static const char *const names[256] = {
        [MYSQL_TYPE_TINY] = "tinyint",      [MYSQL_TYPE_SHORT] = "smallint",
        [MYSQL_TYPE_INT24] = "mediumint",   [MYSQL_TYPE_LONG] = "int",
        [MYSQL_TYPE_LONGLONG] = "bigint",   [MYSQL_TYPE_YEAR] = "year",
        [MYSQL_TYPE_FLOAT] = "float",       [MYSQL_TYPE_DOUBLE] = "double",
        [MYSQL_TYPE_DATE] = "date",         [MYSQL_TYPE_NEWDATE] = "date",
        [MYSQL_TYPE_DATETIME] = "datetime", [MYSQL_TYPE_TIMESTAMP] = "timestamp",
        [MYSQL_TYPE_TIME] = "time",         [MYSQL_TYPE_JSON] = "json",
        [MYSQL_TYPE_GEOMETRY] = "geometry", [MYSQL_VECTOR] = "vector",
    };
    const char *name = names[field->type & 0xff];
    const char *sign = field->flags & UNSIGNED_FLAG ? " unsigned" : "";
    char *extended = extended_name(field);

    if (extended)
        return extended;
    if (field->type == MYSQL_TYPE_BIT)
        return g_strdup_printf("bit(%lu)", field->length);
    if (field->type == MYSQL_TYPE_NEWDECIMAL || field->type == MYSQL_TYPE_DECIMAL)
        return g_strdup_printf("decimal(%lu,%u)%s",
                               MAX(field->length - !*sign - (field->decimals > 0), field->decimals),
                               field->decimals, sign);
    if (!name)
        return declare_string(field);
    if (field->type == MYSQL_TYPE_TINY && field->length == 1 && !*sign)
        return g_strdup("tinyint(1)");

    MyKind kind = my_type_parse(name).kind;
    if (kind >= MY_DATETIME && kind <= MY_TIME && field->decimals > 0)
        return g_strdup_printf("%s(%u)", name, MIN(field->decimals, 6));
    return g_strconcat(name, kind == MY_INTEGER ? sign : "", NULL);
}

Schema *my_result_schema(const MySession *my, const MYSQL_FIELD *fields, unsigned count)
{
    Schema *schema = schema_new(NULL);

    for (unsigned i = 0; i < count; i++) {
        g_autofree char *declared = declare(&fields[i]);
        g_autofree char *name = g_utf8_make_valid(fields[i].name, -1);

        my_schema_add(schema, my->url, name, declared);
    }
    return schema;
}

#include "clients/postgres/encode_limits.h"

enum {
    OID_CHAR = 18,
    OID_NAME = 19,
    OID_MONEY = 790,
    OID_BPCHAR = 1042,
    OID_VARCHAR = 1043,
    OID_INTERVAL = 1186,
    OID_TIMETZ = 1266,
    OID_NUMERIC = 1700,
    OID_FIRST_OF_USERS = 16384,
};

#define MODIFIER_HEADER 4
/* 4714-11-24 BC and 5874897-12-31 */
#define FIRST_DAY INT64_C(-2440588)
#define LAST_DAY INT64_C(2145042905)

/* The digits that follow the last such mark; with no data if there is none. */
static Slice digits_after(Slice text, char mark)
{
    const char *found = memrchr(text.data, mark, text.size);
    Slice digits = {found ? found + 1 : NULL, 0};

    while (found && digits.data + digits.size < text.data + text.size &&
           g_ascii_isdigit(digits.data[digits.size]))
        digits.size++;
    return digits;
}

/* The server would round $1.239, and read $12,50 as 1250. */
static bool money_is_exact(const Limits *limits, Slice text, char point, char grouping)
{
    Slice group = digits_after(text, grouping);
    Slice fraction = digits_after(text, point);

    while (fraction.size > 0 && fraction.data[fraction.size - 1] == '0')
        fraction.size--;
    return fraction.size <= (size_t)limits->bound &&
           (!group.data || (group.size >= 3 && (!fraction.data || group.data < fraction.data)));
}

static bool is_money_with_point(const Limits *limits, Slice text)
{
    return money_is_exact(limits, text, '.', ',');
}

/* Such a server would drop the point of a plain number, as one that groups thousands. */
static bool is_money_with_comma(const Limits *limits, Slice text)
{
    return money_is_exact(limits, text, ',', '.') &&
           (!memchr(text.data, '.', text.size) || memchr(text.data, ',', text.size));
}

static bool is_one_byte(const Limits *limits, Slice text)
{
    return text_is_one_byte(text);
}

static Limits string_limits(const PgLoadTable *table, const PgType *type)
{
    switch (type->oid) {
    case OID_CHAR:
        return (Limits){.rule = LIMIT_TEXT, .accepts = is_one_byte};
    case OID_NAME:
        return (Limits){.rule = LIMIT_BYTES, .bound = 63};
    case OID_MONEY:
        return (Limits){.rule = LIMIT_TEXT,
                        .bound = json_get_integer(table->facts, "money_scale", 2),
                        .accepts = json_get_boolean(table->facts, "money_has_point", false)
                                       ? is_money_with_point
                                       : is_money_with_comma};
    case OID_BPCHAR:
    case OID_VARCHAR:
        if (type->modifier >= MODIFIER_HEADER)
            return (Limits){.rule = type->oid == OID_BPCHAR ? LIMIT_PADDED : LIMIT_CHARACTERS,
                            .bound = type->modifier - MODIFIER_HEADER};
        break;
    }
    return (Limits){.rule = LIMIT_TEXT};
}

static Limits limits_of_kind(const PgLoadTable *table, const PgType *type, TypeKind kind)
{
    switch (kind) {
    case TYPE_STRING:
        return string_limits(table, type);
    case TYPE_DATE:
        return (Limits){.rule = LIMIT_STEPS, .least = FIRST_DAY, .most = LAST_DAY};
    case TYPE_TIME:
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        return limits_of_time(type->modifier, FIRST_DAY * MICROS_PER_DAY, INT64_MAX - 1);
    case TYPE_INT64:
        return type->wire == PG_WIRE_OID ? (Limits){.rule = LIMIT_STEPS, .most = UINT32_MAX}
                                         : (Limits){0};
    default:
        return (Limits){0};
    }
}

Limits pg_limits(const PgLoadTable *table, size_t column)
{
    const Field *field = &table->table.columns->fields[column];
    const PgType *type = &table->types[column];
    bool whole_array = type->element_oid && !field->type.list;
    Limits limits =
        whole_array ? (Limits){.rule = LIMIT_TEXT} : limits_of_kind(table, type, field->type.kind);

    limits.type = field->source_type;
    limits.product = pg_dialect.product;
    limits.holds_special = true;
    limits.refuses_nul = true;
    return limits;
}

bool pg_is_number_as_text(const PgLoadTable *table, size_t column)
{
    const PgType *type = &table->types[column];

    if (type->element_oid || table->table.columns->fields[column].type.kind != TYPE_STRING)
        return false;
    return type->oid == OID_NUMERIC ||
           (type->oid == OID_MONEY && json_get_boolean(table->facts, "money_has_point", false));
}

bool pg_is_dates_as_text(const PgLoadTable *table, size_t column)
{
    g_autofree char *oid = g_strdup_printf("%u", table->types[column].oid);

    return table->table.columns->fields[column].type.kind == TYPE_STRING &&
           json_object_get(json_object_get(table->facts, "date_types"), oid);
}

bool pg_only_server_can_check(const PgLoadTable *table, size_t column)
{
    const PgType *type = &table->types[column];
    Type native = table->table.columns->fields[column].type;
    bool negative_scale = (type->modifier - MODIFIER_HEADER) & 0x400;

    if (type->modifier < 0 || type->oid >= OID_FIRST_OF_USERS)
        return false;
    if (type->oid == OID_NUMERIC)
        return native.kind != TYPE_DECIMAL || negative_scale;
    return type->oid == OID_INTERVAL || type->oid == OID_TIMETZ ||
           (type->element_oid && !native.list);
}

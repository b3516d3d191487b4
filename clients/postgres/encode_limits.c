#include "clients/postgres/encode_limits.h"

enum {
    OID_MONEY = 790,
    OID_BPCHAR = 1042,
    OID_VARCHAR = 1043,
    OID_NUMERIC = 1700,
};

#define MODIFIER_HEADER 4
/* 4714-11-24 BC and 5874897-12-31 */
#define FIRST_DAY INT64_C(-2440588)
#define LAST_DAY INT64_C(2145042905)

static Limits string_limits(const PgType *type)
{
    if ((type->oid == OID_BPCHAR || type->oid == OID_VARCHAR) && type->modifier >= MODIFIER_HEADER)
        return (Limits){.rule = type->oid == OID_BPCHAR ? LIMIT_PADDED : LIMIT_CHARACTERS,
                        .bound = type->modifier - MODIFIER_HEADER};
    return (Limits){.rule = LIMIT_TEXT};
}

static Limits limits_of_kind(const PgType *type, TypeKind kind)
{
    switch (kind) {
    case TYPE_STRING:
        return string_limits(type);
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
        whole_array ? (Limits){.rule = LIMIT_TEXT} : limits_of_kind(type, field->type.kind);
    const PgShape *shape = table->shapes->pdata[column];

    if (limits.rule == LIMIT_TEXT && !pg_only_server_can_check(table, column))
        limits.shape = field->type.list ? pg_shape_element(shape) : shape;
    limits.type = field->source_type;
    limits.product = pg_dialect.product;
    limits.holds_special = true;
    limits.refuses_nul = true;
    return limits;
}

void pg_mark_text(const PgLoadTable *table, size_t column, Type *native)
{
    const PgType *type = &table->types[column];
    g_autofree char *oid = g_strdup_printf("%u", type->oid);
    const json_t *has_zone = json_object_get(json_object_get(table->facts, "date_types"), oid);

    if (native->kind != TYPE_STRING && !native->list)
        return;
    native->number_as_text =
        !type->element_oid &&
        (type->oid == OID_NUMERIC ||
         (type->oid == OID_MONEY && json_get_boolean(table->facts, "money_has_point", false)));
    native->dates_as_text = has_zone != NULL;
    native->instants_as_text = json_is_true(has_zone);
}

bool pg_only_server_can_check(const PgLoadTable *table, size_t column)
{
    const PgType *type = &table->types[column];
    Type native = table->table.columns->fields[column].type;
    bool negative_scale = (type->modifier - MODIFIER_HEADER) & 0x400;

    /* An array of a domain has no twin without the modifier. */
    if (type->modifier < 0 || (type->element_oid && type->element_oid != type->oid))
        return false;
    return type->oid == OID_NUMERIC && (native.kind != TYPE_DECIMAL || negative_scale);
}

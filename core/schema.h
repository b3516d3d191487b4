/* The types of values, and the columns of a table or file. */
#pragma once

#include <stdint.h>

#include "core/error.h"
#include "core/json.h"

#define DECIMAL_MAX_PRECISION 38

typedef enum {
    TYPE_BOOLEAN,
    TYPE_INT8,
    TYPE_INT16,
    TYPE_INT32,
    TYPE_INT64,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_DECIMAL,     /* the digits without the point; 0 <= scale <= precision <= 38 */
    TYPE_DATE,        /* days from 1970-01-01, proleptic Gregorian; fits 32 bits */
    TYPE_TIME,        /* microseconds from midnight */
    TYPE_TIMESTAMP,   /* microseconds from 1970-01-01 00:00 on a wall clock */
    TYPE_TIMESTAMPTZ, /* microseconds from 1970-01-01 00:00 UTC */
    TYPE_STRING,      /* valid UTF-8, which may hold NUL */
    TYPE_BINARY,
} TypeKind;

/* What a string is known to hold. */
typedef enum {
    MARK_NONE,
    MARK_JSON,
    MARK_UUID
} StringMark;

typedef struct {
    TypeKind kind;
    StringMark mark;
    uint8_t precision, scale;
    bool list; /* a list of the above, whose elements may be NULL */
    /* A string that a table being loaded reads as a number. type_equal ignores it. */
    bool number_as_text;
    bool dates_as_text; /* likewise, one that it reads as ranges or arrays of dates or timestamps */
    bool instants_as_text; /* those timestamps have a zone */
    bool takes_boolean;    /* likewise, an integer for which true and false are 1 and 0 */
} Type;

/* What a reader knows about a column that its file leaves untyped, for those who infer a type. */
typedef enum {
    HINT_NONE,
    HINT_DECIMAL_COMMA, /* numbers are written 1.234,5 */
    HINT_QUOTED,        /* the file says that the values are neither numbers nor booleans */
} TextHint;

/* Writers treat every field as one that may be NULL; `not_null` only describes the source. */
typedef struct {
    char *name; /* as the source spells it */
    Type type;
    char *source_type; /* as the source declares it, such as "numeric(7,2)"; or NULL */
    int jdbc_type;     /* the source's java.sql.Types code, or 0 */
    bool not_null;
    int key_position; /* in the primary key, from 1; or 0 */
    TextHint hint;
    char *comment; /* the source's; or NULL */
} Field;

typedef struct {
    char *name; /* of the table; NULL for a query or a file that has none */
    size_t count;
    Field *fields;
    char *comment; /* of the table; or NULL */
} Schema;

bool type_equal(Type a, Type b);

static inline bool type_is_number(Type type)
{
    return type.kind >= TYPE_INT8 && type.kind <= TYPE_DECIMAL && !type.list;
}

static inline bool type_is_temporal(Type type)
{
    return type.kind >= TYPE_DATE && type.kind <= TYPE_TIMESTAMPTZ && !type.list;
}

static inline Type type_element(Type type)
{
    type.list = false;
    return type;
}

/* A type's name, such as "int32", "decimal(7,2)" or "list<uuid>": `type_name(type).text`. */
typedef struct {
    char text[32];
} TypeName;
TypeName type_name(Type type);

/* Reads what type_name writes, in any case, and SQL's usual names ("bigint", "text"). */
bool type_parse(const char *text, Type *type, GError **error);

Schema *schema_new(const char *name);
Schema *schema_copy(const Schema *schema);
void schema_free(Schema *schema);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schema, schema_free)

/* The field stays where it is until the next one is added. */
Field *schema_add(Schema *schema, const char *name, Type type);
Field *schema_add_copy(Schema *schema, const Field *field);

/* The index of the field with that name or, failing that, of the only one that differs from it
 * just in case; otherwise -1. */
gssize schema_find(const Schema *schema, const char *name);

/* As schema_find, but fails with LADLE_ERROR_INVALID, naming the `option` that gave the name and
 * the nearest field. */
gssize schema_require(const Schema *schema, const char *name, const char *option, GError **error);

/* [{"name","type","source_type","nullable","key_position","jdbc_type","comment"}], as in plans and
 * manifests.
 */
json_t *schema_to_json(const Schema *schema);
Schema *schema_from_json(const json_t *columns, const char *name, GError **error);

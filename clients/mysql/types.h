/* How each type of MySQL and MariaDB maps to a batch type. A Field's source_type says all there is
 * to know of it. */
#pragma once

#include "clients/mysql/connection.h"

typedef enum {
    MY_INTEGER,
    MY_YEAR,
    MY_BIT,
    MY_REAL, /* FLOAT and DOUBLE */
    MY_DECIMAL,
    MY_DATE,
    MY_DATETIME,
    MY_TIMESTAMP,
    MY_TIME,
    MY_CHAR,
    MY_VARCHAR,
    MY_TEXT,
    MY_ENUM,
    MY_SET,
    MY_JSON,
    MY_BINARY,   /* BINARY, VARBINARY and BLOBs */
    MY_GEOMETRY, /* and VECTOR: bytes that have no order */
    MY_OTHER,    /* UUID, INET6 and any that Ladle does not know: the server's text */
} MyKind;

typedef struct {
    MyKind kind;
    Type native;
    int jdbc_type;
    bool is_unsigned;
    bool is_padded; /* BINARY(n) */
    /* Bits of an integer or BIT, digits of a DECIMAL, characters of CHAR and VARCHAR, bytes of
     * other strings. */
    int64_t size;
    int scale;         /* digits after the point; -1 for a FLOAT or DOUBLE that declares none */
    bool zero_as_null; /* for values.h; from MyUrl */
} MyType;

/* Of a type as information_schema spells it, such as "int(10) unsigned"; or of NULL. */
MyType my_type_parse(const char *declared);

/* The labels of an ENUM or SET, in order. */
GStrv my_type_labels(const char *declared);

/* Adds a field with the type's native type, source_type and jdbc_type. */
Field *my_schema_add(Schema *schema, const MyUrl *url, const char *name, const char *declared);

/* The columns of a result. ENUM and SET have no labels here. */
Schema *my_result_schema(const MySession *my, const MYSQL_FIELD *fields, unsigned count);

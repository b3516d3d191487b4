/* How each PostgreSQL type maps to a batch type, and how it travels in binary COPY. */
#pragma once

#include "clients/postgres/connection.h"

/* Microseconds and days from 1970 to PostgreSQL's epoch, 2000. */
#define PG_EPOCH_DAYS 10957
#define PG_EPOCH_MICROS (PG_EPOCH_DAYS * MICROS_PER_DAY)

/* The sign word of a binary numeric. */
enum {
    PG_NUMERIC_PLUS = 0,
    PG_NUMERIC_MINUS = 0x4000,
    PG_NUMERIC_NAN = 0xC000
};

/* What starts binary COPY data: the signature, then no flags and no extension. */
#define PG_COPY_HEADER "PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"
#define PG_COPY_HEADER_BYTES 19

/* The binary form of a value, or of an array's elements. */
typedef enum {
    PG_WIRE_BOOL,
    PG_WIRE_INT2,
    PG_WIRE_INT4,
    PG_WIRE_INT8,
    PG_WIRE_OID,
    PG_WIRE_FLOAT4,
    PG_WIRE_FLOAT8,
    PG_WIRE_NUMERIC,
    PG_WIRE_DATE,
    PG_WIRE_TIME,
    PG_WIRE_TIMESTAMP, /* with or without a zone */
    PG_WIRE_UUID,
    PG_WIRE_BYTES, /* the value's own bytes: text, varchar, char, name, enums, json, bytea */
    PG_WIRE_JSONB, /* the same after a version byte */
    PG_WIRE_NONE,  /* Ladle does not know it: the value travels as the server's text */
} PgWire;

typedef struct {
    PgWire wire;
    /* Of the value or of an array's elements, with domains resolved to their base. */
    Oid oid;
    int modifier;
    Oid element_oid; /* as an array's header names it; 0 if it is no array */
    bool is_enum;
    char delimiter; /* between an array's elements in its text */
} PgType;

/* The columns of a result (of pg_describe, say). Each field has its native type, source_type and
 * jdbc_type; if `table` (quoted) is given, also not_null and key_position, and a source_type that
 * names its domain. Sets `types` to one PgType per field, to be freed with g_free. */
Schema *pg_result_schema(PgSession *pg, const PGresult *result, const char *table, PgType **types,
                         GError **error);

/* Its two halves, on either side of a round trip. */
void pg_queue_columns(PgSession *pg, const PGresult *result, bool of_table, json_t **columns);
Schema *pg_columns_schema(const PGresult *result, const json_t *columns, PgType **types);

/* PostgreSQL, through psqlODBC. Its driver respells times and numbers, so the server casts them. */
#include "clients/odbc/dialect.h"

#define TEXT "CAST(@1 AS text)"

/* The catalog's names, and the driver's. */
static const TypeRule types[] = {
    {"boolean", TYPE_BOOLEAN, .read = TEXT},
    {"bool", TYPE_BOOLEAN, .read = TEXT},
    {.name = "smallint", TYPE_INT16},
    {.name = "int2", TYPE_INT16},
    {.name = "integer", TYPE_INT32},
    {.name = "int4", TYPE_INT32},
    {.name = "serial", TYPE_INT32},
    {.name = "bigint", TYPE_INT64},
    {.name = "int8", TYPE_INT64},
    {.name = "bigserial", TYPE_INT64},
    {"real", TYPE_FLOAT, .read = TEXT},
    {"float4", TYPE_FLOAT, .read = TEXT},
    {"double precision", TYPE_DOUBLE, .read = TEXT},
    {"float8", TYPE_DOUBLE, .read = TEXT},
    {.name = "numeric", TYPE_DECIMAL},
    {"date", TYPE_DATE, .read = TEXT},
    {"time without time zone", TYPE_TIME, .read = TEXT, .scale = 6},
    {"time", TYPE_TIME, .read = TEXT, .scale = 6},
    {"timestamp without time zone", TYPE_TIMESTAMP, .read = TEXT, .scale = 6},
    {"timestamp", TYPE_TIMESTAMP, .read = TEXT, .scale = 6},
    {"timestamp with time zone", TYPE_TIMESTAMPTZ, .read = TEXT, .scale = 6},
    {"timestamptz", TYPE_TIMESTAMPTZ, .read = TEXT, .scale = 6},
    {"time with time zone", TYPE_STRING, TRAIT_UNSIZED, .read = TEXT},
    {"interval", TYPE_STRING, TRAIT_UNSIZED, .read = TEXT},
    {"money", TYPE_STRING, .read = TEXT},
    {"character varying", TYPE_STRING, .traits = TRAIT_PLAIN},
    {"varchar", TYPE_STRING, .traits = TRAIT_PLAIN},
    {"character", TYPE_STRING, .traits = TRAIT_PLAIN | TRAIT_PADDED},
    {"char", TYPE_STRING, .traits = TRAIT_PLAIN | TRAIT_PADDED},
    {"text", TYPE_STRING, .traits = TRAIT_PLAIN | TRAIT_LONG},
    {"name", TYPE_STRING, TRAIT_LONG, .read = TEXT},
    {"\"char\"", TYPE_STRING, TRAIT_LONG, .read = TEXT},
    {"uuid", TYPE_STRING, TRAIT_PLAIN, TEXT, .mark = MARK_UUID},
    {"json", TYPE_STRING, TRAIT_LONG, .mark = MARK_JSON},
    {"jsonb", TYPE_STRING, TRAIT_LONG, .mark = MARK_JSON},
    {"bytea", TYPE_BINARY, .traits = TRAIT_LONG},
    {0},
};

/* A cast to text is not always the type's own text, and concat turns NULL into nothing. */
static const TypeRule other_type = {
    "", TYPE_STRING, TRAIT_LONG,
    .read = "CASE WHEN pg_catalog.num_nulls(@1) = 0 THEN pg_catalog.concat(@1) END"};

ODBC_DEFINE_SPELLERS(odbc_postgresql)

const OdbcDialect odbc_postgresql = {
    .sql = {.product = "PostgreSQL",
            .quote = '"',
            .literal_prefix = "E",
            .syntax = SYNTAX_E_STRINGS | SYNTAX_DOLLAR_STRINGS | SYNTAX_NESTED_COMMENTS,
            .max_name = 63,
            .names_in_bytes = true,
            .append_text_of = append_text_of,
            .append_value = append_value},
    .name = "postgresql",
    .dbms = WORDS("PostgreSQL"),
    .drivers = WORDS("psqlodbc"),
    .keywords = "UseDeclareFetch=1;Fetch=100;Protocol=7.4-0;BoolsAsChar=0;UnknownSizes=1;"
                "LFConversion=0;ByteaAsLongVarBinary=1;UpdatableCursors=0;CommLog=0;Debug=0;"
                "?ConnSettings=SET client_encoding TO 'UTF8'",
    .switches_database = true,
    .narrow = true,
    .rereads = true,
    .counts_arrays = true,
    .drops_zones = true,
    .paging = PAGING_CURSOR,
    .types = types,
    .other_type = &other_type,
    .vague_precision = 28,
    .vague_length = 255,
    .refuses_nul = true,
    .all_dates = true,
    .utc_suffix = "+00",
    .new_types = {"boolean", "smallint", "smallint", "integer", "bigint", "real",
                  "double precision", "numeric(@1,@2)", "date", "time", "timestamp", "timestamptz",
                  "text", "bytea"},
    .longest_decimal = DECIMAL_MAX_PRECISION,
    .has_begin = true,
    .enforces_reading = true,
    .insert_clause = " OVERRIDING SYSTEM VALUE",
    .why_alone = "the server does not export snapshots",
};

/* MariaDB and MySQL, through MariaDB Connector/ODBC. Sessions are in UTC. */
#include "clients/odbc/dialect.h"
#include "clients/relational/numeral.h"

/* The driver respells fractions of seconds. */
#define TEXT "CAST(@1 AS CHAR)"

static const TypeRule types[] = {
    {.name = "tinyint", TYPE_INT8},
    {.name = "tinyint unsigned", TYPE_INT16},
    {.name = "smallint", TYPE_INT16},
    {.name = "smallint unsigned", TYPE_INT32},
    {.name = "mediumint", TYPE_INT32},
    {.name = "mediumint unsigned", TYPE_INT32},
    {"bit", TYPE_DECIMAL, .read = "@1 + 0", "CAST(? AS UNSIGNED)", .precision = 20},
    {"year", TYPE_INT16, TRAIT_YEAR, .read = "@1 + 0"},
    {"year unsigned", TYPE_INT16, TRAIT_YEAR, .read = "@1 + 0"},
    {"float", TYPE_FLOAT, .traits = TRAIT_NO_NAN | TRAIT_SCALED},
    {"float unsigned", TYPE_FLOAT, .traits = TRAIT_NO_NAN | TRAIT_SCALED},
    {"double", TYPE_DOUBLE, .traits = TRAIT_NO_NAN | TRAIT_SCALED},
    {"double unsigned", TYPE_DOUBLE, .traits = TRAIT_NO_NAN | TRAIT_SCALED},
    {"date", TYPE_DATE, .traits = TRAIT_DAY_NUMBER},
    {"datetime", TYPE_TIMESTAMP, .read = TEXT},
    {"timestamp", TYPE_TIMESTAMPTZ, .read = TEXT},
    {"time", TYPE_STRING, TRAIT_FRACTION, .read = TEXT}, /* a span of up to 838 hours */
    {"enum", TYPE_STRING, .traits = TRAIT_LABELS},
    {"set", TYPE_STRING, .traits = TRAIT_LABELS},
    {"binary", TYPE_BINARY, .traits = TRAIT_FILLED},
    {"json", TYPE_STRING, TRAIT_LONG, .mark = MARK_JSON, .keeps = numerals_survive_json},
    {0},
};

static const NativeError errors[] = {
    {1044, LADLE_ERROR_DENIED},
    {1049, LADLE_ERROR_NOT_FOUND},
    {1142, LADLE_ERROR_DENIED},
    {1143, LADLE_ERROR_DENIED},
    {1205, LADLE_ERROR_CONFLICT},
    {1227, LADLE_ERROR_DENIED},
    {1265, LADLE_ERROR_DATA},
    {1364, LADLE_ERROR_DATA},
    {1366, LADLE_ERROR_DATA},
    {1412, LADLE_ERROR_CONFLICT},
    {1927, LADLE_ERROR_UNAVAILABLE},
    {2002, LADLE_ERROR_UNAVAILABLE},
    {2003, LADLE_ERROR_UNAVAILABLE},
    {2006, LADLE_ERROR_UNAVAILABLE},
    {2013, LADLE_ERROR_UNAVAILABLE},
    {3819, LADLE_ERROR_DATA},
    {0},
};

ODBC_DEFINE_SPELLERS(odbc_mariadb)

const OdbcDialect odbc_mariadb = {
    .sql = {.product = "MariaDB",
            .quote = '`',
            .syntax = SYNTAX_BACKSLASHES | SYNTAX_QUOTED_STRINGS | SYNTAX_BACKTICKS |
                      SYNTAX_MYSQL_COMMENTS | SYNTAX_BODIES | SYNTAX_DELIMITER,
            .max_name = 64,
            .append_text_of = append_text_of,
            .append_value = append_value},
    .name = "mariadb",
    .dbms = WORDS("MariaDB", "MySQL"),
    .drivers = WORDS("libmaodbc"),
    /* OPTION=2 has an UPDATE count the rows that it finds, changed or not. */
    .keywords = "OPTION=2;CHARSET=utf8mb4;FORWARDONLY=0;AUTO_RECONNECT=0",
    .switches_database = true,
    .narrow = true,
    .rereads = true,
    .cancels_connection = true,
    .counts_arrays = true,
    .paging = PAGING_KEY,
    .errors = errors,
    .types = types,
    .hides_columns = true,
    .literals = {[TYPE_BINARY] = "UNHEX($1)"},
    .new_types = {"boolean", "tinyint", "smallint", "int", "bigint", "float", "double",
                  "decimal(@1,@2)", "date", "time(6)", "datetime(6)", "datetime(6)",
                  "longtext CHARACTER SET utf8mb4", "longblob"},
    .new_varchar = "varchar(@1) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
    .longest_varchar = 700,
    .longest_decimal = DECIMAL_MAX_PRECISION,
    .has_begin = true,
    .enforces_reading = true,
    .caches_writers = true,
    .why_alone = "a snapshot is shared only through a mysql: or mariadb: URL",
};

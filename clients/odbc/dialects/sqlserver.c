/* SQL Server 2012 and later, and Azure SQL, through Microsoft's driver. */
#include "clients/odbc/dialect.h"

static const TypeRule types[] = {
    {.name = "bit", TYPE_BOOLEAN},
    {.name = "tinyint", TYPE_INT16}, /* 0 to 255 */
    {"real", TYPE_FLOAT, .traits = TRAIT_NO_NAN},
    {"float", TYPE_DOUBLE, .traits = TRAIT_NO_NAN},
    {"money", TYPE_DECIMAL, .precision = 19, .scale = 4},
    {"smallmoney", TYPE_DECIMAL, .precision = 10, .scale = 4},
    {"time", TYPE_TIME, .scale = 7},
    {"datetime", TYPE_TIMESTAMP, TRAIT_TICKS, .scale = 3},
    {"smalldatetime", TYPE_TIMESTAMP, .traits = TRAIT_MINUTES},
    {"datetime2", TYPE_TIMESTAMP, .scale = 7},
    {"datetimeoffset", TYPE_TIMESTAMPTZ,
     .read = "CONVERT(datetime2(7), SWITCHOFFSET(@1, '+00:00'))", .scale = 7},
    {"uniqueidentifier", TYPE_STRING, .read = "LOWER(CONVERT(char(36), @1))", .mark = MARK_UUID},
    {.name = "timestamp", TYPE_BINARY}, /* rowversion */
    {"xml", TYPE_STRING, .traits = TRAIT_LONG},
    {"sql_variant", TYPE_STRING, TRAIT_LONG, .read = "CONVERT(nvarchar(max), @1, 126)"},
    {"hierarchyid", TYPE_BINARY, .traits = TRAIT_LONG},
    {"geometry", TYPE_BINARY, .traits = TRAIT_LONG},
    {"geography", TYPE_BINARY, .traits = TRAIT_LONG},
    {0},
};

static const NativeError errors[] = {
    {229, LADLE_ERROR_DENIED},     {230, LADLE_ERROR_DENIED}, {300, LADLE_ERROR_DENIED},
    {1222, LADLE_ERROR_CONFLICT},  {2628, LADLE_ERROR_DATA},  {3961, LADLE_ERROR_CONFLICT},
    {4060, LADLE_ERROR_NOT_FOUND}, {8114, LADLE_ERROR_DATA},  {0},
};

ODBC_DEFINE_SPELLERS(odbc_sqlserver)

const OdbcDialect odbc_sqlserver = {
    .sql = {.product = "SQL Server",
            .quote = '[',
            .literal_prefix = "N",
            .syntax = SYNTAX_BRACKETS | SYNTAX_NESTED_COMMENTS | SYNTAX_BODIES,
            .rows_clause = ROWS_TOP,
            .max_name = 128,
            .append_text_of = append_text_of,
            .append_value = append_value},
    .name = "sqlserver",
    .dbms = WORDS("Microsoft SQL Server"),
    .drivers = WORDS("libmsodbcsql"),
    .package = "Microsoft ODBC Driver 18 for SQL Server (msodbcsql18)",
    .keywords = "?APP=ladle",
    .switches_database = true,
    .typed_parameters = true,
    .counts_arrays = true,
    .counts_triggers = true,
    /* ODBC's long types become ntext and image, which _SC and _UTF8 collations refuse. */
    .unlimited_parameters = true,
    .errors = errors,
    .types = types,
    .hides_columns = true,
    .utc_suffix = " +00:00",
    /* Unlike datetime, these read ISO's order in every language. */
    .literals = {[TYPE_DATE] = "CAST($1 AS date)",
                 [TYPE_TIMESTAMP] = "CAST($1 AS datetime2)",
                 [TYPE_TIMESTAMPTZ] = "CAST($1 AS datetimeoffset)"},
    .new_types = {"bit", "smallint", "smallint", "int", "bigint", "real", "float", "decimal(@1,@2)",
                  "date", "time(6)", "datetime2(6)", "datetimeoffset(6)", "nvarchar(max)",
                  "varbinary(max)"},
    .new_varchar = "nvarchar(@1)",
    .longest_varchar = 4000,
    .longest_decimal = 38,
    .has_begin = true,
    .needs_semicolon = "\\bMERGE\\b",
    /* A statement needs no semicolon before it, so each of these could follow a query. */
    .banned = WORDS("ALTER", "BACKUP", "BEGIN", "BULK", "CHECKPOINT", "COMMIT", "CREATE", "DBCC",
                    "DENY", "DISABLE", "DROP", "ENABLE", "EXEC", "EXECUTE", "GRANT", "INSERT",
                    "KILL", "OPENDATASOURCE", "OPENQUERY", "OPENROWSET", "RECONFIGURE", "RESTORE",
                    "REVOKE", "ROLLBACK", "SET", "SHUTDOWN", "TRUNCATE", "UPDATETEXT", "WRITETEXT"),
    .to_see_waiters = "Set ALLOW_SNAPSHOT_ISOLATION ON for the database, which needs no locks; or "
                      "grant the account VIEW SERVER STATE",
    .why_alone = "SQL Server cannot share a snapshot between connections",
};

#include "clients/hive/zone.h"

#include "clients/hive/result.h"

#define ASK_SESSION "SELECT current_timezone()"
#define ASK_JVM "SELECT reflect('java.time.ZoneId', 'systemDefault')"

static bool check_utc(Session *session, const char *question, const Field *column,
                      const char *whose, const char *fix, GError **error)
{
    g_autoptr(json_t) rows = hive_query(session, question, error);
    const char *zone = sql_cell(rows, 0, 0) ?: "unknown";

    return rows &&
           (g_regex_match_simple("^(Etc/)?(UTC?|UCT|GMT|Z|Zulu|Universal|Greenwich)?([-+]?[0:]+)?$",
                                 zone, 0, 0) ||
            fail(error, LADLE_ERROR_INVALID,
                 "Spark would shift the timestamps of column \"%s\", since its %s is in the zone "
                 "%s. Make the column a string, or %s",
                 column->name, whose, zone, fix));
}

bool hive_check_zone(Session *session, const Schema *columns, const char *format, GError **error)
{
    bool holds_instants = !format || g_str_equal(format, "parquet");
    const Field *column = NULL;
    bool is_spark = false;

    for (size_t i = 0; !column && i < columns->count; i++)
        if (columns->fields[i].type.kind == TYPE_TIMESTAMP ||
            columns->fields[i].type.kind == TYPE_TIMESTAMPTZ)
            column = &columns->fields[i];
    if (column && !hive_ask_if_spark(session, &is_spark, error))
        return false;
    return !is_spark ||
           ((holds_instants ||
             check_utc(session, ASK_JVM, column, "JVM",
                       "use Parquet, or start Spark with -Duser.timezone=UTC", error)) &&
            check_utc(session, ASK_SESSION, column, "session",
                      "set spark.sql.session.timeZone=UTC: on the server, or after a ? in the URL "
                      "of each who reads it",
                      error));
}

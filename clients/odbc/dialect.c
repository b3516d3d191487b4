#include "clients/odbc/dialect.h"

#include "core/embedded.h"
#include "core/scalar_parse.h"
#include "core/value_text.h"

#define SECTION "\n-- name: "

static const OdbcDialect *const dialects[] = {
    &odbc_oracle,  &odbc_sqlserver, &odbc_db2,     &odbc_postgresql,
    &odbc_mariadb, &odbc_sqlite,    &odbc_generic,
};

const OdbcDialect *odbc_dialect_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        if (g_ascii_strcasecmp(name, dialects[i]->name) == 0)
            return dialects[i];
    return NULL;
}

const OdbcDialect *odbc_dialect_of_dbms(const char *dbms)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        for (const char *const *start = dialects[i]->dbms; start && *start; start++)
            if (g_ascii_strncasecmp(dbms, *start, strlen(*start)) == 0)
                return dialects[i];
    return &odbc_generic;
}

const OdbcDialect *odbc_dialect_of_driver(const char *name_and_library)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dialects); i++)
        for (const char *const *part = dialects[i]->drivers; part && *part; part++)
            if (strcasestr(name_and_library, *part))
                return dialects[i];
    return &odbc_generic;
}

static const char *find_section(const OdbcDialect *dialect, const char *name)
{
    g_autofree char *path = g_strdup_printf("sql/odbc/%s.sql", dialect->name);
    g_autofree char *heading = g_strconcat(SECTION, name, "\n", NULL);
    const char *found = strstr(embedded_text(path), heading);

    return found ? found + strlen(heading) : NULL;
}

bool odbc_dialect_has(const OdbcDialect *dialect, const char *name)
{
    return find_section(dialect, name) != NULL;
}

char *odbc_dialect_sql(const OdbcDialect *dialect, const char *name, const char *const *arguments)
{
    const char *start = find_section(dialect, name);

    if (!start)
        return NULL;
    /* Not every driver finds the first keyword after a comment. */
    while (g_str_has_prefix(start, "--"))
        start = strchr(start, '\n') + 1;

    const char *end = strstr(start, SECTION);
    g_autofree char *text = end ? g_strndup(start, (size_t)(end - start)) : g_strdup(start);
    return sql_fill(&dialect->sql, g_strchomp(text), arguments);
}

DeclaredType odbc_parse_type(const char *declared)
{
    DeclaredType type = {.size = -1};
    const char *open = strchr(declared, '(');
    const char *close = open ? strrchr(open, ')') : NULL;
    g_autoptr(GString) name = g_string_new(declared);

    if (close) {
        char *end;

        g_string_erase(name, open - declared, close - open + 1);
        if (g_ascii_isdigit(open[1])) {
            type.size = g_ascii_strtoll(open + 1, &end, 10);
            type.scale = *end == ',' ? (int)g_ascii_strtoll(end + 1, NULL, 10) : 0;
        }
    }
    g_string_ascii_down(name);
    g_string_replace(name, " zerofill", "", 0);
    g_string_replace(name, " identity", "", 0);
    g_strlcpy(type.name, g_strstrip(name->str), sizeof type.name);
    return type;
}

const TypeRule *odbc_find_rule(const OdbcDialect *dialect, const char *name)
{
    for (const TypeRule *rule = dialect->types; rule && rule->name; rule++)
        if (g_str_equal(rule->name, name))
            return rule;
    return NULL;
}

static const TypeRule *rule_of(const OdbcDialect *dialect, const Field *column)
{
    DeclaredType type = odbc_parse_type(column->source_type ?: "");

    return odbc_find_rule(dialect, type.name);
}

void odbc_append_text_of(GString *sql, const OdbcDialect *dialect, const Field *column)
{
    const TypeRule *rule = rule_of(dialect, column);
    g_autofree char *name = sql_table_name(&dialect->sql, NULL, column->name);
    g_autofree char *text =
        column->type.kind == TYPE_BINARY ? odbc_dialect_sql(dialect, "hex", WORDS(name)) : NULL;

    text = text ?: sql_fill(&dialect->sql, rule && rule->read ? rule->read : "@1", WORDS(name));
    g_string_append(sql, text);
}

/* In one spelling, whichever the server or core/value_text.h has used. */
static char *respell_moment(const OdbcDialect *dialect, TypeKind kind, const char *text)
{
    char plain[TEXT_PUT_BYTES];
    int64_t micros;

    if ((kind != TYPE_TIMESTAMP && kind != TYPE_TIMESTAMPTZ) || dialect->all_dates ||
        parse_integer_type(slice_of(text), kind, &micros) != FIT_EXACT)
        return g_strdup(text);
    *text_put_timestamp(plain, micros, false) = '\0';
    return g_strconcat(plain, kind == TYPE_TIMESTAMPTZ ? dialect->utc_suffix : NULL, NULL);
}

/* SQL Server shows a datetime as .003 or .007, and compares it with a datetime2 as .0033333 or
 * .0066667. So a value that it may have shown must become a datetime again. */
static bool is_shown_tick(const OdbcDialect *dialect, const Field *column, const char *value)
{
    const TypeRule *rule = rule_of(dialect, column);

    return rule && rule->traits & TRAIT_TICKS &&
           g_regex_match_simple("\\.\\d\\d[37]0*$", value, 0, 0);
}

void odbc_append_value(GString *sql, const OdbcDialect *dialect, const Field *column,
                       const char *text)
{
    g_autofree char *value = respell_moment(dialect, column->type.kind, text);
    const char *literal = is_shown_tick(dialect, column, value)
                              ? "CAST(CAST($1 AS datetime2) AS datetime)"
                              : dialect->literals[column->type.kind];
    g_autofree char *filled = literal ? sql_fill(&dialect->sql, literal, WORDS(value)) : NULL;

    if (filled)
        g_string_append(sql, filled);
    else
        sql_append_plain_value(sql, &dialect->sql, column, value);
}

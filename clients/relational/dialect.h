/* How a database spells SQL, and a session that speaks it. */
#pragma once

#include "core/database.h"

typedef enum {
    ROWS_LIMIT, /* LIMIT n OFFSET m */
    ROWS_FETCH, /* OFFSET m ROWS FETCH FIRST n ROWS ONLY */
    ROWS_TOP,   /* the same after an ORDER BY, and otherwise SELECT TOP n */
} RowsClause;

/* What a dialect has beside '...', "...", and comments after -- or between slashes and stars. */
typedef enum {
    SYNTAX_BACKSLASHES = 1 << 0,     /* escape within '...' */
    SYNTAX_QUOTED_STRINGS = 1 << 1,  /* "..." is a string too, not a name */
    SYNTAX_E_STRINGS = 1 << 2,       /* E'...' */
    SYNTAX_DOLLAR_STRINGS = 1 << 3,  /* $tag$...$tag$ */
    SYNTAX_Q_STRINGS = 1 << 4,       /* q'[...]' */
    SYNTAX_BACKTICKS = 1 << 5,       /* `name` */
    SYNTAX_BRACKETS = 1 << 6,        /* [name] */
    SYNTAX_NESTED_COMMENTS = 1 << 7, /* between slashes and stars */
    /* After #, after -- only with a blank, and none that starts with ! or M!, which is run. */
    SYNTAX_MYSQL_COMMENTS = 1 << 8,
    SYNTAX_BODIES = 1 << 9,     /* what is created may have a body of BEGIN ... END */
    SYNTAX_BLOCKS = 1 << 10,    /* a statement that starts with BEGIN or DECLARE is such a body */
    SYNTAX_DELIMITER = 1 << 11, /* a line "DELIMITER x" makes x the end of statements */
} Syntax;

typedef struct {
    const char *product;        /* for messages: "MySQL" */
    char quote;                 /* around names: ", ` or [ */
    const char *literal_prefix; /* before a string's quote, such as "N"; or NULL */
    unsigned syntax;            /* of Syntax */
    RowsClause rows_clause;
    size_t max_name;     /* characters in a name; 0 for no limit */
    bool names_in_bytes; /* that limit counts bytes */

    /* May be NULL, for the name alone. Appends what selects a column as the text that append_value
     * takes. */
    void (*append_text_of)(GString *sql, const Field *column);
    /* May be NULL, for sql_append_plain_value. Appends a value that the server compares with the
     * column exactly. The text is from append_text_of, or as core/value_text.h writes it. */
    void (*append_value)(GString *sql, const Field *column, const char *text);
    /* May be NULL, for ">=" and append_value. Appends the condition that a column is at least that,
     * or has what this database puts for no value. It may hold OR. */
    void (*append_at_least)(GString *sql, const Field *column, const char *text);
} SqlDialect;

/* The first member of a driver's own session, by which this folder runs SQL. */
typedef struct {
    Session session;
    const SqlDialect *dialect;
    /* The few rows of one statement, as a list of lists of strings and nulls. */
    json_t *(*query)(Session *session, const char *sql, GError **error);
} SqlSession;

static inline SqlSession *sql_session(Session *session)
{
    return (SqlSession *)session;
}

/* Of what SqlSession.query gave; NULL for SQL's NULL and past the end. */
static inline const char *sql_cell(const json_t *rows, size_t row, size_t column)
{
    return json_string_value(json_array_get(json_array_get(rows, row), column));
}

/* Likewise, with `fallback` for those. */
static inline int64_t sql_cell_integer(const json_t *rows, size_t row, size_t column,
                                       int64_t fallback)
{
    const char *cell = sql_cell(rows, row, column);

    return cell ? g_ascii_strtoll(cell, NULL, 10) : fallback;
}

/* By SqlSession.query, with the text filled in by sql_fill. */
json_t *sql_ask(Session *session, const char *text, const char *const *arguments, GError **error);

/* The same, and drops any rows. */
bool sql_do(Session *session, const char *text, const char *const *arguments, GError **error);

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The text with $1 to $9 replaced by those arguments as literals, and @1 to @9 as they are.
 * Only literals need the dialect. */
char *sql_fill(const SqlDialect *dialect, const char *text, const char *const *arguments);

void sql_append_name(GString *sql, const SqlDialect *dialect, const char *name);
void sql_append_literal(GString *sql, const SqlDialect *dialect, const char *text);

/* By SqlDialect.append_value. */
void sql_append_value(GString *sql, const SqlDialect *dialect, const Field *column,
                      const char *text);

/* A number as it is, so that it is not compared as a float, and anything else as a literal. */
void sql_append_plain_value(GString *sql, const SqlDialect *dialect, const Field *column,
                            const char *text);

/* By SqlDialect.append_text_of. */
void sql_append_text_of(GString *sql, const SqlDialect *dialect, const Field *column);

/* Appends the names of some columns, or of the first `count` if `indexes` is NULL, each after
 * `prefix`, with commas between. */
void sql_append_columns(GString *sql, const SqlDialect *dialect, const Schema *columns,
                        const size_t *indexes, size_t count, const char *prefix);

/* Quoted, with the schema unless that is NULL or empty. */
char *sql_table_name(const SqlDialect *dialect, const char *schema, const char *table);

/* Makes a whole statement, which starts with "SELECT " and has no ORDER BY, give at most `count`
 * rows. */
void sql_limit_rows(GString *sql, const SqlDialect *dialect, int64_t count);

/* Appends what picks one row after an ORDER BY. */
void sql_append_row_at(GString *sql, const SqlDialect *dialect, int64_t offset);

/* Of size_t: the indexes of the primary key's columns, in its order. */
GArray *sql_primary_key(const Schema *columns);

/* Appends the type of a column of a new table, or fails. */
typedef bool (*TypeSpeller)(GString *sql, const Field *column, void *context, GError **error);

/* "CREATE TABLE name (columns, PRIMARY KEY (...))". Refuses names that are too long. */
char *sql_create_table(const SqlDialect *dialect, const char *schema, const char *name,
                       const Schema *columns, TypeSpeller spell, void *context, GError **error);

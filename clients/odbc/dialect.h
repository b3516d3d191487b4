/* What differs between the databases behind ODBC. Each has a table in dialects/, and its queries in
 * sql/odbc/NAME.sql; sql/odbc/generic.sql says what each query gives. */
#pragma once

#include "clients/relational/dialect.h"

typedef enum {
    TRAIT_PLAIN = 1 << 0,       /* characters, which the server orders as it compares them */
    TRAIT_PADDED = 1 << 1,      /* with blanks, to its length */
    TRAIT_LONG = 1 << 2,        /* of any length, whatever it declares */
    TRAIT_NUMBER = 1 << 3,      /* a string to us, and a number to the server */
    TRAIT_WHOLE = 1 << 4,       /* a decimal that stands for integers where it has no scale */
    TRAIT_NO_NAN = 1 << 5,      /* a float that is always finite */
    TRAIT_TICKS = 1 << 6,       /* a timestamp in 300ths of a second */
    TRAIT_MINUTES = 1 << 7,     /* one without seconds */
    TRAIT_FRACTION = 1 << 8,    /* a string with seconds, whose digits it declares */
    TRAIT_CENTESIMAL = 1 << 9,  /* a number that is stored in pairs of digits */
    TRAIT_DAY_NUMBER = 1 << 10, /* a date that is read faster as the number YYYYMMDD, by + 0 */
    TRAIT_SCALED = 1 << 11,     /* a float that rounds to any scale it declares, and has no -0 */
    TRAIT_YEAR = 1 << 12,       /* an integer that takes 1 to 99 for years near 2000 */
    TRAIT_LABELS = 1 << 13,     /* a string that takes a number for the place of a label */
    TRAIT_FILLED = 1 << 14,     /* a binary that is filled with zeros, to its length */
    TRAIT_UNSIZED = 1 << 15,    /* a string that declares digits, not a length */
} Trait;

typedef struct {
    const char *name; /* in lower case, without what is in parentheses */
    TypeKind kind;    /* a decimal with no precision, or more than 38, becomes a string */
    unsigned traits;
    const char *read;  /* what selects the column @1 as text; NULL for the column itself */
    const char *write; /* what stands for a value; NULL for "?" */
    uint8_t precision; /* of a decimal that declares none */
    uint8_t scale;     /* likewise, and of seconds */
    uint8_t digits;    /* the significant ones that it keeps; 0 for all */
    StringMark mark;
    const char *match; /* what stands for a value that it is compared with; NULL for `write` */
    bool (*keeps)(Slice text); /* whether it stores that string as it is; NULL if it always does */
} TypeRule;

typedef enum {
    BRACES_ESCAPED, /* a value may be in braces, with }} for } */
    BRACES_PLAIN,   /* the same, but it cannot hold a } */
    BRACES_NONE,
} Braces;

/* How the rows of a range come in bounded memory. */
typedef enum {
    PAGING_NONE,   /* the driver streams them */
    PAGING_CURSOR, /* by DECLARE and FETCH */
    PAGING_KEY,    /* by a query for each stretch of the primary key; without one, PAGING_LOOP */
    PAGING_LOOP,   /* by a loop in the server, which gives each row as a result of its own */
} Paging;

typedef struct {
    int native; /* the server's own number of an error */
    LadleError class;
} NativeError;

typedef struct {
    SqlDialect sql;
    const char *name;        /* of its file in sql/odbc, and for the keyword Dialect */
    const char *const *dbms; /* how SQL_DBMS_NAME starts */

    /* The vendor's driver. */
    const char *const *drivers; /* parts of its name or its library's, in lower case */
    const char *package;        /* what to install */
    const char *keywords;       /* that Ladle needs; one that starts with ? is only a default */
    Braces braces;
    bool switches_database;    /* by the keyword Database */
    bool narrow;               /* SQL_C_CHAR is UTF-8, so UTF-16 is not needed */
    bool rereads;              /* SQLGetData gives a bound value that was cut, from its start */
    bool cancels_connection;   /* SQLCancel on an idle statement stops the running one */
    bool typed_parameters;     /* it turns text into the parameter's type; else the server does */
    bool counts_arrays;        /* SQLRowCount accounts for all rows of a parameter array */
    bool counts_triggers;      /* it adds the rows that triggers write */
    bool unlimited_parameters; /* a long value is bound as a short one of size 0 */
    bool drops_zones;          /* an instant that is not cast comes in the session's wall clock */
    bool own_transactions;     /* it streams only if we begin and end them by SQL */
    Paging paging;
    const NativeError *errors; /* ends with 0 */

    /* Types. */
    const TypeRule *types;                  /* ends with no name */
    const TypeRule *other_type;             /* NULL to go by the ODBC type */
    int vague_precision;                    /* what the driver says of a decimal that has none */
    int vague_length;                       /* and of a string */
    bool hides_columns;                     /* "columns" may give some that * leaves out */
    bool dynamic;                           /* any column may hold any value */
    bool empty_is_null;                     /* of strings and binaries */
    bool refuses_nul;                       /* in strings */
    bool all_dates;                         /* before year 1, past 9999, and infinite */
    const char *utc_suffix;                 /* after an instant */
    const char *literals[TYPE_BINARY + 1];  /* a value from its text $1; NULL for the text */
    const char *new_types[TYPE_BINARY + 1]; /* for create_table; a decimal's takes @1 and @2 */
    const char *new_varchar;                /* of @1 characters */
    int longest_varchar;
    int longest_decimal;
    bool folds_upper; /* names without quotes */

    /* Statements. */
    bool has_begin;              /* users' own BEGIN and COMMIT work as they are */
    bool enforces_reading;       /* the server refuses every write in "reading" */
    bool caches_writers;         /* "writers" may give an old answer */
    bool keeps_numbering;        /* an identity does not go on after values that were given */
    const char *const *banned;   /* words by which a query could commit */
    const char *needs_semicolon; /* a pattern of the statements that must end in one; or NULL */
    const char *insert_clause;   /* between an INSERT's columns and its values; may be NULL */
    const char *to_see_waiters;  /* what a user must do, where an import is "locking" */
    const char *why_alone;       /* for Snapshot */
} OdbcDialect;

extern const OdbcDialect odbc_oracle, odbc_sqlserver, odbc_db2, odbc_postgresql, odbc_mariadb,
    odbc_sqlite, odbc_generic;

/* Each gives the generic one where no other fits, but the first, which gives NULL. */
const OdbcDialect *odbc_dialect_named(const char *name);
const OdbcDialect *odbc_dialect_of_dbms(const char *dbms);
const OdbcDialect *odbc_dialect_of_driver(const char *name_and_library);

/* The dialect's query of that name, filled; NULL if it has none. */
char *odbc_dialect_sql(const OdbcDialect *dialect, const char *name, const char *const *arguments);
bool odbc_dialect_has(const OdbcDialect *dialect, const char *name);

/* A type as it is declared, such as "timestamp(3) with time zone", taken apart. */
typedef struct {
    char name[64];
    int64_t size; /* the first number in parentheses, or -1 */
    int scale;    /* the second, or 0 */
} DeclaredType;

DeclaredType odbc_parse_type(const char *declared);

/* NULL if the dialect does not list it. */
const TypeRule *odbc_find_rule(const OdbcDialect *dialect, const char *name);

/* For SqlDialect. */
void odbc_append_text_of(GString *sql, const OdbcDialect *dialect, const Field *column);
void odbc_append_value(GString *sql, const OdbcDialect *dialect, const Field *column,
                       const char *text);

/* Defines append_text_of and append_value for a dialect's SqlDialect. */
#define ODBC_DEFINE_SPELLERS(dialect)                                                              \
    static void append_text_of(GString *sql, const Field *column)                                  \
    {                                                                                              \
        odbc_append_text_of(sql, &(dialect), column);                                              \
    }                                                                                              \
    static void append_value(GString *sql, const Field *column, const char *text)                  \
    {                                                                                              \
        odbc_append_value(sql, &(dialect), column, text);                                          \
    }

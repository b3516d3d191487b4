#include "clients/mysql/new_table.h"

#include "clients/mysql/types.h"

#define CHARACTER_BYTES 4
#define MAX_KEY_BYTES 3000
#define MAX_DECIMAL_DIGITS 65
/* What strings may take of a row, and of its part in an InnoDB page, which must hold those of up to
 * SHORT_BYTES. The rest is for other columns. */
#define ROW_BYTES 56000
#define PAGE_BYTES 5000
#define SHORT_BYTES 255
#define FIRST_WITH_UUID 100700

typedef struct {
    const MySession *my;
    int64_t key_bytes;             /* for each string in the key */
    int64_t row_bytes, page_bytes; /* left */
} Budget;

static bool spend(Budget *budget, int64_t bytes)
{
    int64_t in_page = bytes <= SHORT_BYTES ? bytes : 0;

    if (bytes == 0 || bytes > budget->row_bytes || in_page > budget->page_bytes)
        return false;
    budget->row_bytes -= bytes;
    budget->page_bytes -= in_page;
    return true;
}

/* `size` is 0 for any. */
static void append_string(GString *sql, Budget *budget, const Field *field, bool binary, bool fixed,
                          int64_t size)
{
    int64_t unit = binary ? 1 : CHARACTER_BYTES;

    if (field->key_position > 0)
        size = MIN(size ?: G_MAXINT, budget->key_bytes / unit);
    if (spend(budget, size * unit) || field->key_position > 0)
        g_string_append_printf(sql, "%s%s(%" G_GINT64_FORMAT ")",
                               fixed && size <= SHORT_BYTES ? "" : "var",
                               binary ? "binary" : "char", size);
    else
        g_string_append(sql, binary ? "longblob" : "longtext");
    /* Other collations take keys that differ in case, accents or final blanks for one. */
    if (field->key_position > 0 && !binary)
        g_string_append(sql, budget->my->is_mariadb ? " COLLATE utf8mb4_nopad_bin"
                                                    : " COLLATE utf8mb4_0900_bin");
}

static bool holds_decimal(const MySession *my, int64_t precision, int scale)
{
    return precision <= MAX_DECIMAL_DIGITS && scale <= (my->is_mariadb ? 38 : 30);
}

static bool append_labels(GString *sql, const MySession *my, MyKind kind, const char *declared)
{
    g_auto(GStrv) labels = my_type_labels(declared);

    for (char **label = labels; *label; label++) {
        g_string_append(sql, label > labels ? "," : kind == MY_ENUM ? "enum(" : "set(");
        sql_append_literal(sql, &my->dialect, *label);
    }
    g_string_append(sql, *labels ? ")" : "");
    return *labels != NULL;
}

/* The text comes from a file, so only what has the form of a type gets into the statement. */
static bool append_declared(GString *sql, Budget *budget, const Field *field)
{
    const MySession *my = budget->my;
    const char *declared = field->source_type ?: "";
    MyType type = my_type_parse(declared);
    bool is_short = type.kind == MY_CHAR || type.kind == MY_VARCHAR || strstr(declared, "binary(");

    if (type.kind == MY_ENUM || type.kind == MY_SET)
        return append_labels(sql, my, type.kind, declared);
    if (!g_regex_match_simple("^[a-z46]+(\\(\\d+(,\\d+)?\\))?( unsigned)?( zerofill)?$", declared,
                              G_REGEX_DOLLAR_ENDONLY, 0))
        return false;
    if (is_short) {
        append_string(sql, budget, field, type.kind == MY_BINARY,
                      type.kind == MY_CHAR || type.is_padded, MIN(type.size, G_MAXINT));
        return true;
    }
    if ((type.kind == MY_OTHER && !(my->is_mariadb && my->version >= FIRST_WITH_UUID &&
                                    g_strv_contains(WORDS("uuid", "inet6"), declared))) ||
        (type.kind == MY_DECIMAL && !holds_decimal(my, type.size, type.scale)) ||
        (field->key_position > 0 && type.kind >= MY_TEXT && type.kind < MY_OTHER) ||
        g_str_has_prefix(declared, "vector"))
        return false;
    g_string_append(sql, declared);
    /* Older servers would make it NOT NULL, and set it at each update. */
    if (type.kind == MY_TIMESTAMP)
        g_string_append(sql, field->key_position > 0 ? " DEFAULT CURRENT_TIMESTAMP" : " NULL");
    if (type.kind == MY_TIMESTAMP && field->key_position > 0)
        g_string_append_printf(sql, "(%d)", type.scale);
    return true;
}

static bool spell_type(GString *sql, const Field *field, void *context, GError **error)
{
    /* TIMESTAMP ends in 2038, so an instant becomes its time in UTC. */
    static const char *const names[] = {
        [TYPE_BOOLEAN] = "tinyint(1)",
        [TYPE_INT8] = "tinyint",
        [TYPE_INT16] = "smallint",
        [TYPE_INT32] = "int",
        [TYPE_INT64] = "bigint",
        [TYPE_FLOAT] = "float",
        [TYPE_DOUBLE] = "double",
        [TYPE_DATE] = "date",
        [TYPE_TIME] = "time(6)",
        [TYPE_TIMESTAMP] = "datetime(6)",
        [TYPE_TIMESTAMPTZ] = "datetime(6)",
        [TYPE_BINARY] = NULL,
    };
    Budget *budget = context;
    Type type = field->type.list ? (Type){.kind = TYPE_STRING} : field->type;

    if (append_declared(sql, budget, field))
        return true;
    if (names[type.kind])
        g_string_append(sql, names[type.kind]);
    else if (type.kind == TYPE_DECIMAL && holds_decimal(budget->my, type.precision, type.scale))
        g_string_append_printf(sql, "decimal(%d,%d)", type.precision, type.scale);
    /* MySQL's JSON, unlike MariaDB's, does not keep a document as it is. */
    else if (type.mark == MARK_JSON && budget->my->is_mariadb && !field->key_position)
        g_string_append(sql, "json");
    else
        append_string(sql, budget, field, type.kind == TYPE_BINARY, type.mark == MARK_UUID,
                      type.mark == MARK_UUID ? 36 : 0);
    return true;
}

char *my_new_table_statement(const MySession *my, const char *schema, const char *name,
                             const char *hidden, const Schema *columns, GError **error)
{
    g_autoptr(GArray) key = sql_primary_key(columns);
    Budget budget = {my, MAX_KEY_BYTES / MAX(key->len, 1), ROW_BYTES, PAGE_BYTES};
    g_autofree char *shown =
        sql_create_table(&my->dialect, schema, name, columns, spell_type, &budget, error);
    g_autofree char *shown_name = my_name(schema, name);
    g_autofree char *hidden_name = my_name(schema, hidden);

    if (!shown)
        return NULL;

    GString *sql = g_string_new(shown);
    g_string_replace(sql, shown_name, hidden_name, 1);
    g_string_append_printf(
        sql, " ENGINE = InnoDB CHARACTER SET = utf8mb4 COMMENT = '" MY_NEW_TABLE_COMMENT "%s'",
        hidden);
    return g_string_free(sql, FALSE);
}

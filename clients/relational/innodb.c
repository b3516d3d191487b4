#include "clients/relational/innodb.h"

/* InnoDB's own catalog spells any other character in a code of its own. */
static bool is_plain(const char *name)
{
    return !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

bool innodb_check_referrers(Session *session, const char *schema, const char *table, bool *known,
                            GError **error)
{
    static const char *const catalogs[] = {"innodb_sys_foreign", "innodb_foreign"};
    g_autoptr(json_t) keys = NULL;

    /* An error that matters comes again at the next statement. */
    for (size_t i = 0; !keys && i < G_N_ELEMENTS(catalogs) && is_plain(schema) && is_plain(table);
         i++)
        keys =
            sql_ask(session,
                    "SELECT COUNT(*) FROM information_schema.@3 WHERE CAST(ref_name AS BINARY) = "
                    "IF(@@lower_case_table_names, LOWER(CONCAT($1, '/', $2)), CONCAT($1, '/', $2))",
                    WORDS(schema, table, catalogs[i]), NULL);
    if (known)
        *known = keys != NULL;
    if (sql_cell_integer(keys, 0, 0, 0) == 0)
        return true;

    g_autoptr(json_t) shown = sql_ask(
        session,
        "SELECT COUNT(*) FROM information_schema.key_column_usage WHERE ordinal_position = 1 "
        "AND referenced_table_schema = $1 AND referenced_table_name = $2",
        WORDS(schema, table), error);
    return shown && (sql_cell_integer(shown, 0, 0, 0) >= sql_cell_integer(keys, 0, 0, 0) ||
                     fail(error, LADLE_ERROR_DENIED,
                          "a table that the account has no right to refers to it; grant SELECT on "
                          "that table, or use the mode upsert"));
}

bool innodb_delete_rows(Session *session, const char *schema, const char *table, int64_t *deleted,
                        GError **error)
{
    g_autofree char *name = sql_table_name(sql_session(session)->dialect, schema, table);
    bool known;

    if (!innodb_check_referrers(session, schema, table, &known, error))
        return false;
    /* The first time, a key that forbids it has its say. The second time, none cascades. */
    if (!known &&
        !(sql_do(session, "SAVEPOINT ladle_delete", NULL, error) &&
          sql_do(session, "DELETE FROM @1", WORDS(name), error) &&
          sql_do(session, "ROLLBACK TO ladle_delete", NULL, error) &&
          sql_do(session, "SET @ladle_checks = @@foreign_key_checks, foreign_key_checks = 0", NULL,
                 error)))
        return false;

    g_autoptr(json_t) count = sql_do(session, "DELETE FROM @1", WORDS(name), error)
                                  ? sql_ask(session, "SELECT ROW_COUNT()", NULL, error)
                                  : NULL;
    *deleted = sql_cell_integer(count, 0, 0, 0);
    return count &&
           (known || sql_do(session, "SET foreign_key_checks = @ladle_checks", NULL, error));
}

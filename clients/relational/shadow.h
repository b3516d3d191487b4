/* The parts of the method trigger that MySQL and ODBC share. A table's shadow lies beside it, with
 * the one row of NAME_round.
 *
 * TRUNCATE, bulk loads and deletes that cascade fire no trigger. So each entry says by how much it
 * changed the number of rows, and the round has the number before them. Where the table has
 * another, the summary says "truncated" in a run whose number is `unseen` less the difference. */
#pragma once

#include "clients/relational/dialect.h"
#include "core/database_changes.h"

/* What installed shadows depend on. */
typedef struct {
    const char *prefix;
    int letters;                      /* of the table's name */
    const char *round, *rows, *terms; /* the columns of NAME_round */
    int64_t unseen;
} ShadowLayout;

typedef struct {
    Session *session; /* an SqlSession */
    const ShadowLayout *layout;
    char *own;   /* of sql_shadow_name */
    char *owner; /* this and the rest as SQL */
    char *table, *shadow, *round;

    /* Set by the driver. In the first two, @1 stands for a value. */
    char *integer; /* as an integer of 18 digits or more */
    char *exactly; /* a string such that only the same spelling equals it; may be NULL */
    bool on_mysql; /* or MariaDB */
    bool no_row_values;
} SqlShadow;

/* Needs no quotes, and leaves room for a suffix. `identity` tells the table from all others. */
char *sql_shadow_name(const char *prefix, int letters, const char *table, const char *identity);

SqlShadow sql_shadow_of(Session *session, const ShadowLayout *layout, const char *schema,
                        const char *table);
void sql_shadow_clear(SqlShadow *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SqlShadow, sql_shadow_clear)

/* The columns that a list names, among `all`. */
Schema *sql_shadow_key(const Schema *all, const json_t *names, GError **error);

/* Lists the key by `form`, in which @1 is the name in the shadow, @2 that in the table, @3 the
 * source_type, and @4 and @5 those names as they are compared exactly. */
char *sql_shadow_list(const SqlShadow *self, const Schema *key, const char *form,
                      const char *separator);

/* Appends the round's row. Each definition may commit, so it comes last, and says that all is
 * there. */
void sql_shadow_append_round(GString *sql, const SqlShadow *self, const Schema *key);

/* The names of the key that the shadow was made for, as the "key" of an object. If the shadow is
 * not `whole`, fails with that `excuse`. */
json_t *sql_shadow_terms(const SqlShadow *self, bool whole, const char *excuse, GError **error);

/* Ends ChangeOps.find_shadow, with those terms and the key as it is now. */
bool sql_shadow_describe(const SqlShadow *self, const Selection *selection, const json_t *terms,
                         const Schema *key, Shadow *shadow, GError **error);

/* The UPDATE that starts the round `to`, and finds no row unless it is `from`. */
char *sql_shadow_turn(const SqlShadow *self, const char *from, const char *to);

/* After that, in the same transaction: deletes the entries, and counts them into the round. */
bool sql_shadow_prune(const SqlShadow *self, const EntryRun *runs, size_t count, GError **error);

/* What the two ways to MySQL and MariaDB share. */
#pragma once

#include "clients/relational/dialect.h"

/* Deletes all rows of a table, in the transaction of an SqlSession, and counts them. The catalog
 * hides the foreign keys of tables that the account has no right to, and nothing cascades by those.
 */
bool innodb_delete_rows(Session *session, const char *schema, const char *table, int64_t *deleted,
                        GError **error);

/* Refuses a table to which such a hidden key refers. Unless `known` is NULL, sets it to whether
 * the account could tell, which on MariaDB takes PROCESS. */
bool innodb_check_referrers(Session *session, const char *schema, const char *table, bool *known,
                            GError **error);

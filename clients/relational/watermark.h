/* The parts of ChangeOps that are the same in every dialect. */
#pragma once

#include "clients/relational/selection.h"
#include "core/database_changes.h"

/* For ChangeOps.inspect, on a selection that is described: finds the column, refuses a type that
 * cannot grow, and sets the mark's field and `columns`. `as_number` says of a column that is a
 * string to us whether it is a number to the server, and may be NULL. Gives its index in
 * SqlSelection.all, or -1. */
gssize sql_watermark_column(const Selection *selection, const char *column,
                            bool (*as_number)(const SqlSelection *state, size_t column),
                            Watermark *mark, GError **error);

/* The members of ChangeOps with these names, for an SqlSession. */
char *sql_watermark_narrow(Session *session, const Selection *selection, const Watermark *mark,
                           const char *floor, bool excluded);
char *sql_watermark_leavers(Session *session, const Selection *selection, const Schema *key,
                            const Watermark *mark, const char *floor);
char *sql_watermark_count(Session *session, const Selection *selection, const Watermark *mark,
                          const char *floor, const char *other_floor);
bool sql_watermark_is_plain(Session *session, const Selection *selection);

/* For ChangeOps.survey, on a selection that is described: sets the mark's `highest`. */
bool sql_watermark_highest(Session *session, const Selection *selection, Watermark *mark,
                           GError **error);

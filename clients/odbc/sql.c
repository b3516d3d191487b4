/* Each statement goes alone. On a connection that is not writable, only statements that cannot end
 * a transaction are sent, inside one that is never committed. */
#include "clients/odbc/sql.h"

#include "clients/odbc/fetch.h"
#include "clients/odbc/scan.h"
#include "clients/odbc/selection.h"
#include "clients/relational/script.h"

typedef struct {
    OdbcSession *session;
    const Script *script;
    ResultSink *sink;
    bool own_transactions; /* the script has its BEGIN, so each statement outside commits alone */
    bool inside;           /* one of those */
    bool committed;        /* some of the script is */
} Execution;

static bool pass_batch(Execution *execution, Batch *batch, int64_t *room, GError **error)
{
    size_t count = batch->schema->count;
    g_autofree Slice *values = g_new(Slice, count);

    if (batch->faults->len > 0) {
        const Fault *fault = &g_array_index(batch->faults, Fault, 0);

        return fail(error, LADLE_ERROR_DATA, "the column \"%s\" has a value that is not text: %s",
                    batch->schema->fields[fault->column].name, fault->value);
    }
    for (size_t row = 0; *room > 0 && row < batch->rows; row++, --*room) {
        for (size_t i = 0; i < count; i++)
            values[i] = batch->columns[i].valid[row] ? column_bytes(&batch->columns[i], row)
                                                     : (Slice){NULL, 0};
        if (!execution->sink->row(execution->sink, values, error))
            return false;
    }
    return true;
}

/* SQLite's expressions have the types that a look at their first row gives. NULL elsewhere. */
static Schema *probe_types(OdbcSession *session, const Statement *text)
{
    g_autofree OdbcColumn *columns = NULL;
    g_autofree char *from = g_strdup_printf("(%s\n)", text->text);

    return session->dialect->dynamic && text->kind == STATEMENT_QUERY && text->whole
               ? odbc_source_columns(session, from, NULL, NULL, &columns, NULL)
               : NULL;
}

/* psqlODBC would drop the era of a date and the zone of an instant. So a query that has such
 * columns gets another around it, which casts them, and `types` is set. */
static char *spell_moments(OdbcSession *session, const Statement *text, Schema **types,
                           GError **error)
{
    if (!session->dialect->drops_zones || text->kind != STATEMENT_QUERY || !text->whole)
        return g_strdup(text->text);

    g_autofree char *none = g_strdup_printf("SELECT * FROM (%s\n) q LIMIT 0", text->text);
    g_autoptr(OdbcStatement) probe = odbc_statement_new(session, error);
    g_autofree OdbcColumn *columns = NULL;
    g_autoptr(GString) values = g_string_new(NULL);
    g_autoptr(GString) places = g_string_new(NULL);
    bool any = false;

    if (!probe || !odbc_execute(probe, none, error) ||
        !(*types = odbc_result_columns(probe, &columns, error)))
        return NULL;
    for (size_t i = 0; i < (*types)->count; i++) {
        Field *field = &(*types)->fields[i];
        bool is_moment = type_is_temporal(field->type);

        any |= is_moment;
        field->type.kind = is_moment ? columns[i].rule.kind : field->type.kind;
        g_string_append_printf(places, "%sc%zu", i ? ", " : "", i);
        g_string_append_printf(values, "%sc%zu%s AS ", i ? ", " : "", i, is_moment ? "::text" : "");
        sql_append_name(values, &session->spelling, field->name);
    }
    return any ? g_strdup_printf("SELECT %s FROM (%s\n) q (%s)", values->str, text->text,
                                 places->str)
               : g_strdup(text->text);
}

static bool pass_rows(Execution *execution, OdbcStatement *statement, const Schema *probed,
                      bool to_the_end, GError **error)
{
    g_autofree OdbcColumn *columns = NULL;
    g_autoptr(Schema) natives = odbc_result_columns(statement, &columns, error);

    for (size_t i = 0; natives && probed && i < MIN(natives->count, probed->count); i++) {
        natives->fields[i].type = probed->fields[i].type;
        g_free(natives->fields[i].source_type);
        natives->fields[i].source_type = g_strdup(probed->fields[i].source_type);
    }
    if (!natives || !execution->sink->columns(execution->sink, natives, error))
        return false;

    g_autoptr(Schema) texts = schema_copy(natives);
    for (size_t i = 0; i < texts->count; i++)
        texts->fields[i].type = (Type){.kind = TYPE_STRING};

    g_autoptr(Batch) batch = batch_new(texts);
    g_autoptr(Fetcher) fetcher = fetcher_new(statement, natives, columns, NULL, texts, error);
    int64_t room = execution->script->row_limit ?: INT64_MAX;
    for (bool ended = false; fetcher && !ended && (room > 0 || to_the_end); batch_clear(batch))
        if (!cancel_check(execution->session->sql.session.cancel, error) ||
            !fetcher_fill(fetcher, batch, &(size_t){0}, &ended, error) ||
            !pass_batch(execution, batch, &room, error))
            return false;
    return fetcher != NULL;
}

static void pass_notices(Execution *execution, OdbcStatement *statement)
{
    ResultSink *sink = execution->sink;
    Diagnostic said;

    for (int record = 1; sink->notice && odbc_diagnostic(execution->session, SQL_HANDLE_STMT,
                                                         statement->handle, record, &said);
         record++) {
        if (*said.message)
            sink->notice(sink, said.message);
        g_free(said.message);
    }
}

static bool run_statement(Execution *execution, const Statement *text, GError **error)
{
    OdbcSession *session = execution->session;
    g_autoptr(Schema) probed = probe_types(session, text);
    g_autofree char *spelled = spell_moments(session, text, &probed, error);
    g_autoptr(OdbcStatement) statement = spelled ? odbc_statement_new(session, error) : NULL;
    bool only_reads = text->kind == STATEMENT_QUERY || text->kind == STATEMENT_INSPECT;
    const char *pattern = session->dialect->needs_semicolon;
    SQLLEN affected = 0;
    SQLRETURN more = SQL_SUCCESS;

    /* A driver may add to it, so the line end closes any comment. */
    g_autofree char *sql = g_strconcat(
        spelled ?: "",
        pattern && g_regex_match_simple(pattern, text->text, G_REGEX_CASELESS, 0) ? "\n;" : "\n",
        NULL);
    /* With another cursor, MariaDB's driver gives only one row of each result after the first. */
    if (statement && !only_reads && session->dialect->paging == PAGING_KEY)
        SQLSetStmtAttr(statement->handle, SQL_ATTR_CURSOR_TYPE, (SQLPOINTER)SQL_CURSOR_STATIC, 0);
    if (!statement || !odbc_execute(statement, sql, error))
        return false;
    /* A procedure may give several results, and an error after them. */
    while (more != SQL_NO_DATA) {
        SQLSMALLINT columns = 0;
        SQLLEN rows = 0;

        pass_notices(execution, statement);
        SQLNumResultCols(statement->handle, &columns);
        if (text->writes_rows && SQL_SUCCEEDED(SQLRowCount(statement->handle, &rows)))
            affected += MAX(rows, 0);
        if (columns > 0 && !pass_rows(execution, statement, probed, !only_reads, error))
            return false;
        more = only_reads ? SQL_NO_DATA : ODBC_CALL(statement, SQLMoreResults);
        if (!odbc_check(statement, more, error))
            return false;
    }
    return execution->sink->done(execution->sink, text->command, text->writes_rows ? affected : -1,
                                 error);
}

static bool run_read_only(Execution *execution, const Statement *statement, GError **error)
{
    OdbcSession *session = execution->session;
    bool inspects = session->dialect->enforces_reading;

    if (statement->kind == STATEMENT_BEGIN || statement->kind == STATEMENT_COMMIT ||
        statement->kind == STATEMENT_ROLLBACK)
        return true;
    if (statement->kind != STATEMENT_QUERY && !(inspects && statement->kind == STATEMENT_INSPECT))
        return script_refuse_write(&session->sql.session,
                                   inspects ? "queries, SHOW and EXPLAIN" : "queries", error);
    return odbc_check_words(session, statement->text, error) &&
           odbc_do(session, "guard", NULL, error) && run_statement(execution, statement, error);
}

static bool fail_committing(GError **error)
{
    if (!odbc_survives(*error))
        script_doubt_commit(error);
    return false;
}

/* Does by ODBC's calls what the statement says. */
static bool steer(Execution *execution, const Statement *statement, GError **error)
{
    OdbcSession *session = execution->session;
    bool done = statement->kind == STATEMENT_BEGIN    ? odbc_begin(session, NULL, NULL, error)
                : statement->kind == STATEMENT_COMMIT ? odbc_commit(session, error)
                                                      : odbc_rollback(session, error);

    return done && execution->sink->done(execution->sink, statement->command, -1, error);
}

static bool run_writable(Execution *execution, const Statement *statement, bool alone,
                         GError **error)
{
    OdbcSession *session = execution->session;
    StatementKind kind = statement->kind;
    bool steers = kind == STATEMENT_BEGIN || kind == STATEMENT_COMMIT || kind == STATEMENT_ROLLBACK;
    /* Some, such as VACUUM, run in no transaction. */
    bool defines = kind == STATEMENT_OTHER && !statement->writes_rows;

    if (!execution->own_transactions && !session->in_transaction && !(alone && defines) &&
        !odbc_begin(session, NULL, NULL, error))
        return false;

    bool inside = session->in_transaction || execution->inside;
    bool commits = kind == STATEMENT_COMMIT || (defines && session->ddl_commits) ||
                   (!inside && (kind == STATEMENT_OTHER || kind == STATEMENT_WRITING_QUERY));
    bool as_it_is = !steers || (execution->own_transactions && session->dialect->has_begin);
    if (!(as_it_is ? run_statement : steer)(execution, statement, error))
        return commits && fail_committing(error);
    if (steers)
        execution->inside = kind == STATEMENT_BEGIN;
    execution->committed |= commits;
    return true;
}

static bool run_statements(void *context, const GArray *statements, GError **error)
{
    Execution *execution = context;
    OdbcSession *session = execution->session;
    bool writable = session->sql.session.database->settings.writable;
    g_autofree char *limit = g_strdup_printf("%" G_GINT64_FORMAT, execution->script->row_limit);

    if ((execution->script->row_limit && !odbc_do(session, "row_limit", WORDS(limit), error)) ||
        !(writable ? script_check_transactions(statements, &execution->own_transactions, error)
                   : odbc_begin_reading(session, error)))
        return false;
    for (guint i = 0; i < statements->len; i++) {
        const Statement *statement = &g_array_index(statements, Statement, i);

        if (!(writable ? run_writable(execution, statement, statements->len == 1, error)
                       : run_read_only(execution, statement, error)))
            return script_fail_at(statements, i, execution->committed, error);
    }
    return !writable || odbc_commit(session, error) || fail_committing(error);
}

static bool sql_run(Session *session, const Script *script, ResultSink *sink, GError **error)
{
    Execution execution = {.session = odbc_session(session), script, sink};

    return script_run(script->text, execution.session->spelling.syntax, run_statements, &execution,
                      error);
}

const SqlOps odbc_sql_ops = {sql_run};

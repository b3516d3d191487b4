/* Some drivers keep a whole result in memory. Theirs comes in pages, whose number of rows follows
 * the size of the rows so far. */
#include "clients/odbc/reader.h"

#include "clients/odbc/connect.h"
#include "clients/odbc/fetch.h"
#include "clients/relational/split.h"
#include "core/value_text.h"

#define CURSOR "ladle_rows"
#define PAGE_BYTES (4 * 1024 * 1024)
/* What a driver spends on a value beside its bytes. */
#define VALUE_BYTES 32
/* Where a row can be of any size. */
#define FIRST_PAGE_ROWS 4
#define MOST_PAGE_ROWS 1024
/* Of a result that cannot come in pages. */
#define MOST_WHOLE_MIB 128

typedef struct {
    BatchReader reader;
    OdbcSession *session;
    SessionPool *pool;
    const Selection *selection;
    OdbcStatement *statement;
    Fetcher *fetcher;
    Paging paging;
    size_t *key;   /* see place_key */
    json_t *range; /* what is left of it */
    int64_t rows;  /* in all */
    char *looper;  /* the session's name, if it has run a loop */
    bool in_page, last_page, declared, failed;
    size_t page_size, page_rows, page_bytes;
} Reader;

static bool select_range(Reader *reader, const char *before, const json_t *range, GError **error)
{
    g_autofree char *select =
        odbc_selection_select(reader->selection, reader->session->dialect, range);
    g_autofree char *sql = g_strconcat(before, select, NULL);

    return odbc_execute(reader->statement, sql, error);
}

static bool fetch_from_cursor(Reader *reader, GError **error)
{
    char fetch[64];

    if (!reader->declared &&
        !select_range(reader, "DECLARE " CURSOR " NO SCROLL CURSOR FOR ", reader->range, error))
        return false;
    reader->declared = true;
    g_snprintf(fetch, sizeof fetch, "FETCH %zu FROM " CURSOR, reader->page_size);
    return odbc_execute(reader->statement, fetch, error);
}

/* The places of the key's columns among those read, if they are integers that tell rows apart. */
static size_t *place_key(const Selection *selection)
{
    const SqlSelection *state = selection->driver_state;
    const Schema *read = selection->columns_read;
    g_autoptr(GArray) key = sql_primary_key(read);

    for (guint i = 0; i < key->len; i++) {
        TypeKind kind = read->fields[g_array_index(key, size_t, i)].type.kind;

        if (kind < TYPE_INT8 || kind > TYPE_INT64)
            return NULL;
    }
    return key->len == state->key->len ? g_memdup2(key->data, key->len * sizeof(size_t)) : NULL;
}

/* Starts what is left of the range just after the batch's last row. */
static void pass_last_row(Reader *reader, const Batch *batch)
{
    guint count = ((const SqlSelection *)reader->selection->driver_state)->key->len;
    json_t *from = json_array();

    for (guint i = 0; i < count; i++) {
        int128 value = batch->columns[reader->key[i]].integers[batch->rows - 1];
        char text[TEXT_PUT_BYTES];

        *text_put_decimal(text, value + (i + 1 == count), 0) = '\0';
        json_array_append_new(from, json_string(text));
    }
    json_object_set_new(reader->range, "from", from);
}

static bool select_next_rows(Reader *reader, GError **error)
{
    const SqlSelection *state = reader->selection->driver_state;
    g_autofree char *select =
        odbc_selection_select(reader->selection, reader->session->dialect, reader->range);
    g_autoptr(GString) sql = g_string_append(g_string_new(select), " ORDER BY ");

    sql_append_columns(sql, state->dialect, state->all, (size_t *)state->key->data, state->key->len,
                       "");
    sql_limit_rows(sql, state->dialect, (int64_t)reader->page_size);
    return odbc_execute(reader->statement, sql->str, error);
}

/* With any other key, the server first finds where the page ends. */
static bool select_stretch(Reader *reader, GError **error)
{
    g_autoptr(json_t) page = json_copy(reader->range);
    g_autoptr(json_t) bound = NULL;

    SQLFreeStmt(reader->statement->handle, SQL_CLOSE);
    if (!sql_next_bound(&reader->session->sql.session, reader->selection->driver_state,
                        json_object_get(page, "from"), (int64_t)reader->page_size, &bound, error))
        return false;
    reader->last_page = !bound;
    if (bound) {
        json_object_set(page, "to", bound);
        json_object_set(reader->range, "from", bound);
    }
    return select_range(reader, "", page, error);
}

/* Where the server has no loops, the driver would keep all of it. */
static bool select_if_small(Reader *reader, GError **error)
{
    g_autofree char *sql =
        odbc_selection_measure(reader->selection, reader->session->dialect, reader->range);
    g_autoptr(json_t) bytes = odbc_query(&reader->session->sql.session, sql, error);
    int64_t mib = sql_cell_integer(bytes, 0, 0, 0) >> 20;

    reader->paging = PAGING_NONE;
    if (mib > MOST_WHOLE_MIB)
        return fail(error, LADLE_ERROR_TOO_LARGE,
                    "it has no primary key to read it by, so on this server the ODBC driver would "
                    "keep all its %" G_GINT64_FORMAT " MiB in memory, and the limit is %d. Connect "
                    "by a mysql: URL, which has no such limit",
                    mib, MOST_WHOLE_MIB);
    return bytes && select_range(reader, "", reader->range, error);
}

static bool start_loop(Reader *reader, GError **error)
{
    g_autoptr(json_t) able = odbc_ask(reader->session, "has_loops", NULL, error);
    g_autofree char *sql =
        odbc_selection_loop(reader->selection, reader->session->dialect, reader->range);

    if ((reader->looper = g_strdup(sql_cell(able, 0, 0))))
        return odbc_execute(reader->statement, sql, error);
    return able && select_if_small(reader, error);
}

/* A loop's last result has no columns. */
static bool has_result(const Reader *reader)
{
    SQLSMALLINT columns = 0;

    SQLNumResultCols(reader->statement->handle, &columns);
    return columns > 0;
}

static bool take_next_result(Reader *reader, bool *ended, GError **error)
{
    SQLRETURN result = ODBC_CALL(reader->statement, SQLMoreResults);

    if (!odbc_check(reader->statement, result, error))
        return false;
    *ended = !has_result(reader);
    return result != SQL_NO_DATA ||
           fail(error, LADLE_ERROR_UNAVAILABLE, "the connection was lost before the last row");
}

/* The driver would read all that is left of it, and cancels only a call that is running. */
static void stop_loop(const Reader *reader)
{
    const OdbcSession *session = reader->session;
    Session *other =
        odbc_connect(session->sql.session.database, session->database_name, NULL, NULL);

    if (!other)
        return;
    odbc_do(odbc_session(other), "interrupt", WORDS(reader->looper), NULL);
    odbc_disconnect(other);
}

static bool start_page(Reader *reader, GError **error)
{
    const OdbcSelection *state = reader->selection->driver_state;

    reader->in_page = true;
    reader->page_rows = reader->page_bytes = 0;
    reader->last_page = reader->paging == PAGING_NONE || reader->paging == PAGING_LOOP;
    if (!(reader->paging == PAGING_CURSOR ? fetch_from_cursor(reader, error)
          : reader->paging == PAGING_LOOP ? start_loop(reader, error)
          : reader->key                   ? select_next_rows(reader, error)
          : reader->paging == PAGING_KEY  ? select_stretch(reader, error)
                                          : select_range(reader, "", reader->range, error)))
        return false;
    if (reader->paging == PAGING_LOOP && !has_result(reader)) {
        reader->in_page = false;
        return true;
    }
    fetcher_free(reader->fetcher);
    reader->fetcher = fetcher_new(reader->statement, state->sql.all, state->columns,
                                  state->sql.picked, reader->reader.schema, error);
    return reader->fetcher != NULL;
}

static void end_page(Reader *reader)
{
    size_t row_bytes = reader->page_bytes / MAX(reader->page_rows, 1) +
                       VALUE_BYTES * MAX(reader->reader.schema->count, 1);
    size_t most = fetcher_is_bounded(reader->fetcher) ? SIZE_MAX : MOST_PAGE_ROWS;

    reader->in_page = false;
    reader->last_page |=
        (reader->paging == PAGING_CURSOR || reader->key) && reader->page_rows < reader->page_size;
    reader->page_size = CLAMP(PAGE_BYTES / row_bytes, 1, MIN(8 * reader->page_size, most));
}

static bool fill(Reader *reader, Batch *batch, GError **error)
{
    size_t bytes = 0;

    while (batch_has_room(batch, bytes) && (reader->in_page || !reader->last_page)) {
        size_t rows_before = batch->rows;
        size_t bytes_before = bytes;
        bool ended;

        if (!reader->in_page && !start_page(reader, error))
            return false;
        if (!reader->in_page)
            break;
        if (!fetcher_fill(reader->fetcher, batch, &bytes, &ended, error) ||
            (ended && reader->paging == PAGING_LOOP && !take_next_result(reader, &ended, error)))
            return false;
        reader->page_rows += batch->rows - rows_before;
        reader->page_bytes += bytes - bytes_before;
        if (reader->key && batch->rows > rows_before)
            pass_last_row(reader, batch);
        if (ended)
            end_page(reader);
    }
    return true;
}

static bool read_batch(BatchReader *base, Batch *batch, GError **error)
{
    Reader *reader = (Reader *)base;
    size_t row_limit = batch->row_limit;
    int64_t limit = reader->selection->limit;
    g_autoptr(GError) cause = NULL;

    if (limit)
        batch->row_limit = MIN(row_limit, (size_t)(limit - reader->rows));

    bool filled =
        cancel_check(reader->session->sql.session.cancel, &cause) && fill(reader, batch, &cause);
    batch->row_limit = row_limit;
    reader->rows += (int64_t)batch->rows;
    reader->failed |= !filled;
    if (!filled)
        g_propagate_error(error, g_steal_pointer(&cause));
    return filled;
}

static void free_reader(BatchReader *base)
{
    Reader *reader = (Reader *)base;

    if (reader->looper && reader->in_page)
        stop_loop(reader);
    g_free(reader->looper);
    fetcher_free(reader->fetcher);
    odbc_statement_free(reader->statement);
    /* After an error, the transaction may have ended. */
    pool_give_back(reader->pool, &reader->session->sql.session,
                   !reader->failed &&
                       (!reader->declared || odbc_run(reader->session, "CLOSE " CURSOR, NULL)));
    json_decref(reader->range);
    g_free(reader->key);
    g_free(reader);
}

BatchReader *odbc_reader_new(OdbcSession *session, SessionPool *pool, const Selection *selection,
                             const json_t *range, GError **error)
{
    const SqlSelection *state = selection->driver_state;
    Reader *reader = g_new(Reader, 1);

    *reader = (Reader){
        .reader = {selection->columns_read, read_batch, free_reader},
        .session = session,
        .pool = pool,
        .selection = selection,
        .statement = odbc_statement_new(session, error),
        .paging = session->dialect->paging,
        .range = json_deep_copy(range),
        .page_size = FIRST_PAGE_ROWS,
    };
    if (reader->paging == PAGING_KEY && (state->key->len == 0 || selection->limit))
        reader->paging = selection->limit ? PAGING_NONE : PAGING_LOOP;
    if (reader->paging == PAGING_KEY)
        reader->key = place_key(selection);
    if (reader->statement)
        return &reader->reader;
    reader->failed = true;
    free_reader(&reader->reader);
    return NULL;
}

/* libpq shows an error only when a COPY ends. Where the search for a refused row needs the rows,
 * each parcel is therefore a COPY of its own. Elsewhere one takes many, since the server idles for
 * two round trips between them. */
#include "clients/postgres/load_state.h"
#include "core/value_text.h"

/* Flushed one by one, so that libpq's buffer stays small. */
#define MESSAGE_BYTES (64 * 1024)
#define ORIGIN_FIELDS 3
/* These end a long COPY. They bound what is sent in vain after an error, and the memory. */
#define LONG_COPY_BYTES (64 << 20)
#define LONG_COPY_STRETCHES 50000

typedef struct {
    PgLoad *load;
    const Parcel *parcel;
    const PgLayout *layout;
    char *statement;
    const char *wanted_message; /* of the refusal whose row is being looked for; or NULL */
} Copy;

static bool put(PgSession *pg, Slice data, GError **error)
{
    for (size_t done = 0; done < data.size; done += MESSAGE_BYTES) {
        int size = (int)MIN(data.size - done, MESSAGE_BYTES);

        if (PQputCopyData(pg->link, data.data + done, size) != 1)
            return pg_fail(pg, NULL, error);
        if (!pg_flush(pg, error))
            return false;
    }
    return true;
}

/* Appends the start of a staged row, and gives the rest of it. */
static Slice append_origin(GString *buffer, const Copy *copy, size_t index)
{
    RowOrigin origin = g_array_index(copy->parcel->rows, ParcelRow, index).origin;
    int64_t fields[ORIGIN_FIELDS] = {copy->layout->id, origin.part, origin.position};
    Slice row = parcel_bytes(copy->parcel, index, 1);
    char *out = bytes_reserve(buffer, ORIGIN_FIELDS * TEXT_PUT_BYTES);

    if (!copy->layout->text) {
        out = store_be16(out, (uint16_t)(copy->layout->count + ORIGIN_FIELDS));
        row = (Slice){row.data + 2, row.size - 2};
    }
    for (size_t i = 0; i < ORIGIN_FIELDS; i++) {
        if (copy->layout->text) {
            out = text_put_integer(out, fields[i]);
            *out++ = '\t';
        } else {
            out = store_be64(store_be32(out, 8), (uint64_t)fields[i]);
        }
    }
    bytes_commit(buffer, out);
    return row;
}

static bool put_staged(const Copy *copy, size_t first, size_t count, GError **error)
{
    g_autoptr(GString) buffer = g_string_new(NULL);

    for (size_t i = first; i < first + count; i++) {
        Slice row = append_origin(buffer, copy, i);

        if (buffer->len + row.size < MESSAGE_BYTES) {
            bytes_append(buffer, row.data, row.size);
            continue;
        }
        if (!put(copy->load->pg, (Slice){buffer->str, buffer->len}, error) ||
            !put(copy->load->pg, row, error))
            return false;
        buffer->len = 0;
    }
    return put(copy->load->pg, (Slice){buffer->str, buffer->len}, error);
}

static bool start_copy(const Copy *copy, GError **error)
{
    PgLoad *load = copy->load;
    Attempt attempt = pg_attempt_start(load, copy->statement, error)
                          ? pg_attempt_end(load, NULL, error)
                          : ATTEMPT_FAILED;

    if (attempt == ATTEMPT_REFUSED)
        return pg_fail(load->pg, load->refusal, error);
    return attempt == ATTEMPT_TAKEN &&
           put(load->pg, (Slice){PG_COPY_HEADER, copy->layout->text ? 0 : PG_COPY_HEADER_BYTES},
               error);
}

static bool put_rows(const Copy *copy, size_t first, size_t count, GError **error)
{
    return copy->load->staged
               ? put_staged(copy, first, count, error)
               : put(copy->load->pg, parcel_bytes(copy->parcel, first, count), error);
}

/* The server finds a row too big for a page as it writes many out, and names the last one read. */
static bool names_its_line(const PgLoad *load)
{
    return pg_refusal_context(load) &&
           g_strcmp0(PQresultErrorField(load->refusal, PG_DIAG_SOURCE_FUNCTION),
                     "RelationGetBufferForTuple") != 0;
}

static Attempt end_copy(PgLoad *load, const PgLayout *layout, size_t *culprit, GError **error)
{
    g_autoptr(PGresult) result = NULL;

    if (!put(load->pg, (Slice){"\377\377", layout->text ? 0 : 2}, error) ||
        (PQputCopyEnd(load->pg->link, NULL) != 1 && !pg_fail(load->pg, NULL, error)))
        return ATTEMPT_FAILED;

    Attempt attempt = pg_attempt_end(load, &result, error);
    if (attempt == ATTEMPT_TAKEN && !load->staged)
        load->counts.inserted += g_ascii_strtoll(PQcmdTuples(result), NULL, 10);
    if (attempt == ATTEMPT_REFUSED && names_its_line(load))
        *culprit = g_ascii_strtoull(pg_refusal_context(load), NULL, 10) - 1;
    return attempt;
}

static Attempt attempt_copy(void *context, size_t first, size_t count, size_t *culprit,
                            GError **error)
{
    const Copy *copy = context;

    return start_copy(copy, error) && put_rows(copy, first, count, error)
               ? end_copy(copy->load, copy->layout, culprit, error)
               : ATTEMPT_FAILED;
}

bool pg_load_flush(PgLoad *load, GError **error)
{
    const PgLayout *layout = g_steal_pointer(&load->copying);
    size_t culprit = SIZE_MAX;
    RowOrigin origin;

    if (!layout)
        return true;

    Attempt attempt = end_copy(load, layout, &culprit, error);
    if (attempt != ATTEMPT_REFUSED)
        return attempt == ATTEMPT_TAKEN;
    if (!trail_find(load->copied, culprit, &origin)) {
        pg_fail(load->pg, load->refusal, error);
        return fail_within(error, "the database refuses a record, which max_errors would find: ");
    }
    pg_load_refuse(load, origin, error);
    return false;
}

static bool add_to_long_copy(const Copy *copy, GError **error)
{
    PgLoad *load = copy->load;
    Trail *copied = load->copied;

    if (load->copying != copy->layout) {
        if (!pg_load_flush(load, error) || !start_copy(copy, error))
            return false;
        load->copying = copy->layout;
        trail_clear(copied);
    }
    trail_add(copied, copy->parcel);
    return put_rows(copy, 0, copy->parcel->rows->len, error) &&
           ((copied->bytes < LONG_COPY_BYTES && copied->stretches->len < LONG_COPY_STRETCHES) ||
            pg_load_flush(load, error));
}

static bool refuse_row(void *context, size_t row, GError **error)
{
    const Copy *copy = context;
    const char *message = PQresultErrorField(copy->load->refusal, PG_DIAG_MESSAGE_PRIMARY);

    if (copy->wanted_message && g_strcmp0(message, copy->wanted_message) != 0)
        return fail(error, LADLE_ERROR_FAILED, "another error");
    return pg_load_refuse(copy->load, g_array_index(copy->parcel->rows, ParcelRow, row).origin,
                          error);
}

/* Foreign keys and AFTER triggers name no line. Savepoints all along would slow every other session
 * once there are 64, so the search takes a new transaction, which is never committed. */
static bool fail_with_search(Copy *copy, GError **error)
{
    PgLoad *load = copy->load;
    g_autoptr(PGresult) refusal = g_steal_pointer(&load->refusal);
    g_autofree char *restart = g_strconcat("ROLLBACK; BEGIN; ", load->preamble->str, NULL);
    g_autoptr(GError) found = NULL;

    load->guarded = true;
    copy->wanted_message = PQresultErrorField(refusal, PG_DIAG_MESSAGE_PRIMARY);
    if (pg_script(load->pg, restart, NULL))
        sieve_rows(&(Sieve){attempt_copy, refuse_row, copy}, copy->parcel->rows->len, &found);
    if (!error_is(found, LADLE_ERROR_DATA))
        return pg_fail(load->pg, refusal, error);
    g_propagate_error(error, g_steal_pointer(&found));
    return false;
}

static bool is_whole_row(const PgLoad *load, const PgLayout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->columns[i] != i)
            return false;
    return !load->staged && layout->count == load->table->table.columns->count;
}

/* The server's time to look a list of columns up grows with its square. */
static void append_target(GString *sql, const PgLoad *load, const PgLayout *layout)
{
    g_string_append(sql, load->staged ? load->stage : load->table->name);
    if (is_whole_row(load, layout))
        return;
    g_string_append(sql, load->staged ? " (" STAGE_LAYOUT ", " STAGE_PART ", " STAGE_POSITION ", "
                                      : " (");
    pg_append_columns(sql, load->table, layout->columns, layout->count, "");
    g_string_append_c(sql, ')');
}

bool pg_load_send(Load *base, const Parcel *parcel, GError **error)
{
    PgLoad *load = (PgLoad *)base;
    g_autoptr(GString) sql = g_string_new("COPY ");
    Copy copy = {load, parcel, pg_load_layout(load, parcel->layout), NULL, NULL};
    size_t culprit = SIZE_MAX;

    append_target(sql, load, copy.layout);
    g_string_append_printf(sql, " FROM STDIN (FORMAT %s)", copy.layout->text ? "text" : "binary");
    copy.statement = sql->str;

    if (load->guarded)
        return sieve_rows(&(Sieve){attempt_copy, refuse_row, &copy}, parcel->rows->len, error);
    if (load->staged || !json_get_boolean(load->table->facts, "has_triggers", true))
        return add_to_long_copy(&copy, error);

    Attempt attempt = attempt_copy(&copy, 0, parcel->rows->len, &culprit, error);
    if (attempt != ATTEMPT_REFUSED)
        return attempt == ATTEMPT_TAKEN;
    if (culprit >= parcel->rows->len)
        return fail_with_search(&copy, error);
    refuse_row(&copy, culprit, error);
    return false;
}

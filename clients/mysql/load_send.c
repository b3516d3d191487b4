/* A parcel goes by LOAD DATA LOCAL from memory or, where that is off, by INSERT. */
#include "clients/mysql/load_state.h"

#define STAGE_OWN_COLUMNS STAGE_LAYOUT ", " STAGE_PART ", " STAGE_POSITION ", "
/* The server parses a longer INSERT no faster, and needs many times its size for it. */
#define INSERT_BYTES (512 * 1024)

typedef struct {
    MyLoad *load;
    const Parcel *parcel;
    const MyLayout *layout;
    size_t first; /* of the rows that are being sieved */
    GString *sql;
    size_t head; /* of `sql`, before the rows of an INSERT */
} Sending;

/* Whether the column takes its field in lines that are read as bytes. */
static bool takes_bytes(const MyLoad *load, size_t column, MyKind kind)
{
    const char *charset = sql_cell(load->table->facts, column, MY_COLUMN_CHARSET);

    return kind < MY_CHAR || kind == MY_BINARY || kind == MY_GEOMETRY ||
           (kind <= MY_TEXT && !g_strcmp0(charset, "utf8mb4"));
}

/* With a binary column, the lines are not text. Bits go by way of a variable. */
static void write_load_data(GString *sql, const MyLoad *load, const MyLayout *layout)
{
    const Field *fields = load->table->table.columns->fields;
    g_autoptr(GString) assignments = g_string_new(NULL);
    bool binary = false;

    for (size_t i = 0; i < layout->count; i++)
        binary |= fields[layout->columns[i]].type.kind == TYPE_BINARY;
    g_string_printf(sql, "LOAD DATA LOCAL INFILE 'rows' INTO TABLE %s CHARACTER SET %s (%s",
                    load->stage ?: load->name, binary ? "binary" : "utf8mb4",
                    load->stage ? STAGE_OWN_COLUMNS : "");
    for (size_t i = 0; i < layout->count; i++) {
        const Field *field = &fields[layout->columns[i]];
        g_autofree char *name = my_name(NULL, field->name);
        MyKind kind = my_type_parse(field->source_type).kind;

        g_string_append(sql, i ? ", " : "");
        if (kind != MY_BIT && (!binary || takes_bytes(load, layout->columns[i], kind))) {
            g_string_append(sql, name);
            continue;
        }
        g_string_append_printf(sql, "@v%zu", i);
        g_string_append_printf(assignments, "%s %s = CAST(@v%zu AS %s)",
                               assignments->len ? "," : " SET", name, i,
                               kind == MY_BIT ? "UNSIGNED" : "CHAR CHARACTER SET utf8mb4");
    }
    g_string_append_printf(sql, ")%s", assignments->str);
}

static void write_insert(GString *sql, const MyLoad *load, const MyLayout *layout)
{
    g_string_printf(sql, "INSERT INTO %s (%s", load->stage ?: load->name,
                    load->stage ? STAGE_OWN_COLUMNS : "");
    sql_append_columns(sql, &load->my->dialect, load->table->table.columns, layout->columns,
                       layout->count, "");
    g_string_append(sql, ") VALUES ");
}

static Attempt attempt_rows(void *context, size_t first, size_t count, size_t *culprit,
                            GError **error)
{
    Sending *sending = context;
    MyLoad *load = sending->load;
    const MyExport *export = load->my->export;
    Slice rows = parcel_bytes(sending->parcel, sending->first + first, count);
    GString *sql = g_string_truncate(sending->sql, sending->head);
    int64_t written = 0;

    if (!sending->layout->as_lines && sql->len + rows.size > export->max_statement) {
        g_free(load->refusal);
        load->refusal =
            g_strdup("the row is larger than the server's max_allowed_packet; raise that");
        return ATTEMPT_REFUSED;
    }
    if (sending->layout->as_lines)
        load->my->infile = &rows;
    else
        bytes_append(sql, rows.data, rows.size - strlen(","));

    Attempt attempt = my_load_attempt(load, (Slice){sql->str, sql->len}, &written, culprit, error);
    load->my->infile = NULL;
    if (attempt != ATTEMPT_TAKEN)
        return attempt;
    load->counts.inserted += load->stage ? 0 : written;
    return written == (int64_t)count ||
                   fail(error, LADLE_ERROR_FAILED,
                        "the server took %" G_GINT64_FORMAT " of %zu rows, and did not say why",
                        written, count)
               ? ATTEMPT_TAKEN
               : ATTEMPT_FAILED;
}

static bool refuse_row(void *context, size_t row, GError **error)
{
    Sending *sending = context;

    return my_load_refuse(
        sending->load, g_array_index(sending->parcel->rows, ParcelRow, sending->first + row).origin,
        error);
}

bool my_load_send(Load *base, const Parcel *parcel, GError **error)
{
    MyLoad *load = (MyLoad *)base;
    const MyExport *export = load->my->export;
    const MyLayout *layout = my_load_layout(load, parcel->layout);
    size_t most = layout->as_lines ? SIZE_MAX : MIN(INSERT_BYTES, export->max_statement / 2);
    g_autoptr(GString) sql = g_string_new(NULL);

    (layout->as_lines ? write_load_data : write_insert)(sql, load, layout);

    Sending sending = {load, parcel, layout, 0, sql, sql->len};
    for (size_t count; sending.first < parcel->rows->len; sending.first += count) {
        count = 1;
        while (sending.first + count < parcel->rows->len &&
               parcel_bytes(parcel, sending.first, count + 1).size <= most)
            count++;
        if (!sieve_rows(&(Sieve){attempt_rows, refuse_row, &sending}, count, error))
            return false;
    }
    return true;
}

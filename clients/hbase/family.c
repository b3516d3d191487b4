#include "clients/hbase/family.h"

/* The gateway's delete by body wants a condition: that this cell is absent. No column has a NUL in
 * its name. */
#define ABSENT_QUALIFIER ":\0"

static void free_key(void *key)
{
    g_string_free(key, TRUE);
}

/* Unlike GBytes, a GString to look for can be on the stack. */
GHashTable *hbase_index_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal, free_key,
                                 free_value);
}

void hbase_index_add(GHashTable *index, ProtobufCBinaryData key, void *value)
{
    g_hash_table_insert(index, g_string_new_len(hbase_slice(key).data, (gssize)key.len), value);
}

void *hbase_index_find(GHashTable *index, ProtobufCBinaryData key)
{
    return g_hash_table_lookup(index, &(GString){(char *)key.data, key.len, 0});
}

Slice hbase_key_prefix(Slice key)
{
    const char *end;

    g_utf8_validate_len(key.data, MIN(key.size, HBASE_MAX_PREFIX_BYTES), &end);
    return (Slice){key.data, (size_t)(end - key.data)};
}

bool hbase_check_names(const char *table, const char *family, GError **error)
{
    if (!g_regex_match_simple("^(\\w+:)?\\w[-\\w.]*$", table, G_REGEX_DOLLAR_ENDONLY, 0))
        return fail(error, LADLE_ERROR_INVALID,
                    "\"%s\" is no name for an HBase table, which has letters, digits, \"_\", \"-\" "
                    "and \".\", perhaps after \"NAMESPACE:\"",
                    table);
    return g_regex_match_simple("^(?!\\.)[^:/\\\\,[:cntrl:]]+$", family, G_REGEX_DOLLAR_ENDONLY,
                                0) ||
           fail(error, LADLE_ERROR_INVALID,
                "\"%s\" is no name for a column family, which has none of : / \\ , and does not "
                "start with a dot",
                family);
}

HbaseFamily *hbase_family_open(Database *database, const char *table, const char *name,
                               const Cancel *cancel, GError **error)
{
    Session *session = session_open(database, NULL, 1, cancel, error);

    if (!session)
        return NULL;

    /* With its namespace, a table named "version" is not taken for one of the gateway's pages. */
    char *qualified = strchr(table, ':') ? g_strdup(table)
                                         : g_strconcat(hbase_namespace(session), ":", table, NULL);
    g_autofree char *escaped = g_uri_escape_string(qualified, ":", FALSE);
    HbaseFamily family = {session, qualified, g_strdup(name), g_strconcat("/", escaped, NULL)};
    return g_memdup2(&family, sizeof family);
}

void hbase_family_close(HbaseFamily *family)
{
    if (!family)
        return;
    session_close(family->session);
    g_free(family->table);
    g_free(family->name);
    g_free(family->path);
    g_free(family);
}

static json_t *get_page(const HbaseFamily *family, const char *page, const Cancel *cancel,
                        GError **error)
{
    g_autofree char *path = g_strconcat(family->path, page, NULL);
    g_autoptr(GError) cause = NULL;
    json_t *reply = hbase_get_json(family->session, path, cancel, &cause);

    if (!reply && error_forgive(&cause, LADLE_ERROR_NOT_FOUND, error))
        return fail_null(error, LADLE_ERROR_NOT_FOUND, "HBase has no table %s", family->table);
    return reply;
}

bool hbase_family_find(const HbaseFamily *family, const Cancel *cancel, GError **error)
{
    g_autoptr(json_t) schema = get_page(family, "/schema", cancel, error);
    g_autoptr(GString) known = g_string_new(NULL);
    size_t index;
    json_t *entry;

    json_array_foreach (json_object_get(schema, "ColumnSchema"), index, entry) {
        const char *name = json_get_string(entry, "name", "");

        if (g_str_equal(name, family->name))
            return true;
        g_string_append_printf(known, "%s\"%s\"", index ? ", " : "", name);
    }
    return schema && fail(error, LADLE_ERROR_NOT_FOUND,
                          "the HBase table %s has no column family \"%s\", only %s", family->table,
                          family->name, known->str);
}

static bool send_to(const HbaseFamily *family, const char *page, HbaseCall call, GError **error)
{
    g_autofree char *path = g_strconcat(family->path, page, NULL);
    g_auto(HbaseReply) reply = {0};

    call.path = path;
    return hbase_call(family->session, &call, &reply, error);
}

bool hbase_family_create(const HbaseFamily *family, const Cancel *cancel, GError **error)
{
    g_autoptr(json_t) schema =
        json_pack("{s:s, s:[{s:s}]}", "name", family->table, "ColumnSchema", "name", family->name);
    g_autofree char *body = json_dumps(schema, JSON_COMPACT);

    /* PUT would drop the table's other families. */
    return send_to(family, "/schema",
                   (HbaseCall){"POST", NULL, HBASE_JSON, slice_of(body), .cancel = cancel},
                   error) ||
           fail_within(error, "cannot create the HBase table %s: ", family->table);
}

GPtrArray *hbase_family_regions(const HbaseFamily *family, const Cancel *cancel, GError **error)
{
    g_autoptr(json_t) reply = get_page(family, "/regions", cancel, error);
    size_t index;
    json_t *region;

    if (!reply)
        return NULL;

    GPtrArray *starts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(starts, g_strdup(""));
    json_array_foreach (json_object_get(reply, "Region"), index, region) {
        gsize size;
        g_autofree char *key =
            (char *)g_base64_decode(json_get_string(region, "startKey", ""), &size);
        /* HBase may cut a key in the middle of a character. */
        g_autofree char *start = g_strndup(key, hbase_key_prefix((Slice){key, size}).size);

        if (strcmp(start, starts->pdata[starts->len - 1]) > 0)
            g_ptr_array_add(starts, g_steal_pointer(&start));
    }
    return starts;
}

void hbase_rows_append(GString *rows, const Hbase__Row *row)
{
    Hbase__Rows one = HBASE__ROWS__INIT;

    one.n_rows = 1;
    one.rows = (Hbase__Row **)&row;

    char *out = bytes_reserve(rows, hbase__rows__get_packed_size(&one));
    bytes_commit(rows, out + hbase__rows__pack(&one, (uint8_t *)out));
}

static bool send_rows(const HbaseFamily *family, const char *page, const GString *rows,
                      const Cancel *cancel, GError **error)
{
    HbaseCall call = {"PUT", NULL, HBASE_PROTOBUF, {rows->str, rows->len}, .cancel = cancel};

    return send_to(family, page, call, error) ||
           fail_within(error, "cannot write to %s: ", family->table);
}

/* HBase does not say which cell it means. */
static bool fail_with_largest_cell(const HbaseFamily *family, const GString *body, GError **error)
{
    Hbase__Rows *sent = hbase__rows__unpack(NULL, body->len, (uint8_t *)body->str);
    const Hbase__Row *row = sent->rows[0];
    const Hbase__Cell *cell = row->cells[0];

    for (size_t i = 0; i < sent->n_rows; i++)
        for (size_t j = 0; j < sent->rows[i]->n_cells; j++)
            if (sent->rows[i]->cells[j]->value.len > cell->value.len) {
                row = sent->rows[i];
                cell = row->cells[j];
            }
    fail(error, LADLE_ERROR_DATA,
         "cannot write to %s: the cell \"%.*s\" of the row \"%.*s\" has %zu bytes, which HBase "
         "refuses. Raise its hbase.client.keyvalue.maxsize and hbase.server.keyvalue.maxsize, or "
         "leave the column out",
         family->table, (int)cell->column.len, cell->column.data, (int)row->key.len, row->key.data,
         cell->value.len);
    hbase__rows__free_unpacked(sent, NULL);
    return false;
}

bool hbase_put(const HbaseFamily *family, const GString *rows, const Cancel *cancel, GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (send_rows(family, "/rows", rows, cancel, &cause))
        return true;
    if (strstr(cause->message, "KeyValue size too large"))
        return fail_with_largest_cell(family, rows, error);
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}

bool hbase_delete(const HbaseFamily *family, Slice key, const Hbase__Cell *cell,
                  const Cancel *cancel, GError **error)
{
    g_autoptr(GString) absent = g_string_new(family->name);
    g_autoptr(GString) body = g_string_new(NULL);
    Hbase__Cell all = HBASE__CELL__INIT, condition = HBASE__CELL__INIT;
    Hbase__Cell *cells[] = {cell ? (Hbase__Cell *)cell : &all, &condition};
    Hbase__Row row = HBASE__ROW__INIT;

    g_string_append_len(absent, ABSENT_QUALIFIER, sizeof ABSENT_QUALIFIER - 1);
    all.column = hbase_bytes(slice_of(family->name));
    condition.column = hbase_bytes((Slice){absent->str, absent->len});
    all.value = condition.value = hbase_bytes(slice_of(""));
    row.key = hbase_bytes(key);
    row.cells = cells;
    row.n_cells = cell ? 1 : 2;
    hbase_rows_append(body, &row);
    return send_rows(family, "/rows?check=delete", body, cancel, error);
}

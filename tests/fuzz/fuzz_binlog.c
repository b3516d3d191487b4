/* The input is a byte that picks native types or strings, and then events, each as its length, its
 * type and its body. The table d.t has the columns below, and d.p is its parent. */
#include "clients/mysql/binlog.h"
#include "tests/fuzz/log_fuzzer.h"

#define HEADER_BYTES 19

static const MyType types[] = {
    {MY_INTEGER, {.kind = TYPE_INT32}, .size = 32},
    {MY_INTEGER, {.kind = TYPE_DECIMAL, .precision = 20}, .is_unsigned = true, .size = 64},
    {MY_YEAR, {.kind = TYPE_INT16}, .size = 16},
    {MY_BIT, {.kind = TYPE_INT64}, .is_unsigned = true, .size = 12},
    {MY_REAL, {.kind = TYPE_FLOAT}, .scale = -1},
    {MY_REAL, {.kind = TYPE_DOUBLE}, .scale = -1},
    {MY_DECIMAL, {.kind = TYPE_DECIMAL, .precision = 38, .scale = 10}, .size = 38, .scale = 10},
    {MY_DECIMAL, {.kind = TYPE_STRING}, .size = 65, .scale = 30},
    {MY_DATE, {.kind = TYPE_DATE}, .scale = 0},
    {MY_DATETIME, {.kind = TYPE_TIMESTAMP}, .scale = 6},
    {MY_TIMESTAMP, {.kind = TYPE_TIMESTAMPTZ}, .scale = 3},
    {MY_TIME, {.kind = TYPE_STRING}, .scale = 1},
    {MY_VARCHAR, {.kind = TYPE_STRING}, .size = 9},
    {MY_TEXT, {.kind = TYPE_STRING}, .size = 0xffff},
    {MY_ENUM, {.kind = TYPE_STRING}, .size = UINT32_MAX},
    {MY_SET, {.kind = TYPE_STRING}, .size = UINT32_MAX},
    {MY_JSON, {.kind = TYPE_STRING, .mark = MARK_JSON}, .size = UINT32_MAX},
    {MY_BINARY, {.kind = TYPE_BINARY}, .is_padded = true, .size = 3},
    {MY_OTHER, {.kind = TYPE_STRING, .mark = MARK_UUID}, .size = UINT32_MAX},
};

static void decode(const BinlogTable *table, const uint8_t *data, size_t size)
{
    g_autoptr(json_t) start = binlog_place_to_json(&(BinlogPlace){"log.1", BINLOG_FIRST_OFFSET});
    g_autoptr(Binlog) log = binlog_new(start, size % 2);
    g_autoptr(GError) error = NULL;
    bool decoded = true;

    binlog_follow(log, table);
    binlog_restart(log);
    for (size_t at = 1; decoded && at + 3 <= size;) {
        size_t length = MIN(load_be16(data + at), size - at - 3);
        /* A copy, so that a read past its end shows. */
        g_autofree char *event = g_malloc0(HEADER_BYTES + length);

        event[4] = (char)data[at + 2];
        store_le32(event + 9, (uint32_t)(HEADER_BYTES + length));
        memcpy(event + HEADER_BYTES, data + at + 3, length);
        decoded = binlog_decode(log, (Slice){event, HEADER_BYTES + length}, &error);
        at += 3 + length;
    }
    decoded = decoded && binlog_flush(log, &error);
    g_assert_true(decoded == !error);
    json_decref(binlog_position(log));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static char *labels[] = {"a", "", "c", NULL};
    static BinlogAlphabet alphabet = {{['x'] = {"\xe2\x82\xac", 3}}};
    g_autoptr(Schema) schema = schema_new("t");
    g_autoptr(GArray) referenced = g_array_new(FALSE, TRUE, sizeof(size_t));
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    BinlogParent parent = {"d", "p", true, g_array_set_size(referenced, 1)};
    BinlogColumn columns[G_N_ELEMENTS(types)];

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        MyKind kind = types[i].kind;

        schema_add(schema, "c",
                   size > 0 && data[0] & 1 ? (Type){.kind = TYPE_STRING} : types[i].native);
        columns[i] = (BinlogColumn){i,
                                    types[i],
                                    false,
                                    kind == MY_ENUM || kind == MY_SET ? labels : NULL,
                                    G_N_ELEMENTS(labels) - 1,
                                    kind == MY_VARCHAR ? &alphabet : NULL};
    }
    g_ptr_array_add(parents, &parent);

    Selection selection = {"d", "t", .columns_read = schema};
    LogTable table = {&selection, .key = (size_t[]){0}, .key_count = 1, .take = check_changes};
    decode(&(BinlogTable){&table, columns, parents}, data, size);
    g_free(table.reload);
    return 0;
}

/* The input is a byte that picks text or binary values, and then messages, each after its length.
 * Relation 1 is a table with a column of each wire and a list of each, named "a" to "n" and "A" to
 * "N", whose type has the oid 7. */
#include "clients/postgres/pgoutput.h"
#include "core/value_text.h"
#include "tests/fuzz/log_fuzzer.h"

static const Type types[] = {
    [PG_WIRE_BOOL] = {.kind = TYPE_BOOLEAN},
    [PG_WIRE_INT2] = {.kind = TYPE_INT16},
    [PG_WIRE_INT4] = {.kind = TYPE_INT32},
    [PG_WIRE_INT8] = {.kind = TYPE_INT64},
    [PG_WIRE_OID] = {.kind = TYPE_INT64},
    [PG_WIRE_FLOAT4] = {.kind = TYPE_FLOAT},
    [PG_WIRE_FLOAT8] = {.kind = TYPE_DOUBLE},
    [PG_WIRE_NUMERIC] = {.kind = TYPE_DECIMAL, .precision = 30, .scale = 5},
    [PG_WIRE_DATE] = {.kind = TYPE_DATE},
    [PG_WIRE_TIME] = {.kind = TYPE_TIME},
    [PG_WIRE_TIMESTAMP] = {.kind = TYPE_TIMESTAMPTZ},
    [PG_WIRE_UUID] = {.kind = TYPE_STRING, .mark = MARK_UUID},
    [PG_WIRE_BYTES] = {.kind = TYPE_BINARY},
    [PG_WIRE_JSONB] = {.kind = TYPE_STRING, .mark = MARK_JSON},
};
#define WIRES G_N_ELEMENTS(types)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Schema) schema = schema_new("t");
    g_autoptr(PgOutput) output = pg_output_new(size > 0 && data[0] & 1);
    g_autoptr(GError) error = NULL;
    PgOutputColumn columns[2 * WIRES];

    for (size_t i = 0; i < 2 * WIRES; i++) {
        Type type = types[i % WIRES];

        type.list = i >= WIRES;
        schema_add(schema, (char[]){(char)((type.list ? 'A' : 'a') + i % WIRES), 0}, type);
        columns[i] = (PgOutputColumn){7, i % WIRES, ','};
    }

    Selection selection = {.columns_read = schema};
    LogTable table = {&selection, .key = (size_t[]){PG_WIRE_INT4}, .key_count = 1,
                      .take = check_changes};
    PgOutputTable followed = {&table, columns, false, true};
    bool decoded = true;
    pg_output_follow(output, &followed, (Oid[]){1}, 1);
    for (size_t at = 1; decoded && at + 2 < size;) {
        size_t length = CLAMP(load_be16(data + at), 1, size - at - 2);
        /* A copy, so that a read past its end shows. */
        g_autofree char *message = g_memdup2(data + at + 2, length);
        PgOutputEvent event;

        decoded = pg_output_decode(output, (Slice){message, length}, &event, &error);
        at += 2 + length;
    }
    decoded = decoded && pg_output_flush(output, &error);
    g_assert_true(decoded == !error);
    g_free(table.reload);
    return 0;
}
